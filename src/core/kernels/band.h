/* Band systems, in time and memory linear in their order. Row j of slot A holds column j of the
 * band. The algorithms see it through a skewed view, as the square matrix itself, and touch no
 * entry outside the band. */

/* The entries from (k, k) that the step of an elimination works on. */
LW_INLINE matrix band_window(matrix a, extent k, extent below, extent above) {
    extent rest = a.rows - 1 - k;
    return block(a, k, k, least(below, rest) + 1, least(above, rest) + 1);
}

/* ---- Screening ---- */

typedef struct row_sizes {
    real least, most; /* sums of squares */
    mask are_ordinary;
} row_sizes;

/* Screening would neither refuse nor scale a band whose rows are ordinary. */
LW_INLINE row_sizes measure_rows(matrix a, widths w) {
    real least_row = infinity(), most = splat(0), total = splat(0);
    bool is_tridiagonal = w.below == 1 && w.above <= 1; /* whose rows are too short for a loop */
    EACH (i, 0, a.rows) {
        real sum = splat(0);
        if (is_tridiagonal && i > 0 && i + 1 < a.rows) {
            sum = add_square(AT(a, i, i), add_square(AT(a, i, i - 1), sum));
            if (w.above) sum = add_square(AT(a, i, i + 1), sum);
        } else {
            INNER (j, first_in_row(w, i), end_of_row(a, w, i))
                sum = add_square(AT(a, i, j), sum);
        }
        least_row = smaller(least_row, sum), most = larger(most, sum), total += sum;
    }
    total = team_sum(total);
    mask are_ordinary = (total > two_to(-30)) & (total < two_to(90));
    row_sizes sizes = {-team_max(-least_row), team_max(most), are_ordinary};
    team_sync();
    return sizes;
}

/* The corners of the slot lie outside the matrix, and hold anything. Entry (j, d) is in row or
 * column j + slope (d - middle) of the matrix. */
LW_FUNCTION screening screen_band(matrix slot, extent middle, extent slope, int ceiling) {
    EACH (j, 0, slot.rows) {
        FOR (d, 0, slot.cols) {
            extent i = j + slope * (d - middle);
            if (i < 0 || i >= slot.rows) AT(slot, j, d) = zero();
        }
    }
    team_sync();
    return screen(slot, WHOLE, ceiling);
}

LW_INLINE screening passed_screening(void) {
    screening passed = {splat(0) != 0, splat_integer(0), splat(0), splat(0), splat(0) != 0};
    return passed;
}

/* Among many short rows some are small by chance, so they must lie further apart than dense ones.
 */
LW_INLINE mask may_need_balance(row_sizes sizes) {
    return inverted(sizes.least * (1 << 2 * LW_DISTANT_ROWS) > sizes.most);
}

LW_FUNCTION mask balance_band(matrix a, widths w, mask may_differ, real *factors, real *work) {
    return balance_rows_within(a, w, may_differ, factors, work);
}

/* ---- LU ----
 * As in LAPACK, exchanges widen U by the width below, and leave earlier multipliers in place. PIV
 * holds how far below its diagonal each pivot was. */

LW_INLINE void eliminate_band_column(matrix window, integer *distance) {
    integer row = choose_pivot(window, 0);
    if (team_leads()) *distance = row;
    if (any(row != 0)) {
        EACH (j, 0, window.cols) {
            scalar kept = AT(window, 0, j);
            FOR (i, 1, window.rows)
                exchange(row == splat_integer(i), &kept, &AT(window, i, j));
            AT(window, 0, j) = kept;
        }
        team_sync();
    }
    divisor pivot = make_divisor(AT(window, 0, 0));
    EACH (i, 1, window.rows) {
        scalar multiplier = AT(window, i, 0) = divide(AT(window, i, 0), pivot);
        INNER (j, 1, window.cols)
            AT(window, i, j) = cancel(multiplier, AT(window, 0, j), AT(window, i, j));
    }
    team_sync();
}

/* The variance of find_lost_pivot. Both of its solves run backwards, and so share a loop. */
LW_INLINE real band_pivot_variance(matrix a, widths w, const integer *distances, integer position,
                                   scalar *x, scalar *y) {
    real variance = splat(0);
    FOR_DOWN (p, 0, a.rows) {
        matrix window = band_window(a, p, w.below, w.above);
        scalar left = pick(position == splat_integer(p + 1), one(), zero());
        scalar right = times(left, rounding_of(LW_LU_FACTORS, a.rows));
        real reach = splat(0), terms = splat(0);
        FOR (i, 1, window.rows) {
            scalar term = mul(AT(window, i, 0), y[p + i]);
            left = add(left, negated(term)), reach = add_square(term, reach);
        }
        FOR (j, 1, window.cols) {
            scalar term = mul(AT(window, 0, j), x[p + j]);
            right = add(right, negated(term)), terms = add_square(term, terms);
        }
        variance = fused(add_square(left, reach), add_square(right, terms), variance);
        x[p] = divide(right, make_divisor(AT(window, 0, 0)));
        FOR (i, 1, window.rows)
            exchange(distances[p] == splat_integer(i), &left, &y[p + i]);
        y[p] = left;
    }
    return variance;
}

/* The position of the first zero pivot, or of one that is no more than rounding error; or 0. The
 * widths are those of the factors, and `work` holds 2 n. */
LW_FUNCTION integer find_singular_band_pivot(matrix a, widths w, const integer *distances,
                                             scalar *work) {
    real worst = splat(-1);
    integer position = splat_integer(0), first_zero = first_zero_on_diagonal(a);
    EACH (k, 1, a.rows) {
        real above = splat(0);
        INNER (i, first_in_row(of_transpose(w), k), k)
            above = larger(above, size_of(AT(a, i, k)));
        real loss = above / size_of(AT(a, k, k));
        position = pick_integer(loss > worst, splat_integer(k + 1), position);
        worst = pick_real(loss > worst, loss, worst);
    }
    team_argmax(&worst, &position);
    position = pick_integer(worst * suspect_ratio() > 1, position, splat_integer(0));
    real variance = splat(0);
    if (any(position != 0) && team_leads())
        variance = band_pivot_variance(a, w, distances, position, work, work + a.rows);
    variance = team_sum(variance);
    team_sync();
    return pick_integer((first_zero == 0) & (variance >= 1), position, first_zero);
}

LW_INLINE widths general_widths(const slots *s) {
    return make_widths(s->integers[LW_KL], s->integers[LW_KU]);
}

/* The slot has each column upside down, which leaves the room for U to widen at its end. */
LW_INLINE matrix general_band(const slots *s, widths w) {
    return make_matrix(s->a.data + w.below, s->a.rows, s->a.rows, -1, s->a.row_step + 1);
}

/* On a GPU the slot's size is a constant, which rules out most bands as it compiles. */
LW_INLINE bool has_both_widths(const slots *s, int width) {
    return s->a.cols == 3 * width + 1 && general_widths(s).below == width;
}

LW_FUNCTION integer gbsv_factor(const slots *s) {
    widths w = general_widths(s), of_factors = make_widths(w.below, w.below + w.above);
    matrix a = general_band(s, w), given = block(s->a, 0, 0, a.rows, of_factors.above + 1);
    if (a.rows == 0) return splat_integer(0);
    row_sizes sizes = measure_rows(a, w);
    screening screened = passed_screening();
    if (__builtin_expect(any(inverted(sizes.are_ordinary)), 0)) {
        screened = screen_band(given, w.below, -1, ELIMINATING_CEILING);
        sizes = measure_rows(a, w);
    }
    if (__builtin_expect(any(may_need_balance(sizes)), 0))
        screened.is_balanced =
            balance_band(a, w, may_need_balance(sizes), s->reals, (real *)s->work);
    if (team_leads()) s->scale[1] = pick_real(screened.is_balanced, splat(1), splat(0));
    remember_shift(s, screened.shift);

    if (has_both_widths(s, 1)) {
        if (team_leads()) eliminate_narrow_band(a, 1, s->piv);
    } else if (has_both_widths(s, 2)) {
        if (team_leads()) eliminate_narrow_band(a, 2, s->piv);
    } else {
        EACH (j, 0, a.rows)
            FOR (d, given.cols, s->a.cols)
                AT(s->a, j, d) = zero();
        team_sync();
        FOR (k, 0, a.rows)
            eliminate_band_column(band_window(a, k, w.below, of_factors.above), &s->piv[k]);
    }
    team_sync();

    screened.squares = pick_real(screened.is_balanced, infinity(), sizes.most);
    mask is_suspect = has_small_pivot(LW_LU_FACTORS, a, screened);
    integer info = splat_integer(0);
    if (any(is_suspect)) info = find_singular_band_pivot(a, of_factors, s->piv, s->work);
    return info_after(screened, pick_integer(is_suspect, info, splat_integer(0)));
}

/* Each step waits for the last, so the entry that they share stays in a register. */
LW_INLINE void solve_general_band(matrix a, widths w, const integer *distances, matrix x) {
    scalar next = AT(x, 0, 0);
    FOR (k, 0, w.below > 0 ? a.rows - 1 : 0) {
        extent rows = band_window(a, k, w.below, 0).rows;
        scalar displaced = next, top = next;
        FOR (i, 1, rows)
            top = pick(distances[k] == splat_integer(i), AT(x, k + i, 0), top);
        AT(x, k, 0) = top;
        FOR_DOWN (i, 1, rows) {
            scalar entry = pick(distances[k] == splat_integer(i), displaced, AT(x, k + i, 0));
            next = AT(x, k + i, 0) = mul_sub(AT(a, k + i, k), top, entry);
        }
    }
    FOR_DOWN (k, 0, a.rows) {
        extent cols = band_window(a, k, 0, w.below + w.above).cols;
        scalar sum = AT(x, k, 0);
        FOR_DOWN (j, 2, cols)
            sum = mul_sub(AT(a, k, k + j), AT(x, k + j, 0), sum);
        if (cols > 1) sum = mul_sub(AT(a, k, k + 1), next, sum);
        next = AT(x, k, 0) = divide(sum, make_divisor(AT(a, k, k)));
    }
}

LW_FUNCTION void gbsv_apply(const slots *s) {
    if (s->a.rows == 0) return;
    widths w = general_widths(s);
    scale_rows_and_columns(s->b, any(s->scale[1] != 0) ? s->reals : 0, s->e);
    EACH (j, 0, s->b.cols) {
        matrix a = general_band(s, w), x = column(s->b, 0, j);
        if (has_both_widths(s, 1))
            solve_narrow_band(a, 1, true, s->piv, x);
        else if (has_both_widths(s, 2))
            solve_narrow_band(a, 2, true, s->piv, x);
        else
            solve_general_band(a, w, s->piv, x);
    }
    team_sync();
    unscale_columns(s->b, s->e, s->scale[0]);
}

/* ---- Positive definite bands ----
 * A = L D L^H, with D in place of the unit diagonal. Roots would double the wait at each step. */

/* The order of a minor that is not positive to within rounding, or 0, by the rule of
 * find_lost_pivot. `work` holds the diagonal of A. With `has_roots`, the factor is Cholesky's. */
LW_FUNCTION integer find_indefinite_minor(matrix l, extent width, bool has_roots, scalar *work) {
    integer position = splat_integer(0), first = splat_integer(0);
    real least_share = suspect_ratio(), suspect = splat(1), variance = splat(0);
    FOR_DOWN (k, 0, l.rows) {
        real entry = re(AT(l, k, k)), pivot = has_roots ? entry * entry : entry;
        mask is_least = pivot / re(work[k]) <= least_share;
        first = pick_integer(entry > 0, first, splat_integer(k + 1));
        position = pick_integer(is_least, splat_integer(k + 1), position);
        least_share = pick_real(is_least, pivot / re(work[k]), least_share);
        suspect = pick_real(is_least, entry, suspect);
    }
    team_sync();
    real start = rounding_of(LW_CHOLESKY_FACTOR, l.rows);
    FOR_DOWN (p, 0, any(position != 0) && team_leads() ? l.rows : 0) {
        matrix window = band_window(l, p, width, 0);
        real weight = has_roots ? splat(1) : square_root(re(AT(l, p, p)));
        real first_entry = has_roots ? start : start / square_root(suspect);
        scalar x = pick(position == splat_integer(p + 1), from_real(first_entry), zero());
        FOR (i, 1, window.rows) {
            scalar term = mul(AT(window, i, 0), work[p + i]);
            x = add(x, negated(term)), variance = add_square(times(term, weight), variance);
        }
        variance = add_square(times(x, weight), variance);
        work[p] = has_roots ? over(x, re(AT(l, p, p))) : x;
    }
    variance = team_sum(variance);
    team_sync();
    return pick_integer((first == 0) & (variance >= 1), position, first);
}

/* The lower triangle. The slot has the columns of an upper one upside down, and conjugated. */
LW_INLINE matrix hermitian_band(const slots *s) {
    extent n = s->a.rows, step = s->a.row_step;
    return s->options & LW_OPTION_UPPER ? make_matrix(s->a.data, n, n, step + 1, -1)
                                        : make_matrix(s->a.data, n, n, 1, step - 1);
}

/* A row needs the entries above it in the first column as they were. So one thread goes upwards,
 * and a team divides them afterwards. */
LW_INLINE void eliminate_hermitian_column(matrix window) {
    real pivot = re(AT(window, 0, 0));
    EACH (from_end, 1, window.rows) {
        extent i = window.rows - from_end;
        scalar multiplier = over(AT(window, i, 0), pivot);
        INNER (j, 1, i + 1)
            AT(window, i, j) = mul_sub(multiplier, conjugate(AT(window, j, 0)), AT(window, i, j));
        if (team_size() == 1) AT(window, i, 0) = multiplier;
    }
    team_sync();
    EACH (i, 1, team_size() > 1 ? window.rows : 0)
        AT(window, i, 0) = over(AT(window, i, 0), pivot);
}

LW_FUNCTION integer pbsv_factor(const slots *s) {
    matrix a = hermitian_band(s);
    extent n = a.rows, width = s->a.cols - 1;
    if (n == 0) return splat_integer(0);
    make_diagonal_real(a);
    screening screened = passed_screening();
    if (__builtin_expect(any(inverted(measure_rows(a, make_widths(width, 0)).are_ordinary)), 0))
        screened = screen_band(s->a, 0, s->options & LW_OPTION_UPPER ? -1 : 1, NO_CEILING);
    EACH (k, 0, n)
        s->work[k] = AT(a, k, k);
    remember_shift(s, screened.shift);

    if (width == 1) {
        if (team_leads()) eliminate_narrow_hermitian_band(a, 1);
    } else if (width == 2) {
        if (team_leads()) eliminate_narrow_hermitian_band(a, 2);
    } else {
        FOR (k, 0, n)
            eliminate_hermitian_column(band_window(a, k, width, width));
    }
    team_sync();

    real doubts = splat(0);
    EACH (k, 0, n)
        doubts = pick_real(beyond_suspicion(re(AT(a, k, k)), re(s->work[k])) > 0, doubts, splat(1));
    mask is_suspect = team_max(doubts) > 0;
    team_sync();
    integer info = splat_integer(0);
    if (any(is_suspect)) info = find_indefinite_minor(a, width, false, s->work);
    return info_after(screened, pick_integer(is_suspect, info, splat_integer(0)));
}

LW_INLINE void solve_hermitian_band(matrix l, extent width, matrix x) {
    scalar last = zero();
    FOR (k, 0, l.rows) {
        extent count = least(width, k);
        scalar sum = AT(x, k, 0);
        FOR (j, k - count, k - 1)
            sum = mul_sub(AT(l, k, j), AT(x, j, 0), sum);
        last = AT(x, k, 0) = count > 0 ? mul_sub(AT(l, k, k - 1), last, sum) : sum;
    }
    FOR_DOWN (k, 0, l.rows) {
        extent rows = band_window(l, k, width, 0).rows;
        scalar sum = over(AT(x, k, 0), re(AT(l, k, k)));
        FOR_DOWN (i, 2, rows)
            sum = mul_sub(conjugate(AT(l, k + i, k)), AT(x, k + i, 0), sum);
        last = AT(x, k, 0) = rows > 1 ? mul_sub(conjugate(AT(l, k + 1, k)), last, sum) : sum;
    }
}

LW_FUNCTION void pbsv_apply(const slots *s) {
    if (s->a.rows == 0) return;
    scale_columns(s->b, s->e);
    EACH (j, 0, s->b.cols) {
        matrix l = hermitian_band(s), x = column(s->b, 0, j);
        extent width = s->a.cols - 1;
        if (width == 1)
            solve_narrow_band(l, 1, false, 0, x);
        else if (width == 2)
            solve_narrow_band(l, 2, false, 0, x);
        else
            solve_hermitian_band(l, width, x);
    }
    team_sync();
    unscale_columns(s->b, s->e, s->scale[0]);
}
