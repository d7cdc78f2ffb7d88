#include "graded.h"

#include "cpu/openblas/judgement.h"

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

/* gejsv answers no query. These cover its blocked steps. */
void ob_measure_graded_svd(ob_work *work) {
    int64_t m = work->m, n = work->n;
    if (n > OB_MOST_JACOBI_COLUMNS) return;
    ob_require(&work->space_length, 2 * m + 40 * n + (work->k ? 2 * n * n : 0));
    ob_require(&work->real_space_length, work->is_complex ? 2 * m + n + 7 : 0);
    ob_require(&work->integer_space_length, m + 3 * n);
}

int ob_solve_graded_svd(ob_work *work) {
    int64_t m = work->m, n = work->n, k = work->k;
    if (n < 2 || !ob_is_graded(work->a, false)) return OB_DECLINED;
    if (n > OB_MOST_JACOBI_COLUMNS) return give_up(work);
    ob_block v = ob_adjoint(work->v), spare = ob_corner(work->a, v.rows, v.cols);
    int info = OB_CALL(work->dtype, OB_GEJSV, m <= MOST_SORTED_ROWS ? "F" : "C",
                       k == 0  ? "N"
                       : k > n ? "F"
                               : "U",
                       k ? "V" : "N", "R", "N", "N", OB_INT(m), OB_INT(n), OB_MATRIX(work->a),
                       work->d.data, OB_MATRIX(work->u), OB_MATRIX(v), JACOBI_SPACE(work),
                       work->integer_space);
    if (info != 0 || reported(work, 0) != reported(work, 1)) {
        ob_load_and_screen(work);
        return OB_DECLINED;
    }
    /* Unlike the other routines, it writes V and not its adjoint. */
    if (k > 0) {
        ob_copy(spare, v);
        ob_copy(work->v, spare);
    }
    return 0;
}
