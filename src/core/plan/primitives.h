/* The problems that engines solve. Each public routine is one of these on suitable views.
 *
 * An engine loads inputs into slots, runs the factor stage, then for each panel of right-hand
 * sides loads B and C, runs the apply stage and stores them; it stores the other results last.
 * The table is in a header so that kernels of fixed size fold it into constants. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/common/options.h"
#include "lapackwrap.h"

/* Room for the routine that has most, info included. The build says when to raise it. */
enum { LW_MAX_OPERANDS = 7 };

/* Each kind is in the order of the routine's description. Numba's cached code holds this layout. */
typedef struct lw_parameters {
    lw_scalar scalars[LW_MAX_SCALARS];
    double reals[LW_MAX_REALS];
    int64_t integers[LW_MAX_INTEGERS];
} lw_parameters;

typedef enum lw_slot {
    /* Of the problem's type. B and C hold one panel of columns. */
    LW_SLOT_A,
    LW_SLOT_B,
    LW_SLOT_C,
    LW_SLOT_U,
    LW_SLOT_V,
    LW_SLOT_TAU,
    LW_SLOT_WORK,
    /* Real. */
    LW_SLOT_D,
    LW_SLOT_E,
    LW_SLOT_REALS,
    LW_SLOT_SCALE,
    /* Integer. */
    LW_SLOT_PIV,
    LW_SLOT_INFO,
    LW_SLOT_COUNT
} lw_slot;

static inline bool lw_slot_is_integer(int slot) { return slot >= LW_SLOT_PIV; }
static inline bool lw_slot_is_real(int slot) { return slot >= LW_SLOT_D && slot < LW_SLOT_PIV; }
static inline bool lw_slot_is_panel(int slot) { return slot == LW_SLOT_B || slot == LW_SLOT_C; }

/* A complex result of a real problem is paired: its slot holds real numbers, and E says what they
 * are. Where E[k] < 0, eigenvalue or vector k is x[k] + i x[k - 1], and the one before, which has
 * E > 0, is its conjugate. Engines put the two parts together as they store them. */

/* Every engine makes its table from these lists, so a stage or an adapter that is missing fails the
 * build. A primitive's kernel is name_factor, and for BOTH also name_apply. */
/* clang-format off */
#define LW_KERNELS_WITH_ADAPTERS(FACTOR, BOTH)                                                \
    FACTOR(GETRF, getrf) BOTH(GETRS, getrs) BOTH(GESV, gesv) FACTOR(GETRI, getri)             \
    FACTOR(INV, inv) FACTOR(DET, det) FACTOR(SLOGDET, slogdet) FACTOR(POTRF, potrf)           \
    BOTH(POTRS, potrs) BOTH(POSV, posv) BOTH(TRSM, trsm) BOTH(GTSV, gtsv)                     \
    FACTOR(GEQRF, geqrf) FACTOR(GEQP3, geqp3) FACTOR(ORGQR, orgqr) BOTH(ORMQR, ormqr)         \
    FACTOR(QR, qr) BOTH(GELS, gels) BOTH(GELSD, gelsd) FACTOR(SYEVD, syevd)                   \
    FACTOR(SYGVD, sygvd) FACTOR(SYTRD, sytrd) FACTOR(ORGHR, orghr)                            \
    FACTOR(SVD, svd) BOTH(GEMM, gemm) FACTOR(SYRK, syrk)                                      \
    FACTOR(GEEV, geev) FACTOR(GEES, gees) FACTOR(TRSEN, trsen) FACTOR(CHUD, chud)

/* On a GPU the kernel takes every size of these. */
#define LW_KERNELS_WITH_CPU_ADAPTERS(FACTOR, BOTH)                                            \
    BOTH(GBSV, gbsv) BOTH(PBSV, pbsv) FACTOR(GEHRD, gehrd) FACTOR(SYTRF, sytrf)               \
    BOTH(SYTRS, sytrs) FACTOR(PSTRF, pstrf) FACTOR(GECON, gecon) FACTOR(POCON, pocon)

#define LW_STEPS(FACTOR)                                                                      \
    FACTOR(MEASURE, measure) FACTOR(DIVIDE, divide) FACTOR(TRUNCATE, truncate)                \
    FACTOR(CONDITION, condition) FACTOR(CLEAR_REFLECTORS, clear_reflectors)                   \
    FACTOR(ORDER_BY_SIZE, order_by_size) FACTOR(EXPM, expm) FACTOR(POLAR, polar)              \
    FACTOR(HERMITIAN_FUNCTION, hermitian_function) FACTOR(WEIGH_VECTORS, weigh_vectors)       \
    FACTOR(TAYLOR_GROUPS, taylor_groups) FACTOR(ADD_IDENTITY, add_identity)                   \
    FACTOR(SQUARE, square) FACTOR(ADMIT, admit) FACTOR(DELIVER, deliver)                      \
    FACTOR(SCHUR_FUNCTION, schur_function) FACTOR(UNFOLD_LDL, unfold_ldl)

#define LW_STAGES_FOR_ANY_TYPE(FACTOR, BOTH)                                                  \
    LW_KERNELS_WITH_ADAPTERS(FACTOR, BOTH) LW_KERNELS_WITH_CPU_ADAPTERS(FACTOR, BOTH) LW_STEPS(FACTOR)
#define LW_STAGES(FACTOR, BOTH) LW_STAGES_FOR_ANY_TYPE(FACTOR, BOTH) FACTOR(STEVD, stevd)
#define LW_GPU_ADAPTERS(EACH) LW_KERNELS_WITH_ADAPTERS(EACH, EACH) EACH(STEVD, stevd)
#define LW_ADAPTERS(EACH) LW_GPU_ADAPTERS(EACH) LW_KERNELS_WITH_CPU_ADAPTERS(EACH, EACH)

#define LW_ID(id, name) LW_##id,
typedef enum lw_primitive_id { LW_ADAPTERS(LW_ID) LW_STEPS(LW_ID) LW_PRIMITIVE_COUNT } lw_primitive_id;
#undef LW_ID
/* clang-format on */

/* What engines need to know of a primitive, beyond its slots. */
typedef enum lw_trait {
    LW_VISITS_HOST = 1 << 0,   /* on a GPU, where it is too large for the kernel */
    LW_MULTIPLIES = 1 << 1,    /* a product: nothing can fail, and no row has to be counted */
    LW_MIRRORS = 1 << 2,       /* that product is of A with its own transpose, and goes to U */
    LW_TAKES_BANDS = 1 << 3,   /* the matrix comes as diagonals, and the work is linear in n */
    LW_ELIMINATES = 1 << 4,    /* it chooses pivots, unless LW_OPTION_NO_PIVOT is set */
    LW_KEEPS_FACTORS = 1 << 5, /* of a singular matrix too, if it pivots */
    LW_COUNTS_IN_PIV = 1 << 6, /* PIV holds a count, which is 0 for a failed matrix */
    LW_TAKES_RANGE = 1 << 7,   /* it works on the rows and columns from ilo to ihi */
    LW_IS_STEP = 1 << 8,       /* of steps.h, whose kernels take any size */
    LW_ITERATES = 1 << 9,      /* it reduces A, and then iterates on what is left */
    LW_HAS_PAIRS = 1 << 10,    /* its complex results are paired if the problem is real */
    LW_HAS_WIDTH = 1 << 11,    /* its band is stored in k diagonals */
    LW_SUITS_HOST = 1 << 12,   /* NVIDIA has none, and the CPU beats one team at a large matrix */
    LW_IS_REFINED = 1 << 13,   /* kernels/refinement.h follows its stages */
} lw_trait;

/* Primitives whose kernels are shaped alike, and so share their tuning on a GPU. */
typedef enum lw_family {
    LW_FAMILY_ELIMINATION,
    LW_FAMILY_CHOLESKY,
    LW_FAMILY_SOLVE, /* gesv with pivoting and a narrow panel */
    LW_FAMILY_INVERSE,
    LW_FAMILY_PRODUCT,
    LW_FAMILY_TRIDIAGONAL,
    LW_FAMILY_SYMMETRIC,
    LW_FAMILY_QR,
    LW_FAMILY_EIGEN,
    LW_FAMILY_SVD,
    LW_FAMILY_SCHUR,
    LW_FAMILY_VECTOR,
    LW_FAMILY_EXPONENTIAL,
    LW_FAMILY_MATRIX_STEP,
    LW_FAMILY_COUNT
} lw_family;

/* A is m x n, so m == n where it is square, and there are nrhs columns in B and C. k counts the
 * columns of U where it is optional, and is 0 when no vectors are wanted. */
typedef struct lw_sizes {
    int64_t m, n, k, nrhs;
} lw_sizes;

/* Shapes are spelt with a letter per axis. */
static inline int64_t lw_extent(char letter, lw_sizes sizes) {
    switch (letter) {
    case 'm': return sizes.m;
    case 'n': return sizes.n;
    case 'k': return sizes.k;
    case 'r': return sizes.nrhs;
    case 'p': return sizes.m < sizes.n ? sizes.m : sizes.n;
    case 'v': return sizes.k < sizes.n ? sizes.k : sizes.n;
    case 'l': return sizes.k > sizes.n ? sizes.k - sizes.n : 0;
    case 'o': return sizes.n > 0 ? sizes.n : 1;
    case 'e': return sizes.n > 0 ? sizes.n - 1 : 0;
    case 'd': return 2 * sizes.n;
    case 't': return 3 * sizes.n;
    case '\0': return 1;
    default: return letter - '0';
    }
}

typedef struct lw_primitive {
    lw_family family;
    float cubic_work; /* multiply-adds in the factor stage, over m n min(m, n) */
    /* The shapes of the kernels' slots, or "" for those unused. An operand fills or is taken from
     * the top left corner of its slot. */
    char slots[LW_SLOT_COUNT][3];
    uint32_t traits;
    lw_slot vectors_over_a; /* those that can be formed over their reflectors, if not LW_SLOT_A */
} lw_primitive;

/* GPU code takes only the names above from here, and C++ has no array designators. */
#ifndef __cplusplus
/* clang-format off */
#define F_(family) LW_FAMILY_##family
#define S_(slot, shape) [LW_SLOT_##slot] = #shape
#define A_(shape) S_(A, shape), S_(INFO, 1)
/* Right-hand sides, with room for how each of them, and the matrix, was scaled. */
#define RHS_(shape) S_(B, shape), S_(E, r), S_(SCALE, 1)
/* Room to judge pivots in, and for the factors of balanced rows. */
#define FACTORED_(shape) A_(shape), S_(WORK, 2p)
#define BALANCED_ A_(nn), S_(WORK, 4n), S_(PIV, n), S_(REALS, n)
#define EIGEN_ A_(nn), S_(U, nk), S_(TAU, n), S_(WORK, 2n), S_(D, n), S_(REALS, 3n)
#define SCHUR_ A_(nn), S_(TAU, n), S_(D, n), S_(E, n)
#define SVD_ A_(mn), S_(V, nv), S_(WORK, 2n), S_(D, n), S_(REALS, 5n)
#define NOTES_ S_(PIV, 6)
_Static_assert(LW_NOTE_COUNT == 6, "the slot must hold the notes");

/* In the comments, "inputs -> results" name slots. Pivots in a slot count from 1. */
static const lw_primitive lw_primitives[LW_PRIMITIVE_COUNT] = {
    /* A -> A, PIV */
    [LW_GETRF] = {F_(ELIMINATION), 0.33f, {FACTORED_(mn), S_(PIV, p)},
                  LW_ELIMINATES | LW_KEEPS_FACTORS},
    /* A, PIV, B -> B */
    [LW_GETRS] = {F_(ELIMINATION), 0, {A_(nn), S_(PIV, n), RHS_(nr)}},
    /* A, B -> B */
    [LW_GESV] = {F_(SOLVE), 0.33f, {BALANCED_, RHS_(nr)}, LW_ELIMINATES | LW_IS_REFINED},
    /* A, PIV -> U */
    [LW_GETRI] = {F_(ELIMINATION), 1, {A_(nn), S_(PIV, n), S_(U, nn)}},
    /* A -> U */
    [LW_INV] = {F_(INVERSE), 1.33f, {BALANCED_, S_(U, nn), S_(SCALE, 1)},
                LW_ELIMINATES | LW_IS_REFINED},
    /* A -> TAU */
    [LW_DET] = {F_(ELIMINATION), 0.33f, {BALANCED_, S_(TAU, 1)}, LW_ELIMINATES},
    /* A -> TAU (the sign), D (the logarithm) */
    [LW_SLOGDET] = {F_(ELIMINATION), 0.33f, {BALANCED_, S_(TAU, 1), S_(D, 1)}, LW_ELIMINATES},
    /* lower A -> A */
    [LW_POTRF] = {F_(CHOLESKY), 0.17f, {FACTORED_(nn)}},
    /* lower A, B -> B */
    [LW_POTRS] = {F_(ELIMINATION), 0, {A_(nn), RHS_(nr)}},
    [LW_POSV] = {F_(ELIMINATION), 0.17f, {FACTORED_(nn), RHS_(nr)}},
    /* either triangle of A -> A, PIV */
    [LW_SYTRF] = {F_(SYMMETRIC), 0.17f, {FACTORED_(nn), S_(PIV, n)},
                  LW_KEEPS_FACTORS | LW_SUITS_HOST},
    /* that A, PIV, B -> B */
    [LW_SYTRS] = {F_(SYMMETRIC), 0, {A_(nn), S_(PIV, n), RHS_(nr), S_(C, 1r)}},
    /* lower A -> A, PIV */
    [LW_PSTRF] = {F_(SYMMETRIC), 0.17f, {A_(nn), S_(PIV, n)}, LW_SUITS_HOST},
    /* lower A, U -> A */
    [LW_CHUD] = {F_(ELIMINATION), 0, {A_(nn), S_(U, nk)}},
    /* A or lower A, D (the norm) -> E; k is n for the exact value, or else 2 */
    [LW_GECON] = {F_(ELIMINATION), 0.5f, {A_(nn), S_(U, nk), S_(D, 1), S_(E, 1)}},
    [LW_POCON] = {F_(ELIMINATION), 0.5f, {A_(nn), S_(U, nk), S_(D, 1), S_(E, 1)}},
    /* triangular A, B -> B, with A X = alpha B */
    [LW_TRSM] = {F_(ELIMINATION), 0, {A_(nn), RHS_(nr)}},
    /* V (below the diagonal), A (the diagonal), U (above it), B -> B */
    [LW_GTSV] = {F_(TRIDIAGONAL), 0, {A_(n), S_(U, n), S_(V, n), S_(WORK, n), S_(PIV, n), RHS_(nr)},
                 LW_TAKES_BANDS | LW_ELIMINATES},
    /* A (see kernels/band.h), B -> B */
    [LW_GBSV] = {F_(TRIDIAGONAL), 0, {A_(nk), S_(B, nr), S_(E, r), S_(SCALE, 2), S_(WORK, 4n),
                                      S_(REALS, n), S_(PIV, n)},
                 LW_TAKES_BANDS | LW_HAS_WIDTH | LW_SUITS_HOST | LW_IS_REFINED},
    [LW_PBSV] = {F_(TRIDIAGONAL), 0, {A_(nk), RHS_(nr), S_(WORK, n)},
                 LW_TAKES_BANDS | LW_HAS_WIDTH | LW_SUITS_HOST},
    /* A -> A, TAU */
    [LW_GEQRF] = {F_(QR), 0.67f, {A_(mn), S_(TAU, p)}},
    /* A, PIV -> A, PIV, TAU */
    [LW_GEQP3] = {F_(QR), 1, {A_(mn), S_(TAU, p), S_(PIV, n)}},
    /* A, TAU -> U, with m >= n */
    [LW_ORGQR] = {F_(QR), 0.67f, {A_(mn), S_(TAU, n), S_(U, mn)}},
    /* A, TAU, B -> B, multiplied from the left */
    [LW_ORMQR] = {F_(QR), 0, {A_(mn), S_(TAU, p), RHS_(mr)}},
    /* A -> U (Q), A (R) */
    [LW_QR] = {F_(QR), 1.33f, {A_(mn), S_(TAU, p), S_(U, mk)}},
    /* A, B -> B, with m >= n */
    [LW_GELS] = {F_(QR), 0.67f, {FACTORED_(mn), S_(TAU, n), S_(PIV, n), RHS_(mr)}},
    /* A, B -> B, D, PIV (the rank), with m >= n */
    [LW_GELSD] = {F_(SVD), 16, {SVD_, S_(U, nn), S_(PIV, 1), RHS_(mr), S_(C, nr)},
                  LW_COUNTS_IN_PIV | LW_ITERATES},
    /* lower A -> D, U */
    [LW_SYEVD] = {F_(EIGEN), 8, {EIGEN_}, LW_ITERATES, .vectors_over_a = LW_SLOT_U},
    /* lower A, lower V -> D, U */
    [LW_SYGVD] = {F_(EIGEN), 10, {EIGEN_, S_(V, nn)}, LW_ITERATES, .vectors_over_a = LW_SLOT_U},
    /* D, E -> D, U */
    [LW_STEVD] = {F_(EIGEN), 6, {A_(1), S_(U, nk), S_(D, n), S_(E, n), S_(REALS, 2n)}},
    /* lower A -> A, D, E, TAU */
    [LW_SYTRD] = {F_(QR), 0.67f, {A_(nn), S_(TAU, n), S_(WORK, 2n), S_(D, n), S_(E, n)}},
    /* A -> A, TAU */
    [LW_GEHRD] = {F_(QR), 1.67f, {A_(nn), S_(TAU, n)}, LW_TAKES_RANGE},
    /* A, TAU -> U */
    [LW_ORGHR] = {F_(QR), 0.67f, {A_(nn), S_(TAU, n), S_(U, nn)}, LW_TAKES_RANGE},
    /* A -> U, D, V with A = U D V^H and m >= n; k is m, n or 0 */
    [LW_SVD] = {F_(SVD), 16, {SVD_, S_(U, mk)}, LW_ITERATES, .vectors_over_a = LW_SLOT_V},
    /* A, B, C -> C = alpha A B + beta C */
    [LW_GEMM] = {F_(PRODUCT), 0, {A_(mn), S_(B, nr), S_(C, mr)}, LW_MULTIPLIES},
    /* A, U -> U = alpha A A^T + beta U */
    [LW_SYRK] = {F_(ELIMINATION), 0.5f, {A_(mn), S_(U, mm)}, LW_MULTIPLIES | LW_MIRRORS},
    /* A -> TAU (eigenvalues), V (right vectors), U (left ones), all three complex or paired; k is
     * 0, n, or with left vectors 2 n */
    [LW_GEEV] = {F_(SCHUR), 25, {SCHUR_, S_(U, nl), S_(V, nv), S_(REALS, n)},
                 LW_VISITS_HOST | LW_HAS_PAIRS},
    /* A -> A, U, TAU (eigenvalues, complex or paired), PIV (sdim) */
    [LW_GEES] = {F_(SCHUR), 20, {SCHUR_, S_(U, nk), S_(WORK, 47), S_(PIV, 1)},
                 LW_VISITS_HOST | LW_HAS_PAIRS | LW_COUNTS_IN_PIV},
    /* A, U, PIV -> A, U, PIV (sdim) */
    [LW_TRSEN] = {F_(SCHUR), 4, {A_(nn), S_(U, nn), S_(WORK, 47), S_(D, n), S_(PIV, o)},
                  LW_VISITS_HOST | LW_COUNTS_IN_PIV},

    /* See kernels/steps.h. */
    [LW_MEASURE] = {F_(VECTOR), 0, {A_(m), S_(D, m), S_(E, 1), S_(PIV, 1)}, LW_IS_STEP},
    [LW_DIVIDE] = {F_(VECTOR), 0, {A_(m), S_(D, 1)}, LW_IS_STEP},
    [LW_TRUNCATE] = {F_(VECTOR), 0, {A_(m), S_(D, m), S_(SCALE, 1), S_(PIV, 1)}, LW_IS_STEP},
    [LW_CONDITION] = {F_(ELIMINATION), 0, {A_(1), S_(D, 1), S_(E, 1)}, LW_IS_STEP},
    [LW_CLEAR_REFLECTORS] = {F_(ELIMINATION), 0, {A_(nn), S_(U, nk)}, LW_IS_STEP},
    [LW_ORDER_BY_SIZE] = {F_(SVD), 0, {A_(1), S_(U, nk), S_(V, nk), S_(D, n)}, LW_IS_STEP},
    [LW_UNFOLD_LDL] = {F_(MATRIX_STEP), 0, {A_(nn), S_(U, nn), S_(PIV, d)}, LW_IS_STEP},

    /* See kernels/functions/. The first three are whole functions: A -> U, and for POLAR also A. */
    [LW_EXPM] = {F_(EXPONENTIAL), 10, {A_(nn), S_(U, nn), S_(V, tn), S_(TAU, d)}, LW_IS_STEP},
    [LW_HERMITIAN_FUNCTION] = {F_(EIGEN), 9, {A_(nn), S_(U, nn), S_(V, nv), S_(TAU, n), S_(WORK, 2n),
                                              S_(D, n), S_(E, n), S_(REALS, 3n)},
                               LW_IS_STEP, LW_SLOT_U},
    [LW_POLAR] = {F_(SVD), 18, {SVD_, S_(U, mk), S_(PIV, n)}, LW_IS_STEP},
    [LW_ADMIT] = {F_(MATRIX_STEP), 0, {A_(mn), NOTES_}, LW_IS_STEP},
    [LW_DELIVER] = {F_(MATRIX_STEP), 0, {A_(mn), NOTES_}, LW_IS_STEP},
    [LW_TAYLOR_GROUPS] = {F_(MATRIX_STEP), 0, {A_(nn), S_(U, kn), S_(V, dn), S_(TAU, d), NOTES_},
                          LW_IS_STEP},
    [LW_ADD_IDENTITY] = {F_(MATRIX_STEP), 0, {A_(nn), S_(TAU, d)}, LW_IS_STEP},
    [LW_SQUARE] = {F_(MATRIX_STEP), 0, {A_(nn), S_(U, nn), S_(TAU, d), NOTES_}, LW_IS_STEP},
    [LW_WEIGH_VECTORS] = {F_(MATRIX_STEP), 0, {A_(1), S_(U, nn), S_(D, n), S_(E, n), S_(REALS, n),
                                               NOTES_}, LW_IS_STEP},
    [LW_SCHUR_FUNCTION] = {F_(MATRIX_STEP), 2, {A_(nn), S_(U, nn), S_(V, dn), S_(TAU, n), NOTES_},
                           LW_IS_STEP},
};
/* clang-format on */

#undef F_
#undef S_
#undef A_
#undef RHS_
#undef FACTORED_
#undef BALANCED_
#undef EIGEN_
#undef SCHUR_
#undef SVD_
#undef NOTES_
#endif
