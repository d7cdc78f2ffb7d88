/* The types and sizes of a call, as its inputs define them. */
#pragma once

#include "routine.h"

typedef struct lw_call {
    const lw_routine *routine;
    const lw_array *const *arrays;
    uint32_t flags;

    int input_count, operand_count;
    lw_dtype dtype;
    lw_sizes sizes;
    bool has_vector_rhs;
    int batch_rank;
    int64_t batch_shape[LW_MAX_DIMS];
} lw_call;

/* Checks the flags and the inputs, and fills in all but the first three fields. */
int lw_bind_inputs(lw_call *call);

/* Checks the results. Their batch may be larger than the inputs', and then becomes the call's. */
int lw_bind_results(lw_call *call);

/* How many of an operand's axes are not batch axes. */
int lw_core_rank(const lw_call *call, const lw_operand *operand);

/* Whether the primitive sees the transpose of the caller's matrix. */
bool lw_is_transposed(const lw_call *call, const lw_operand *operand);
