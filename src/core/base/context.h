#pragma once

#include <stdbool.h>

#include "lapackwrap.h"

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

    struct {
        int32_t path, threads;
        size_t workspace_bytes; /* includes the slack for aligning the caller's workspace */
        unsigned copied;        /* a bit for each input that dot_general chose to copy */
    } plan;
};

static inline void lw_record_plan(lw_context *context, lw_path path, int threads, size_t bytes) {
    context->plan.path = path;
    context->plan.threads = threads;
    context->plan.workspace_bytes = bytes;
    context->plan.copied = 0;
}

static inline bool lw_is_cancelled(const lw_context *context) {
    return context->cancel && context->cancel(context->cancel_user);
}
