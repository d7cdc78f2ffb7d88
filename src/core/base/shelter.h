/* What every public routine does so that its results do not depend on the thread that calls it. */
#pragma once

#include "call_stack.h"
#include "context.h"
#include "subnormals.h"

/* Runs the task with subnormals, and with enough stack for the context's device. */
static inline int lw_run_sheltered(const char *routine, const lw_context *context, lw_task *task,
                                   void *argument) {
    size_t bytes = context && context->device == LW_CUDA ? LW_DEEP_STACK : LW_SHALLOW_STACK;
    uint32_t flush_bits = lw_suspend_flushing();
    int status = lw_run_with_stack(routine, bytes, task, argument);
    lw_resume_flushing(flush_bits);
    return status;
}
