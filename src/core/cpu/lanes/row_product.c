/* Small products straight from the caller's memory. */
#include "cpu/engines.h"
#include "group.h"

typedef struct row_job {
    lw_job job;
    lw_view a, b, c;
} row_job;

/* A column-major result is the row-major product of the transposes. */
static void orient(const lw_problem *problem, row_job *job) {
    job->a = *lw_input(problem, LW_SLOT_A);
    job->b = *lw_input(problem, LW_SLOT_B);
    job->c = *lw_result(problem, LW_SLOT_C);
    if (job->c.col_stride == lw_itemsize(problem->dtype)) return;
    job->b = job->a;
    job->a = *lw_input(problem, LW_SLOT_B);
    lw_transpose(&job->a);
    lw_transpose(&job->b);
    lw_transpose(&job->c);
}

bool lw_suits_row_product(const lw_problem *problem) {
    /* The unrolled kernels are better for the very smallest. */
    if (problem->sizes.m <= 4 && problem->sizes.n <= 4) return false;
    for (int i = 0; i < problem->view_count; i++)
        if (problem->views[i].conjugated || problem->views[i].dtype != problem->dtype) return false;
    row_job job;
    orient(problem, &job);
    int64_t itemsize = lw_itemsize(problem->dtype);
    return !(problem->options & LW_OPTION_ADDEND) && job.b.col_stride == itemsize &&
           job.c.col_stride == itemsize && job.c.rows >= 4 &&
           job.c.cols * itemsize >= lw_kernels_for(problem->dtype, true)->row_vector_bytes;
}

static bool compute(const lw_job *base, void *scratch, int64_t begin, int64_t end) {
    (void)scratch;
    const row_job *job = (const row_job *)base;
    const lw_problem *problem = base->problem;
    lw_row_product *multiply = lw_kernels_for(problem->dtype, true)->multiply_rows;
    lw_row_operands shape = {job->c.rows,       job->a.cols,           job->c.cols,
                             job->a.row_stride, job->a.col_stride,     job->b.row_stride,
                             job->c.row_stride, problem->scalars.alpha};
    for (int64_t item = begin; item < end; item++)
        multiply(&shape, lw_item_data(problem, &job->a, item), lw_item_data(problem, &job->b, item),
                 lw_item_data(problem, &job->c, item));
    return false;
}

int lw_run_row_product(lw_context *context, const lw_problem *problem) {
    row_job job = {.job = {.problem = problem,
                           .path = LW_KERNEL,
                           .grain = 1,
                           .nanoseconds = 10 + 0.05 * lw_item_work(problem),
                           .compute = compute}};
    orient(problem, &job);
    return lw_run_job(context, &job.job, lw_useful_threads(context, &job.job));
}
