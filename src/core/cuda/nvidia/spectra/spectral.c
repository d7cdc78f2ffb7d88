#include "spectral.h"

#include <stdlib.h>

#include "base/error.h"

/* In units of max(m, n) eps: the 30 that we promise, less the rounding of the check. */
#define TOLERANCE 28

/* Of the columns that complete a tall U, only so many are set against all the others. */
#define MOST_CHECKED_SPARE_COLS 256

static const lw_helper sign_fixer = {"cuda/large/spectral.cu", "fix_signs"};
static const lw_helper dropper = {"cuda/large/spectral.cu", "drop_tiny_entries"};
static const lw_helper comparer = {"cuda/large/spectral.cu", "compare_columns"};
static const lw_helper spectrum_judge = {"cuda/large/spectral.cu", "judge_spectrum"};

void lw_fix_signs(lw_chunk *chunk, lw_stack leaders, lw_stack followers) {
    lw_signs signs = {leaders, followers, chunk->problem->sizes.m, chunk->count};
    lw_launch_helper(chunk, &sign_fixer, leaders.dtype,
                     lw_ceil_div(chunk->count * leaders.cols, LW_HELPER_WARPS), &signs);
}

static lw_stack take_sums(lw_chunk *chunk, int64_t cols) {
    return lw_take_stack(chunk, lw_real_dtype(chunk->dtype), cols, 2);
}

static void compare(lw_chunk *chunk, lw_stack got, lw_stack wanted, lw_stack sums) {
    lw_comparison comparison = {got, wanted, sums, chunk->count};
    lw_launch_helper(chunk, &comparer, chunk->dtype,
                     lw_ceil_div(chunk->count * got.cols, LW_HELPER_WARPS), &comparison);
}

static lw_stack measure_residual(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    /* The norm is that of the caller's matrix, which may be the adjoint of this one. */
    bool is_wide = lw_has_option(chunk, LW_OPTION_WIDE);
    lw_stack sums = take_sums(chunk, is_wide ? a.rows : a.cols);
    size_t used = chunk->used.plain;
    lw_stack scaled =
        lw_load(chunk, (lw_move){lw_block(result.u, 0, 0, a.rows, a.cols), .weights = result.s});
    lw_stack product = lw_take_stack(chunk, chunk->dtype, a.rows, a.cols);
    lw_multiply(chunk, LW_ONE, scaled, lw_adjoint(result.v), LW_ZERO, product);
    compare(chunk, is_wide ? lw_transposed(product) : product, is_wide ? lw_transposed(a) : a,
            sums);
    chunk->used.plain = used;
    return sums;
}

static lw_stack measure_orthogonality(lw_chunk *chunk, lw_stack q) {
    int64_t cols = lw_min(q.cols, chunk->problem->sizes.n + MOST_CHECKED_SPARE_COLS);
    lw_stack sums = take_sums(chunk, cols);
    size_t used = chunk->used.plain;
    lw_stack gram = lw_take_stack(chunk, chunk->dtype, q.cols, cols);
    lw_multiply(chunk, LW_ONE, lw_adjoint(q), lw_block(q, 0, 0, q.rows, cols), LW_ZERO, gram);
    compare(chunk, gram, (lw_stack){0}, sums);
    chunk->used.plain = used;
    return sums;
}

/* Probing with a vector would be cheaper than these products, but it sees an error of rank one,
 * such as a bad reflector leaves, at about 1 / sqrt(n) of its norm. */
static void judge(lw_chunk *chunk, lw_stack a, lw_spectrum result) {
    size_t used = chunk->used.plain;
    lw_stack u = lw_block(result.u, 0, 0, a.rows, lw_computed_cols(chunk));
    lw_evidence evidence = {.tolerance = (double)(TOLERANCE * a.rows), .reported = result.reported};
    evidence.sums[0] = measure_residual(chunk, a, result);
    evidence.sums[1] = measure_orthogonality(chunk, u);
    if (!lw_is_eigenproblem(result)) evidence.sums[2] = measure_orthogonality(chunk, result.v);
    lw_launch_helper(chunk, &spectrum_judge, chunk->dtype, chunk->count, &evidence);
    chunk->used.plain = used;
}

static void retry(lw_chunk *chunk, lw_stack original, lw_spectrum all, lw_method *second,
                  int64_t f) {
    int64_t count = chunk->count;
    size_t used = chunk->used.plain;
    chunk->count = 1;
    lw_spectrum one = lw_spectra_from(all, f);
    original = lw_from_matrix(original, f);
    /* Entries whose squares underflow can defeat every method of cuSOLVER's. */
    lw_stack a = lw_load(chunk, (lw_move){.from = original});
    lw_launch_helper(chunk, &dropper, chunk->dtype, lw_ceil_div(a.rows * a.cols, LW_HELPER_THREADS),
                     &a);
    second(chunk, a, one);
    judge(chunk, original, one);
    chunk->count = count;
    chunk->used.plain = used;
}

static void act_on_verdicts(lw_chunk *chunk, lw_stack original, lw_spectrum result,
                            lw_method *second) {
    size_t bytes = (size_t)chunk->count * sizeof(int32_t);
    int32_t *verdicts = malloc(bytes);
    if (!verdicts)
        lw_note(chunk, lw_fail(LW_ERROR_MEMORY, chunk->call->name, "no memory on the host"));
    lw_copy_and_wait(chunk, verdicts, result.reported, bytes);
    for (int64_t f = 0, end; f < chunk->count && !chunk->error; f = end) {
        end = f + 1;
        if (verdicts[f] == LW_UNSOUND && second) retry(chunk, original, result, second, f);
        if (verdicts[f] != LW_GRADED) continue;
        while (end < chunk->count && verdicts[end] == LW_GRADED)
            end++;
        lw_redo_on_host(chunk, lw_from_matrix(original, f), lw_spectra_from(result, f), end - f);
    }
    free(verdicts);
}

void lw_verify_spectrum(lw_chunk *chunk, lw_stack original, lw_spectrum result, lw_method *second) {
    judge(chunk, original, result);
    lw_find_graded(chunk, (lw_grading){original, lw_is_eigenproblem(result), result.reported});
    if (second && chunk->is_measuring) retry(chunk, original, result, second, 0);
    if (lw_is_queueing(chunk)) act_on_verdicts(chunk, original, result, second);
    lw_inspect(chunk, (lw_inspection){.reported = result.reported});
}
