/* The rule of kernels/refinement.h, with BLAS's products for the residuals. The matrix is read from
 * the caller's memory again, a strip of columns at a time. */
#pragma once

#include "work.h"

typedef struct ob_refiner {
    /* Fills the top of `room` with columns of the given matrix from `first` on. Returns that part,
     * and sets the row at which it starts. */
    ob_block (*load_strip)(const ob_work *work, ob_block room, int64_t first, int64_t *top);
    int (*solve)(ob_work *work, ob_block b);
} ob_refiner;

/* For up to `cols` right-hand sides, of a matrix with so many `diagonals` beside the main one. */
void ob_take_refinement(ob_work *work, lw_arena *arena, int64_t cols, int64_t diagonals);

/* An adapter's `apply`. It refines only if the matrix is balanced, and b may then lie either way.
 */
int ob_solve_and_refine(ob_work *work, const ob_refiner *refiner, ob_block b);
