/* LU. Scaling columns changes neither L nor the pivots, and keeps subnormal ones from NVIDIA. */
#include "adapters.h"

static const lw_helper panel_factorer = {"cuda/large/lu.cu", "factor_lu_panel"};
static const lw_helper panel_spreader = {"cuda/large/lu.cu", "spread_lu_panel"};
static const lw_helper orderer = {"cuda/large/lu.cu", "order_rows"};
static const lw_helper diagonal_multiplier = {"cuda/large/lu.cu", "multiply_diagonal"};
static const lw_helper refiner = {"cuda/large/refinement.cu", "refine_columns"};

typedef struct factors {
    lw_stack lu, pivots; /* the pivots have no rows if there are none */
    lw_scaling scaling;  /* of the columns */
    lw_balancing balancing;
} factors;

static void factor_together(lw_chunk *chunk, lw_stack a, lw_stack pivots) {
    for (lw_panel p = {a, .companions = pivots};
         lw_factor_next_panel(chunk, &panel_factorer, &p);) {
        int64_t next = p.first + p.width;
        lw_launch_helper(chunk, &panel_spreader, chunk->dtype,
                         chunk->count * lw_ceil_div(a.cols - p.width, LW_SPREAD_COLS), &p);
        lw_stack rest = lw_lower_right(a, next, next);
        lw_multiply(chunk, LW_MINUS_ONE, lw_block(a, next, p.first, rest.rows, p.width),
                    lw_block(a, p.first, next, p.width, rest.cols), LW_ONE, rest);
    }
}

static void factor_each(lw_chunk *chunk, lw_stack a, lw_stack pivots) {
    int32_t *unheeded = lw_take_each(chunk, 1, sizeof *unheeded);
    if (lw_asks_solver(chunk))
        lw_reserve(chunk, lw_cusolver.getrf_size(LW_SOLVER(chunk), a.rows, a.cols, LW_MATRIX(a, 0),
                                                 LW_SIZES(chunk)));
    for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++)
        lw_check_solver(chunk, lw_cusolver.getrf(LW_SOLVER(chunk), a.rows, a.cols, LW_MATRIX(a, f),
                                                 pivots.rows ? lw_address(pivots, f) : NULL,
                                                 LW_SCRATCH(chunk), unheeded));
}

static void load_mirrored(lw_chunk *chunk, lw_move load) {
    bool is_hermitian = !lw_has_option(chunk, LW_OPTION_SYMMETRIC);
    load.region = LW_LOWER, load.has_real_diagonal = is_hermitian;
    lw_move_numbers(chunk, load);
    lw_stack other = is_hermitian ? lw_adjoint(load.to) : lw_transposed(load.to);
    lw_move_numbers(chunk, (lw_move){other, load.to, LW_ABOVE, .keeps_rest = true});
}

/* Balances the rows too, unless the factors are to be returned. */
static factors factor(lw_chunk *chunk, lw_factors kind) {
    lw_move load = {.from = lw_input_stack(chunk, LW_SLOT_A)};
    lw_stack a = load.to = lw_take_stack(chunk, chunk->dtype, load.from.rows, load.from.cols);
    load.screened_info = lw_chunk_info(chunk);
    lw_balancing balancing = {0};
    /* Rows come first, since scaling a column down could wipe out its entries in small ones. */
    if (kind == LW_LU_FACTORS) {
        (lw_has_option(chunk, LW_OPTION_MIRROR) ? load_mirrored : lw_move_numbers)(chunk, load);
        balancing = lw_balance_rows(chunk, a);
        load = (lw_move){.from = a, .to = a};
    }
    lw_scaling scaling = lw_add_scaling(chunk, &load, LW_BY_COLUMN, LW_OFF_EXTREMES);
    lw_move_numbers(chunk, load);
    int64_t steps = lw_has_option(chunk, LW_OPTION_NO_PIVOT) ? 0 : lw_min(a.rows, a.cols);
    /* Without pivoting, cuSOLVER squares a complex divisor, which may overflow. */
    bool is_together = lw_factors_by_panels(chunk) || (!steps && lw_is_complex(chunk->dtype));
    lw_stack pivots = lw_take_stack(chunk, is_together ? LW_INT32 : LW_INT64, steps, 1);
    (is_together ? factor_together : factor_each)(chunk, a, pivots);
    lw_clear_lost_pivot(chunk, (lw_review){kind, a, .scaling = scaling});
    return (factors){a, pivots, scaling, balancing};
}

static void find_zero_pivot(lw_chunk *chunk, lw_stack lu, lw_scaling scaling) {
    lw_inspect(chunk, (lw_inspection){lw_diagonal(lu, 0), LW_IS_ZERO, .scaling = scaling});
}

/* Null without pivots. Those out of range make their matrix fail. */
static const int32_t *order_rows(lw_chunk *chunk, lw_stack pivots, int32_t bias) {
    if (!pivots.rows) return NULL;
    lw_ordering ordering = {pivots, bias, lw_take_each(chunk, pivots.rows, sizeof(int32_t)),
                            lw_chunk_info(chunk)};
    lw_launch_helper(chunk, &orderer, chunk->dtype,
                     chunk->count * lw_ceil_div(pivots.rows, LW_HELPER_THREADS), &ordering);
    return ordering.order;
}

void lw_queue_getrf(lw_chunk *chunk) {
    factors f = factor(chunk, LW_RETURNED_LU_FACTORS);
    /* Scaling back can round a pivot to zero. */
    find_zero_pivot(chunk, f.lu, lw_undone(f.scaling));
    lw_store(
        chunk, LW_SLOT_A,
        (lw_move){f.lu, .scalings = {lw_undone(f.scaling)}, .scaled_region = LW_UPPER_TRIANGLE});
    lw_store(chunk, LW_SLOT_PIV, (lw_move){.from = f.pivots});
}

static lw_substitution lu_substitution(lw_stack lu, const int32_t *order) {
    return (lw_substitution){{{lu, .is_unit = true}, lw_upper_triangle(lu)},
                             2,
                             LW_ONE,
                             .checks_diagonal = true,
                             .b_rows = order};
}

/* Also getri. */
void lw_queue_getrs(lw_chunk *chunk) {
    const lw_view *pivots = lw_input(chunk->problem, LW_SLOT_PIV);
    const int32_t *order =
        order_rows(chunk, lw_input_stack(chunk, LW_SLOT_PIV), pivots ? pivots->bias : 0);
    lw_stack lu = lw_given_triangles(chunk, LW_WHOLE);
    lw_substitution solving = lu_substitution(lu, order);
    if (lw_has_option(chunk, LW_OPTION_TRANSPOSE)) {
        lw_triangle l = solving.triangles[0];
        solving.triangles[0] = lw_transposed_triangle(solving.triangles[1]);
        solving.triangles[1] = lw_transposed_triangle(l);
        solving.b_rows = NULL;
        solving.x_rows = order;
    }
    lw_substitute(chunk, solving);
}

/* Many right-hand sides, for which cuBLAS gets a scaled copy. */
static void solve_scaled_panel(lw_chunk *chunk, lw_substitution solving) {
    bool inverts = lw_solution_slot(chunk) == LW_SLOT_U;
    lw_move load = {lw_input_panel(chunk, LW_SLOT_B),
                    lw_take_stack(chunk, chunk->dtype, chunk->problem->sizes.n, chunk->panel.cols),
                    .fills_ones = inverts,
                    .first_one = chunk->panel.first,
                    .from_rows = solving.b_rows,
                    .scalings = {solving.b_scaling}};
    if (!inverts) lw_add_scaling(chunk, &load, LW_BY_COLUMN, LW_OFF_EXTREMES);
    lw_move_numbers(chunk, load);
    lw_divide(chunk, LW_ONE, solving.triangles[0], load.to);
    lw_divide(chunk, LW_ONE, solving.triangles[1], load.to);
    lw_store_panel(chunk, lw_solution_slot(chunk),
                   (lw_move){load.to, .scalings = {lw_on_rows(solving.x_scaling),
                                                   lw_undone(load.scalings[1])}});
}

/* Refinement follows the solution, so it needs a copy of an input that this overwrites. */
static lw_stack keep_input(lw_chunk *chunk, lw_slot slot, lw_stack input) {
    const lw_view *given = lw_input(chunk->problem, slot);
    bool is_in_place =
        given && given->data == lw_result(chunk->problem, lw_solution_slot(chunk))->data;
    return is_in_place ? lw_load(chunk, (lw_move){.from = input}) : input;
}

static void refine_panel(lw_chunk *chunk, lw_refinement r) {
    int64_t blocks = lw_ceil_div(2 * chunk->call->device->multiprocessors, chunk->count);
    r.x = lw_result_panel(chunk, lw_solution_slot(chunk));
    r.first_one = chunk->panel.first;
    r.blocks_per_matrix = (uint32_t)lw_min(blocks, r.x.cols);
    r.work = lw_take_stack(chunk, chunk->dtype, r.lu.rows, 3 * r.blocks_per_matrix);
    lw_launch_helper(chunk, &refiner, chunk->dtype, chunk->count * r.blocks_per_matrix, &r);
}

/* Also inv. */
void lw_queue_gesv(lw_chunk *chunk) {
    factors f = factor(chunk, LW_LU_FACTORS);
    lw_substitution solving = lu_substitution(f.lu, order_rows(chunk, f.pivots, 0));
    solving.b_scaling = f.balancing.rows, solving.x_scaling = f.scaling;
    lw_refinement refinement = {keep_input(chunk, LW_SLOT_A, lw_input_stack(chunk, LW_SLOT_A)),
                                .lu = f.lu,
                                .order = solving.b_rows,
                                .balancing = f.balancing,
                                .columns = f.scaling,
                                .screened_info = chunk->info,
                                .options = (int32_t)chunk->problem->options};
    bool has_few_columns = lw_has_few_columns(chunk);
    if (!has_few_columns) find_zero_pivot(chunk, f.lu, (lw_scaling){0});
    while (lw_next_panel(chunk)) {
        refinement.b = keep_input(chunk, LW_SLOT_B, lw_input_panel(chunk, LW_SLOT_B));
        (has_few_columns ? lw_substitute_panel : solve_scaled_panel)(chunk, solving);
        refine_panel(chunk, refinement);
    }
}

/* Also slogdet. */
void lw_queue_det(lw_chunk *chunk) {
    factors f = factor(chunk, LW_LU_FACTORS);
    lw_determinant determinant = {lw_diagonal(f.lu, 0),
                                  f.pivots,
                                  f.scaling,
                                  f.balancing.rows,
                                  lw_result_stack(chunk, LW_SLOT_TAU),
                                  lw_result_stack(chunk, LW_SLOT_D),
                                  chunk->info,
                                  chunk->count};
    lw_launch_helper(chunk, &diagonal_multiplier, chunk->dtype,
                     lw_ceil_div(chunk->count, LW_HELPER_WARPS), &determinant);
}
