/* A group is as many matrices as there are lanes, with its slots laid out in cells: one real part
 * or integer of each matrix, side by side. This is how the engine and the kernels meet. */
#pragma once

#include "base/arena.h"
#include "plan/problem.h"

#define LW_MAX_FIXED_SIZE 8
#define LW_UNROLLED_GEEV_ORDER 3 /* the next would take twice the code, and gain less */
#define LW_SHORT_COLUMN_ROWS 16
#define LW_MOST_LANES 16
#define LW_WIDTHS 3
#define LW_CACHE_LINE_BYTES 64

/* Slots are row-major. Offsets count cells. */
typedef struct lw_layout {
    int64_t offsets[LW_SLOT_COUNT], rows[LW_SLOT_COUNT], cols[LW_SLOT_COUNT];
    int64_t cells;
} lw_layout;

/* In elements. An odd step keeps a column from falling into a few cache sets. */
static inline int64_t lw_row_step(const lw_layout *layout, int slot) {
    return layout->cols[slot] | (layout->cols[slot] > LW_MAX_FIXED_SIZE);
}

static inline __attribute__((always_inline)) void lw_lay_out(lw_layout *layout, lw_primitive_id id,
                                                             lw_sizes sizes, bool is_complex) {
    size_t cells = 0;
#pragma GCC unroll 16
    for (int slot = 0; slot < LW_SLOT_COUNT; slot++) {
        const char *shape = lw_primitives[id].slots[slot];
        layout->offsets[slot] = (int64_t)cells;
        layout->rows[slot] = layout->cols[slot] = 0;
        if (!shape[0]) continue;
        layout->rows[slot] = lw_extent(shape[0], sizes);
        layout->cols[slot] = lw_extent(shape[1], sizes);
        size_t parts = is_complex && slot < LW_SLOT_D ? 2 : 1;
        cells += lw_bytes((size_t)layout->rows[slot], (size_t)lw_row_step(layout, slot) * parts);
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

/* Where a ported kernel finds an operand. Strides are in bytes. */
typedef struct lw_port {
    char *data;
    int64_t group_stride;
    /* Either each lane's matrix is dense, at lane_stride from the last, or each element is in cells
     * already, as in a slot, a batch-last array or a lone matrix. */
    bool is_dense;
    bool is_by_columns; /* which only a dense square factor of a product may be */
    int8_t bias;        /* of dense pivots */
    int64_t lane_stride, row_stride, col_stride;
} lw_port;

typedef struct lw_ports {
    lw_port inputs[LW_SLOT_COUNT], results[LW_SLOT_COUNT];
} lw_ports;

/* Both stages for a range of groups of square matrices with k == n; a result V's port is that of
 * its transpose. Of the problem it reads only the options, n, nrhs and the scalars. Tells whether
 * any info is not 0. */
typedef bool lw_ported_kernel(const lw_problem *problem, const lw_ports *ports, int64_t begin,
                              int64_t end);

/* One matrix, with steps that count its elements. */
typedef struct lw_strided {
    void *data;
    int64_t rows, cols, row_step, col_step;
} lw_strided;

/* See along_rows.h. It uses up its operands. */
struct lw_row_operands;
typedef void lw_row_product(struct lw_row_operands *operands);

/* One build of the kernels: an instruction set, a vector width and a dtype. */
typedef struct lw_kernels {
    int lanes;
    lw_mover *pack, *unpack;
    lw_stages stages[LW_PRIMITIVE_COUNT];
    /* The stage of kernels/refinement.h for one group. `given` is one group with its inputs. */
    bool (*needs_refinement)(const lw_tile *tile, int group);
    void (*refine)(const lw_tile *tile, int group, const lw_tile *given);
    lw_stages short_gesv;    /* for short columns, pivoting and one right-hand side, or null */
    lw_stages unrolled_geev; /* for that order and no left vectors, or null */
    lw_ported_kernel *const (*fixed)[LW_MAX_FIXED_SIZE + 1]; /* by primitive and order, or null */

    /* One group of any order, on the stack, or null. */
    lw_ported_kernel *lone[LW_PRIMITIVE_COUNT];
    /* Only with one lane: steps of kernels/, for OpenBLAS's adapters. */
    int (*examine_factors)(lw_factors kind, lw_strided factors, void *work, bool grows);
    int (*clear_lost_block)(lw_strided factors, int options, void *piv, void *work);
    bool (*balance_rows)(lw_strided a, void *factors, void *work);
    int (*balance_column)(lw_strided b, const void *row_factors);
    void (*multiply_pivots)(lw_strided pivots, int sign, int64_t exponent, void *value,
                            void *logarithm);
    bool (*balance_band)(lw_strided a, int64_t below, int64_t above, void *factors, void *work);
    int (*find_singular_band_pivot)(lw_strided factors, int64_t below, int64_t above,
                                    const void *distances, void *work);
    int (*find_indefinite_minor)(lw_strided factor, int64_t width, void *diagonal);
    bool (*is_graded)(lw_strided a, bool is_hermitian);
    int (*diagonalize)(lw_strided a, void *values, lw_strided u, void *work);
    lw_row_product *multiply_rows, *multiply_columns; /* the second only if real */
} lw_kernels;

static inline lw_ported_kernel *lw_find_fixed(const lw_kernels *kernels, int primitive, int64_t n) {
    if (!kernels->fixed || (uint64_t)n > LW_MAX_FIXED_SIZE) return NULL;
    return kernels->fixed[primitive][n] && lw_takes(LW_FAST_UNROLLED) ? kernels->fixed[primitive][n]
                                                                      : NULL;
}

/* Of the best instruction set that the machine has and LAPACKWRAP_SIMD allows, by dtype. */
extern __attribute__((visibility("hidden"))) struct lw_instruction_set {
    const char *name;
    const lw_kernels *const *one_lane;
    const lw_kernels *const *widths[LW_WIDTHS]; /* for products, from the widest vectors down */
} lw_chosen_set;

static inline const lw_kernels *lw_kernels_for(lw_dtype dtype, bool one_lane) {
    return (one_lane ? lw_chosen_set.one_lane : lw_chosen_set.widths[0])[dtype];
}

#define LW_JOIN_(a, b) a##_##b
#define LW_JOIN(a, b) LW_JOIN_(a, b)
/* The name of something in the build being compiled. */
#define LW_BUILT(name) LW_JOIN(LW_JOIN(lw, LW_BUILD), name)
