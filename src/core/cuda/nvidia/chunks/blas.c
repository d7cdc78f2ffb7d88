#include "blas.h"

#include "cuda/nvidia/chunks/transfer.h"
#include "cuda/thresholds.h"

/* A stack as op(M), for column-major matrices M. `ld` is 0 if it is no such thing. */
typedef struct form {
    int64_t ld, step;
    lw_enum op;
} form;

static int64_t leading_dimension(lw_stack a) {
    int64_t size = lw_itemsize(a.dtype), step = a.batch_strides[0];
    if (a.batch_rank != 1 || a.item_cols || step < 0 || step % size || (uintptr_t)a.data % size ||
        (a.rows > 1 && a.row_stride != size))
        return 0;
    if (a.cols <= 1) return lw_max(a.rows, 1);
    return a.col_stride % size == 0 && a.col_stride / size >= a.rows ? a.col_stride / size : 0;
}

static form form_of(lw_stack a) {
    int64_t step = a.item_step * a.batch_strides[0] / lw_itemsize(a.dtype);
    int64_t ld = a.conjugated ? 0 : leading_dimension(a);
    if (ld) return (form){ld, step, LW_CUBLAS_OP_N};
    return (form){leading_dimension(lw_transposed(a)), step,
                  a.conjugated ? LW_CUBLAS_OP_C : LW_CUBLAS_OP_T};
}

bool lw_suits_blas(lw_stack a) {
    return leading_dimension(a) || leading_dimension(lw_transposed(a));
}

/* cuBLAS writes only plain column-major matrices. For any other c, the whole equation is
 * transposed or conjugated, and this is what becomes of an operand. */
static lw_stack seen_from(lw_stack c, lw_stack a) {
    if (c.conjugated) a = lw_conjugated(a);
    return leading_dimension(c) ? a : lw_transposed(a);
}

bool lw_suits_operand(lw_stack a, lw_stack c) { return form_of(seen_from(c, a)).ld; }

typedef union typed_scalar {
    float single[2];
    double twice[2];
    int32_t whole;
} typed_scalar;

static typed_scalar scalar_for(const lw_chunk *chunk, lw_stack c, lw_scalar x) {
    if (chunk->dtype == LW_INT32) return (typed_scalar){.whole = (int32_t)x.re};
    if (c.conjugated) x.im = -x.im;
    if (lw_real_dtype(chunk->dtype) == LW_FLOAT64) return (typed_scalar){.twice = {x.re, x.im}};
    return (typed_scalar){.single = {(float)x.re, (float)x.im}};
}

#define STEPPED(a, form) lw_address(a, 0), lw_nvidia_dtype((a).dtype), (form).ld, (form).step

void lw_multiply(lw_chunk *chunk, lw_scalar alpha, lw_stack a, lw_stack b, lw_scalar beta,
                 lw_stack c) {
    if (!c.rows || !c.cols || !lw_calls_blas(chunk)) return;
    _Alignas(16) typed_scalar typed_alpha = scalar_for(chunk, c, alpha),
                              typed_beta = scalar_for(chunk, c, beta);
    bool swaps = !leading_dimension(c);
    lw_stack left = seen_from(c, swaps ? b : a), right = seen_from(c, swaps ? a : b);
    c = seen_from(c, c);
    form l = form_of(left), r = form_of(right), product = form_of(c);
    lw_enum arithmetic = chunk->dtype == LW_INT32                    ? LW_CUBLAS_COMPUTE_32I
                         : lw_real_dtype(chunk->dtype) == LW_FLOAT64 ? LW_CUBLAS_COMPUTE_64F
                                                                     : LW_CUBLAS_COMPUTE_32F;
    lw_check_blas(chunk, lw_cublas.gemm(chunk->handles->blas, l.op, r.op, c.rows, c.cols, left.cols,
                                        &typed_alpha, STEPPED(left, l), STEPPED(right, r),
                                        &typed_beta, STEPPED(c, product), chunk->count, arithmetic,
                                        LW_CUBLAS_GEMM_DEFAULT));
}

bool lw_multiply_lower(lw_chunk *chunk, lw_scalar alpha, lw_stack a, bool is_hermitian,
                       lw_stack c) {
    bool is_transposed = !leading_dimension(c);
    is_hermitian &= lw_is_complex(chunk->dtype);
    /* The transpose of a Hermitian product is the product of the conjugates. */
    form factor = form_of(c.conjugated != (is_hermitian && is_transposed) ? lw_conjugated(a) : a);
    if (!lw_suits_blas(c) || !factor.ld ||
        factor.op == (is_hermitian ? LW_CUBLAS_OP_T : LW_CUBLAS_OP_C))
        return false;
    _Alignas(16) typed_scalar typed_alpha = scalar_for(chunk, c, alpha),
                              zero = scalar_for(chunk, c, LW_ZERO);
    for (int64_t f = 0; f < chunk->count && lw_calls_blas(chunk); f++)
        lw_check_blas(chunk,
                      (is_hermitian ? lw_cublas.herk : lw_cublas.syrk)[chunk->dtype](
                          chunk->handles->blas,
                          is_transposed ? LW_CUBLAS_FILL_MODE_UPPER : LW_CUBLAS_FILL_MODE_LOWER,
                          factor.op, c.rows, a.cols, &typed_alpha, lw_address(a, f), factor.ld,
                          &zero, lw_address(c, f), form_of(seen_from(c, c)).ld));
    return true;
}

void lw_divide(lw_chunk *chunk, lw_scalar alpha, lw_triangle t, lw_stack x) {
    _Alignas(16) typed_scalar typed_alpha = scalar_for(chunk, x, alpha);
    bool is_right = !leading_dimension(x);
    lw_stack a = seen_from(x, t.a);
    x = seen_from(x, x);
    form triangle = form_of(a), solution = form_of(x);
    lw_enum side = is_right ? LW_CUBLAS_SIDE_RIGHT : LW_CUBLAS_SIDE_LEFT;
    lw_enum fill = t.is_upper ^ is_right ^ (triangle.op != LW_CUBLAS_OP_N)
                       ? LW_CUBLAS_FILL_MODE_UPPER
                       : LW_CUBLAS_FILL_MODE_LOWER;
    lw_enum diagonal = t.is_unit ? LW_CUBLAS_DIAG_UNIT : LW_CUBLAS_DIAG_NON_UNIT;
    if (!x.rows || !x.cols) return;

    if (chunk->count > 1 && a.rows <= chunk->count * LW_VENDOR_BATCHED_TRSM_ROWS &&
        lw_max(triangle.ld, solution.ld) <= INT32_MAX / a.rows) {
        void **addresses = lw_list_addresses(chunk, a, x);
        if (lw_calls_blas(chunk))
            lw_check_blas(chunk,
                          lw_cublas.trsm_batched[chunk->dtype](
                              chunk->handles->blas, side, fill, triangle.op, diagonal, (int)x.rows,
                              (int)x.cols, &typed_alpha, (const void *const *)addresses,
                              (int)triangle.ld, addresses + chunk->count, (int)solution.ld,
                              (int)chunk->count));
        return;
    }
    for (int64_t f = 0; f < chunk->count && lw_calls_blas(chunk); f++)
        lw_check_blas(chunk, lw_cublas.trsm[chunk->dtype](
                                 chunk->handles->blas, side, fill, triangle.op, diagonal, x.rows,
                                 x.cols, &typed_alpha, lw_address(a, f), triangle.ld,
                                 lw_address(x, f), solution.ld));
}
