/* The ways to solve a problem on a GPU. Each is called with the device's context current, records
 * the plan and, unless LW_PLAN_ONLY is set, queues the work. The batch may be empty. */
#pragma once

#include "cuda/batch/batch.h"
#include "cuda/runtime/device.h"
#include "plan/problem.h"

/* Our kernels, with the design from lw_cuda_design. They take any size, in global memory if need
 * be, so they also stand in for what NVIDIA lacks. */
int lw_cuda_run_kernels(const lw_cuda_call *call, const lw_problem *problem,
                        const lw_design *design);

/* Our kernels for medium orders, which have the commonest factorizations. The problem is not
 * degenerate. */
bool lw_medium_wins(const lw_cuda_device *device, const lw_problem *problem, int64_t count);
int lw_cuda_run_medium(const lw_cuda_call *call, const lw_problem *problem);

/* Our kernels for a few products of medium size, which are not degenerate. */
bool lw_is_short_product(const lw_cuda_device *device, const lw_problem *problem, int64_t count);
int lw_cuda_run_short_product(const lw_cuda_call *call, const lw_problem *problem);

/* A product of 8-bit integers, on either path. */
int lw_cuda_run_bytes(const lw_cuda_call *call, const lw_problem *problem);

/* NVIDIA's libraries, or the host for the general eigenproblems. The problem is not degenerate. */
int lw_cuda_run_vendor(const lw_cuda_call *call, const lw_problem *problem);

/* Copies the problem to the CPU, and waits for it. */
int lw_cuda_run_on_host(const lw_cuda_call *call, const lw_problem *problem);

/* Whether NVIDIA's libraries can solve the problem, and whether it does so without a call for each
 * matrix. */
bool lw_vendor_serves(const lw_problem *problem);
bool lw_vendor_is_batched(const lw_problem *problem);

/* Copies an array to another of the same shape and any strides on the context's device, converting
 * between floating-point types and honouring LW_ARRAY_CONJUGATED. Enters the device itself. */
int lw_cuda_copy_array(lw_context *context, const char *routine, const lw_array *from,
                       const lw_array *to);

/* 1 if any of these integers on the device is not zero, else 0 or an lw_error. Waits for that. */
int lw_cuda_has_nonzero(const lw_cuda_call *call, const int32_t *values, int64_t count);
