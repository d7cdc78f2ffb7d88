/* A dependence among rows that no pivot shows.
 *
 * Elimination turns a dependent row into rounding error. In a banded matrix, pivoting then passes
 * it over while each step multiplies it, until it looks like any other. But the inverse of U is
 * huge, which shows in the solution for a right-hand side of no pattern: the probe. */

LW_INLINE real huge_growth(void) { return two_to(LW_HUGE_GROWTH_BITS(sizeof(number) == 4)); }
LW_INLINE mask has_grown(scalar x) { return inverted(size_of(x) <= huge_growth()); }
LW_INLINE scalar irregular(extent i) { return from_real(splat((number)LW_IRREGULAR(i))); }

/* Leaves the probe in x. Returns its largest entry in units of the pivots, and sets that row. */
LW_INLINE real probe_upper(matrix u, matrix x, integer *row) {
    EACH (i, 0, u.rows)
        AT(x, i, 0) = irregular(i);
    team_sync();
    solve_column(u, x, false);
    real growth = splat(0);
    *row = splat_integer(0);
    EACH (i, 0, u.rows) {
        real size = size_of(mul(AT(u, i, i), AT(x, i, 0)));
        *row = pick_integer(size > growth, splat_integer(i), *row);
        growth = larger(growth, size);
    }
    team_argmax(&growth, row);
    team_sync();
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

/* A row that is passed over as rounding error leaves such a multiplier. A team looks for one sooner
 * than it takes the probe's chain of steps. */
LW_INLINE mask is_faint(scalar multiplier) {
    return (size_of(multiplier) > 0) & (size_of(multiplier) < two_to(-DIGITS / 2));
}

LW_INLINE bool has_faint_multiplier(matrix l) {
    mask is_found = splat(0) != 0;
    EACH (i, 1, l.rows)
        INNER (j, 0, i)
            is_found = is_found | is_faint(AT(l, i, j));
    return any(team_max(pick_real(is_found, splat(1), splat(0))) > 0);
}

LW_INLINE mask may_hide_dependence(lw_factors kind, matrix factors, scalar *work) {
    matrix u = block(factors, 0, 0, factors.cols, factors.cols);
    integer row;
    if (!LW_IS_PROBED(kind, u.rows)) return splat(0) != 0;
    if (team_size() > 1 && kind == LW_LU_FACTORS && !has_faint_multiplier(u)) return splat(0) != 0;
    return IN_REGISTERS ? may_grow(u)
                        : probe_upper(u, make_matrix(work, u.rows, 1, 1, 0), &row) > huge_growth();
}

/* Whether the largest entry of the probe is no larger than its own rounding error, for LU or a tall
 * QR. The method is that of find_lost_pivot, to which any matrix with a small pivot is left. */
LW_FUNCTION mask has_hidden_dependence(lw_factors kind, matrix factors, scalar *work) {
    extent n = factors.cols;
    matrix u = block(factors, 0, 0, n, n);
    mask is_suspect = smallest_pivot(u, suspect_ratio()) == 0;
    if (!any(is_suspect)) return is_suspect;

    matrix x = make_matrix(work, n, 1, 1, 0), y = make_matrix(work + n, n, 1, 1, 0);
    integer row;
    real growth = probe_upper(u, x, &row);
    is_suspect = is_suspect & (growth > huge_growth());
    if (!any(is_suspect)) return is_suspect;

    EACH (i, 0, n) {
        AT(y, i, 0) = pick(row == splat_integer(i), AT(u, i, i), zero());
        AT(x, i, 0) = times(AT(x, i, 0), rounding_of(kind, factors.rows) / growth);
    }
    team_sync();
    solve_column(mirrored(upside_down(transposed(u))), upside_down(y), false);
    /* A triangular matrix can have an inverse that overflows, and yet lose nothing. */
    real variance = rounding_variance(kind, factors, u, x, y);
    return is_suspect & (variance >= 1) & (variance < infinity());
}

/* The info of the factors, given the one that their pivots have. This counts as the last pivot. */
LW_INLINE integer review_growth(lw_factors kind, matrix factors, scalar *work, mask is_suspect,
                                integer info) {
    is_suspect = is_suspect & (info == 0);
    if (!__builtin_expect(any(is_suspect), 0)) return info;
    return pick_integer(is_suspect & SELDOM(has_hidden_dependence)(kind, factors, work),
                        splat_integer(factors.cols), info);
}

/* All that follows a caller's own quick tests, of which `grows` is that of the probe. */
LW_INLINE integer examine_factors(lw_factors kind, matrix factors, scalar *work, mask grows) {
    return review_growth(kind, factors, work, grows, find_lost_pivot(kind, factors, work));
}

/* For factors that stay private, and so need no zero in place of a pivot. The probe is left to a
 * caller that has no WORK to offer. */
LW_INLINE integer find_dependence(lw_factors kind, matrix factors, scalar *work,
                                  screening screened) {
    integer info = find_singular_pivot(kind, factors, work, screened);
    if (!work) return info;
    return review_growth(kind, factors, work, may_hide_dependence(kind, factors, work), info);
}
