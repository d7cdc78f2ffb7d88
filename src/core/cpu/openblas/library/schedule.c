#include "schedule.h"

#include "base/call_stack.h"
#include "gate.h"
#include "library.h"

static bool compute_chunk(const lw_job *base, void *scratch, int64_t begin, int64_t end) {
    const ob_job *job = (const ob_job *)base;
    bool has_failures = false;
    int seats = ob_enter(job->inner_threads);
    for (int64_t item = begin; item < end; item++)
        has_failures |= job->compute(job, scratch, item);
    ob_leave(seats);
    return has_failures;
}

/* The choice looks at sizes and the limit alone, never at the load, because the rounding of a
 * threaded routine depends on its thread count. */
static int choose_inner_threads(const lw_context *context, const ob_job *job) {
    if (job->parallel_share == 0 || ob_is_in_openmp_team()) return 1;
    const lw_problem *problem = job->job.problem;
    int threads = (int)lw_min(lw_thread_limit(context), OB_SEATS);
    double share = job->parallel_share;
    double time_inside = (double)problem->count * (1 - share + share / threads);
    double time_across = (double)lw_ceil_div(problem->count, threads);
    return time_inside < time_across ? threads : 1;
}

typedef struct arguments {
    lw_context *context;
    const ob_job *job;
} arguments;

static int run_with_inner_threads(void *argument) {
    const arguments *given = argument;
    int status = lw_run_job(given->context, &given->job->job, 1);
    given->context->plan.threads = given->job->inner_threads;
    return status;
}

int ob_run_job(lw_context *context, ob_job *job) {
    job->job.path = LW_VENDOR;
    job->job.grain = 1;
    job->job.compute = compute_chunk;
    job->inner_threads = choose_inner_threads(context, job);
    if (job->inner_threads == 1)
        return lw_run_job(context, &job->job,
                          (int)lw_min(lw_useful_threads(context, &job->job), OB_SEATS));
    return lw_run_with_stack(job->job.problem->name, LW_DEEP_STACK, run_with_inner_threads,
                             &(arguments){context, job});
}
