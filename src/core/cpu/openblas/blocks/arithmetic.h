/* The loops whose speed depends on knowing the type. Only fix_signs and gather_hermitian heed
 * `conjugated`. */
#pragma once

#include "block.h"

typedef struct ob_arithmetic {
    /* a *= factor. */
    void (*scale)(ob_block a, lw_scalar factor);
    /* to += from, both column-major. */
    void (*add)(ob_block to, ob_block from);
    /* Exchanges rows i and pivots[i] - 1 of a column-major block, for each i in turn. */
    void (*swap_rows)(ob_block a, const ob_int *pivots, bool backward);
    /* Turns each column of `leader` so that its first entry of nearly the largest magnitude is
     * real and positive, and the matching column of `follower`, if there is one, with it. */
    void (*fix_signs)(ob_block leader, ob_block follower, int64_t order);
    /* The largest real or imaginary part in each row of a column-major block. */
    void (*find_row_peaks)(ob_block a, void *peaks);
    /* Multiplies row i by the real factors[i]. */
    void (*scale_rows)(ob_block a, const void *factors);
    /* Replaces each entry of a column-major block by its ob_size_at. */
    void (*take_sizes)(ob_block a);
    /* Turns column-major V^H V into the T with H(1) H(2) ... = I - V T V^H. */
    void (*merge_reflectors)(ob_block t, const void *tau);
    /* Fills a lower triangle with the rows and columns order[i] - 1 of a Hermitian matrix, of which
     * `from` has the lower one. */
    void (*gather_hermitian)(ob_block to, ob_block from, const ob_int *order);
} ob_arithmetic;

const ob_arithmetic *ob_arithmetic_of(int dtype);
