/* Eigenproblems and the SVD: the launches of reduce.cu, divide.cu and reflect.cu. */
#include "cuda/medium/medium.h"
#include "cuda/thresholds.h"

#define MOST_ROWS 1024      /* a thread for each in divide.cu */
#define DIVIDER_THREADS 256 /* in a block there that has several matrices */

static bool is_svd(const lw_problem *problem) {
    return lw_primitives[problem->primitive].family == LW_FAMILY_SVD;
}

static int64_t real_bytes(int dtype) { return lw_itemsize(lw_real_dtype(dtype)); }

static int64_t whole_warps(int64_t threads) {
    return lw_ceil_div(threads, LW_WARP_THREADS) * LW_WARP_THREADS;
}

/* The size of equal blocks, no larger than `most`, that have so many threads between them. */
static int64_t threads_to_share(int64_t threads, int64_t most) {
    return whole_warps(lw_ceil_div(threads, lw_ceil_div(threads, most)));
}

/* ---- The reduction ---- */

typedef struct crews {
    int team, size, count; /* threads in a team, teams in a crew, and crews at once */
    int64_t board_length, team_bytes;
} crews;

static crews crews_of_size(const lw_problem *problem, int size) {
    int64_t m = problem->sizes.m, n = problem->sizes.n, rows = lw_ceil_div(m, size);
    int64_t entry = lw_itemsize(problem->dtype), team = lw_power_of_two_above(m);
    /* Near order 128 few matrices fit on a multiprocessor, and they need more warps. */
    if (m > 96) team = lw_max(team, 256);
    crews c = {lw_max(team, size > 1 ? 2 * LW_WARP_THREADS : 16), .size = size};
    c.board_length = is_svd(problem) ? lw_max((size + 1) * n, m) : 2 * n;
    int64_t row_bytes = (lw_room(n, entry) / LW_PACKET_BYTES | 1) * LW_PACKET_BYTES;
    c.team_bytes =
        lw_room(rows, entry) / entry * row_bytes + lw_room(c.team, entry) +
        (is_svd(problem) ? 2 * (lw_room(n, entry) + lw_room(rows, entry)) : 3 * lw_room(n, entry));
    /* The two teams of a warp then meet in no bank. */
    if (c.team < LW_WARP_THREADS) c.team_bytes = (lw_ceil_div(c.team_bytes, 64) | 1) * 64;
    return c;
}

/* The least whose shared memory holds the matrix, or one larger than the device. */
static crews least_crews(const lw_cuda_device *device, const lw_problem *problem) {
    int64_t most = lw_most_shared_bytes(device);
    int size = lw_ceil_div(problem->sizes.m * problem->sizes.n * lw_itemsize(problem->dtype), most);
    crews c = crews_of_size(problem, size);
    while (c.size <= device->multiprocessors && c.team_bytes * lw_teams_in_block(c.team) > most)
        c = crews_of_size(problem, c.size + 1);
    return c;
}

/* Multiprocessors that would be idle in the last round go to make the crews larger. */
static crews form_crews(const lw_chunk *chunk) {
    const lw_cuda_device *device = chunk->call->device;
    crews c = least_crews(device, chunk->problem);
    if (c.size == 1) return c;
    int64_t count = lw_count_of_call(chunk);
    int64_t rounds = lw_ceil_div(count, device->multiprocessors / c.size);
    int64_t at_once = lw_ceil_div(count, rounds);
    int64_t useful = chunk->problem->sizes.m / LW_MEDIUM_LEAST_CREW_ROWS;
    c = crews_of_size(chunk->problem,
                      lw_max(c.size, lw_min(device->multiprocessors / at_once, useful)));
    c.count = lw_min(at_once, chunk->count);
    return c;
}

/* How a column of so many rows is dealt out to registers in reflect.cu. */
typedef struct dealing {
    int sharers, held;
} dealing;

static dealing deal_column(int64_t rows, int64_t entry) {
    int64_t sharers = lw_power_of_two_above(lw_ceil_div(rows, lw_min(32, 256 / entry)));
    sharers = lw_min(sharers, LW_WARP_THREADS);
    return (dealing){sharers, lw_room(lw_ceil_div(rows, sharers), entry) / entry};
}

static lw_reduced reduce(lw_chunk *chunk, lw_stack a, bool keeps_reflectors) {
    int64_t m = a.rows, n = a.cols, entry = lw_itemsize(chunk->dtype);
    lw_reduced to = {lw_take_each(chunk, 1, sizeof *to.findings),
                     .turns = lw_take_each(chunk, n * n, entry),
                     .d = lw_take_each(chunk, n, real_bytes(chunk->dtype)),
                     .e = lw_take_each(chunk, n, real_bytes(chunk->dtype)),
                     .m = m,
                     .n = n,
                     .count = chunk->count};
    for (int side = 0; side <= is_svd(chunk->problem); side++) {
        dealing column = deal_column(side ? n : m, entry);
        to.heights[side] = keeps_reflectors ? column.sharers * column.held : 0;
        to.reflectors[side] = lw_take_each(chunk, to.heights[side] * n, entry);
        to.tau[side] = lw_take_each(chunk, n, entry);
    }
    crews c = form_crews(chunk);
    lw_reducing reducing = {a, to, c.team_bytes, c.size, .board_length = c.board_length};
    lw_launch launch = lw_launch_of_teams(chunk->count, c.team, c.team_bytes);
    lw_program kernel = {"cuda/medium/spectra/reduce.cu", "reduce",
                         .constants = {{"TEAM", c.team},
                                       {"REGISTERS", c.size > 1 || c.team > 256 ? 128 : 64},
                                       {"IS_SVD", is_svd(chunk->problem)},
                                       {"HAS_CREW", c.size > 1}}};
    if (c.size > 1) {
        reducing.prepared = lw_take_each(chunk, m * n, entry);
        reducing.boards = lw_take_each(chunk, 2 * c.board_length, entry);
        reducing.arrivals = (uint32_t *)lw_take_zeros(chunk, LW_ARRIVALS_APART);
        lw_program preparer = kernel;
        preparer.entry = "prepare_for_crews";
        lw_launch_program(chunk, preparer, chunk->dtype,
                          lw_launch_of_teams(chunk->count, c.team, 2 * n * entry), &reducing);
        launch.blocks = c.count * c.size, kernel.is_cooperative = true;
    }
    lw_launch_program(chunk, kernel, chunk->dtype, launch, &reducing);
    return to;
}

/* ---- Divide and conquer ---- */

static int64_t divider_bytes(int64_t indices, int dtype) {
    return 3 * indices * 4 * real_bytes(dtype) + lw_room(indices, real_bytes(dtype));
}

/* Of the rows of vectors. It is compiled in, so it serves a range of orders. */
static int step_for(int64_t n) { return n <= 64 ? lw_ceil_div(n, 8) * 8 : lw_ceil_div(n, 32) * 32; }

static void divide(lw_chunk *chunk, lw_dividing *d) {
    int64_t n = d->from.n, dtype = lw_real_dtype(chunk->dtype), part = real_bytes(dtype);
    while (1 << d->depths < n)
        d->depths++;
    while (d->sides && lw_ceil_div(n, 1 << d->wide_depths) > LW_MEDIUM_FUSED_MERGE)
        d->wide_depths++;
    d->order = lw_take_each(chunk, n, sizeof(int32_t));
    d->recipes = lw_take_each(chunk, d->wide_depths * n, (4 + 8 * d->sides) * part);
    for (int parity = 0; parity < 2 && d->sides; parity++) {
        d->vectors[parity] = lw_take_each(chunk, d->sides * n * step_for(n), part);
        /* Rows past the last are read, and ignored. */
        lw_take_once(chunk, LW_MOST_PRODUCT_ROWS * step_for(n) * part);
    }

    /* Matrices share a block to fill its warps, unless that would leave multiprocessors idle. */
    int64_t most = LW_WARP_THREADS % n && n % LW_WARP_THREADS ? DIVIDER_THREADS : LW_WARP_THREADS;
    int64_t each = chunk->count / chunk->call->device->multiprocessors;
    int64_t threads = whole_warps(lw_max(lw_min(most / n, each), 1) * n), abreast = threads / n;
    lw_program kernel = {"cuda/medium/spectra/divide.cu", "divide",
                         .constants = {{"TEAM", lw_max(lw_power_of_two_above(n), DIVIDER_THREADS)},
                                       {"REGISTERS", part == 4 ? 80 : 128},
                                       {"IS_SVD", is_svd(chunk->problem)},
                                       {"STEP", step_for(n)},
                                       {"HEIGHT", n <= 16 ? 4 : 8}}};
    lw_launch_program(
        chunk, kernel, dtype,
        (lw_launch){lw_ceil_div(chunk->count, abreast), threads, divider_bytes(abreast * n, dtype)},
        d);
    kernel.entry = "multiply_merges";
    for (d->depth = d->wide_depths - 1; d->depth >= 0; d->depth--) {
        int64_t strips = 2 * lw_ceil_div(lw_ceil_div(n, 2 << d->depth), LW_MOST_PRODUCT_ROWS);
        int64_t width = threads_to_share(n, LW_SMALL_TEAMS_THREADS);
        int64_t blocks = chunk->count * d->sides * strips * lw_ceil_div(n, width);
        lw_launch_program(chunk, kernel, dtype, (lw_launch){blocks, width, 0}, d);
    }
}

static void iterate(lw_chunk *chunk, lw_dividing *d) {
    int dtype = lw_real_dtype(chunk->dtype);
    d->thread_reals = (is_svd(chunk->problem) ? 6 : 4) * d->from.n + 3;
    lw_program kernel = {
        "cuda/medium/spectra/iterate.cu", "iterate",
        .constants = {{"TEAM", 1}, {"REGISTERS", 128}, {"IS_SVD", is_svd(chunk->problem)}}};
    lw_launch launch = {lw_ceil_div(chunk->count, LW_WARP_THREADS), LW_WARP_THREADS,
                        LW_WARP_THREADS * d->thread_reals * real_bytes(dtype)};
    lw_launch_program(chunk, kernel, dtype, launch, d);
}

/* ---- The vectors ---- */

static void reflect(lw_chunk *chunk, const lw_reflecting *reflecting) {
    int64_t rows = reflecting->result.rows, cols = reflecting->result.cols;
    int64_t entry = lw_itemsize(chunk->dtype), packet = LW_PACKET_BYTES / entry;
    int64_t sharers = deal_column(rows, entry).sharers, held = deal_column(rows, entry).held;
    /* Narrower teams for a few pairs would share a block, whose memory could not hold them all. */
    int64_t threads = lw_max(cols, reflecting->from.n) * sharers;
    int64_t team = threads <= 16 ? 16 : threads_to_share(threads, 256);
    int64_t staged = lw_min(16, lw_max((32 << 10) / (sharers * held * entry), 2));
    lw_program kernel = {"cuda/medium/spectra/reflect.cu", "reflect_vectors",
                         .constants = {{"TEAM", team},
                                       {"REGISTERS", held * entry > 128 ? 256 : 128},
                                       {"SHARERS", sharers},
                                       {"HELD", held},
                                       {"STAGED", staged}}};
    lw_launch_program(chunk, kernel, chunk->dtype,
                      lw_launch_of_teams(chunk->count * lw_ceil_div(cols * sharers, team), team,
                                         staged * (sharers * held + packet) * entry),
                      reflecting);
}

static bool fits(const lw_cuda_device *device, const lw_problem *problem) {
    return problem->sizes.m <= MOST_ROWS &&
           divider_bytes(problem->sizes.n, problem->dtype) <= lw_most_shared_bytes(device) &&
           least_crews(device, problem).size <= device->multiprocessors;
}

bool lw_decomposition_wins(const lw_cuda_device *device, const lw_problem *problem, int64_t count) {
    (void)count;
    int least = lw_medium_spectral_orders[problem->primitive][problem->dtype - LW_FLOAT32];
    return least && problem->sizes.n >= least && fits(device, problem);
}

bool lw_decomposes_for_vendor(const lw_cuda_device *device, const lw_problem *problem) {
    return !(problem->flags & LW_PATH_VENDOR) &&
           lw_decomposition_wins(device, problem, problem->count);
}

void lw_decompose(lw_chunk *chunk, lw_decomposition given) {
    int sides = !chunk->problem->sizes.k ? 0 : 1 + is_svd(chunk->problem);
    lw_dividing dividing = {reduce(chunk, given.a, sides),
                            given.s,
                            given.info,
                            given.first,
                            .sides = sides,
                            .failures = given.info.data ? NULL : lw_chunk_info(chunk)};
    bool are_many =
        lw_count_of_call(chunk) >= chunk->call->device->multiprocessors * LW_MEDIUM_MANY_VALUES;
    if (!sides && are_many && given.a.cols <= LW_MEDIUM_ITERATED_COLS)
        iterate(chunk, &dividing);
    else
        divide(chunk, &dividing);
    if (!sides) return;

    lw_reflecting reflecting = {dividing.from, dividing.vectors[0], .step = step_for(given.a.cols),
                                .order = dividing.order + given.first, .sides = sides};
    if (sides == 2)
        reflecting.anchors = lw_take_each(chunk, given.a.cols, lw_itemsize(chunk->dtype));
    for (int turn = 0; turn < sides; turn++) {
        reflecting.side = turn ^ lw_has_option(chunk, LW_OPTION_WIDE);
        reflecting.follows = turn;
        reflecting.result = reflecting.side ? given.v : given.u;
        if (!reflecting.result.cols && reflecting.follows) return;
        /* The side that leads decides the signs, even if it is not wanted. */
        if (!reflecting.result.cols)
            reflecting.result = (lw_stack){.rows = reflecting.side ? given.a.cols : given.a.rows,
                                           .cols = given.a.cols};
        reflect(chunk, &reflecting);
    }
}

void lw_queue_decomposition(lw_chunk *chunk) {
    lw_decompose(chunk, (lw_decomposition){
                            lw_input_stack(chunk, LW_SLOT_A), lw_result_stack(chunk, LW_SLOT_U),
                            lw_result_stack(chunk, LW_SLOT_D), lw_result_stack(chunk, LW_SLOT_V),
                            lw_result_stack(chunk, LW_SLOT_INFO), lw_first_wanted(chunk->problem)});
    chunk->has_stored_info = true;
}
