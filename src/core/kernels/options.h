/* What remains of a routine's flags once transposes and conjugates have become views. */
#pragma once

enum {
    LW_OPTION_UPPER = 1 << 0,          /* trsm: the matrix is upper triangular */
    LW_OPTION_UNIT = 1 << 1,           /* trsm: its diagonal is taken as ones */
    LW_OPTION_CHECK_DIAGONAL = 1 << 2, /* trsm: a zero on it is a failure */
    LW_OPTION_NO_PIVOT = 1 << 3,
    LW_OPTION_TRANSPOSE = 1 << 4,    /* getrs: solve with the transpose */
    LW_OPTION_ADJOINT = 1 << 5,      /* ormqr: apply Q^H; syrk: the product is A A^H */
    LW_OPTION_WIDE = 1 << 6,         /* gels, gelsd, svd: A is the adjoint of the caller's matrix */
    LW_OPTION_QR_ITERATION = 1 << 7, /* svd: the caller asked for gesvd */
    LW_OPTION_ADDEND = 1 << 8,       /* gemm, syrk: beta times an input is added */
    LW_OPTION_FIXED_COLUMNS = 1 << 9 /* geqp3: PIV is loaded */
};

/* The values of lw_info, for code that cannot include lapackwrap.h. */
enum { LW_INFO_NONFINITE = -1, LW_INFO_BAD_INDEX = -2 };
