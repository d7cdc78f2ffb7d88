/* The most used kernels again, unrolled for the smallest square matrices. A group goes from the
 * caller's memory to registers and back, with no pass of its own for packing. */
#define LW_FIXED_SIZE 1
#include "shuffles.h"
#include "stages.h"

enum { PARTS = LW_COMPLEX ? 2 : 1, MAX_CELLS = 160 };
typedef real unaligned_real __attribute__((aligned(sizeof(number)), may_alias));

/* `count` numbers that are adjacent in each lane's matrix. The last chunk steps back. */
LW_INLINE void move_dense(bool loads, const lw_port *port, char *data, real *cells, int count) {
    char *items[LANES];
    TILE (lane, LANES)
        items[lane] = data + lane * port->lane_stride;
    if (count < CHUNK) {
        TILE (i, count)
            move_number(loads, items, i * (int64_t)sizeof(number), &cells[i]);
        return;
    }
#pragma GCC unroll 64
    for (int i = 0; i < count; i += CHUNK) {
        int first = i + CHUNK <= count ? i : count - CHUNK;
        move_chunk(loads, items, first * (int64_t)sizeof(number), &cells[first], 1, 1);
    }
}

/* Moves the rows x cols elements that start at column `col` of a port, each of `parts` cells. */
LW_INLINE void move(bool loads, const lw_port *port, int64_t group, int64_t col, real *cells,
                    int rows, int cols, int parts) {
    char *data = port->data + group * port->group_stride + col * port->col_stride;
    if (LANES > 1 && port->is_dense) {
        move_dense(loads, port, data, cells, rows * cols * parts);
        return;
    }
    TILE (i, rows)
        TILE (j, cols)
            TILE (part, parts) {
                unaligned_real *outside =
                    (unaligned_real *)(data + i * port->row_stride + j * port->col_stride) + part;
                if (loads)
                    cells[(i * cols + j) * parts + part] = *outside;
                else
                    *outside = cells[(i * cols + j) * parts + part];
            }
}

typedef struct kernel {
    lw_primitive_id id;
    int n;
    unsigned results; /* a bit for each slot, panels aside */
    integer (*factor)(const slots *);
    void (*apply)(const slots *);
} kernel;

LW_INLINE void apply_columns(kernel k, const lw_ports *ports, int64_t group, slots s, int64_t col,
                             int cols) {
    scalar b[LW_MAX_FIXED_SIZE * LW_MAX_FIXED_SIZE], c[LW_MAX_FIXED_SIZE * LW_MAX_FIXED_SIZE];
    real factors[LW_MAX_FIXED_SIZE];
    s.b = make_matrix(b, k.n, cols, cols, 1);
    s.c = make_matrix(c, k.n, cols, cols, 1);
    s.e = factors;
    move(true, &ports->inputs[LW_SLOT_B], group, col, (real *)b, k.n, cols, PARTS);
    /* Products with an addend take the general kernel. */
    if (k.id == LW_GEMM) s.options = 0;
    k.apply(&s);
    lw_slot result = k.id == LW_GEMM ? LW_SLOT_C : LW_SLOT_B;
    move(false, &ports->results[result], group, col, (real *)(k.id == LW_GEMM ? c : b), k.n, cols,
         PARTS);
}

LW_INLINE bool run(kernel k, const lw_problem *problem, const lw_ports *ports, int64_t groups) {
    lw_sizes sizes = {k.n, k.n, k.n, 1};
    lw_layout layout;
    lw_lay_out(&layout, k.id, sizes, LW_COMPLEX);
    mask has_failed = splat(0) != 0;

    for (int64_t group = 0; group < groups; group++) {
        real cells[MAX_CELLS];
        slots s = find_slots(problem, &layout, cells);
        /* V is returned as its transpose, so this makes it dense. */
        s.v = transposed(s.v);
        move(true, &ports->inputs[LW_SLOT_A], group, 0, cells, k.n, k.n, PARTS);
        integer info = k.factor(&s);
        has_failed |= info != 0;
        *(integer *)(ports->results[LW_SLOT_INFO].data +
                     group * ports->results[LW_SLOT_INFO].group_stride) = info;

        if (k.id == LW_GEMM && problem->sizes.nrhs == k.n)
            apply_columns(k, ports, group, s, 0, k.n);
        else if (k.apply)
            for (int64_t col = 0; col < problem->sizes.nrhs; col++)
                apply_columns(k, ports, group, s, col, 1);

        TILE (slot, LW_SLOT_COUNT)
            if (k.results >> slot & 1)
                move(false, &ports->results[slot], group, 0, cells + layout.offsets[slot],
                     (int)layout.rows[slot], (int)layout.cols[slot], slot < LW_SLOT_D ? PARTS : 1);
    }
    return any(has_failed);
}

/* clang-format off */
enum { A = 1 << LW_SLOT_A, U = 1 << LW_SLOT_U, V = 1 << LW_SLOT_V, TAU = 1 << LW_SLOT_TAU,
       D = 1 << LW_SLOT_D };

#define UP_TO_4(X, ...) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__)
#if LW_COMPLEX
#  define UP_TO_8 UP_TO_4
#else
#  define UP_TO_8(X, ...) UP_TO_4(X, __VA_ARGS__) \
    X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__) X(8, __VA_ARGS__)
#endif

#define KERNELS(X)                                \
    UP_TO_8(X, POTRF, A, potrf_factor, NULL)      \
    UP_TO_8(X, POSV, 0, posv_factor, posv_apply)  \
    UP_TO_8(X, GESV, 0, gesv_factor, gesv_apply)  \
    UP_TO_4(X, INV, U, inv_factor, NULL)          \
    UP_TO_4(X, DET, TAU, det_factor, NULL)        \
    UP_TO_4(X, QR, U | A, qr_factor, NULL)        \
    UP_TO_4(X, SYEVD, D | U, syevd_factor, NULL)  \
    UP_TO_4(X, SVD, U | D | V, svd_factor, NULL)  \
    UP_TO_4(X, GEMM, 0, gemm_factor, gemm_apply)

#define DEFINE(n, ID, results, factor, apply)                                                  \
    static bool ID##_##n(const lw_problem *problem, const lw_ports *ports, int64_t groups) {   \
        return run((kernel){LW_##ID, n, results, factor, apply}, problem, ports, groups);      \
    }
KERNELS(DEFINE)

#define LIST(n, ID, ...) [LW_##ID][n] = ID##_##n,
lw_fixed_kernel *const LW_BUILT(fixed)[LW_PRIMITIVE_COUNT][LW_MAX_FIXED_SIZE + 1] = {KERNELS(LIST)};
/* clang-format on */
