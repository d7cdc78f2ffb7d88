/* The driver runs every primitive but the products, through an adapter that sees one matrix. */
#pragma once

#include "cpu/openblas/library/schedule.h"
#include "work.h"

typedef struct ob_adapter {
    /* Places the slots and the rest of the scratch. Runs on a counting arena, then on memory. */
    void (*carve)(ob_work *work, lw_arena *arena);
    /* Loads the matrix and leaves the results or the factors in slots. Returns info. */
    int (*factor)(ob_work *work);
    /* Overwrites a column-major panel of right-hand sides. Returns info. May be null. */
    int (*apply)(ob_work *work, ob_block b);
    double parallel_share; /* see ob_job */
    int64_t serial_order;  /* up to which only many right-hand sides are worth threads */
    int64_t single_order;  /* if not 0, past which `factor` may return OB_NEEDS_DOUBLE */
    bool mixes_columns;    /* a NaN in one right-hand side would reach the others */
    bool may_need_kernel;  /* `factor` may return OB_NEEDS_KERNEL */
    /* Takes the place of the driver and of all the above, for the products. */
    int (*run)(lw_context *context, const lw_problem *problem);
} ob_adapter;

int ob_drive(lw_context *context, const lw_problem *problem, const ob_adapter *adapter);

#define OB_DECLARE(id, name) extern const ob_adapter ob_##name;
LW_ADAPTERS(OB_DECLARE)
