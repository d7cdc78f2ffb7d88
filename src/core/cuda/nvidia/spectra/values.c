/* Values without vectors, for matrices too large for our own reductions. cuSOLVER's values could
 * only be checked by their vectors, but its reductions can be checked by their reflectors. */
#include "cuda/thresholds.h"
#include "spectral.h"

static const lw_helper bisector = {"cuda/large/bisection.cu", "bisect"};

static void bidiagonalize(lw_chunk *chunk, lw_reduction r, lw_stack right_tau) {
    int m = (int)r.a.rows, n = (int)r.a.cols;
    int32_t *bad_argument = lw_take_each(chunk, 1, sizeof *bad_argument);
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.gebrd_size[chunk->dtype](chunk->handles->solver, m, n,
                                                               &chunk->asked.elements));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++)
        lw_check_solver(
            chunk, lw_cusolver.gebrd[chunk->dtype](chunk->handles->solver, m, n, lw_address(r.a, f),
                                                   m, lw_address(r.d, f), lw_address(r.e, f),
                                                   lw_address(r.tau, f), lw_address(right_tau, f),
                                                   LW_TYPED_SCRATCH(chunk), bad_argument));
}

bool lw_finds_values_alone(lw_chunk *chunk, lw_stack a, bool is_hermitian, lw_stack values) {
    int64_t n = a.cols;
    /* These reductions index in 32 bits. */
    if (chunk->problem->sizes.k || n < LW_VENDOR_BISECTION_COLS || a.rows > 2 * n ||
        a.rows * n > INT32_MAX)
        return false;
    lw_usage used = chunk->used;
    lw_reduction r = {.a = lw_load(chunk, (lw_move){.from = a}),
                      .tau = lw_take_stack(chunk, a.dtype, n, 1),
                      .d = lw_take_stack(chunk, values.dtype, n, 1),
                      .e = lw_take_stack(chunk, values.dtype, n, 1),
                      .is_unsound = lw_take_zeros(chunk, 1)};
    lw_find_graded(chunk, (lw_grading){a, is_hermitian, r.is_unsound});
    if (is_hermitian) {
        lw_tridiagonalize(chunk, r);
    } else {
        lw_stack right_tau = lw_take_stack(chunk, a.dtype, n, 1);
        bidiagonalize(chunk, r, right_tau);
        lw_check_reflectors(chunk, r);
        r.a = lw_load(chunk, (lw_move){.from = lw_transposed(lw_block(r.a, 0, 0, n, n))});
        r.tau = right_tau;
    }
    r.is_hermitian = true, r.tau.rows = n - 1;
    lw_check_reflectors(chunk, r);
    lw_bisection bisection = {r.d, r.e, values, 4 * (double)a.rows, chunk->count, !is_hermitian};
    lw_launch_helper(chunk, &bisector, values.dtype,
                     lw_ceil_div(chunk->count * n * LW_SEARCHERS, LW_HELPER_THREADS), &bisection);

    bool is_sound = lw_is_queueing(chunk);
    for (int64_t f = 0; f < chunk->count && is_sound; f++) {
        int32_t verdict = LW_SOUND;
        lw_copy_and_wait(chunk, &verdict, r.is_unsound + f, sizeof verdict);
        is_sound = verdict == LW_SOUND;
    }
    lw_give_back(chunk, used);
    return is_sound;
}
