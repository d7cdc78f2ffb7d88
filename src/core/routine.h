/* How a public routine is described to the planner. */
#pragma once

#include "bindings.h"

enum lw_operand_trait {
    LW_IS_RESULT = 1 << 0,
    LW_IS_OPTIONAL = 1 << 1,
    LW_IS_COMPLEX = 1 << 2,    /* even when the problem is real */
    LW_MAY_BE_VECTOR = 1 << 3, /* loses its axis 'r' when the right-hand side has rank 1 */
    LW_IS_TRIANGLE = 1 << 4,   /* only the triangle that LW_UPPER selects is read */
    LW_IS_ROW = 1 << 5,        /* a vector that the primitive takes as a row */
    LW_OP_A = 1 << 6,          /* transposed by LW_TRANS and LW_CONJ_TRANS */
    LW_OP_B = 1 << 7,          /* transposed by LW_TRANS_B and LW_CONJ_TRANS_B */
    LW_OP_SIDE = 1 << 8,       /* transposed by LW_RIGHT */
    LW_OP_ADJOINT = 1 << 9     /* always seen as its conjugate transpose */
};

typedef struct lw_operand {
    const char *name;
    /* A letter per axis, once the LW_OP traits are applied. Inputs define m, n and r. Besides those
     * of lw_extent there are M and N, which are m and n, or p with LW_REDUCED. */
    char shape[3];
    uint8_t slot; /* also gives the type: the problem's, real or int32 */
    uint16_t traits;
    int8_t over; /* the position of the input that a result may overwrite, or -1 */
} lw_operand;

enum lw_routine_trait {
    LW_TAKES_HALF = 1 << 0,
    LW_REAL_ONLY = 1 << 1,
    LW_HAS_SHORTCUT = 1 << 2 /* see cpu/shortcut.h */
};

struct lw_routine {
    const char *name;
    lw_primitive_id primitive;
    uint32_t flags; /* those accepted besides the common ones */
    /* Turns the remaining flags into options and views, and checks what shapes cannot say. */
    int (*lower)(lw_problem *problem);
    lw_operand operands[LW_MAX_OPERANDS + 1]; /* inputs, results, then one with no name */
    uint8_t traits;
};

/* Checks a call, and hands it to its device. */
int lw_plan_and_run(const lw_routine *routine, lw_context *context, const lw_array *const *operands,
                    const lw_scalars *scalars, uint32_t flags);
