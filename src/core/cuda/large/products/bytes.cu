/* Exact products of 8-bit integers. Sums are unsigned, so that they wrap. */
#include "cuda/large/stacks.cuh"

#define EACH_THREAD(index, count)                                                                  \
    for (int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; index < (count);          \
         index += (int64_t)gridDim.x * blockDim.x)

inline char *entry_of(const lw_stack &a, int64_t f, int64_t row, int64_t col) {
    return column_of(a, f, col) + row * a.row_stride;
}

inline unsigned &sum_at(const lw_stack &a, int64_t f, int64_t row, int64_t col) {
    return *(unsigned *)entry_of(a, f, row, col);
}

/* What must be added to a packed term to give its value. */
inline unsigned offset_of(const lw_stack &a) { return a.dtype == LW_UINT8 ? 128 : 0; }

inline int packed_term(const lw_stack &a, const char *entry) {
    return (signed char)(*entry ^ offset_of(a));
}

/* Copies columns as signed bytes, and follows them with one of ones. The rest is zero. A thread
 * writes one packet, and its neighbours read beside it. */
KERNEL(pack_bytes, lw_byte_packing, p) {
    int64_t packets = p.to.rows / LW_BYTE_PACKET, each = packets * p.to.cols;
    bool is_across = llabs(p.from.col_stride) < llabs(p.from.row_stride);
    EACH_THREAD(index, p.count * each) {
        int64_t f = index / each, place = index % each;
        int64_t col = is_across ? place % p.to.cols : place / packets;
        int64_t first = (is_across ? place / p.to.cols : place % packets) * LW_BYTE_PACKET;
        const char *column = column_of(p.from, f, col);
        unsigned words[LW_BYTE_PACKET / 4] = {};
        TILE (t, LW_BYTE_PACKET) {
            int term = first + t >= p.from.rows ? 0
                       : col < p.from.cols
                           ? packed_term(p.from, column + (first + t) * p.from.row_stride)
                           : col == p.from.cols;
            words[t / 4] |= (term & 255u) << t % 4 * 8;
        }
        *(uint4 *)entry_of(p.to, f, first, col) = {words[0], words[1], words[2], words[3]};
    }
}

inline unsigned sum_terms(const lw_byte_product &p, int64_t f, int64_t i, int64_t j) {
    const char *a = entry_of(p.a, f, i, 0), *b = entry_of(p.b, f, 0, j);
    unsigned sum = 0;
    for (int64_t t = 0; t < p.a.cols; t++, a += p.a.col_stride, b += p.b.row_stride)
        sum += (packed_term(p.a, a) + offset_of(p.a)) * (packed_term(p.b, b) + offset_of(p.b));
    return sum;
}

/* With a = a' + p and b = b' + q, a sum of k terms ab is that of a'b' + q a' + p b', plus k p q.
 * The lines of ones have summed a' and b'. */
inline unsigned undo_offsets(const lw_byte_product &p, int64_t f, int64_t i, int64_t j) {
    unsigned sum = sum_at(p.packed, f, i, j), of_a = offset_of(p.a), of_b = offset_of(p.b);
    if (of_b) sum += of_b * (sum_at(p.packed, f, i, p.b.cols) + (unsigned)p.a.cols * of_a);
    return of_a ? sum + of_a * sum_at(p.packed, f, p.a.rows, j) : sum;
}

KERNEL(multiply_bytes, lw_byte_product, p) {
    int64_t cols = p.result.cols, each = p.result.rows * cols;
    EACH_THREAD(index, p.count * each) {
        int64_t f = index / each, i = index % each / cols, j = index % each - i * cols;
        unsigned sum = p.alpha * (p.packed.rows ? undo_offsets(p, f, i, j) : sum_terms(p, f, i, j));
        sum_at(p.result, f, i, j) = p.beta ? sum + p.beta * sum_at(p.addend, f, i, j) : sum;
    }
}
