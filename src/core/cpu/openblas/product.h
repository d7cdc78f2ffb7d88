#pragma once

#include "context.h"
#include "problem.h"

/* LW_GEMM and LW_SYRK. */
int ob_run_product(lw_context *context, const lw_problem *problem);
