/* One level of threads at a time: across the batch, or inside OpenBLAS. */
#pragma once

#include "cpu/batch.h"

typedef struct ob_job ob_job;
struct ob_job {
    lw_job job; /* of which the caller sets problem, nanoseconds, scratch_bytes and start */
    /* Computes one matrix and tells whether it failed. */
    bool (*compute)(const ob_job *job, void *scratch, int64_t item);
    double parallel_share; /* of one matrix's time, that OpenBLAS's threads can divide */
    int inner_threads;
};

int ob_run_job(lw_context *context, ob_job *job);
