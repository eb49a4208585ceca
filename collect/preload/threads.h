/* Prepares each thread for the library's signals: the timer's, and the one that stops it for a leak check. */
#pragma once

/* For the first thread. The others are reached through the hooks on pthread_create and thrd_create. */
void threads_start(void);
