#include "engines.h"
#include "error.h"

int lw_cuda_run(lw_context *context, const lw_problem *problem) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, problem->name);
    if (status) return status;
    lw_cuda_leave(&call);
    return lw_fail(LW_ERROR_UNSUPPORTED, problem->name, "this build has no GPU engine");
}
