#include "design.h"

#include <math.h>
#include <stdlib.h>

#include "base/arena.h"
#include "cuda/bindings.h"
#include "cuda/thresholds.h"

#define WARP 32
/* Left for the reductions of a block. */
#define RESERVED_SHARED_BYTES 1024

static _Thread_local lw_gpu_step forced;
static _Thread_local int forced_threads;

void lw_private_cuda_force_design(int32_t tier, int32_t team, int32_t threads) {
    forced = (lw_gpu_step){.tier = tier, .team = team};
    forced_threads = threads;
}

bool lw_cuda_design_is_forced(void) { return forced.tier; }

int64_t lw_cuda_order(const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    if (lw_has_trait(problem, LW_TAKES_BANDS)) return sizes.n;
    double m = sizes.m, n = sizes.n, area = m * fmax(n, sizes.k);
    if (lw_has_trait(problem, LW_MIRRORS)) area = m * fmax(m, n);
    if (lw_is_general_product(problem)) area = fmax(area, fmax(m, n) * sizes.nrhs);
    return (int64_t)fmin(ceil(sqrt(area)), INT32_MAX);
}

static bool has_partial_range(const lw_problem *problem) {
    return lw_has_trait(problem, LW_TAKES_RANGE) &&
           (problem->parameters.integers[LW_ILO] != 1 ||
            problem->parameters.integers[LW_IHI] != problem->sizes.n);
}

/* A thread has registers for a matrix of its step's order, and for a narrow panel beside it. */
static bool suits_registers(const lw_problem *problem, int64_t order) {
    lw_sizes sizes = problem->sizes;
    int64_t beside =
        lw_input(problem, LW_SLOT_V) ? sizes.n : lw_min(sizes.nrhs, LW_GPU_NARROW_PANEL);
    int64_t entries = sizes.m * sizes.n + lw_max(sizes.m, sizes.n) * beside;
    return entries <= order * (order + LW_GPU_NARROW_PANEL) && !has_partial_range(problem) &&
           !(problem->options & LW_OPTION_SORT);
}

static lw_gpu_step look_up(lw_family family, const lw_problem *problem) {
    int64_t order = lw_cuda_order(problem);
    const lw_gpu_step *step = lw_gpu_steps[family][problem->dtype - LW_FLOAT32];
    while (step->up_to && step->up_to < order)
        step++;
    if (step->tier == LW_TIER_REGISTERS && !suits_registers(problem, step->up_to)) step++;
    return *step;
}

/* Few long bands fit on a multiprocessor, so threads are free to share all but the recurrences. */
static int band_team(const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    if (sizes.k > LW_GPU_LONE_DIAGONALS)
        return lw_power_of_two_above(
            lw_min(lw_max(lw_ceil_div(sizes.k, 2), LW_GPU_BAND_TEAM), WARP));
    int64_t bytes = sizes.n * sizes.k * lw_itemsize(problem->dtype);
    return lw_power_of_two_above(lw_min(bytes / LW_GPU_BAND_BYTES_PER_THREAD, LW_GPU_BAND_TEAM));
}

static lw_gpu_step choose_step(const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    /* Empty problems do not deserve a kernel for each size. */
    if (lw_is_degenerate(problem) || (lw_has_panels(problem) && !sizes.nrhs))
        return (lw_gpu_step){.tier = LW_TIER_GLOBAL};
    if (forced.tier) return forced;

    lw_family family = lw_primitives[problem->primitive].family;
    if (family == LW_FAMILY_SOLVE &&
        (sizes.nrhs > LW_GPU_NARROW_PANEL || (problem->options & LW_OPTION_NO_PIVOT) ||
         lw_shared_factor_run(problem) > 1))
        family = LW_FAMILY_ELIMINATION;
    lw_gpu_step step = look_up(family, problem);
    if (lw_has_trait(problem, LW_HAS_WIDTH)) step.team = band_team(problem);
    /* Many right-hand sides give a small matrix work for more threads. */
    if (family != LW_FAMILY_PRODUCT && sizes.nrhs > 2 * LW_GPU_NARROW_PANEL) {
        step.tier = LW_TIER_SHARED;
        step.team = lw_max(step.team, lw_power_of_two_above(lw_min(sizes.nrhs / 2, WARP)));
    }
    if (step.tier == LW_TIER_ROWS && !lw_takes(LW_FAST_IN_REGISTERS)) step.tier = LW_TIER_SHARED;
    return step;
}

/* Whether loading or storing an operand needs the slot. */
static bool is_staged(const lw_design *design, int slot) {
    if (slot == LW_SLOT_E && (design->traits & LW_HAS_PAIRS)) return true;
    for (int i = 0; i < design->operand_count; i++)
        if (design->roles[i].slot == slot) return true;
    return false;
}

/* A team can form one set of vectors over the reflectors that they come from, and so leaves room on
 * the chip for more matrices. Jacobi's method then keeps its own in a result, which this finds. */
static int find_outside_room(const lw_problem *problem) {
    if (!lw_primitives[problem->primitive].vectors_over_a || problem->sizes.m != problem->sizes.n)
        return -1;
    if ((problem->options & LW_OPTION_SUBSET) && problem->sizes.k) return LW_ROOM_IN_WORKSPACE;
    int64_t size = lw_itemsize(problem->dtype), n = problem->sizes.n;
    for (int i = 0; i < problem->view_count; i++) {
        const lw_view *view = &problem->views[i];
        bool holds_vectors = view->slot == LW_SLOT_U || view->slot == LW_SLOT_V;
        bool has_short_steps = (llabs(view->row_stride) + llabs(view->col_stride)) * n <= INT32_MAX;
        if (view->is_result && holds_vectors && !lw_is_converted(problem, view) &&
            !((view->row_stride | view->col_stride) % size) && has_short_steps)
            return i;
    }
    return -1;
}

static bool takes_over_a(const lw_design *design, int slot) {
    return design->outside >= 0 && slot == design->vectors;
}

/* With an odd row step, and an odd number of teams' widths from one matrix to the next, the threads
 * of a warp meet in no bank of shared memory, whether they go along rows or down columns. The real
 * slots are mostly for each team's leader, who takes a pair of entries at most. */
static void lay_out(lw_design *design, lw_sizes sizes) {
    bool is_narrow = (design->traits & LW_HAS_WIDTH) && sizes.k <= LW_GPU_LONE_DIAGONALS;
    bool is_padded = design->tier != LW_TIER_GLOBAL && design->team > 1 && !is_narrow;
    size_t bytes = 0;
    for (int slot = 0; slot < LW_SLOT_COUNT; slot++) {
        const char *shape = lw_primitives[design->primitive].slots[slot];
        if (!*shape) continue;
        if (takes_over_a(design, slot)) {
            design->layout.regions[slot] = design->layout.regions[LW_SLOT_A];
            continue;
        }
        lw_slot_region region = {.rows = lw_extent(shape[0], sizes),
                                 .cols = lw_extent(shape[1], sizes)};
        region.row_step = region.cols | (is_padded && slot <= LW_SLOT_V && region.cols);
        if (design->tier != LW_TIER_REGISTERS || is_staged(design, slot))
            region.matrix_step = lw_bytes(region.rows, region.row_step);
        if (region.matrix_step && design->group > 1) {
            int64_t unit = design->team < WARP && region.matrix_step > 1 ? design->team : 1;
            if (lw_slot_is_real(slot)) unit = lw_min(unit, 2);
            region.matrix_step = (lw_ceil_div(region.matrix_step, unit) | 1) * unit;
        }
        region.offset = bytes;
        int dtype = lw_slot_is_integer(slot) ? LW_INT32
                    : lw_slot_is_real(slot)  ? lw_real_dtype(design->dtype)
                                             : design->dtype;
        size_t size = lw_bytes(region.matrix_step, design->group * lw_itemsize(dtype));
        bytes = lw_bytes(bytes + (size + 15) / 16 * 16, 1);
        design->layout.regions[slot] = region;
    }
    design->layout.bytes = bytes;
}

static int64_t widest_panel(const lw_design *design, const lw_problem *problem) {
    if (lw_is_general_product(problem)) {
        int64_t cols = problem->sizes.nrhs;
        return cols <= LW_GPU_WHOLE_PANEL ? cols : LW_GPU_WIDE_PANEL;
    }
    if (design->tier == LW_TIER_REGISTERS) return lw_min(problem->sizes.nrhs, LW_GPU_NARROW_PANEL);
    return lw_min(problem->sizes.nrhs, lw_min(lw_max(2 * design->team, 8), LW_GPU_WIDE_PANEL));
}

/* Takes fewer matrices, then fewer right-hand sides, until a block fits in shared memory. */
static bool fit_on_chip(const lw_cuda_device *device, const lw_problem *problem,
                        lw_design *design) {
    int64_t limit = device->shared_per_block - RESERVED_SHARED_BYTES;
    /* While one block computes, others should be loading. */
    int64_t fair_share = device->shared_per_multiprocessor / LW_GPU_BLOCKS_ABREAST;
    int64_t threads = forced_threads ? forced_threads : LW_GPU_THREADS;
    /* Teams in the row tier exchange values across whole warps. */
    int64_t fewest = design->tier == LW_TIER_ROWS ? lw_ceil_div(WARP, design->team) : 1;
    lw_sizes sizes = problem->sizes;
    /* A few large blocks of these would leave much of the shared memory unused. */
    bool is_wide_band = (design->traits & LW_HAS_WIDTH) && sizes.k > LW_GPU_LONE_DIAGONALS;
    sizes.nrhs = widest_panel(design, problem);
    design->group = design->team > WARP ? 1 : threads / design->team;
    for (;;) {
        design->threads = lw_max(design->group * design->team, WARP);
        lay_out(design, sizes);
        if (design->layout.bytes <= (design->threads > WARP || is_wide_band ? fair_share : limit))
            return true;
        if (design->group > fewest)
            design->group /= 2;
        else if (design->layout.bytes <= limit)
            return true;
        else if (sizes.nrhs > 8)
            sizes.nrhs /= 2;
        else
            return false;
    }
}

static void move_off_chip(const lw_problem *problem, lw_design *design) {
    lw_sizes sizes = problem->sizes;
    int64_t longest = lw_max(
        lw_has_trait(problem, LW_TAKES_BANDS) ? sizes.k / 2 : lw_max(sizes.m, sizes.n), WARP);
    design->tier = LW_TIER_GLOBAL;
    design->group = 1;
    design->outside = -1;
    design->threads = design->team = lw_power_of_two_above(lw_min(longest, LW_GPU_GLOBAL_THREADS));
    sizes.nrhs = lw_min(sizes.nrhs, LW_GPU_WIDE_PANEL);
    lay_out(design, sizes);
    design->layout.bytes = lw_align(design->layout.bytes);
    design->has_long_indices = design->layout.bytes > INT32_MAX;
}

/* Addresses are then mostly constants, which matters where a matrix takes few instructions. */
static bool is_dense(const lw_problem *problem, const lw_design *design) {
    for (const lw_view *view = problem->views; view < problem->views + problem->view_count;
         view++) {
        const lw_slot_region *region = &design->layout.regions[view->slot];
        int64_t size = lw_itemsize(view->dtype);
        if (view->rows != region->rows || view->cols != region->cols || view->conjugated ||
            (uintptr_t)view->data % size || (view->cols > 1 && view->col_stride != size) ||
            (view->rows > 1 && view->row_stride != view->cols * size) ||
            (problem->count > 1 && view->batch_strides[0] != view->rows * view->cols * size))
            return false;
    }
    return problem->batch_rank == 1;
}

static int triangle_of(const lw_view *view) {
    return view->is_result ? 0 : (view->part == LW_PART_LOWER) - (view->part == LW_PART_UPPER);
}

void lw_cuda_design(const lw_cuda_device *device, const lw_problem *problem, lw_design *design) {
    lw_gpu_step step = choose_step(problem);
    *design = (lw_design){.primitive = problem->primitive,
                          .traits = lw_primitives[problem->primitive].traits,
                          .dtype = problem->dtype,
                          .options = problem->options & ~LW_OPTION_QR_ITERATION,
                          .tier = step.tier,
                          .team = step.team,
                          .vectors = lw_primitives[problem->primitive].vectors_over_a,
                          .outside = step.team > 1 ? find_outside_room(problem) : -1,
                          .layout.n = problem->sizes.n};
    for (const lw_view *view = problem->views; view < problem->views + problem->view_count; view++)
        if (view->slot != LW_SLOT_INFO)
            design->roles[design->operand_count++] =
                (lw_role){view->slot, view->is_result, view->dtype, triangle_of(view)};
    design->roles[design->operand_count++] = (lw_role){LW_SLOT_INFO, true, LW_INT32, 0};
    if (step.tier == LW_TIER_GLOBAL || !fit_on_chip(device, problem, design))
        move_off_chip(problem, design);
    else
        design->is_dense = is_dense(problem, design);
}
