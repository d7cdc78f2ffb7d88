/* The Schur form, on which general eigenproblems build. */
#pragma once

#include "cpu/openblas/work.h"

/* LAPACK's arguments for the eigenvalues. For a real matrix it gives their parts in D and E. */
#define OB_EIGENVALUES(work)                                                                       \
    (work)->is_complex ? (work)->tau.data : (work)->d.data,                                        \
        OB_IF(!(work)->is_complex, (work)->e.data)

static inline const char *ob_job_for(ob_block vectors) { return vectors.cols > 0 ? "V" : "N"; }

static inline int64_t ob_wanted_cols(const ob_work *work, lw_slot slot) {
    return lw_result(work->problem, slot) ? work->n : 0;
}

/* Where gees and geev take a matrix as it is. */
static inline ob_range ob_unscaled_range(int dtype) {
    return ob_is_single(dtype) ? (ob_range){-38, 38} : (ob_range){-456, 456};
}

/* The squared length of column j. */
static inline double ob_squared_length(ob_block a, int64_t j) {
    return ob_dot(a.dtype, true, (ob_int)a.rows, ob_at(a, 0, j), 1, ob_at(a, 0, j), 1).re;
}

/* Takes A, the eigenvalues' slots, one pivot for the count of selected ones, and for the checks B
 * and the spare reals. */
void ob_take_eigenvalues(ob_work *work, lw_arena *arena);

/* Leaves them complex in TAU, at the scale of the input. */
void ob_collect_eigenvalues(ob_work *work);

/* Turns the matrix that `load` puts in A into its Schur form, with the vectors in `z` if that has
 * columns. If it has none but is not null, it is room for them. `load` also sets work->shift, and
 * returns 0 or LW_NONFINITE. */
int ob_find_schur_form(ob_work *work, int (*load)(ob_work *work), ob_block z);
