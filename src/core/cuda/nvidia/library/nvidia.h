/* The part of cuBLAS, cuSOLVER and cuSPARSE that we call. Building needs none of their headers:
 * these types are compatible with NVIDIA's, which a test checks along with the constants. */
#pragma once

#include <stdint.h>

#include "cuda/runtime/driver.h"
#include "lapackwrap.h"

typedef struct cublasContext *lw_blas_handle;
typedef struct cusolverDnContext *lw_solver_handle;
typedef struct cusolverDnParams *lw_solver_params;
typedef struct syevjInfo *lw_syevj_params;
typedef struct gesvdjInfo *lw_gesvdj_params;
typedef struct cusolverSpContext *lw_sparse_solver_handle;
typedef struct cusparseContext *lw_sparse_handle;
typedef struct cusparseMatDescr *lw_sparse_layout;
typedef unsigned lw_enum; /* any enumeration of theirs that has no negative value */

/* Each becomes LW_<name>. */
#define LW_NVIDIA_CONSTANTS(C)                                                                     \
    C(CUDA_R_32F, 0)                                                                               \
    C(CUDA_R_64F, 1)                                                                               \
    C(CUDA_R_16F, 2)                                                                               \
    C(CUDA_R_8I, 3)                                                                                \
    C(CUDA_C_32F, 4)                                                                               \
    C(CUDA_C_64F, 5)                                                                               \
    C(CUDA_R_32I, 10)                                                                              \
    C(CUDA_R_16BF, 14)                                                                             \
    C(CUBLAS_STATUS_ALLOC_FAILED, 3)                                                               \
    C(CUBLAS_OP_N, 0)                                                                              \
    C(CUBLAS_OP_T, 1)                                                                              \
    C(CUBLAS_OP_C, 2)                                                                              \
    C(CUBLAS_FILL_MODE_LOWER, 0)                                                                   \
    C(CUBLAS_FILL_MODE_UPPER, 1)                                                                   \
    C(CUBLAS_SIDE_LEFT, 0)                                                                         \
    C(CUBLAS_SIDE_RIGHT, 1)                                                                        \
    C(CUBLAS_DIAG_NON_UNIT, 0)                                                                     \
    C(CUBLAS_DIAG_UNIT, 1)                                                                         \
    C(CUBLAS_COMPUTE_32F, 68)                                                                      \
    C(CUBLAS_COMPUTE_64F, 70)                                                                      \
    C(CUBLAS_COMPUTE_32I, 72)                                                                      \
    C(CUBLAS_GEMM_DEFAULT, -1)                                                                     \
    C(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)                                        \
    C(CUSOLVER_STATUS_ALLOC_FAILED, 2)                                                             \
    C(CUSOLVER_EIG_MODE_NOVECTOR, 0)                                                               \
    C(CUSOLVER_EIG_MODE_VECTOR, 1)

/* All functions return a status, and 0 is success. A plain one is F(member, symbol, parameters).
 * A typed one is F(member, four symbols, parameters), over elements T and their real parts R. */

#define LW_SDCZ(prefix, suffix)                                                                    \
    prefix##S##suffix, prefix##D##suffix, prefix##C##suffix, prefix##Z##suffix
#define LW_SY_HE(prefix, suffix)                                                                   \
    prefix##Ssy##suffix, prefix##Dsy##suffix, prefix##Che##suffix, prefix##Zhe##suffix
#define LW_EXPANDED(F, ...) F(__VA_ARGS__)

#define LW_CUBLAS_PLAIN(F)                                                                         \
    F(create, cublasCreate_v2, (lw_blas_handle *))                                                 \
    F(set_stream, cublasSetStream_v2, (lw_blas_handle, lw_cu_stream))                              \
    F(set_math_mode, cublasSetMathMode, (lw_blas_handle, lw_enum))                                 \
    F(gemm, cublasGemmStridedBatchedEx_64,                                                         \
      (lw_blas_handle, lw_enum op_a, lw_enum op_b, int64_t m, int64_t n, int64_t k,                \
       const void *alpha, const void *a, lw_enum, int64_t lda, long long step_a, const void *b,    \
       lw_enum, int64_t ldb, long long step_b, const void *beta, void *c, lw_enum, int64_t ldc,    \
       long long step_c, int64_t count, lw_enum arithmetic, int algorithm))

#define LW_RANK_UPDATE_(T, S)                                                                      \
    (lw_blas_handle, lw_enum fill, lw_enum op, int64_t n, int64_t k, const S *alpha, const T *a,   \
     int64_t lda, const S *beta, T *c, int64_t ldc)
#define LW_CUBLAS_TYPED(F, T, R)                                                                   \
    LW_EXPANDED(F, syrk, LW_SDCZ(cublas, syrk_v2_64), LW_RANK_UPDATE_(T, T))                       \
    LW_EXPANDED(F, herk, LW_SY_HE(cublas, rk_v2_64), LW_RANK_UPDATE_(T, R))                        \
    LW_EXPANDED(F, trsm, LW_SDCZ(cublas, trsm_v2_64),                                              \
                (lw_blas_handle, lw_enum side, lw_enum fill, lw_enum op, lw_enum diagonal,         \
                 int64_t m, int64_t n, const T *alpha, const T *a, int64_t lda, T *b,              \
                 int64_t ldb))                                                                     \
    LW_EXPANDED(F, trsm_batched, LW_SDCZ(cublas, trsmBatched),                                     \
                (lw_blas_handle, lw_enum side, lw_enum fill, lw_enum op, lw_enum diagonal, int m,  \
                 int n, const T *alpha, const T *const *a, int lda, T *const *b, int ldb,          \
                 int count))

/* Pieces of the parameter lists of cuSOLVER's 64-bit interface. */
#define LW_X_ lw_solver_handle, lw_solver_params
#define LW_X_VECTOR_(qualifier) lw_enum, qualifier void *
#define LW_X_MATRIX_(qualifier) lw_enum, qualifier void *, int64_t
#define LW_X_SIZES_ lw_enum arithmetic, size_t *device_bytes, size_t *host_bytes
#define LW_X_WORK_ lw_enum arithmetic, void *device, size_t, void *host, size_t, int *info

#define LW_CUSOLVER_PLAIN(F)                                                                       \
    F(create, cusolverDnCreate, (lw_solver_handle *))                                              \
    F(set_stream, cusolverDnSetStream, (lw_solver_handle, lw_cu_stream))                           \
    F(create_params, cusolverDnCreateParams, (lw_solver_params *))                                 \
    F(create_syevj_params, cusolverDnCreateSyevjInfo, (lw_syevj_params *))                         \
    F(create_gesvdj_params, cusolverDnCreateGesvdjInfo, (lw_gesvdj_params *))                      \
    F(getrf_size, cusolverDnXgetrf_bufferSize,                                                     \
      (LW_X_, int64_t m, int64_t n, LW_X_MATRIX_(const), LW_X_SIZES_))                             \
    F(getrf, cusolverDnXgetrf,                                                                     \
      (LW_X_, int64_t m, int64_t n, LW_X_MATRIX_(), int64_t *pivots, LW_X_WORK_))                  \
    F(potrf_size, cusolverDnXpotrf_bufferSize,                                                     \
      (LW_X_, lw_enum fill, int64_t n, LW_X_MATRIX_(const), LW_X_SIZES_))                          \
    F(potrf, cusolverDnXpotrf, (LW_X_, lw_enum fill, int64_t n, LW_X_MATRIX_(), LW_X_WORK_))       \
    F(geqrf_size, cusolverDnXgeqrf_bufferSize,                                                     \
      (LW_X_, int64_t m, int64_t n, LW_X_MATRIX_(const), LW_X_VECTOR_(const), LW_X_SIZES_))        \
    F(geqrf, cusolverDnXgeqrf,                                                                     \
      (LW_X_, int64_t m, int64_t n, LW_X_MATRIX_(), LW_X_VECTOR_(), LW_X_WORK_))                   \
    F(syevd_size, cusolverDnXsyevd_bufferSize,                                                     \
      (LW_X_, lw_enum job, lw_enum fill, int64_t n, LW_X_MATRIX_(const), LW_X_VECTOR_(const),      \
       LW_X_SIZES_))                                                                               \
    F(syevd, cusolverDnXsyevd,                                                                     \
      (LW_X_, lw_enum job, lw_enum fill, int64_t n, LW_X_MATRIX_(), LW_X_VECTOR_(), LW_X_WORK_))   \
    F(syev_batched_size, cusolverDnXsyevBatched_bufferSize,                                        \
      (LW_X_, lw_enum job, lw_enum fill, int64_t n, LW_X_MATRIX_(const), LW_X_VECTOR_(const),      \
       LW_X_SIZES_, int64_t count))                                                                \
    F(syev_batched, cusolverDnXsyevBatched,                                                        \
      (LW_X_, lw_enum job, lw_enum fill, int64_t n, LW_X_MATRIX_(), LW_X_VECTOR_(), LW_X_WORK_,    \
       int64_t count))                                                                             \
    F(gesvd_size, cusolverDnXgesvd_bufferSize,                                                     \
      (LW_X_, signed char job_u, signed char job_vh, int64_t m, int64_t n, LW_X_MATRIX_(const),    \
       LW_X_VECTOR_(const), LW_X_MATRIX_(const), LW_X_MATRIX_(const), LW_X_SIZES_))                \
    F(gesvd, cusolverDnXgesvd,                                                                     \
      (LW_X_, signed char job_u, signed char job_vh, int64_t m, int64_t n, LW_X_MATRIX_(),         \
       LW_X_VECTOR_(), LW_X_MATRIX_(), LW_X_MATRIX_(), LW_X_WORK_))                                \
    F(geev_size, cusolverDnXgeev_bufferSize,                                                       \
      (LW_X_, lw_enum job_left, lw_enum job_right, int64_t n, LW_X_MATRIX_(const),                 \
       LW_X_VECTOR_(const), LW_X_MATRIX_(const), LW_X_MATRIX_(const), LW_X_SIZES_))                \
    F(geev, cusolverDnXgeev,                                                                       \
      (LW_X_, lw_enum job_left, lw_enum job_right, int64_t n, LW_X_MATRIX_(), LW_X_VECTOR_(),      \
       LW_X_MATRIX_(), LW_X_MATRIX_(), LW_X_WORK_))

#define LW_CUSOLVER_TYPED(F, T, R)                                                                 \
    LW_EXPANDED(F, potrf_batched, LW_SDCZ(cusolverDn, potrfBatched),                               \
                (lw_solver_handle, lw_enum fill, int n, T **a, int lda, int *info, int count))     \
    LW_EXPANDED(F, sytrd_size, LW_SY_HE(cusolverDn, trd_bufferSize),                               \
                (lw_solver_handle, lw_enum fill, int n, const T *a, int lda, const R *d,           \
                 const R *e, const T *tau, int *elements))                                         \
    LW_EXPANDED(F, sytrd, LW_SY_HE(cusolverDn, trd),                                               \
                (lw_solver_handle, lw_enum fill, int n, T *a, int lda, R *d, R *e, T *tau,         \
                 T *work, int elements, int *info))                                                \
    LW_EXPANDED(F, gebrd_size, LW_SDCZ(cusolverDn, gebrd_bufferSize),                              \
                (lw_solver_handle, int m, int n, int *elements))                                   \
    LW_EXPANDED(F, gebrd, LW_SDCZ(cusolverDn, gebrd),                                              \
                (lw_solver_handle, int m, int n, T *a, int lda, R *d, R *e, T *left_tau,           \
                 T *right_tau, T *work, int elements, int *info))                                  \
    LW_EXPANDED(F, syevj_size, LW_SY_HE(cusolverDn, evj_bufferSize),                               \
                (lw_solver_handle, lw_enum job, lw_enum fill, int n, const T *a, int lda,          \
                 const R *w, int *elements, lw_syevj_params))                                      \
    LW_EXPANDED(F, syevj, LW_SY_HE(cusolverDn, evj),                                               \
                (lw_solver_handle, lw_enum job, lw_enum fill, int n, T *a, int lda, R *w, T *work, \
                 int elements, int *info, lw_syevj_params))                                        \
    LW_EXPANDED(F, gesvdj_size, LW_SDCZ(cusolverDn, gesvdj_bufferSize),                            \
                (lw_solver_handle, lw_enum job, int is_reduced, int m, int n, const T *a, int lda, \
                 const R *s, const T *u, int ldu, const T *v, int ldv, int *elements,              \
                 lw_gesvdj_params))                                                                \
    LW_EXPANDED(F, gesvdj, LW_SDCZ(cusolverDn, gesvdj),                                            \
                (lw_solver_handle, lw_enum job, int is_reduced, int m, int n, T *a, int lda, R *s, \
                 T *u, int ldu, T *v, int ldv, T *work, int elements, int *info,                   \
                 lw_gesvdj_params))                                                                \
    LW_EXPANDED(F, gesvdj_batched_size, LW_SDCZ(cusolverDn, gesvdjBatched_bufferSize),             \
                (lw_solver_handle, lw_enum job, int m, int n, const T *a, int lda, const R *s,     \
                 const T *u, int ldu, const T *v, int ldv, int *elements, lw_gesvdj_params,        \
                 int count))                                                                       \
    LW_EXPANDED(F, gesvdj_batched, LW_SDCZ(cusolverDn, gesvdjBatched),                             \
                (lw_solver_handle, lw_enum job, int m, int n, T *a, int lda, R *s, T *u, int ldu,  \
                 T *v, int ldv, T *work, int elements, int *info, lw_gesvdj_params, int count))

/* NVIDIA has deprecated its sparse solvers, so these two groups may be missing. */
#define LW_CUSOLVER_SPARSE_PLAIN(F)                                                                \
    F(create_sparse, cusolverSpCreate, (lw_sparse_solver_handle *))                                \
    F(set_sparse_stream, cusolverSpSetStream, (lw_sparse_solver_handle, lw_cu_stream))

#define LW_CUSOLVER_SPARSE_TYPED(F, T, R)                                                          \
    LW_EXPANDED(F, csrlsvqr, LW_SDCZ(cusolverSp, csrlsvqr),                                        \
                (lw_sparse_solver_handle, int n, int entries, lw_sparse_layout, const T *data,     \
                 const int *indptr, const int *indices, const T *b, R tolerance, int reorder,      \
                 T *x, int *host_singularity))

#define LW_CUSPARSE_PLAIN(F)                                                                       \
    F(create, cusparseCreate, (lw_sparse_handle *))                                                \
    F(set_stream, cusparseSetStream, (lw_sparse_handle, lw_cu_stream))                             \
    F(create_layout, cusparseCreateMatDescr, (lw_sparse_layout *))

#define LW_CUSPARSE_TYPED(F, T, R)                                                                 \
    LW_EXPANDED(F, gtsv_size, LW_SDCZ(cusparse, gtsv2_bufferSizeExt),                              \
                (lw_sparse_handle, int n, int nrhs, const T *below, const T *diagonal,             \
                 const T *above, const T *b, int ldb, size_t *bytes))                              \
    LW_EXPANDED(F, gtsv, LW_SDCZ(cusparse, gtsv2),                                                 \
                (lw_sparse_handle, int n, int nrhs, const T *below, const T *diagonal,             \
                 const T *above, T *b, int ldb, void *scratch))

/* A typed member is indexed by dtype. */
#define LW_CONSTANT_(name, value) LW_##name = value,
#define LW_PLAIN_(member, symbol, parameters) lw_enum(*member) parameters;
#define LW_TYPED_(member, s, d, c, z, parameters) lw_enum(*member[LW_COMPLEX128 + 1]) parameters;
#define LW_SINGLE_(member, s, d, c, z, parameters)                                                 \
    LW_TYPED_(member##_single, s, d, c, z, parameters)
enum { LW_NVIDIA_CONSTANTS(LW_CONSTANT_) };
extern struct lw_cublas_functions {
    LW_CUBLAS_PLAIN(LW_PLAIN_)
    LW_CUBLAS_TYPED(LW_TYPED_, void, void)
} lw_cublas;
extern struct lw_cusolver_functions {
    LW_CUSOLVER_PLAIN(LW_PLAIN_)
    LW_CUSOLVER_TYPED(LW_TYPED_, void, void)
    LW_CUSOLVER_SPARSE_PLAIN(LW_PLAIN_)
    /* The tolerance goes by value, so each precision needs its own prototype. */
    LW_CUSOLVER_SPARSE_TYPED(LW_TYPED_, void, double)
    LW_CUSOLVER_SPARSE_TYPED(LW_SINGLE_, void, float)
} lw_cusolver;
extern struct lw_cusparse_functions {
    LW_CUSPARSE_PLAIN(LW_PLAIN_)
    LW_CUSPARSE_TYPED(LW_TYPED_, void, void)
} lw_cusparse;
#undef LW_CONSTANT_
#undef LW_PLAIN_
#undef LW_TYPED_
#undef LW_SINGLE_

extern lw_library lw_cublas_library, lw_cusolver_library, lw_cusparse_library;

lw_enum lw_nvidia_dtype(int dtype);

/* Turns a status of one of those libraries into 0, LW_ERROR_MEMORY or LW_ERROR_DEVICE. */
int lw_nvidia_check(const lw_library *library, lw_enum status, const char *routine);
