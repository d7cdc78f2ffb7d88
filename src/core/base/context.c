#include "context.h"

#include <stdlib.h>

#include "error.h"

int32_t lw_version(void) { return LW_VERSION; }

lw_context *lw_context_create(void) { return calloc(1, sizeof(lw_context)); }

void lw_context_destroy(lw_context *context) { free(context); }

static int no_context(const char *function) {
    return lw_fail(LW_ERROR_ARGUMENT, function, "the context is null");
}

int lw_context_set_threads(lw_context *context, int32_t threads) {
    if (!context) return no_context(__func__);
    if (threads < 0) return lw_fail(LW_ERROR_ARGUMENT, __func__, "%d threads", threads);
    context->threads = threads;
    return 0;
}

int lw_context_set_device(lw_context *context, int32_t device, int32_t index) {
    if (!context) return no_context(__func__);
    if (!(device == LW_CPU && index == 0) && !(device == LW_CUDA && index >= 0))
        return lw_fail(LW_ERROR_ARGUMENT, __func__, "no device (%d, %d)", device, index);
    context->device = device;
    context->device_index = index;
    return 0;
}

int lw_context_set_stream(lw_context *context, void *stream) {
    if (!context) return no_context(__func__);
    context->stream = stream;
    return 0;
}

int lw_context_set_allocator(lw_context *context, lw_allocate_fn allocate, lw_release_fn release,
                             void *user) {
    if (!context) return no_context(__func__);
    if (!allocate != !release)
        return lw_fail(LW_ERROR_ARGUMENT, __func__, "give both functions or neither");
    context->allocate = allocate;
    context->release = release;
    context->allocator_user = user;
    return 0;
}

int lw_context_set_workspace(lw_context *context, void *memory, size_t bytes) {
    if (!context) return no_context(__func__);
    if (!memory && bytes) return lw_fail(LW_ERROR_ARGUMENT, __func__, "%zu bytes at null", bytes);
    context->workspace = memory;
    context->workspace_bytes = bytes;
    return 0;
}

int lw_context_set_cancel(lw_context *context, lw_cancel_fn cancel, void *user) {
    if (!context) return no_context(__func__);
    context->cancel = cancel;
    context->cancel_user = user;
    return 0;
}

int32_t lw_planned_path(const lw_context *context) { return context ? context->plan.path : 0; }

int32_t lw_planned_threads(const lw_context *context) {
    return context ? context->plan.threads : 0;
}

size_t lw_planned_workspace(const lw_context *context) {
    return context ? context->plan.workspace_bytes : 0;
}
