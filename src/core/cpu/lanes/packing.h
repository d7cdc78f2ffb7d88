/* Moves operands between the caller's memory and their slots. */
#pragma once

#include <stdlib.h>

#include "base/half.h"
#include "shuffles.h"
#include "stages.h"

/* An operand as lines that are as long and as dense in memory as its strides allow. */
typedef struct lines {
    int64_t count, length;            /* length counts elements */
    int64_t line_stride, item_stride; /* bytes between lines, and between their elements */
    int64_t line_step, item_step;     /* the same in cells */
    lw_part part;                     /* as if the lines were rows */
} lines;

LW_INLINE lines find_lines(const lw_tile *tile, lw_view view, int parts) {
    int64_t steps[2] = {lw_row_step(tile->layout, view.slot) * parts, parts};
    bool by_columns =
        view.cols == 1 || (view.rows > 1 && llabs(view.row_stride) < llabs(view.col_stride));
    if (by_columns) lw_transpose(&view);
    lines l = {view.rows,         view.cols,          view.row_stride, view.col_stride,
               steps[by_columns], steps[!by_columns], view.part};
    /* A small triangle is cheaper to load along with the rest. */
    if (l.length <= 2 * CHUNK && LANES > 1) l.part = LW_PART_ALL;
    if (l.part == LW_PART_ALL && l.line_stride == l.length * l.item_stride &&
        l.line_step == l.length * l.item_step) {
        l.length *= l.count;
        l.count = 1;
    }
    return l;
}

typedef enum method { BY_CHUNKS, BY_VECTORS, BY_NUMBERS, BY_WIDENING, BY_CONVERSION } method;

LW_INLINE void widen_cell(bool packs, char *const *items, int64_t offset, real *cell) {
    TILE (lane, LANES) {
        float *single = (float *)(items[lane] + offset);
        if (packs)
            ((number *)cell)[lane] = *single;
        else
            *single = (float)((number *)cell)[lane];
    }
}

static void convert_cell(bool packs, const lw_view *view, char *const *items, int64_t offset,
                         real *cell) {
    for (int lane = 0; lane < LANES; lane++) {
        uint32_t *word = (uint32_t *)(items[lane] + offset), bias = (uint32_t)view->bias;
        uint16_t *half = (uint16_t *)(items[lane] + offset);
        whole_number *as_integer = (whole_number *)cell + lane;
        number *as_number = (number *)cell + lane;
        if (view->dtype == LW_INT32 && packs)
            *as_integer = (int32_t)(*word - bias);
        else if (view->dtype == LW_INT32)
            *word = (uint32_t)*as_integer + bias;
        else if (packs)
            *as_number = lw_widen_half(view->dtype, *half);
        else
            *half = lw_narrow_half(view->dtype, (float)*as_number);
    }
}

LW_INLINE void move_line(bool packs, method how, int parts, const lw_view *view, const lines *l,
                         char *const *items, int64_t offset, real *cells, int64_t begin,
                         int64_t end) {
    int64_t i = begin, per_chunk = CHUNK / parts;
    if (how == BY_CHUNKS && per_chunk > 0) {
        for (; i + per_chunk <= end; i += per_chunk)
            move_chunk(packs, items, offset + i * parts * (int64_t)sizeof(number),
                       cells + i * l->item_step, l->item_step, parts);
        /* The last chunk steps back over elements already moved. */
        if (per_chunk > 2 && i < end && i > begin) {
            i = end - per_chunk;
            move_chunk(packs, items, offset + i * parts * (int64_t)sizeof(number),
                       cells + i * l->item_step, l->item_step, parts);
            return;
        }
    }
    for (; i < end; i++) {
        TILE (part, parts) {
            int64_t part_size = how == BY_WIDENING ? sizeof(float) : sizeof(number);
            int64_t at = offset + i * l->item_stride + part * part_size;
            real *cell = cells + i * l->item_step + part;
            if (how == BY_VECTORS && packs)
                *cell = *(unaligned_real *)(items[0] + at);
            else if (how == BY_VECTORS)
                *(unaligned_real *)(items[0] + at) = *cell;
            else if (how == BY_WIDENING)
                widen_cell(packs, items, at, cell);
            else if (how == BY_CONVERSION)
                convert_cell(packs, view, items, at, cell);
            else
                move_number(packs, items, at, cell);
        }
    }
}

LW_INLINE void move_lines(bool packs, method how, int parts, const lw_tile *tile,
                          const lw_view *view, lines l, char *const *tile_items) {
    real *slot = (real *)tile->cells + tile->layout->offsets[view->slot];
    int64_t group_step = tile->layout->cells;
    for (int group = 0, groups = tile->groups; group < groups; group++, slot += group_step) {
        char *items[LANES];
        TILE (lane, LANES)
            items[lane] = tile_items[group * LANES + lane];
        for (int64_t line = 0; line < l.count; line++) {
            /* A triangle's lines are rounded to whole chunks. */
            int64_t begin = l.part == LW_PART_UPPER ? line / CHUNK * CHUNK : 0;
            int64_t end =
                l.part == LW_PART_LOWER ? lw_min((line / CHUNK + 1) * CHUNK, l.length) : l.length;
            move_line(packs, how, parts, view, &l, items, line * l.line_stride,
                      slot + line * l.line_step, begin, end);
        }
    }
}

/* With the batch axis last in memory, a cell is already a vector there. */
static bool lanes_are_adjacent(const lw_tile *tile, char *const *items) {
    for (int i = 1; i < tile->groups * LANES; i++)
        if (items[i] != items[i - 1] + sizeof(number)) return false;
    return true;
}

LW_INLINE matrix slot_of(const lw_tile *tile, const lw_view *view, int group) {
    scalar *slot = (scalar *)(group_cells(tile, group) + tile->layout->offsets[view->slot]);
    return make_matrix(slot, view->rows, view->cols, lw_row_step(tile->layout, view->slot), 1);
}

static void conjugate_slot(const lw_tile *tile, const lw_view *view) {
    for (int group = 0; group < tile->groups; group++)
        conjugate_entries(slot_of(tile, view, group));
}

static void mirror_slot(const lw_tile *tile, const lw_view *view) {
    for (int group = 0; group < tile->groups; group++)
        mirror_lower(slot_of(tile, view, group), is_hermitian_under((int)tile->problem->options));
}

LW_INLINE void move_numbers(bool packs, int parts, const lw_tile *tile, const lw_view *view,
                            char *const *items) {
    lines l = find_lines(tile, *view, parts);
    if (LW_BITS == 64 && lw_is_converted(tile->problem, view))
        move_lines(packs, BY_WIDENING, parts, tile, view, l, items);
    else if (LANES > 1 && l.item_stride == parts * (int64_t)sizeof(number))
        move_lines(packs, BY_CHUNKS, parts, tile, view, l, items);
    else if (LANES > 1 && parts == 1 && lanes_are_adjacent(tile, items))
        move_lines(packs, BY_VECTORS, parts, tile, view, l, items);
    else
        move_lines(packs, BY_NUMBERS, parts, tile, view, l, items);
}

LW_INLINE void move(bool packs, const lw_tile *tile, const lw_view *view, char *const *items) {
    if (view->dtype == LW_INT32 || lw_is_half(view->dtype))
        move_lines(packs, BY_CONVERSION, 1, tile, view, find_lines(tile, *view, 1), items);
    else if (LW_COMPLEX && lw_is_complex(view->dtype))
        move_numbers(packs, 2, tile, view, items);
    else
        move_numbers(packs, 1, tile, view, items);
}

static void pack(const lw_tile *tile, const lw_view *view, char *const *items) {
    move(true, tile, view, items);
    if (view->conjugated) conjugate_slot(tile, view);
    if (lw_is_mirrored(tile->problem, view)) mirror_slot(tile, view);
}

/* Eigenvalue or vector k of a paired slot, from its entry at x. See primitives.h. */
LW_INLINE void join_pair(const real *x, const real *heights, int64_t k, int64_t count,
                         real *parts) {
    real before = x[k > 0 ? -1 : 0], after = x[k + 1 < count];
    parts[0] = pick_real(heights[k] > 0, after, *x);
    parts[1] = pick_real(heights[k] > 0, 0 - *x, pick_real(heights[k] < 0, before, splat(0)));
}

static void unpack_pairs(const lw_tile *tile, lw_view view, char *const *items) {
    enum { AT_ONCE = CHUNK > 2 ? CHUNK / 2 : 1 };
    if (view.slot == LW_SLOT_TAU) lw_transpose(&view);
    int64_t row_step = lw_row_step(tile->layout, view.slot);
    bool is_dense = LANES > 1 && (AT_ONCE == 1 || view.col_stride == 2 * sizeof(number));
    for (int group = 0; group < tile->groups; group++, items += LANES) {
        const real *cells = group_cells(tile, group);
        const real *heights = cells + tile->layout->offsets[LW_SLOT_E];
        for (int64_t i = 0; i < view.rows; i++) {
            const real *row = cells + tile->layout->offsets[view.slot] + i * row_step;
            for (int64_t k = 0, taken; k < view.cols; k += taken) {
                real parts[2 * AT_ONCE];
                int64_t offset = i * view.row_stride + k * view.col_stride;
                bool is_chunk = is_dense && k + AT_ONCE <= view.cols;
                taken = is_chunk ? AT_ONCE : 1;
                TILE (j, AT_ONCE) {
                    int64_t at = is_chunk ? k + j : k;
                    join_pair(&row[at], heights, at, view.cols, &parts[2 * j]);
                    if (view.conjugated) parts[2 * j + 1] = -parts[2 * j + 1];
                }
                if (is_chunk) {
                    move_chunk(false, items, offset, parts, 1, 1);
                    continue;
                }
                move_number(false, items, offset, &parts[0]);
                move_number(false, items, offset + (int64_t)sizeof(number), &parts[1]);
            }
        }
    }
}

static void unpack(const lw_tile *tile, const lw_view *view, char *const *items) {
    if (!LW_COMPLEX && lw_is_complex(view->dtype)) {
        unpack_pairs(tile, *view, items);
        return;
    }
    if (view->conjugated) conjugate_slot(tile, view);
    move(false, tile, view, items);
}
