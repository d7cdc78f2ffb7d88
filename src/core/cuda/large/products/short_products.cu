/* Products that are over before cuBLAS would have chosen a kernel for them. */
#include "cuda/large/stacks.cuh"

/* One matrix of a stack. Unlike `get` it has no branches, so many loads can be under way. */
struct matrix {
    const lw_stack &stack;
    char *start;

    matrix(const lw_stack &stack, unsigned f) : stack(stack), start(column_of(stack, f, 0)) {}

    scalar *at(int row, int col) const {
        return (scalar *)(start + row * stack.row_stride + col * stack.col_stride);
    }

    /* Turns what is in memory into what it stands for, and back. */
    scalar meant(scalar x) const { return stack.conjugated ? conjugate(x) : x; }
    scalar operator()(int row, int col) const { return meant(at(row, col)[0]); }
};

struct outlet {
    const lw_short_product &p;
    matrix addend, result;

    outlet(const lw_short_product &p, unsigned f)
        : p(p), addend(p.addend, f), result(p.result, f) {}

    void store(int row, int col, scalar sum) const {
        sum = from_parameter(p.alpha) * sum;
        if (p.addend.rows) sum = mul_add(from_parameter(p.beta), addend(row, col), sum);
        result.at(row, col)[0] = result.meant(sum);
    }

    /* One sum serves both triangles of a mirrored product, which makes it exactly symmetric. */
    void finish(int row, int col, scalar sum) const {
        if (row >= p.result.rows || col >= p.result.cols || (p.is_mirrored && row < col)) return;
        if (p.is_hermitian && row == col) sum = from_real(re(sum));
        store(row, col, sum);
        if (p.is_mirrored && row > col) store(col, row, p.is_hermitian ? conjugate(sum) : sum);
    }
};

/* For a product with a vector in it: a team for each entry. */
KERNEL(multiply_by_entries, lw_short_product, p) {
    unsigned entry = (blockIdx.x * LW_HELPER_THREADS + threadIdx.x) / p.team;
    unsigned rows = p.result.rows, cols = p.result.cols;
    unsigned row = entry % rows, col = entry / rows % cols, f = entry / rows / cols;
    if (f >= p.count) return;

    const matrix left(p.left, f), right(p.right, f);
    int rank = threadIdx.x % p.team;
    scalar sum = zero();
#pragma unroll 4
    for (int k = rank; k < (int)p.left.rows; k += p.team)
        sum = mul_add(left(k, row), right(k, col), sum);
    if (p.team > 1) sum = p.team == WARP ? warp::sum(sum) : block::sum(sum);
    if (rank == 0) outlet(p, f).finish(row, col, sum);
}

/* A warp sums a strip of a tile's columns. Its threads take a patch of the strip each, and those of
 * one patch deal the terms out among them. */
constexpr int SIDE = LW_PRODUCT_TILE, PATCH = SIDE / LW_HELPER_WARPS, PATCHES = SIDE / PATCH;
static_assert(SIDE == WARP && PATCH * PATCHES == WARP);

struct __align__(16) tile {
    /* The padding spreads a column over the banks, and keeps pairs aligned for one load. */
    real parts[1 + IS_COMPLEX][SIDE][SIDE + 2];

    scalar operator()(int k, int col) const {
        return make_scalar(parts[0][k][col], parts[IS_COMPLEX][k][col]);
    }
};

/* Takes a factor's columns to shared memory a tile at a time, by way of registers, so that the
 * next tile can be on its way while one is used. */
struct feed {
    matrix factor;
    int first_col;
    bool goes_down;
    scalar held[PATCH];

    feed(const lw_stack &stack, bool lies_along_rows, unsigned f, int first_col)
        : factor(stack, f), first_col(first_col), goes_down(!lies_along_rows) {}

    int own_k(int turn) const { return goes_down ? lane_index() : warp_index() * PATCH + turn; }
    int own_col(int turn) const { return goes_down ? warp_index() * PATCH + turn : lane_index(); }

    void load(int first_k) {
        int last_k = factor.stack.rows - 1, last_col = factor.stack.cols - 1;
#pragma unroll
        for (int turn = 0; turn < PATCH; turn++)
            held[turn] = factor.at(min(first_k + own_k(turn), last_k),
                                   min(first_col + own_col(turn), last_col))[0];
    }

    void deliver(tile &to, int terms) const {
#pragma unroll
        for (int turn = 0; turn < PATCH; turn++) {
            scalar x = own_k(turn) < terms ? factor.meant(held[turn]) : zero();
            to.parts[IS_COMPLEX][own_k(turn)][own_col(turn)] = im(x);
            to.parts[0][own_k(turn)][own_col(turn)] = re(x);
        }
    }
};

/* Two pairs of rows, half a tile apart. */
inline int patch_row(int i) { return lane_index() % PATCHES * 2 + i % 2 + i / 2 * (SIDE / 2); }

/* A block for each tile of the result. */
KERNEL(multiply_by_tiles, lw_short_product, p) {
    __shared__ tile left_tile, right_tile;
    unsigned down = (p.result.rows + SIDE - 1) / SIDE, across = (p.result.cols + SIDE - 1) / SIDE;
    unsigned f = blockIdx.x / down / across;
    int first_row = blockIdx.x % down * SIDE, first_col = blockIdx.x / down % across * SIDE;
    if (p.is_mirrored && first_row < first_col) return;

    feed left(p.left, p.left_lies_along_rows, f, first_row);
    feed right(p.right, p.right_lies_along_rows, f, first_col);
    left.load(0), right.load(0);
    int share = lane_index() / PATCHES, strip = warp_index() * PATCH, terms = p.left.rows;
    scalar sums[PATCH][PATCH] = {};
#pragma unroll 1
    for (int done = 0; done < terms; done += SIDE) {
        left.deliver(left_tile, terms - done), right.deliver(right_tile, terms - done);
        __syncthreads();
        left.load(done + SIDE), right.load(done + SIDE);
#pragma unroll 2
        for (int k = share; k - share < min(terms - done, SIDE); k += PATCH)
#pragma unroll
            for (int i = 0; i < PATCH; i++)
#pragma unroll
                for (int j = 0; j < PATCH; j++)
                    sums[i][j] =
                        mul_add(left_tile(k, patch_row(i)), right_tile(k, strip + j), sums[i][j]);
        __syncthreads();
    }

    /* Each thread of a patch ends with one of its columns. */
    const outlet out(p, f);
#pragma unroll
    for (int i = 0; i < PATCH; i++) {
        scalar *row = sums[i];
#pragma unroll
        for (int half = PATCH / 2; half; half /= 2)
#pragma unroll
            for (int j = 0; j < half; j++) {
                scalar first = row[j], second = row[j + half];
                bool keeps_second = share & half;
                row[j] = (keeps_second ? second : first) +
                         lw::from_partner(ALL_LANES, keeps_second ? first : second, half * PATCHES);
            }
        out.finish(first_row + patch_row(i), first_col + strip + share, row[0]);
    }
}
