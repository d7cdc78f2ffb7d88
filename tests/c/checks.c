/* Every dense routine, judged by its residual. */
#include "checks.h"

#include <limits.h>
#include <math.h>

#include "trial.h"

static uint32_t maybe(uint32_t flag) { return random_below(2) ? flag : 0; }

static uint32_t any_trans(void) {
    return (uint32_t[]){0, LW_TRANS, LW_CONJ_TRANS}[random_below(3)];
}

static stack op(uint32_t flags, stack a) {
    return flags & LW_TRANS ? transpose(a) : flags & LW_CONJ_TRANS ? adjoint(a) : a;
}

static stack lower(stack a) { return band(a, INT_MIN, 0); }

static stack upper(stack a) { return band(a, 0, INT_MAX); }

static stack triangle(uint32_t flags, stack a) { return flags & LW_UPPER ? upper(a) : lower(a); }

static const lw_array *new_reals(int length) { return new_vector(real_dtype(trial.dtype), length); }

/* ---- Linear systems ---- */

static stack with_rows_exchanged(stack a, stack pivots) {
    stack b = scaled(1, a);
    EACH_ENTRY (pivots, k, i, unused) {
        int other = (int)creal(*at(pivots, k, i, unused)) - 1;
        expect(other >= i && other < a.rows, "the range of the pivots");
        for (int j = 0; j < a.cols; j++) {
            double complex entry = *at(b, k, i, j);
            *at(b, k, i, j) = *at(b, k, other, j);
            *at(b, k, other, j) = entry;
        }
    }
    return b;
}

static void check_getrf(void) {
    int m = trial.m, n = trial.n, p = min(m, n);
    stack a = random_stack(m, n);
    const lw_array *lu = as_matrix(a), *piv = new_vector(LW_INT32, p);
    require(lw_getrf(NULL, lu, lu, piv, trial.info, trial.path));
    stack l = product(sum(band(values(lu), INT_MIN, -1), identity(m, n)), identity(n, p));
    stack u = product(identity(p, m), upper(values(lu)));
    expect_product(l, u, with_rows_exchanged(a, values(piv)), "l u = p a");
}

static void check_getrs_getri(void) {
    int n = trial.n;
    uint32_t trans = any_trans(), flags = trial.path | maybe(LW_PIVOTS_FROM_ZERO);
    stack a = random_stack(n, n), b = random_stack(n, trial.nrhs);
    const lw_array *lu = new_matrix(n, n), *piv = new_vector(LW_INT32, n), *x = as_matrix(b);
    require(lw_getrf(NULL, as_matrix(a), lu, piv, NULL, flags));
    require(lw_getrs(NULL, lu, piv, x, x, trial.info, flags | trans));
    expect_product(op(trans, a), values(x), b, "op(a) x = b");
    require(lw_getri(NULL, lu, piv, lu, trial.info, flags));
    expect_product(a, values(lu), identity(n, n), "a inv = 1");
}

static void check_gesv(void) {
    uint32_t flags = trial.path | maybe(LW_NO_PIVOT);
    stack a = random_stack(trial.n, trial.n), b = random_stack(trial.n, trial.nrhs);
    if (flags & LW_NO_PIVOT) a = dominant(a);
    const lw_array *x = new_matrix(trial.n, trial.nrhs);
    require(lw_gesv(NULL, as_matrix(a), as_matrix(b), x, trial.info, flags));
    expect_product(a, values(x), b, "a x = b");
    expect_near(values(trial.info), zeros(1, 1), zeros(1, 1), "info = 0");
}

static void check_inv(void) {
    stack a = random_stack(trial.n, trial.n);
    const lw_array *inv = new_matrix(trial.n, trial.n);
    require(lw_inv(NULL, as_matrix(a), inv, trial.info, trial.path));
    expect_product(a, values(inv), identity(trial.n, trial.n), "a inv = 1");
}

/* A triangular matrix near the identity, its first two rows exchanged, has a known determinant. */
static void check_det_slogdet(void) {
    int n = trial.n;
    stack a = values(as_matrix(scaled(0.5 / max(n, 1), upper(dominant(random_stack(n, n))))));
    stack want = scaled(n > 1 ? -1 : 1, identity(1, 1)), pivots = zeros(n > 1, 1);
    EACH_ENTRY (a, k, i, j)
        *at(want, k, 0, 0) *= i == j ? *at(a, k, i, j) : 1;
    EACH_ENTRY (pivots, k, i, j)
        *at(pivots, k, i, j) = 2;

    const lw_array *input = as_matrix(with_rows_exchanged(a, pivots));
    const lw_array *det = new_number(trial.dtype), *log = new_number(real_dtype(trial.dtype));
    require(lw_det(NULL, input, det, trial.info, trial.path));
    expect_near(values(det), want, want, "det");
    require(lw_slogdet(NULL, input, det, log, trial.info, trial.path));
    stack size = values(log);
    EACH_ENTRY (size, k, i, j)
        *at(size, k, i, j) = cexp(*at(size, k, i, j));
    expect_product(values(det), size, want, "sign exp(logabsdet)");
}

static void check_cholesky(void) {
    int n = trial.n;
    uint32_t flags = trial.path | maybe(LW_UPPER);
    stack a = dominant(random_hermitian(n)), b = random_stack(n, trial.nrhs);
    const lw_array *half = as_matrix(triangle(flags, a)), *c = new_matrix(n, n), *x = as_matrix(b);
    require(lw_potrf(NULL, half, c, trial.info, flags));
    stack l = flags & LW_UPPER ? adjoint(values(c)) : values(c);
    expect_product(l, adjoint(l), a, "l l^H = a");
    require(lw_potrs(NULL, c, x, x, trial.info, flags));
    expect_product(a, values(x), b, "potrs");
    x = new_matrix(n, trial.nrhs);
    require(lw_posv(NULL, half, as_matrix(b), x, trial.info, flags));
    expect_product(a, values(x), b, "posv");
}

static void check_trtrs_trsm(void) {
    int n = trial.n;
    uint32_t flags = trial.path | maybe(LW_UPPER) | any_trans();
    stack a = dominant(random_stack(n, n)), b = random_stack(n, trial.nrhs);
    stack t = op(flags, triangle(flags, a));
    const lw_array *x = new_matrix(n, trial.nrhs), *y = as_matrix(transpose(b));
    require(lw_trtrs(NULL, as_matrix(a), as_matrix(b), x, trial.info, flags));
    expect_product(t, values(x), b, "op(a) x = b");
    require(lw_trsm(NULL, as_matrix(a), y, (lw_scalar){2, 0}, y, flags | LW_RIGHT));
    expect_product(values(y), t, scaled(2, transpose(b)), "x op(a) = alpha b");
}

static stack tridiagonal(stack below, stack d, stack above) {
    int n = d.rows;
    return sum(sum(diagonal(below, n, n, -1), diagonal(d, n, n, 0)), diagonal(above, n, n, 1));
}

static void check_gtsv(void) {
    int n = trial.n, e = max(n - 1, 0);
    stack dl = random_stack(e, 1), d = random_stack(n, 1), du = random_stack(e, 1);
    stack b = random_stack(n, trial.nrhs);
    const lw_array *x = new_matrix(n, trial.nrhs);
    require(lw_gtsv(NULL, as_vector(dl), as_vector(d), as_vector(du), as_matrix(b), x, trial.info,
                    trial.path));
    expect_product(tridiagonal(dl, d, du), values(x), b, "a x = b");
}

/* ---- QR, LQ and least squares ---- */

static void check_geqrf_family(void) {
    int m = max(trial.m, trial.n), n = min(trial.m, trial.n);
    stack a = random_stack(m, n);
    const lw_array *factors = new_matrix(m, n), *tau = new_vector(trial.dtype, n);
    const lw_array *q = new_matrix(m, n), *c = as_matrix(a);
    require(lw_geqrf(NULL, c, factors, tau, trial.info, trial.path));
    stack r = upper(values(factors));
    require(lw_orgqr(NULL, factors, tau, q, trial.info, trial.path));
    expect_orthonormal_columns(values(q));
    expect_product(values(q), product(identity(n, m), r), a, "q r = a");
    require(lw_ormqr(NULL, factors, tau, c, c, trial.info, trial.path | LW_CONJ_TRANS));
    expect_near(values(c), r, a, "q^H a = r");
}

static void check_gelqf_family(void) {
    int m = min(trial.m, trial.n), n = max(trial.m, trial.n);
    stack a = random_stack(m, n);
    const lw_array *factors = as_matrix(a), *tau = new_vector(trial.dtype, m);
    const lw_array *q = new_matrix(m, n), *c = new_matrix(m, n);
    require(lw_gelqf(NULL, factors, factors, tau, trial.info, trial.path));
    stack l = lower(values(factors));
    require(lw_orglq(NULL, factors, tau, q, trial.info, trial.path));
    expect_orthonormal_columns(adjoint(values(q)));
    expect_product(product(l, identity(n, m)), values(q), a, "l q = a");
    require(lw_ormlq(NULL, factors, tau, as_matrix(l), c, trial.info, trial.path | LW_RIGHT));
    expect_near(values(c), a, a, "ormlq");
}

static void check_geqp3(void) {
    int m = trial.m, n = trial.n;
    stack a = random_stack(m, n), permuted = zeros(m, n);
    const lw_array *factors = new_matrix(m, n), *jpvt = new_vector(LW_INT32, n);
    const lw_array *tau = new_vector(trial.dtype, min(m, n));
    require(lw_geqp3(NULL, as_matrix(a), NULL, factors, jpvt, tau, trial.info, trial.path));
    stack order = values(jpvt);
    EACH_ENTRY (a, k, i, j) {
        int column = (int)creal(*at(order, k, j, 0)) - 1;
        expect(column >= 0 && column < n, "the range of jpvt");
        *at(permuted, k, i, j) = *at(a, k, i, column);
    }
    const lw_array *c = as_matrix(upper(values(factors)));
    require(lw_ormqr(NULL, factors, tau, c, c, NULL, 0));
    expect_near(values(c), permuted, a, "q r = a p");
}

static void check_qr(void) {
    uint32_t flags = trial.path | maybe(LW_REDUCED);
    int m = trial.m, n = trial.n, inner = flags & LW_REDUCED ? min(m, n) : m;
    stack a = random_stack(m, n);
    const lw_array *q = new_matrix(m, inner), *r = new_matrix(inner, n);
    require(lw_qr(NULL, as_matrix(a), q, r, trial.info, flags));
    expect_orthonormal_columns(values(q));
    expect_product(values(q), upper(values(r)), a, "q r = a");
}

static void expect_least_squares(stack a, stack x, stack b) {
    expect_product(product(adjoint(a), a), x, product(adjoint(a), b), "the normal equations");
}

static void check_gels(void) {
    uint32_t flags = trial.path | any_trans();
    stack a = dominant(random_stack(trial.m, trial.n)), system = op(flags, a);
    stack b = dominant(random_stack(system.rows, trial.nrhs));
    const lw_array *x = new_matrix(system.cols, trial.nrhs);
    require(lw_gels(NULL, as_matrix(a), as_matrix(b), x, trial.info, flags));
    expect_least_squares(system, values(x), b);
}

static void check_gelsd(void) {
    int m = trial.m, n = trial.n;
    stack a = dominant(random_stack(m, n)), b = dominant(random_stack(m, trial.nrhs));
    const lw_array *x = new_matrix(n, trial.nrhs), *rank = new_number(LW_INT32);
    require(lw_gelsd(NULL, as_matrix(a), as_matrix(b), -1, x, new_reals(min(m, n)), rank,
                     trial.info, trial.path));
    expect_least_squares(a, values(x), b);
    expect_near(values(rank), scaled(min(m, n), identity(1, 1)), zeros(1, 1), "full rank");
}

/* ---- Eigenproblems and the SVD ---- */

static void expect_similar(stack a, stack q, stack reduced) {
    expect_orthonormal_columns(q);
    expect_near(product(a, q), product(q, reduced), a, "a q = q reduced");
}

static void check_syevd(void) {
    int n = trial.n;
    uint32_t flags = trial.path | maybe(LW_UPPER);
    stack a = random_hermitian(n);
    const lw_array *w = new_reals(n), *v = new_matrix(n, n), *alone = new_reals(n);
    require(lw_syevd(NULL, as_matrix(triangle(flags, a)), w, v, trial.info, flags));
    expect_similar(a, values(v), diagonal(values(w), n, n, 0));
    require(lw_syevd(NULL, as_matrix(a), alone, NULL, NULL, flags));
    expect_near(values(alone), values(w), a, "values without vectors");
}

static void check_sygvd(void) {
    int n = trial.n;
    stack a = random_hermitian(n), b = dominant(random_hermitian(n));
    const lw_array *w = new_reals(n), *vectors = as_matrix(a);
    require(lw_sygvd(NULL, vectors, as_matrix(b), w, vectors, trial.info,
                     trial.path | maybe(LW_UPPER)));
    stack v = values(vectors), bv = product(b, v);
    expect_product(a, v, product(bv, diagonal(values(w), n, n, 0)), "a v = b v w");
    expect_product(adjoint(v), bv, identity(n, n), "v^H b v = 1");
}

static void check_stevd(void) {
    int n = trial.n;
    stack d = random_stack(n, 1), e = random_stack(max(n - 1, 0), 1);
    const lw_array *w = new_reals(n), *v = new_matrix(n, n);
    require(lw_stevd(NULL, as_vector(d), as_vector(e), w, v, trial.info, trial.path));
    expect_similar(tridiagonal(e, d, e), values(v), diagonal(values(w), n, n, 0));
}

static void check_sytrd_orgtr(void) {
    int n = trial.n, shorter = max(n - 1, 0);
    uint32_t flags = trial.path | maybe(LW_UPPER);
    stack a = random_hermitian(n);
    const lw_array *q = new_matrix(n, n), *d = new_reals(n), *e = new_reals(shorter);
    const lw_array *tau = new_vector(trial.dtype, shorter);
    require(lw_sytrd(NULL, as_matrix(a), q, d, e, tau, trial.info, flags));
    require(lw_orgtr(NULL, q, tau, q, trial.info, flags));
    expect_similar(a, values(q), tridiagonal(values(e), values(d), values(e)));
}

static void check_gehrd_orghr(void) {
    int n = trial.n;
    stack a = random_stack(n, n);
    const lw_array *factors = new_matrix(n, n), *q = new_matrix(n, n);
    const lw_array *tau = new_vector(trial.dtype, max(n - 1, 0));
    require(lw_gehrd(NULL, as_matrix(a), 1, -1, factors, tau, trial.info, trial.path));
    require(lw_orghr(NULL, factors, tau, 1, -1, q, trial.info, trial.path));
    expect_similar(a, values(q), band(values(factors), -1, INT_MAX));
}

static void check_geev(void) {
    int n = trial.n;
    int32_t dtype = complex_dtype(trial.dtype);
    stack a = random_stack(n, n);
    const lw_array *w = new_vector(dtype, n);
    const lw_array *left = new_matrix_of(dtype, n, n), *right = new_matrix_of(dtype, n, n);
    require(lw_geev(NULL, as_matrix(a), w, left, right, trial.info, trial.path));
    stack d = diagonal(values(w), n, n, 0), vl = adjoint(values(left)), vr = values(right);
    expect_product(a, vr, product(vr, d), "a vr = vr w");
    expect_product(vl, a, product(d, vl), "vl^H a = w vl^H");
    expect_near(band(product(adjoint(vr), vr), 0, 0), identity(n, n), identity(1, 1), "unit vr");
}

static void check_gees(void) {
    int n = trial.n;
    stack a = random_stack(n, n);
    const lw_array *t = new_matrix(n, n), *z = new_matrix(n, n);
    require(lw_gees(NULL, as_matrix(a), t, z, new_vector(complex_dtype(trial.dtype), n),
                    new_number(LW_INT32), trial.info, trial.path | maybe(LW_SORT_LHP)));
    expect_similar(a, values(z), band(values(t), is_complex(trial.dtype) ? 0 : -1, INT_MAX));
}

static void check_svd(__typeof__(lw_gesdd) *svd) {
    uint32_t flags = trial.path | maybe(LW_REDUCED);
    int m = trial.m, n = trial.n, p = min(m, n);
    int rows = flags & LW_REDUCED ? p : m, cols = flags & LW_REDUCED ? p : n;
    stack a = random_stack(m, n);
    const lw_array *u = new_matrix(m, rows), *vh = new_matrix(cols, n);
    const lw_array *s = new_reals(p), *alone = new_reals(p);
    require(svd(NULL, as_matrix(a), u, s, vh, trial.info, flags));
    expect_orthonormal_columns(values(u));
    expect_orthonormal_columns(adjoint(values(vh)));
    stack us = product(values(u), diagonal(values(s), rows, cols, 0));
    expect_near(product(us, values(vh)), a, a, "u s vh = a");
    require(svd(NULL, as_matrix(a), NULL, alone, NULL, NULL, flags));
    expect_near(values(alone), values(s), a, "values without vectors");
}

static void check_gesdd(void) { check_svd(lw_gesdd); }

static void check_gesvd(void) { check_svd(lw_gesvd); }

/* ---- Products ---- */

static const lw_scalar ALPHA = {2, 0}, BETA = {-0.5, 0};

static stack magnitudes(stack a) {
    stack b = zeros(a.rows, a.cols);
    EACH_ENTRY (b, k, i, j)
        *at(b, k, i, j) = cabs(*at(a, k, i, j));
    return b;
}

static void expect_update(stack a, stack b, stack addend, const lw_array *out) {
    stack want = sum(scaled(ALPHA.re, product(a, b)), scaled(BETA.re, addend));
    stack size = sum(product(magnitudes(a), magnitudes(b)), magnitudes(addend));
    expect_near(values(out), want, size, "alpha a b + beta c");
}

static void check_vector_products(void) {
    int m = trial.m, n = trial.n;
    stack a = random_stack(m, n), x = random_stack(n, 1), y = random_stack(m, 1);
    const lw_array *number = new_number(trial.dtype), *vector = as_vector(y);
    const lw_array *matrix = new_matrix(m, n);
    require(lw_dot(NULL, as_vector(x), as_vector(x), number, trial.path | LW_CONJ));
    expect_product(adjoint(x), x, values(number), "dot");
    require(lw_gemv(NULL, as_matrix(a), as_vector(x), vector, ALPHA, BETA, vector, trial.path));
    expect_update(a, x, y, vector);
    require(lw_ger(NULL, as_vector(y), as_vector(x), NULL, ALPHA, matrix, trial.path));
    expect_product(scaled(ALPHA.re, y), transpose(x), values(matrix), "ger");
}

static void check_gemm(void) {
    uint32_t flags = trial.path | any_trans() | LW_CONJ_TRANS_B;
    stack a = random_stack(trial.m, trial.n), left = op(flags, a);
    stack b = random_stack(trial.nrhs, left.cols), c = random_stack(left.rows, trial.nrhs);
    const lw_array *out = new_matrix(c.rows, c.cols);
    require(lw_gemm(NULL, as_matrix(a), as_matrix(b), as_matrix(c), ALPHA, BETA, out, flags));
    expect_update(left, adjoint(b), c, out);
}

static void check_syrk_herk(void) {
    stack a = random_stack(trial.m, trial.n), c = random_hermitian(trial.m);
    const lw_array *out = as_matrix(c);
    require(lw_herk(NULL, as_matrix(a), out, ALPHA, BETA, out, trial.path));
    expect_update(a, adjoint(a), c, out);
    require(lw_syrk(NULL, as_matrix(a), NULL, ALPHA, (lw_scalar){0, 0}, out, trial.path));
    expect_product(scaled(ALPHA.re, a), transpose(a), values(out), "syrk");
}

static void check_dot_general(void) {
    int batch = trial.count > 1;
    lw_dot_axes axes = {1, batch, {batch}, {batch + 1}, {0}, {0}};
    stack a = random_stack(trial.n, trial.m), b = random_stack(trial.nrhs, trial.n);
    const lw_array *out = new_matrix(trial.m, trial.nrhs);
    require(lw_dot_general(NULL, as_matrix(a), as_matrix(b), &axes, out, trial.path));
    expect_product(transpose(a), transpose(b), values(out), "a^T b^T");
}

#define CHECK(routines) .name = #routines, .run = check_##routines

const check checks[] = {
    {CHECK(getrf), .is_oblong = true},
    {CHECK(getrs_getri)},
    {CHECK(gesv)},
    {CHECK(inv)},
    {CHECK(det_slogdet)},
    {CHECK(cholesky)},
    {CHECK(trtrs_trsm)},
    {CHECK(gtsv)},
    {CHECK(geqrf_family), .is_oblong = true},
    {CHECK(gelqf_family), .is_oblong = true},
    {CHECK(geqp3), .is_oblong = true},
    {CHECK(qr), .is_oblong = true},
    {CHECK(gels), .is_oblong = true},
    {CHECK(gelsd), .is_oblong = true},
    {CHECK(syevd)},
    {CHECK(sygvd)},
    {CHECK(stevd), .is_real = true},
    {CHECK(sytrd_orgtr)},
    {CHECK(gehrd_orghr)},
    {CHECK(geev)},
    {CHECK(gees)},
    {CHECK(gesdd), .is_oblong = true},
    {CHECK(gesvd), .is_oblong = true},
    {CHECK(vector_products), .is_oblong = true},
    {CHECK(gemm), .is_oblong = true},
    {CHECK(syrk_herk), .is_oblong = true},
    {CHECK(dot_general), .is_oblong = true},
    {0},
};
