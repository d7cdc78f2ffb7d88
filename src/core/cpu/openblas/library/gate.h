/* Every computation in OpenBLAS passes this gate, first come first served.
 *
 * OpenBLAS has one global thread count, a fixed table of buffers, and locks that a fork would leave
 * held. So single-threaded callers share a limited number of seats, while a threaded caller, the
 * loader and fork each take them all. Seats are held for one chunk of a batch, and never while a
 * user's callback runs. */
#pragma once

/* The table has two buffers for each of 64 threads in the bundled build, and at least 50 in any
 * other. Workers may hold half of them. */
enum { OB_SEATS = OB_IS_BUNDLED ? 64 : 25 };

/* Waits until OpenBLAS can serve this thread with `threads` threads, or with one if memory is
 * short. Returns the seats to give back. */
int ob_enter(int threads);
void ob_leave(int seats);

/* Keeps every other thread out, without touching the library. */
void ob_close_gate(void);
void ob_open_gate(void);

/* Makes fork wait at the gate, ahead of the handlers registered so far. */
void ob_guard_forks(void);
