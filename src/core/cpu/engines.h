/* The two ways to solve a problem on the CPU, and what they share. */
#pragma once

#include "cpu/runtime/batch.h"

/* Our kernels, with a matrix in each SIMD lane or one matrix at a time. The second form takes any
 * size, so it also stands in for what OpenBLAS lacks; `path` is what the plan reports. */
int lw_run_lanes(lw_context *context, const lw_problem *problem);
int lw_run_one_lane(lw_context *context, const lw_problem *problem, lw_path path);

/* One matrix of another engine's batch, in so much of its scratch. Tells whether it failed. */
size_t lw_lone_item_bytes(const lw_problem *problem);
bool lw_compute_lone_item(const lw_problem *problem, void *scratch, int64_t item);

/* Our kernels with a right-hand side in each lane. */
int lw_run_columns(lw_context *context, const lw_problem *problem);

/* A matrix that a run of the batch shares, each with one right-hand side, can take those as its
 * columns. */
bool lw_can_join_columns(const lw_problem *problem);
int lw_run_joined_columns(lw_context *context, const lw_problem *problem);

/* A product that is vectorised along the rows of each matrix, and so needs no packing. Returns
 * false, having done nothing, if the operands do not allow it. */
bool lw_try_row_product(lw_context *context, const lw_problem *problem, int *status);

/* A product of 8-bit integers, of any size. */
int lw_run_bytes(lw_context *context, const lw_problem *problem);

/* The problem is not degenerate. */
int lw_run_openblas(lw_context *context, const lw_problem *problem);

/* Gives a failed matrix NaN results and harmless integers. Does not write its info. */
void lw_void_results(const lw_problem *problem, int64_t item);

/* The same for one floating-point matrix, vector or number. */
void lw_void_array(const lw_array *array);
