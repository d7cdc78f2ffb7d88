#include "judgement.h"

#include <math.h>

#include "blocks/blas.h"
#include "cpu/lanes/group.h"

static lw_strided as_strided(ob_block a) {
    int64_t size = lw_itemsize(a.dtype);
    return (lw_strided){a.data, a.rows, a.cols, a.row_stride / size, a.col_stride / size};
}

void ob_take_review(ob_work *work, lw_arena *arena) {
    work->review_space = lw_take(arena, (size_t)work->p, 4, (size_t)lw_itemsize(work->dtype));
}

int ob_find_lost_pivot(const ob_work *work, lw_factors kind, ob_block factors) {
    bool grows = LW_IS_PROBED(kind, work->n) &&
                 ob_may_hide_dependence(work, ob_corner(factors, work->n, work->n), -1);
    return lw_kernels_for(work->dtype, true)
        ->examine_factors(kind, as_strided(factors), work->review_space, grows);
}

bool ob_may_hide_dependence(const ob_work *work, ob_block lu, int64_t above) {
    int64_t size = lw_itemsize(work->dtype);
    ob_block x = {work->review_space, work->n, 1, size, work->n * size, work->dtype, false};
    for (int64_t i = 0; i < work->n; i++)
        ob_set(x, i, 0, (lw_scalar){LW_IRREGULAR(i), 0});
    if (above < 0)
        ob_solve((ob_triangle){lu, .is_upper = true}, x);
    else
        OB_CALL(work->dtype, OB_TBSV, "U", "N", "N", OB_INT(work->n), OB_INT(above),
                OB_MATRIX(work->a), x.data, OB_INT(1));
    double huge = ldexp(1, LW_HUGE_GROWTH_BITS(ob_is_single(work->dtype)));
    for (int64_t i = 0; i < work->n; i++)
        if (ob_size_at(x, i, 0) * ob_size_at(lu, i, i) > huge) return true;
    return false;
}

int ob_clear_lost_block(const ob_work *work) {
    /* The kernels' integers are as wide as their numbers. */
    for (int64_t k = 0; k < work->n; k++) {
        if (ob_is_single(work->dtype))
            ((int32_t *)work->e.data)[k] = (int32_t)work->pivots[k];
        else
            ((int64_t *)work->e.data)[k] = work->pivots[k];
    }
    return lw_kernels_for(work->dtype, true)
        ->clear_lost_block(as_strided(work->a), (int)work->problem->options, work->e.data,
                           work->review_space);
}

bool ob_balance_rows(const ob_work *work) {
    return lw_kernels_for(work->dtype, true)
        ->balance_rows(as_strided(work->a), work->e.data, work->review_space);
}

int ob_balance_column(const ob_work *work, ob_block b) {
    return lw_kernels_for(work->dtype, true)->balance_column(as_strided(b), work->e.data);
}

void ob_multiply_pivots(const ob_work *work, int sign, int64_t exponent) {
    lw_kernels_for(work->dtype, true)
        ->multiply_pivots(as_strided(ob_corner(ob_diagonal(work->a), sign ? work->n : 0, 1)), sign,
                          exponent, work->tau.data,
                          lw_has_slot(work->problem, LW_SLOT_D) ? work->d.data : NULL);
}

void ob_take_band_review(ob_work *work, lw_arena *arena) {
    ob_take_review(work, arena);
    work->spare_reals = ob_take(arena, work->real_dtype, work->n, 1);
}

bool ob_balance_band(const ob_work *work, ob_block a, int64_t below, int64_t above) {
    return lw_kernels_for(work->dtype, true)
        ->balance_band(as_strided(a), below, above, work->e.data, work->review_space);
}

int ob_find_singular_band_pivot(const ob_work *work, ob_block lu, int64_t below, int64_t above) {
    /* The kernels' integers are as wide as their reals. */
    void *distances = work->spare_reals.data;
    for (int64_t k = 0; k < work->n; k++) {
        if (ob_is_single(work->dtype))
            ((int32_t *)distances)[k] = (int32_t)(work->pivots[k] - 1 - k);
        else
            ((int64_t *)distances)[k] = work->pivots[k] - 1 - k;
    }
    return lw_kernels_for(work->dtype, true)
        ->find_singular_band_pivot(as_strided(lu), below, above, distances, work->review_space);
}

int ob_find_indefinite_minor(const ob_work *work, ob_block l, int64_t width) {
    return lw_kernels_for(work->dtype, true)
        ->find_indefinite_minor(as_strided(l), width, work->tau.data);
}

bool ob_is_graded(ob_block a, bool is_hermitian) {
    return lw_kernels_for(a.dtype, true)->is_graded(as_strided(a), is_hermitian);
}

int ob_diagonalize(const ob_work *work) {
    return lw_kernels_for(work->dtype, true)
        ->diagonalize(as_strided(work->a), work->d.data, as_strided(work->u), work->space);
}
