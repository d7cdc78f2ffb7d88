#include <inttypes.h>

#include "adapters.h"
#include "base/error.h"
#include "cpu/engines.h"

#define ADAPTER(id, name) [LW_##id] = &ob_##name,
static const ob_adapter *const adapters[] = {LW_ADAPTERS(ADAPTER)};

int lw_run_openblas(lw_context *context, const lw_problem *problem) {
    /* LAPACK always pivots. */
    if (lw_has_trait(problem, LW_ELIMINATES) && (problem->options & LW_OPTION_NO_PIVOT))
        return lw_run_one_lane(context, problem, LW_VENDOR);

    int64_t largest = lw_max(lw_max(problem->sizes.m, problem->sizes.n), problem->sizes.nrhs);
    if (largest > OB_INT_MAX)
        return lw_fail(LW_ERROR_SHAPE, problem->name,
                       "a size of %" PRId64 " overflows this OpenBLAS's 32-bit integers", largest);
    int error = ob_load_library(problem->name);
    if (error) return error;

    const ob_adapter *adapter = adapters[problem->primitive];
    return adapter->run ? adapter->run(context, problem) : ob_drive(context, problem, adapter);
}
