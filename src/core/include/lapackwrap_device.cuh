/* lapackwrap's solvers, to be called inside a CUDA kernel. C++17, for nvcc and NVRTC.
 *
 *     namespace lw = lapackwrap::device;
 *     double a[6 * 6], b[6];
 *     ...
 *     int info = lw::posv<lw::thread>(lw::row_major<6, 6>(a), lw::column<6>(b));
 *
 * Every routine is `name<Execution, options>(operands...)`, works in place, and returns the
 * matrix's info. A failed matrix gets NaN in its results, and identity pivots. Matrices are views;
 * pivots, tau, eigenvalues and workspace are pointers to consecutive entries. Operands must not
 * overlap. Elements are float, double, or any class laid out as two of either.
 *
 * Only the namespace lapackwrap::device is public. */
#pragma once

namespace lapackwrap::device {

/* ---- Who solves ---- */

/* The calling thread, alone. */
struct thread {};

/* All the threads of a one-dimensional block of exactly `Threads`, which synchronise on the way in
 * and on the way out. They form `Matrices` equal teams. A thread passes the operands of its team,
 * which lie in shared or global memory, and gets their info. */
template <int Threads, int Matrices = 1> struct block {
    static constexpr int threads = Threads, matrices = Matrices;
    static constexpr int threads_per_matrix = Threads / Matrices;
    static_assert(Matrices > 0 && Threads > 0 && Threads <= 1024 && Threads % Matrices == 0,
                  "a block has up to 1024 threads, and the same number for each matrix");
    static_assert(32 % threads_per_matrix == 0 || (Matrices == 1 && Threads % 32 == 0),
                  "a matrix takes 1, 2, 4, 8, 16 or 32 threads, or a whole block of whole warps");

    /* The matrix that the calling thread works on. */
    static __device__ int matrix_index() { return threadIdx.x / threads_per_matrix; }
};

/* ---- Options, joined with | ---- */

enum : unsigned {
    upper = 1 << 0,      /* the upper triangle is read, not the lower */
    trans = 1 << 1,      /* op(a) is the transpose */
    conj_trans = 1 << 2, /* op(a) is the conjugate transpose */
    right = 1 << 3,      /* op(a) stands on the right */
    unit_diagonal = 1 << 4,
    no_pivot = 1 << 5,
    no_vectors = 1 << 6
};

/* ---- Values of info, besides 0 and LAPACK's positive ones ---- */

enum : int {
    nonfinite = -1,   /* the matrix to be factored holds NaN or Inf */
    bad_index = -2,   /* a pivot is not in 1 ... n */
    bad_launch = -100 /* the block is not the one named, and nothing was changed */
};

/* ---- Views ---- */

/* Steps count elements, and the offset of each element must fit an int. */
template <class Element, int Rows, int Cols> struct matrix {
    using element = Element;
    static constexpr int rows = Rows, cols = Cols;

    Element *data;
    int row_step, col_step;

    __device__ Element &operator()(int i, int j) const { return data[i * row_step + j * col_step]; }
};

/* The leading dimension is the third template argument or, at run time, the second argument. */
template <int Rows, int Cols, int Leading = Cols, class Element>
__device__ matrix<Element, Rows, Cols> row_major(Element *data, int leading = Leading) {
    static_assert(Rows > 0 && Cols > 0, "sizes must be positive");
    static_assert(Leading >= Cols, "the leading dimension is less than the length of a row");
    return {data, leading, 1};
}

template <int Rows, int Cols, int Leading = Rows, class Element>
__device__ matrix<Element, Rows, Cols> col_major(Element *data, int leading = Leading) {
    static_assert(Rows > 0 && Cols > 0, "sizes must be positive");
    static_assert(Leading >= Rows, "the leading dimension is less than the length of a column");
    return {data, 1, leading};
}

template <int Rows, class Element> __device__ matrix<Element, Rows, 1> column(Element *data) {
    return col_major<Rows, 1>(data);
}

/* ---- Elements of workspace for one matrix ---- */

template <int Rows, int Cols> constexpr int orgqr_work = Rows * (Cols | 1) + Cols;
template <int Rows, int Cols> constexpr int orglq_work = orgqr_work<Cols, Rows>;
template <int Order> constexpr int gtsv_work = 5 * Order;
template <int Order> constexpr int syevd_work = Order * (Order | 1) + 6 * Order;
template <int Order> constexpr int stevd_work = 4 * Order;

} // namespace lapackwrap::device

#include "lapackwrap_detail/routines.cuh"

namespace lapackwrap::device {

/* ---- Positive definite systems. Option: upper ---- */

/* a (n, n) becomes its Cholesky factor, with zeros in the other triangle. */
template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int potrf(Matrix a) {
    using call = detail::routines<Execution, options, upper, Matrix>;
    return call::enter() ? call::leave(call::potrf(a)) : bad_launch;
}

/* b (n, nrhs) becomes the solution, given the factor a. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int potrs(Matrix a, Sides b) {
    using call = detail::routines<Execution, options, upper, Matrix>;
    return call::enter() ? call::leave(call::potrs(a, b)) : bad_launch;
}

/* potrf, then potrs. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int posv(Matrix a, Sides b) {
    using call = detail::routines<Execution, options, upper, Matrix>;
    return call::enter() ? call::leave(call::posv(a, b)) : bad_launch;
}

/* ---- General systems. With the option no_pivot there is no piv ---- */

/* a (m, n) becomes L and U, and piv (min(m, n)) the pivots, counted from 1. With pivoting, a
 * singular matrix keeps its factors. */
template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int getrf(Matrix a, int *piv) {
    using call = detail::routines<Execution, options, 0, Matrix>;
    return call::enter() ? call::leave(call::getrf(a, piv)) : bad_launch;
}

template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int getrf(Matrix a) {
    static_assert(options & no_pivot, "piv is needed unless the option no_pivot is given");
    using call = detail::routines<Execution, options, no_pivot, Matrix>;
    return call::enter() ? call::leave(call::getrf(a, nullptr)) : bad_launch;
}

/* b (n, nrhs) becomes the solution, given the factors. Options: trans, conj_trans. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int getrs(Matrix a, const int *piv, Sides b) {
    using call = detail::routines<Execution, options, trans | conj_trans, Matrix>;
    return call::enter() ? call::leave(call::getrs(a, piv, b)) : bad_launch;
}

template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int getrs(Matrix a, Sides b) {
    static_assert(options & no_pivot, "piv is needed unless the option no_pivot is given");
    using call = detail::routines<Execution, options, trans | conj_trans | no_pivot, Matrix>;
    return call::enter() ? call::leave(call::getrs(a, nullptr, b)) : bad_launch;
}

/* getrf, then getrs. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int gesv(Matrix a, int *piv, Sides b) {
    using call = detail::routines<Execution, options, 0, Matrix>;
    return call::enter() ? call::leave(call::gesv(a, piv, b)) : bad_launch;
}

template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int gesv(Matrix a, Sides b) {
    static_assert(options & no_pivot, "piv is needed unless the option no_pivot is given");
    using call = detail::routines<Execution, options, no_pivot, Matrix>;
    return call::enter() ? call::leave(call::gesv(a, nullptr, b)) : bad_launch;
}

/* ---- Triangular and tridiagonal systems ---- */

/* b becomes x with op(a) x = b, or x op(a) = b. A zero on the diagonal is a failure.
 * Options: upper, trans, conj_trans, right, unit_diagonal. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int trsm(Matrix a, Sides b) {
    using call = detail::routines<Execution, options,
                                  upper | trans | conj_trans | right | unit_diagonal, Matrix>;
    return call::enter() ? call::leave(call::trsm(a, b)) : bad_launch;
}

/* b (n, nrhs) becomes the solution, given dl (n - 1), d (n) and du (n - 1). Option: no_pivot. */
template <class Execution, unsigned options = 0, class Sides>
__device__ __forceinline__ int
gtsv(const detail::element_of<Sides> *dl, const detail::element_of<Sides> *d,
     const detail::element_of<Sides> *du, Sides b, detail::element_of<Sides> *work) {
    using call = detail::routines<Execution, options, no_pivot, Sides, gtsv_work<Sides::rows>>;
    return call::enter() ? call::leave(call::gtsv(dl, d, du, b, work)) : bad_launch;
}

/* ---- QR, LQ and least squares. tau has min(m, n) entries ---- */

/* a (m, n) becomes R and the reflectors of Q. */
template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int geqrf(Matrix a, detail::element_of<Matrix> *tau) {
    using call = detail::routines<Execution, options, 0, Matrix>;
    return call::enter() ? call::leave(call::geqrf(a, tau)) : bad_launch;
}

/* a (m, n) becomes L and the reflectors of Q. */
template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int gelqf(Matrix a, detail::element_of<Matrix> *tau) {
    using call = detail::routines<Execution, options, 0, Matrix>;
    return call::enter() ? call::leave(call::gelqf(a, tau)) : bad_launch;
}

/* The factors a (m, n) from geqrf become the first n columns of Q, for m >= n. */
template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int orgqr(Matrix a, const detail::element_of<Matrix> *tau,
                                     detail::element_of<Matrix> *work) {
    using call = detail::routines<Execution, options, 0, Matrix, 2 * Matrix::rows * Matrix::cols>;
    return call::enter() ? call::leave(call::orgqr(a, tau, work)) : bad_launch;
}

/* The factors a (m, n) from gelqf become the first m rows of Q, for m <= n. */
template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int orglq(Matrix a, const detail::element_of<Matrix> *tau,
                                     detail::element_of<Matrix> *work) {
    using call = detail::routines<Execution, options, 0, Matrix, 2 * Matrix::rows * Matrix::cols>;
    return call::enter() ? call::leave(call::orglq(a, tau, work)) : bad_launch;
}

/* c becomes op(Q) c or c op(Q), with Q of order m from geqrf. Options: trans, conj_trans, right. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int ormqr(Matrix a, const detail::element_of<Matrix> *tau, Sides c) {
    using call = detail::routines<Execution, options, trans | conj_trans | right, Matrix>;
    return call::enter() ? call::leave(call::ormqr(a, tau, c)) : bad_launch;
}

/* The same with Q of order n from gelqf. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int ormlq(Matrix a, const detail::element_of<Matrix> *tau, Sides c) {
    using call = detail::routines<Execution, options, trans | conj_trans | right, Matrix>;
    return call::enter() ? call::leave(call::ormlq(a, tau, c)) : bad_launch;
}

/* Solves op(a) x = b by least squares, or for the least norm, where a (m, n) has full rank. The
 * first rows of b (max(m, n), nrhs) hold the right-hand sides, and then x. a and tau become the
 * results of geqrf, or of gelqf if m < n. Options: trans, conj_trans. */
template <class Execution, unsigned options = 0, class Matrix, class Sides>
__device__ __forceinline__ int gels(Matrix a, detail::element_of<Matrix> *tau, Sides b) {
    using call = detail::routines<Execution, options, trans | conj_trans, Matrix>;
    return call::enter() ? call::leave(call::gels(a, tau, b)) : bad_launch;
}

/* ---- Eigenproblems. Eigenvalues ascend. Option: no_vectors ---- */

/* w (n) becomes the eigenvalues of the symmetric or Hermitian a (n, n), and its columns the
 * eigenvectors; with no_vectors it is only read. Option: upper. */
template <class Execution, unsigned options = 0, class Matrix>
__device__ __forceinline__ int syevd(Matrix a, detail::real_of<Matrix> *w,
                                     detail::element_of<Matrix> *work) {
    using call = detail::routines<Execution, options, upper | no_vectors, Matrix,
                                  2 * Matrix::rows * Matrix::cols>;
    return call::enter() ? call::leave(call::syevd(a, w, work)) : bad_launch;
}

/* d (n, 1), the diagonal of a real tridiagonal matrix with e (n - 1) beside it, becomes the
 * eigenvalues, and v (n, n) the eigenvectors. With no_vectors there is no v. */
template <class Execution, unsigned options = 0, class Diagonal, class Vectors>
__device__ __forceinline__ int stevd(Diagonal d, const detail::element_of<Diagonal> *e, Vectors v,
                                     detail::element_of<Diagonal> *work) {
    using call =
        detail::routines<Execution, options, 0, Diagonal, 2 * Diagonal::rows * Diagonal::rows>;
    return call::enter() ? call::leave(call::stevd(d, e, v, work)) : bad_launch;
}

template <class Execution, unsigned options = 0, class Diagonal>
__device__ __forceinline__ int stevd(Diagonal d, const detail::element_of<Diagonal> *e,
                                     detail::element_of<Diagonal> *work) {
    static_assert(options & no_vectors, "v is needed unless the option no_vectors is given");
    using call = detail::routines<Execution, options, no_vectors, Diagonal,
                                  2 * Diagonal::rows * Diagonal::rows>;
    return call::enter() ? call::leave(call::stevd(
                               d, e, matrix<typename Diagonal::element, Diagonal::rows, 0>{}, work))
                         : bad_launch;
}

} // namespace lapackwrap::device
