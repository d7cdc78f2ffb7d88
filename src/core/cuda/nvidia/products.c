/* Products. An operand is packed only if cuBLAS cannot address it. */
#include "adapters.h"
#include "cuda/thresholds.h"

static lw_view *view_in(lw_problem *problem, lw_slot slot) {
    return (lw_view *)lw_input(problem, slot);
}

/* Where the last batch axis repeats `shared`, the other operands' items may lie side by side as
 * further columns (or rows) of one matrix. */
static bool fold_last_axis(lw_problem *problem, lw_slot shared, int64_t *extent) {
    int last = problem->batch_rank - 1;
    int64_t length = problem->batch_shape[last];
    if (length <= 1 || view_in(problem, shared)->batch_strides[last]) return false;
    lw_problem folded = *problem;
    for (lw_view *view = folded.views; view < folded.views + folded.view_count; view++) {
        if (view->slot == shared) continue;
        int64_t *count = shared == LW_SLOT_A ? &view->cols : &view->rows;
        int64_t *stride = shared == LW_SLOT_A ? &view->col_stride : &view->row_stride;
        if (*count == 1) *stride = view->batch_strides[last];
        if (*stride <= 0 || view->batch_strides[last] != *count * *stride) return false;
        *count *= length;
        view->batch_strides[last] = 0;
    }
    folded.count /= length;
    folded.batch_shape[last] = 1;
    if (last > 0) folded.batch_rank--;
    *problem = folded;
    *extent *= length;
    return true;
}

static void swap(int64_t *a, int64_t *b) {
    int64_t kept = *a;
    *a = *b;
    *b = kept;
}

lw_problem lw_regroup_product(const lw_problem *given) {
    lw_problem problem = *given;
    if (lw_is_general_product(&problem) &&
        !fold_last_axis(&problem, LW_SLOT_A, &problem.sizes.nrhs))
        fold_last_axis(&problem, LW_SLOT_B, &problem.sizes.m);
    int last = problem.batch_rank - 1;
    for (int axis = 0; axis < last; axis++) {
        if (problem.batch_shape[axis] <= problem.batch_shape[last]) continue;
        swap(&problem.batch_shape[axis], &problem.batch_shape[last]);
        for (int i = 0; i < problem.view_count; i++)
            swap(&problem.views[i].batch_strides[axis], &problem.views[i].batch_strides[last]);
    }
    return problem;
}

/* A copy that suits any product, whichever way that is transposed or conjugated. */
static lw_stack packed_for(lw_chunk *chunk, lw_stack a, lw_stack c) {
    if (lw_suits_operand(a, c)) return a;
    lw_move move = {a, .to = lw_take_stack(chunk, a.dtype, a.rows, a.cols)};
    move.to.conjugated = c.conjugated;
    lw_move_numbers(chunk, move);
    return move.to;
}

static void multiply_into(lw_chunk *chunk, lw_stack a, lw_stack b, lw_slot slot) {
    lw_stack result = lw_result_stack(chunk, slot), addend = lw_input_stack(chunk, slot);
    bool is_direct = lw_suits_blas(result);
    lw_stack c = is_direct ? result : lw_take_stack(chunk, result.dtype, result.rows, result.cols);
    bool is_in_place = is_direct && addend.data == c.data && addend.conjugated == c.conjugated;
    a = packed_for(chunk, a, c);
    b = packed_for(chunk, b, c);
    if (lw_has_option(chunk, LW_OPTION_ADDEND) && !is_in_place)
        lw_move_numbers(chunk, (lw_move){addend, .to = c});
    lw_multiply(chunk, chunk->problem->parameters.scalars[LW_ALPHA], a, b,
                chunk->problem->parameters.scalars[LW_BETA], c);
    if (!is_direct) lw_move_numbers(chunk, (lw_move){c, .to = result});
}

void lw_queue_gemm(lw_chunk *chunk) {
    multiply_into(chunk, lw_input_stack(chunk, LW_SLOT_A), lw_input_stack(chunk, LW_SLOT_B),
                  LW_SLOT_C);
}

void lw_queue_syrk(lw_chunk *chunk) {
    bool is_hermitian = lw_has_option(chunk, LW_OPTION_ADJOINT);
    lw_stack (*mirrored)(lw_stack) = is_hermitian ? lw_adjoint : lw_transposed;
    lw_stack a = lw_input_stack(chunk, LW_SLOT_A), c = lw_result_stack(chunk, LW_SLOT_U);
    /* An addend need not be symmetric itself. */
    bool is_symmetric = !lw_has_option(chunk, LW_OPTION_ADDEND);
    if (!is_symmetric || c.rows < LW_VENDOR_TRIANGLE_PRODUCT_ROWS ||
        !lw_multiply_lower(chunk, chunk->problem->parameters.scalars[LW_ALPHA], a, is_hermitian, c))
        multiply_into(chunk, a, mirrored(a), LW_SLOT_U);
    /* Where both triangles were computed, they were rounded apart. */
    if (is_symmetric)
        lw_move_numbers(chunk, (lw_move){mirrored(c), c, LW_UPPER_TRIANGLE, .keeps_rest = true,
                                         .has_real_diagonal = is_hermitian});
}
