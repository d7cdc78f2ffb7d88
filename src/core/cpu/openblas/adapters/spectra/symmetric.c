/* Hermitian eigenproblems, in syevd's three steps: reduce to a real tridiagonal matrix, solve that,
 * and transform its vectors back. Taking them apart lets us retry the second and block the third.
 */
#include <fenv.h>

#include "cpu/openblas/adapters.h"
#include "cpu/openblas/adapters/triangular.h"
#include "cpu/openblas/judgement.h"
#include "cpu/openblas/reflectors.h"
#include "few_pairs.h"
#include "graded.h"

/* The tridiagonal matrix is kept in two columns of spare_reals. */
static ob_block diagonal(const ob_work *work) { return ob_columns(work->spare_reals, 0, 1); }

static ob_block off_diagonal(const ob_work *work) {
    return ob_part(work->spare_reals, 0, 1, work->n - 1, 1);
}

/* Lets both columns be measured as one block. */
static void clear_padding(ob_work *work) { ob_set(work->spare_reals, work->n - 1, 1, ob_zero); }

static void copy_tridiagonal(ob_work *work) {
    ob_copy(work->d, diagonal(work));
    ob_copy(work->e, off_diagonal(work));
}

static void take_tridiagonal(ob_work *work, lw_arena *arena) {
    work->spare_reals = ob_take(arena, work->real_dtype, work->n, 2);
    work->d = ob_take(arena, work->real_dtype, work->n, 1);
    work->e = ob_take(arena, work->real_dtype, work->n - 1, 1);
}

/* ---- The reduction ---- */

static int call_sytrd(ob_work *work) {
    return OB_CALL(work->dtype, OB_SYTRD, "L", OB_INT(work->n), OB_MATRIX(work->a),
                   diagonal(work).data, work->spare_reals.data + work->spare_reals.col_stride,
                   work->tau.data, OB_SPACE(work));
}

static void measure_reduction(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->n, work->n);
    work->tau = ob_take(arena, work->dtype, work->n - 1, 1);
    work->space_length = (int64_t)lw_bytes((size_t)work->n, 32); /* sytrd's block size */
}

static void carve_sytrd(ob_work *work, lw_arena *arena) {
    measure_reduction(work, arena);
    take_tridiagonal(work, arena);
    ob_take_space(work, arena);
}

static int factor_sytrd(ob_work *work) {
    ob_load_hermitian(work, LW_SLOT_A);
    if (ob_screen(work, work->a)) return LW_NONFINITE;
    int info = call_sytrd(work);
    copy_tridiagonal(work);
    ob_shift_upper(work->a, -1, -work->shift);
    ob_shift(work->d, -work->shift);
    ob_shift(work->e, -work->shift);
    return info;
}

/* ---- The tridiagonal problem ---- */

static void carve_stevd(ob_work *work, lw_arena *arena) {
    take_tridiagonal(work, arena);
    ob_place_in_result(work, arena, LW_SLOT_U, work->n, work->k, OB_BY_COLUMNS);
    if (work->is_complex) work->spare = ob_take(arena, work->real_dtype, work->n, work->k);
    if (work->k > 0 && arena->used < LW_TOO_MANY_BYTES) {
        ob_require(&work->real_space_length, 1 + 4 * work->n + work->n * work->n);
        work->integer_space_length = 3 + 5 * work->n;
        if (work->real_space_length > OB_INT_MAX) arena->used = LW_TOO_MANY_BYTES;
    }
    ob_measure_few_pairs(work, arena);
    ob_take_space(work, arena);
}

static ob_block real_vectors(const ob_work *work) {
    return work->is_complex ? work->spare : work->u;
}

/* sterf iterates on squares, and can return wrong values once one underflows. Scaling up makes that
 * rare, and the processor's flags tell when it has happened. */
static bool solve_by_squares(ob_work *work) {
    int top = ob_is_single(work->dtype) ? 58 : 506;
    int shift = (int)lw_max(ob_find_shift(work->spare_reals, (ob_range){top, top + 1}), 0);
    copy_tridiagonal(work);
    ob_shift(work->d, shift);
    ob_shift(work->e, shift);

    int out_of_range = FE_UNDERFLOW | FE_OVERFLOW;
    fexcept_t callers_flags;
    fegetexceptflag(&callers_flags, out_of_range);
    feclearexcept(out_of_range);
    int info = OB_CALL(work->real_dtype, OB_STERF, OB_INT(work->n), work->d.data, work->e.data);
    bool is_sound = info == 0 && !fetestexcept(out_of_range);
    fesetexceptflag(&callers_flags, out_of_range);

    ob_shift(work->d, -shift);
    return is_sound;
}

static bool solve_by_halves(ob_work *work) {
    ob_block z = real_vectors(work);
    copy_tridiagonal(work);
    return 0 == OB_CALL(work->real_dtype, OB_STEDC, "I", OB_INT(work->n), work->d.data,
                        work->e.data, OB_MATRIX(z), work->real_space,
                        OB_INT(work->real_space_length), work->integer_space,
                        OB_INT(work->integer_space_length));
}

static int call_steqr(ob_work *work, bool has_vectors) {
    ob_block z = real_vectors(work);
    copy_tridiagonal(work);
    return OB_CALL(work->real_dtype, OB_STEQR, has_vectors ? "I" : "N", OB_INT(work->n),
                   work->d.data, work->e.data, OB_MATRIX(z), work->real_space);
}

static int solve_by_rotations(ob_work *work, bool has_vectors) {
    if (call_steqr(work, has_vectors) == 0) return 0;
    /* A sweep that underflows on its way through tiny entries gets nowhere. */
    ob_drop_tiny_entries(work->spare_reals);
    return call_steqr(work, has_vectors);
}

/* Halving leaves small eigenpairs with the error of the largest. Rotations keep the vectors of a
 * graded matrix, but take ten times as long at this order. Squares keep its values best. */
enum { MOST_ROTATED_ORDER = 256 };

static int find_all_pairs(ob_work *work, bool is_graded) {
    int info = 0;
    bool rotates = is_graded && work->n <= MOST_ROTATED_ORDER;
    if (work->k > 0 && (rotates || !solve_by_halves(work))) info = solve_by_rotations(work, true);
    if (info == 0 && (work->k == 0 || is_graded) && !solve_by_squares(work))
        info = solve_by_rotations(work, false);
    return info;
}

/* Leaves the wanted eigenvalues in D and their vectors in U. */
static int solve_tridiagonal(ob_work *work, bool is_graded) {
    bool is_solved = !is_graded && ob_finds_few_pairs(work, work->spare_reals, real_vectors(work));
    int info = is_solved ? 0 : find_all_pairs(work, is_graded);
    if (work->is_complex) {
        ob_clear(ob_wanted(work, work->u));
        ob_copy(ob_component(ob_wanted(work, work->u), 0), ob_wanted(work, work->spare));
    }
    return info;
}

static int finish(ob_work *work, int info) {
    if (info != 0) return info;
    ob_shift(ob_wanted(work, work->d), -work->shift);
    work->arithmetic->fix_signs(ob_wanted(work, work->u), (ob_block){0}, work->n);
    return 0;
}

static int factor_stevd(ob_work *work) {
    ob_copy(diagonal(work), ob_input(work, LW_SLOT_D));
    ob_copy(off_diagonal(work), ob_input(work, LW_SLOT_E));
    clear_padding(work);
    if (ob_screen(work, work->spare_reals)) return LW_NONFINITE;
    return finish(work, solve_tridiagonal(work, ob_spans_many_scales(diagonal(work))));
}

/* ---- Dense problems ---- */

static void carve_syevd(ob_work *work, lw_arena *arena) {
    measure_reduction(work, arena);
    ob_measure_graded_eigen(work);
    carve_stevd(work, arena);
    work->pivots = lw_take(arena, (size_t)work->n, 1, sizeof(ob_int));
    if (work->k > 0) ob_take_reflectors(work, arena, work->n);
}

static int solve_dense(ob_work *work) {
    int info = ob_solve_graded_eigen(work);
    if (info != OB_DECLINED) return info;
    call_sytrd(work);
    clear_padding(work);
    info = solve_tridiagonal(work, false);
    if (info != 0 || work->k == 0) return info;
    ob_apply_q(work, ob_from(work->a, 1, 0), work->tau, false,
               ob_from(ob_wanted(work, work->u), 1, 0));
    return 0;
}

static int factor_syevd(ob_work *work) {
    ob_load_hermitian(work, LW_SLOT_A);
    if (ob_screen(work, work->a)) return LW_NONFINITE;
    return finish(work, solve_dense(work));
}

static void carve_sygvd(ob_work *work, lw_arena *arena) {
    work->v = ob_take(arena, work->dtype, work->n, work->n);
    carve_syevd(work, arena);
    ob_take_review(work, arena);
}

/* The shift of A that keeps its size over B's, and so the eigenvalues, far from either end. */
static int balancing_shift(const ob_work *work) {
    ob_range range = ob_narrow_range(work->dtype), exactly_one = {0, 0};
    if (ob_find_shift(work->a, range) == 0 && ob_find_shift(work->v, range) == 0) return 0;
    int ratio = ob_find_shift(work->v, exactly_one) - ob_find_shift(work->a, exactly_one);
    return (int)lw_max(2 * range.low, lw_min(ratio, 2 * range.high)) - ratio;
}

/* These vectors have any length, and the signs are chosen from squares. */
static void fix_signs_at_any_scale(const ob_work *work, ob_block vectors) {
    for (int64_t j = 0; j < vectors.cols; j++) {
        ob_block vector = ob_columns(vectors, j, 1);
        int shift = ob_find_shift(vector, ob_narrow_range(work->dtype));
        if (shift == OB_NOT_FINITE) continue;
        ob_shift(vector, shift);
        work->arithmetic->fix_signs(vector, (ob_block){0}, work->n);
        ob_shift(vector, -shift);
    }
}

/* With B = L L^H, this is the problem of L^-1 A L^-H, and v is L^-H times its vectors. */
static int factor_sygvd(ob_work *work) {
    ob_load_hermitian(work, LW_SLOT_V);
    if (ob_screen(work, work->v)) return LW_NONFINITE;
    int b_shift = work->shift;
    ob_load_hermitian(work, LW_SLOT_A);
    if (ob_screen(work, work->a)) return LW_NONFINITE;
    int balance = balancing_shift(work), a_shift = work->shift + balance;
    ob_shift(work->a, balance);

    int minor = ob_cholesky(work, work->v);
    if (minor != 0) return (int)work->n + minor;
    OB_CALL(work->dtype, OB_SYGST, OB_INT(1), "L", OB_INT(work->n), OB_MATRIX(work->a),
            OB_MATRIX(work->v));
    if (ob_screen(work, work->a)) return LW_NONFINITE; /* B is singular to working precision */

    int info = solve_dense(work);
    if (info != 0) return info;
    ob_block vectors = ob_wanted(work, work->u);
    ob_shift(ob_wanted(work, work->d), b_shift - a_shift - work->shift);
    if (work->k > 0) ob_solve(ob_adjoint_triangle((ob_triangle){.entries = work->v}), vectors);
    fix_signs_at_any_scale(work, vectors);
    ob_shift(vectors, b_shift / 2);
    return 0;
}

const ob_adapter ob_sytrd = {carve_sytrd, factor_sytrd, .parallel_share = OB_HALF_SERIAL};
const ob_adapter ob_stevd = {carve_stevd, factor_stevd, .parallel_share = OB_HALF_SERIAL};
const ob_adapter ob_syevd = {carve_syevd, factor_syevd, .parallel_share = OB_HALF_SERIAL,
                             .single_order = OB_MOST_INDEFINITE_ORDER};
const ob_adapter ob_sygvd = {carve_sygvd, factor_sygvd, .parallel_share = OB_HALF_SERIAL,
                             .single_order = OB_MOST_INDEFINITE_ORDER};
