/* A = U^H U, and with SOLVES the solution for some right-hand sides. */
#include "panels.cuh"

/* Returns whether the matrix is surely finite and of ordinary size. */
inline bool load_adjoint(const elimination &e) {
    matrix from = math::transposed(matrix_of(e.given.a, e.f));
    real squares = 0;
    visit_rows<UPPER>(
        e.n, e.n, lies_down_columns(from), [&](int i, int j) { return AT(from, i, j); },
        [&](int i, int j, scalar entry) {
            entry =
                i == j ? from_real(re(entry)) : math::conjugate_if(!e.given.a.conjugated, entry);
            squares = math::add_square(entry, squares);
            AT(e.a, i, j) = entry;
        });
    team_sync();
    return is_ordinary_sum(team_sum(squares));
}

__noinline__ math::screening screen(matrix a) {
    return math::screen(math::transposed(a), math::LOWER_PART, math::NO_CEILING);
}

__noinline__ void lift_rows(matrix a, const real *factors) { math::scale_rows(a, factors); }

/* Scales the rows and columns whose pivots could be subnormal, and returns whether there are any.
 */
inline bool lift_tiny_variables(const elimination &e) {
    int own = min(team_rank(), e.n - 1);
    bool is_tiny = re(AT(e.a, own, own)) < math::two_to(math::MIN_EXPONENT + DIGITS);
    if (!team_any(is_tiny)) return false;
    if (own == team_rank()) e.reals[own] = is_tiny ? math::two_to(DIGITS) : 1;
    team_sync();
    lift_rows(e.a, e.reals), lift_rows(math::transposed(e.a), e.reals);
    return true;
}

__noinline__ int find_lost_pivot(matrix a, scalar *work) {
    return math::find_lost_pivot(LW_CHOLESKY_FACTOR, math::transposed(a), work);
}

/* Thread j finishes the panel's rows of column j of U, and notes its pivot if that is among them.
 * `tops` has room for two lines. */
inline void factor_panel(const elimination &e, int first, int left, line *tops, real *own_pivot) {
    int col = team_rank();
    bool has_work = (col | (WARP - 1)) >= first && (col & -WARP) < e.n;
    line x = has_work ? e.load_column(first, min(col, e.n - 1)) : line{};
    TILE (k, PANEL) {
        if (unsigned(col - first) < PANEL) tops[k % 2][col - first] = x[k];
        team_sync();
        if (!has_work) continue;
        line top = tops[k % 2];
        if (col == first + k) *own_pivot = re(top[k]);
        real per_root = math::inverse_root(re(top[k]));
        x[k] = times(x[k], per_root);
        scalar factor = times(x[k], per_root);
        TILE (i, PANEL)
            if (i > k) x[i] = mul_sub(conjugate(top[i]), factor, x[i]);
    }
    if (col < first || col >= e.n) return;
    e.store_column(x, first, col, left);
    TILE (k, PANEL)
        x[k] = conjugate(x[k]);
    if (SOLVES) e.publish_row(x, col);
}

/* B becomes U^-H B. Returns the order of a minor that is not positive to within rounding, or 0. */
inline int factor(const elimination &e, line *tops) {
    int own = min(team_rank(), e.n - 1);
    real diagonal = re(AT(e.a, own, own)), pivot = diagonal;
    LW_KEEP_ROLLED
    for (int first = 0, end = PANEL; first < e.n; first = end, end += PANEL) {
        int left = min(end, e.start_of_b());
        factor_panel(e, first, left, tops, &pivot);
        if (SOLVES) team_sync();
        EACH (col, e.start_of_b(), SOLVES ? e.w.cols : 0)
            e.solve_column<false, false>(e.load_column(first, col), first, col, left);
        e.update<true>(first, PANEL, end, e.n, left, e.w.cols);
    }
    bool has_pivot = team_rank() < e.n, is_positive = pivot >= math::two_to(math::MIN_EXPONENT);
    if (has_pivot) AT(e.a, own, own) = from_real(sqrt(pivot));
    if (!team_any(has_pivot && !(is_positive && math::beyond_suspicion(pivot, diagonal) > 0)))
        return 0;
    int failure = across<math::Team>::smallest(has_pivot && !is_positive ? own + 1 : NOWHERE);
    return failure != NOWHERE ? failure : find_lost_pivot(e.a, e.work);
}

TEAM_KERNEL(factor_cholesky, lw_system, given) {
    room shared = shared_room(0);
    line *tops = shared.take<line>(2);
    elimination e(given, blockIdx.x, shared, SOLVES ? given.b.cols : 0);
    math::screening screened = {};
    if (!load_adjoint(e)) screened = screen(e.a);
    bool is_lifted = lift_tiny_variables(e);
    if (SOLVES) e.load_b(screened.shift != 0);
    if (e.has_scaled_b) math::scale_columns(e.b, e.column_factors);
    if (SOLVES && is_lifted) lift_rows(e.b, e.reals);

    int info = screened.nonfinite ? LW_NONFINITE : factor(e, tops);
    if (SOLVES) {
        if (!info) e.solve_upper<false>();
        if (is_lifted) lift_rows(e.b, e.reals);
        e.store_solution(info, screened.shift);
    } else {
        if (is_lifted) {
            if (team_rank() < e.n) e.reals[team_rank()] = 1 / e.reals[team_rank()];
            team_sync();
            lift_rows(math::transposed(e.a), e.reals);
        }
        real unscale = math::two_to(-(screened.shift / 2));
        e.store(info, true, [&](int i, int j) {
            return math::pick(j > i, zero(), times(conjugate(AT(e.a, min(i, j), i)), unscale));
        });
    }
}
