/* A group is as many matrices as there are lanes, with its slots laid out in cells: one real part
 * or integer of each matrix, side by side. This is how the engine and the kernels meet. */
#pragma once

#include "arena.h"
#include "problem.h"

#define LW_MAX_FIXED_SIZE 8

typedef struct lw_layout {
    int64_t offsets[LW_SLOT_COUNT];   /* in cells */
    int64_t row_steps[LW_SLOT_COUNT]; /* in elements; slots are row-major */
    int64_t cells;
} lw_layout;

/* Slots that grow with the panel come last, so kernels of fixed size know where the others are. */
static inline __attribute__((always_inline)) void lw_lay_out(lw_layout *layout, lw_primitive_id id,
                                                             lw_sizes sizes, bool is_complex) {
    static const uint8_t order[LW_SLOT_COUNT] = {
        LW_SLOT_A, LW_SLOT_U,     LW_SLOT_V,     LW_SLOT_TAU, LW_SLOT_WORK,
        LW_SLOT_D, LW_SLOT_REALS, LW_SLOT_SCALE, LW_SLOT_PIV, LW_SLOT_INFO,
        LW_SLOT_E, LW_SLOT_B,     LW_SLOT_C};
    size_t cells = 0;
#pragma GCC unroll 16
    for (int i = 0; i < LW_SLOT_COUNT; i++) {
        int slot = order[i];
        const char *shape = lw_primitives[id].slots[slot];
        int64_t step = lw_extent(shape[1], sizes);
        /* An odd step keeps a column from falling into a few cache sets. */
        if (step > LW_MAX_FIXED_SIZE) step |= 1;
        layout->offsets[slot] = (int64_t)cells;
        layout->row_steps[slot] = step;
        size_t parts = is_complex && slot < LW_SLOT_D ? 2 : 1;
        if (shape[0]) cells += lw_bytes((size_t)lw_extent(shape[0], sizes), (size_t)step * parts);
    }
    layout->cells = (int64_t)lw_bytes(cells, 1);
}

/* Consecutive groups, which go through each step together. */
typedef struct lw_tile {
    const lw_problem *problem;
    const lw_layout *layout;
    void *cells;
    int groups;
    int64_t panel_cols;
} lw_tile;

typedef struct lw_stages {
    bool (*factor)(const lw_tile *tile); /* fills LW_SLOT_INFO, and tells whether any is not 0 */
    void (*apply)(const lw_tile *tile);
} lw_stages;

/* Moves an operand between its slot and the matrices that start at `items`, one for each lane. */
typedef void lw_mover(const lw_tile *tile, const lw_view *view, char *const *items);

/* One build of the kernels: an instruction set, a vector width and a dtype. */
typedef struct lw_kernels {
    int lanes;
    lw_mover *pack, *unpack;
    lw_stages stages[LW_PRIMITIVE_COUNT];
    /* Null, or by primitive and order: unrolled stages for square matrices with k == n. */
    const lw_stages (*fixed)[LW_MAX_FIXED_SIZE + 1];
} lw_kernels;

/* For the best instruction set that the machine has and LAPACKWRAP_SIMD allows. */
const lw_kernels *lw_kernels_for(lw_dtype dtype, bool one_lane);

#define LW_JOIN_(a, b) a##_##b
#define LW_JOIN(a, b) LW_JOIN_(a, b)
/* The name of something in the build being compiled. */
#define LW_BUILT(name) LW_JOIN(LW_JOIN(lw, LW_BUILD), name)
