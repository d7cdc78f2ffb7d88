/* Scaling rows that are in unlike units, before an elimination whose factors stay private.
 *
 * Partial pivoting is blind to the scale of a column but not of a row. A large row wins pivots that
 * it does not deserve and wipes out the small ones, and multipliers can underflow. */

/* The powers of two that take the rows' units to one level: 1, unless small entries would then
 * underflow. A row's unit is its largest entry, or if the columns share the rows' units, the root
 * of its diagonal entry. */
LW_INLINE void level_rows(matrix a, widths w, bool shares_units, real *factors) {
    real highest = splat(0), level = splat(0), excess = splat(-MAX_EXPONENT);
    EACH (i, 0, a.rows) {
        real peak = splat(0), smallest = two_to(MAX_EXPONENT), own = largest_part(AT(a, i, i));
        INNER (j, first_in_row(w, i), end_of_row(a, w, i))
            widen_range(largest_part(AT(a, i, j)), &smallest, &peak);
        real exponent = to_real(exponent_of(peak));
        real unit =
            shares_units ? to_real(exponent_of(pick_real(own > 0, own, peak)) >> 1) : exponent;
        factors[i] = unit;
        highest = larger(highest, exponent), excess = larger(excess, exponent - unit);
        level = larger(level, unit - to_real(exponent_of(smallest) - MIN_EXPONENT - DIGITS));
    }
    level = smaller(team_max(level), team_max(highest) - team_max(excess));
    EACH (i, 0, a.rows)
        factors[i] = power_of_two(clamp_exponent(to_integer(level - factors[i])));
    team_sync();
}

/* For column j with its rows scaled. Widens `span` to the bits between its nonzero entries. */
LW_INLINE real log_of_column_sum(matrix a, widths w, extent j, const real *factors, real *span) {
    real sum = splat(0), smallest = infinity(), largest = splat(0);
    INNER (i, first_in_row(of_transpose(w), j), end_of_row(a, of_transpose(w), j)) {
        real size = largest_part(AT(a, i, j)) * factors[i];
        widen_range(size, &smallest, &largest);
        sum += size;
    }
    *span = larger(*span, bits_between(smallest, largest));
    return rough_log2(sum);
}

/* Rows also differ where only some reach into a large column, and levelling those does harm. Once
 * the columns sum to 1, the better factors give the larger determinant. */
LW_INLINE mask is_better_scaling(matrix a, widths w, const real *trial, const real *factors) {
    real gain = splat(0), span = splat(0), trial_span = splat(0);
    EACH (j, 0, a.cols)
        gain += rough_log2(trial[j]) - rough_log2(factors[j]) +
                log_of_column_sum(a, w, j, factors, &span) -
                log_of_column_sum(a, w, j, trial, &trial_span);
    /* A near tie goes to the columns of narrower range, which are further from underflow. */
    real widening = team_max(trial_span) - team_max(span), near = splat((number)(2 * a.rows));
    return team_sum(gain) > smaller(larger(widening, -near), near);
}

/* Short rows must lie further apart, or a long batch would wait for some that do by chance. */
LW_INLINE mask has_distant_rows(matrix a, widths w) {
    int bits = a.rows > LW_SHORT_ORDER ? LW_DISTANT_ROWS : 18;
    real smallest = infinity(), largest = splat(0);
    EACH (i, 0, a.rows) {
        real peak = splat(0);
        INNER (j, first_in_row(w, i), end_of_row(a, w, i))
            peak = larger(peak, largest_part(AT(a, i, j)));
        widen_range(peak, &smallest, &largest);
    }
    return spans_over(bits, smallest, largest);
}

LW_INLINE void adopt(extent n, mask where, const real *trial, real *factors) {
    team_sync();
    EACH (i, 0, n)
        factors[i] = pick_real(where, trial[i], factors[i]);
    team_sync();
}

/* Improves the factors where that is needed. `work` holds 4 n.
 *
 * A levelling can be wrong for a sparse matrix whose columns are in other units again. Sinkhorn's
 * limit suits any units, and a levelling is only its start. */
LW_INLINE void search_factors(matrix a, widths w, mask is_needed, real *factors, real *work) {
    extent n = a.rows;
    ROLLED (shares_units, 0, 2) {
        level_rows(a, w, shares_units, work);
        adopt(n, is_needed & is_better_scaling(a, w, work, factors), work, factors);
    }
    take_first_steps(a, w, factors, work);
    if (n <= LW_SHORT_ORDER) return;
    find_limit(a, w, is_needed, factors, work);
    adopt(n, is_needed, work, factors);
}

/* Multiplies row i by factors[i]. */
LW_INLINE void scale_rows_within(matrix a, widths w, const real *factors) {
    EACH (i, 0, a.rows)
        FOR (j, first_in_row(w, i), end_of_row(a, w, i))
            AT(a, i, j) = times(AT(a, i, j), factors[i]);
    team_sync();
}

LW_INLINE void scale_rows(matrix a, const real *factors) {
    scale_rows_within(a, make_widths(-1, -1), factors);
}

/* For a square matrix, with room for 4 n more reals. Returns where it scaled; elsewhere the factors
 * are 1. */
LW_INLINE mask balance_rows_within(matrix a, widths w, mask may_differ, real *factors, real *work) {
    EACH (i, 0, a.rows)
        factors[i] = splat(1);
    /* Some rows of any long batch differ a little by chance, and any start suits those. */
    mask is_distant = has_distant_rows(a, w);
    team_sync();
    if (any(is_distant))
        search_factors(a, w, is_distant, factors, work);
    else
        take_first_steps(a, w, factors, work);

    real smallest = infinity(), largest = splat(0);
    EACH (i, 0, a.rows)
        widen_range(factors[i] = power_of_two(exponent_of(factors[i])), &smallest, &largest);
    mask scales = may_differ & spans_over(LW_LIKE_ROWS, smallest, largest);
    EACH (i, 0, a.rows)
        factors[i] = pick_real(scales, factors[i], splat(1));
    if (any(scales)) scale_rows_within(a, w, factors);
    team_sync();
    return scales;
}

LW_FUNCTION mask balance_rows(matrix a, mask may_differ, real *factors, real *work) {
    return balance_rows_within(a, make_widths(-1, -1), may_differ, factors, work);
}

/* A quick test that the rows lie within about 2^bits, from the squares that screening has summed.
 */
LW_INLINE mask has_like_rows(extent rows, real squares, real least_row, int bits) {
    return -team_max(-least_row) * ((number)rows * (number)(4 << 2 * bits)) > squares;
}

/* Screens A and balances its rows, with their factors in REALS. A caller that wants the factors of
 * A itself offers no REALS. */
LW_INLINE screening screen_and_balance(const slots *s) {
    screening screened = screen(s->a, WHOLE, ELIMINATING_CEILING);
    if (!s->reals) return screened;
    mask may_differ =
        inverted(has_like_rows(s->a.rows, screened.squares, screened.least_row, LW_LIKE_ROWS));
    EACH (i, 0, s->a.rows)
        s->reals[i] = splat(1);
    if (__builtin_expect(any(may_differ), 0)) {
        screened.is_balanced = SELDOM(balance_rows)(s->a, may_differ, s->reals, (real *)s->work);
        screened.squares = pick_real(screened.is_balanced, infinity(), screened.squares);
    }
    return screened;
}
