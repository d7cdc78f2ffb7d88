/* Worker threads, started on first use and asleep between calls. */
#pragma once

#define LW_MAX_THREADS 256

/* Runs task(argument, 0) on this thread, and task(argument, i) for distinct i below `threads` on
 * as many workers as join before it returns; then waits for those. There may be none, as when
 * another call has the pool, so tasks must share out their work as they go. */
void lw_pool_run(int threads, void (*task)(void *argument, int thread), void *argument);
