/* Each gives the results of PyTorch's operator with its strides, which compiled programs assert.
 * A call in which a matrix fails is left to PyTorch, so none needs to heed `check_errors`. */
#include "torch_operators.h"

enum { ELIMINATES = 1, REFLECTS = 3, ITERATES = 15 };

/* PyTorch does fewer multiply-adds than this in less time than the core takes to plan them. */
#define LEAST_PRODUCT 1000
/* Past this length of sums, its threads win on a batch too short for ours to share. */
#define LONGEST_UNSHARED_SUM 16
#define LEAST_SHARED_BATCH 32

static const lw_scalar one = {1, 0}, zero = {0, 0};

static int64_t smaller_side(const view *a) {
    return rows_of(a) < cols_of(a) ? rows_of(a) : cols_of(a);
}

static int32_t real_type(const view *a) {
    int32_t dtype = a->array.dtype;
    return dtype == LW_COMPLEX64 ? LW_FLOAT32 : dtype == LW_COMPLEX128 ? LW_FLOAT64 : dtype;
}

static uint32_t flag_if(const call *c, int argument, uint32_t flag) {
    return c->arguments[argument].flag ? flag : 0;
}

#define STEP(name, ...)                                                                            \
    static int name(lw_context *context, const lw_array *o, const lw_array *info,                  \
                    uint32_t flags) {                                                              \
        (void)info;                                                                                \
        return __VA_ARGS__;                                                                        \
    }

STEP(gemm, lw_gemm(context, &o[0], &o[1], NULL, one, zero, &o[2], flags))
STEP(trsm, lw_trsm(context, &o[0], &o[1], one, &o[2], flags))
STEP(potrf, lw_potrf(context, &o[0], &o[1], info, flags))
STEP(potrs, lw_potrs(context, &o[0], &o[1], &o[2], info, flags))
STEP(getrf, lw_getrf(context, &o[0], &o[1], &o[2], info, flags))
STEP(getrs, lw_getrs(context, &o[0], &o[1], &o[2], &o[3], info, flags))
STEP(inv, lw_inv(context, &o[0], &o[1], info, flags))
STEP(det, lw_det(context, &o[0], &o[1], info, flags))
STEP(slogdet, lw_slogdet(context, &o[0], &o[1], &o[2], info, flags))
STEP(qr, lw_qr(context, &o[0], &o[2], &o[1], info, flags))
STEP(qr_without_q, lw_qr(context, &o[0], NULL, &o[1], info, flags))
STEP(eigh, lw_syevd(context, &o[0], &o[1], &o[2], info, flags))
STEP(eigvalsh, lw_syevd(context, &o[0], &o[1], NULL, info, flags))
STEP(svd, lw_gesdd(context, &o[0], &o[1], &o[2], &o[3], info, flags))
STEP(svdvals, lw_gesdd(context, &o[0], NULL, &o[1], NULL, info, flags))
STEP(expm, lw_expm(context, &o[0], &o[1], info, flags))

void take_bmm(call *c) {
    view *a = &c->inputs[0], *b = &c->inputs[1];
    bool is_suited =
        a->array.ndim == 3 && b->array.ndim == 3 && a->array.shape[0] == b->array.shape[0];
    if (!admit(c, is_suited, a, is_suited ? rows_of(a) * cols_of(b) : 0)) return;
    double work = (double)a->array.shape[0] * rows_of(a) * cols_of(a) * cols_of(b);
    bool needs_threads =
        cols_of(a) > LONGEST_UNSHARED_SUM && a->array.shape[0] < LEAST_SHARED_BATCH;
    if (c->reach && (work < LEAST_PRODUCT || needs_threads)) {
        c->verdict = NO_GAIN;
        return;
    }
    view product = add_matrices(c, rows_of(a), cols_of(b), BY_ROWS);
    apply(c, gemm, 0, VIEWS(a, b, &product));
}

void take_linalg_solve_triangular(call *c) {
    view *a = &c->inputs[0], *b = &c->inputs[1];
    /* For a conjugated matrix in column order, PyTorch may return rows. */
    bool is_by_columns = a->array.strides[a->array.ndim - 2] == lw_itemsize(a->array.dtype);
    bool may_be_by_rows =
        a->array.flags & LW_ARRAY_CONJUGATED && (is_by_columns || rows_of(a) == 1);
    if (!admit(c, !may_be_by_rows, a, 0)) return;
    view x = add_matrices(c, rows_of(b), cols_of(b), BY_COLUMNS);
    uint32_t side = c->arguments[3].flag ? 0 : LW_RIGHT;
    apply(c, trsm, flag_if(c, 2, LW_UPPER) | side | flag_if(c, 4, LW_UNIT_DIAGONAL),
          VIEWS(a, b, &x));
}

void take_linalg_cholesky_ex(call *c) {
    view *a = &c->inputs[0];
    if (!admit(c, true, a, 0)) return;
    view factor = add_matrices(c, rows_of(a), cols_of(a), BY_COLUMNS);
    view info = add_scalars(c, LW_INT32);
    decompose(c, potrf, ELIMINATES, flag_if(c, 1, LW_UPPER), VIEWS(a, &factor), &info);
}

void take__cholesky_solve_helper(call *c) {
    view *b = &c->inputs[0], *factor = &c->inputs[1];
    if (!admit(c, true, factor, 0)) return;
    view x = add_matrices(c, rows_of(b), cols_of(b), BY_COLUMNS);
    apply(c, potrs, flag_if(c, 2, LW_UPPER), VIEWS(factor, b, &x));
}

typedef struct factors {
    view lu, pivots;
} factors;

static factors add_factors(call *c, const view *a, bool returns_info) {
    factors f;
    f.lu = add_matrices(c, rows_of(a), cols_of(a), BY_COLUMNS);
    f.pivots = add_vectors(c, LW_INT32, smaller_side(a), BY_ROWS);
    view info;
    if (returns_info) info = add_scalars(c, LW_INT32);
    decompose(c, getrf, ELIMINATES, 0, VIEWS(a, &f.lu, &f.pivots), returns_info ? &info : NULL);
    return f;
}

void take_linalg_lu_factor_ex(call *c) {
    bool pivots = c->arguments[1].flag;
    if (admit(c, pivots, &c->inputs[0], 0)) add_factors(c, &c->inputs[0], true);
}

/* x op(a) = b is solved as op(a)^H x^H = b^H. */
static void solve_with(call *c, const factors *f, view b, view x, bool is_left, bool is_adjoint) {
    uint32_t flags = is_adjoint == is_left ? LW_CONJ_TRANS : 0;
    if (!is_left) {
        b = transposed(b), x = transposed(x);
        b.array.flags ^= LW_ARRAY_CONJUGATED;
        x.array.flags ^= LW_ARRAY_CONJUGATED;
    }
    apply(c, getrs, flags, VIEWS(&f->lu, &f->pivots, &b, &x));
}

/* Whether the shape of `vectors` is that of `a` without its last axis. */
static bool matches_rows(const view *vectors, const view *a) {
    int ndim = vectors->array.ndim;
    return ndim == a->array.ndim - 1 &&
           !memcmp(vectors->array.shape, a->array.shape, ndim * sizeof(int64_t));
}

void take_linalg_lu_solve(call *c) {
    view *lu = &c->inputs[0], *pivots = &c->inputs[1], *b = &c->inputs[2];
    bool is_left = c->arguments[3].flag;
    pivots->rank = 1;
    if (!admit(c, matches_rows(pivots, lu), lu, 0)) return;
    view x = add_matrices(c, rows_of(b), cols_of(b), is_left ? BY_COLUMNS : BY_ROWS);
    solve_with(c, &(factors){*lu, *pivots}, *b, x, is_left, c->arguments[4].flag);
}

void take__linalg_solve_ex(call *c) {
    view *a = &c->inputs[0], *b = &c->inputs[1];
    bool is_left = c->arguments[2].flag, is_vector = b->array.ndim == 1 || matches_rows(b, a);
    if (is_vector) *b = columns(*b);
    if (!admit(c, is_left || !is_vector, a, 0)) return;
    view x = is_vector ? columns(add_vectors(c, a->array.dtype, rows_of(b), BY_COLUMNS))
                       : add_matrices(c, rows_of(b), cols_of(b), is_left ? BY_COLUMNS : BY_ROWS);
    batch whole = c->batch;
    c->batch = batch_of(a);
    factors f = add_factors(c, a, true);
    c->batch = whole;
    solve_with(c, &f, *b, x, is_left, false);
}

void take_linalg_inv_ex(call *c) {
    view *a = &c->inputs[0];
    if (!admit(c, true, a, 0)) return;
    view inverse = add_matrices(c, rows_of(a), cols_of(a), BY_COLUMNS);
    view info = add_scalars(c, LW_INT32);
    decompose(c, inv, ELIMINATES, 0, VIEWS(a, &inverse), &info);
}

/* The derivatives of the determinant take them for those of the transpose in just this case. */
static void add_factors_of_determinant(call *c, const view *a) {
    bool is_contiguous = false;
    torch.aoti_torch_is_contiguous(c->arguments[0].tensor, &is_contiguous);
    view factored = is_contiguous && real_type(a) == a->array.dtype ? transposed(*a) : *a;
    add_factors(c, &factored, false);
}

void take__linalg_det(call *c) {
    view *a = &c->inputs[0];
    if (!admit(c, true, a, 0)) return;
    view value = add_scalars(c, a->array.dtype);
    add_factors_of_determinant(c, a);
    apply(c, det, 0, VIEWS(a, &value));
}

void take__linalg_slogdet(call *c) {
    view *a = &c->inputs[0];
    if (!admit(c, true, a, 0)) return;
    view sign = add_scalars(c, a->array.dtype), logarithm = add_scalars(c, real_type(a));
    add_factors_of_determinant(c, a);
    apply(c, slogdet, 0, VIEWS(a, &sign, &logarithm));
}

void take_linalg_qr(call *c) {
    view *a = &c->inputs[0], q;
    bool is_complete = has_text(c, 1, "complete");
    bool has_q = is_complete || has_text(c, 1, "reduced");
    int64_t m = rows_of(a), k = is_complete ? m : smaller_side(a);
    if (!admit(c, has_q || has_text(c, 1, "r"), a, m * k)) return;
    if (has_q)
        q = add_matrices(c, m, k, BY_COLUMNS);
    else
        add_placeholder(c);
    view r = add_matrices(c, k, cols_of(a), BY_COLUMNS);
    decompose(c, has_q ? qr : qr_without_q, REFLECTS, is_complete ? 0 : LW_REDUCED,
              VIEWS(a, &r, has_q ? &q : NULL), NULL);
}

void take__linalg_eigh(call *c) {
    view *a = &c->inputs[0];
    uint32_t flags = has_text(c, 1, "U") ? LW_UPPER : 0;
    if (!admit(c, flags || has_text(c, 1, "L"), a, 0)) return;
    view w = add_vectors(c, real_type(a), rows_of(a), BY_ROWS);
    if (c->arguments[2].flag) {
        view v = add_matrices(c, rows_of(a), cols_of(a), BY_COLUMNS);
        decompose(c, eigh, ITERATES, flags, VIEWS(a, &w, &v), NULL);
    } else {
        add_placeholder(c);
        decompose(c, eigvalsh, ITERATES, flags, VIEWS(a, &w), NULL);
    }
}

void take__linalg_svd(call *c) {
    view *a = &c->inputs[0];
    bool has_vectors = c->arguments[2].flag, is_full = has_vectors && c->arguments[1].flag;
    bool names_driver = c->arguments[3].optional;
    int64_t m = rows_of(a), n = cols_of(a), k = smaller_side(a), longer = m + n - k;
    if (!admit(c, !names_driver, a, is_full ? longer * longer : 0)) return;
    if (!has_vectors) {
        add_placeholder(c);
        view s = add_vectors(c, real_type(a), k, BY_ROWS);
        add_placeholder(c);
        decompose(c, svdvals, ITERATES, 0, VIEWS(a, &s), NULL);
        return;
    }
    view u = add_matrices(c, m, is_full ? m : k, BY_COLUMNS);
    view s = add_vectors(c, real_type(a), k, BY_ROWS);
    /* cuSOLVER computes v, not its adjoint. */
    view vh = add_matrices(c, is_full ? n : k, n, c->device == LW_CUDA ? BY_ROWS : BY_COLUMNS);
    decompose(c, svd, ITERATES, is_full ? 0 : LW_REDUCED, VIEWS(a, &u, &s, &vh), NULL);
}

void take_linalg_matrix_exp(call *c) {
    view *a = &c->inputs[0];
    /* PyTorch takes the exponential of each entry of these, and keeps their strides. */
    if (!admit(c, rows_of(a) > 1, a, 0)) return;
    view f = add_matrices(c, rows_of(a), cols_of(a), BY_ROWS);
    decompose(c, expm, ITERATES, 0, VIEWS(a, &f), NULL);
}
