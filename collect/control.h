/* Serves flamepipe_start() and flamepipe_stop() of <flamepipe.h>.
 *
 * The program finds FLAMEPIPE_CONTROL=NAME:KEY in its environment, connects a SOCK_SEQPACKET socket to the abstract
 * address NAME, sends "start KEY" or "stop KEY", and gets one byte once the change has taken effect. Anyone can see the
 * name; the key keeps out those who cannot read the program's environment. */
#pragma once

#include "collect/loop.h"
#include "collect/target.h"

struct control;
typedef void control_callback(void *context, bool paused);

/* Adds the variable to the target's environment. NULL where there are no such sockets: the calls then do nothing. */
struct control *control_create(struct target *target, struct loop *loop, control_callback *callback, void *context);
void control_destroy(struct control *control);
