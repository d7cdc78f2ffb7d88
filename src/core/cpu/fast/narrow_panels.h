/* LU and Cholesky for real matrices of middling size, a narrow panel at a time with gemm between.
 *
 * At these sizes OpenBLAS's own spend most of their time calling level-1 routines on a few
 * elements. Both take column-major blocks and follow LAPACK's conventions. */
#pragma once

#include "cpu/openblas/blocks/block.h"

static inline bool ob_lu_suits_panels(ob_block a) {
    return !lw_is_complex(a.dtype) && a.rows == a.cols && a.rows <= 96 &&
           lw_takes(LW_FAST_NARROW_PANELS);
}

static inline bool ob_cholesky_suits_panels(int dtype, int64_t n) {
    return !lw_is_complex(dtype) && n <= 128 && lw_takes(LW_FAST_NARROW_PANELS);
}

/* Like OpenBLAS's getrf, this is wrong after a subnormal pivot. */
void ob_lu_by_panels(ob_block a, ob_int *pivots);

/* Needs zeros above the diagonal, and keeps them. Returns info. */
int ob_cholesky_by_panels(ob_block a);
