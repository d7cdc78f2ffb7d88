/* The stages that each primitive has: name_factor, and for BOTH also name_apply. */
#pragma once

/* clang-format off */
#define LW_STAGES_FOR_ANY_TYPE(FACTOR, BOTH)                                                  \
    FACTOR(GETRF, getrf) BOTH(GETRS, getrs) BOTH(GESV, gesv) FACTOR(GETRI, getri)             \
    FACTOR(INV, inv) FACTOR(DET, det) FACTOR(SLOGDET, slogdet) FACTOR(POTRF, potrf)           \
    BOTH(POTRS, potrs) BOTH(POSV, posv) BOTH(TRSM, trsm) BOTH(GTSV, gtsv)                     \
    FACTOR(GEQRF, geqrf) FACTOR(GEQP3, geqp3) FACTOR(ORGQR, orgqr) BOTH(ORMQR, ormqr)         \
    FACTOR(QR, qr) BOTH(GELS, gels) BOTH(GELSD, gelsd) FACTOR(SYEVD, syevd)                   \
    FACTOR(SYGVD, sygvd) FACTOR(SYTRD, sytrd) FACTOR(GEHRD, gehrd) FACTOR(ORGHR, orghr)       \
    FACTOR(SVD, svd) BOTH(GEMM, gemm) FACTOR(SYRK, syrk)

#define LW_STAGES(FACTOR, BOTH) LW_STAGES_FOR_ANY_TYPE(FACTOR, BOTH) FACTOR(STEVD, stevd)
/* clang-format on */
