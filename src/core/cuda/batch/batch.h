/* What the host tells the batch kernel. Every field of the design is an int64_t, because the design
 * reaches the compiler as a list of them. */
#pragma once

#include "lapackwrap.h"
#include "plan/primitives.h"
#include "tier.h"

/* One slot of all the matrices of a block. */
typedef struct lw_slot_region {
    int64_t rows, cols;
    int64_t row_step, matrix_step; /* in elements; columns are adjacent */
    int64_t offset;                /* in bytes */
} lw_slot_region;

typedef struct lw_block_layout {
    int64_t n, bytes;
    lw_slot_region regions[LW_SLOT_COUNT];
} lw_block_layout;

/* There is always one for info, which a step need not have among its operands. */
enum { LW_MAX_ROLES = LW_MAX_OPERANDS + 1 };

/* In place of a role: only some vectors are stored, so the room for all of them is workspace. */
enum { LW_ROOM_IN_WORKSPACE = LW_MAX_ROLES };

typedef struct lw_role {
    int64_t slot, is_result, dtype;
    int64_t triangle; /* entries with triangle * (column - row) > 0 are not read */
} lw_role;

/* Fixed when the kernel is compiled. */
typedef struct lw_design {
    int64_t primitive, traits, dtype, options;
    int64_t tier;
    int64_t is_dense; /* every operand fills its slot and is in C order along one batch axis */
    int64_t has_long_indices;     /* a slot has more entries than an int can count */
    int64_t threads, team, group; /* threads in a block and for a matrix; matrices in a block */
    int64_t operand_count;
    int64_t vectors; /* the slot of those that Jacobi's method forms, or LW_SLOT_A */
    int64_t outside; /* if they take over slot A, the role of a result with room for them; or -1 */
    lw_role roles[LW_MAX_ROLES];
    lw_block_layout layout;
} lw_design;

/* The axis along which neighbouring threads go, so that they touch neighbouring memory. */
typedef enum lw_order { LW_ALONG_ROWS, LW_DOWN_COLUMNS, LW_ACROSS_BATCH } lw_order;

typedef struct lw_batch_operand {
    char *data; /* null for an info that is not wanted */
    int64_t rows, cols, row_stride, col_stride;
    int64_t matrix_stride; /* along the axis that groups are cut from */
    int64_t outer_strides[LW_MAX_DIMS - 1];
    int8_t order;

    int8_t bias;
    bool is_conjugated;
    bool is_plain; /* whole aligned elements can be copied as they are */
} lw_batch_operand;

/* A block factors one group of matrices, then takes steps: each is a panel of right-hand sides, of
 * that group or, where the factors are shared, of a later one. */
typedef struct lw_batch_arguments {
    lw_batch_operand operands[LW_MAX_ROLES];
    int64_t length; /* of the grouped axis */
    int64_t panels; /* for each matrix */
    int64_t groups; /* along the grouped axis that have factors of their own: all, or 1 */
    int64_t steps;  /* for each of those */
    int64_t slices; /* blocks that share them out */
    int64_t steps_per_slice;
    int64_t outer_rank, outer_shape[LW_MAX_DIMS - 1];
    lw_parameters parameters;
    char *workspace;
} lw_batch_arguments;

/* The global tier's kernel takes all of this, and the others only the first member. */
typedef struct lw_global_arguments {
    lw_batch_arguments batch;
    lw_block_layout layout;
    int64_t blocks;
} lw_global_arguments;
