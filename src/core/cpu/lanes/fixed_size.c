/* The most used kernels again, unrolled for the smallest square matrices. */
#define LW_FIXED_SIZE 1
#include "stages.h"

LW_INLINE bool factor_tile(const lw_tile *tile, lw_primitive_id id, int n,
                           integer (*factor)(const slots *)) {
    lw_sizes sizes = {n, n, n, 1};
    lw_layout layout;
    lw_lay_out(&layout, id, sizes, LW_COMPLEX);
    return factor_groups(tile, id, sizes, &layout, factor);
}

/* A column at a time, in registers, so that one kernel serves any number of them. */
LW_INLINE void apply_tile(const lw_tile *tile, lw_primitive_id id, int n,
                          void (*apply)(const slots *)) {
    lw_sizes sizes = {n, n, n, 1};
    lw_layout layout;
    lw_lay_out(&layout, id, sizes, LW_COMPLEX);
    bool has_product = id == LW_GEMM;
    for (int group = 0; group < tile->groups; group++) {
        real *cells = group_cells(tile, group);
        slots s = find_slots(tile->problem, id, sizes, &layout, cells);
        matrix b = slot_matrix(id, LW_SLOT_B, sizes, tile->layout, cells);
        matrix c = slot_matrix(id, LW_SLOT_C, sizes, tile->layout, cells);
        for (extent j = 0; j < tile->panel_cols; j++) {
            scalar b_column[LW_MAX_FIXED_SIZE], c_column[LW_MAX_FIXED_SIZE];
            real factor;
            s.b.data = b_column;
            s.c.data = c_column;
            s.e = &factor;
            TILE (i, n) {
                b_column[i] = AT(b, i, j);
                if (has_product) c_column[i] = AT(c, i, j);
            }
            apply(&s);
            TILE (i, n)
                AT(has_product ? c : b, i, j) = has_product ? c_column[i] : b_column[i];
        }
    }
}

/* clang-format off */
#define UP_TO_4(X, ID, name) X(ID, name, 2) X(ID, name, 3) X(ID, name, 4)
#if LW_COMPLEX
#  define UP_TO_8 UP_TO_4
#else
#  define UP_TO_8(X, ID, name) \
    UP_TO_4(X, ID, name) X(ID, name, 5) X(ID, name, 6) X(ID, name, 7) X(ID, name, 8)
#endif

#define KERNELS(FACTOR, BOTH)                                                                 \
    UP_TO_8(FACTOR, POTRF, potrf) UP_TO_8(BOTH, POSV, posv) UP_TO_8(BOTH, GESV, gesv)         \
    UP_TO_4(FACTOR, GETRF, getrf) UP_TO_4(FACTOR, INV, inv) UP_TO_4(FACTOR, DET, det)         \
    UP_TO_4(FACTOR, QR, qr) UP_TO_4(FACTOR, SYEVD, syevd) UP_TO_4(FACTOR, SVD, svd)           \
    UP_TO_4(BOTH, GEMM, gemm)

#define DEFINE_FACTOR(ID, name, n) static bool factor_##name##_##n(const lw_tile *tile) { \
    return factor_tile(tile, LW_##ID, n, name##_factor); }
#define DEFINE_BOTH(ID, name, n) DEFINE_FACTOR(ID, name, n) \
    static void apply_##name##_##n(const lw_tile *tile) { \
        apply_tile(tile, LW_##ID, n, name##_apply); }
KERNELS(DEFINE_FACTOR, DEFINE_BOTH)

#define LIST_FACTOR(ID, name, n) [LW_##ID][n] = {factor_##name##_##n, NULL},
#define LIST_BOTH(ID, name, n) [LW_##ID][n] = {factor_##name##_##n, apply_##name##_##n},

const lw_stages LW_BUILT(fixed)[LW_PRIMITIVE_COUNT][LW_MAX_FIXED_SIZE + 1] = {
    KERNELS(LIST_FACTOR, LIST_BOTH)};
/* clang-format on */
