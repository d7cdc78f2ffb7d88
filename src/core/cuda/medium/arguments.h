/* What the host passes to the kernels for matrices of medium order. */
#pragma once

#include "cuda/large/arguments.h"

enum {
    LW_SMALL_TEAMS_THREADS = 128, /* in a block whose teams are no wider than a warp */
    LW_ARRIVALS_APART = 32,       /* so that no two crews poll one line of the cache */
    LW_TILE_COLS = 4,             /* that a thread updates together in an elimination */
    LW_PACKET_BYTES = 16,         /* the widest load */
    LW_MOST_PRODUCT_ROWS = 32     /* that a merge reads at once, even past the last */
};

/* ---- Cholesky and LU ---- */

/* The values of SOLVES. */
enum { LW_NO_COLUMNS, LW_ONE_COLUMN, LW_SEVERAL_COLUMNS };

typedef struct lw_system {
    lw_stack a, b, x, info; /* the caller's; x gets the solution, the inverse or the factor */
    lw_stack work;          /* for each matrix, if shared memory does not hold it */
    int32_t step;           /* from one row of [A B] to the next */
    int32_t upper_cols;     /* the most that an update has */
} lw_system;

/* ---- Eigenproblems and the SVD ---- */

/* What was found of a matrix before it was reduced. */
typedef struct lw_findings {
    int32_t info, shift, is_graded;
} lw_findings;

/* The workspace of an m x n matrix. An eigenproblem has a left side only. */
typedef struct lw_reduced {
    lw_findings *findings;
    void *reflectors[2], *tau[2]; /* by columns, of the left side and of the right */
    int32_t heights[2]; /* of those columns, with zeros around; 0 if they are not wanted */
    void *turns;        /* the vectors of a graded matrix, by columns */
    void *d, *e;
    int32_t m, n;
    int64_t count;
} lw_reduced;

/* A matrix that one block cannot hold is dealt out by rows to a crew of them. */
typedef struct lw_reducing {
    lw_stack a;
    lw_reduced to;
    int32_t team_bytes;
    int32_t crew_size, board_length;
    void *prepared; /* the matrices, by columns */
    void *boards;   /* two for each crew */
    uint32_t *arrivals;
} lw_reducing;

typedef struct lw_dividing {
    lw_reduced from;
    lw_stack values, info; /* the caller's */
    int32_t first;         /* of all the values in order, the one that those start with */
    int32_t *failures;     /* may be null; keeps an earlier one */
    int32_t *order;        /* value j in order has the vectors in column order[j] */
    void *vectors[2];      /* of each side, by rows; at even depths and at odd ones */
    void *recipes;         /* of the merges at depths under `wide_depths` */
    int32_t sides, depths, wide_depths;
    int32_t thread_reals; /* of shared memory, in iterate.cu */
    int32_t depth;        /* of the merges that a launch of multiply_merges finishes */
} lw_dividing;

typedef struct lw_reflecting {
    lw_reduced from;
    const void *vectors;
    int32_t step; /* from row to row of those */
    const int32_t *order;
    lw_stack result;
    void *anchors; /* of the side that leads, for the other to follow */
    int32_t side, sides;
    bool follows;
} lw_reflecting;
