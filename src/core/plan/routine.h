/* A routine as the planner knows it. The rows are generated from the descriptions in spec/. */
#pragma once

#include "bindings.h"

/* Room for the routine that has most. The build says when to raise it. */
enum { LW_MAX_LENGTHS = 6 };

enum lw_operand_trait {
    LW_IS_RESULT = 1 << 0,
    LW_IS_OPTIONAL = 1 << 1,
    LW_MAY_BE_VECTOR = 1 << 2, /* loses its second axis when the right-hand side has rank 1 */
    LW_IS_TRIANGLE = 1 << 3,   /* only the triangle that LW_UPPER selects is read */
    LW_OP_A = 1 << 4,          /* transposed by LW_TRANS and LW_CONJ_TRANS */
    LW_OP_B = 1 << 5,          /* transposed by LW_TRANS_B and LW_CONJ_TRANS_B */
    LW_OP_SIDE = 1 << 6,       /* transposed by LW_RIGHT */
    LW_AS_ADJOINT = 1 << 7,    /* the primitive takes its conjugate transpose */
    LW_AS_ROW = 1 << 8         /* a vector that the primitive takes as a row */
};

/* An operand's type, given the call's. */
typedef enum lw_operand_type {
    LW_TYPE_SAME,
    LW_TYPE_REAL,
    LW_TYPE_COMPLEX,
    LW_TYPE_INT32,
    LW_TYPE_SUM /* the same, or float32 in place of half precision; int32 for bytes */
} lw_operand_type;

typedef struct lw_operand {
    const char *name;
    uint8_t rank;    /* without the batch */
    uint8_t axes[2]; /* positions in the call's lengths, once the LW_OP traits are applied */
    uint8_t type;
    uint8_t slot;
    int8_t over; /* the position of the input that a result may overwrite, or -1 */
    uint16_t traits;
    const char *formula; /* its shape in words if that depends on parameters, or else null */
} lw_operand;

typedef enum lw_parameter_kind { LW_KIND_SCALAR, LW_KIND_REAL, LW_KIND_INTEGER } lw_parameter_kind;

typedef struct lw_parameter {
    const char *name;
    uint8_t kind;
    uint8_t position; /* in that kind's list in lw_parameters */
} lw_parameter;

enum lw_routine_trait {
    LW_TAKES_HALF = 1 << 0,
    LW_REAL_ONLY = 1 << 1,
    LW_SKIPS_PLANNER = 1 << 2, /* see cpu/fast/unplanned.h */
    LW_TAKES_BYTES = 1 << 3
};

typedef struct lw_composition lw_composition;

struct lw_routine {
    const char *name;
    lw_primitive_id primitive;
    uint32_t flags; /* those accepted besides the common ones */
    uint8_t traits;
    uint8_t input_count, operand_count, parameter_count;
    lw_operand operands[LW_MAX_OPERANDS]; /* inputs, then results */
    lw_parameter parameters[LW_MAX_SCALARS + LW_MAX_REALS + LW_MAX_INTEGERS];
    lw_parameters defaults;
    /* Adds to the lengths that inputs define those that follow, and gives the primitive's sizes. */
    lw_sizes (*find_sizes)(int64_t *lengths, const lw_parameters *parameters, uint32_t flags);
    /* Turns the remaining flags into options and views, and checks what shapes cannot say. */
    int (*lower)(lw_problem *problem);
    /* In place of a primitive: see compose/composition.h. */
    void (*compose)(lw_composition *c, const lw_array *const *operands);
};

static inline lw_dtype lw_operand_dtype(const lw_operand *operand, lw_dtype dtype) {
    return operand->type == LW_TYPE_SAME      ? dtype
           : operand->type == LW_TYPE_INT32   ? LW_INT32
           : operand->type == LW_TYPE_REAL    ? lw_real_dtype(dtype)
           : operand->type == LW_TYPE_COMPLEX ? lw_complex_dtype(dtype)
           : lw_is_byte(dtype)                ? LW_INT32
                                              : dtype;
}

/* For formulas of sizes, whose terms may be anything. These stop at the ends of the range. */

static inline int64_t lw_plus(int64_t a, int64_t b) {
    int64_t sum;
    return !__builtin_add_overflow(a, b, &sum) ? sum : b > 0 ? INT64_MAX : INT64_MIN;
}

static inline int64_t lw_minus(int64_t a, int64_t b) {
    int64_t difference;
    return !__builtin_sub_overflow(a, b, &difference) ? difference : b < 0 ? INT64_MAX : INT64_MIN;
}

/* Checks a call, and hands it to its device. */
int lw_plan_and_run(const lw_routine *routine, lw_context *context, const lw_array *const *operands,
                    const lw_parameters *parameters, uint32_t flags);
