/* A checked call, in the form that engines take. */
#pragma once

#include "base/fast_paths.h"
#include "base/numbers.h"
#include "kernels/common/options.h"
#include "primitives.h"

/* A flag for our own bindings: single-precision operands are computed in double. */
enum { LW_IN_DOUBLE = 1 << 29 };

/* The entries of an input that carry meaning. Triangles include the diagonal. */
typedef enum lw_part { LW_PART_ALL, LW_PART_LOWER, LW_PART_UPPER } lw_part;

/* One operand as a batch of matrices; a vector is a column. Strides are in bytes, multiples of
 * the size of a real part, and 0 along an axis of length 1. */
typedef struct lw_view {
    char *data;
    int64_t rows, cols;
    int64_t row_stride, col_stride;
    int64_t batch_strides[LW_MAX_DIMS];
    uint8_t dtype;
    uint8_t slot;
    uint8_t part;
    bool is_result;
    bool conjugated; /* memory holds the conjugate of the slot; never set on a real view */
    int8_t bias;     /* memory holds the slot's integer plus this */
} lw_view;

typedef struct lw_problem {
    const char *name; /* the routine that the caller named, for messages */
    lw_primitive_id primitive;
    lw_dtype dtype; /* of the arithmetic, which may be wider than the views */
    lw_sizes sizes;
    uint32_t flags;           /* the caller's, for the path, LW_NO_COPY and LW_PLAN_ONLY */
    uint32_t options;         /* LW_OPTION_* */
    lw_parameters parameters; /* with defaults resolved */

    /* Batch axes are merged where the strides allow, and there is always at least one. Those
     * along which the factor stage's inputs repeat come last. */
    int batch_rank;
    int64_t batch_shape[LW_MAX_DIMS];
    int64_t count;

    /* Only the operands that are present. `info`, if wanted, is the result in LW_SLOT_INFO. */
    int view_count;
    lw_view views[LW_MAX_OPERANDS];
} lw_problem;

/* The view is constant if the problem is. */
#define FOR_VIEWS(view, problem)                                                                   \
    for (__typeof__(&(problem)->views[0]) view = (problem)->views;                                 \
         view < (problem)->views + (problem)->view_count; view++)

/* Whether an operand's entries must be converted to and from the type of the arithmetic. */
static inline bool lw_is_converted(const lw_problem *problem, const lw_view *view) {
    return lw_real_dtype(view->dtype) != lw_real_dtype(problem->dtype);
}

/* Whether whoever loads this triangle is to fill in the other. */
static inline bool lw_is_mirrored(const lw_problem *problem, const lw_view *view) {
    return (problem->options & LW_OPTION_MIRROR) && view->part == LW_PART_LOWER;
}

static inline void lw_transpose(lw_view *view) {
    int64_t rows = view->rows, row_stride = view->row_stride;
    view->rows = view->cols;
    view->row_stride = view->col_stride;
    view->cols = rows;
    view->col_stride = row_stride;
    if (view->part != LW_PART_ALL) view->part = LW_PART_LOWER + LW_PART_UPPER - view->part;
}

static inline void lw_conjugate(lw_view *view) { view->conjugated ^= lw_is_complex(view->dtype); }

static inline const lw_view *lw_find_view(const lw_problem *problem, lw_slot slot, bool is_result) {
    for (int i = 0; i < problem->view_count; i++)
        if (problem->views[i].slot == slot && problem->views[i].is_result == is_result)
            return &problem->views[i];
    return NULL;
}

/* Null when the operand is absent. */
static inline const lw_view *lw_input(const lw_problem *problem, lw_slot slot) {
    return lw_find_view(problem, slot, false);
}

static inline const lw_view *lw_result(const lw_problem *problem, lw_slot slot) {
    return lw_find_view(problem, slot, true);
}

/* Where matrix `item` of the batch starts. */
static inline char *lw_item_data(const lw_problem *problem, const lw_view *view, int64_t item) {
    int64_t offset = 0;
    for (int axis = problem->batch_rank - 1; axis > 0; axis--) {
        offset += item % problem->batch_shape[axis] * view->batch_strides[axis];
        item /= problem->batch_shape[axis];
    }
    return view->data + offset + item * view->batch_strides[0];
}

/* How many consecutive matrices have the same inputs to the factor stage. */
int64_t lw_shared_factor_run(const lw_problem *problem);

/* Roughly the multiply-adds and element moves in one matrix. */
double lw_item_work(const lw_problem *problem);

static inline bool lw_has_trait(const lw_problem *problem, lw_trait trait) {
    return lw_primitives[problem->primitive].traits & trait;
}

static inline bool lw_has_slot(const lw_problem *problem, lw_slot slot) {
    return *lw_primitives[problem->primitive].slots[slot];
}

/* Whether there is an apply stage. */
static inline bool lw_has_panels(const lw_problem *problem) {
    return lw_has_slot(problem, LW_SLOT_B);
}

/* A product of two operands, whose columns are panels. */
static inline bool lw_is_general_product(const lw_problem *problem) {
    return lw_has_trait(problem, LW_MULTIPLIES) && lw_has_panels(problem);
}

/* The engines compute every eigenpair. Counted from 0, this is the first that is stored. */
static inline int64_t lw_first_wanted(const lw_problem *problem) {
    return problem->options & LW_OPTION_SUBSET ? problem->parameters.integers[LW_IL] - 1 : 0;
}

/* Whether a view is a result that takes only those from its slot. */
static inline bool lw_takes_subset(const lw_problem *problem, const lw_view *view) {
    return (problem->options & LW_OPTION_SUBSET) && view->is_result && view->slot != LW_SLOT_INFO;
}

/* With an empty A only the kernels know the answers (a determinant of 1, an identity Q), so they
 * serve every path. */
static inline bool lw_is_degenerate(const lw_problem *problem) {
    return problem->sizes.m == 0 || problem->sizes.n == 0;
}

/* Whether a matrix with this info gets NaN, identity pivots and rank 0 for its results. */
static inline bool lw_voids_results(const lw_problem *problem, int32_t info) {
    bool keeps_factors =
        lw_has_trait(problem, LW_KEEPS_FACTORS) && !(problem->options & LW_OPTION_NO_PIVOT);
    return info < 0 || (info > 0 && !keeps_factors);
}

/* Each device chooses a path, records its plan and, unless LW_PLAN_ONLY is set, runs it. The
 * context is never null here, and the batch may be empty. */
int lw_cpu_run(lw_context *context, const lw_problem *problem);
int lw_cuda_run(lw_context *context, const lw_problem *problem);
