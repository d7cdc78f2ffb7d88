/* Solves with triangles. Scaling the caller's own would take a copy, so cuBLAS gets them as they
 * are, and our kernel then redoes the rare columns whose scale it cannot be trusted with. */
#include "adapters.h"
#include "cuda/thresholds.h"

/* Each block of the kernel reads the whole diagonal, so after cuBLAS they are limited to about
 * this many entries of it in all. */
#define MOST_REVIEWED_PIVOTS (1 << 19)

static const lw_helper solver = {"cuda/large/triangular.cu", "solve_columns"};

bool lw_has_few_columns(const lw_chunk *chunk) {
    int64_t n = chunk->problem->sizes.n, cols = lw_right_hand_sides(chunk);
    if (cols <= 1) return n <= chunk->count * LW_VENDOR_FEW_COLUMNS_VECTOR_ROWS;
    return n <= LW_VENDOR_FEW_COLUMNS_ROWS &&
           cols <= LW_VENDOR_FEW_COLUMNS_ENTRIES / n / chunk->count;
}

static void launch_solver(lw_chunk *chunk, lw_substitution *solving) {
    int64_t n = solving->x.rows, blocks = lw_max(solving->x.cols, 1);
    if (solving->follows_cublas)
        blocks = lw_min(blocks, lw_ceil_div(MOST_REVIEWED_PIVOTS / chunk->count, n));
    size_t shared_bytes = lw_shared_bytes_for(chunk, n);
    if (!shared_bytes) solving->work = lw_take_stack(chunk, chunk->dtype, n, blocks);
    solving->blocks_per_matrix = (uint32_t)blocks;
    lw_launch_sharing(chunk, &solver, chunk->dtype, chunk->count * blocks, shared_bytes, solving);
}

static bool suits_triangles(const lw_substitution *solving, lw_stack x) {
    for (int i = 0; i < solving->triangle_count; i++)
        if (!lw_suits_operand(solving->triangles[i].a, x)) return false;
    return true;
}

static void solve_by_cublas(lw_chunk *chunk, lw_substitution solving) {
    lw_move store = {.to = solving.x, .to_rows = solving.x_rows};
    /* The review needs b intact. */
    bool is_direct = !solving.x_rows && solving.x.data != solving.b.data &&
                     lw_suits_blas(solving.x) && suits_triangles(&solving, solving.x);
    if (!is_direct) {
        solving.x = lw_take_stack(chunk, chunk->dtype, solving.x.rows, solving.x.cols);
        solving.x.conjugated = !suits_triangles(&solving, solving.x);
        solving.x_rows = NULL;
    }
    lw_move_numbers(chunk, (lw_move){solving.b, solving.x, .fills_ones = !solving.b.rows,
                                     .first_one = solving.first_one, .from_rows = solving.b_rows});
    for (int i = 0; i < solving.triangle_count; i++)
        lw_divide(chunk, i == 0 ? solving.alpha : LW_ONE, solving.triangles[i], solving.x);
    solving.follows_cublas = true;
    launch_solver(chunk, &solving);
    store.from = solving.x;
    if (!is_direct) lw_move_numbers(chunk, store);
}

void lw_substitute_panel(lw_chunk *chunk, lw_substitution solving) {
    solving.earlier_info = chunk->info;
    solving.info = lw_result_stack(chunk, LW_SLOT_INFO);
    chunk->has_stored_info = true;
    solving.b = lw_input_panel(chunk, LW_SLOT_B);
    solving.x = lw_result_panel(chunk, lw_solution_slot(chunk));
    solving.first_one = chunk->panel.first;
    if (lw_has_few_columns(chunk))
        launch_solver(chunk, &solving);
    else
        solve_by_cublas(chunk, solving);
}

void lw_substitute(lw_chunk *chunk, lw_substitution solving) {
    while (lw_next_panel(chunk))
        lw_substitute_panel(chunk, solving);
}

lw_stack lw_given_triangles(lw_chunk *chunk, lw_region region) {
    lw_stack a = lw_input_stack(chunk, LW_SLOT_A);
    /* An inverse may overwrite its factors. */
    bool is_usable =
        lw_solution_slot(chunk) == LW_SLOT_B && (lw_suits_blas(a) || lw_has_few_columns(chunk));
    return is_usable ? a : lw_load(chunk, (lw_move){a, .region = region});
}

void lw_queue_trsm(lw_chunk *chunk) {
    bool is_upper = lw_has_option(chunk, LW_OPTION_UPPER);
    lw_triangle t = {lw_given_triangles(chunk, is_upper ? LW_UPPER_TRIANGLE : LW_LOWER), is_upper,
                     lw_has_option(chunk, LW_OPTION_UNIT)};
    lw_substitute(chunk, (lw_substitution){{t},
                                           1,
                                           chunk->problem->parameters.scalars[LW_ALPHA],
                                           .checks_diagonal =
                                               lw_has_option(chunk, LW_OPTION_CHECK_DIAGONAL)});
}
