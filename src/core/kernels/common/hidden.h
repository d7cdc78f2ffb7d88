/* A dependence among rows that no pivot shows.
 *
 * Elimination turns a dependent row into rounding error. In a banded matrix, pivoting then passes
 * it over while each step multiplies it, until it looks like any other. But the inverse of U is
 * huge. */

LW_INLINE real huge_growth(void) { return two_to(LW_HUGE_GROWTH_BITS(sizeof(number) == 4)); }

/* Solves U x = r for an r of no pattern. Returns the largest entry, in units of its pivot. */
LW_INLINE real probe_upper(matrix u, matrix x) {
    FOR (i, 0, u.rows)
        AT(x, i, 0) = from_real(splat((number)LW_IRREGULAR(i)));
    solve_upper(u, x, false, false);
    real growth = splat(0);
    FOR (i, 0, u.rows)
        growth = larger(growth, size_of(mul(AT(u, i, i), AT(x, i, 0))));
    return growth;
}

/* A quicker test for the smallest matrices: the product of the columns' sizes over their pivots. */
LW_INLINE mask may_grow(matrix u) {
    integer bits = splat_integer(0);
    FOR (k, 1, u.rows) {
        real above = size_of(AT(u, 0, k)), pivot = size_of(AT(u, k, k));
        FOR (i, 1, k)
            above = larger(above, size_of(AT(u, i, k)));
        bits += exponent_of(larger(above, pivot)) - exponent_of(pivot);
    }
    return bits >= splat_integer(LW_HUGE_GROWTH_BITS(sizeof(number) == 4));
}

/* Whether the largest entry of the probe is no larger than its own rounding error. The method is
 * that of find_lost_pivot, to which any matrix with a small pivot is left. */
LW_FUNCTION mask has_hidden_dependence(matrix factors, scalar *work) {
    extent n = factors.rows;
    matrix x = make_matrix(work, n, 1, 1, 0), y = make_matrix(work + n, n, 1, 1, 0);
    real growth = probe_upper(factors, x);
    mask is_suspect = (growth > huge_growth()) & (smallest_pivot(factors, suspect_ratio()) == 0);
    if (!any(is_suspect)) return is_suspect;

    mask is_found = splat(0) != 0;
    FOR (i, 0, n) {
        mask is_largest = size_of(mul(AT(factors, i, i), AT(x, i, 0))) == growth;
        AT(y, i, 0) = pick(is_largest & inverted(is_found), AT(factors, i, i), zero());
        AT(x, i, 0) = times(AT(x, i, 0), rounding_of(LW_LU_FACTORS, n) / growth);
        is_found = is_found | is_largest;
    }
    solve_lower(transposed(factors), y, false, false);
    solve_upper(transposed(factors), y, true, false);
    /* A triangular matrix can have an inverse that overflows, and yet lose nothing. */
    real variance = rounding_variance(LW_LU_FACTORS, factors, factors, x, y);
    return is_suspect & (variance >= 1) & (variance < infinity());
}

/* Up to order 3 the last pivot shows every dependence. This file is for one thread, and a GPU makes
 * no such test. */
LW_INLINE mask may_hide_dependence(matrix factors, scalar *work) {
#ifndef __CUDACC__
    if (factors.rows > 3)
        return IN_REGISTERS
                   ? may_grow(factors)
                   : probe_upper(factors, make_matrix(work, factors.rows, 1, 1, 0)) > huge_growth();
#endif
    return (void)work, (void)factors, splat(0) != 0;
}

/* The info of a square LU, given the one that its pivots have. Such a dependence counts as the
 * last. */
LW_INLINE integer review_growth(matrix factors, scalar *work, integer info) {
    mask is_suspect = may_hide_dependence(factors, work) & (info == 0);
    if (!__builtin_expect(any(is_suspect), 0)) return info;
    return pick_integer(is_suspect & SELDOM(has_hidden_dependence)(factors, work),
                        splat_integer(factors.rows), info);
}
