#pragma once

#include <stdbool.h>

#include "lapackwrap.h"

typedef struct lw_plan {
    int32_t path, threads;
    size_t workspace_bytes; /* includes the slack for aligning the caller's workspace */
    unsigned copied;        /* a bit for each input that dot_general chose to copy */
} lw_plan;

/* All zeros is the default context. */
struct lw_context {
    int32_t threads;
    int32_t device, device_index;
    void *stream;

    lw_allocate_fn allocate;
    lw_release_fn release;
    void *allocator_user;

    void *workspace;
    size_t workspace_bytes;

    lw_cancel_fn cancel;
    void *cancel_user;

    /* A shorter batch takes the path of this many, so that the last chunk of a composed routine
     * rounds as the others do. */
    int64_t least_count;

    lw_plan plan;
};

static inline void lw_record_plan(lw_context *context, lw_path path, int threads, size_t bytes) {
    context->plan.path = path;
    context->plan.threads = threads;
    context->plan.workspace_bytes = bytes;
    context->plan.copied = 0;
}

static inline int64_t lw_count_for_path(const lw_context *context, int64_t count) {
    return count > context->least_count ? count : context->least_count;
}

static inline bool lw_is_cancelled(const lw_context *context) {
    return context->cancel && context->cancel(context->cancel_user);
}
