/* A = L L^H, left-looking. The upper triangle is used as scratch. */

/* Positive unless a pivot has lost so many digits that it may be nothing but rounding error. */
LW_INLINE real beyond_suspicion(real pivot, real diagonal) {
    return fused(diagonal, -suspect_ratio(), pivot);
}

typedef struct pivot_report {
    integer info;
    real margin; /* the least of beyond_suspicion */
} pivot_report;

/* Finishes `width` columns from k on. Every thread factors their diagonal block for itself. */
LW_INLINE void cholesky_columns(matrix a, extent k, int width, pivot_report *report) {
    matrix panel = block(a, k, k, a.rows - k, width);
    real diagonal[BLOCK];
    TILE (j, width)
        diagonal[j] = re(AT(panel, j, j));
    team_sync();
    subtract_product(panel, block(a, k, 0, a.rows - k, k), false,
                     transposed(block(a, k, 0, width, k)), true);

    scalar l[BLOCK][BLOCK];
    real inverse[BLOCK];
    TILE (j, width) {
        TILE (i, width) {
            if (i < j) continue;
            l[i][j] = AT(panel, i, j);
            TILE (p, j)
                l[i][j] = mul_sub(l[i][p], conjugate(l[j][p]), l[i][j]);
            if (i > j) {
                l[i][j] = times(l[i][j], inverse[j]);
                continue;
            }
            real pivot = re(l[j][j]);
            mask is_first_failure = inverted(pivot > 0) & (report->info == 0);
            report->info = pick_integer(is_first_failure, splat_integer(k + j + 1), report->info);
            report->margin = smaller(report->margin, beyond_suspicion(pivot, diagonal[j]));
            l[j][j] = from_real(square_root(pivot));
            inverse[j] = 1 / re(l[j][j]);
        }
    }
    team_sync();

    if (team_leads())
        TILE (i, width)
            TILE (j, i + 1)
                AT(panel, i, j) = l[i][j];
    EACH (i, width, panel.rows) {
        scalar x[BLOCK];
        TILE (j, width) {
            x[j] = AT(panel, i, j);
            TILE (p, j)
                x[j] = mul_sub(x[p], conjugate(l[j][p]), x[j]);
            AT(panel, i, j) = x[j] = times(x[j], inverse[j]);
        }
    }
    team_sync();
}

/* Returns the order of a minor that is not positive to within rounding, or 0. */
LW_FUNCTION integer cholesky(matrix a, scalar *work) {
    pivot_report report = {splat_integer(0), splat(1)};
    extent blocks = a.rows / BLOCK;
    FOR (i, 0, blocks)
        cholesky_columns(a, i * BLOCK, BLOCK, &report);
    FOR (k, blocks * BLOCK, a.rows)
        cholesky_columns(a, k, 1, &report);
    return review_pivots(LW_CHOLESKY_FACTOR, a, work, report.margin <= 0, report.info);
}

LW_INLINE screening screen_hermitian(matrix a, int ceiling) {
    make_diagonal_real(a);
    return screen(a, LOWER_PART, ceiling);
}

LW_INLINE void cholesky_solve(const slots *s, real matrix_factor) {
    scale_columns(s->b, s->e);
    solve_lower(s->a, s->b, false, false);
    solve_upper(transposed(s->a), s->b, false, true);
    unscale_columns(s->b, s->e, matrix_factor);
}

LW_FUNCTION integer potrf_factor(const slots *s) {
    screening screened = screen_hermitian(s->a, NO_CEILING);
    integer info = cholesky(s->a, s->work);
    clear_above_diagonal(s->a);
    scale_all(s->a, -(screened.shift / 2));
    return info_after(screened, info);
}

LW_FUNCTION integer potrs_factor(const slots *s) { return first_zero_on_diagonal(s->a); }
LW_FUNCTION void potrs_apply(const slots *s) { cholesky_solve(s, splat(1)); }

LW_FUNCTION integer posv_factor(const slots *s) {
    screening screened = screen_hermitian(s->a, NO_CEILING);
    remember_shift(s, screened.shift);
    return info_after(screened, cholesky(s->a, s->work));
}

LW_FUNCTION void posv_apply(const slots *s) { cholesky_solve(s, s->scale[0]); }
