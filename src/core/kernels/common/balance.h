/* Scaling rows that are in unlike units, before an elimination whose factors stay private.
 *
 * Partial pivoting is blind to the scale of a column but not of a row. A large row wins pivots that
 * it does not deserve and wipes out the small ones, and multipliers can underflow. */

/* How many diagonals a matrix has beside the main one. Those of a dense one are negative. */
typedef struct widths {
    extent below, above;
} widths;

LW_INLINE widths make_widths(extent below, extent above) {
    widths w = {below, above};
    return w;
}

LW_INLINE widths of_transpose(widths w) { return make_widths(w.above, w.below); }
LW_INLINE extent first_in_row(widths w, extent i) {
    return w.below < 0 ? 0 : i - least(w.below, i);
}

LW_INLINE extent end_of_row(matrix a, widths w, extent i) {
    return w.below < 0 ? a.cols : i + 1 + least(w.above, a.cols - 1 - i);
}

/* The powers of two that take the rows' largest entries to one level: 1, unless small entries would
 * then underflow. */
LW_INLINE void level_rows(matrix a, widths w, real *factors) {
    real highest = splat(0), level = splat(0);
    EACH (i, 0, a.rows) {
        real peak = splat(0), smallest = two_to(MAX_EXPONENT);
        INNER (j, first_in_row(w, i), end_of_row(a, w, i))
            widen_range(largest_part(AT(a, i, j)), &smallest, &peak);
        factors[i] = peak;
        real exponent = to_real(exponent_of(peak));
        highest = larger(highest, exponent);
        level = larger(level, exponent - to_real(exponent_of(smallest) - MIN_EXPONENT - DIGITS));
    }
    level = smaller(team_max(level), team_max(highest));
    EACH (i, 0, a.rows)
        factors[i] = power_of_two(clamp_exponent(to_integer(level) - exponent_of(factors[i])));
    team_sync();
}

/* Rows also differ where only some reach into a large column, and levelling those does harm. Once
 * the columns are scaled too, the better choice has the larger determinant. */
LW_INLINE mask levelling_pays(matrix a, widths w, const real *factors) {
    real gain = splat(0), plain_span = splat(0), scaled_span = splat(0);
    EACH (j, 0, a.cols) {
        real plain = splat(0), scaled = splat(0), least_plain = infinity(),
             least_scaled = infinity();
        INNER (i, first_in_row(of_transpose(w), j), end_of_row(a, of_transpose(w), j)) {
            widen_range(largest_part(AT(a, i, j)), &least_plain, &plain);
            widen_range(largest_part(AT(a, i, j)) * factors[i], &least_scaled, &scaled);
        }
        gain += to_real(exponent_of(factors[j]) + exponent_of(plain) - exponent_of(scaled));
        plain_span = larger(plain_span, to_real(exponent_of(plain) - exponent_of(least_plain)));
        scaled_span = larger(scaled_span, to_real(exponent_of(scaled) - exponent_of(least_scaled)));
    }
    /* Where a multiplier could underflow, a near tie goes to the columns of narrower range. */
    plain_span = team_max(plain_span), scaled_span = team_max(scaled_span);
    real margin = with_sign_of(splat((number)(2 * a.rows)), scaled_span - plain_span);
    mask is_far = larger(plain_span, scaled_span) > (number)(MAX_EXPONENT / 2);
    return team_sum(gain) > pick_real(is_far, margin, splat(0));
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

/* Half a step of Sinkhorn's iteration: the factors that make each weighted row sum to 1. */
LW_INLINE void normalize_rows(matrix a, widths w, const real *weights, real *factors) {
    EACH (i, 0, a.rows) {
        real sum = splat(0);
        INNER (j, first_in_row(w, i), end_of_row(a, w, i))
            sum = fused(size_of(AT(a, i, j)), weights[j], sum);
        factors[i] = 1 / smaller(larger(sum, two_to(MIN_EXPONENT)), two_to(-MIN_EXPONENT));
    }
    team_sync();
}

/* For a square matrix, with room for n more reals. Returns where it scaled; elsewhere the factors
 * are 1. */
LW_INLINE mask balance_rows_within(matrix a, widths w, mask may_differ, real *factors,
                                   real *column_factors) {
    level_rows(a, w, factors);
    mask levels = levelling_pays(a, w, factors);
    team_sync();
    EACH (i, 0, a.rows)
        factors[i] = pick_real(levels, factors[i], splat(1));
    team_sync();
    /* One entry is a poor measure of its row. A few steps mend that, though not a bad start. */
    ROLLED (step, 0, 3) {
        normalize_rows(transposed(a), of_transpose(w), factors, column_factors);
        normalize_rows(a, w, column_factors, factors);
    }

    real smallest = infinity(), largest = splat(0);
    EACH (i, 0, a.rows)
        widen_range(factors[i] = power_of_two(exponent_of(factors[i])), &smallest, &largest);
    largest = pick_real(may_differ, team_max(largest), splat(0));
    mask scales = largest > -team_max(-smallest) * (1 << LW_LIKE_ROWS);
    EACH (i, 0, a.rows)
        factors[i] = pick_real(scales, factors[i], splat(1));
    if (any(scales)) scale_rows_within(a, w, factors);
    team_sync();
    return scales;
}

LW_FUNCTION mask balance_rows(matrix a, mask may_differ, real *factors, real *column_factors) {
    return balance_rows_within(a, make_widths(-1, -1), may_differ, factors, column_factors);
}

/* A quick test, from the squares that screening has summed. */
LW_INLINE mask has_like_rows(extent rows, real squares, real least_row) {
    return -team_max(-least_row) * (number)(4 * rows << 2 * LW_LIKE_ROWS) > squares;
}

/* Screens A and balances its rows, with their factors in REALS. A caller that wants the factors of
 * A itself offers no REALS. */
LW_INLINE screening screen_and_balance(const slots *s) {
    screening screened = screen(s->a, WHOLE, ELIMINATING_CEILING);
    if (!s->reals) return screened;
    mask may_differ = inverted(has_like_rows(s->a.rows, screened.squares, screened.least_row));
    EACH (i, 0, s->a.rows)
        s->reals[i] = splat(1);
    if (__builtin_expect(any(may_differ), 0)) {
        screened.is_balanced =
            SELDOM(balance_rows)(s->a, may_differ, s->reals, s->reals + s->a.rows);
        screened.squares = pick_real(screened.is_balanced, infinity(), screened.squares);
    }
    return screened;
}
