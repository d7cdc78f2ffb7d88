/* Cholesky factors with pivoting, and their updates. An extreme scale goes to the kernels. */
#include <math.h>

#include "cpu/openblas/adapters.h"

enum { PRODUCT_COLS = 128, UPDATED_COLS = 32 };

/* Stored by rows, the lower triangle is the upper one of the conjugate matrix. */
static ob_block as_stored(ob_block a) { return ob_ld(a) ? a : ob_transposed(a); }

static void carve_pstrf(ob_work *work, lw_arena *arena) {
    ob_place_in_result(work, arena, LW_SLOT_A, work->n, work->n, OB_EITHER_WAY);
    work->pivots = lw_take(arena, (size_t)work->n, 1, sizeof(ob_int));
    work->d = ob_take(arena, work->real_dtype, 1, 1);
    work->e = ob_take(arena, work->real_dtype, (int64_t)lw_bytes((size_t)work->n, 2), 1);
}

/* The largest entry of what the factor leaves of the matrix, which LAPACK does not look at. */
static double measure_remainder(ob_work *work, int64_t rank) {
    ob_block given = ob_input(work, LW_SLOT_A), rest = ob_from(work->a, rank, rank);
    ob_block l = ob_part(work->a, rank, 0, rest.rows, rank);
    work->arithmetic->gather_hermitian(rest, given, work->pivots + rank);
    for (int64_t j = 0; rank > 0 && j < rest.cols; j += PRODUCT_COLS) {
        ob_block strip = ob_part(rest, j, j, rest.rows - j, lw_min(PRODUCT_COLS, rest.cols - j));
        ob_multiply(ob_minus_one, ob_from(l, j, 0), ob_adjoint(ob_part(l, j, 0, strip.cols, rank)),
                    ob_one, strip);
        ob_clear_above_diagonal(strip);
    }
    if (ob_find_shift(rest, (ob_range){OB_BELOW_ALL_EXPONENTS, 0}) == OB_NOT_FINITE)
        return INFINITY;
    work->arithmetic->find_row_peaks(as_stored(rest), work->e.data);
    ob_clear(rest);
    return ob_find_span(ob_corner(work->e, rest.rows, 1)).largest;
}

static int factor_pstrf(ob_work *work) {
    ob_load_hermitian(work, LW_SLOT_A);
    int info = ob_demand_ordinary(work->a);
    if (info) return info;
    double peak = 0, eps = lw_epsilon(work->dtype), tolerance = work->problem->parameters.reals[0];
    for (int64_t i = 0; i < work->n; i++) {
        peak = fmax(peak, ob_get(work->a, i, i).re);
        work->pivots[i] = (ob_int)i + 1;
    }
    if (tolerance < 0) tolerance = eps * (double)work->n * peak;
    ob_set(work->d, 0, 0, (lw_scalar){tolerance, 0});
    ob_int rank = 0;
    /* LAPACK takes the first pivot whatever the tolerance. */
    if (peak > ob_get(work->d, 0, 0).re)
        OB_CALL(work->dtype, OB_PSTRF, ob_ld(work->a) ? "L" : "U", OB_INT(work->n),
                OB_MATRIX(as_stored(work->a)), work->pivots, &rank, work->d.data, work->e.data);
    if (rank == work->n) return 0;
    return measure_remainder(work, rank) <= tolerance + sqrt(eps) * peak ? 0 : (int)rank + 1;
}

static void carve_chud(ob_work *work, lw_arena *arena) {
    ob_place_in_result(work, arena, LW_SLOT_A, work->n, work->n, OB_EITHER_WAY);
    work->u = ob_take(arena, work->dtype, work->n, work->k);
    work->v = ob_take(arena, work->dtype, work->n, lw_min(UPDATED_COLS, work->n));
    work->spare = ob_take(arena, work->dtype, work->n, 1);
    work->tau = ob_take(arena, work->dtype, work->k, 1);
}

/* Column j's reflection in the kernel's chud_factor, with `l` from its diagonal down. TAU holds the
 * adjoint of the row of sines. */
static int reflect(const ob_work *work, int64_t j, ob_block l) {
    bool subtracts = ob_has_option(work, LW_OPTION_DOWNDATE);
    lw_scalar diagonal = ob_get(l, 0, 0);
    double old = hypot(diagonal.re, diagonal.im), length = 0;
    for (int64_t p = 0; p < work->k; p++)
        length = hypot(length, hypot(ob_get(work->u, j, p).re, ob_get(work->u, j, p).im));
    if (fpclassify(old) == FP_SUBNORMAL || fpclassify(length) == FP_SUBNORMAL)
        return OB_NEEDS_KERNEL;
    if (subtracts && !(old - length > 2 * lw_epsilon(work->dtype) * old)) return (int)j + 1;
    double root = subtracts ? sqrt(old - length) * sqrt(old + length) : hypot(old, length);
    ob_set(l, 0, 0, (lw_scalar){root, 0});
    if (root == 0 || l.rows == 1) return 0;

    for (int64_t p = 0; p < work->k; p++) {
        lw_scalar x = ob_get(work->u, j, p);
        ob_set(work->tau, p, 0, (lw_scalar){x.re / root, -x.im / root});
    }
    l = ob_from(l, 1, 0);
    ob_block x = ob_from(work->u, j + 1, 0), both = ob_corner(work->spare, l.rows, 1);
    if (old > 0) ob_scale(l, (lw_scalar){diagonal.re / old, -diagonal.im / old});
    ob_copy(both, l);
    ob_multiply(subtracts ? ob_minus_one : ob_one, x, work->tau, (lw_scalar){old / root, 0}, l);
    work->arithmetic->add(both, l);
    ob_multiply((lw_scalar){-1 / (1 + old / root), 0}, both, ob_adjoint(work->tau), ob_one, x);
    return 0;
}

/* A few columns at a time go to V, where they are contiguous and stay in cache. */
static int update(ob_work *work) {
    if (work->k == 0) return OB_NEEDS_KERNEL;
    ob_copy_lower(work->a, ob_input(work, LW_SLOT_A));
    ob_load(work, LW_SLOT_U);
    int info = ob_demand_ordinary(work->a);
    if (!info) info = ob_demand_ordinary(work->u);
    for (int64_t first = 0; first < work->n && !info; first += UPDATED_COLS) {
        int64_t rows = work->n - first, cols = lw_min(UPDATED_COLS, rows);
        ob_block home = ob_part(work->a, first, first, rows, cols);
        ob_copy(ob_corner(work->v, rows, cols), home);
        for (int64_t j = 0; j < cols && !info; j++)
            info = reflect(work, first + j, ob_part(work->v, j, j, rows - j, 1));
        ob_copy(home, work->v);
    }
    return info;
}

const ob_adapter ob_pstrf = {carve_pstrf, factor_pstrf, .parallel_share = OB_PARTLY_SERIAL,
                             .may_need_kernel = true};
const ob_adapter ob_chud = {carve_chud, update, .may_need_kernel = true};
