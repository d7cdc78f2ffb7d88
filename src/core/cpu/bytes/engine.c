/* Shares out the blocks of a batch of 8-bit products, and chooses the instructions for them. */
#if LW_HAS_AVX2
#include <cpuid.h>
#elif LW_HAS_DOTPROD
#include <sys/auxv.h>
#endif
#include <stdlib.h>

#include "cpu/engines.h"
#include "cpu/lanes/group.h"
#include "kernels.h"

/* The best for each ceiling that the floating-point kernels may have: 16, 32 and 64 bytes. */
static lw_byte_kernel *kernels[] = {lw_baseline_bytes, lw_baseline_bytes, lw_baseline_bytes};

__attribute__((constructor)) static void find_dot_instructions(void) {
#if LW_HAS_AVX2
    unsigned features, unused;
    bool has_vnni =
        __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features & 1 << 4;
    __builtin_cpu_init();
    kernels[1] = has_vnni ? lw_avx_vnni_bytes : lw_avx2_bytes;
    kernels[2] = __builtin_cpu_supports("avx512vnni") ? lw_avx512_vnni_bytes : kernels[1];
#elif LW_HAS_DOTPROD
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) kernels[0] = lw_dotprod_bytes;
#endif
}

typedef struct byte_job {
    lw_job job;
    lw_problem problem;
    int width;           /* a place in `kernels` */
    lw_byte_block whole; /* one product, without its addresses */
    int64_t row_blocks, block_rows, block_cols;
} byte_job;

static lw_sums sums_at(const lw_problem *problem, const lw_view *view, int64_t item, int64_t row,
                       int64_t col) {
    if (!view) return (lw_sums){0};
    return (lw_sums){lw_item_data(problem, view, item) + row * view->row_stride +
                         col * view->col_stride,
                     view->row_stride, view->col_stride};
}

static void take_lines(lw_byte_lines *lines, const char *data, int64_t first, int64_t most) {
    lines->data = (const uint8_t *)data + first * lines->line_stride;
    lines->count = lw_min(lines->count - first, most);
}

static bool compute(const lw_job *base, void *scratch, int64_t begin, int64_t end) {
    const byte_job *job = (const byte_job *)base;
    const lw_problem *problem = &job->problem;
#if LW_HAS_AVX2
    if (job->width > 0 && lw_multiply_tiny_bytes(problem, &job->whole, begin, end)) return false;
#endif
    const lw_view *a = lw_input(problem, LW_SLOT_A), *b = lw_input(problem, LW_SLOT_B);
    const lw_view *addend = lw_input(problem, LW_SLOT_C), *result = lw_result(problem, LW_SLOT_C);
    for (int64_t piece = begin; piece < end; piece++) {
        int64_t item = piece, row = 0, col = 0;
        if (base->pieces > 1) {
            item = piece / base->pieces;
            row = piece % job->row_blocks * job->block_rows;
            col = piece % base->pieces / job->row_blocks * job->block_cols;
        }
        lw_byte_block block = job->whole;
        take_lines(&block.a, lw_item_data(problem, a, item), row, job->block_rows);
        take_lines(&block.b, lw_item_data(problem, b, item), col, job->block_cols);
        block.addend = sums_at(problem, addend, item, row, col);
        block.result = sums_at(problem, result, item, row, col);
        for (int64_t left = block.terms;;) {
            block.terms = lw_min(left, LW_BYTE_BLOCK_TERMS);
            kernels[job->width](&block, scratch);
            if ((left -= block.terms) == 0) break;
            block.a.data += block.terms * block.a.term_stride;
            block.b.data += block.terms * block.b.term_stride;
            block.addend = block.result, block.beta = 1;
        }
    }
    return false;
}

/* Vectors run along the rows of the result. */
static void face_result(lw_problem *problem) {
    const lw_view *result = lw_result(problem, LW_SLOT_C);
    if (result->rows == 1 ||
        (result->cols > 1 && llabs(result->col_stride) <= llabs(result->row_stride)))
        return;
    FOR_VIEWS (view, problem) {
        lw_transpose(view);
        if (view->slot != LW_SLOT_C) view->slot = LW_SLOT_A + LW_SLOT_B - view->slot;
    }
}

/* Of nearly equal blocks, in whole tiles. */
static int64_t block_length(int64_t lines) {
    int64_t blocks = lw_max(lw_ceil_div(lines, LW_BYTE_BLOCK_LINES), 1);
    return lw_ceil_div(lw_max(lines, 1), blocks * LW_BYTE_TILE_COLS) * LW_BYTE_TILE_COLS;
}

int lw_run_bytes(lw_context *context, const lw_problem *problem) {
    byte_job job = {.problem = *problem, .width = lw_kernels_for(LW_FLOAT32, false)->lanes / 8};
    face_result(&job.problem);
    const lw_view *a = lw_input(&job.problem, LW_SLOT_A), *b = lw_input(&job.problem, LW_SLOT_B);
    const lw_view *result = lw_result(&job.problem, LW_SLOT_C);
    job.whole =
        (lw_byte_block){{NULL, result->rows, a->row_stride, a->col_stride, a->dtype == LW_INT8},
                        {NULL, result->cols, b->col_stride, b->row_stride, b->dtype == LW_INT8},
                        problem->sizes.n,
                        .result = {NULL, result->row_stride, result->col_stride},
                        .alpha = (uint32_t)(int32_t)problem->parameters.scalars[LW_ALPHA].re,
                        .beta = (uint32_t)(int32_t)problem->parameters.scalars[LW_BETA].re};
    job.block_rows = block_length(result->rows), job.block_cols = block_length(result->cols);
    job.row_blocks = lw_ceil_div(result->rows, job.block_rows);
    int64_t pieces = lw_max(job.row_blocks * lw_ceil_div(result->cols, job.block_cols), 1);
    job.job =
        (lw_job){.problem = problem,
                 .path = problem->flags & LW_PATH_VENDOR ? LW_VENDOR : LW_KERNEL,
                 .grain = 1,
                 .pieces = pieces,
                 .nanoseconds = 5 + 0.02 * lw_item_work(problem) / (double)pieces,
                 .scratch_bytes = lw_byte_scratch(lw_min(result->rows, job.block_rows),
                                                  lw_min(problem->sizes.n, LW_BYTE_BLOCK_TERMS)),
                 .compute = compute};
    return lw_run_job(context, &job.job, lw_useful_threads(context, &job.job));
}
