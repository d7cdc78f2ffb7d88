/* A caller's stack may be of any size, so work that might not fit moves to a spare one. */
#pragma once

#include <stddef.h>

/* For our own code and OpenBLAS on one thread, which take about 70 KiB, and its rarer frames. */
#define LW_SHALLOW_STACK ((size_t)384 << 10)
/* For OpenBLAS's threaded LU, whose recursion takes 4.2 MiB, and for NVIDIA's code. */
#define LW_DEEP_STACK ((size_t)6 << 20)
/* The size of the stacks that we make. */
#define LW_WHOLE_STACK ((size_t)8 << 20)

typedef int lw_task(void *argument);

/* Runs the task on this thread with at least `bytes` of stack, and returns what it does, or
 * LW_ERROR_MEMORY in the name of `routine`. */
int lw_run_with_stack(const char *routine, size_t bytes, lw_task *task, void *argument);
