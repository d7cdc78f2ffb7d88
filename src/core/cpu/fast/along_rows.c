/* Takes a batch through the products of along_rows.h. */
#include "along_rows.h"

#include "cpu/engines.h"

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

static lw_row_product *find_kernel(lw_dtype dtype, int64_t cols) {
    const lw_kernels *wide = lw_chosen_set.lanes[dtype], *narrow = lw_chosen_set.narrow[dtype];
    int64_t numbers = cols << lw_is_complex(dtype);
    return numbers >= wide->lanes     ? wide->multiply_rows
           : numbers >= narrow->lanes ? narrow->multiply_rows
                                      : NULL;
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
           job.c.col_stride == itemsize && job.c.rows >= LW_LEAST_PRODUCT_ROWS &&
           find_kernel(problem->dtype, job.c.cols) && lw_takes(LW_FAST_ALONG_ROWS);
}

static bool compute(const lw_job *base, void *scratch, int64_t begin, int64_t end) {
    const row_job *job = (const row_job *)base;
    const lw_problem *problem = base->problem;
    int inner = problem->batch_rank - 1;
    int64_t length = problem->batch_shape[inner];
    for (int64_t item = begin; item < end;) {
        lw_row_operands run = {.a = lw_item_data(problem, &job->a, item),
                               .b = lw_item_data(problem, &job->b, item),
                               .c = lw_item_data(problem, &job->c, item),
                               .count = lw_min(end - item, length - item % length),
                               .m = job->c.rows,
                               .k = job->a.cols,
                               .n = job->c.cols,
                               .a_stride = job->a.batch_strides[inner],
                               .b_stride = job->b.batch_strides[inner],
                               .c_stride = job->c.batch_strides[inner],
                               .a_row_stride = job->a.row_stride,
                               .a_col_stride = job->a.col_stride,
                               .b_row_stride = job->b.row_stride,
                               .c_row_stride = job->c.row_stride,
                               .alpha = problem->parameters.scalars[LW_ALPHA],
                               .room = scratch};
        find_kernel(problem->dtype, run.n)(&run);
        item += run.count;
    }
    return false;
}

int lw_run_row_product(lw_context *context, const lw_problem *problem) {
    row_job job = {.job = {.problem = problem,
                           .path = LW_KERNEL,
                           .grain = 1,
                           .nanoseconds = 10 + 0.05 * lw_item_work(problem),
                           .scratch_bytes = (size_t)problem->sizes.n * LW_WIDEST_STRIP_BYTES,
                           .compute = compute}};
    orient(problem, &job);
    return lw_run_job(context, &job.job, lw_useful_threads(context, &job.job));
}
