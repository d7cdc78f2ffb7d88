/* One block of a product, from packed words through tiles of registers. The build names LW_BUILD.
 */
#include "kernels.h"
#include "words.h"

#define TILE(i, length) _Pragma("GCC unroll 4") for (int i = 0; i < (length); i++)

enum { ROWS = LW_BYTE_TILE_ROWS, COLS = VECTORS * LANES, TERM_BITS = 32 / TERMS };
_Static_assert((int)COLS <= LW_BYTE_TILE_COLS, "the scratch must hold a panel");

/* A term is packed as (byte ^ flip) - bias, which is its value less `offset`. */
typedef struct coding {
    uint8_t flip, bias;
    uint32_t offset;
} coding;

INLINE coding coding_of(bool is_signed, bool takes_signed) {
    if (TERMS == 2) return (coding){128 * is_signed, 128 * is_signed, 0};
    return (coding){128 * (is_signed != takes_signed), 0, 128u * takes_signed - 128u * is_signed};
}

INLINE void pack_line(void *restrict to, const uint8_t *restrict from, int64_t stride,
                      int64_t terms, coding how) {
    typedef uint16_t __attribute__((may_alias)) wide;
    for (int64_t t = 0; t < terms; t++) {
        int term = (from[t * stride] ^ how.flip) - how.bias;
        if (TERMS == 2)
            ((wide *)to)[t] = (uint16_t)term;
        else
            ((uint8_t *)to)[t] = (uint8_t)term;
    }
}

INLINE words pack_across(const uint8_t *from, int64_t stride, int64_t terms, coding how) {
    words packed = {0};
    TILE (t, TERMS)
        if (t < terms)
            packed |=
                (((spread(from + t * stride) ^ how.flip) - how.bias) & ((1u << TERM_BITS) - 1))
                << t * TERM_BITS;
    return packed;
}

/* Word w of line i goes to to[i line_step + w word_step]. The last is filled up with zeros. */
static void pack(uint32_t *to, int64_t line_step, int64_t word_step, const lw_byte_lines *lines,
                 int64_t terms, coding how) {
    lw_byte_lines from = *lines;
    int64_t i = 0, count = (terms + TERMS - 1) / TERMS;
    bool is_one_run =
        from.term_stride == 1 && from.line_stride == terms && terms == line_step * TERMS;
    if (is_one_run && word_step == 1) {
        pack_line(to, from.data, 1, from.count * terms, how);
        return;
    }
    for (; from.line_stride == 1 && line_step == 1 && i + LANES <= from.count; i += LANES)
        for (int64_t w = 0; w < count; w++)
            *(words *)&to[i + w * word_step] =
                pack_across(from.data + i + w * TERMS * from.term_stride, from.term_stride,
                            terms - w * TERMS, how);
    for (; i < from.count && count > 0; i++) {
        uint32_t spare[LW_BYTE_BLOCK_TERMS / TERMS],
            *line = word_step == 1 ? to + i * line_step : spare;
        line[count - 1] = 0;
        if (from.term_stride == 1)
            pack_line(line, from.data + i * from.line_stride, 1, terms, how);
        else
            pack_line(line, from.data + i * from.line_stride, from.term_stride, terms, how);
        for (int64_t w = 0; word_step != 1 && w < count; w++)
            to[i * line_step + w * word_step] = spare[w];
    }
}

/* Both factors, packed. Offsets leave a remainder in each row and in each column of the product. */
typedef struct packed {
    const uint32_t *rows, *row_rests;
    int64_t row_step, word_step, word_count;
    const words *panel;
    words col_rests[VECTORS];
} packed;

/* For any tile but a whole one of plain sums. Out of line, so that it is not unrolled. */
__attribute__((noinline)) static void store_tile(const lw_byte_block *block, int64_t row,
                                                 int64_t col, const words *tile, int vectors) {
    lw_sums c = block->addend, to = block->result;
    uint32_t alpha = block->alpha, beta = block->beta;
    int64_t last_row = lw_min(row + ROWS, block->a.count),
            cols = lw_min(vectors * LANES, block->b.count - col);
    int64_t dense = to.col_stride == 4 && (!beta || c.col_stride == 4) ? cols / LANES : 0;
    for (int64_t i = row; i < last_row; i++, tile += vectors) {
        char *result = to.data + i * to.row_stride + col * to.col_stride;
        const char *addend = beta ? c.data + i * c.row_stride + col * c.col_stride : NULL;
        for (int64_t v = 0; v < dense; v++) {
            words sums = tile[v];
            if (alpha != 1) sums *= alpha;
            if (beta) sums += beta * ((const words *)addend)[v];
            ((words *)result)[v] = sums;
        }
        for (int64_t j = dense * LANES; j < cols; j++) {
            uint32_t before = beta ? beta * *(const uint32_t *)(addend + j * c.col_stride) : 0;
            *(uint32_t *)(result + j * to.col_stride) =
                alpha * ((const uint32_t *)tile)[j] + before;
        }
    }
}

/* Rows and columns past the last compute with whatever the scratch holds, and are not stored. */
INLINE void multiply_panel(const lw_byte_block *block, const packed *p, int64_t col, int vectors) {
    lw_sums to = block->result;
    bool is_plain = block->alpha == 1 && !block->beta && to.col_stride == 4 &&
                    col + vectors * LANES <= block->b.count;
    for (int64_t row = 0; row < block->a.count; row += ROWS) {
        words sums[ROWS][VECTORS] = {0}, tile[ROWS * VECTORS];
        TILE (i, ROWS)
            TILE (v, vectors)
                if (TERMS == 4) sums[i][v] = p->row_rests[row + i] + p->col_rests[v];
        const uint32_t *a = p->rows + row * p->row_step;
        for (int64_t w = 0; w < p->word_count; w++, a += p->word_step)
            TILE (i, ROWS)
                TILE (v, vectors)
                    sums[i][v] =
                        dot(sums[i][v], a[i * p->row_step] + (words){0}, p->panel[w * vectors + v]);
        if (is_plain && row + ROWS <= block->a.count) {
            TILE (i, ROWS)
                TILE (v, vectors)
                    ((words *)(to.data + (row + i) * to.row_stride + 4 * col))[v] = sums[i][v];
            continue;
        }
        TILE (i, ROWS)
            TILE (v, vectors)
                tile[i * vectors + v] = sums[i][v];
        store_tile(block, row, col, tile, vectors);
    }
}

/* With a = a' + p and b = b' + q, a sum of k terms ab is that of a'b' + q a' + p b', plus k p q. */
void LW_BUILD(const lw_byte_block *block, void *scratch) {
    coding of_a = coding_of(block->a.is_signed, TAKES_SIGNED_A),
           of_b = coding_of(block->b.is_signed, true);
    int64_t rows = lw_ceil_div(block->a.count, ROWS) * ROWS,
            count = lw_ceil_div(block->terms, TERMS);
    uint32_t *panel = scratch, *row_rests = panel + COLS * count, *a = row_rests + rows;
    bool is_across = block->a.line_stride == 1;
    packed p = {a,    row_rests, is_across ? 1 : count, is_across ? rows : 1, count, (words *)panel,
                {{0}}};
    pack(a, p.row_step, p.word_step, &block->a, block->terms, of_a);

    const words none = {0}, ones = none + 0x01010101;
    for (int64_t i = 0; TERMS == 4 && i < rows; i++) {
        words sum = none;
        for (int64_t w = 0; of_b.offset && w < count; w++)
            sum = dot(sum, none + a[i * p.row_step + w * p.word_step], ones);
        row_rests[i] = of_b.offset * (sum[0] + (uint32_t)block->terms * of_a.offset);
    }
    for (int64_t col = 0; col < block->b.count;) {
        int vectors = block->b.count - col > COLS - LANES ? VECTORS : 1;
        lw_byte_lines b = block->b;
        b.data += col * b.line_stride, b.count = lw_min(b.count - col, vectors * LANES);
        pack(panel, 1, vectors * LANES, &b, block->terms, of_b);
        for (int v = 0; TERMS == 4 && of_a.offset && v < vectors; v++) {
            words sum = none;
            for (int64_t w = 0; w < count; w++)
                sum = dot(sum, ones, p.panel[w * vectors + v]);
            p.col_rests[v] = of_a.offset * sum;
        }
        if (vectors == 1)
            multiply_panel(block, &p, col, 1);
        else
            multiply_panel(block, &p, col, VECTORS);
        col += b.count;
    }
}
