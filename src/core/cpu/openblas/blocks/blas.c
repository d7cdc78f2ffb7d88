#include "blas.h"

#include "arithmetic.h"

typedef union typed_scalar {
    float narrow[2];
    double wide[2];
} typed_scalar;

static inline const void *typed(typed_scalar *room, int dtype, lw_scalar value) {
    ob_set((ob_block){.data = (char *)room, .dtype = dtype}, 0, 0, value);
    return room;
}

/* A scalar argument of BLAS. */
#define SCALAR(dtype, value) typed(&(typed_scalar){{0}}, dtype, value)

static lw_scalar conjugate(lw_scalar value) { return (lw_scalar){value.re, -value.im}; }

/* A usable block as a column-major one and a `trans` letter. "R", for the plain conjugate, is
 * OpenBLAS's extension. */
typedef struct operand {
    ob_block stored;
    const char *trans;
} operand;

static inline operand as_operand(ob_block a) {
    if (ob_ld(a)) return (operand){a, ob_is_conjugated(a) ? "R" : "N"};
    return (operand){ob_transposed(a), ob_is_conjugated(a) ? "C" : "T"};
}

/* A usable single column as BLAS's vector and increment. */
static int64_t increment(ob_block x) { return ob_ld(ob_transposed(x)); }
#define VECTOR(x) (x).data, OB_INT(increment(x))

bool ob_can_borrow(const lw_problem *problem, const lw_view *view) {
    if (lw_is_converted(problem, view) || !ob_is_usable(ob_view_at(view, NULL))) return false;
    /* Equal matrices must give equal bits wherever they are in the batch. */
    for (int axis = 0; ob_depends_on_alignment() && axis < problem->batch_rank; axis++)
        if (view->batch_strides[axis] % 16 != 0) return false;
    return true;
}

void ob_scale(ob_block a, lw_scalar factor) {
    if (ob_equals(factor, ob_zero))
        ob_clear(a);
    else if (!ob_equals(factor, ob_one))
        ob_arithmetic_of(a.dtype)->scale(a, a.conjugated ? conjugate(factor) : factor);
}

static void multiply_vectors(lw_scalar alpha, ob_block x, ob_block y, lw_scalar beta, ob_block c) {
    lw_scalar sum = ob_dot(c.dtype, x.conjugated != y.conjugated, (ob_int)x.rows, x.data,
                           (ob_int)increment(x), y.data, (ob_int)increment(y));
    ob_block term = {(char *)&(typed_scalar){{0}}, 1, 1, 0, 0, c.dtype, false};
    ob_set(term, 0, 0, y.conjugated ? conjugate(sum) : sum);
    ob_scale(term, alpha);
    ob_scale(c, beta);
    ob_arithmetic_of(c.dtype)->add(c, term);
}

void ob_multiply_at(lw_scalar alpha, const ob_block *a_at, const ob_block *b_at, lw_scalar beta,
                    const ob_block *c_at) {
    ob_block a = *a_at, b = *b_at, c = *c_at;
    if (ob_is_conjugated(c)) {
        ob_multiply(conjugate(alpha), ob_conjugate(a), ob_conjugate(b), conjugate(beta),
                    ob_conjugate(c));
        return;
    }
    if (c.rows == 1 && c.cols == 1) {
        multiply_vectors(alpha, ob_transposed(a), b, beta, c);
        return;
    }
    bool is_row_by_matrix = c.rows == 1 && !ob_is_conjugated(a);
    bool is_matrix_by_column = c.cols == 1 && !ob_is_conjugated(b);
    if (is_row_by_matrix || (!is_matrix_by_column && !ob_ld(c))) {
        ob_multiply(alpha, ob_transposed(b), ob_transposed(a), beta, ob_transposed(c));
        return;
    }

    operand left = as_operand(a), right = as_operand(b);
    if (is_matrix_by_column) {
        ob_scale(c, beta); /* some releases of gemv let a NaN through a beta of zero */
        OB_CALL(c.dtype, OB_GEMV, left.trans, OB_INT(left.stored.rows), OB_INT(left.stored.cols),
                SCALAR(c.dtype, alpha), OB_MATRIX(left.stored), VECTOR(b), SCALAR(c.dtype, ob_one),
                VECTOR(c));
    } else if (a.cols == 1 && !ob_is_conjugated(a) && !ob_is_conjugated(b)) {
        ob_scale(c, beta);
        OB_CALL(c.dtype, OB_GER, OB_INT(c.rows), OB_INT(c.cols), SCALAR(c.dtype, alpha), VECTOR(a),
                VECTOR(ob_transposed(b)), OB_MATRIX(c));
    } else {
        OB_CALL(c.dtype, OB_GEMM, left.trans, right.trans, OB_INT(c.rows), OB_INT(c.cols),
                OB_INT(a.cols), SCALAR(c.dtype, alpha), OB_MATRIX(left.stored),
                OB_MATRIX(right.stored), SCALAR(c.dtype, beta), OB_MATRIX(c));
    }
}

void ob_multiply_by_self(lw_scalar alpha, ob_block a, bool is_hermitian, ob_block c) {
    /* Stored by rows, a gives herk the conjugate product, which is also the transposed one. */
    bool by_columns = ob_ld(a), c_by_columns = ob_ld(c);
    bool wants_conjugate = ob_is_conjugated(a) != ob_is_conjugated(c);
    if (is_hermitian && lw_is_complex(a.dtype)) wants_conjugate ^= by_columns != c_by_columns;
    if (ob_is_conjugated(c) != wants_conjugate) alpha = conjugate(alpha);

    ob_block stored = by_columns ? a : ob_transposed(a);
    ob_block target = c_by_columns ? c : ob_transposed(c);
    const char *trans = by_columns ? "N" : is_hermitian ? "C" : "T";
    OB_CALL(c.dtype, is_hermitian ? OB_HERK : OB_SYRK, c_by_columns ? "L" : "U", trans,
            OB_INT(c.rows), OB_INT(a.cols), SCALAR(c.dtype, alpha), OB_MATRIX(stored),
            SCALAR(c.dtype, ob_zero), OB_MATRIX(target));
    for (int64_t j = 0; wants_conjugate && j < c.cols; j++) {
        ob_block line = c_by_columns ? ob_part(c, j, j, c.rows - j, 1) : ob_part(c, j, 0, 1, j + 1);
        ob_copy(line, ob_conjugate(line));
    }
}

void ob_solve(ob_triangle t, ob_block b) {
    /* Stored by rows, b is solved as b^T t^-T. */
    bool from_left = ob_ld(b) || b.cols == 1;
    if (!from_left) {
        t = ob_transposed_triangle(t);
        b = ob_transposed(b);
    }
    operand a = as_operand(t.entries);
    const char *uplo = t.is_upper == (ob_ld(t.entries) != 0) ? "U" : "L";
    const char *diag = t.is_unit ? "U" : "N";
    if (from_left && b.cols == 1)
        OB_CALL(b.dtype, OB_TRSV, uplo, a.trans, diag, OB_INT(b.rows), OB_MATRIX(a.stored),
                VECTOR(b));
    else
        OB_CALL(b.dtype, OB_TRSM, from_left ? "L" : "R", uplo, a.trans, diag, OB_INT(b.rows),
                OB_INT(b.cols), SCALAR(b.dtype, ob_one), OB_MATRIX(a.stored), OB_MATRIX(b));
}
