/* Cholesky factors and triangular systems. */
#include "triangular.h"

#include "cpu/fast/narrow_panels.h"
#include "cpu/openblas/adapters.h"
#include "cpu/openblas/judgement.h"

static int call_potrf(ob_block a) {
    if (ob_cholesky_suits_panels(a.dtype, a.rows)) return ob_cholesky_by_panels(a);
    /* Stored by rows, the lower triangle is the upper one of the conjugate matrix. */
    ob_block stored = ob_ld(a) ? a : ob_transposed(a);
    int info = OB_CALL(a.dtype, OB_POTRF, ob_ld(a) ? "L" : "U", OB_INT(a.rows), OB_MATRIX(stored));
    /* An indefinite matrix can overflow into a NaN pivot, which potrf lets through. */
    for (int i = 0; i < (info ? info - 1 : a.rows); i++)
        if (!(ob_get(a, i, i).re > 0)) return i + 1;
    return info;
}

int ob_cholesky(const ob_work *work, ob_block a) {
    double *diagonal = work->review_space, ratio = LW_SUSPECT_RATIO(ob_is_single(a.dtype));
    for (int64_t i = 0; i < a.rows; i++)
        diagonal[i] = ob_get(a, i, i).re;
    int info = call_potrf(a);
    for (int64_t i = 0; info == 0 && i < a.rows; i++) {
        double root = ob_get(a, i, i).re;
        if (root * root <= ratio * diagonal[i])
            return ob_find_lost_pivot(work, LW_CHOLESKY_FACTOR, a);
    }
    return info;
}

static void carve_potrf(ob_work *work, lw_arena *arena) {
    ob_take_review(work, arena);
    if (ob_cholesky_suits_panels(work->dtype, work->n))
        work->a = ob_take(arena, work->dtype, work->n, work->n);
    else
        ob_place_in_result(work, arena, LW_SLOT_A, work->n, work->n, OB_EITHER_WAY);
}

static void carve_given_triangle(ob_work *work, lw_arena *arena) {
    ob_place_in_input(work, arena, LW_SLOT_A);
    ob_take_solver(work, arena);
}

/* The diagonal holds square roots, which are never extreme. */
static int factor(ob_work *work) {
    ob_load_hermitian(work, LW_SLOT_A);
    return ob_screen(work, work->a) ? LW_NONFINITE : ob_cholesky(work, work->a);
}

static int factor_potrf(ob_work *work) {
    int info = factor(work);
    if (info == 0) ob_shift(work->a, -work->shift / 2);
    return info;
}

static int load_cholesky_factor(ob_work *work) {
    ob_load(work, LW_SLOT_A);
    return ob_check_diagonal(work);
}

static int solve_cholesky(ob_work *work, ob_block b) {
    ob_triangle l = {.entries = work->a};
    ob_solve_triangle(work, l, b);
    ob_solve_triangle(work, ob_adjoint_triangle(l), b);
    return 0;
}

static int load_triangle(ob_work *work) {
    ob_load(work, LW_SLOT_A);
    int first_zero = ob_has_option(work, LW_OPTION_UNIT) ? 0 : ob_check_diagonal(work);
    return ob_has_option(work, LW_OPTION_CHECK_DIAGONAL) ? first_zero : 0;
}

static int solve_triangular(ob_work *work, ob_block b) {
    lw_scalar alpha = work->problem->parameters.scalars[LW_ALPHA];
    ob_triangle t = {work->a, ob_has_option(work, LW_OPTION_UPPER),
                     ob_has_option(work, LW_OPTION_UNIT)};
    ob_scale(b, alpha);
    if (!ob_equals(alpha, ob_zero)) ob_solve_triangle(work, t, b);
    return 0;
}

const ob_adapter ob_potrf = {carve_potrf, factor_potrf, .parallel_share = OB_PARTLY_SERIAL};
const ob_adapter ob_posv = {carve_potrf, factor, solve_cholesky,
                            .parallel_share = OB_PARTLY_SERIAL};
const ob_adapter ob_potrs = {carve_given_triangle, load_cholesky_factor, solve_cholesky,
                             .parallel_share = OB_MOSTLY_PRODUCTS};
const ob_adapter ob_trsm = {carve_given_triangle, load_triangle, solve_triangular,
                            .parallel_share = OB_MOSTLY_PRODUCTS};
