/* The one loop over a batch on the CPU: threads, scratch memory and cancellation. */
#pragma once

#include "base/context.h"
#include "plan/problem.h"

/* An engine embeds this as the first member of its own description of a call. */
typedef struct lw_job lw_job;
struct lw_job {
    const lw_problem *problem;
    lw_path path;
    int64_t grain;        /* chunks start at multiples of this many matrices */
    int64_t pieces;       /* if more than 1, each matrix of the batch counts as so many */
    double nanoseconds;   /* a rough time for one matrix, which sizes chunks and threads */
    size_t scratch_bytes; /* for each thread; scratch is aligned to LW_ALIGNMENT */

    /* Called by each thread before its first chunk. May be null. */
    void (*start)(const lw_job *job, void *scratch);
    /* Computes matrices [begin, end) and tells whether any of them failed. */
    bool (*compute)(const lw_job *job, void *scratch, int64_t begin, int64_t end);
};

/* The most threads that the context, the process and this thread's CPUs allow. It may cost a
 * system call. */
int lw_thread_limit(const lw_context *context);

/* How many of them are worth spreading this batch over. */
int lw_useful_threads(const lw_context *context, const lw_job *job);

/* Records the plan and, unless LW_PLAN_ONLY is set, runs it. Returns what the public routines do.
 * A job for one thread with little scratch takes no lock and no heap memory. */
int lw_run_job(lw_context *context, const lw_job *job, int threads);
