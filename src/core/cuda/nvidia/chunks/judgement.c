#include "judgement.h"

#include "blas.h"

static const lw_helper prober = {"cuda/large/judgement.cu", "start_probe"};
static const lw_helper reviewer = {"cuda/large/judgement.cu", "clear_lost_pivot"};
static const lw_helper balancer = {"cuda/large/judgement.cu", "balance_rows"};
static const lw_helper grader = {"cuda/large/judgement.cu", "find_graded"};

void lw_clear_lost_pivot(lw_chunk *chunk, lw_review review) {
    int64_t n = lw_min(review.factors.rows, review.factors.cols);
    review.work = lw_take_stack(chunk, chunk->dtype, n, 2);
    if (LW_IS_PROBED(review.kind, n)) {
        review.probe = lw_block(review.work, 0, 0, n, 1);
        lw_launch_helper(chunk, &prober, chunk->dtype, chunk->count, &review);
        lw_divide(chunk, LW_ONE, lw_upper_triangle(lw_block(review.factors, 0, 0, n, n)),
                  review.probe);
    }
    lw_launch_helper(chunk, &reviewer, chunk->dtype, chunk->count, &review);
}

lw_balancing lw_balance_rows(lw_chunk *chunk, lw_stack a) {
    lw_move rows = {.from = lw_transposed(a)};
    lw_balancing balancing = {a, lw_take_stack(chunk, lw_real_dtype(chunk->dtype), a.rows, 5),
                              lw_on_rows(lw_add_scaling(chunk, &rows, LW_BY_COLUMN, LW_TO_ONE))};
    lw_launch_helper(chunk, &balancer, chunk->dtype, chunk->count, &balancing);
    return balancing;
}

void lw_find_graded(lw_chunk *chunk, lw_grading grading) {
    lw_launch_helper(chunk, &grader, chunk->dtype, chunk->count, &grading);
}
