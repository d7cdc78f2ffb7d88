/* Whether to take a call, and the count of what was decided. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "lapackwrap.h"

typedef enum verdict {
    TAKEN,
    NO_GAIN,
    UNSUITED,
    FAILED,
    WOULD_REORDER,
    CAPTURING,
    VERDICT_COUNT
} verdict;

/* The largest orders that we take. `tools/bench reach` shows the leads on both sides of them. */
typedef struct reach {
    int short_batch, long_batch;
} reach;

#define LONG_BATCH 8 /* from which the core gives each matrix a lane */

/* `entries` is that of the largest operand's matrix, which counts as a square of its area. */
static inline bool is_within(reach limits, double count, int64_t entries, int32_t dtype) {
    int order = count < LONG_BATCH ? limits.short_batch : limits.long_batch;
    if (dtype == LW_COMPLEX64 || dtype == LW_COMPLEX128) order /= 2;
    return entries <= order * order;
}

/* A GPU's batch must repay the wait for its `info`, which most of the libraries' calls lack. A lone
 * matrix would seldom repay the compilation of its kernel. */
typedef struct gpu_reach {
    int order, log2_of_least_entries;
} gpu_reach;

static inline bool is_within_on_gpu(gpu_reach limits, double count, int64_t entries,
                                    int32_t dtype) {
    return is_within((reach){0, limits.order}, count, entries, dtype) &&
           count * (double)entries >= 1 << limits.log2_of_least_entries;
}

/* Vectors as matrices of one column. */
static inline lw_array as_columns(lw_array vectors) {
    vectors.shape[vectors.ndim] = 1;
    vectors.strides[vectors.ndim++] = lw_itemsize(vectors.dtype);
    return vectors;
}

#define TALLY_SLOTS 256
#define UNKNOWN_SIZE (-1)

/* One function's calls by size and verdict. It has no lock, so that a fork may come at any time. */
typedef struct tally {
    _Atomic uint64_t keys[TALLY_SLOTS], counts[TALLY_SLOTS];
    _Atomic uint64_t of_other_sizes[VERDICT_COUNT];
} tally;

void count_call(tally *calls, int64_t rows, int64_t cols, verdict outcome);

/* Appends tuples of (name, size, reason, count), or returns -1 with an exception. */
int list_calls(tally *calls, const char *name, PyObject *list);
