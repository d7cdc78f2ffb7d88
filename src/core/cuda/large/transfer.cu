/* Moves between stacks. A tile passes through shared memory, so that reading and writing can each
 * follow their own stack's order in memory. */
#include "stacks.cuh"

constexpr int TILE_ENTRIES = 1 << LW_TILE_BITS, WIDEST_TILE = 1 << LW_TILE_BITS / 2;
constexpr int MOST_TURNS = TILE_ENTRIES / LW_HELPER_THREADS;

struct place {
    int row, col;
};

/* What the entries of one column of a tile have in common. */
struct column {
    const char *from; /* null beyond the source */
    char *to;
    scalar weight;
    int shift;
};

struct margins {
    column columns[WIDEST_TILE];
    int row_shifts[TILE_ENTRIES];
};

inline bool is_voided(const lw_move &move, int64_t f) {
    int info = move.voiding_info ? move.voiding_info[f] : 0;
    return move.voids_only_negative ? info < 0 : info != 0;
}

/* A scaling of the whole matrix counts as one of its columns. */
inline int total_shift(const lw_move &move, bool is_of_row, int64_t f, int64_t index) {
    int shift = 0;
#pragma unroll 1
    for (const lw_scaling &scaling : move.scalings)
        if (scaling.peaks && (scaling.scope == LW_BY_ROW) == is_of_row)
            shift += shift_of(scaling, f, scaling.scope == LW_BY_MATRIX ? 0 : index);
    return shift;
}

/* Whether a region has the entries that lie so many rows below the diagonal. */
inline bool contains(int region, int depth) {
    return !(region & (depth < 0 ? 1 : depth == 0 ? 2 : 4));
}

/* Exact up to the size of a tile, so that places are compared in few instructions. */
inline int saturated(int64_t x) {
    constexpr int64_t far = 2 * TILE_ENTRIES;
    return max(-far, min(x, far));
}

/* A block's part of `to`. A small matrix takes as long as one thread's instructions do, so they are
 * few, and the loads wait for no others. */
struct tile {
    const lw_move &move;
    margins &shared;
    int row_bits, col_bits, turns;
    int64_t f, first_row, first_col;
    int rows, cols; /* that are within `to` */
    int depth;      /* of the first entry, below the diagonal */

    tile(const lw_move &move, margins &shared)
        : move(move), shared(shared), row_bits(move.tile_row_bits), col_bits(move.tile_col_bits),
          turns((1 << (row_bits + col_bits)) / LW_HELPER_THREADS) {
        unsigned across = blockIdx.x / move.tiles_down;
        f = across / move.tiles_across;
        first_row = (int64_t)(blockIdx.x % move.tiles_down) << row_bits;
        first_col = (int64_t)(across % move.tiles_across) << col_bits;
        rows = min(move.to.rows - first_row, (int64_t)1 << row_bits);
        cols = min(move.to.cols - first_col, (int64_t)1 << col_bits);
        depth = saturated(first_row - first_col);
    }

    /* This thread's entry in one of its turns. */
    place entry(bool goes_along_rows, int turn) const {
        int index = threadIdx.x + turn * LW_HELPER_THREADS;
        int bits = goes_along_rows ? col_bits : row_bits;
        int line = index >> bits, position = index - (line << bits);
        return goes_along_rows ? place{line, position} : place{position, line};
    }

    /* A padded column keeps both orders free of bank conflicts. */
    int cell(place p) const { return (p.col << row_bits) + p.col + p.row; }

    bool has(place p) const { return p.row < rows && p.col < cols; }
    bool is_in(int region, place p) const { return contains(region, depth + p.row - p.col); }

    bool is_outside(int region) const {
        return !is_in(region, {rows - 1, 0}) && !is_in(region, {0, cols - 1});
    }

    int64_t source_row(int64_t row) const {
        return move.from_rows ? move.from_rows[f * move.to.rows + row] : row;
    }

    /* What the move delivers at a place, before weights and scaling. */
    scalar fetch(place p) const {
        if (!has(p)) return zero();
        int64_t row = source_row(first_row + p.row);
        const char *source = shared.columns[p.col].from;
        int own_depth = move.from_rows ? saturated(row - first_col - p.col) : depth + p.row - p.col;
        if (!source || row >= move.from.rows || !contains(move.region, own_depth))
            return from_real(move.fills_ones && row == first_col + p.col + move.first_one);
        scalar value = get(move.from, source, row);
        return move.has_real_diagonal && own_depth == 0 ? from_real(re(value)) : value;
    }

    void describe_result(column &c, int64_t col, int64_t source) const {
        c.shift = total_shift(move, false, f, source);
        bool is_permuted = move.to_cols && !is_voided(move, f);
        c.to = column_of(move.to, f, is_permuted ? move.to_cols[f * move.to.cols + col] : col);
        if (move.weights.rows) c.weight = get(move.weights, column_of(move.weights, f, 0), col);
    }

    /* Fills the margins and calls keep(cell, value) for each entry. The block ends in step. */
    template <class Keep> void read(Keep keep) const {
        /* The last warp takes the columns, as it seldom has rows to do. */
        int own = LW_HELPER_THREADS - 1 - threadIdx.x;
        int64_t col = first_col + own, source = col;
        if (own < cols) {
            if (move.repeats) source %= move.to.item_cols;
            bool has_source = move.from.rows && source < move.from.cols;
            shared.columns[own].from = has_source ? column_of(move.from, f, source) : nullptr;
        }
        __syncthreads();

        scalar values[MOST_TURNS];
#pragma unroll
        for (int turn = 0; turn < MOST_TURNS; turn++)
            if (turn < turns) values[turn] = fetch(entry(move.reads_along_rows, turn));
        if (own < cols) describe_result(shared.columns[own], col, source);
#pragma unroll 1
        for (int row = threadIdx.x; row < rows; row += LW_HELPER_THREADS)
            shared.row_shifts[row] = total_shift(move, true, f, source_row(first_row + row));
#pragma unroll
        for (int turn = 0; turn < MOST_TURNS; turn++)
            if (turn < turns) keep(cell(entry(move.reads_along_rows, turn)), values[turn]);
        __syncthreads();
    }

    int shift_at(place p) const {
        if (!is_in(move.scaled_region, p)) return 0;
        return shared.columns[p.col].shift + shared.row_shifts[p.row];
    }
};

KERNEL(move_numbers, lw_move, move) {
    __shared__ margins shared;
    __shared__ real cells[1 + IS_COMPLEX][TILE_ENTRIES + WIDEST_TILE];
    const tile t(move, shared);
    if (move.keeps_rest && t.is_outside(move.region)) return;
    bool is_void = is_voided(move, t.f);
    t.read([&](int cell, scalar value) {
        cells[IS_COMPLEX][cell] = im(value);
        cells[0][cell] = re(value);
    });

#pragma unroll 1
    for (int turn = 0; turn < t.turns; turn++) {
        place p = t.entry(move.writes_along_rows, turn);
        if (!t.has(p) || (move.keeps_rest && !t.is_in(move.region, p))) continue;
        scalar value = make_scalar(cells[0][t.cell(p)], cells[IS_COMPLEX][t.cell(p)]);
        if (move.screened_info && !is_finite(value)) {
            atomicCAS(&move.screened_info[t.f], 0, LW_NONFINITE);
            value = zero();
        }
        if (move.weights.rows) value = value * shared.columns[p.col].weight;
        value = shifted(value, t.shift_at(p));
        int64_t row = t.first_row + p.row;
        if (move.to_rows && !is_void) row = move.to_rows[t.f * move.to.rows + row];
        put(move.to, shared.columns[p.col].to, row, is_void ? void_scalar() : value);
    }
    if (move.info_result && t.first_row + t.first_col + threadIdx.x == 0)
        *(int32_t *)(move.info_result + t.f * move.info_stride) =
            move.voiding_info ? move.voiding_info[t.f] : 0;
}

/* By matrix or by column. NaN and Inf are passed over. */
KERNEL(measure_numbers, lw_move, move) {
    __shared__ margins shared;
    __shared__ int exponents[TILE_ENTRIES + WIDEST_TILE], peaks[WIDEST_TILE];
    const tile t(move, shared);
    if (threadIdx.x < WIDEST_TILE) peaks[threadIdx.x] = 0;
    t.read([&](int cell, scalar value) {
        bool counts = !is_zero(value) && is_finite(value);
        exponents[cell] = counts ? LW_PEAK_BIAS + exact_exponent(value) : 0;
    });

    /* Along rows, a thread stays in one column. */
    int peak = 0;
#pragma unroll 1
    for (int turn = 0; turn < t.turns; turn++) {
        place p = t.entry(true, turn);
        if (int exponent = exponents[t.cell(p)]) peak = max(peak, exponent + t.shift_at(p));
    }
    if (peak) atomicMax(&peaks[t.entry(true, 0).col], peak);
    __syncthreads();

    if (warp_index() > 0) return;
    const lw_scaling &measured = move.measured;
    bool is_by_column = measured.scope == LW_BY_COLUMN;
    peak = is_by_column ? peaks[lane_index()] : warp::largest(peaks[lane_index()]);
    int64_t index = is_by_column ? t.first_col + lane_index() : 0;
    if (peak && (is_by_column || lane_index() == 0))
        atomicMax(&measured.peaks[t.f * measured.peaks_per_matrix + index], peak);
}

/* From one column, or from zeros if `from` has no rows, to every column of `to`. */
KERNEL(move_integers, lw_move, move) {
    int64_t index = (int64_t)blockIdx.x * LW_HELPER_THREADS + threadIdx.x;
    int64_t row = index % move.to.rows, col = index / move.to.rows % move.to.cols;
    int64_t f = index / move.to.rows / move.to.cols;
    if (f >= move.count) return;
    int64_t value = move.from.rows ? get_integer(move.from, column_of(move.from, f, 0), row) : 0;
    if (is_voided(move, f)) value = move.holds_pivots ? row + 1 : 0;
    *(int32_t *)(column_of(move.to, f, col) + row * move.to.row_stride) =
        (int32_t)(value + move.bias);
}

KERNEL(list_addresses, lw_addressing, list) {
    int64_t f = (int64_t)blockIdx.x * LW_HELPER_THREADS + threadIdx.x;
    if (f >= list.count) return;
    list.addresses[f] = column_of(list.stacks[0], f, 0);
    if (list.stacks[1].rows) list.addresses[list.count + f] = column_of(list.stacks[1], f, 0);
}

inline bool has_flaw(scalar value, lw_flaw flaw) {
    if (flaw == LW_IS_ZERO) return is_zero(value);
    return !is_finite(value) || re(value) <= 0;
}

KERNEL(inspect, lw_inspection, check) {
    int64_t f = blockIdx.x;
    int first = check.reported && check.reported[f] ? abs(check.reported[f]) : NOWHERE;
    const char *values = column_of(check.values, f, 0);
#pragma unroll 1
    for (int64_t i = threadIdx.x; i < check.values.rows; i += LW_HELPER_THREADS) {
        scalar value = shifted(get(check.values, values, i), shift_of(check.scaling, f, i));
        if (has_flaw(value, check.flaw)) first = min(first, (int)i + 1);
    }
    first = block::smallest(first);
    if (threadIdx.x == 0 && first != NOWHERE && !check.info[f])
        check.info[f] = check.offset + first;
}
