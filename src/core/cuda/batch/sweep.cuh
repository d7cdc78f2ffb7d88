/* A loop over the columns of rows that are held in registers. Registers cannot be indexed by a
 * variable, and unrolling all n^2 updates of an elimination takes the compiler seconds. So only
 * runs of columns are unrolled, and each run's columns are rotated through its first register. */
#pragma once

#include "design.cuh"

namespace lw {

/* The step of a sweep that deals with column k, which is in register `front`. */
struct sweep_step {
    int front, end, k;

    __forceinline__ int column_in(int j) const { return j < end ? j + k - front : j; }

    /* Whether a register after the front one has a column that is still to come. */
    __forceinline__ bool is_ahead(int j) const { return j >= end || column_in(j) < end; }
};

/* Calls `visit` with a step for each of the first n columns, which are back in order at the end. */
template <int n, int run, int rows, int cols, class Visit>
LW_DEVICE void sweep(scalar (&a)[rows][cols], Visit visit) {
    TILE (index, (n + run - 1) / run) {
        int front = index * run, end = front + run < n ? front + run : n;
#pragma unroll 1
        for (int k = front; k < end; k++) {
            visit(sweep_step{front, end, k});
            TILE (r, rows) {
                scalar done = a[r][front];
                TILE (j, run - 1)
                    if (front + j + 1 < n) a[r][front + j] = a[r][front + j + 1];
                a[r][end - 1] = done;
            }
        }
    }
}

} // namespace lw
