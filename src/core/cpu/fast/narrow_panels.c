#include "narrow_panels.h"

#include <string.h>
#include <tgmath.h>

#include "cpu/openblas/blocks/blas.h"
#include "cpu/openblas/blocks/vectors.h"

enum { WIDTH = 8 };

#define TYPED(name) name##_float32
#define REAL float
#define BITS int32_t
#include "narrow_panels.inc"

#define TYPED(name) name##_float64
#define REAL double
#define BITS int64_t
#include "narrow_panels.inc"

void ob_lu_by_panels(ob_block a, ob_int *pivots) {
    for (int64_t j = 0, n = a.cols; j < n; j += WIDTH) {
        if (a.dtype == LW_FLOAT32)
            eliminate_panel_float32((float *)a.data, ob_ld(a), n, j, pivots);
        else
            eliminate_panel_float64((double *)a.data, ob_ld(a), n, j, pivots);
        int64_t next = j + WIDTH;
        if (next < n)
            ob_multiply(ob_minus_one, ob_part(a, next, j, n - next, WIDTH),
                        ob_part(a, j, next, WIDTH, n - next), ob_one, ob_from(a, next, next));
    }
}

int ob_cholesky_by_panels(ob_block a) {
    for (int64_t j = 0, n = a.cols; j < n; j += WIDTH) {
        ob_block panel = ob_part(a, j, j, n - j, lw_min(WIDTH, n - j));
        if (j > 0)
            ob_multiply(ob_minus_one, ob_part(a, j, 0, n - j, j),
                        ob_transposed(ob_part(a, j, 0, panel.cols, j)), ob_one, panel);
        int info = a.dtype == LW_FLOAT32
                       ? cholesky_panel_float32((float *)panel.data, ob_ld(a), n - j)
                       : cholesky_panel_float64((double *)panel.data, ob_ld(a), n - j);
        if (info != 0) return (int)j + info;
    }
    return 0;
}
