/* The commonest routines on ordinary matrices, with rows dealt out to the registers of a team: the
 * thread of rank t holds rows t, t + width, ... Shared memory cannot keep up with these few
 * operations for each byte.
 *
 * Nothing is screened or scaled here. NaN, Inf, singularity and extreme scales show in a pivot, and
 * the matrix is then left untouched for the general algorithm. All teams of a warp run in step,
 * those without a matrix on whatever their slots hold. */
#pragma once

#include "design.cuh"
#include "sweep.cuh"

namespace lw {

/* In place of an info, as LW_INFO_SUSPECT is for factors that are stored and want examining. */
constexpr int left_undone = LW_INFO_SUSPECT - 1;

template <int n, int width> struct in_rows : math {
    static constexpr int held = (n + width - 1) / width;
    static constexpr unsigned whole_warp = ~0u;
    /* The squares of pivots within 2^-range and 2^range are far from the ends of the type. */
    static constexpr int range = sizeof(real) == 4 ? 50 : 480;

    LW_DEVICE int row_of(int r) { return team::rank() + r * width; }
    LW_DEVICE bool exists(int r) { return (r + 1) * width <= n || row_of(r) < n; }
    LW_DEVICE int row_to_read(int r) { return exists(r) ? row_of(r) : n - 1; }

    LW_DEVICE real from_rank(real x, int rank) { return __shfl_sync(whole_warp, x, rank, width); }

    LW_DEVICE scalar from_thread(scalar x, int rank) {
        constexpr bool is_complex = sizeof(scalar) > sizeof(real);
        return make_scalar(from_rank(re(x), rank), is_complex ? from_rank(im(x), rank) : 0);
    }

    LW_DEVICE bool holds_in_team(bool for_some_thread) {
        return __ballot_sync(whole_warp, for_some_thread) & warp_team<width>::lanes();
    }

    /* Orders as the number does, if that is not negative; NaN comes last. */
    LW_DEVICE unsigned leading_bits(real x) {
        return sizeof(real) == 4 ? __float_as_int(x) : __double2hiint(x);
    }

    LW_DEVICE bool is_ordinary(unsigned bits) {
        unsigned low = leading_bits(two_to(-range)), high = leading_bits(two_to(range));
        return bits - low < high - low;
    }

    LW_DEVICE real refine_inverse(real x, real y) { return fused(fused(-x, y, 1), y, y); }

    /* These two are good to well over half the digits. */
    LW_DEVICE real rough_inverse(real x) {
        real y = estimate_inverse(x);
        return sizeof(real) == 4 ? y : refine_inverse(x, y);
    }

    LW_DEVICE real rough_inverse_root(real x) {
        real y = estimate_inverse_root(x);
        return sizeof(real) == 4 ? y : fused(fused(-x * y, y, 1), y / 2, y);
    }

    /* ---- Cholesky ---- */

    LW_DEVICE int potrf(const slots *s, bool has_matrix) {
        scalar a[held][n];
        TILE (r, held)
            TILE (j, n)
                if (j / width <= r) a[r][j] = AT(s->a, row_to_read(r), j);

        bool is_sound = has_matrix;
        TILE (k, n) {
            real pivot = from_rank(re(a[k / width][k]), k % width);
            is_sound &= is_ordinary(leading_bits(beyond_suspicion(pivot, re(AT(s->a, k, k)))));
            /* One of Newton's steps each gives the root and its inverse to the last digit. */
            real estimate = rough_inverse_root(pivot), root = pivot * estimate;
            root = fused(fused(-root, root, pivot), estimate / 2, root);
            real inverse = refine_inverse(root, estimate);

            TILE (r, held)
                if (r >= k / width) a[r][k] = times(a[r][k], inverse);
            if (team::rank() == k % width) a[k / width][k] = from_real(root);
            TILE (j, n) {
                if (j <= k) continue;
                scalar factor = conjugate(from_thread(a[j / width][k], j % width));
                TILE (r, held)
                    if (r >= j / width) a[r][j] = mul_sub(a[r][k], factor, a[r][j]);
            }
        }
        __syncwarp();
        TILE (r, held)
            if (is_sound && exists(r))
                TILE (j, n)
                    AT(s->a, row_of(r), j) = j / width <= r && j <= row_of(r) ? a[r][j] : zero();
        return is_sound ? 0 : left_undone;
    }

    /* ---- LU. Rows are not exchanged; each remembers the step at which it was the pivot. ---- */

    static constexpr int label_bits = 6, waiting = n, absent = n + 1;
    static_assert(n <= 1 << label_bits);

    /* A sweep's run, which divides a word of `pivot_rows`: the shortest that compiles in about
     * three seconds. A loop costs up to a quarter more time, except past 32 rows, where it wins. */
    static constexpr int run_for(int cols) {
        constexpr int words = sizeof(scalar) / 4, products = sizeof(scalar) > sizeof(real) ? 4 : 1;
        constexpr int affordable = 3500;
        int sweeps = cols == n ? 3 : 1, cost = sweeps * n * n * (words + held * products);
        if (n <= 16 || (n <= 32 && cost <= affordable)) return 1;
        return cost <= 2 * affordable ? 2 : 4;
    }

    template <int cols> struct elimination {
        scalar a[held][cols]; /* the diagonal of U is inverted */
        int step[held];
        unsigned pivot_rows[(n + 3) / 4];              /* a byte for each step */
        unsigned least_pivot = ~0u, largest_pivot = 0; /* by their leading bits */
        bool is_sound, is_suspect;

        __forceinline__ int pivot_row(int k) const { return pivot_rows[k / 4] >> k % 4 * 8 & 0xff; }

        /* This thread's entry in the same place among its rows as `row` has among its owner's. */
        __forceinline__ scalar like(int row, int col) const {
            scalar x = a[0][col];
            TILE (r, held)
                x = pick(r > 0 && row / width == r, a[r][col], x);
            return x;
        }
    };

    LW_DEVICE unsigned team_largest(unsigned x) {
#if __CUDA_ARCH__ >= 800
        if (width == 32) return __reduce_max_sync(whole_warp, x);
#endif
        TILE (level, 5)
            if (1 << level < width) x = max(x, __shfl_xor_sync(whole_warp, x, 1 << level));
        return x;
    }

    /* The row's number replaces the last bits of its size, so one maximum finds both. The pivot is
     * then the largest to within 2^-14, and these pivots are never shown to the caller. */
    template <int cols> LW_DEVICE int choose_row(elimination<cols> &lu, int k) {
        constexpr unsigned label = (1 << label_bits) - 1;
        unsigned best = 0;
        TILE (r, held) {
            unsigned key = (leading_bits(size_of(lu.a[r][k])) | label) ^ row_of(r);
            best = max(best, lu.step[r] == waiting ? key : 0u);
        }
        best = team_largest(best);
        lu.least_pivot = min(lu.least_pivot, best), lu.largest_pivot = max(lu.largest_pivot, best);
        return ~best & label;
    }

    /* The correction makes x / x exactly 1, so that equal rows cancel and are seen as singular. */
    LW_DEVICE scalar quotient(scalar x, scalar divisor, scalar inverse) {
        scalar estimate = mul(x, inverse);
        return mul_add(mul_sub(estimate, divisor, x), inverse, estimate);
    }

    LW_DEVICE scalar inverse_of(scalar x) {
        constexpr bool is_real = sizeof(scalar) == sizeof(real);
        real divisor = is_real ? re(x) : add_square(x, 0);
        real inverse = refine_inverse(divisor, rough_inverse(divisor));
        return is_real ? from_real(inverse) : times(conjugate(x), inverse);
    }

    /* The probe of hidden.h, for this thread's rows. An entry is not divided by its pivot. */
    template <int cols> LW_DEVICE bool probe_grows(const elimination<cols> &lu) {
        scalar x[held];
        TILE (r, held)
            x[r] = irregular(row_of(r));
        TILE (back, n - 1) {
            int k = n - 1 - back, row = lu.pivot_row(k);
            scalar own = x[0];
            TILE (r, held)
                own = pick(r > 0 && row / width == r, x[r], own);
            scalar solved = from_thread(mul(own, lu.like(row, k)), row);
            TILE (r, held)
                x[r] = pick(lu.step[r] < k, mul_sub(lu.a[r][k], solved, x[r]), x[r]);
        }
        bool grows = false;
        TILE (r, held)
            grows |= has_grown(x[r]);
        return grows;
    }

    /* Columns past n are right-hand sides. */
    template <int cols> LW_DEVICE void eliminate(const slots *s, elimination<cols> &lu) {
        TILE (r, held) {
            lu.step[r] = exists(r) ? waiting : absent;
            TILE (j, n)
                lu.a[r][j] = AT(s->a, row_to_read(r), j);
        }
        TILE (word, (n + 3) / 4)
            lu.pivot_rows[word] = 0;
        bool is_suspect = false, has_faint = false;
        sweep<n, run_for(cols)>(lu.a, [&](auto at) {
            int front = at.front;
            int row = choose_row(lu, front);
            lu.pivot_rows[front / 4] |= row << (at.k - front / 4 * 4) * 8;
            scalar pivot = from_thread(lu.like(row, front), row), inverse = inverse_of(pivot);
            scalar multipliers[held];
            real dwarfing = size_of(pivot) * (1 / suspect_ratio());
            TILE (r, held) {
                is_suspect |= size_of(lu.a[r][front]) > dwarfing;
                if (row_of(r) == row) lu.step[r] = at.k, lu.a[r][front] = inverse;
                bool is_below = lu.step[r] == waiting;
                multipliers[r] = pick(is_below, quotient(lu.a[r][front], pivot, inverse), zero());
                if (is_below) lu.a[r][front] = multipliers[r];
                has_faint |= is_faint(multipliers[r]);
            }
            TILE (j, cols) {
                if (j <= front || front == n - 1 || !at.is_ahead(j)) continue;
                scalar top = from_thread(lu.like(row, j), row);
                TILE (r, held)
                    lu.a[r][j] = mul_sub(multipliers[r], top, lu.a[r][j]);
            }
        });
        has_faint = holds_in_team(has_faint);
        if (__any_sync(whole_warp, has_faint)) is_suspect |= has_faint & probe_grows(lu);
        lu.is_suspect = holds_in_team(is_suspect);
        lu.is_sound &= is_ordinary(lu.least_pivot) && is_ordinary(lu.largest_pivot);
        /* Each of these signs may only mean that the rows need balancing. */
        unsigned wide = leading_bits(1 << LW_DISTANT_ROWS) - leading_bits(1);
        if (lu.is_suspect || lu.largest_pivot - lu.least_pivot > wide) {
            real least_row = infinity(), squares = sum_of_squares(s->a, WHOLE, &least_row);
            lu.is_sound &= has_like_rows(n, squares, least_row, LW_LIKE_ROWS);
        }
        __syncwarp();
    }

    template <int cols> LW_DEVICE void store_factors(const slots *s, const elimination<cols> &lu) {
        TILE (r, held)
            if (exists(r))
                TILE (j, n)
                    AT(s->a, lu.step[r], j) = lu.a[r][j];
    }

    /* Some matrices of any long batch have a small pivot, and all the others would wait while the
     * general algorithm factored those again. */
    LW_DEVICE int leave_for_examining(const slots *s) {
        team_sync();
        EACH (k, 0, n)
            AT(s->a, k, k) = inverse_of(AT(s->a, k, k));
        team_sync();
        return LW_INFO_SUSPECT;
    }

    template <int nrhs> LW_DEVICE int gesv(const slots *s, bool has_matrix) {
        elimination<n + nrhs> lu;
        bool is_extreme = false;
        TILE (r, held)
            TILE (j, nrhs) {
                real size = size_of(lu.a[r][n + j] = AT(s->b, row_to_read(r), j));
                is_extreme |=
                    (size > two_to(2 * range)) | ((size > 0) & (size < two_to(-2 * range)));
            }
        lu.is_sound = !holds_in_team(is_extreme) && has_matrix;
        eliminate(s, lu);

        scalar x[held][nrhs] = {};
        TILE (back, n) {
            int k = n - 1 - back, row = lu.pivot_row(k);
            TILE (j, nrhs) {
                scalar solved = from_thread(mul(lu.like(row, n + j), lu.like(row, k)), row);
                if (team::rank() == k % width) x[k / width][j] = solved;
                TILE (r, held)
                    lu.a[r][n + j] = mul_sub(lu.a[r][k], solved, lu.a[r][n + j]);
            }
        }
        __syncwarp();
        if (!lu.is_sound) return left_undone;
        TILE (r, held)
            if (exists(r))
                TILE (j, nrhs)
                    AT(s->b, row_of(r), j) = x[r][j];
        if (!lu.is_suspect) return 0;
        store_factors(s, lu);
        return leave_for_examining(s);
    }

    /* Solves with the lower triangle of `t`. L has a unit diagonal and, since it comes first, meets
     * the zeros of the identity. U has an inverted diagonal. */
    template <bool is_l> LW_DEVICE void substitute(matrix t, scalar (&x)[held][n]) {
        constexpr int run = run_for(n);
        sweep<n, run>(x, [&](auto at) {
            int front = at.front;
            /* The barrier costs nothing, and spares the compiler comparing n^2 loads. */
            asm volatile("" ::: "memory");
            TILE (r, is_l ? 0 : held)
                x[r][front] = mul(x[r][front], AT(t, at.k, at.k));
            TILE (i, n) {
                if (i <= front || !at.is_ahead(i)) continue;
                scalar factor = AT(t, at.column_in(i), at.k);
                TILE (r, held)
                    if (!is_l || front + run > r * width)
                        x[r][i] = mul_sub(factor, x[r][front], x[r][i]);
            }
        });
    }

    /* The factors go to shared memory, and each thread solves for whole columns. Those of
     * U^-1 L^-1 are the columns of the inverse in the order of the pivot rows. */
    LW_DEVICE int inv(const slots *s, bool has_matrix) {
        elimination<n> lu;
        lu.is_sound = has_matrix;
        eliminate(s, lu);
        if (lu.is_sound) {
            store_factors(s, lu);
            TILE (r, held)
                if (exists(r)) s->piv[lu.step[r]] = row_of(r);
        }
        __syncwarp();
        if (!lu.is_sound) return left_undone;

        scalar x[held][n], reversed[held][n];
        TILE (r, held)
            TILE (i, n)
                x[r][i] = pick(i / width == r && i == row_of(r), one(), zero());
        substitute<true>(s->a, x);
        TILE (r, held)
            TILE (i, n)
                reversed[r][i] = x[r][n - 1 - i];
        substitute<false>(make_matrix(&AT(s->a, n - 1, n - 1), n, n, -s->a.row_step, -1), reversed);
        TILE (r, held) {
            if (!exists(r)) continue;
            int col = s->piv[row_of(r)];
            TILE (i, n)
                AT(s->u, i, col) = reversed[r][n - 1 - i];
        }
        return lu.is_suspect ? leave_for_examining(s) : 0;
    }
};

/* A product needs no pivots: the team forms a grid, and each thread sums a tile of spaced entries.
 */
template <int m, int n, int cols, int width> struct in_tiles : math {
    static constexpr int grid_rows_from(int rows, int others) {
        if (rows * others == width) return rows;
        return m * others >= cols * rows ? grid_rows_from(2 * rows, others)
                                         : grid_rows_from(rows, 2 * others);
    }

    /* The least that takes no more passes than the largest that registers hold. */
    static constexpr int tile_for(int length, int threads) {
        constexpr int largest = 5;
        int passes = (length + largest * threads - 1) / (largest * threads);
        return (length + passes * threads - 1) / (passes * threads);
    }

    LW_DEVICE void multiply_tile(const slots *s, int top, int left) {
        constexpr int down = grid_rows_from(1, 1), across = width / down;
        constexpr int height = tile_for(m, down), breadth = tile_for(cols, across);
        scalar sums[height][breadth] = {};
#pragma unroll 8
        for (int k = 0; k < n; k++)
            TILE (i, height)
                TILE (j, breadth)
                    sums[i][j] = mul_add(AT(s->a, min(top + i * down, m - 1), k),
                                         AT(s->b, k, min(left + j * across, cols - 1)), sums[i][j]);
        product p = product_of_slots(s, s->c, s->b);
        TILE (i, height)
            TILE (j, breadth) {
                int row = top + i * down, col = left + j * across;
                if (row < m && col < cols)
                    AT(s->c, row, col) = combine(&p, sums[i][j], &AT(s->c, row, col));
            }
    }

    LW_DEVICE int gemm(const slots *s, bool has_matrix) {
        constexpr int down = grid_rows_from(1, 1), across = width / down;
        if (!has_matrix) return true;
#pragma unroll 1
        for (int top = team::rank() / across; top < m; top += tile_for(m, down) * down)
#pragma unroll 1
            for (int left = team::rank() % across; left < cols;
                 left += tile_for(cols, across) * across)
                multiply_tile(s, top, left);
        return 0;
    }
};

/* Runs both stages, and returns the info or left_undone. The right-hand sides are one panel. */
template <int primitive = design.primitive, int n = design.layout.n>
LW_DEVICE int run_in_rows(const math::slots *s, bool has_matrix) {
    constexpr int m = design.layout.regions[LW_SLOT_A].rows;
    constexpr int nrhs = design.layout.regions[LW_SLOT_B].cols;
    if constexpr (primitive == LW_POTRF)
        return in_rows<n, design.team>::potrf(s, has_matrix);
    else if constexpr (primitive == LW_GESV)
        return in_rows<n, design.team>::template gesv<nrhs>(s, has_matrix);
    else if constexpr (primitive == LW_INV)
        return in_rows<n, design.team>::inv(s, has_matrix);
    else if constexpr (primitive == LW_GEMM)
        return in_tiles<m, n, nrhs, design.team>::gemm(s, has_matrix);
    else
        return left_undone;
}

} // namespace lw
