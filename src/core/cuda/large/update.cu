/* chud of a large matrix. One warp finds a panel's reflections with no barrier between them, and
 * then the block applies them to the rows below. A pass takes TERMS columns of x, in registers. */
#include "stacks.cuh"

struct terms {
    scalar of_row[TERMS];

    math::matrix row() { return math::make_matrix(of_row, 1, TERMS, 0, 1); }

    void load(math::matrix x, int64_t i) {
        TILE (p, TERMS)
            of_row[p] = p < x.cols ? AT(x, i, p) : zero();
    }
};

struct panel {
    scalar top[WARP][WARP + 1];
    math::update updates[WARP];
    terms sines[WARP];
};

/* Returns the first lost pivot, from 1, or NOWHERE. */
inline int reflect_top(panel &s, int width, math::matrix x, bool subtracts) {
    int i = lane_index(), lost = NOWHERE;
    terms own, sines;
    own.load(x, min(i, width - 1));
    for (int j = 0; j < width; j++) {
        TILE (p, TERMS)
            sines.of_row[p] = broadcast(own.of_row[p], j);
        math::update u = math::plan_update(s.top[j][j], sines.row(), subtracts);
        TILE (p, TERMS)
            sines.of_row[p] = math::sine_of(u, sines.of_row[p]);
        if (subtracts && u.is_lost) lost = min(lost, j + 1);
        if (i == j) s.updates[j] = u, s.sines[j] = sines;
        if (i > j && i < width)
            s.top[i][j] = math::apply_update(u, s.top[i][j], own.row(), sines.row(), subtracts);
    }
    __syncwarp();
    if (i < width) s.top[i][i] = math::updated_pivot(s.updates[i]);
    return lost;
}

inline void reflect_below(panel &s, math::matrix l, math::matrix x, bool subtracts) {
    constexpr int AHEAD = 16; /* entries that are fetched at once */
    for (int64_t i = WARP + threadIdx.x; i < l.rows; i += LW_HELPER_THREADS) {
        terms own;
        own.load(x, i);
        for (int first = 0; first < WARP; first += AHEAD) {
            scalar entries[AHEAD];
            TILE (j, AHEAD)
                entries[j] = AT(l, i, first + j);
            TILE (j, AHEAD)
                AT(l, i, first + j) =
                    math::apply_update(s.updates[first + j], entries[j], own.row(),
                                       s.sines[first + j].row(), subtracts);
        }
        TILE (p, TERMS)
            if (p < x.cols) AT(x, i, p) = own.of_row[p];
    }
}

KERNEL(update_cholesky, lw_update, p) {
    __shared__ panel s;
    math::matrix both = own_matrix(p.both);
    int64_t n = both.rows, lost = NOWHERE;
    /* One pass is needed even with no columns, to make the diagonal positive. */
    for (int64_t term = n; term == n || term < both.cols; term += TERMS) {
        for (int64_t first = 0; first < n; first += WARP) {
            int width = min(n - first, (int64_t)WARP), i = lane_index();
            math::matrix l = math::block(both, first, first, n - first, width);
            math::matrix x = math::block(both, first, term, n - first, both.cols - term);
            for (int j = warp_index(); j <= i && i < width; j += LW_HELPER_WARPS)
                s.top[i][j] = AT(l, i, j);
            __syncthreads();
            if (warp_index() == 0) lost = min(lost, first + reflect_top(s, width, x, p.subtracts));
            __syncthreads();
            for (int j = warp_index(); j <= i && i < width; j += LW_HELPER_WARPS)
                AT(l, i, j) = s.top[i][j];
            reflect_below(s, l, x, p.subtracts);
            __syncthreads();
        }
    }
    if (threadIdx.x == 0 && lost < NOWHERE && !p.info[blockIdx.x]) p.info[blockIdx.x] = (int)lost;
}
