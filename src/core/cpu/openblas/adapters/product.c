/* Matrix products: one BLAS call where the operands lie, or else tiles, for which only the
 * operands that BLAS cannot take are packed. */
#include <stdlib.h>
#include <string.h>

#include "cpu/openblas/adapters.h"
#include "cpu/openblas/blocks/arithmetic.h"
#include "cpu/openblas/blocks/blas.h"

enum {
    TILE_SIDE = 512,
    THIN_TILE_ELEMENTS = 1 << 15, /* tiles of vectors are longer */
    LEAST_THREADED_WORK = 1 << 19,
    LEAST_THREADED_VECTOR_WORK = 1 << 17, /* OpenBLAS splits dot and ger sooner */
    LEAST_SYRK_ORDER = 24                 /* below which computing both triangles is faster */
};

typedef struct product {
    ob_job job;
    const lw_view *a, *addend, *out;
    lw_view b;
    bool is_symmetric, is_hermitian; /* whether b is a's transpose, and whether its conjugate */
    bool uses_syrk;
    bool packs_a, packs_b, packs_out;
    int64_t rows, depth, cols; /* of a tile */
} product;

typedef struct tiles {
    ob_block a, b, out;
    ob_block term, mirror; /* for adding a symmetric product */
} tiles;

/* In the operand's own order, so that packing runs along memory. */
static inline ob_block take_tile(const product *self, lw_arena *arena, const lw_view *like,
                                 int64_t rows, int64_t cols) {
    int dtype = self->job.job.problem->dtype;
    bool by_rows = rows == 1 || (cols > 1 && llabs(like->col_stride) < llabs(like->row_stride));
    return by_rows ? ob_transposed(ob_take(arena, dtype, cols, rows))
                   : ob_take(arena, dtype, rows, cols);
}

static inline tiles carve(const product *self, lw_arena *arena) {
    tiles room = {0};
    if (self->packs_a) room.a = take_tile(self, arena, self->a, self->rows, self->depth);
    if (self->packs_b) room.b = take_tile(self, arena, &self->b, self->depth, self->cols);
    if (self->packs_out) room.out = take_tile(self, arena, self->out, self->rows, self->cols);
    if (self->uses_syrk && self->addend) {
        int64_t side = lw_min(self->rows, TILE_SIDE);
        room.term = take_tile(self, arena, self->out, side, side);
        if (side < self->rows) room.mirror = take_tile(self, arena, self->out, side, side);
    }
    return room;
}

static inline ob_block packed(ob_block tile, ob_block source) {
    if (!tile.data) return source;
    tile = ob_corner(tile, source.rows, source.cols);
    ob_copy(tile, source);
    return tile;
}

/* out = alpha a b + beta addend, for the whole of out's sum. */
static void compute_tile(const product *self, const tiles *room, ob_block a, ob_block b,
                         ob_block addend, ob_block out) {
    const lw_scalar *scalars = self->job.job.problem->parameters.scalars;
    ob_block sum = self->packs_out ? ob_corner(room->out, out.rows, out.cols) : out;
    if (self->addend) ob_copy(sum, addend);
    lw_scalar beta = self->addend ? scalars[LW_BETA] : ob_zero;
    for (int64_t k = 0; k < a.cols; k += self->depth, beta = ob_one) {
        int64_t depth = lw_min(self->depth, a.cols - k);
        ob_multiply(scalars[LW_ALPHA], packed(room->a, ob_columns(a, k, depth)),
                    packed(room->b, ob_part(b, k, 0, depth, b.cols)), beta, sum);
    }
    if (self->packs_out) ob_copy(out, sum);
}

static void compute_tiles(const product *self, void *scratch, ob_block a, ob_block b,
                          ob_block addend, ob_block out) {
    tiles room = carve(self, &(lw_arena){scratch, 0});
    bool skips_upper = self->is_symmetric && !self->addend;
    for (int64_t i = 0; i < out.rows; i += self->rows) {
        int64_t rows = lw_min(self->rows, out.rows - i);
        for (int64_t j = 0; j < (skips_upper ? i + rows : out.cols); j += self->cols) {
            int64_t cols = lw_min(self->cols, out.cols - j);
            compute_tile(self, &room, ob_part(a, i, 0, rows, a.cols), ob_columns(b, j, cols),
                         ob_part(addend, i, j, rows, cols), ob_part(out, i, j, rows, cols));
        }
    }
}

static void complete_symmetry(const product *self, ob_block out) {
    ob_mirror_lower(out, self->is_hermitian);
    if (self->is_hermitian) ob_clear(ob_component(ob_diagonal(out), 1));
}

/* `term` is a tile laid out like `out`. */
static void add_tile(ob_block out, ob_block term) {
    bool by_rows = term.row_stride > term.col_stride;
    ob_arithmetic_of(out.dtype)->add(by_rows ? ob_transposed(out) : out,
                                     by_rows ? ob_transposed(term) : term);
}

/* The addend need not be symmetric, so each tile of the lower triangle is added on both sides. */
static void add_symmetric_tiles(const product *self, void *scratch, ob_block a, ob_block b,
                                ob_block out) {
    lw_scalar alpha = self->job.job.problem->parameters.scalars[LW_ALPHA];
    tiles room = carve(self, &(lw_arena){scratch, 0});
    room.term.conjugated = room.mirror.conjugated = out.conjugated;
    for (int64_t i = 0; i < out.rows; i += TILE_SIDE) {
        int64_t rows = lw_min(TILE_SIDE, out.rows - i);
        ob_block strip = ob_part(a, i, 0, rows, a.cols), term = ob_corner(room.term, rows, rows);
        ob_multiply_by_self(alpha, strip, self->is_hermitian, term);
        complete_symmetry(self, term);
        add_tile(ob_part(out, i, i, rows, rows), term);

        for (int64_t j = 0; j < i; j += TILE_SIDE) {
            term = ob_corner(room.term, rows, TILE_SIDE);
            ob_block mirror = ob_corner(room.mirror, TILE_SIDE, rows);
            ob_multiply(alpha, strip, ob_columns(b, j, TILE_SIDE), ob_zero, term);
            ob_copy(mirror, self->is_hermitian ? ob_adjoint(term) : ob_transposed(term));
            add_tile(ob_part(out, i, j, rows, TILE_SIDE), term);
            add_tile(ob_part(out, j, i, TILE_SIDE, rows), mirror);
        }
    }
}

static bool compute(const ob_job *job, void *scratch, int64_t item) {
    const product *self = (const product *)job;
    const lw_problem *problem = job->job.problem;
    ob_block a = ob_item(problem, self->a, item), b = ob_item(problem, &self->b, item);
    ob_block out = ob_item(problem, self->out, item);
    ob_block addend = self->addend ? ob_item(problem, self->addend, item) : out;

    if (!self->uses_syrk) {
        compute_tiles(self, scratch, a, b, addend, out);
    } else if (!self->addend) {
        ob_multiply_by_self(problem->parameters.scalars[LW_ALPHA], a, self->is_hermitian, out);
    } else {
        ob_copy(out, addend);
        ob_scale(out, problem->parameters.scalars[LW_BETA]);
        add_symmetric_tiles(self, scratch, a, b, out);
    }
    if (self->is_symmetric && !self->addend) complete_symmetry(self, out);
    return false;
}

static lw_view transposed(lw_view view) {
    lw_view result = view;
    result.rows = view.cols;
    result.cols = view.rows;
    result.row_stride = view.col_stride;
    result.col_stride = view.row_stride;
    return result;
}

/* A product of a matrix with its own transpose needs only one triangle. */
static void find_symmetry(product *self, const lw_problem *problem) {
    const lw_view *a = self->a, *b = &self->b;
    bool is_transpose = a->data == b->data && a->rows == b->cols &&
                        a->row_stride == b->col_stride && a->col_stride == b->row_stride &&
                        memcmp(a->batch_strides, b->batch_strides,
                               (size_t)problem->batch_rank * sizeof *a->batch_strides) == 0;
    bool is_adjoint = a->conjugated != b->conjugated;
    self->is_symmetric = is_transpose && !lw_is_half(self->out->dtype) &&
                         !(is_adjoint && problem->parameters.scalars[LW_ALPHA].im != 0);
    self->is_hermitian = self->is_symmetric && is_adjoint;
    self->uses_syrk = self->is_symmetric && !self->packs_a && !self->packs_out &&
                      a->rows >= LEAST_SYRK_ORDER && (!self->addend || a->cols >= LEAST_SYRK_ORDER);
}

static void choose_tiles(product *self) {
    int64_t rows = self->out->rows, depth = self->a->cols, cols = self->out->cols;
    /* A size is cut only if some packed operand has it. */
    self->rows = self->packs_a || self->packs_out ? lw_min(rows, TILE_SIDE) : rows;
    self->cols = self->packs_b || self->packs_out ? lw_min(cols, TILE_SIDE) : cols;
    int64_t across =
        lw_max(self->packs_a ? self->rows : 1, self->packs_b ? lw_max(self->cols, 1) : 1);
    int64_t deepest = lw_max(TILE_SIDE, THIN_TILE_ELEMENTS / across);
    self->depth = self->packs_a || self->packs_b ? lw_min(depth, deepest) : depth;
    self->cols = lw_max(self->cols, 1);
}

static int run(lw_context *context, const lw_problem *problem) {
    bool is_syrk = lw_has_trait(problem, LW_MIRRORS);
    lw_slot sum = is_syrk ? LW_SLOT_U : LW_SLOT_C;
    product self = {.a = lw_input(problem, LW_SLOT_A),
                    .addend = lw_input(problem, sum),
                    .out = lw_result(problem, sum)};
    self.b = is_syrk ? transposed(*self.a) : *lw_input(problem, LW_SLOT_B);
    self.b.conjugated ^= (problem->options & LW_OPTION_ADJOINT) != 0;
    self.packs_a = !ob_can_borrow(problem, self.a);
    self.packs_b = !ob_can_borrow(problem, &self.b);
    self.packs_out = !ob_can_borrow(problem, self.out);
    find_symmetry(&self, problem);
    choose_tiles(&self);

    double work = lw_item_work(problem);
    bool is_of_vectors = self.a->cols == 1 || (self.out->rows == 1 && self.out->cols == 1);
    double least_work = is_of_vectors ? LEAST_THREADED_VECTOR_WORK : LEAST_THREADED_WORK;
    self.job = (ob_job){.job = {.problem = problem, .nanoseconds = 100 + 0.08 * work},
                        .compute = compute,
                        .parallel_share = ob_share_at(OB_MOSTLY_PRODUCTS, work, least_work)};
    lw_arena counter = {0};
    carve(&self, &counter);
    self.job.job.scratch_bytes = counter.used;
    return ob_run_job(context, &self.job);
}

const ob_adapter ob_gemm = {.run = run}, ob_syrk = {.run = run};
