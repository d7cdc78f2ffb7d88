/* What the host passes to the kernels that prepare and finish the work of NVIDIA's libraries. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernels/common/options.h"
#include "lapackwrap.h"

enum {
    LW_HELPER_THREADS = 256,
    LW_WARP_THREADS = 32,
    LW_HELPER_WARPS = LW_HELPER_THREADS / LW_WARP_THREADS,
    LW_STRETCH_ROWS = 4 * LW_HELPER_THREADS,
    LW_WIDEST_PANEL = 32, /* a row of its top for each lane of a warp */
    LW_SPREAD_COLS = 16,  /* that a block updates after a panel */
    LW_SEARCHERS = 8,     /* the threads that look for one value by bisection */
    LW_PRODUCT_TILE = 32,
    LW_TILE_BITS = 10,   /* a block moves a tile of up to 1024 entries, no wider than it is tall */
    LW_PEAK_BIAS = 8192, /* keeps exponents positive, even those measured under another scaling */
    LW_BYTE_PACKET = 16,
    LW_BYTE_SQUARE = 4,
    LW_INT64 = LW_UINT8 + 1 /* the dtype of cuSOLVER's pivots */
};

/* The matrices of a chunk, in an operand or in the workspace. Strides are in bytes. Matrix f is
 * item `first_item + f * item_step` of a batch. */
typedef struct lw_stack {
    char *data;
    int64_t rows, cols, row_stride, col_stride;
    int64_t first_item, item_step;
    /* If not 0, items have this many columns, and a matrix runs on through those that follow,
     * starting at `first_col`. So all right-hand sides of a shared matrix form one matrix. */
    int64_t item_cols, first_col;
    int64_t batch_shape[LW_MAX_DIMS], batch_strides[LW_MAX_DIMS];
    int32_t batch_rank, dtype;
    bool conjugated;
} lw_stack;

/* The bits tell what is left out: 1 above the diagonal, 2 on it, 4 below it. */
typedef enum lw_region {
    LW_WHOLE = 0,
    LW_LOWER = 1,
    LW_BELOW = 3,
    LW_UPPER_TRIANGLE = 4,
    LW_ABOVE = 6
} lw_region;

typedef enum lw_scope { LW_BY_MATRIX, LW_BY_ROW, LW_BY_COLUMN } lw_scope;

/* Where a power of two takes the largest entry. Elimination leaves ordinary data alone, because
 * scaling down would flush small pivots. A root is half of that, for each side of a matrix. */
typedef enum lw_aim { LW_TO_ONE, LW_OFF_EXTREMES, LW_ROOT_TO_ONE, LW_ROOT_OFF_EXTREMES } lw_aim;

/* Scaling by powers of two that the device works out, so that the host never waits. */
typedef struct lw_scaling {
    int32_t *peaks; /* biased exponents of the largest entries, 0 for none; null for no scaling */
    int64_t peaks_per_matrix;
    int8_t scope, aim;
    int8_t power; /* how many times it is applied; -1 undoes it */
} lw_scaling;

#define LW_MAX_SCALINGS 3

/* A copy of `from` into the top left corner of `to`. All zeros is the plain one. */
typedef struct lw_move {
    lw_stack from, to;
    int8_t region;     /* the entries that are read; the others are zero, */
    bool keeps_rest;   /* or are not written, */
    bool fills_ones;   /* or are those of the identity, */
    int64_t first_one; /* with this many of its columns skipped */
    bool has_real_diagonal;
    bool repeats; /* `from` has one item's columns, for each of the items in `to` */

    const int32_t *from_rows, *to_rows, *to_cols; /* permutations, or null */
    lw_stack weights;                             /* if it has rows, entry j multiplies column j */
    lw_scaling scalings[LW_MAX_SCALINGS];
    int8_t scaled_region;

    int32_t *screened_info;      /* gets LW_NONFINITE for NaN or Inf, which become 0 */
    const int32_t *voiding_info; /* a failed matrix gets NaN, */
    bool voids_only_negative;    /* unless its failure leaves valid results */

    char *info_result;   /* if not null, also gets that info, */
    int64_t info_stride; /* this far apart */

    /* For integers: what is added, and whether a failed matrix gets 1, 2, ... or zeros. */
    int32_t bias;
    bool holds_pivots;

    lw_scaling measured; /* what the measuring kernel fills in */
    uint32_t tile_row_bits, tile_col_bits, tiles_down, tiles_across;
    bool reads_along_rows, writes_along_rows;
    int64_t count;
} lw_move;

typedef struct lw_addressing {
    lw_stack stacks[2];
    char **addresses; /* of the matrices of one stack, then of the other */
    int64_t count;
} lw_addressing;

typedef enum lw_flaw { LW_IS_ZERO, LW_IS_NOT_POSITIVE } lw_flaw;

/* A matrix that has not failed yet gets `offset` plus the position, from 1, of its first flawed
 * value or of the failure that NVIDIA reported, whichever is less. */
typedef struct lw_inspection {
    lw_stack values;
    lw_flaw flaw;
    const int32_t *reported; /* may be null */
    int32_t offset;
    lw_scaling scaling; /* applied to the values first, each as a column of its own */
    int32_t *info;
} lw_inspection;

/* A pivot of these factors that is only rounding error becomes a zero. */
typedef struct lw_review {
    lw_factors kind;
    lw_stack factors, work;
    lw_stack probe;          /* that of hidden.h, or no rows */
    lw_scaling scaling;      /* what each pivot came from, or no peaks if that is not known */
    const int32_t *reported; /* not 0 for a matrix that has failed already; may be null */
} lw_review;

/* `rows` has the peaks of the rows of `a`, and gets those that stand for their balancing. */
typedef struct lw_balancing {
    lw_stack a;
    lw_stack factors; /* in the first column; the other four are room to work in */
    lw_scaling rows;
} lw_balancing;

/* One panel of solutions, and the operands as they were given. */
typedef struct lw_refinement {
    lw_stack a, b, x;  /* a b with no rows is the identity, */
    int64_t first_one; /* from this column on */
    lw_stack lu;
    const int32_t *order; /* of its rows, or null */
    lw_balancing balancing;
    lw_scaling columns;
    const int32_t *screened_info;
    lw_stack work; /* three columns for each block */
    int32_t options;
    uint32_t blocks_per_matrix;
} lw_refinement;

typedef struct lw_update {
    lw_stack both; /* a Cholesky factor, and beside it the columns that change its matrix */
    int32_t *info;
    bool subtracts;
} lw_update;

/* The verdicts on a spectrum. */
enum { LW_SOUND, LW_UNSOUND, LW_GRADED };

typedef struct lw_grading {
    lw_stack a;
    bool is_hermitian;
    int32_t *verdicts;
} lw_grading;

/* Row i of the factors belongs to row order[i] of the matrix. */
typedef struct lw_ordering {
    lw_stack pivots;
    int32_t bias;
    int32_t *order, *info;
} lw_ordering;

typedef struct lw_determinant {
    lw_stack diagonal, pivots;
    lw_scaling scaling, balancing;
    lw_stack value, logarithm; /* with a logarithm, the value is the sign */
    const int32_t *info;
    int64_t count;
} lw_determinant;

/* result = alpha left^T right + beta addend, which may have no rows. */
typedef struct lw_short_product {
    lw_stack left, right, addend, result;
    lw_scalar alpha, beta;
    bool is_mirrored, is_hermitian; /* right is left, or its conjugate */
    bool left_lies_along_rows, right_lies_along_rows;
    uint32_t count;
    uint32_t team; /* the threads for each entry of a thin one: 1, a warp or a block */
} lw_short_product;

typedef struct lw_triangle {
    lw_stack a;
    bool is_upper, is_unit;
} lw_triangle;

/* x is to be alpha b, divided by each triangle in turn. */
typedef struct lw_substitution {
    lw_triangle triangles[2];
    int32_t triangle_count;
    lw_scalar alpha;
    bool checks_diagonal;            /* a zero on it is a failure */
    const int32_t *b_rows, *x_rows;  /* permutations, or null */
    lw_scaling b_scaling, x_scaling; /* of rows */

    lw_stack b, x;               /* a b with no rows is the identity, */
    int64_t first_one;           /* from this column on */
    const int32_t *earlier_info; /* may be null */
    lw_stack info;               /* the caller's */
    lw_stack work;               /* a column for each block, or no rows to use shared memory */
    bool follows_cublas;         /* x is solved already, unless its scale is extreme */
    uint32_t blocks_per_matrix;
} lw_substitution;

/* `width` columns of workspace, from the diagonal entry `first` on. */
typedef struct lw_panel {
    lw_stack a, companions; /* tau, or int32 pivots, or no rows for LU without them */
    int64_t first;
    int32_t width;
    bool is_staged; /* in shared memory */
} lw_panel;

/* What cuSOLVER's QR or tridiagonal reduction made of the caller's `input` once it was scaled. */
typedef struct lw_reduction {
    lw_stack input, a, tau;
    lw_scaling scaling;
    bool is_hermitian;
    lw_stack d, e, work; /* if it is; with an order, d is room for pivots */
    const int32_t *info;
    int32_t *is_unsound;
    int32_t *order; /* row i of the factors belongs to row order[i] of the input */
} lw_reduction;

/* No value exceeds `bound` in size. */
typedef struct lw_bisection {
    lw_stack d, e, values;
    double bound;
    int64_t count;
    bool is_bidiagonal;
} lw_bisection;

typedef struct lw_ranking {
    lw_stack values;
    int32_t *ranks;
} lw_ranking;

/* The two columns of `sums` get those of |got - wanted| and of |wanted|, down each column. */
typedef struct lw_comparison {
    lw_stack got, wanted; /* a `wanted` with no rows is the identity */
    lw_stack sums;
    int64_t count;
} lw_comparison;

/* On whether A = U S V^H. A stack that does not apply has no rows. */
typedef struct lw_evidence {
    lw_stack sums[3]; /* from comparing U S V^H, U^H U and V^H V */
    double tolerance; /* over eps */
    int32_t *reported;
} lw_evidence;

/* Columns of `followers` get the factors that fix the signs of those of `leaders`. */
typedef struct lw_signs {
    lw_stack leaders, followers;
    int64_t largest_side, count;
} lw_signs;

typedef struct lw_truncation {
    lw_stack values, reciprocals;
    double rcond;
    int32_t *ranks;
    int64_t count;
} lw_truncation;

/* A real matrix's conjugate eigenvectors come as a real and an imaginary column. */
typedef struct lw_pairing {
    lw_stack values, columns, vectors;
    int64_t count;
} lw_pairing;

typedef struct lw_pivoting {
    lw_stack a, tau, fixed; /* `fixed` may have no rows */
    /* These three go with the columns when two are exchanged. The column with the highest key is
     * the next pivot. */
    lw_scaling scaling;
    int32_t *order;
    int64_t *keys;
    int64_t step;
} lw_pivoting;

typedef struct lw_tridiagonal {
    lw_stack below, diagonal, above, b; /* the caller's */
    lw_stack bands, factors, x;         /* a row of `bands` has the entries of the matrix's row */
    lw_stack probe;                     /* a column of the rows' sizes, and then its solution */
    lw_stack scales;                    /* room for one, and for one more for each column */
    int32_t *peaks, *b_peaks, *x_peaks, *residual_peaks, *probe_peaks, *needs_elimination, *info;
    bool pivots;
    uint32_t stretches; /* of LW_STRETCH_ROWS rows, each for one block */
} lw_tridiagonal;

typedef struct lw_byte_packing {
    lw_stack from, to;
    int64_t count;
} lw_byte_packing;

/* result = alpha a b + beta addend. */
typedef struct lw_byte_product {
    lw_stack a, b, addend, result;
    lw_stack packed; /* cuBLAS's product of the packed factors */
    int64_t count;
    uint32_t alpha, beta;
} lw_byte_product;
