/* What remains of a routine's flags once transposes and conjugates have become views. */
#pragma once

#include "kernels/functions/codes.h"

enum {
    LW_OPTION_UPPER = 1 << 0,          /* trsm, pbsv, sytrf, sytrs: the upper triangle is given */
    LW_OPTION_UNIT = 1 << 1,           /* trsm: its diagonal is taken as ones */
    LW_OPTION_CHECK_DIAGONAL = 1 << 2, /* trsm: a zero on it is a failure */
    LW_OPTION_NO_PIVOT = 1 << 3,
    LW_OPTION_TRANSPOSE = 1 << 4,    /* getrs, gecon: of the transposed matrix */
    LW_OPTION_ADJOINT = 1 << 5,      /* ormqr: apply Q^H; syrk: the product is A A^H */
    LW_OPTION_WIDE = 1 << 6,         /* gels, gelsd, svd: A is the adjoint of the caller's matrix */
    LW_OPTION_QR_ITERATION = 1 << 7, /* svd: the caller asked for gesvd */
    LW_OPTION_ADDEND = 1 << 8,       /* gemm, syrk: beta times an input is added */
    LW_OPTION_FIXED_COLUMNS = 1 << 9, /* geqp3: PIV is loaded */
    LW_OPTION_MIRROR = 1 << 14,       /* gesv: loading A fills its upper triangle from the lower */
    LW_OPTION_SYMMETRIC = 1 << 15,    /* that, sytrf and sytrs: the triangles are not conjugates */
    LW_OPTION_DOWNDATE = 1 << 16,     /* chud */
    LW_OPTION_SORT = 1 << 20,         /* gees, trsen: data decides which entries are read */
    LW_OPTION_SUBSET = 1 << 19,       /* syevd, sygvd, stevd: only pairs il to iu are stored */
    LW_OPTION_UNEXAMINED = 1 << 17,   /* gesv, inv: the engine examines the factors */
    /* For steps.h. */
    LW_OPTION_WEIGHTED = 1 << 10,      /* D is loaded */
    LW_OPTION_RANKED = 1 << 11,        /* PIV is */
    LW_OPTION_OWN_TOLERANCE = 1 << 12, /* SCALE is */
    LW_OPTION_ABSOLUTE = 1 << 13
};

/* Room for the numbers of a call, by kind. The build says when a list is too short. */
enum { LW_MAX_SCALARS = 2, LW_MAX_REALS = 1, LW_MAX_INTEGERS = 2 };

/* Where the primitives find theirs. */
enum { LW_ALPHA, LW_BETA }; /* the scalars of gemm, syrk and trsm */
enum { LW_RCOND };          /* the real of gelsd */
enum { LW_ILO, LW_IHI };    /* the integers of gehrd and orghr */
enum { LW_KL, LW_KU };      /* of gbsv */
enum { LW_IL, LW_IU };      /* of a subset */
enum { LW_REGION };         /* the integer of gees */

/* The eigenvalues that a sorted Schur form puts first. */
enum { LW_LEFT_HALF, LW_RIGHT_HALF, LW_INSIDE_CIRCLE, LW_OUTSIDE_CIRCLE };

/* What one number can say of the magnitudes of a vector's entries. */
typedef enum lw_measure {
    LW_SUM,
    LW_LARGEST,
    LW_SMALLEST,
    LW_UNIT, /* a normal power of two near the largest, or 1 if that is 0 */
    LW_LENGTH,
    LW_SQUARED_LENGTH
} lw_measure;

/* The values of lw_info, for code that cannot include lapackwrap.h. */
enum { LW_INFO_NONFINITE = -1, LW_INFO_BAD_INDEX = -2 };

/* An info that never reaches a user: see review_pivots. */
enum { LW_INFO_SUSPECT = -3 };

/* Ordinary matrices have no pivot that is this small beside what it was computed from. */
#define LW_SUSPECT_RATIO(is_single) ((is_single) ? 0x1p-14 : 0x1p-30)

/* Nor do they magnify a right-hand side by this power of two. */
#define LW_HUGE_GROWTH_BITS(is_single) ((is_single) ? 16 : 35)

/* Entry i of a vector that favours no direction. Its sizes go from 1 to 2 in steps of the golden
 * ratio, so that neighbours never cancel, and its signs follow the root of 2. */
#define LW_IRREGULAR(i)                                                                            \
    (((unsigned)(i) * 0x6a09e667u >> 31 ? -1 : 1) * (1 + ((unsigned)(i) * 0x9e3779b9u) * 0x1p-32f))

/* Rows are alike if the exponents of their largest entries differ by no more than the first, and
 * seldom differ by the second by chance. */
enum { LW_LIKE_ROWS = 3, LW_DISTANT_ROWS = 8 };

/* Up to this order a few steps of balancing find the right pivot for any right-hand side, so
 * neither Sinkhorn's limit nor refinement is needed. */
enum { LW_SHORT_ORDER = 2 };

/* Refinement ends once no row's residual is over this many eps of its terms. Nearly all solutions
 * take one step or none, but so many can cross the whole range of a double. */
enum { LW_MOST_CORRECTIONS = 40 };
#define LW_SMALL_RESIDUAL(terms) (8 + (terms) / 8)

/* Least squares looks out for a row that is this many times as long as another. */
enum { LW_HEAVY_ROW = 1 << 10 };

/* The ratio of variances from which a matrix of order n counts as graded. Below it, a small
 * eigenvalue loses little more than the error bound allows a large one. */
#define LW_GRADED_RATIO(is_single, n)                                                              \
    ((n) < ((is_single) ? 16 : 2048) ? 16 * (n) * (n) : 1 << ((is_single) ? 12 : 26))

/* The factorizations whose pivots singular.h can judge. */
typedef enum lw_factors {
    LW_LU_FACTORS,
    LW_RETURNED_LU_FACTORS, /* in which a lost pivot is to become a zero */
    LW_CHOLESKY_FACTOR,
    LW_QR_FACTORS
} lw_factors;

/* Whether hidden.h probes them too. Up to order 3 the last pivot shows every dependence. */
#define LW_IS_PROBED(kind, order)                                                                  \
    (((kind) == LW_LU_FACTORS || (kind) == LW_QR_FACTORS) && (order) > 3)
