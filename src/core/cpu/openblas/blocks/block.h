/* One strided matrix, in the caller's memory or in scratch.
 *
 * Blocks are values. The busiest functions take them through an inline wrapper that passes their
 * addresses, since copying a struct just built field by field stalls the processor. */
#pragma once

#include <math.h>

#include "base/arena.h"
#include "cpu/openblas/library/library.h"

typedef struct ob_block {
    char *data;
    int64_t rows, cols;
    int64_t row_stride, col_stride; /* in bytes */
    int32_t dtype;
    bool conjugated; /* memory holds the conjugate; ignored for real types */
} ob_block;

static const lw_scalar ob_zero = {0, 0}, ob_one = {1, 0}, ob_minus_one = {-1, 0};

static inline bool ob_equals(lw_scalar a, lw_scalar b) { return a.re == b.re && a.im == b.im; }
static inline bool ob_is_single(int dtype) { return lw_real_dtype(dtype) == LW_FLOAT32; }
static inline bool ob_is_conjugated(ob_block a) { return a.conjugated && lw_is_complex(a.dtype); }

static inline ob_block ob_view_at(const lw_view *view, char *data) {
    return (ob_block){data,        view->rows,      view->cols, view->row_stride, view->col_stride,
                      view->dtype, view->conjugated};
}

static inline ob_block ob_item(const lw_problem *problem, const lw_view *view, int64_t item) {
    return ob_view_at(view, lw_item_data(problem, view, item));
}

static inline char *ob_at(ob_block a, int64_t i, int64_t j) {
    return a.data + i * a.row_stride + j * a.col_stride;
}

static inline ob_block ob_corner(ob_block a, int64_t rows, int64_t cols) {
    a.rows = rows;
    a.cols = cols;
    return a;
}

static inline ob_block ob_part(ob_block a, int64_t i, int64_t j, int64_t rows, int64_t cols) {
    a.data = ob_at(a, i, j);
    return ob_corner(a, rows, cols);
}

/* From (i, j) to the last row and column. */
static inline ob_block ob_from(ob_block a, int64_t i, int64_t j) {
    return ob_part(a, i, j, a.rows - i, a.cols - j);
}

static inline ob_block ob_columns(ob_block a, int64_t first, int64_t count) {
    return ob_part(a, 0, first, a.rows, count);
}

static inline ob_block ob_transposed(ob_block a) {
    return (ob_block){a.data, a.cols, a.rows, a.col_stride, a.row_stride, a.dtype, a.conjugated};
}

static inline ob_block ob_conjugate(ob_block a) {
    a.conjugated = !a.conjugated;
    return a;
}

static inline ob_block ob_adjoint(ob_block a) { return ob_conjugate(ob_transposed(a)); }

static inline ob_block ob_diagonal(ob_block a) {
    a.row_stride += a.col_stride;
    return ob_corner(a, lw_min(a.rows, a.cols), 1);
}

/* Part 0 is the real part and 1 the imaginary, as they are in memory. */
static inline ob_block ob_component(ob_block a, int part) {
    a.dtype = lw_real_dtype(a.dtype);
    a.data += part * lw_itemsize(a.dtype);
    return a;
}

/* The leading dimension with which BLAS can take `a` as column-major, or 0 if there is none. */
static inline int64_t ob_ld(ob_block a) {
    int64_t size = lw_itemsize(a.dtype);
    if (a.rows > 1 && a.row_stride != size) return 0;
    if (a.cols <= 1) return lw_max(a.rows, 1);
    int64_t ld = a.col_stride >> __builtin_ctzll((uint64_t)size);
    return ld * size == a.col_stride && ld >= a.rows && ld <= OB_INT_MAX ? ld : 0;
}

/* A column-major block as two Fortran arguments. */
#define OB_MATRIX(a) (a).data, OB_INT(lw_max(ob_ld(a), 1))

/* Column-major scratch. Long columns start on cache lines, and never a large power of two apart,
 * which would put a whole row in one cache set. */
static inline ob_block ob_take(lw_arena *arena, int dtype, int64_t rows, int64_t cols) {
    size_t size = (size_t)lw_itemsize(dtype), stride = lw_bytes((size_t)lw_max(rows, 1), size);
    if (stride > 256) stride = (stride + 63) & -(size_t)64;
    if (stride % 512 == 0) stride += 64;
    char *data = lw_take(arena, stride, (size_t)cols, 1);
    return (ob_block){data, rows, cols, (int64_t)size, (int64_t)stride, dtype, false};
}

/* Single elements, for work that is small beside the factorization's. */
static inline lw_scalar ob_get(ob_block a, int64_t i, int64_t j) {
    const void *at = ob_at(a, i, j);
    const float *narrow = at;
    const double *wide = at;
    lw_scalar value = {ob_is_single(a.dtype) ? narrow[0] : wide[0], 0};
    if (lw_is_complex(a.dtype)) value.im = ob_is_single(a.dtype) ? narrow[1] : wide[1];
    if (ob_is_conjugated(a)) value.im = -value.im;
    return value;
}

/* The size by which LAPACK chooses pivots. */
static inline double ob_size_at(ob_block a, int64_t i, int64_t j) {
    lw_scalar x = ob_get(a, i, j);
    return fabs(x.re) + fabs(x.im);
}

static inline void ob_set(ob_block a, int64_t i, int64_t j, lw_scalar value) {
    void *at = ob_at(a, i, j);
    double parts[2] = {value.re, a.conjugated ? -value.im : value.im};
    for (int part = 0; part <= lw_is_complex(a.dtype); part++) {
        if (ob_is_single(a.dtype))
            ((float *)at)[part] = (float)parts[part];
        else
            ((double *)at)[part] = parts[part];
    }
}

/* Copies the top left corner of `from`, converting its precision. */
void ob_copy_at(const ob_block *to, const ob_block *from);
static inline void ob_copy(ob_block to, ob_block from) { ob_copy_at(&to, &from); }

/* Copies a lower triangle, and puts zeros above it. */
void ob_copy_lower(ob_block to, ob_block from);

/* Puts the transpose or the adjoint of the strict lower triangle above the diagonal. */
void ob_mirror_lower(ob_block a, bool conjugate);

void ob_clear(ob_block a);
void ob_clear_above_diagonal(ob_block a);
void ob_set_identity(ob_block a);
