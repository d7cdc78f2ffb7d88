/* Bunch and Kaufman's factorization, with LAPACK's choice of pivots, and what follows from it. */

/* Returns the line to be brought forward, or 0 if the first entry will do as a pivot. */
LW_INLINE integer choose_block(matrix a, mask is_free, bool is_turned, mask *is_pair) {
    /* Of equal entries LAPACK takes the first, which is the last if the matrix was turned. */
    real largest = splat(-1), own = size_of(AT(a, 0, 0));
    integer label = splat_integer(1);
    EACH (i, 1, a.rows) {
        real size = size_of(AT(a, i, 0));
        mask is_better = is_turned ? size >= largest : size > largest;
        largest = pick_real(is_better, size, largest);
        label = pick_integer(is_better, splat_integer(is_turned ? a.rows - i : i), label);
    }
    team_argmax(&largest, &label);
    team_sync();
    integer line = is_turned ? splat_integer(a.rows) - label : label;
    real share = splat((number)0.6403882032022076); /* (1 + sqrt(17)) / 8 limits growth best */
    mask is_weak = is_free & (own < share * largest);
    if (!any(is_weak)) return splat_integer(0);

    real widest = splat(0), other = splat(0);
    EACH (i, 0, a.rows) {
        real size = size_of(stored_in_line(a, i, line, 1));
        mask is_diagonal = line == splat_integer(i);
        widest = larger(widest, pick_real(is_diagonal, splat(0), size));
        other = pick_real(is_diagonal, size, other);
    }
    widest = team_max(widest), other = team_max(other);
    team_sync();
    is_weak = is_weak & ((own == 0) | (own < share * largest * (largest / widest)));
    *is_pair = is_weak & (other < share * widest);
    return pick_integer(is_weak, line, splat_integer(0));
}

/* Subtracts the first column's term from the rest. A pair finds both its columns of multipliers at
 * once, and the second waits in `later` for its own step. */
LW_INLINE void eliminate_column(matrix a, mask is_pair, mask is_second, bool is_hermitian,
                                scalar *row, scalar *later) {
    scalar beside = AT(a, 1, 0);
    pivot_block block =
        factor_block(is_pair, AT(a, 0, 0), conjugate_if(is_hermitian, beside), beside, AT(a, 1, 1));
    team_sync();
    EACH (i, 1, a.rows) {
        scalar x = AT(a, i, 0), y = AT(a, i, 1);
        row[i] = conjugate_if(is_hermitian, i == 1 ? pick(is_pair, zero(), x) : x);
        solve_block(block, &x, &y);
        AT(a, i, 0) = pick(is_second, later[i], i == 1 ? pick(is_pair, beside, x) : x);
        later[i] = y;
    }
    team_sync();
    EACH (i, 1, a.rows) {
        scalar multiplier = AT(a, i, 0);
        INNER (j, 1, i + 1)
            AT(a, i, j) = mul_sub(multiplier, row[j], AT(a, i, j));
        if (LW_COMPLEX && is_hermitian) AT(a, i, i) = from_real(re(AT(a, i, i)));
    }
    team_sync();
}

LW_FUNCTION void bunch_kaufman(matrix a, integer *piv, scalar *work, int options) {
    extent n = a.rows;
    bool is_hermitian = is_hermitian_under(options);
    mask is_second = splat(0) != 0;
    FOR (k, 0, n) {
        matrix rest = corner(a, k, k);
        mask is_pair = splat(0) != 0;
        integer line = splat_integer(0);
        if (k + 1 < n) {
            line = choose_block(rest, inverted(is_second), options & LW_OPTION_UPPER, &is_pair);
            integer first = pick_integer(is_pair, splat_integer(0), line);
            integer second = pick_integer(is_pair, line, splat_integer(1));
            if (any(first != 0)) swap_lines(rest, 0, first, is_hermitian);
            if (k + 2 < n && any(second != 1)) swap_lines(rest, 1, second, is_hermitian);
            eliminate_column(rest, is_pair, is_second, is_hermitian, work + k, work + n + k);
        }
        line += splat_integer(k + 1);
        if (team_leads())
            piv[k] = pick_integer(is_second, splat_integer(0), pick_integer(is_pair, -line, line));
        is_second = is_pair;
    }
    team_sync();
}

/* The position of a block that is void, or no more than rounding error; or 0. */
LW_INLINE integer find_singular_block(const slots *s, screening screened) {
    real limit = suspect_ratio() * suspect_ratio() * screened.squares;
    mask is_suspect = limit < 0;
    FOR (k, 0, s->a.rows) {
        real square = add_square(pivot_entry(s->a, k, s->piv[k]), splat(0));
        is_suspect = is_suspect | inverted((square > limit) & (square < infinity()));
    }
    team_sync();
    if (!__builtin_expect(any(is_suspect), 0)) return splat_integer(0);
    integer info = first_void_block(s->a, s->piv, true);
    integer lost = SELDOM(find_lost_block)(s->a, s->piv, s->work, is_hermitian_under(s->options));
    lost = clear_lost_block(s->a, pick_integer(is_suspect & (info == 0), lost, splat_integer(0)));
    return info + lost;
}

LW_FUNCTION integer sytrf_factor(const slots *s) {
    matrix a = s->a;
    bool is_turned = s->options & LW_OPTION_UPPER;
    if (is_turned) turn_square_around(a);
    if (is_hermitian_under(s->options)) make_diagonal_real(a);
    screening screened = screen(a, LOWER_PART, ELIMINATING_CEILING);
    bunch_kaufman(a, s->piv, s->work, s->options);
    integer info = find_singular_block(s, screened);
    if (__builtin_expect(any(screened.shift != 0), 0)) {
        real factor = power_of_two(-screened.shift);
        EACH (k, 0, a.rows) {
            AT(a, k, k) = times(AT(a, k, k), factor);
            if (k > 0)
                AT(a, k, k - 1) =
                    times(AT(a, k, k - 1), pick_real(ends_pair(s->piv[k]), factor, splat(1)));
        }
        team_sync();
        /* Scaling back can round a pivot to zero. */
        info = pick_integer(info > 0, info, first_void_block(a, s->piv, true));
    }

    if (team_leads())
        FOR (k, 1, a.rows)
            s->piv[k] = pick_integer(ends_pair(s->piv[k]), s->piv[k - 1], s->piv[k]);
    clear_above_diagonal(a);
    if (is_turned) turn_square_around(a), turn_pivots_around(s->piv, a.rows);
    return info_after(screened, is_turned ? from_other_end(info, a.rows) : info);
}

LW_FUNCTION integer sytrs_factor(const slots *s) {
    bool is_turned = s->options & LW_OPTION_UPPER;
    if (is_turned) turn_square_around(s->a);
    if (is_hermitian_under(s->options)) make_diagonal_real(s->a);
    mask is_bad = admit_pivots(s->piv, s->a.rows, s->options);
    integer info = first_void_block(s->a, s->piv, false);
    return pick_integer(is_bad, splat_integer(LW_INFO_BAD_INDEX),
                        is_turned ? from_other_end(info, s->a.rows) : info);
}

LW_FUNCTION void sytrs_apply(const slots *s) {
    matrix a = s->a, b = s->b;
    bool is_hermitian = is_hermitian_under(s->options);
    if (s->options & LW_OPTION_UPPER) turn_columns_around(b);
    scale_columns(b, s->e);
    FOR (k, 0, a.rows) {
        integer pivot = s->piv[k];
        interchange(b, k, pivot);
        FOR (j, 0, b.cols) {
            scalar x = AT(b, k, j);
            EACH (i, k + 1, a.rows)
                AT(b, i, j) = mul_sub(multiplier_at(a, i, k, pivot), x, AT(b, i, j));
        }
        team_sync();

        extent next = least(k + 1, a.rows - 1);
        pivot_block block =
            factor_block(starts_pair(pivot), AT(a, k, k), AT(a, next, k),
                         conjugate_if(is_hermitian, AT(a, next, k)), AT(a, next, next));
        /* The next row is still needed as it is, so its solution waits in C. */
        EACH (j, 0, b.cols) {
            scalar x = AT(b, k, j), y = AT(b, next, j);
            solve_block(block, &x, &y);
            AT(b, k, j) = pick(ends_pair(pivot), AT(s->c, 0, j), x);
            AT(s->c, 0, j) = y;
        }
        team_sync();
    }
    FOR_DOWN (k, 0, a.rows - 1) {
        solve_adjoint_row(a, k, s->piv[k], b, is_hermitian);
        interchange(b, k, s->piv[k]);
    }
    unscale_columns(b, s->e, splat(1));
    if (s->options & LW_OPTION_UPPER) turn_columns_around(b);
}

/* A step: multiplies L out into U, leaves D whole in A, and in PIV the order of U's rows, from 0,
 * that makes it a triangle. The NaN of a failed matrix fills both. */
LW_FUNCTION integer unfold_ldl_factor(const slots *s) {
    matrix a = s->a, l = s->u;
    extent n = a.rows;
    if (n == 0) return splat_integer(0);
    bool is_turned = s->options & LW_OPTION_UPPER;
    integer *order = s->piv, *piv = s->piv + n;
    EACH (k, 0, n)
        piv[k] = order[k];
    team_sync();
    admit_pivots(piv, n, s->options);
    if (is_turned) turn_square_around(a);
    scalar blank = pick(re(AT(a, 0, 0)) != re(AT(a, 0, 0)), AT(a, 0, 0), zero());
    EACH (i, 0, n) {
        AT(l, i, i) = add(one(), blank);
        FOR (j, 0, i) {
            AT(l, i, j) = multiplier_at(a, i, j, piv[j]), AT(l, j, i) = blank;
            mask is_in_d = starts_pair(piv[j]) & (splat_integer(i - j) == 1);
            AT(a, j, i) =
                pick(is_in_d, conjugate_if(is_hermitian_under(s->options), AT(a, i, j)), blank);
            AT(a, i, j) = pick(is_in_d, AT(a, i, j), blank);
        }
        order[i] = splat_integer(i);
    }
    team_sync();
    FOR_DOWN (k, 0, n - 1) {
        interchange(corner(l, 0, k), k, piv[k]);
        integer own = pick_integer(piv[k] > 0, splat_integer(k), splat_integer(k + 1));
        integer other = pick_integer(piv[k] > 0, piv[k] - 1, -piv[k] - 1);
        other = pick_integer(ends_pair(piv[k]), own, other);
        EACH (i, k, n)
            order[i] = pick_integer(order[i] == own, other,
                                    pick_integer(order[i] == other, own, order[i]));
        team_sync();
    }
    if (!is_turned) return splat_integer(0);
    turn_square_around(a), turn_square_around(l);
    EACH (k, 0, (n + 1) / 2) {
        integer first = order[k], last = order[n - 1 - k];
        order[k] = splat_integer(n - 1) - last, order[n - 1 - k] = splat_integer(n - 1) - first;
    }
    team_sync();
    return splat_integer(0);
}
