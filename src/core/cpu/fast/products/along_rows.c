/* Takes a batch through the products of along_rows.h. */
#include "along_rows.h"

#include "cpu/engines.h"

enum {
    PIECE = 512, /* of a long side, so that it stays in cache and threads can share it */
    OPERANDS = 4
};

typedef struct row_job {
    lw_job job;
    union {
        struct {
            lw_view a, b, c, addend;
        };
        lw_view views[OPERANDS];
    };
    lw_row_product *kernel;
} row_job;

static void transpose_product(row_job *job) {
    lw_view a = job->a;
    job->a = job->b;
    job->b = a;
    for (int i = 0; i < OPERANDS; i++)
        lw_transpose(&job->views[i]);
}

static bool has_dense_rows(const lw_view *view) {
    return view->col_stride == lw_itemsize(view->dtype);
}

/* Whether the rows of all the products of a run lie at even distances, and meet one b. */
static bool rows_continue(const row_job *job) {
    int inner = job->job.problem->batch_rank - 1;
    if (job->job.problem->batch_shape[inner] == 1 || job->b.batch_strides[inner]) return false;
    for (const lw_view *view = job->views; view < job->views + OPERANDS; view++)
        if (view != &job->b && view->rows > 1 &&
            view->batch_strides[inner] != view->rows * view->row_stride)
            return false;
    return true;
}

/* Those with the widest vectors that so many numbers fill, or else the narrowest. */
static const lw_kernels *kernels_filled_by(int64_t numbers, lw_dtype dtype) {
    int i = 0;
    while (i < LW_WIDTHS - 1 && lw_chosen_set.widths[i][dtype]->lanes > numbers)
        i++;
    return lw_chosen_set.widths[i][dtype];
}

static lw_row_product *find_tiles(const row_job *job) {
    lw_dtype dtype = job->c.dtype;
    /* Copying b into rows for a single row of a takes longer than dot products do. */
    bool is_worthwhile = has_dense_rows(&job->b) || job->c.rows > 1 || rows_continue(job);
    if (!has_dense_rows(&job->c) || !has_dense_rows(&job->addend) || !is_worthwhile ||
        job->c.cols * lw_itemsize(dtype) < LW_NARROWEST_BYTES)
        return NULL;
    return kernels_filled_by(job->c.cols << lw_is_complex(dtype), dtype)->multiply_rows;
}

/* The widest that leaves few terms to be added one at a time. */
static lw_row_product *find_sums(const row_job *job) {
    int64_t terms = job->a.cols;
    bool are_adjacent = has_dense_rows(&job->a) && job->b.row_stride == job->a.col_stride;
    if (!are_adjacent || job->c.cols > 3 || (job->c.cols > 1 && terms < 16)) return NULL;
    /* Few and ragged both ways, sums of float32 are quicker in the lanes. */
    if (job->c.dtype == LW_FLOAT32 && terms / 4 == 1 && job->c.rows / 4 == 1) return NULL;
    for (int i = 0;; i++) {
        const lw_kernels *kernels = lw_chosen_set.widths[i][job->c.dtype];
        if (i == LW_WIDTHS - 1 || 8 * (terms % kernels->lanes) <= terms)
            return kernels->multiply_columns;
    }
}

/* Tries the product and its transpose, and leaves the job as the kernel wants it. */
static lw_row_product *find_kernel(row_job *job) {
    for (int turn = 0; turn < 2; turn++, transpose_product(job)) {
        lw_row_product *tiles = find_tiles(job);
        if (tiles) return tiles;
    }
    if (job->c.cols > job->c.rows) transpose_product(job);
    return find_sums(job);
}

/* Without an addend, the result stands in for it. */
static bool describe(const lw_problem *problem, row_job *job) {
    FOR_VIEWS (view, problem)
        if (view->conjugated || view->dtype != problem->dtype) return false;
    if (problem->options & LW_OPTION_ADJOINT) return false;
    lw_slot sum = lw_has_panels(problem) ? LW_SLOT_C : LW_SLOT_U;
    job->job.problem = problem;
    job->a = *lw_input(problem, LW_SLOT_A);
    job->b = *lw_input(problem, sum == LW_SLOT_C ? LW_SLOT_B : LW_SLOT_A);
    if (sum == LW_SLOT_U) lw_transpose(&job->b);
    job->c = *lw_result(problem, sum);
    job->addend = *lw_find_view(problem, sum, !(problem->options & LW_OPTION_ADDEND));
    return (job->kernel = find_kernel(job));
}

static lw_series series_of(const lw_problem *problem, const lw_view *view, int64_t item) {
    return (lw_series){lw_item_data(problem, view, item),
                       view->batch_strides[problem->batch_rank - 1], view->row_stride,
                       view->col_stride};
}

static lw_row_operands operands_from(const row_job *job, int64_t item, void *room) {
    const lw_problem *problem = job->job.problem;
    bool adds = problem->options & LW_OPTION_ADDEND;
    return (lw_row_operands){series_of(problem, &job->a, item),
                             series_of(problem, &job->b, item),
                             series_of(problem, &job->c, item),
                             adds ? series_of(problem, &job->addend, item) : (lw_series){NULL},
                             .count = 1,
                             .m = job->c.rows,
                             .k = job->a.cols,
                             .n = job->c.cols,
                             .alpha = problem->parameters.scalars[LW_ALPHA],
                             .beta = problem->parameters.scalars[LW_BETA],
                             .room = room};
}

/* The last piece takes the remainder too, so none is narrower than a vector. */
static void cut_piece(lw_row_operands *p, int64_t piece, int64_t pieces) {
    bool cuts_rows = p->m >= p->n;
    int64_t *length = cuts_rows ? &p->m : &p->n, first = piece * PIECE;
    lw_series *series[] = {cuts_rows ? &p->a : &p->b, &p->c, &p->addend};
    for (int i = 0; i < 3; i++)
        if (series[i]->data)
            series[i]->data += first * (cuts_rows ? series[i]->row_stride : series[i]->col_stride);
    *length = piece == pieces - 1 ? *length - first : PIECE;
}

static void join_rows(lw_row_operands *p) {
    lw_series *series[] = {&p->a, &p->c, &p->addend};
    for (int i = 0; i < 3 && p->m == 1; i++)
        series[i]->row_stride = series[i]->stride;
    p->m *= p->count;
    p->count = 1;
}

/* Adding up the sums of pieces keeps more digits than one long sum does. The terms for a single
 * column are few enough, and summed in parts anyway. */
static void multiply_by_pieces(lw_row_product *kernel, lw_row_operands *p) {
    for (; p->k > PIECE && p->n > 1; p->k -= PIECE) {
        lw_row_operands piece = *p;
        piece.k = PIECE;
        kernel(&piece);
        p->a.data += PIECE * p->a.col_stride;
        p->b.data += PIECE * p->b.row_stride;
        p->addend = p->c;
        p->beta = (lw_scalar){1, 0};
    }
    kernel(p);
}

static bool compute(const lw_job *base, void *scratch, int64_t begin, int64_t end) {
    const row_job *job = (const row_job *)base;
    int64_t length = base->problem->batch_shape[base->problem->batch_rank - 1];
    bool joins = base->pieces == 1 && rows_continue(job);
    for (int64_t item = begin, count = 1; item < end; item += count) {
        lw_row_operands run = operands_from(job, item / base->pieces, scratch);
        if (base->pieces > 1) {
            cut_piece(&run, item % base->pieces, base->pieces);
        } else {
            count = lw_min(end - item, length - item % length);
            run.count = count = joins ? lw_min(count, lw_ceil_div(PIECE, run.m)) : count;
            if (joins) join_rows(&run);
        }
        multiply_by_pieces(job->kernel, &run);
    }
    return false;
}

bool lw_try_row_product(lw_context *context, const lw_problem *problem, int *status) {
    row_job job;
    if (!describe(problem, &job) || !lw_takes(LW_FAST_ALONG_ROWS)) return false;
    int64_t pieces = lw_max(lw_max(job.c.rows, job.c.cols) / PIECE, 1);
    int64_t strip_bytes = lw_min(problem->sizes.n, PIECE) * LW_WIDEST_STRIP_BYTES;
    job.job = (lw_job){.problem = problem,
                       .path = LW_KERNEL,
                       .grain = 1,
                       .pieces = pieces,
                       .nanoseconds = 5 + 0.05 * lw_item_work(problem) / (double)pieces,
                       .scratch_bytes = (size_t)lw_max(strip_bytes, LW_RUN_BYTES),
                       .compute = compute};
    *status = lw_run_job(context, &job.job, lw_useful_threads(context, &job.job));
    return true;
}
