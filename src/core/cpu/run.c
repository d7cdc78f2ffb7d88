/* The choice of engine on the CPU. */
#include "engines.h"

int lw_cpu_run(lw_context *context, const lw_problem *problem) {
    if (lw_is_degenerate(problem)) return lw_run_one_lane(context, problem, LW_KERNEL);
    if (problem->flags & LW_PATH_KERNEL) return lw_run_lanes(context, problem);
    return lw_run_openblas(context, problem);
}
