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

/* With a = a' + p and b = b' + q, a sum of k terms ab is that of a'b' + q a' + p b', plus k p q.
 * The lines of ones have summed a' and b'. */
inline unsigned undo_offsets(const lw_byte_product &p, int64_t f, int64_t i, int64_t j) {
    unsigned sum = sum_at(p.packed, f, i, j), of_a = offset_of(p.a), of_b = offset_of(p.b);
    if (of_b) sum += of_b * (sum_at(p.packed, f, i, p.b.cols) + (unsigned)p.a.cols * of_a);
    return of_a ? sum + of_a * sum_at(p.packed, f, p.a.rows, j) : sum;
}

inline unsigned finish(const lw_byte_product &p, int64_t f, int64_t i, int64_t j, unsigned sum) {
    return p.alpha * sum + (p.beta ? p.beta * sum_at(p.addend, f, i, j) : 0);
}

KERNEL(finish_bytes, lw_byte_product, p) {
    int64_t cols = p.result.cols, each = p.result.rows * cols;
    EACH_THREAD(index, p.count * each) {
        int64_t f = index / each, i = index % each / cols, j = index % each - i * cols;
        sum_at(p.result, f, i, j) = finish(p, f, i, j, undo_offsets(p, f, i, j));
    }
}

/* ---- Small products. A thread has a square of results, and takes a word of terms at once. ---- */

constexpr int SIDE = LW_BYTE_SQUARE;

/* Those past `count` are zero. */
inline unsigned read_word(const char *first, int64_t stride, int count) {
    if (stride == 1 && count == SIDE && (size_t)first % SIDE == 0) return *(const unsigned *)first;
    unsigned word = 0;
    for (int t = 0; t < count; t++)
        word |= (unsigned)(unsigned char)first[t * stride] << 8 * t;
    return word;
}

struct words {
    unsigned of_line[SIDE];

    void transpose() {
        unsigned *w = of_line;
        unsigned a = __byte_perm(w[0], w[1], 0x5140), b = __byte_perm(w[2], w[3], 0x5140);
        unsigned c = __byte_perm(w[0], w[1], 0x7362), d = __byte_perm(w[2], w[3], 0x7362);
        w[0] = __byte_perm(a, b, 0x5410), w[1] = __byte_perm(a, b, 0x7632);
        w[2] = __byte_perm(c, d, 0x5410), w[3] = __byte_perm(c, d, 0x7632);
    }

    /* A word of terms for each line, read whichever way they are adjacent. */
    words(const char *first, int64_t line_stride, int lines, int64_t term_stride, int terms) {
        bool is_across = line_stride == 1;
        TILE (i, SIDE)
            of_line[i] =
                is_across ? read_word(first + i * term_stride, 1, i < terms ? lines : 0)
                          : read_word(first + i * line_stride, term_stride, i < lines ? terms : 0);
        if (is_across) transpose();
    }
};

/* SIGNS has a bit for each factor that is signed. */
inline unsigned add_products(unsigned a, unsigned b, unsigned sum) {
#define DP4A(types) asm("dp4a." types " %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b))
    if (SIGNS == 0) DP4A("u32.u32");
    if (SIGNS == 1) DP4A("s32.u32");
    if (SIGNS == 2) DP4A("u32.s32");
    if (SIGNS == 3) DP4A("s32.s32");
    return sum;
}

KERNEL(multiply_bytes, lw_byte_product, p) {
    int64_t across = (p.result.cols + SIDE - 1) / SIDE;
    int64_t each = (p.result.rows + SIDE - 1) / SIDE * across;
    EACH_THREAD(index, p.count * each) {
        int64_t f = index / each, square = index - f * each;
        int64_t row = square / across * SIDE, col = square * SIDE - row * across;
        int rows = min(p.result.rows - row, (int64_t)SIDE),
            cols = min(p.result.cols - col, (int64_t)SIDE);
        const char *a = entry_of(p.a, f, row, 0), *b = entry_of(p.b, f, 0, col);
        unsigned sums[SIDE][SIDE] = {};
        for (int64_t t = 0; t < p.a.cols; t += SIDE) {
            int terms = min(p.a.cols - t, (int64_t)SIDE);
            words left(a + t * p.a.col_stride, p.a.row_stride, rows, p.a.col_stride, terms);
            words right(b + t * p.b.row_stride, p.b.col_stride, cols, p.b.row_stride, terms);
            TILE (i, SIDE)
                TILE (j, SIDE)
                    sums[i][j] = add_products(left.of_line[i], right.of_line[j], sums[i][j]);
        }
        char *corner = entry_of(p.result, f, row, col);
        TILE (i, SIDE) {
            if (i >= rows) break;
            unsigned *line = sums[i];
            char *to = corner + i * p.result.row_stride;
            TILE (j, SIDE)
                if (j < cols) line[j] = finish(p, f, row + i, col + j, line[j]);
            if (cols == SIDE && p.result.col_stride == sizeof *line &&
                (size_t)to % sizeof(uint4) == 0)
                *(uint4 *)to = {line[0], line[1], line[2], line[3]};
            else
                TILE (j, SIDE)
                    if (j < cols) *(unsigned *)(to + j * p.result.col_stride) = line[j];
        }
    }
}
