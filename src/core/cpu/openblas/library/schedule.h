/* One level of threads at a time: across the batch, or inside OpenBLAS. */
#pragma once

#include "cpu/runtime/batch.h"

typedef struct ob_job ob_job;
struct ob_job {
    lw_job job; /* of which the caller sets problem, nanoseconds, scratch_bytes and start */
    /* Computes one matrix and tells whether it failed. */
    bool (*compute)(const ob_job *job, void *scratch, int64_t item);
    double parallel_share; /* of one matrix's time, that OpenBLAS's threads can divide */
    int inner_threads;
};

/* Rough shares for large matrices. They only decide where threads go when a batch is short. */
#define OB_MOSTLY_PRODUCTS 0.9
#define OB_PARTLY_SERIAL 0.7
#define OB_HALF_SERIAL 0.5

/* Threads are not worth waking below `least_work`, and near it they gain little. */
static inline double ob_share_at(double share, double work, double least_work) {
    return work < least_work ? 0 : share * work / (work + 8 * least_work);
}

int ob_run_job(lw_context *context, ob_job *job);
