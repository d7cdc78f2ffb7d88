/* The most used kernels again, unrolled for the smallest square matrices. */
#define LW_FIXED_SIZE 1
#include "ports.h"

/* clang-format off */
#define UP_TO_4(X, ID, name) X(ID, name, 1) X(ID, name, 2) X(ID, name, 3) X(ID, name, 4)
#if LW_COMPLEX
#  define UP_TO_8 UP_TO_4
#else
#  define UP_TO_8(X, ID, name) \
    UP_TO_4(X, ID, name) X(ID, name, 5) X(ID, name, 6) X(ID, name, 7) X(ID, name, 8)
#endif

#define KERNELS(X)                                                            \
    UP_TO_8(X, POTRF, potrf) UP_TO_8(X, POSV, posv)   UP_TO_8(X, GESV, gesv)  \
    UP_TO_8(X, INV, inv)     UP_TO_4(X, DET, det)     UP_TO_4(X, QR, qr)      \
    UP_TO_4(X, SVD, svd)     UP_TO_4(X, SYEVD, syevd) UP_TO_4(X, GEMM, gemm)  \
    UP_TO_8(X, GTSV, gtsv)

#define DEFINE(ID, name, n) DEFINE_PORTED(name##_##n, ID, name, n)
KERNELS(DEFINE)

#define LIST(ID, name, n) [LW_##ID][n] = name##_##n,
lw_ported_kernel *const LW_BUILT(fixed)[LW_PRIMITIVE_COUNT][LW_MAX_FIXED_SIZE + 1] = {
    KERNELS(LIST)};
/* clang-format on */
