/* Moving elements between layouts. */
#include "block.h"

#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "vectors.h"

/* Rows and columns in a tile that stays in the first-level cache while it is transposed. */
enum { TILE = 32 };

static inline bool runs_along_rows(ob_block a) {
    return a.cols > 1 && (a.rows == 1 || llabs(a.col_stride) < llabs(a.row_stride));
}

OB_INLINE void copy_elements(ob_block to, ob_block from, size_t size) {
    for (int64_t j = 0; j < to.cols; j++)
        for (int64_t i = 0; i < to.rows; i++)
            memcpy(ob_at(to, i, j), ob_at(from, i, j), size);
}

OB_INLINE void transpose_4x4_words(char *to, int64_t to_stride, const char *from,
                                   int64_t from_stride) {
    ob_words4 row[4], pair[4];
    for (int i = 0; i < 4; i++)
        memcpy(&row[i], from + i * from_stride, sizeof *row);
    for (int i = 0; i < 4; i += 2) {
        pair[i] = OB_SHUFFLE(row[i], row[i + 1], 0, 4, 1, 5);
        pair[i + 1] = OB_SHUFFLE(row[i], row[i + 1], 2, 6, 3, 7);
    }
    for (int j = 0; j < 4; j += 2) {
        ob_words4 left = OB_SHUFFLE(pair[j / 2], pair[2 + j / 2], 0, 1, 4, 5);
        ob_words4 right = OB_SHUFFLE(pair[j / 2], pair[2 + j / 2], 2, 3, 6, 7);
        memcpy(to + j * to_stride, &left, sizeof left);
        memcpy(to + (j + 1) * to_stride, &right, sizeof right);
    }
}

OB_INLINE void transpose_4x4_longs(char *to, int64_t to_stride, const char *from,
                                   int64_t from_stride) {
    for (int j = 0; j < 4; j += 2) {
        for (int i = 0; i < 4; i += 2) {
            ob_words4 top, bottom;
            memcpy(&top, from + i * from_stride + j * 8, sizeof top);
            memcpy(&bottom, from + (i + 1) * from_stride + j * 8, sizeof bottom);
            ob_words4 left = OB_SHUFFLE(top, bottom, 0, 1, 4, 5);
            ob_words4 right = OB_SHUFFLE(top, bottom, 2, 3, 6, 7);
            memcpy(to + j * to_stride + i * 8, &left, sizeof left);
            memcpy(to + (j + 1) * to_stride + i * 8, &right, sizeof right);
        }
    }
}

OB_INLINE void copy_tile(ob_block to, ob_block from, int64_t size) {
    int64_t rows = 0, cols = 0;
    if (size < 16 && to.row_stride == size && from.col_stride == size) {
        rows = to.rows & -4;
        cols = to.cols & -4;
    }
    for (int64_t j = 0; j < cols; j += 4) {
        for (int64_t i = 0; i < rows; i += 4) {
            char *target = to.data + i * size + j * to.col_stride;
            const char *source = from.data + i * from.row_stride + j * size;
            if (size == 4)
                transpose_4x4_words(target, to.col_stride, source, from.row_stride);
            else
                transpose_4x4_longs(target, to.col_stride, source, from.row_stride);
        }
    }
    if (rows < to.rows)
        copy_elements(ob_part(to, rows, 0, to.rows - rows, cols), ob_from(from, rows, 0), size);
    if (cols < to.cols) copy_elements(ob_from(to, 0, cols), ob_from(from, 0, cols), size);
}

OB_INLINE void copy_tiles(ob_block to, ob_block from, int64_t size) {
    for (int64_t j = 0; j < to.cols; j += TILE)
        for (int64_t i = 0; i < to.rows; i += TILE)
            copy_tile(ob_part(to, i, j, lw_min(TILE, to.rows - i), lw_min(TILE, to.cols - j)),
                      ob_from(from, i, j), size);
}

OB_CLONED static void copy_strided(const ob_block *target, const ob_block *source) {
    ob_block to = *target, from = *source;
    switch (lw_itemsize(to.dtype)) {
    case 4: copy_tiles(to, from, 4); break;
    case 8: copy_tiles(to, from, 8); break;
    default: copy_tiles(to, from, 16);
    }
}

OB_INLINE void convert_column(char *restrict to, int64_t to_stride, const char *restrict from,
                              int64_t from_stride, int64_t count, int half, bool widen) {
    for (int64_t i = 0; i < count; i++) {
        void *target = to + i * to_stride;
        const void *source = from + i * from_stride;
        if (widen)
            *(float *)target = lw_widen_half(half, *(const uint16_t *)source);
        else
            *(uint16_t *)target = lw_narrow_half(half, *(const float *)source);
    }
}

OB_INLINE void convert_columns(ob_block to, ob_block from, int half, bool widen) {
    int64_t to_size = widen ? 4 : 2, from_size = widen ? 2 : 4;
    for (int64_t j = 0; j < to.cols; j++) {
        char *target = ob_at(to, 0, j), *source = ob_at(from, 0, j);
        if (to.row_stride == to_size && from.row_stride == from_size)
            convert_column(target, to_size, source, from_size, to.rows, half, widen);
        else
            convert_column(target, to.row_stride, source, from.row_stride, to.rows, half, widen);
    }
}

OB_INLINE void change_precision(ob_block to, ob_block from) {
    for (int64_t j = 0; j < to.cols; j++) {
        if (to.dtype == LW_FLOAT64)
            for (int64_t i = 0; i < to.rows; i++)
                *(double *)ob_at(to, i, j) = *(const float *)ob_at(from, i, j);
        else
            for (int64_t i = 0; i < to.rows; i++)
                *(float *)ob_at(to, i, j) = (float)*(const double *)ob_at(from, i, j);
    }
}

OB_CLONED static void convert(ob_block to, ob_block from) {
    if (!lw_is_half(to.dtype) && !lw_is_half(from.dtype))
        for (int part = 0; part <= lw_is_complex(to.dtype); part++)
            change_precision(ob_component(to, part), ob_component(from, part));
    if (from.dtype == LW_FLOAT16) convert_columns(to, from, LW_FLOAT16, true);
    if (from.dtype == LW_BFLOAT16) convert_columns(to, from, LW_BFLOAT16, true);
    if (to.dtype == LW_FLOAT16) convert_columns(to, from, LW_FLOAT16, false);
    if (to.dtype == LW_BFLOAT16) convert_columns(to, from, LW_BFLOAT16, false);
}

static void negate(ob_block a) {
    for (int64_t j = 0; j < a.cols; j++) {
        if (a.dtype == LW_FLOAT32)
            for (int64_t i = 0; i < a.rows; i++)
                *(float *)ob_at(a, i, j) = -*(float *)ob_at(a, i, j);
        else
            for (int64_t i = 0; i < a.rows; i++)
                *(double *)ob_at(a, i, j) = -*(double *)ob_at(a, i, j);
    }
}

static inline void copy_columns(ob_block to, ob_block from, int64_t bytes) {
    if (to.col_stride == bytes && from.col_stride == bytes)
        memcpy(to.data, from.data, (size_t)(bytes * to.cols));
    else
        for (int64_t j = 0; j < to.cols; j++)
            memcpy(ob_at(to, 0, j), ob_at(from, 0, j), (size_t)bytes);
}

void ob_copy_at(const ob_block *target, const ob_block *source) {
    if (target->rows == 0 || target->cols == 0) return;
    bool by_rows = runs_along_rows(*target);
    ob_block to = by_rows ? ob_transposed(*target) : *target;
    ob_block from = by_rows ? ob_transposed(*source) : *source;
    int64_t size = lw_itemsize(to.dtype);
    bool is_in_place = to.data == from.data;
    if (to.dtype != from.dtype)
        convert(to, from);
    else if (!is_in_place && to.row_stride == size && from.row_stride == size)
        copy_columns(to, from, to.rows * size);
    else if (!is_in_place)
        copy_strided(&to, &from);
    if (ob_is_conjugated(to) != ob_is_conjugated(from)) negate(ob_component(to, 1));
}

/* For blocks whose columns run along memory. */
static inline void clear_rows(ob_block a, int64_t column, int64_t begin, int64_t end) {
    int64_t size = lw_itemsize(a.dtype);
    if (a.row_stride == size && begin < end)
        memset(ob_at(a, begin, column), 0, (size_t)((end - begin) * size));
    else
        for (int64_t i = begin; i < end; i++)
            ob_set(a, i, column, ob_zero);
}

void ob_clear(ob_block a) {
    if (runs_along_rows(a)) a = ob_transposed(a);
    if (a.col_stride == a.rows * a.row_stride) a = ob_corner(a, a.rows * a.cols, 1);
    for (int64_t j = 0; j < a.cols; j++)
        clear_rows(a, j, 0, a.rows);
}

void ob_clear_above_diagonal(ob_block a) {
    if (runs_along_rows(a))
        for (int64_t i = 0; i < lw_min(a.rows, a.cols); i++)
            clear_rows(ob_transposed(a), i, i + 1, a.cols);
    else
        for (int64_t j = 1; j < a.cols; j++)
            clear_rows(a, j, 0, lw_min(j, a.rows));
}

void ob_set_identity(ob_block a) {
    ob_clear(a);
    for (int64_t i = 0; i < lw_min(a.rows, a.cols); i++)
        ob_set(a, i, i, ob_one);
}

void ob_copy_lower(ob_block to, ob_block from) {
    /* In strips along the target's memory, with whole tiles on the diagonal. */
    for (int64_t j = 0; j < to.cols; j += TILE) {
        int64_t width = lw_min(TILE, to.cols - j);
        if (runs_along_rows(to))
            ob_copy(ob_part(to, j, 0, width, j + width), ob_from(from, j, 0));
        else
            ob_copy(ob_part(to, j, j, to.rows - j, width), ob_from(from, j, j));
    }
    ob_clear_above_diagonal(to);
}

void ob_mirror_lower(ob_block a, bool conjugate) {
    if (a.rows < 2) return;
    int64_t half = a.rows > 8 ? (a.rows / 2 + 3) & -4 : a.rows / 2;
    ob_block below = ob_part(a, half, 0, a.rows - half, half);
    ob_copy(ob_part(a, 0, half, half, a.rows - half),
            conjugate ? ob_adjoint(below) : ob_transposed(below));
    ob_mirror_lower(ob_corner(a, half, half), conjugate);
    ob_mirror_lower(ob_from(a, half, half), conjugate);
}
