#include "judgement.h"

#include "cpu/lanes/group.h"

static lw_strided as_strided(ob_block a) {
    int64_t size = lw_itemsize(a.dtype);
    return (lw_strided){a.data, a.rows, a.cols, a.row_stride / size, a.col_stride / size};
}

void ob_take_review(ob_work *work, lw_arena *arena) {
    work->review_space = lw_take(arena, (size_t)work->p, 2, (size_t)lw_itemsize(work->dtype));
}

int ob_find_lost_pivot(const ob_work *work, lw_factors kind, ob_block factors) {
    return lw_kernels_for(work->dtype, true)
        ->find_lost_pivot(kind, as_strided(factors), work->review_space);
}

bool ob_balance_rows(const ob_work *work) {
    return lw_kernels_for(work->dtype, true)->balance_rows(as_strided(work->a), work->e.data);
}

void ob_multiply_pivots(const ob_work *work, int sign, int64_t exponent) {
    lw_kernels_for(work->dtype, true)
        ->multiply_pivots(as_strided(ob_corner(ob_diagonal(work->a), sign ? work->n : 0, 1)), sign,
                          exponent, work->tau.data,
                          lw_has_slot(work->problem, LW_SLOT_D) ? work->d.data : NULL);
}

bool ob_is_graded(ob_block a, bool is_hermitian) {
    return lw_kernels_for(a.dtype, true)->is_graded(as_strided(a), is_hermitian);
}

int ob_diagonalize(const ob_work *work) {
    return lw_kernels_for(work->dtype, true)
        ->diagonalize(as_strided(work->a), work->d.data, as_strided(work->u), work->space);
}
