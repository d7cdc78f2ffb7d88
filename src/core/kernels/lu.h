/* P A = L U in Crout's order, and what follows from it. `piv` is unused without pivoting. */

LW_INLINE integer choose_pivot(matrix a, extent k) {
    real best = splat(-1);
    integer row = splat_integer(k);
    EACH (i, k, a.rows) {
        real size = size_of(AT(a, i, k));
        mask is_better = size > best;
        best = team_size() == 1 && i == k ? size : pick_real(is_better, size, best);
        row = pick_integer(is_better, splat_integer(i), row);
    }
    team_argmax(&best, &row);
    team_sync();
    return row;
}

/* Finishes `width` columns of L and rows of U, from k on. */
LW_INLINE void lu_step(matrix a, integer *piv, bool pivots, extent k, int width) {
    matrix panel = block(a, k, k, a.rows - k, width);
    subtract_product(panel, block(a, k, 0, a.rows - k, k), false, block(a, 0, k, k, width), false);
    TILE (j, width) {
        if (pivots) {
            integer row = choose_pivot(a, k + j);
            if (team_leads()) piv[k + j] = row + 1;
            if (k + j + 1 < a.rows) swap_rows(a, k + j, row, k + j + 1);
        }
        scalar top[BLOCK];
        TILE (p, width)
            top[p] = AT(panel, j, p);
        /* Below a zero pivot there are only zeros, which must stay so. */
        divisor pivot = make_divisor(pick(is_zero(top[j]), one(), top[j]));
        EACH (i, j + 1, panel.rows) {
            scalar multiplier = AT(panel, i, j) = divide(AT(panel, i, j), pivot);
            TILE (p, width)
                if (p > j) AT(panel, i, p) = mul_sub(multiplier, top[p], AT(panel, i, p));
        }
        team_sync();
    }
    matrix right = block(a, k, k + width, width, a.cols - k - width);
    subtract_product(right, block(a, k, 0, width, k), false, block(a, 0, k + width, k, right.cols),
                     false);
    substitute(panel, right, width, true, false);
}

LW_FUNCTION void lu(matrix a, integer *piv, bool pivots) {
    extent steps = least(a.rows, a.cols), blocks = steps / BLOCK;
    FOR (i, 0, blocks)
        lu_step(a, piv, pivots, i * BLOCK, BLOCK);
    FOR (k, blocks * BLOCK, steps)
        lu_step(a, piv, pivots, k, 1);
}

LW_INLINE bool has_pivots(const slots *s) { return !(s->options & LW_OPTION_NO_PIVOT); }

/* A caller's pivots may point upwards too, which ours never do. */
LW_INLINE void lu_solve(const slots *s, matrix b, bool has_own_pivots) {
    if (has_pivots(s))
        FOR (k, 0, b.rows - has_own_pivots)
            swap_rows(b, k, s->piv[k] - 1, has_own_pivots ? k + 1 : 0);
    solve_lower(s->a, b, true, false);
    solve_upper(s->a, b, false, false);
}

LW_INLINE void lu_solve_transposed(const slots *s, matrix b) {
    solve_lower(transposed(s->a), b, false, false);
    solve_upper(transposed(s->a), b, true, false);
    if (has_pivots(s))
        FOR_DOWN (k, 0, b.rows)
            swap_rows(b, k, s->piv[k] - 1, 0);
}

LW_FUNCTION integer getrf_factor(const slots *s) {
    screening screened = screen(s->a, WHOLE, ELIMINATING_CEILING);
    lu(s->a, s->piv, has_pivots(s));
    integer info = find_singular_pivot(LW_RETURNED_LU_FACTORS, s->a, s->work, screened);
    clear_on_diagonal(s->a, info);
    if (any(screened.shift != 0)) {
        scale_upper(s->a, -screened.shift);
        /* Scaling back can round a pivot to zero. */
        integer first_zero = first_zero_on_diagonal(s->a);
        info = pick_integer(first_zero > 0, first_zero, info);
    }
    return info_after(screened, info);
}

/* Factors what screen_and_balance left. Returns the position of a singular pivot, or 0. */
LW_INLINE integer eliminate(const slots *s, bool pivots, screening screened) {
    lu(s->a, s->piv, pivots);
    scalar *work = s->options & LW_OPTION_UNEXAMINED ? 0 : s->work;
    return find_dependence(LW_LU_FACTORS, s->a, work, screened);
}

LW_FUNCTION integer gesv_factor(const slots *s) {
    screening screened = screen_and_balance(s);
    remember_shift(s, screened.shift);
    return info_after(screened, eliminate(s, has_pivots(s), screened));
}

LW_FUNCTION void gesv_apply(const slots *s) {
    scale_rows_and_columns(s->b, s->reals, s->e);
    lu_solve(s, s->b, true);
    unscale_columns(s->b, s->e, s->scale[0]);
}

LW_INLINE mask has_bad_pivot(const slots *s) {
    integer n = splat_integer(s->a.rows);
    mask is_bad = n < 0;
    FOR (k, 0, s->a.rows)
        is_bad = is_bad | (s->piv[k] < 1) | (s->piv[k] > n);
    team_sync();
    return is_bad;
}

/* Checks a caller's factors, and makes bad pivots safe to follow. */
LW_FUNCTION integer getrs_factor(const slots *s) {
    integer info = first_zero_on_diagonal(s->a), n = splat_integer(s->a.rows);
    if (!has_pivots(s)) return info;
    mask is_bad = has_bad_pivot(s);
    if (any(is_bad))
        EACH (k, 0, s->a.rows)
            s->piv[k] = pick_integer(is_bad, n, s->piv[k]);
    team_sync();
    return pick_integer(is_bad, splat_integer(LW_INFO_BAD_INDEX), info);
}

LW_FUNCTION void getrs_apply(const slots *s) {
    scale_columns(s->b, s->e);
    if (s->options & LW_OPTION_TRANSPOSE)
        lu_solve_transposed(s, s->b);
    else
        lu_solve(s, s->b, false);
    unscale_columns(s->b, s->e, splat(1));
}

LW_FUNCTION integer getri_factor(const slots *s) {
    integer info = getrs_factor(s);
    set_diagonal_matrix(s->u, one());
    lu_solve(s, s->u, false);
    return info;
}

/* Follows each column's 1 through the swaps. With lanes, that is far cheaper than making them. */
LW_INLINE void set_permuted_identity(matrix p, const integer *piv) {
    EACH (j, 0, p.cols) {
        integer row = splat_integer(j + 1);
        FOR (k, 0, p.rows - 1) {
            integer here = splat_integer(k + 1);
            row = pick_integer(row == here, piv[k], pick_integer(row == piv[k], here, row));
        }
        FOR (i, 0, p.rows)
            AT(p, i, j) = pick(row == splat_integer(i + 1), one(), zero());
    }
    team_sync();
}

LW_FUNCTION integer inv_factor(const slots *s) {
    screening screened = screen_and_balance(s);
    remember_shift(s, screened.shift);
    integer info = eliminate(s, true, screened);
    if (LANES > 1) {
        set_permuted_identity(s->u, s->piv);
        solve_lower(s->a, s->u, AS_UNIT, false);
        solve_upper(s->a, s->u, BY_RECIPROCALS, false);
    } else {
        set_diagonal_matrix(s->u, one());
        lu_solve(s, s->u, true);
    }
    if (__builtin_expect(any(screened.is_balanced), 0)) scale_rows(transposed(s->u), s->reals);
    scale_all(s->u, screened.shift);
    return info_after(screened, info);
}

LW_INLINE integer factor_for_determinant(const slots *s, real *logarithm_of_size) {
    screening screened = screen_and_balance(s);
    mask is_singular = eliminate(s, true, screened) != 0;
    determinant det = {one(), splat_integer(0)};
    FOR (k, 0, s->a.rows) {
        det.fraction = pick(s->piv[k] == splat_integer(k + 1), det.fraction, negated(det.fraction));
        det.exponent -= s->reals ? screened.shift + exponent_of(s->reals[k]) : screened.shift;
        multiply_by_pivot(&det, AT(s->a, k, k));
    }
    det.fraction = pick(is_singular, zero(), det.fraction);
    if (team_leads()) s->tau[0] = finish_determinant(det, logarithm_of_size);
    team_sync();
    return info_after(screened, splat_integer(0));
}

LW_FUNCTION integer det_factor(const slots *s) { return factor_for_determinant(s, (real *)0); }
LW_FUNCTION integer slogdet_factor(const slots *s) { return factor_for_determinant(s, s->d); }
