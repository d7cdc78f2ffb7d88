/* A dependence among rows that no pivot shows.
 *
 * Elimination turns a dependent row into rounding error. In a banded matrix, pivoting then passes
 * it over while each step multiplies it, until it looks like any other. But the inverse of U is
 * huge. */

/* This is written for one thread, and a GPU makes no such test. */
#ifdef __CUDACC__
LW_INLINE integer find_dependence(lw_factors kind, matrix factors, scalar *work,
                                  screening screened) {
    return find_singular_pivot(kind, factors, work, screened);
}
#else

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

/* As follow_reflectors, for errors that reach the probe from every row by the weights in y. */
LW_INLINE void spread_by_reflectors(matrix factors, matrix y) {
    real most = splat(0);
    FOR (p, 0, y.rows)
        most = larger(most, add_square(AT(y, p, 0), splat(0)));
    FOR_DOWN (p, 0, y.rows) {
        real sum = add_square(AT(y, p, 0), splat(0));
        FOR (i, p + 1, factors.rows)
            sum = fused(add_square(AT(factors, i, p), splat(0)),
                        i < y.rows ? re(AT(y, i, 0)) : most, sum);
        AT(y, p, 0) = from_real(smaller(sum, most));
    }
}

/* Whether the largest entry of the probe is no larger than its own rounding error, for LU or a tall
 * QR. The method is that of find_lost_pivot, to which any matrix with a small pivot is left. */
LW_FUNCTION mask has_hidden_dependence(lw_factors kind, matrix factors, scalar *work) {
    extent n = factors.cols;
    matrix u = block(factors, 0, 0, n, n);
    matrix x = make_matrix(work, n, 1, 1, 0), y = make_matrix(work + n, n, 1, 1, 0);
    real growth = probe_upper(u, x);
    mask is_suspect = (growth > huge_growth()) & (smallest_pivot(u, suspect_ratio()) == 0);
    if (!any(is_suspect)) return is_suspect;

    mask is_found = splat(0) != 0;
    FOR (i, 0, n) {
        mask is_largest = size_of(mul(AT(u, i, i), AT(x, i, 0))) == growth;
        AT(y, i, 0) = pick(is_largest & inverted(is_found), AT(u, i, i), zero());
        AT(x, i, 0) = times(AT(x, i, 0), rounding_of(kind, factors.rows) / growth);
        is_found = is_found | is_largest;
    }
    solve_lower(transposed(u), y, false, false);
    if (kind == LW_QR_FACTORS)
        spread_by_reflectors(factors, y);
    else
        solve_upper(transposed(u), y, true, false);
    /* A triangular matrix can have an inverse that overflows, and yet lose nothing. */
    real variance = rounding_variance(kind, factors, u, x, y);
    return is_suspect & (variance >= 1) & (variance < infinity());
}

/* Up to order 3 the last pivot shows every dependence. */
LW_INLINE mask may_hide_dependence(matrix factors, scalar *work) {
    matrix u = block(factors, 0, 0, factors.cols, factors.cols);
    if (u.rows <= 3) return splat(0) != 0;
    return IN_REGISTERS ? may_grow(u)
                        : probe_upper(u, make_matrix(work, u.rows, 1, 1, 0)) > huge_growth();
}

/* The info of the factors, given the one that their pivots have. This counts as the last pivot. */
LW_INLINE integer review_growth(lw_factors kind, matrix factors, scalar *work, integer info) {
    mask is_suspect = may_hide_dependence(factors, work) & (info == 0);
    if (!__builtin_expect(any(is_suspect), 0)) return info;
    return pick_integer(is_suspect & SELDOM(has_hidden_dependence)(kind, factors, work),
                        splat_integer(factors.cols), info);
}

/* For factors that stay private, and so need no zero in place of a pivot. */
LW_INLINE integer find_dependence(lw_factors kind, matrix factors, scalar *work,
                                  screening screened) {
    return review_growth(kind, factors, work, find_singular_pivot(kind, factors, work, screened));
}
#endif
