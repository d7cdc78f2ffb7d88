#include "batch.h"

#include <math.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/error.h"
#include "heap.h"
#include "pool.h"

#define STACK_SCRATCH_BYTES 24576
#define NANOSECONDS_PER_THREAD 40e3 /* less work than this does not repay waking a thread */
#define SHORTEST_CHUNK_NANOSECONDS 10e3
#define LONGEST_CHUNK_NANOSECONDS 5e6 /* bounds the wait for cancellation */

typedef struct loop {
    const lw_job *job;
    const lw_context *context;
    char *scratch;
    int threads;
    int64_t shortest_chunk, longest_chunk; /* in grains */
    int64_t grains;
    _Atomic int64_t next_grain;
    atomic_bool has_failures, is_cancelled;
} loop;

static int64_t count_of(const lw_job *job) { return job->problem->count * lw_max(job->pieces, 1); }

int lw_useful_threads(const lw_context *context, const lw_job *job) {
    int64_t count = count_of(job);
    double worthwhile = (double)count * job->nanoseconds / NANOSECONDS_PER_THREAD;
    if (worthwhile < 2 || count <= job->grain) return 1;
    int64_t limit = lw_min(lw_thread_limit(context), lw_ceil_div(count, job->grain));
    return (int)fmin((double)limit, worthwhile);
}

static int64_t grains_taking(const lw_job *job, double nanoseconds) {
    return 1 + (int64_t)(nanoseconds / ((job->nanoseconds + 1) * (double)job->grain));
}

/* Chunks shrink towards the end, so that threads stream long runs and still finish together. */
static void take_chunks(void *argument, int thread) {
    loop *state = argument;
    const lw_job *job = state->job;
    void *scratch = state->scratch + (size_t)thread * lw_align(job->scratch_bytes);
    if (job->start) job->start(job, scratch);

    while (!state->is_cancelled) {
        int64_t share = (state->grains - state->next_grain) / (2 * state->threads - 1);
        int64_t length = lw_max(state->shortest_chunk, lw_min(share, state->longest_chunk));
        int64_t first = atomic_fetch_add(&state->next_grain, length);
        if (first >= state->grains) break;
        int64_t end = lw_min((first + length) * job->grain, count_of(job));
        if (job->compute(job, scratch, first * job->grain, end)) state->has_failures = true;
        if (thread == 0 && state->next_grain < state->grains && lw_is_cancelled(state->context))
            state->is_cancelled = true;
    }
}

static int run_in(const lw_context *context, const lw_job *job, int threads, char *memory) {
    int64_t count = count_of(job);
    char *scratch = memory + (-(uintptr_t)memory & (LW_ALIGNMENT - 1));
    if (count <= job->grain) {
        if (job->start) job->start(job, scratch);
        return job->compute(job, scratch, 0, count);
    }
    loop state = {.job = job,
                  .context = context,
                  .scratch = scratch,
                  .threads = threads,
                  .shortest_chunk = grains_taking(job, SHORTEST_CHUNK_NANOSECONDS),
                  .longest_chunk = grains_taking(job, LONGEST_CHUNK_NANOSECONDS),
                  .grains = lw_ceil_div(count, job->grain)};
    lw_pool_run(threads, take_chunks, &state);
    if (state.is_cancelled) return lw_fail(LW_ERROR_CANCELLED, job->problem->name, "cancelled");
    return state.has_failures;
}

/* Not inlined, so that only these calls have the large frame. */
__attribute__((noinline)) static int run_on_stack(const lw_context *context, const lw_job *job,
                                                  int threads) {
    char memory[STACK_SCRATCH_BYTES];
    return run_in(context, job, threads, memory);
}

int lw_run_job(lw_context *context, const lw_job *job, int threads) {
    const lw_problem *problem = job->problem;
    size_t bytes = lw_bytes((size_t)threads, lw_align(job->scratch_bytes)) + LW_ALIGNMENT;
    if (problem->count == 0) bytes = 0;
    if (bytes >= LW_TOO_MANY_BYTES)
        return lw_fail(LW_ERROR_MEMORY, problem->name, "the size of the workspace overflows");
    lw_record_plan(context, job->path, threads, bytes);
    if ((problem->flags & LW_PLAN_ONLY) || problem->count == 0) return 0;

    if (context->workspace) {
        if (context->workspace_bytes < bytes)
            return lw_fail(LW_ERROR_MEMORY, problem->name,
                           "the workspace has %zu bytes, and %zu are needed",
                           context->workspace_bytes, bytes);
        return run_in(context, job, threads, context->workspace);
    }
    if (bytes <= STACK_SCRATCH_BYTES) return run_on_stack(context, job, threads);

    char *memory = context->allocate ? context->allocate(context->allocator_user, bytes)
                                     : lw_borrow_heap(bytes);
    if (!memory)
        return lw_fail(LW_ERROR_MEMORY, problem->name, "could not allocate %zu bytes of workspace",
                       bytes);
    int status = run_in(context, job, threads, memory);
    if (context->release)
        context->release(context->allocator_user, memory, bytes);
    else
        lw_return_heap(memory);
    return status;
}
