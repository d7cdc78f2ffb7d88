#include "graded.h"

#include <string.h>

#include "cpu/openblas/judgement.h"
#include "cpu/openblas/reflectors.h"

/* Sorting rows takes time in their square. */
enum { MOST_SORTED_ROWS = 4096 };

static int give_up(const ob_work *work) {
    return ob_is_single(work->dtype) ? OB_NEEDS_DOUBLE : OB_DECLINED;
}

bool ob_spans_many_scales(ob_block diagonal) {
    ob_span sizes = ob_find_span(diagonal);
    return sizes.largest >
           sizes.smallest * (double)LW_GRADED_RATIO(ob_is_single(diagonal.dtype), diagonal.rows);
}

/* Where LAPACK's Jacobi routines report how they have scaled their values. */
static double reported(const ob_work *work, int index) {
    void *reals = work->is_complex ? work->real_space : work->space;
    return ob_is_single(work->dtype) ? ((float *)reals)[index] : ((double *)reals)[index];
}

#define JACOBI_SPACE(work)                                                                         \
    OB_SPACE(work), OB_REAL_SPACE(work),                                                           \
        OB_IF((work)->is_complex, OB_INT((work)->real_space_length))

/* ---- Hermitian matrices ---- */

void ob_measure_graded_eigen(ob_work *work) {
    ob_require(&work->space_length, 2 * work->n + 6);
    ob_require(&work->real_space_length, 2 * work->n + 6);
}

/* Factors the upper triangle, or else restores it. */
static bool factor_definite(ob_work *work) {
    ob_block a = work->a;
    lw_scalar tolerance = ob_zero;
    ob_int rank;
    ob_copy(work->d, ob_component(ob_diagonal(a), 0));
    if (0 == OB_CALL(work->dtype, OB_PSTRF, "U", OB_INT(work->n), OB_MATRIX(a), work->pivots, &rank,
                     &tolerance, work->real_space))
        return true;
    for (int64_t j = 0; j < work->n; j++)
        ob_set(a, j, j, ob_get(work->d, j, 0));
    ob_mirror_lower(a, true);
    return false;
}

/* The eigenpairs of R^H R are the squared singular values of R and its right vectors. The left ones
 * of R^H would come sooner, but their small entries would be noise. */
static int decompose_factor(ob_work *work) {
    int64_t n = work->n;
    ob_clear_above_diagonal(ob_transposed(work->a));
    ob_block values = ob_columns(work->spare_reals, 0, 1);
    int info =
        OB_CALL(work->dtype, OB_GESVJ, "U", "N", work->k ? "V" : "N", OB_INT(n), OB_INT(n),
                OB_MATRIX(work->a), values.data, OB_INT(0), OB_MATRIX(work->u), JACOBI_SPACE(work));
    ob_copy(ob_columns(work->a, 0, work->k), work->u);
    for (int64_t j = 0; j < n; j++) {
        double value = ob_get(values, n - 1 - j, 0).re * reported(work, 0);
        ob_set(work->d, j, 0, (lw_scalar){value * value, 0});
        for (int64_t i = 0; i < work->k; i++)
            ob_set(work->u, work->pivots[i] - 1, j, ob_get(work->a, i, n - 1 - j));
    }
    return info;
}

int ob_solve_graded_eigen(ob_work *work) {
    if (!ob_spans_many_scales(ob_diagonal(work->a))) return OB_DECLINED;
    ob_mirror_lower(work->a, true);
    /* The judgement takes squares, so at an extreme scale the diagonal's word must do. */
    int shift = ob_find_shift(work->a, ob_narrow_range(work->dtype));
    if (shift == 0 && !ob_is_graded(work->a, true)) return OB_DECLINED;
    if (work->n <= OB_MOST_JACOBI_COLUMNS && factor_definite(work)) return decompose_factor(work);
    if (work->n > OB_MOST_INDEFINITE_ORDER) return give_up(work);
    /* Our method ignores entries near underflow. */
    shift = (int)lw_max(shift, 0);
    ob_shift(work->a, shift);
    int info = ob_diagonalize(work);
    ob_shift(work->d, -shift);
    return info;
}

/* ---- The SVD ---- */

/* gejsv answers no query. These cover its blocked steps, and those of geqp3. */
void ob_measure_graded_svd(ob_work *work, lw_arena *arena) {
    int64_t m = work->m, n = work->n;
    if (n > OB_MOST_JACOBI_COLUMNS) return;
    ob_require(&work->space_length, 2 * m + 40 * n + (work->k ? 2 * n * n : 0));
    ob_require(&work->real_space_length, work->is_complex ? 2 * m + n + 7 : 0);
    ob_require(&work->integer_space_length, 2 * (m + 2 * n));
    if (work->k == 0) return;
    work->spare = ob_take(arena, work->dtype, n, n);
    work->spare_reals = ob_take(arena, work->real_dtype, m, 1);
    work->tau = ob_take(arena, work->dtype, n, 1);
    ob_take_reflectors(work, arena, work->k);
}

/* Returns whether it succeeded. Unlike the other routines, it writes V and not its adjoint. */
static bool call_gejsv(ob_work *work, ob_block a, ob_block u, ob_block v) {
    const char *left = u.cols == 0 ? "N" : u.cols > a.cols ? "F" : "U";
    int info =
        OB_CALL(work->dtype, OB_GEJSV, a.rows <= MOST_SORTED_ROWS ? "F" : "C", left,
                u.cols ? "V" : "N", "R", "N", "N", OB_INT(a.rows), OB_INT(a.cols), OB_MATRIX(a),
                work->d.data, OB_MATRIX(u), OB_MATRIX(v), JACOBI_SPACE(work), work->integer_space);
    return info == 0 && reported(work, 0) == reported(work, 1);
}

static bool decompose_by_columns(ob_work *work) {
    ob_block v = ob_adjoint(work->v);
    if (!call_gejsv(work, work->a, work->u, v)) return false;
    if (work->k == 0) return true;
    ob_copy(work->spare, v);
    ob_copy(work->v, work->spare);
    return true;
}

/* Finds the exchanges that bring the n heaviest rows to the top, in order. Returns the ratio of the
 * first of them to the last that is not zero. */
static double order_heavy_rows(ob_work *work, ob_int *swaps) {
    ob_block peaks = work->spare_reals;
    work->arithmetic->find_row_peaks(work->a, peaks.data);
    for (int64_t i = work->n; i < work->m; i++)
        swaps[i] = (ob_int)i + 1;
    for (int64_t i = 0; i < work->n; i++) {
        int64_t heaviest = i;
        for (int64_t other = i + 1; other < work->m; other++)
            if (ob_get(peaks, other, 0).re > ob_get(peaks, heaviest, 0).re) heaviest = other;
        lw_scalar peak = ob_get(peaks, heaviest, 0);
        ob_set(peaks, heaviest, 0, ob_get(peaks, i, 0));
        ob_set(peaks, i, 0, peak);
        swaps[i] = (ob_int)heaviest + 1;
    }
    ob_span sizes = ob_find_span(ob_corner(peaks, work->n, 1));
    return sizes.largest / sizes.smallest;
}

static double ratio_of_columns(ob_work *work) {
    ob_block peaks = ob_corner(work->spare_reals, work->n, 1);
    for (int64_t j = 0; j < work->n; j++)
        ob_set(peaks, j, 0, (lw_scalar){ob_find_span(ob_columns(work->a, j, 1)).largest, 0});
    ob_span sizes = ob_find_span(peaks);
    return sizes.largest / sizes.smallest;
}

/* gejsv keeps the small entries of its right vectors, but not of its left ones, and a pseudoinverse
 * of graded rows depends on those. So it gets R^H from a QR factorization, where they are the right
 * ones. Sorted rows and pivoted columns keep each row of R to its own scale. */
static bool decompose_by_rows(ob_work *work, const ob_int *swaps, ob_int *columns) {
    int64_t m = work->m, n = work->n;
    work->arithmetic->swap_rows(work->a, swaps, false);
    memset(columns, 0, (size_t)n * sizeof *columns);
    OB_CALL(work->dtype, OB_GEQP3, OB_INT(m), OB_INT(n), OB_MATRIX(work->a), columns,
            work->tau.data, OB_SPACE(work), OB_REAL_SPACE(work));
    ob_copy_lower(work->spare, ob_adjoint(ob_corner(work->a, n, n)));

    ob_block pivoted_v = ob_adjoint(work->v);
    ob_set_identity(work->u);
    if (!call_gejsv(work, work->spare, pivoted_v, ob_corner(work->u, n, n))) return false;
    ob_apply_q(work, work->a, work->tau, false, work->u);
    work->arithmetic->swap_rows(work->u, swaps, true);
    ob_copy(work->spare, pivoted_v);
    for (int64_t i = 0; i < n; i++)
        ob_copy(ob_part(work->v, columns[i] - 1, 0, 1, n), ob_from(work->spare, i, 0));
    return true;
}

int ob_solve_graded_svd(ob_work *work) {
    int64_t m = work->m, n = work->n;
    if (n < 2 || !ob_is_graded(work->a, false)) return OB_DECLINED;
    if (n > OB_MOST_JACOBI_COLUMNS) return give_up(work);
    ob_int *swaps = work->integer_space + m + 3 * n; /* past gejsv's own */
    bool is_by_rows = work->k > 0 && order_heavy_rows(work, swaps) > ratio_of_columns(work);
    if (is_by_rows ? decompose_by_rows(work, swaps, swaps + m) : decompose_by_columns(work))
        return 0;
    ob_load_and_screen(work);
    return OB_DECLINED;
}
