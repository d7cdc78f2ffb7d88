/* Hands a problem to the batch kernel. */
#include <stdlib.h>

#include "base/arena.h"
#include "base/error.h"
#include "cuda/engines.h"
#include "cuda/runtime/program.h"
#include "cuda/thresholds.h"

/* The innermost axis that fills blocks well, or else the longest. */
static int grouped_axis(const lw_problem *problem, const lw_design *design) {
    int longest = problem->batch_rank - 1;
    for (int axis = longest; axis >= 0; axis--) {
        if (problem->batch_shape[axis] >= 4 * design->group) return axis;
        if (problem->batch_shape[axis] > problem->batch_shape[longest]) longest = axis;
    }
    return longest;
}

static uint64_t distance(int64_t stride) { return stride ? (uint64_t)llabs(stride) : UINT64_MAX; }

static lw_batch_operand describe(const lw_problem *problem, const lw_view *view, int grouped) {
    lw_batch_operand operand = {
        .data = view->data,
        .rows = view->rows,
        .cols = view->cols,
        .row_stride = view->row_stride,
        .col_stride = view->col_stride,
        .matrix_stride = view->batch_strides[grouped],

        .bias = view->bias,
        .is_conjugated = view->conjugated,
    };
    uint64_t address_bits =
        (uintptr_t)view->data | view->row_stride | view->col_stride | operand.matrix_stride;
    for (int axis = 0, outer = 0; axis < problem->batch_rank; axis++)
        if (axis != grouped)
            address_bits |= operand.outer_strides[outer++] = view->batch_strides[axis];
    operand.is_plain = !view->conjugated && !(address_bits & (lw_itemsize(view->dtype) - 1));

    uint64_t down = distance(view->row_stride), along = distance(view->col_stride);
    operand.order = distance(operand.matrix_stride) < (down < along ? down : along)
                        ? LW_ACROSS_BATCH
                    : down < along ? LW_DOWN_COLUMNS
                                   : LW_ALONG_ROWS;
    return operand;
}

static bool shares_factors(const lw_problem *problem, int axis) {
    for (const lw_view *view = problem->views; view < problem->views + problem->view_count; view++)
        if (!view->is_result && !lw_slot_is_panel(view->slot) && view->batch_strides[axis])
            return false;
    return lw_has_panels(problem);
}

/* Returns the number of blocks. */
static int64_t divide_work(const lw_problem *problem, const lw_design *design, int grouped,
                           int64_t enough_blocks, lw_batch_arguments *batch) {
    int64_t width = design->layout.regions[LW_SLOT_B].cols;
    bool takes_one_step = design->tier == LW_TIER_ROWS;
    batch->length = problem->batch_shape[grouped];
    batch->steps = batch->panels = width ? lw_ceil_div(problem->sizes.nrhs, width) : 1;
    batch->groups = lw_ceil_div(batch->length, design->group);
    if (!takes_one_step && !design->is_dense && shares_factors(problem, grouped)) {
        batch->steps *= batch->groups;
        batch->groups = 1;
    }
    int64_t factorings = batch->groups;
    for (int axis = 0; axis < problem->batch_rank; axis++)
        if (axis != grouped)
            factorings *= batch->outer_shape[batch->outer_rank++] = problem->batch_shape[axis];

    /* Blocks that would be idle repeat a factorization and share its right-hand sides. */
    batch->steps_per_slice =
        takes_one_step ? 1 : lw_ceil_div(batch->steps, lw_ceil_div(enough_blocks, factorings));
    batch->slices = lw_ceil_div(batch->steps, batch->steps_per_slice);
    return factorings * batch->slices;
}

static int64_t fill_arguments(const lw_problem *problem, const lw_design *design,
                              int64_t enough_blocks, lw_batch_arguments *batch) {
    int grouped = grouped_axis(problem, design);
    *batch = (lw_batch_arguments){.parameters = problem->parameters};
    for (int i = 0; i < design->operand_count; i++) {
        const lw_view *view =
            lw_find_view(problem, design->roles[i].slot, design->roles[i].is_result);
        if (view) batch->operands[i] = describe(problem, view, grouped);
    }
    return divide_work(problem, design, grouped, enough_blocks, batch);
}

_Static_assert(sizeof(lw_design) <= LW_MAX_SETTINGS * sizeof(int64_t), "too many settings");

static lw_program program_for(const lw_design *design) {
    return (lw_program){.file = "cuda/batch/batch.cu",
                        .entry = "lw_batch",
                        .settings = (const int64_t *)design,
                        .setting_count = sizeof *design / sizeof(int64_t)};
}

static bool has_nothing_to_do(const lw_problem *problem) {
    return problem->count == 0 || (problem->flags & LW_PLAN_ONLY);
}

/* `batch` is the start of the kernel's arguments. */
static int launch(const lw_cuda_call *call, const lw_design *design, lw_launch shape,
                  size_t workspace_bytes, lw_batch_arguments *batch) {
    lw_program program = program_for(design);
    lw_cuda_workspace workspace;
    int status = lw_cuda_acquire_workspace(call, workspace_bytes, &workspace);
    if (status) return status;
    batch->workspace = workspace.memory;
    status = lw_cuda_launch(call, &program, shape, batch);
    lw_cuda_release_workspace(call, &workspace);
    return status;
}

static int run_on_chip(const lw_cuda_call *call, const lw_problem *problem,
                       const lw_design *design) {
    lw_batch_arguments batch;
    int64_t enough = call->device->multiprocessors * LW_GPU_BLOCKS_TO_FILL, n = problem->sizes.n;
    int64_t blocks = problem->count ? fill_arguments(problem, design, enough, &batch) : 0;
    size_t bytes = design->outside == LW_ROOM_IN_WORKSPACE
                       ? lw_bytes(blocks, design->group * n * n * lw_itemsize(problem->dtype))
                       : 0;
    lw_cuda_record_plan(call, LW_KERNEL, bytes);
    if (has_nothing_to_do(problem)) return 0;
    if (blocks > INT32_MAX)
        return lw_fail(LW_ERROR_SHAPE, call->name, "the batch is too large for one launch");
    return launch(call, design, (lw_launch){blocks, design->threads, design->layout.bytes}, bytes,
                  &batch);
}

/* As many blocks as the workspace has room for take the batch in turns. */
static int run_in_workspace(const lw_cuda_call *call, const lw_problem *problem,
                            const lw_design *design) {
    lw_global_arguments arguments = {.layout = design->layout};
    int64_t blocks = lw_min(lw_max(LW_GPU_WORKSPACE_BYTES / design->layout.bytes, 1),
                            call->device->multiprocessors * LW_GPU_GLOBAL_BLOCKS);
    if (problem->count)
        arguments.blocks = fill_arguments(problem, design, blocks, &arguments.batch);
    blocks = lw_min(blocks, arguments.blocks);
    size_t bytes = lw_bytes(blocks, design->layout.bytes);
    lw_cuda_record_plan(call, LW_KERNEL, bytes);
    if (has_nothing_to_do(problem)) return 0;

    lw_design any_size = *design;
    any_size.layout = (lw_block_layout){0};
    any_size.threads = any_size.team = LW_GPU_GLOBAL_THREADS;
    return launch(call, &any_size, (lw_launch){blocks, design->threads, 0}, bytes,
                  &arguments.batch);
}

int lw_cuda_run_kernels(const lw_cuda_call *call, const lw_problem *problem,
                        const lw_design *design) {
    return (design->tier == LW_TIER_GLOBAL ? run_in_workspace : run_on_chip)(call, problem, design);
}
