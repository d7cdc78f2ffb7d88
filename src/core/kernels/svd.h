/* The SVD of a tall matrix, by reduction to bidiagonal form and QR iteration. Unlike Jacobi's
 * method it gives orthonormal vectors whatever the rank. */

LW_FUNCTION integer decompose(const slots *s) {
    matrix a = s->a, v = s->v;
    extent n = a.cols;
    matrix u = block(s->u, 0, 0, a.rows, least(s->u.cols, n));
    real *d = s->d, *e = s->reals;
    scalar *left_tau = s->work, *right_tau = s->work + n;

    bidiagonalize(a, d, e, left_tau, right_tau);
    form_q(a, left_tau, s->u);
    form_shifted_q(transposed(a), right_tau, 1, n, v);
    integer info = iterate_qr(d, e, n, true, u, v, e + n);

    EACH (j, 0, n) {
        real sign = with_sign_of(splat(1), d[j]);
        d[j] = absolute(d[j]);
        if (v.cols > 0)
            FOR (i, 0, n)
                AT(v, i, j) = times(conjugate(AT(v, i, j)), sign);
    }
    team_sync();
    sort_spectrum(d, n, true, u, v);
    if (s->options & LW_OPTION_WIDE)
        fix_signs(v, s->u, a.rows);
    else
        fix_signs(s->u, v, a.rows);
    return info;
}

LW_FUNCTION integer svd_factor(const slots *s) {
    screening screened = screen(s->a, WHOLE, SQUARING_CEILING);
    integer info = decompose(s);
    scale_reals(s->d, s->a.cols, -screened.shift);
    return info_after(screened, info);
}

/* Leaves in REALS what to divide by: the scaled singular values, with Inf for those cut off. */
LW_FUNCTION integer gelsd_factor(const slots *s) {
    extent n = s->a.cols;
    screening screened = screen(s->a, WHOLE, SQUARING_CEILING);
    integer info = decompose(s);
    if (team_leads()) {
        integer rank = splat_integer(0);
        FOR (i, 0, n) {
            mask counts = s->d[i] > s->rcond * s->d[0];
            rank = pick_integer(counts, rank + 1, rank);
            s->reals[i] = pick_real(counts, s->d[i], two_to(MAX_EXPONENT) * 2);
        }
        s->piv[0] = rank;
    }
    remember_shift(s, screened.shift);
    scale_reals(s->d, n, -screened.shift);
    return info_after(screened, info);
}

/* x = to diag(1 / s) from^H b, where the two subtractions cancel. */
LW_INLINE void solve_by_svd(const slots *s, matrix from, matrix to) {
    matrix b = block(s->b, 0, 0, from.rows, s->b.cols), x = block(s->b, 0, 0, to.rows, s->b.cols),
           c = s->c;
    scale_columns(b, s->e);
    set_diagonal_matrix(c, zero());
    subtract_product(c, transposed(from), true, b, false);
    EACH (i, 0, c.rows)
        FOR (j, 0, c.cols)
            AT(c, i, j) = over(AT(c, i, j), s->reals[i]);
    set_diagonal_matrix(x, zero());
    subtract_product(x, to, false, c, false);
    unscale_columns(x, s->e, s->scale[0]);
}

LW_FUNCTION void gelsd_apply(const slots *s) {
    if (s->options & LW_OPTION_WIDE)
        solve_by_svd(s, s->v, s->u);
    else
        solve_by_svd(s, s->u, s->v);
}
