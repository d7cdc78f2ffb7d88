/* Screening for NaN and Inf, and exact scaling of matrices near the ends of the range. Both hide
 * behind one sum of squares, which ordinary input passes. */

typedef enum part { WHOLE, LOWER_PART } part;

/* The exponent above which an algorithm would overflow. */
enum {
    SQUARING_CEILING = MAX_EXPONENT / 2 - 15,
    REFLECTING_CEILING = MAX_EXPONENT - 20,
    /* Elimination scales down only where no entry is small, or a small pivot could vanish. */
    ELIMINATING_CEILING = MAX_EXPONENT - 12,
    NO_CEILING = MAX_EXPONENT
};

typedef struct screening {
    mask nonfinite;
    integer shift;    /* the matrix was multiplied by 2^shift; even, so that it has an exact root */
    real squares;     /* their sum over the matrix, or infinity if that no longer tells its size */
    real least_row;   /* the least such sum among the rows that this thread saw */
    mask is_balanced; /* see balance.h */
} screening;

LW_INLINE extent row_end(matrix a, part which, extent i) {
    return which == LOWER_PART ? i + 1 : a.cols;
}

LW_INLINE real row_squares(matrix a, extent i, extent end) {
    real sum = splat(0);
    INNER (j, 0, end)
        sum = add_square(AT(a, i, j), sum);
    return sum;
}

LW_INLINE real sum_of_squares(matrix a, part which, real *least_row) {
    real sum = splat(0);
    EACH (i, 0, a.rows) {
        real row_sum = row_squares(a, i, row_end(a, which, i));
        sum = team_size() == 1 && i == 0 ? row_sum : sum + row_sum;
        *least_row = smaller(*least_row, row_sum);
    }
    return team_sum(sum);
}

/* Multiplies the entries with i - j in [first_diagonal, last_diagonal]. */
LW_FUNCTION void scale_band(matrix a, extent first_diagonal, extent last_diagonal, integer shift) {
    team_sync();
    real factor = power_of_two(shift);
    EACH (i, 0, a.rows)
        FOR (j, 0, a.cols)
            if (i - j >= first_diagonal && i - j <= last_diagonal)
                AT(a, i, j) = times(AT(a, i, j), factor);
    team_sync();
}

LW_INLINE void scale_all(matrix a, integer shift) {
    if (any(shift != 0)) scale_band(a, -a.cols, a.rows, shift);
}

LW_INLINE void scale_upper(matrix a, integer shift) {
    if (any(shift != 0)) scale_band(a, -a.cols, 0, shift);
}

LW_INLINE void scale_reals(real *x, extent n, integer shift) {
    if (!any(shift != 0)) return;
    EACH (i, 0, n)
        x[i] = re(times_power_of_two(from_real(x[i]), shift));
    team_sync();
}

/* Zeros do not count. */
LW_INLINE void widen_range(real size, real *smallest, real *largest) {
    *smallest = pick_real(size > 0, smaller(*smallest, size), *smallest);
    *largest = larger(*largest, size);
}

LW_INLINE real bits_between(real smallest, real largest) {
    return to_real(exponent_of(largest) - exponent_of(smallest));
}

/* For a range that each thread of the team has widened. */
LW_INLINE mask spans_over(int bits, real smallest, real largest) {
    return team_max(largest) > -team_max(-smallest) * (number)(1 << bits);
}

typedef struct extremes {
    real peak;
    real small_entries, poison; /* not zero if some entry is small, and if some is not finite */
} extremes;

LW_FUNCTION extremes widen_extremes(extremes found, matrix a, part which) {
    EACH (i, 0, a.rows) {
        FOR (j, 0, row_end(a, which, i)) {
            scalar x = AT(a, i, j);
            real size = largest_part(x);
            found.peak = pick_real(size > found.peak, size, found.peak);
            found.small_entries = pick_real((size > 0) & (size < 1), splat(1), found.small_entries);
            found.poison = add_square(times(x, splat(0)), found.poison);
        }
    }
    return found;
}

/* Screens and scales a matrix that is held as `a` and `count` off-diagonals. They come apart, since
 * a loop over pieces of unlike size would keep all of them out of registers. */
LW_INLINE screening screen_together(matrix a, const matrix *others, int count, part which,
                                    int ceiling) {
    real least_row = infinity(), sum = sum_of_squares(a, which, &least_row);
    TILE (i, count)
        sum += sum_of_squares(others[i], WHOLE, &least_row);
    mask is_sizable = sum > by_precision(0x1p-40, 0x1p-400);
    mask is_ordinary = is_sizable & (sum < two_to(2 * SQUARING_CEILING));
    screening result = {splat(0) != 0, splat_integer(0), sum, least_row, splat(0) != 0};
    team_sync();
    if (!__builtin_expect(any(inverted(is_ordinary)), 0)) return result;

    result.squares = pick_real(is_ordinary, sum, infinity());
    extremes found = {splat(0), splat(0), splat(0)};
    found = SELDOM(widen_extremes)(found, a, which);
    TILE (i, count)
        found = widen_extremes(found, others[i], WHOLE);
    result.nonfinite = team_sum(found.poison) != 0;
    real peak = team_max(found.peak);
    integer exponent = exponent_of(peak), none = splat_integer(0);
    mask is_too_large = exponent > ceiling;
    if (ceiling == ELIMINATING_CEILING)
        is_too_large = is_too_large & (team_sum(found.small_entries) == 0);
    integer shift =
        pick_integer(is_sizable, pick_integer(is_too_large, ceiling - exponent, none), -exponent);
    result.shift = pick_integer(result.nonfinite | (peak == 0), none, clamp_exponent(shift) & ~1);
    if (any(result.shift != 0))
        scale_band(a, which == LOWER_PART ? 0 : -a.cols, a.rows, result.shift);
    TILE (i, count)
        scale_all(others[i], result.shift);
    return result;
}

LW_INLINE screening screen(matrix a, part which, int ceiling) {
    return screen_together(a, &a, 0, which, ceiling);
}

LW_INLINE integer info_after(screening screened, integer info) {
    return pick_integer(screened.nonfinite, splat_integer(LW_INFO_NONFINITE), info);
}

/* Tells the apply stage how the matrix was scaled. */
LW_INLINE void remember_shift(const slots *s, integer shift) {
    if (team_leads()) s->scale[0] = power_of_two(shift);
    team_sync();
}

/* The exponent of the largest entry that column j would have with its rows scaled. */
LW_INLINE real scaled_peak(matrix b, extent j, const real *row_factors) {
    real peak = splat(2 * MIN_EXPONENT);
    FOR (i, 0, b.rows) {
        real size = largest_part(AT(b, i, j));
        real exponent = to_real(exponent_of(size) + exponent_of(row_factors[i]));
        peak = pick_real(size > 0, larger(peak, exponent), peak);
    }
    return peak;
}

/* Moves each right-hand side just clear of underflow or overflow, and notes its factor. Going
 * further could push the solution of a badly conditioned system out of range. It also applies the
 * factors of the rows, if there are any, and keeps those from taking an entry out of range. */
LW_INLINE void scale_rows_and_columns(matrix b, const real *row_factors, real *factors) {
    real tiny = two_to(MIN_EXPONENT + DIGITS);
    EACH (j, 0, b.cols) {
        real size = splat(0), factor = splat(1);
        mask sinks = splat(0) != 0;
        INNER (i, 0, b.rows) {
            real entry = size_of(row_factors ? times(AT(b, i, j), row_factors[i]) : AT(b, i, j));
            size = i == 0 ? entry : size + entry;
            if (row_factors && b.rows > LW_SHORT_ORDER)
                sinks = sinks | (entry < smaller(size_of(AT(b, i, j)), tiny));
        }
        mask is_tiny = tiny > size, is_huge = size > two_to(REFLECTING_CEILING);
        if (__builtin_expect(any(is_tiny | is_huge | sinks), 0)) {
            real bits =
                pick_real(is_huge, splat(-20), pick_real(is_tiny, splat(2 * DIGITS), splat(0)));
            if (row_factors) {
                real peak = scaled_peak(b, j, row_factors);
                bits = pick_real(sinks, larger(bits, -peak), bits);
                bits = pick_real(is_huge, smaller(bits, REFLECTING_CEILING - peak), bits);
            }
            integer shift = clamp_exponent(to_integer(bits));
            factor = power_of_two(shift);
            FOR (i, 0, b.rows)
                AT(b, i, j) = row_factors ? times_power_of_two(AT(b, i, j),
                                                               shift + exponent_of(row_factors[i]))
                                          : times(AT(b, i, j), factor);
        } else if (row_factors) {
            FOR (i, 0, b.rows)
                AT(b, i, j) = times(AT(b, i, j), row_factors[i]);
        }
        factors[j] = factor;
    }
    team_sync();
}

LW_INLINE void scale_columns(matrix b, real *factors) { scale_rows_and_columns(b, 0, factors); }

/* Takes the scaling of both sides out of a solution. */
LW_INLINE void unscale_columns(matrix x, const real *factors, real matrix_factor) {
    EACH (j, 0, x.cols) {
        if (!__builtin_expect(any(factors[j] != matrix_factor), 0)) continue;
        integer shift = exponent_of(matrix_factor) - exponent_of(factors[j]);
        FOR (i, 0, x.rows)
            AT(x, i, j) = times_power_of_two(AT(x, i, j), shift);
    }
    team_sync();
}
