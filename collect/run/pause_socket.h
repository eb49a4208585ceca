/* Serves flamepipe_start() and flamepipe_stop() of <flamepipe.h>.
 *
 * The program finds FLAMEPIPE_CONTROL=NAME:KEY in its environment, connects a SOCK_SEQPACKET socket to the abstract
 * address NAME, sends "start KEY" or "stop KEY", and gets one byte once the change has taken effect. Anyone can see the
 * name; the key keeps out those who cannot read the program's environment. */
#pragma once

#include "collect/system/loop.h"
#include "collect/target/target.h"

struct pause_socket;
typedef void pause_socket_callback(void *context, bool paused);

/* Adds the variable to the target's environment. NULL where there are no such sockets: the calls then do nothing. */
struct pause_socket *pause_socket_create(struct target *target, struct loop *loop, pause_socket_callback *callback,
                                         void *context);
void pause_socket_destroy(struct pause_socket *control);
