/* Includes the kernels. Their seldom steps would be most of the code if unrolled, so kernels of
 * fixed size borrow those of any size. They pass copies, since an array whose address has left the
 * function cannot live in registers. */
#pragma once

#include "cpu/lanes/group.h"

struct matrix;
struct extremes;

/* clang-format off */
#define SELDOM_STEPS(X)                                                                            \
    X(struct extremes, widen_extremes, struct extremes, struct matrix, int)                        \
    X(integer, find_lost_pivot, lw_factors, struct matrix, void *)                                 \
    X(mask, has_hidden_dependence, lw_factors, struct matrix, void *)                              \
    X(integer, find_lost_block, struct matrix, const integer *, void *, bool)                      \
    X(mask, balance_rows, struct matrix, mask, real *, real *)                                     \
    X(integer, orthogonalize_columns, struct matrix, struct matrix, mask, real *)
/* clang-format on */

#if LW_FIXED_SIZE
#define SELDOM(step) step##_on_copy
#define DECLARE_ON_COPY(type, step, ...) LW_INLINE type SELDOM(step)(__VA_ARGS__);
SELDOM_STEPS(DECLARE_ON_COPY)
#endif

#include "kernels/kernels.h"

typedef struct seldom_steps {
    __typeof__(widen_extremes) *widen_extremes;
    __typeof__(find_lost_pivot) *find_lost_pivot;
    __typeof__(has_hidden_dependence) *has_hidden_dependence;
    __typeof__(find_lost_block) *find_lost_block;
    __typeof__(balance_rows) *balance_rows;
    __typeof__(orthogonalize_columns) *orthogonalize_columns;
    void (*refine_from_ports)(const lw_ports *ports, int64_t group, int64_t col, const slots *s);
} seldom_steps;

extern __attribute__((visibility("hidden"))) const seldom_steps LW_BUILT(seldom);

#if LW_FIXED_SIZE
enum { MOST = LW_MAX_FIXED_SIZE };

LW_INLINE void copy_entries(matrix to, matrix from) {
    FOR (i, 0, from.rows)
        FOR (j, 0, from.cols)
            AT(to, i, j) = AT(from, i, j);
}

LW_INLINE matrix copy_of(matrix a, scalar *room) {
    matrix copy = make_matrix(room, a.rows, a.cols, a.cols, 1);
    copy_entries(copy, a);
    return copy;
}

LW_INLINE extremes widen_extremes_on_copy(extremes found, matrix a, int which) {
    scalar room[MOST * MOST];
    return LW_BUILT(seldom).widen_extremes(found, copy_of(a, room), which);
}

LW_INLINE integer find_lost_pivot_on_copy(lw_factors kind, matrix factors, void *work) {
    scalar room[MOST * MOST], own_work[2 * MOST];
    return (void)work, LW_BUILT(seldom).find_lost_pivot(kind, copy_of(factors, room), own_work);
}

LW_INLINE mask has_hidden_dependence_on_copy(lw_factors kind, matrix factors, void *work) {
    scalar room[MOST * MOST], own_work[2 * MOST];
    return (void)work,
           LW_BUILT(seldom).has_hidden_dependence(kind, copy_of(factors, room), own_work);
}

LW_INLINE integer find_lost_block_on_copy(matrix a, const integer *piv, void *work,
                                          bool is_hermitian) {
    scalar room[MOST * MOST], own_work[2 * MOST];
    integer pivots[MOST];
    FOR (k, 0, a.rows)
        pivots[k] = piv[k];
    return (void)work,
           LW_BUILT(seldom).find_lost_block(copy_of(a, room), pivots, own_work, is_hermitian);
}

LW_INLINE mask balance_rows_on_copy(matrix a, mask may_differ, real *factors, real *work) {
    scalar room[MOST * MOST];
    real found[5 * MOST];
    mask scales = LW_BUILT(seldom).balance_rows(copy_of(a, room), may_differ, found, found + MOST);
    FOR (i, 0, a.rows)
        factors[i] = found[i];
    copy_entries(a, make_matrix(room, a.rows, a.cols, a.cols, 1));
    return (void)work, scales;
}

LW_INLINE integer orthogonalize_columns_on_copy(matrix a, matrix v, mask is_graded, real *work) {
    scalar room[2][MOST * MOST];
    real lengths[MOST];
    matrix copy = copy_of(a, room[0]), turns = make_matrix(room[1], v.rows, v.cols, v.cols, 1);
    integer info = LW_BUILT(seldom).orthogonalize_columns(copy, turns, is_graded, lengths);
    copy_entries(a, copy);
    copy_entries(v, turns);
    return (void)work, info;
}
#endif
