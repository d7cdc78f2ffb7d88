/* Products whose factors fit in a register each, where packing would take ten times as long as the
 * arithmetic. Shuffles, worked out once from the strides, bring each sum its terms. */
#include <immintrin.h>
#include <string.h>

#include "kernels.h"

enum { BYTES = 16, LANES = 8, MOST_VECTORS = 4 };

typedef struct factor {
    const lw_view *view;
    const char *data;
    int64_t span, stride; /* the bytes of one matrix, and those to the next */
    int64_t close_stride; /* the stride if it leaves no wide gap, or else 0 */
    __m128i shift;
    _Alignas(32) uint8_t shuffles[MOST_VECTORS][BYTES / 2][32];
} factor;

static int64_t span_of(lw_byte_lines lines, int64_t terms) {
    if (lines.line_stride < 0 || lines.term_stride < 0) return INT64_MAX;
    return (lines.count - 1) * lines.line_stride + (terms - 1) * lines.term_stride + 1;
}

/* The last vector steps back over sums that the one before has stored. */
static int64_t first_sum(int64_t vector, int64_t sums) {
    return lw_max(lw_min(vector * LANES, sums - LANES), 0);
}

/* A term becomes 16 bits. A signed one enters at the top, and is shifted down. */
static void plan(factor *f, const lw_problem *problem, const lw_byte_block *block, bool is_a) {
    lw_byte_lines lines = is_a ? block->a : block->b;
    int64_t cols = block->b.count, sums = block->a.count * cols;
    f->view = lw_input(problem, is_a ? LW_SLOT_A : LW_SLOT_B);
    f->span = span_of(lines, block->terms);
    f->stride = f->view->batch_strides[problem->batch_rank - 1];
    f->close_stride = f->stride <= BYTES ? lw_max(f->stride, 0) : 0;
    f->shift = _mm_cvtsi32_si128(8 * lines.is_signed);
    memset(f->shuffles, 0x80, sizeof f->shuffles);
    for (int64_t vector = 0; vector * LANES < sums; vector++) {
        for (int64_t lane = 0; lane < lw_min(LANES, sums); lane++) {
            int64_t sum = first_sum(vector, sums) + lane, line = is_a ? sum / cols : sum % cols;
            for (int64_t t = 0; t < block->terms; t++)
                f->shuffles[vector][t / 2][4 * lane + t % 2 * 2 + lines.is_signed] =
                    (uint8_t)(line * lines.line_stride + t * lines.term_stride);
        }
    }
}

/* Reads past a matrix only into those that follow it closely. */
static inline __m256i load(const factor *f, int64_t i, int64_t count) {
    const char *data = f->data + i * f->stride;
    char padded[BYTES];
    if (__builtin_expect(f->span + (count - 1 - i) * f->close_stride < BYTES, 0))
        data = memcpy(memset(padded, 0, BYTES), data, (size_t)f->span);
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)data));
}

static inline __m256i terms_of(const factor *f, __m256i bytes, int64_t vector, int64_t pair) {
    __m256i shuffle = _mm256_load_si256((const __m256i *)f->shuffles[vector][pair]);
    return _mm256_sra_epi16(_mm256_shuffle_epi8(bytes, shuffle), f->shift);
}

static inline __attribute__((always_inline)) void multiply_run(const factor *a, const factor *b,
                                                               char *restrict to, int64_t stride,
                                                               int64_t count, int64_t sums,
                                                               int64_t pairs) {
    for (int64_t i = 0; i < count; i++, to += stride) {
        __m256i x = load(a, i, count), y = load(b, i, count);
        for (int64_t vector = 0; vector * LANES < sums; vector++) {
            __m256i sum = _mm256_setzero_si256();
            for (int64_t pair = 0; pair < pairs; pair++)
                sum = _mm256_add_epi32(sum, _mm256_madd_epi16(terms_of(a, x, vector, pair),
                                                              terms_of(b, y, vector, pair)));
            if (sums >= LANES)
                _mm256_storeu_si256((__m256i *)(to + 4 * first_sum(vector, sums)), sum);
            else
                memcpy(to, (__m256i[]){sum}, 4 * (size_t)sums);
        }
    }
}

bool lw_multiply_tiny_bytes(const lw_problem *problem, const lw_byte_block *block, int64_t begin,
                            int64_t end) {
    int64_t terms = block->terms, rows = block->a.count, cols = block->b.count, sums = rows * cols;
    if (sums > MOST_VECTORS * LANES || terms == 0 || terms > BYTES || block->alpha != 1 ||
        block->beta || span_of(block->a, terms) > BYTES || span_of(block->b, terms) > BYTES ||
        (rows > 1 && block->result.row_stride != 4 * cols) ||
        (cols > 1 && block->result.col_stride != 4))
        return false;
    factor a, b;
    plan(&a, problem, block, true);
    plan(&b, problem, block, false);
    const lw_view *result = lw_result(problem, LW_SLOT_C);
    int64_t length = problem->batch_shape[problem->batch_rank - 1];
    int64_t stride = result->batch_strides[problem->batch_rank - 1];
    for (int64_t count, pairs = (terms + 1) / 2; begin < end; begin += count) {
        a.data = lw_item_data(problem, a.view, begin),
        b.data = lw_item_data(problem, b.view, begin);
        char *to = lw_item_data(problem, result, begin);
        count = lw_min(end - begin, length - begin % length);
        /* At orders 3 and 4 the loops would cost as much as the arithmetic. */
        if (pairs == 2 && sums > LANES && sums <= 2 * LANES)
            multiply_run(&a, &b, to, stride, count, sums, 2);
        else
            multiply_run(&a, &b, to, stride, count, sums, pairs);
    }
    return true;
}
