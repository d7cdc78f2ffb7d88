#include "work.h"

static bool overwrites_input(const lw_problem *problem, const lw_view *result) {
    for (int i = 0; i < problem->view_count; i++)
        if (!problem->views[i].is_result && problem->views[i].data == result->data) return true;
    return false;
}

static bool can_work_in(const ob_work *work, const lw_view *result, ob_order order) {
    ob_block block = ob_view_at(result, NULL);
    bool has_order = (order & OB_BY_COLUMNS && ob_ld(block)) ||
                     (order & OB_BY_ROWS && ob_ld(ob_transposed(block)));
    if (!has_order || result->conjugated || !ob_can_borrow(work->problem, result)) return false;
    /* Factors that are shared must outlive their matrix, and a retry needs the input intact. */
    return result->slot == LW_SLOT_B ||
           (work->run == 1 && !overwrites_input(work->problem, result));
}

void ob_place_in_result(ob_work *work, lw_arena *arena, lw_slot slot, int64_t rows, int64_t cols,
                        ob_order order) {
    const lw_view *result = lw_result(work->problem, slot);
    if (result && result->rows == rows && result->cols >= cols &&
        can_work_in(work, result, order)) {
        work->homes[slot] = result;
        work->slots[slot] = ob_view_at(result, NULL);
    } else if (order == OB_BY_ROWS) {
        work->slots[slot] = ob_transposed(ob_take(arena, work->dtype, cols, rows));
    } else {
        work->slots[slot] = ob_take(arena, work->dtype, rows, cols);
    }
}

void ob_place_in_input(ob_work *work, lw_arena *arena, lw_slot slot) {
    const lw_view *input = lw_input(work->problem, slot);
    if (ob_can_borrow(work->problem, input)) {
        work->homes[slot] = input;
        work->slots[slot] = ob_view_at(input, NULL);
    } else {
        work->slots[slot] = ob_take(arena, work->dtype, input->rows, input->cols);
    }
}

void ob_take_solver(ob_work *work, lw_arena *arena) {
    work->wide_column = lw_take(arena, (size_t)work->n, 1, sizeof(ob_wide));
}

/* In single precision the answer may have been rounded down. */
static int64_t queried_length(const ob_work *work, void *answer) {
    double length = ob_get((ob_block){.data = answer, .dtype = work->real_dtype}, 0, 0).re;
    return (int64_t)(length * (1 + 0x1p-22));
}

void ob_query_space(ob_work *work, lw_arena *arena, int (*call)(ob_work *work)) {
    /* LAPACK's own arithmetic on lengths must not overflow. */
    if (8 * (double)work->p * (double)work->p + 64 * (double)work->m > (double)OB_INT_MAX)
        arena->used = LW_TOO_MANY_BYTES;
    if (arena->memory || arena->used >= LW_TOO_MANY_BYTES) return;

    double answer[2] = {0}, real_answer = 0;
    ob_int integer_answer = 0;
    int64_t length = lw_max(work->space_length, 1);
    work->space = answer;
    work->real_space = &real_answer;
    work->integer_space = &integer_answer;
    work->space_length = -1;
    call(work);
    work->space_length = lw_max(length, queried_length(work, answer));
    ob_require(&work->real_space_length, queried_length(work, &real_answer));
    ob_require(&work->integer_space_length, integer_answer);
}

void ob_take_space(ob_work *work, lw_arena *arena) {
    work->space = lw_take(arena, (size_t)work->space_length, 1, (size_t)lw_itemsize(work->dtype));
    work->real_space =
        lw_take(arena, (size_t)work->real_space_length, 1, (size_t)lw_itemsize(work->real_dtype));
    work->integer_space = lw_take(arena, (size_t)work->integer_space_length, 1, sizeof(ob_int));
}

void ob_load_columns(const ob_work *work, lw_slot slot, ob_block to, int64_t first) {
    ob_block from = ob_input(work, slot);
    ob_copy(to, ob_from(from, 0, first));
    if (!lw_is_mirrored(work->problem, lw_input(work->problem, slot))) return;
    bool conjugates = work->is_complex && !ob_has_option(work, LW_OPTION_SYMMETRIC);
    ob_block left = ob_from(from, first, 0), square = ob_part(to, first, 0, to.cols, to.cols);
    ob_copy(ob_corner(to, first, to.cols), conjugates ? ob_adjoint(left) : ob_transposed(left));
    if (conjugates) ob_clear(ob_component(ob_diagonal(square), 1));
    ob_mirror_lower(square, conjugates);
}

void ob_load_hermitian(ob_work *work, lw_slot slot) {
    ob_copy_lower(work->slots[slot], ob_input(work, slot));
    if (work->is_complex) ob_clear(ob_component(ob_diagonal(work->slots[slot]), 1));
}

int ob_load_pivots(ob_work *work) {
    const lw_view *view = lw_input(work->problem, LW_SLOT_PIV);
    const char *data = lw_item_data(work->problem, view, work->item);
    int info = 0;
    for (int64_t i = 0; i < view->rows; i++) {
        int64_t pivot = (int64_t)*(const int32_t *)(data + i * view->row_stride) - view->bias;
        if (pivot < 1 || pivot > view->rows) info = LW_BAD_INDEX;
        work->pivots[i] = (ob_int)pivot;
    }
    return info;
}

int ob_screen_into(ob_work *work, ob_block a, ob_range range) {
    int shift = ob_find_shift(a, range);
    if (shift == OB_NOT_FINITE) return LW_NONFINITE;
    work->shift = shift;
    ob_shift(a, shift);
    return 0;
}

int ob_check_diagonal(ob_work *work) {
    ob_diagonal_report report = ob_inspect_diagonal(work->a);
    work->has_extreme_pivot = report.is_extreme;
    work->smallest_pivot = report.smallest;
    return report.first_zero;
}

void ob_solve_triangle(const ob_work *work, ob_triangle t, ob_block b) {
    if (work->has_extreme_pivot && !t.is_unit)
        ob_solve_slowly(t, b, work->wide_column);
    else
        ob_solve(t, b);
}
