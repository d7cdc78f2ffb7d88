/* Triangular solves in numbers whose range has no end. `long double` has more range than double
 * on some systems only. */
#pragma once

#include "blas.h"

/* value 2^exponent */
typedef struct ob_wide {
    double _Complex value;
    int64_t exponent;
} ob_wide;

/* b = t^-1 b by division, using room for one column. */
void ob_solve_slowly(ob_triangle t, ob_block b, ob_wide *column);
