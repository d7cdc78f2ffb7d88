/* Householder QR, with and without column pivoting, and least squares. */

LW_INLINE matrix reflectors_of(matrix a) { return block(a, 0, 0, a.rows, least(a.rows, a.cols)); }

/* A reflector wipes out its top row if a far heavier one lies below, as where a constraint is
 * appended with a large weight. Powell and Reid's remedy is to pivot on rows. */
LW_INLINE mask has_light_rows(extent rows, screening screened) {
    real lightest = -team_max(-screened.least_row);
    return lightest * (number)rows * (LW_HEAVY_ROW * LW_HEAVY_ROW) < screened.squares;
}

LW_INLINE void pivot_on_rows(matrix a, extent k, mask pivots, integer *piv) {
    integer row = splat_integer(k);
    if (__builtin_expect(any(pivots), 0) && k + 1 < a.rows) {
        row = pick_integer(pivots, choose_pivot(a, k), row);
        swap_rows(a, k, row, k + 1);
    }
    if (team_leads()) piv[k] = row;
}

LW_INLINE void follow_row_pivot(matrix b, extent k, const integer *piv) {
    if (piv && k + 1 < b.rows && __builtin_expect(any(piv[k] != splat_integer(k)), 0))
        swap_rows(b, k, piv[k], k + 1);
}

/* Rows are exchanged in the lanes of `pivots`, if there is a `piv` to note that in. */
LW_FUNCTION void householder_qr(matrix a, scalar *tau, mask pivots, integer *piv) {
    /* Panels keep the work in the cache; a team would rather have all the columns to share. */
    extent steps = least(a.rows, a.cols), width = STRIP > 1 ? 2 * STRIP : a.cols + 1;
    FOR (p, 0, (steps + width - 1) / width) {
        extent k = p * width;
        matrix panel = block(a, k, k, a.rows - k, least(width, a.cols - k));
        FOR (j, 0, least(width, steps - k)) {
            if (piv) pivot_on_rows(a, k + j, pivots, piv);
            scalar t = reduce_column(corner(panel, j, j));
            if (team_leads()) tau[k + j] = t;
        }
        team_sync();
        if (STRIP > 1)
            reflect(reflectors_of(panel), tau + k, BY_Q_ADJOINT, corner(a, k, k + panel.cols));
    }
}

LW_FUNCTION integer geqrf_factor(const slots *s) {
    screening screened = screen(s->a, WHOLE, REFLECTING_CEILING);
    householder_qr(s->a, s->tau, splat(0) != 0, (integer *)0);
    scale_upper(s->a, -screened.shift);
    return info_after(screened, splat_integer(0));
}

LW_FUNCTION integer orgqr_factor(const slots *s) {
    form_q(reflectors_of(s->a), s->tau, s->u);
    return splat_integer(0);
}

LW_FUNCTION integer qr_factor(const slots *s) {
    integer info = geqrf_factor(s);
    orgqr_factor(s);
    clear_above_diagonal(transposed(s->a));
    return info;
}

LW_FUNCTION integer ormqr_factor(const slots *s) { return (void)s, splat_integer(0); }

LW_FUNCTION void ormqr_apply(const slots *s) {
    scale_columns(s->b, s->e);
    reflect(reflectors_of(s->a), s->tau, s->options & LW_OPTION_ADJOINT ? BY_Q_ADJOINT : BY_Q,
            s->b);
    unscale_columns(s->b, s->e, splat(1));
}

LW_FUNCTION integer gels_factor(const slots *s) {
    screening screened = screen(s->a, WHOLE, REFLECTING_CEILING);
    householder_qr(s->a, s->tau, has_light_rows(s->a.rows, screened), s->piv);
    remember_shift(s, screened.shift);
    return info_after(screened, find_dependence(LW_QR_FACTORS, s->a, s->work, screened));
}

LW_FUNCTION void gels_apply(const slots *s) {
    extent n = s->a.cols;
    matrix r = block(s->a, 0, 0, n, n), b = s->b, top = block(b, 0, 0, n, b.cols);
    if (s->options & LW_OPTION_WIDE) {
        scale_columns(top, s->e);
        solve_lower(transposed(r), top, false, true);
        set_diagonal_matrix(corner(b, n, 0), zero());
        reflect(s->a, s->tau, BY_Q, b);
        FOR_DOWN (k, 0, n)
            follow_row_pivot(b, k, s->piv);
        unscale_columns(b, s->e, s->scale[0]);
    } else {
        scale_columns(b, s->e);
        FOR (k, 0, n)
            follow_row_pivot(b, k, s->piv);
        reflect(s->a, s->tau, BY_Q_ADJOINT, b);
        solve_upper(r, top, false, false);
        unscale_columns(top, s->e, s->scale[0]);
    }
}

/* ---- Column pivoting ---- */

LW_INLINE real column_norm(matrix x) {
    real sum = row_squares(transposed(x), 0, x.rows);
    if (!any(is_too_small(sum) | is_too_large(sum))) return square_root(sum);
    real factor = rescuing_factor(sum);
    sum = splat(0);
    FOR (i, 0, x.rows)
        sum = add_square(times(AT(x, i, 0), factor), sum);
    return square_root(sum) / factor;
}

/* Norms are computed afresh, as downdating them would need a branch on cancellation. */
LW_INLINE integer longest_column(matrix a, extent k) {
    real best = splat(-1);
    integer col = splat_integer(k);
    EACH (j, k, a.cols) {
        real norm = column_norm(column(a, k, j));
        col = pick_integer(norm > best, splat_integer(j), col);
        best = pick_real(norm > best, norm, best);
    }
    team_argmax(&best, &col);
    return col;
}

LW_INLINE void swap_columns_and_labels(const slots *s, extent k, integer other, integer label) {
    team_sync();
    if (team_leads()) {
        integer moved = label;
        FOR (j, 0, s->a.cols) {
            mask is_other = (other == splat_integer(j)) & (other != splat_integer(k));
            moved = pick_integer(is_other, s->piv[j], moved);
            s->piv[j] = pick_integer(is_other, label, s->piv[j]);
        }
        s->piv[k] = moved;
    }
    swap_rows(transposed(s->a), k, other, 0);
}

/* Labels the columns, moves the fixed ones to the front, and counts those. */
LW_INLINE integer gather_fixed_columns(const slots *s) {
    integer count = splat_integer(0);
    if (s->options & LW_OPTION_FIXED_COLUMNS) {
        FOR (j, 0, s->a.cols) {
            mask is_fixed = s->piv[j] != 0;
            swap_columns_and_labels(s, j, pick_integer(is_fixed, count, splat_integer(j)),
                                    splat_integer(j + 1));
            count = pick_integer(is_fixed, count + 1, count);
        }
    } else {
        EACH (j, 0, s->a.cols)
            s->piv[j] = splat_integer(j + 1);
        team_sync();
    }
    return count;
}

LW_FUNCTION integer geqp3_factor(const slots *s) {
    matrix a = s->a;
    screening screened = screen(a, WHOLE, REFLECTING_CEILING);
    integer fixed = gather_fixed_columns(s);
    FOR (k, 0, least(a.rows, a.cols)) {
        integer here = splat_integer(k);
        swap_columns_and_labels(s, k, pick_integer(here < fixed, here, longest_column(a, k)),
                                s->piv[k]);
        scalar tau = reduce_column(corner(a, k, k));
        if (team_leads()) s->tau[k] = tau;
    }
    team_sync();
    scale_upper(a, -screened.shift);
    return info_after(screened, splat_integer(0));
}
