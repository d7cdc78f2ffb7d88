/* The most used kernels again, unrolled for the smallest square matrices. */
#define LW_FIXED_SIZE 1

/* Once arrays are in registers, GCC cannot see that two loops under one condition write and read
 * the same entries. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "function_ports.h"
#include "ports.h"
#if !LW_COMPLEX
#include "unguarded_ports.h"
#endif

/* clang-format off */
#define UP_TO_4(X, ID, name) X(ID, name, 1) X(ID, name, 2) X(ID, name, 3) X(ID, name, 4)
#if LW_COMPLEX
#  define UP_TO_8 UP_TO_4
#  define DEFINE_UNGUARDED DEFINE_PORTED
#else
#  define UP_TO_8(X, ID, name) \
    UP_TO_4(X, ID, name) X(ID, name, 5) X(ID, name, 6) X(ID, name, 7) X(ID, name, 8)
#endif

/* One matrix reaches these through the planner, which costs more than they could save. */
#if LW_VECTOR_BYTES
#  define FOR_BATCHES(UNGUARDED, X)                                                            \
    UP_TO_8(X, POTRS, potrs)         UP_TO_8(X, GETRS, getrs) UP_TO_8(X, TRSM, trsm)           \
    UP_TO_8(X, GETRF, getrf)         UP_TO_8(X, SYRK, syrk)                                    \
    UP_TO_8(UNGUARDED, DET, det)     UP_TO_8(UNGUARDED, SLOGDET, slogdet)
#else
#  define FOR_BATCHES(UNGUARDED, X) UP_TO_4(X, DET, det)
#endif

#define KERNELS(UNGUARDED, X)                                                                  \
    UP_TO_8(UNGUARDED, POTRF, potrf) UP_TO_8(UNGUARDED, POSV, posv)                            \
    UP_TO_8(UNGUARDED, GESV, gesv)   UP_TO_8(UNGUARDED, INV, inv) UP_TO_8(X, GTSV, gtsv)       \
    UP_TO_4(X, QR, qr)               UP_TO_4(X, SVD, svd)         UP_TO_4(X, SYEVD, syevd)     \
    UP_TO_4(X, GEMM, gemm)           FOR_BATCHES(UNGUARDED, X)

#define UNGUARDED(ID, name, n) DEFINE_UNGUARDED(name##_##n, ID, name, n)
#define GENERAL(ID, name, n) DEFINE_PORTED(name##_##n, ID, name, n)
KERNELS(UNGUARDED, GENERAL)

/* Only where they gain most for their code. */
#if LW_VECTOR_BYTES && !LW_COMPLEX
#  define FUNCTIONS(X)                                                                         \
    X(EXPM, expm, 2) X(EXPM, expm, 3) X(EXPM, expm, 4) X(POLAR, polar, 2) X(POLAR, polar, 3)   \
    X(HERMITIAN_FUNCTION, hermitian_function, 2) X(HERMITIAN_FUNCTION, hermitian_function, 3)
#  define SYMMETRIC(X)                                                                         \
    X(SYTRF, sytrf, 3) X(SYTRF, sytrf, 4) X(SYTRS, sytrs, 3) X(SYTRS, sytrs, 4)                \
    X(CHUD, chud, 3) X(CHUD, chud, 4)
#else
#  define FUNCTIONS(X)
#  define SYMMETRIC(X)
#endif
#define FUNCTION(ID, name, n) DEFINE_FUNCTION(name##_##n, ID, name, n)
FUNCTIONS(FUNCTION)
SYMMETRIC(GENERAL)

#define LIST(ID, name, n) [LW_##ID][n] = name##_##n,
lw_ported_kernel *const LW_BUILT(fixed)[LW_PRIMITIVE_COUNT][LW_MAX_FIXED_SIZE + 1] = {
    KERNELS(LIST, LIST) FUNCTIONS(LIST) SYMMETRIC(LIST)};
/* clang-format on */
