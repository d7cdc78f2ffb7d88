/* Engines that are not built in refuse every call. */
#include "bindings.h"
#include "cpu/engines.h"
#include "error.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
#define MISSING lw_fail(LW_ERROR_UNSUPPORTED, __func__, "not built")
WEAK int lw_cuda_run(lw_context *context, const lw_problem *problem) { return MISSING; }
WEAK int lw_run_openblas(lw_context *context, const lw_problem *problem) { return MISSING; }
WEAK int lw_csrlsvqr(lw_context *context, const lw_array *data, const lw_array *indices,
                     const lw_array *indptr, const lw_array *b, double tol, const lw_array *x,
                     const lw_array *info, uint32_t flags) {
    return MISSING;
}
WEAK int lw_dot_general(lw_context *context, const lw_array *a, const lw_array *b,
                        const lw_dot_axes *axes, const lw_array *out, uint32_t flags) {
    return MISSING;
}
