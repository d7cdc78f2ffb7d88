/* The types and sizes of a call, as its inputs and parameters define them. */
#pragma once

#include "routine.h"

typedef struct lw_call {
    const lw_routine *routine;
    const lw_array *const *arrays;
    const lw_parameters *parameters;
    uint32_t flags;

    lw_dtype dtype;
    int64_t lengths[LW_MAX_LENGTHS]; /* of the operands' axes */
    lw_sizes sizes;
    bool has_vector_rhs;
    int batch_rank;
    int64_t batch_shape[LW_MAX_DIMS];
} lw_call;

/* Checks the flags and the inputs, and fills in all but the first four fields. */
int lw_bind_inputs(lw_call *call);

/* Checks the results. Their batch may be larger than the inputs', and then becomes the call's. */
int lw_bind_results(lw_call *call);

/* How many of an operand's axes are not batch axes. */
int lw_core_rank(const lw_call *call, const lw_operand *operand);

/* Plans a composed routine and, unless LW_PLAN_ONLY is set, runs it. */
int lw_compose(lw_context *context, const lw_call *call);

/* Whether the primitive sees the transpose of the caller's matrix. */
bool lw_is_transposed(const lw_call *call, const lw_operand *operand);
