/* lapackwrap: batched dense linear algebra on the CPU and on CUDA devices.
 *
 *     double a[100][3][3], b[100][3], x[100][3];
 *     lw_array as = lw_matrices(a, LW_FLOAT64, 100, 3, 3);
 *     lw_array bs = lw_matrices(b, LW_FLOAT64, 100, 3, 1);
 *     lw_array xs = lw_matrices(x, LW_FLOAT64, 100, 3, 1);
 *     if (lw_gesv(NULL, &as, &bs, &xs, NULL, 0) < 0)
 *         puts(lw_last_error());
 *
 * Every routine takes a context, its inputs, its scalars, its results and flags.
 *
 * Shapes. The last axes of an operand are its matrix or vector, and the comments below give only
 * those. Axes in front are the batch: inputs broadcast, and results have the whole batch's shape.
 * A right-hand side of rank 1 is one vector, and the solution then lacks its last axis too.
 *
 * Types. The operands of a call share one floating-point type, except those marked real (the type
 * of its real part), complex or int32.
 *
 * Overlap. A result may be the very array named after "over" (same pointer, shape and strides).
 * Any other element shared with a result is an error. Inputs are not written otherwise.
 *
 * Return value. 0 is success, a positive value means that some matrix failed, and an lw_error
 * means that the call was refused. On a GPU, 0 means queued and failures appear only in `info`.
 *
 * `info` is int32, has the batch's shape and may be null. It holds 0, an lw_info or LAPACK's
 * positive code. A failed matrix gets NaN results, identity pivots and rank 0. */
#ifndef LAPACKWRAP_H
#define LAPACKWRAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define LW_API __attribute__((visibility("default")))
#else
#define LW_API
#endif

/* ---- Version and errors ---- */

/* major * 1000000 + minor * 1000 + patch, of this header and of the loaded library. */
#define LW_VERSION 1000
LW_API int32_t lw_version(void);

typedef enum lw_error {
    LW_ERROR_ARGUMENT = -100, /* a null, malformed, unaligned or misplaced operand, or a bad flag */
    LW_ERROR_TYPE = -101,     /* an operand has the wrong dtype */
    LW_ERROR_SHAPE = -102,    /* sizes do not agree, or their arithmetic overflows */
    LW_ERROR_OVERLAP = -103,  /* a result shares elements with itself or another operand */
    LW_ERROR_COPY = -104,     /* LW_NO_COPY was given and a whole operand would be copied */
    LW_ERROR_UNSUPPORTED = -105, /* no such path for this routine, size, device or stream state */
    LW_ERROR_MEMORY = -106,      /* allocation failed, or the caller's workspace is too small */
    LW_ERROR_CANCELLED = -107,   /* the cancel callback asked to stop; results are unspecified */
    LW_ERROR_LIBRARY = -108,     /* a CUDA library is missing or has the wrong version */
    LW_ERROR_DEVICE = -109       /* CUDA reported a fault */
} lw_error;

typedef enum lw_info {
    LW_NONFINITE = -1, /* the matrix to be factored or decomposed holds NaN or Inf */
    LW_BAD_INDEX = -2  /* its pivots or sparse indices are out of range */
} lw_info;

/* The message of this thread's latest error; valid until its next call. Never null. */
LW_API const char *lw_last_error(void);

/* ---- Arrays ---- */

#define LW_MAX_DIMS 8

typedef enum lw_dtype {
    LW_FLOAT32 = 1,
    LW_FLOAT64 = 2,
    LW_COMPLEX64 = 3,
    LW_COMPLEX128 = 4,
    LW_INT32 = 5,
    LW_FLOAT16 = 6, /* the half types are for products alone, which accumulate in float32 */
    LW_BFLOAT16 = 7
} lw_dtype;

typedef enum lw_device { LW_CPU = 0, LW_CUDA = 1 } lw_device;

typedef enum lw_array_flag {
    LW_ARRAY_READONLY = 1 << 0,  /* refused as a result */
    LW_ARRAY_CONJUGATED = 1 << 1 /* the array's values are the conjugates of those in memory */
} lw_array_flag;

typedef struct lw_array {
    void *data;           /* element [0, ..., 0], aligned like its real part; null only if empty */
    int32_t dtype;        /* an lw_dtype */
    int32_t device;       /* an lw_device */
    int32_t device_index; /* the CUDA ordinal; 0 on the CPU */
    int32_t ndim;         /* 0 to LW_MAX_DIMS; later entries of shape and strides are ignored */
    uint32_t flags;       /* lw_array_flag bits */
    uint32_t reserved[3]; /* must be zero */
    int64_t shape[LW_MAX_DIMS];
    int64_t strides[LW_MAX_DIMS]; /* in bytes; negative and, for inputs, zero are fine */
} lw_array;

typedef struct lw_scalar {
    double re, im;
} lw_scalar;

/* Bytes in one element, or 0 for an unknown dtype. */
static inline int64_t lw_itemsize(int32_t dtype) {
    switch (dtype) {
    case LW_FLOAT16:
    case LW_BFLOAT16: return 2;
    case LW_FLOAT32:
    case LW_INT32: return 4;
    case LW_FLOAT64:
    case LW_COMPLEX64: return 8;
    case LW_COMPLEX128: return 16;
    default: return 0;
    }
}

/* Constructors. Each describes host memory in C order unless it is given strides. */

static inline lw_array lw_element(const void *data, int32_t dtype) {
    /* Field by field: with an initialiser or a loop, GCC clears the array and copies it twice,
     * which takes as long as a 3 x 3 solve. */
    lw_array a;
    a.data = (void *)(uintptr_t)data;
    a.dtype = dtype;
    a.device = LW_CPU;
    a.device_index = a.ndim = 0;
    a.flags = a.reserved[0] = a.reserved[1] = a.reserved[2] = 0;
    a.shape[0] = a.shape[1] = a.shape[2] = a.shape[3] = 0;
    a.shape[4] = a.shape[5] = a.shape[6] = a.shape[7] = 0;
    a.strides[0] = a.strides[1] = a.strides[2] = a.strides[3] = 0;
    a.strides[4] = a.strides[5] = a.strides[6] = a.strides[7] = 0;
    return a;
}

static inline lw_array lw_vector(const void *data, int32_t dtype, int64_t n) {
    lw_array array = lw_element(data, dtype);
    array.ndim = 1;
    array.shape[0] = n;
    array.strides[0] = lw_itemsize(dtype);
    return array;
}

/* Steps count elements: column-major with leading dimension ld is (1, ld). */
static inline lw_array lw_strided_matrix(const void *data, int32_t dtype, int64_t rows,
                                         int64_t cols, int64_t row_step, int64_t col_step) {
    lw_array array = lw_element(data, dtype);
    array.ndim = 2;
    array.shape[0] = rows;
    array.shape[1] = cols;
    array.strides[0] = row_step * lw_itemsize(dtype);
    array.strides[1] = col_step * lw_itemsize(dtype);
    return array;
}

static inline lw_array lw_matrix(const void *data, int32_t dtype, int64_t rows, int64_t cols) {
    return lw_strided_matrix(data, dtype, rows, cols, cols, 1);
}

static inline lw_array lw_matrices(const void *data, int32_t dtype, int64_t count, int64_t rows,
                                   int64_t cols) {
    lw_array array = lw_strided_matrix(data, dtype, count, rows, rows * cols, cols);
    array.ndim = 3;
    array.shape[2] = cols;
    array.strides[2] = lw_itemsize(dtype);
    return array;
}

/* The same array, its pointer being memory of CUDA device `index`. */
static inline lw_array lw_on_cuda(lw_array array, int32_t index) {
    array.device = LW_CUDA;
    array.device_index = index;
    return array;
}

/* ---- Flags: 0 gives the defaults, and a bit that a routine does not list is an error ---- */

typedef enum lw_flag {
    /* For every routine. */
    LW_PATH_VENDOR = 1 << 0, /* OpenBLAS, cuSOLVER or cuBLAS */
    LW_PATH_KERNEL = 1 << 1, /* the small-matrix kernels */
    LW_NO_COPY = 1 << 2,     /* refuse to copy a whole operand */
    LW_PLAN_ONLY = 1 << 3,   /* check and plan but touch no data; see lw_planned_path */

    LW_UPPER = 1 << 4,
    LW_TRANS = 1 << 5,      /* op(a) is the transpose */
    LW_CONJ_TRANS = 1 << 6, /* op(a) is the conjugate transpose */
    LW_TRANS_B = 1 << 7,
    LW_CONJ_TRANS_B = 1 << 8,
    LW_RIGHT = 1 << 9,
    LW_UNIT_DIAGONAL = 1 << 10,
    LW_NO_PIVOT = 1 << 11,
    LW_PIVOTS_FROM_ZERO = 1 << 12, /* pivots count from 0, not from 1 */
    LW_CONJ = 1 << 13,
    LW_REDUCED = 1 << 14, /* min(m, n) vectors, not a square matrix of them */

    LW_SORT_LHP = 1 << 15, /* eigenvalues in the left half plane come first */
    LW_SORT_RHP = 1 << 16, /* in the right half plane */
    LW_SORT_IUC = 1 << 17, /* in or on the unit circle */
    LW_SORT_OUC = 1 << 18, /* outside it */

    LW_REORDER_RCM = 1 << 19,
    LW_REORDER_AMD = 1 << 20,
    LW_REORDER_METIS = 1 << 21
} lw_flag;

/* ---- Contexts: one call at a time each; null means the CPU with defaults ---- */

typedef struct lw_context lw_context;

/* Memory is on the context's device. On a GPU, release is called once the work is queued, so it
 * must order reuse on the context's stream, as cudaFreeAsync does. */
typedef void *(*lw_allocate_fn)(void *user, size_t bytes);
typedef void (*lw_release_fn)(void *user, void *memory, size_t bytes);

/* Polled on the calling thread between chunks of a batch; non-zero stops the call. */
typedef int (*lw_cancel_fn)(void *user);

/* Null if there is no memory. */
LW_API lw_context *lw_context_create(void);
LW_API void lw_context_destroy(lw_context *context);

/* The setters return 0 or an lw_error. Zero or null restores a default. */
LW_API int lw_context_set_threads(lw_context *context, int32_t threads);
/* Operands must be on this device. */
LW_API int lw_context_set_device(lw_context *context, int32_t device, int32_t index);
/* A CUstream or cudaStream_t of the device's primary context. */
LW_API int lw_context_set_stream(lw_context *context, void *stream);
LW_API int lw_context_set_allocator(lw_context *context, lw_allocate_fn allocate,
                                    lw_release_fn release, void *user);
/* Scratch on the context's device, used instead of any allocation. It needs no alignment. */
LW_API int lw_context_set_workspace(lw_context *context, void *memory, size_t bytes);
LW_API int lw_context_set_cancel(lw_context *context, lw_cancel_fn cancel, void *user);

typedef enum lw_path {
    LW_KERNEL = 1,
    LW_VENDOR = 2,
    LW_HOST = 3 /* GPU data that visits the CPU */
} lw_path;

/* The plan of the context's latest call, with LW_PLAN_ONLY or without. */
LW_API int32_t lw_planned_path(const lw_context *context);
LW_API int32_t lw_planned_threads(const lw_context *context);
LW_API size_t lw_planned_workspace(const lw_context *context);

/* The thread limit of calls that set none. 0 restores the default, which comes from
 * LAPACKWRAP_NUM_THREADS, OMP_NUM_THREADS and the CPUs that the process may use. */
LW_API int lw_set_num_threads(int32_t threads);
LW_API int32_t lw_get_num_threads(void);

/* ---- LU. p is min(m, n) throughout. ---- */

/* a (m, n) -> lu (m, n) over a, piv (p) int32. A singular matrix keeps its valid factors.
 * LW_PIVOTS_FROM_ZERO; LW_NO_PIVOT, with which piv must be null. */
LW_API int lw_getrf(lw_context *context, const lw_array *a, const lw_array *lu, const lw_array *piv,
                    const lw_array *info, uint32_t flags);

/* lu (n, n), piv (n) or null, b (n, nrhs) -> x over b, with op(a) x = b.
 * LW_TRANS, LW_CONJ_TRANS, LW_PIVOTS_FROM_ZERO. */
LW_API int lw_getrs(lw_context *context, const lw_array *lu, const lw_array *piv, const lw_array *b,
                    const lw_array *x, const lw_array *info, uint32_t flags);

/* a (n, n), b (n, nrhs) -> x over b. LW_NO_PIVOT. */
LW_API int lw_gesv(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
                   const lw_array *info, uint32_t flags);

/* lu (n, n), piv (n) or null -> inv over lu. LW_PIVOTS_FROM_ZERO. */
LW_API int lw_getri(lw_context *context, const lw_array *lu, const lw_array *piv,
                    const lw_array *inv, const lw_array *info, uint32_t flags);

/* a (n, n) -> inv over a. */
LW_API int lw_inv(lw_context *context, const lw_array *a, const lw_array *inv, const lw_array *info,
                  uint32_t flags);

/* a (n, n) -> det (). Zero is a result, not a failure. */
LW_API int lw_det(lw_context *context, const lw_array *a, const lw_array *det, const lw_array *info,
                  uint32_t flags);

/* a (n, n) -> sign (), logabsdet () real. */
LW_API int lw_slogdet(lw_context *context, const lw_array *a, const lw_array *sign,
                      const lw_array *logabsdet, const lw_array *info, uint32_t flags);

/* ---- Cholesky, triangular and tridiagonal systems ---- */

/* a (n, n) -> c over a, with zeros in the other triangle. LW_UPPER. */
LW_API int lw_potrf(lw_context *context, const lw_array *a, const lw_array *c, const lw_array *info,
                    uint32_t flags);

/* c (n, n), b (n, nrhs) -> x over b. LW_UPPER. */
LW_API int lw_potrs(lw_context *context, const lw_array *c, const lw_array *b, const lw_array *x,
                    const lw_array *info, uint32_t flags);

/* a (n, n), b (n, nrhs) -> x over b. LW_UPPER. */
LW_API int lw_posv(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
                   const lw_array *info, uint32_t flags);

/* a (n, n), b (n, nrhs) -> x over b. LW_UPPER, LW_TRANS, LW_CONJ_TRANS, LW_UNIT_DIAGONAL. */
LW_API int lw_trtrs(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
                    const lw_array *info, uint32_t flags);

/* dl (n - 1), d (n), du (n - 1), b (n, nrhs) -> x over b. LW_NO_PIVOT. */
LW_API int lw_gtsv(lw_context *context, const lw_array *dl, const lw_array *d, const lw_array *du,
                   const lw_array *b, const lw_array *x, const lw_array *info, uint32_t flags);

/* ---- QR, LQ and least squares ---- */

/* a (m, n) -> factors over a, tau (p). */
LW_API int lw_geqrf(lw_context *context, const lw_array *a, const lw_array *factors,
                    const lw_array *tau, const lw_array *info, uint32_t flags);
LW_API int lw_gelqf(lw_context *context, const lw_array *a, const lw_array *factors,
                    const lw_array *tau, const lw_array *info, uint32_t flags);

/* a (m, n), fixed (n) int32 or null -> factors over a, jpvt (n) int32, tau (p).
 * Columns whose entry in `fixed` is not zero go in front. */
LW_API int lw_geqp3(lw_context *context, const lw_array *a, const lw_array *fixed,
                    const lw_array *factors, const lw_array *jpvt, const lw_array *tau,
                    const lw_array *info, uint32_t flags);

/* factors (m, n), tau (p) -> q over factors. m >= n for orgqr and m <= n for orglq. */
LW_API int lw_orgqr(lw_context *context, const lw_array *factors, const lw_array *tau,
                    const lw_array *q, const lw_array *info, uint32_t flags);
LW_API int lw_orglq(lw_context *context, const lw_array *factors, const lw_array *tau,
                    const lw_array *q, const lw_array *info, uint32_t flags);

/* factors (m, n), tau (p), c -> product over c: op(Q) c, or c op(Q) with LW_RIGHT. Q is m x m for
 * ormqr and n x n for ormlq. LW_TRANS, LW_CONJ_TRANS. */
LW_API int lw_ormqr(lw_context *context, const lw_array *factors, const lw_array *tau,
                    const lw_array *c, const lw_array *product, const lw_array *info,
                    uint32_t flags);
LW_API int lw_ormlq(lw_context *context, const lw_array *factors, const lw_array *tau,
                    const lw_array *c, const lw_array *product, const lw_array *info,
                    uint32_t flags);

/* a (m, n) -> q (m, m) or null, r (m, n): geqrf and orgqr in one pass. Either may be over a.
 * LW_REDUCED makes them (m, p) and (p, n). */
LW_API int lw_qr(lw_context *context, const lw_array *a, const lw_array *q, const lw_array *r,
                 const lw_array *info, uint32_t flags);

/* op(a) (m, n) of full rank, b (m, nrhs) -> x (n, nrhs) over b. LW_TRANS, LW_CONJ_TRANS. */
LW_API int lw_gels(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *x,
                   const lw_array *info, uint32_t flags);

/* a (m, n), b (m, nrhs) -> x (n, nrhs) over b, s (p) real or null, rank () int32 or null.
 * Singular values up to rcond * s[0] count as zero; a negative rcond means eps * max(m, n). */
LW_API int lw_gelsd(lw_context *context, const lw_array *a, const lw_array *b, double rcond,
                    const lw_array *x, const lw_array *s, const lw_array *rank,
                    const lw_array *info, uint32_t flags);

/* ---- Eigenproblems and the SVD ---- */

/* Symmetric or Hermitian a (n, n) -> w (n) real and ascending, v over a or null. LW_UPPER. */
LW_API int lw_syevd(lw_context *context, const lw_array *a, const lw_array *w, const lw_array *v,
                    const lw_array *info, uint32_t flags);

/* The same for a v = w b v, with b (n, n) positive definite. LW_UPPER. */
LW_API int lw_sygvd(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *w,
                    const lw_array *v, const lw_array *info, uint32_t flags);

/* d (n), e (n - 1) -> w (n), v (n, n) or null. Real types only. */
LW_API int lw_stevd(lw_context *context, const lw_array *d, const lw_array *e, const lw_array *w,
                    const lw_array *v, const lw_array *info, uint32_t flags);

/* a (n, n) -> factors over a, d (n) real, e (n - 1) real, tau (n - 1). LW_UPPER. */
LW_API int lw_sytrd(lw_context *context, const lw_array *a, const lw_array *factors,
                    const lw_array *d, const lw_array *e, const lw_array *tau, const lw_array *info,
                    uint32_t flags);

/* factors (n, n), tau (n - 1) -> q over factors. LW_UPPER. */
LW_API int lw_orgtr(lw_context *context, const lw_array *factors, const lw_array *tau,
                    const lw_array *q, const lw_array *info, uint32_t flags);

/* a (n, n) -> factors over a, tau (n - 1). ilo and ihi count from 1; a negative ihi means n. */
LW_API int lw_gehrd(lw_context *context, const lw_array *a, int64_t ilo, int64_t ihi,
                    const lw_array *factors, const lw_array *tau, const lw_array *info,
                    uint32_t flags);

/* factors (n, n), tau (n - 1) -> q over factors. */
LW_API int lw_orghr(lw_context *context, const lw_array *factors, const lw_array *tau, int64_t ilo,
                    int64_t ihi, const lw_array *q, const lw_array *info, uint32_t flags);

/* a (n, n) -> w (n), vl (n, n) or null, vr (n, n) or null, all complex. */
LW_API int lw_geev(lw_context *context, const lw_array *a, const lw_array *w, const lw_array *vl,
                   const lw_array *vr, const lw_array *info, uint32_t flags);

/* a (n, n) -> t over a, z (n, n) or null, w (n) complex or null, sdim () int32 or null.
 * One LW_SORT flag at most. */
LW_API int lw_gees(lw_context *context, const lw_array *a, const lw_array *t, const lw_array *z,
                   const lw_array *w, const lw_array *sdim, const lw_array *info, uint32_t flags);

/* a (m, n) -> u (m, m) or null, s (p) real, vh (n, n) or null.
 * LW_REDUCED makes them (m, p) and (p, n). */
LW_API int lw_gesdd(lw_context *context, const lw_array *a, const lw_array *u, const lw_array *s,
                    const lw_array *vh, const lw_array *info, uint32_t flags);
LW_API int lw_gesvd(lw_context *context, const lw_array *a, const lw_array *u, const lw_array *s,
                    const lw_array *vh, const lw_array *info, uint32_t flags);

/* One sparse system, on a GPU, which is waited for. data (nnz), indices (nnz) int32,
 * indptr (n + 1) int32, b (n) -> x (n) over b. One LW_REORDER flag at most. */
LW_API int lw_csrlsvqr(lw_context *context, const lw_array *data, const lw_array *indices,
                       const lw_array *indptr, const lw_array *b, double tol, const lw_array *x,
                       const lw_array *info, uint32_t flags);

/* ---- Products ----
 * The array that a product is added to may be null if beta is 0, and is then not read in any case.
 * With alpha 0 the factors are not read. Half-precision inputs may have a float32 result. */

/* x (n), y (n) -> out (). LW_CONJ conjugates x. */
LW_API int lw_dot(lw_context *context, const lw_array *x, const lw_array *y, const lw_array *out,
                  uint32_t flags);

/* op(a) (m, n), x (n), y (m) -> out over y: alpha op(a) x + beta y. LW_TRANS, LW_CONJ_TRANS. */
LW_API int lw_gemv(lw_context *context, const lw_array *a, const lw_array *x, const lw_array *y,
                   lw_scalar alpha, lw_scalar beta, const lw_array *out, uint32_t flags);

/* x (m), y (n), a (m, n) or null -> out over a: alpha x y^T + a. LW_CONJ conjugates y. */
LW_API int lw_ger(lw_context *context, const lw_array *x, const lw_array *y, const lw_array *a,
                  lw_scalar alpha, const lw_array *out, uint32_t flags);

/* op(a) (m, k), op(b) (k, n), c (m, n) -> out over c: alpha op(a) op(b) + beta c.
 * LW_TRANS, LW_CONJ_TRANS, LW_TRANS_B, LW_CONJ_TRANS_B. */
LW_API int lw_gemm(lw_context *context, const lw_array *a, const lw_array *b, const lw_array *c,
                   lw_scalar alpha, lw_scalar beta, const lw_array *out, uint32_t flags);

/* op(a) (m, k), c (m, m) -> out over c: alpha op(a) op(a)^T + beta c, or op(a)^H for herk, in both
 * triangles. LW_TRANS, LW_CONJ_TRANS. No half precision. */
LW_API int lw_syrk(lw_context *context, const lw_array *a, const lw_array *c, lw_scalar alpha,
                   lw_scalar beta, const lw_array *out, uint32_t flags);
LW_API int lw_herk(lw_context *context, const lw_array *a, const lw_array *c, lw_scalar alpha,
                   lw_scalar beta, const lw_array *out, uint32_t flags);

/* a (n, n), b -> x over b, with op(a) x = alpha b, or x op(a) = alpha b with LW_RIGHT.
 * LW_UPPER, LW_TRANS, LW_CONJ_TRANS, LW_UNIT_DIAGONAL. No half precision. */
LW_API int lw_trsm(lw_context *context, const lw_array *a, const lw_array *b, lw_scalar alpha,
                   const lw_array *x, uint32_t flags);

/* Pairs of axes, counted from 0: a_batch[i] goes with b_batch[i], and so on. */
typedef struct lw_dot_axes {
    int32_t contracted_count, batch_count;
    int32_t a_contracted[LW_MAX_DIMS], b_contracted[LW_MAX_DIMS];
    int32_t a_batch[LW_MAX_DIMS], b_batch[LW_MAX_DIMS];
} lw_dot_axes;

/* out has the batch axes, then the other axes of a, then those of b. Nothing broadcasts. */
LW_API int lw_dot_general(lw_context *context, const lw_array *a, const lw_array *b,
                          const lw_dot_axes *axes, const lw_array *out, uint32_t flags);

#ifdef __cplusplus
}
#endif

#endif
