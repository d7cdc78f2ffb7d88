/* The problems that engines solve. Each public routine is one of these on suitable views.
 *
 * An engine loads inputs into slots, runs the factor stage, then for each panel of right-hand
 * sides loads B and C, runs the apply stage and stores them; it stores the other results last.
 * The table is in a header so that kernels of fixed size fold it into constants. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Room for the routine that has most, info included. The build says when to raise it. */
enum { LW_MAX_OPERANDS = 6 };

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

typedef enum lw_primitive_id {
    LW_GETRF,
    LW_GETRS,
    LW_GESV,
    LW_GETRI,
    LW_INV,
    LW_DET,
    LW_SLOGDET,
    LW_POTRF,
    LW_POTRS,
    LW_POSV,
    LW_TRSM,
    LW_GTSV,
    LW_GEQRF,
    LW_GEQP3,
    LW_ORGQR,
    LW_ORMQR,
    LW_QR,
    LW_GELS,
    LW_GELSD,
    LW_SYEVD,
    LW_SYGVD,
    LW_STEVD,
    LW_SYTRD,
    LW_GEHRD,
    LW_ORGHR,
    LW_SVD,
    LW_GEMM,
    LW_SYRK,
    LW_GEEV,
    LW_GEES,
    LW_PRIMITIVE_COUNT
} lw_primitive_id;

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
    case 'e': return sizes.n > 0 ? sizes.n - 1 : 0;
    case '\0': return 1;
    default: return letter - '0';
    }
}

typedef struct lw_primitive {
    const char *name; /* its kernel stages are <name>_factor and <name>_apply */
    bool has_kernel;  /* all but the general eigenproblems */
    bool has_panels;  /* whether there is an apply stage */
    float cubic_work; /* multiply-adds in the factor stage, over m n min(m, n) */
    /* The shapes of the kernels' slots, or "" for those unused. An operand fills or is taken from
     * the top left corner of its slot. */
    char slots[LW_SLOT_COUNT][3];
} lw_primitive;

/* GPU code takes only the names above from here, and C++ has no array designators. */
#ifndef __cplusplus
/* clang-format off */
#define S_(slot, shape) [LW_SLOT_##slot] = #shape
#define A_(shape) S_(A, shape), S_(INFO, 1)
/* Right-hand sides, with room for how each of them, and the matrix, was scaled. */
#define RHS_(shape) S_(B, shape), S_(E, r), S_(SCALE, 1)
/* Room to judge pivots in, and for the factors of balanced rows. */
#define FACTORED_(shape) A_(shape), S_(WORK, 2p)
#define BALANCED_ FACTORED_(nn), S_(PIV, n), S_(REALS, 2n)
#define EIGEN_ A_(nn), S_(U, nk), S_(TAU, n), S_(WORK, 2n), S_(D, n), S_(REALS, 3n)
#define SVD_ A_(mn), S_(V, nv), S_(WORK, 2n), S_(D, n), S_(REALS, 5n)

/* In the comments, "inputs -> results" name slots. Pivots in a slot count from 1. */
static const lw_primitive lw_primitives[LW_PRIMITIVE_COUNT] = {
    /* A -> A, PIV */
    [LW_GETRF] = {"getrf", true, false, 0.33f, {FACTORED_(mn), S_(PIV, p)}},
    /* A, PIV, B -> B */
    [LW_GETRS] = {"getrs", true, true, 0, {A_(nn), S_(PIV, n), RHS_(nr)}},
    /* A, B -> B */
    [LW_GESV] = {"gesv", true, true, 0.33f, {BALANCED_, RHS_(nr)}},
    /* A, PIV -> U */
    [LW_GETRI] = {"getri", true, false, 1, {A_(nn), S_(PIV, n), S_(U, nn)}},
    /* A -> U */
    [LW_INV] = {"inv", true, false, 1.33f, {BALANCED_, S_(U, nn)}},
    /* A -> TAU */
    [LW_DET] = {"det", true, false, 0.33f, {BALANCED_, S_(TAU, 1)}},
    /* A -> TAU (the sign), D (the logarithm) */
    [LW_SLOGDET] = {"slogdet", true, false, 0.33f, {BALANCED_, S_(TAU, 1), S_(D, 1)}},
    /* lower A -> A */
    [LW_POTRF] = {"potrf", true, false, 0.17f, {FACTORED_(nn)}},
    /* lower A, B -> B */
    [LW_POTRS] = {"potrs", true, true, 0, {A_(nn), RHS_(nr)}},
    [LW_POSV] = {"posv", true, true, 0.17f, {FACTORED_(nn), RHS_(nr)}},
    /* triangular A, B -> B, with A X = alpha B */
    [LW_TRSM] = {"trsm", true, true, 0, {A_(nn), RHS_(nr)}},
    /* V (below the diagonal), A (the diagonal), U (above it), B -> B */
    [LW_GTSV] = {"gtsv", true, true, 0,
                 {A_(n), S_(U, n), S_(V, n), S_(WORK, n), S_(PIV, n), RHS_(nr)}},
    /* A -> A, TAU */
    [LW_GEQRF] = {"geqrf", true, false, 0.67f, {A_(mn), S_(TAU, p)}},
    /* A, PIV -> A, PIV, TAU */
    [LW_GEQP3] = {"geqp3", true, false, 1, {A_(mn), S_(TAU, p), S_(PIV, n)}},
    /* A, TAU -> U, with m >= n */
    [LW_ORGQR] = {"orgqr", true, false, 0.67f, {A_(mn), S_(TAU, n), S_(U, mn)}},
    /* A, TAU, B -> B, multiplied from the left */
    [LW_ORMQR] = {"ormqr", true, true, 0, {A_(mn), S_(TAU, p), RHS_(mr)}},
    /* A -> U (Q), A (R) */
    [LW_QR] = {"qr", true, false, 1.33f, {A_(mn), S_(TAU, p), S_(U, mk)}},
    /* A, B -> B, with m >= n */
    [LW_GELS] = {"gels", true, true, 0.67f, {FACTORED_(mn), S_(TAU, n), RHS_(mr)}},
    /* A, B -> B, D, PIV (the rank), with m >= n */
    [LW_GELSD] = {"gelsd", true, true, 16, {SVD_, S_(U, nn), S_(PIV, 1), RHS_(mr), S_(C, nr)}},
    /* lower A -> D, U */
    [LW_SYEVD] = {"syevd", true, false, 8, {EIGEN_}},
    /* lower A, lower V -> D, U */
    [LW_SYGVD] = {"sygvd", true, false, 10, {EIGEN_, S_(V, nn)}},
    /* D, E -> D, U */
    [LW_STEVD] = {"stevd", true, false, 6, {A_(1), S_(U, nk), S_(D, n), S_(E, n), S_(REALS, 2n)}},
    /* lower A -> A, D, E, TAU */
    [LW_SYTRD] = {"sytrd", true, false, 0.67f,
                  {A_(nn), S_(TAU, n), S_(WORK, 2n), S_(D, n), S_(E, n)}},
    /* A -> A, TAU */
    [LW_GEHRD] = {"gehrd", true, false, 1.67f, {A_(nn), S_(TAU, n)}},
    /* A, TAU -> U */
    [LW_ORGHR] = {"orghr", true, false, 0.67f, {A_(nn), S_(TAU, n), S_(U, nn)}},
    /* A -> U, D, V with A = U D V^H and m >= n; k is m, n or 0 */
    [LW_SVD] = {"svd", true, false, 16, {SVD_, S_(U, mk)}},
    /* A, B, C -> C = alpha A B + beta C */
    [LW_GEMM] = {"gemm", true, true, 0, {A_(mn), S_(B, nr), S_(C, mr)}},
    /* A, U -> U = alpha A A^T + beta U */
    [LW_SYRK] = {"syrk", true, false, 0.5f, {A_(mn), S_(U, mm)}},
    /* A -> TAU (eigenvalues), U (left vectors), V (right vectors), all three complex */
    [LW_GEEV] = {"geev", false, false, 25, {A_(nn)}},
    /* A -> A, U, TAU (complex eigenvalues), PIV (sdim) */
    [LW_GEES] = {"gees", false, false, 20, {A_(nn)}},
};
/* clang-format on */

#undef S_
#undef A_
#undef RHS_
#undef FACTORED_
#undef BALANCED_
#undef EIGEN_
#undef SVD_
#endif
