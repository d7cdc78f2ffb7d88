/* The kernels with sizes known only at run time. */
#define LW_FIXED_SIZE 0
#include "stages.h"

#include "cpu/fast/ports.h"
#include "packing.h"
#ifdef LW_HAS_QUADS
#include "cpu/fast/down_columns.h"
#endif
/* With fewer than eight lanes, swapping rows in memory is cheap enough. */
#define HAS_SHORT_GESV (!LW_COMPLEX && LW_VECTOR_BYTES >= LW_BITS)
#if HAS_SHORT_GESV
#include "cpu/fast/short_columns.h"
#endif

__attribute__((noinline)) static void apply_tile(const lw_tile *tile,
                                                 void (*apply)(const slots *)) {
    slots s;
    describe_slots(tile, &s);
    for (int group = 0; group < tile->groups; group++) {
        place_slots(tile->layout, group_cells(tile, group), &s);
        apply(&s);
    }
}

LW_INLINE slots slots_of_group(const lw_tile *tile, int group) {
    slots s;
    describe_slots(tile, &s);
    place_slots(tile->layout, group_cells(tile, group), &s);
    return s;
}

static bool group_needs_refinement(const lw_tile *tile, int group) {
    slots s = slots_of_group(tile, group);
    return any(needs_refinement(&s, lw_has_trait(tile->problem, LW_HAS_WIDTH)));
}

static void refine_group(const lw_tile *tile, int group, const lw_tile *given) {
    slots s = slots_of_group(tile, group), inputs = slots_of_group(given, 0);
    refine(&s, &inputs, lw_has_trait(tile->problem, LW_HAS_WIDTH));
}

#if LW_VECTOR_BYTES == 0
LW_INLINE matrix as_matrix(lw_strided a) {
    return make_matrix(a.data, a.rows, a.cols, a.row_step, a.col_step);
}

static int examine_lone_factors(lw_factors kind, lw_strided factors, void *work, bool grows) {
    return (int)examine_factors(kind, as_matrix(factors), work, grows);
}

static int clear_lone_lost_block(lw_strided factors, int options, void *piv, void *work) {
    bool is_turned = options & LW_OPTION_UPPER;
    matrix a = is_turned ? mirrored(upside_down(as_matrix(factors))) : as_matrix(factors);
    admit_pivots(piv, a.rows, options);
    integer lost = clear_lost_block(a, find_lost_block(a, piv, work, is_hermitian_under(options)));
    return (int)(is_turned ? from_other_end(lost, a.rows) : lost);
}

static bool balance_lone_rows(lw_strided a, void *factors, void *work) {
    return balance_rows(as_matrix(a), true, factors, work);
}

static int balance_lone_column(lw_strided b, const void *row_factors) {
    real factor = 1;
    scale_rows_and_columns(as_matrix(b), row_factors, &factor);
    return (int)exponent_of(factor);
}

static void multiply_lone_pivots(lw_strided pivots, int sign, int64_t exponent, void *value,
                                 void *logarithm_of_size) {
    determinant det = {from_real(splat((number)sign)), splat_integer(exponent)};
    FOR (i, 0, pivots.rows)
        multiply_by_pivot(&det, AT(as_matrix(pivots), i, 0));
    *(scalar *)value = finish_determinant(det, logarithm_of_size);
}

static bool balance_lone_band(lw_strided a, int64_t below, int64_t above, void *factors,
                              void *work) {
    widths w = make_widths(below, above);
    return may_need_balance(measure_rows(as_matrix(a), w)) &&
           balance_band(as_matrix(a), w, true, factors, work);
}

static int find_lone_singular_band_pivot(lw_strided factors, int64_t below, int64_t above,
                                         const void *distances, void *work) {
    return (int)find_singular_band_pivot(as_matrix(factors), make_widths(below, above), distances,
                                         work);
}

static int find_lone_indefinite_minor(lw_strided factor, int64_t width, void *diagonal) {
    return (int)find_indefinite_minor(as_matrix(factor), width, true, diagonal);
}

static bool is_lone_graded(lw_strided a, bool is_hermitian) {
    return is_hermitian ? has_graded_diagonal(as_matrix(a)) : has_graded_lines(as_matrix(a));
}

static int diagonalize_lone(lw_strided a, void *values, lw_strided u, void *work) {
    integer info = iterate_jacobi(as_matrix(a), true, as_matrix(u), true, work);
    FOR (i, 0, a.rows)
        ((real *)values)[i] = re(AT(as_matrix(a), i, i));
    sort_spectrum(values, a.rows, false, as_matrix(u), no_columns(as_matrix(u)));
    return (int)info;
}
#endif

/* clang-format off */
#if LW_COMPLEX
#  define PRIMITIVES LW_STAGES_FOR_ANY_TYPE
#else
#  define PRIMITIVES LW_STAGES
#endif

#define DEFINE_FACTOR(ID, name) \
    static bool factor_##name(const lw_tile *tile) { return factor_tile(tile, name##_factor); }
#define DEFINE_BOTH(ID, name) DEFINE_FACTOR(ID, name) \
    static void apply_##name(const lw_tile *tile) { apply_tile(tile, name##_apply); }
PRIMITIVES(DEFINE_FACTOR, DEFINE_BOTH)
#if HAS_SHORT_GESV
DEFINE_BOTH(GESV, short_gesv)
#endif

#if LW_VECTOR_BYTES == 0
#  define LONE(CHOLESKY, X) \
    CHOLESKY(POTRF, potrf) CHOLESKY(POSV, posv) X(GESV, gesv) X(SYEVD, syevd) X(SVD, svd)
#elif LW_HAS_FIXED_SIZES && !LW_COMPLEX
#  define LONE(CHOLESKY, X) X(POTRF, potrf) X(DET, det) X(SLOGDET, slogdet)
#else
#  define LONE(CHOLESKY, X)
#endif
#define DEFINE_LONE(ID, name) DEFINE_PORTED(lone_##name, ID, name, (int)problem->sizes.n)
#ifndef LW_HAS_QUADS
#  define DEFINE_LONE_CHOLESKY DEFINE_LONE
#endif
#define LIST_LONE(ID, name) .lone[LW_##ID] = lone_##name,
LONE(DEFINE_LONE_CHOLESKY, DEFINE_LONE)

#define LIST_FACTOR(ID, name) [LW_##ID] = {factor_##name, NULL},
#define LIST_BOTH(ID, name) [LW_##ID] = {factor_##name, apply_##name},

#if LW_HAS_FIXED_SIZES
const seldom_steps LW_BUILT(seldom) = {widen_extremes, find_lost_pivot, has_hidden_dependence,
                                       find_lost_block, balance_rows, orthogonalize_columns,
                                       refine_from_ports};
#endif

extern lw_ported_kernel *const LW_BUILT(fixed)[LW_PRIMITIVE_COUNT][LW_MAX_FIXED_SIZE + 1];
bool LW_BUILT(unrolled_geev)(const lw_tile *tile);
lw_row_product LW_BUILT(multiply_rows), LW_BUILT(multiply_columns);

const lw_kernels LW_BUILT(kernels) = {
    .lanes = LANES,
    .pack = pack,
    .unpack = unpack,
    .stages = {PRIMITIVES(LIST_FACTOR, LIST_BOTH)},
    .needs_refinement = group_needs_refinement,
    .refine = refine_group,
#if HAS_SHORT_GESV
    .short_gesv = {factor_short_gesv, apply_short_gesv},
#endif
    LONE(LIST_LONE, LIST_LONE)
#if LW_VECTOR_BYTES == 0
    .examine_factors = examine_lone_factors,
    .clear_lost_block = clear_lone_lost_block,
    .balance_rows = balance_lone_rows,
    .balance_column = balance_lone_column,
    .multiply_pivots = multiply_lone_pivots,
    .balance_band = balance_lone_band,
    .find_singular_band_pivot = find_lone_singular_band_pivot,
    .find_indefinite_minor = find_lone_indefinite_minor,
    .is_graded = is_lone_graded,
    .diagonalize = diagonalize_lone,
#endif
    .multiply_rows = LW_BUILT(multiply_rows),
#if !LW_COMPLEX
    .multiply_columns = LW_BUILT(multiply_columns),
#endif
#if LW_HAS_FIXED_SIZES && LW_VECTOR_BYTES && !LW_COMPLEX
    .unrolled_geev = {LW_BUILT(unrolled_geev), NULL},
#endif
#if LW_HAS_FIXED_SIZES
    .fixed = LW_BUILT(fixed),
#endif
};
/* clang-format on */
