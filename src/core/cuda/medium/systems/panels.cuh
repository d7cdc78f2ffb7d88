/* What Cholesky and LU share. A team keeps [A B] by rows, in shared memory if IS_STAGED and
 * otherwise in the workspace, and eliminates PANEL columns at a time. Both leave an upper triangle
 * U. Rows and columns are padded to whole tiles, with numbers that reach no result. */
#pragma once

#include "cuda/medium/copies.cuh"

constexpr int WARPS = TEAM / WARP, TILE_ROWS = sizeof(scalar) > 8 ? 4 : 8, TILE_COLS = LW_TILE_COLS;

/* Neighbours in memory, as a thread holds them. */
template <int length> struct alignas(LW_PACKET_BYTES) run {
    scalar entries[length];

    scalar &operator[](int k) { return entries[k]; }
    static run &at(scalar *first) { return *(run *)first; }
};

using line = run<PANEL>;

inline matrix matrix_of(const lw_stack &a, int64_t f) {
    constexpr int size = sizeof(scalar);
    return make_matrix((scalar *)column_of(a, f, 0), a.rows, a.cols, a.row_stride / size,
                       a.col_stride / size);
}

/* Whether math::screen would leave a matrix with this sum of squares as it is. */
inline bool is_ordinary_sum(real squares) {
    return squares > math::by_precision(0x1p-40, 0x1p-400) &&
           squares < math::two_to(2 * math::SQUARING_CEILING);
}

/* x / pivot for a pivot of any size, with no branch: the hardware's division takes a slow one for a
 * zero. The correction makes x / x exactly 1, so that equal rows cancel. */
inline scalar quotient(scalar x, scalar pivot) {
    real unit = math::two_to(math::clamp_exponent(-math::exponent_of(math::largest_part(pivot))));
    pivot = times(pivot, unit), x = times(x, unit);
    scalar per_pivot = reciprocal(pivot), estimate = x * per_pivot;
    return mul_add(mul_sub(estimate, pivot, x), per_pivot, estimate);
}

struct elimination {
    const lw_system &given;
    int64_t f;
    int n;
    matrix lower;   /* in shared memory: row k has the panel's column k */
    matrix copies;  /* of its rows of U, there too, unless W itself is */
    matrix w, a, b; /* the first is the other two side by side */
    real *reals, *column_factors;
    scalar *work;
    bool has_scaled_b = false;

    elimination(const lw_system &given, int64_t f, room &shared, int extra_cols)
        : given(given), f(f), n(given.a.rows) {
        int rows = SOLVES ? round_up(n, PANEL) : 0, cols = IS_STAGED ? 0 : given.upper_cols;
        lower = make_matrix(shared.take<scalar>(PANEL * rows), PANEL, rows, rows, 1);
        copies = make_matrix(shared.take<scalar>(PANEL * cols), PANEL, cols, cols, 1);
        room workspace = {IS_STAGED ? nullptr : column_of(given.work, f, 0)};
        room &home = IS_STAGED ? shared : workspace;
        int start_of_b = round_up(n, TILE_COLS);
        w = make_matrix(home.take<scalar>(round_up(n, TILE_ROWS) * given.step), n,
                        start_of_b + extra_cols, given.step, 1);
        a = math::block(w, 0, 0, n, n), b = math::corner(w, 0, start_of_b);
        reals = home.take<real>(n), column_factors = home.take<real>(extra_cols);
        work = (scalar *)home.take<real>(4 * n);
    }

    int start_of_b() const { return w.cols - b.cols; }

    /* The panel's rows of U, in shared memory, of which the columns from `left` on are there. */
    matrix upper(int first, int left) const {
        return IS_STAGED ? math::corner(w, first, 0) : math::corner(copies, 0, -left);
    }

    /* Takes the right-hand sides, and notes whether their scale needs care. */
    void load_b(bool must_scale) {
        matrix from = matrix_of(given.b, f);
        real limit = math::two_to(MAX_EXPONENT / 2);
        visit_rows<WHOLE>(
            n, b.cols, lies_down_columns(from), [&](int i, int j) { return AT(from, i, j); },
            [&](int i, int j, scalar entry) {
                must_scale |=
                    (size_of(entry) > limit) | (!is_zero(entry) & (size_of(entry) * limit < 1));
                AT(b, i, j) = math::conjugate_if(given.b.conjugated, entry);
            });
        has_scaled_b = team_any(must_scale);
    }

    /* A row of the panel. What lies past the end of W's row is the start of another. */
    line load_row(int row, int first) const { return line::at(&AT(w, row, first)); }

    void publish_row(line &x, int row) const {
        TILE (k, PANEL)
            AT(lower, k, row) = x[k];
    }

    /* The panel's rows of a column. Those past the last repeat it. */
    line load_column(int first, int col) const {
        line x;
        TILE (k, PANEL)
            x[k] = AT(w, min(first + k, n - 1), col);
        return x;
    }

    void store_column(line &x, int first, int col, int left) const {
        TILE (k, PANEL) {
            if (first + k < n) AT(w, first + k, col) = x[k];
            if (!IS_STAGED && col >= left) AT(upper(first, left), k, col) = x[k];
        }
    }

    /* Divides x by the panel's triangle, and stores it. */
    template <bool is_upper, bool is_unit>
    void solve_column(line x, int first, int col, int left) const {
        TILE (step, PANEL) {
            int k = is_upper ? PANEL - 1 - step : step;
            line column = line::at(&AT(lower, k, first));
            if (!is_unit) x[k] = math::pick(first + k < n, quotient(x[k], column[k]), zero());
            TILE (i, PANEL)
                if (is_upper ? i < k : i > k) x[i] = mul_sub(column[i], x[k], x[i]);
        }
        store_column(x, first, col, left);
    }

    /* A Cholesky factor that solves nothing needs no `lower`, which is the conjugate of u. */
    void update_tile(matrix u, int depth, int row, int col) const {
        run<TILE_COLS> tile[TILE_ROWS];
        TILE (i, TILE_ROWS)
            tile[i] = run<TILE_COLS>::at(&AT(w, row + i, col));
#pragma unroll 4
        for (int k = 0; k < depth; k++) {
            run<TILE_ROWS> down = run<TILE_ROWS>::at(SOLVES ? &AT(lower, k, row) : &AT(u, k, row));
            run<TILE_COLS> along = run<TILE_COLS>::at(&AT(u, k, col));
            TILE (i, TILE_ROWS)
                TILE (j, TILE_COLS)
                    tile[i][j] =
                        mul_sub(math::conjugate_if(!SOLVES, down[i]), along[j], tile[i][j]);
        }
        TILE (i, TILE_ROWS)
            run<TILE_COLS>::at(&AT(w, row + i, col)) = tile[i];
    }

    /* Subtracts the panel's product in rows [top, bottom) and columns [left, right). A triangle
     * starts on the diagonal. */
    template <bool is_triangle = false>
    void update(int first, int depth, int top, int bottom, int left, int right) const {
        team_sync();
        /* A triangle's strips are taken in pairs from both ends, which are all as long. */
        constexpr int SHRINKING = is_triangle ? TILE_ROWS / TILE_COLS : 0;
        int strips = ceil_div(max(bottom - top, 0), TILE_ROWS),
            longest = ceil_div(right - left, TILE_COLS);
        int length = is_triangle ? 2 * longest - (strips - 1) * SHRINKING : longest;
        EACH (i, 0, strips * length >> is_triangle) {
            int strip = unsigned(i) / length, tile = i - strip * length;
            if (int first_length = longest - strip * SHRINKING; is_triangle && tile >= first_length)
                strip = strips - 1 - strip, tile -= first_length;
            update_tile(upper(first, left), depth, top + strip * TILE_ROWS,
                        left + (strip * SHRINKING + tile) * TILE_COLS);
        }
        team_sync();
    }

    /* For a column or two, a thread keeps a row. The warp that has the panel solves for it. */
    template <int cols> void solve_upper_in_registers(scalar (&x)[cols]) const {
        int own = team_rank(), read = min(own, n - 1), top = own & -WARP;
        scalar pivot = AT(a, read, read);
        LW_KEEP_ROLLED
        for (int first = (n - 1) / PANEL * PANEL; first >= 0; first -= PANEL) {
            line row = top <= first ? load_row(read, first) : line{};
            if (top == (first & -WARP)) {
                TILE (step, PANEL) {
                    int k = PANEL - 1 - step;
                    TILE (j, cols) {
                        scalar known = broadcast(quotient(x[j], pivot), first + k - top);
                        if (own <= first + k && first + k < n)
                            x[j] = own == first + k ? known : mul_sub(row[k], known, x[j]);
                    }
                }
                TILE (j, cols)
                    if (unsigned(own - first) < PANEL) AT(lower, j, own) = x[j];
            }
            team_sync();
            if (top + WARP > first) continue;
            TILE (j, cols) {
                line known = line::at(&AT(lower, j, first));
                TILE (k, PANEL)
                    if (first + k < n) x[j] = mul_sub(row[k], known[k], x[j]);
            }
        }
    }

    void solve_upper_by_panels() const {
        LW_KEEP_ROLLED
        for (int first = (n - 1) / PANEL * PANEL; first >= 0; first -= PANEL) {
            if (team_rank() < min(first + PANEL, n)) {
                line x = load_row(team_rank(), first);
                TILE (k, PANEL)
                    x[k] = math::pick(first + k < n, x[k], zero());
                publish_row(x, team_rank());
            }
            team_sync();
            EACH (col, start_of_b(), w.cols)
                solve_column<true, false>(load_column(first, col), first, col, start_of_b());
            update(first, min(n - first, PANEL), 0, first, start_of_b(), w.cols);
        }
    }

    /* B = U^-1 B. Returns whether the probe of hidden.h, if wanted, is huge in this thread's row.
     */
    template <bool probes> bool solve_upper() const {
        constexpr bool has_one = SOLVES == LW_ONE_COLUMN;
        if constexpr (!has_one) solve_upper_by_panels();
        if constexpr (has_one || probes) {
            int own = min(team_rank(), n - 1);
            scalar x[has_one + probes], &probe = x[has_one && probes];
            probe = math::irregular(own);
            if (has_one) x[0] = AT(b, own, 0);
            solve_upper_in_registers(x);
            if (has_one && team_rank() < n) AT(b, own, 0) = x[0];
            team_sync();
            return team_rank() < n && math::has_grown(probe * AT(a, own, own));
        }
        return false;
    }

    /* Stores entry_of(i, j) in the result, or NaN for a matrix that failed. */
    template <class Entry> matrix store(int info, bool lies_transposed, Entry entry_of) const {
        matrix x = matrix_of(given.x, f);
        copy_entries(x, lies_transposed, [&](int i, int j) {
            scalar entry = math::conjugate_if(given.x.conjugated, entry_of(i, j));
            return math::pick(info, void_scalar(), entry);
        });
        if (team_leads()) put_info(given.info, f, info);
        return x;
    }

    void store_solution(int info, int shift) const {
        if (has_scaled_b) math::unscale_columns(b, column_factors, math::two_to(shift));
        store(info, false, [&](int i, int j) { return AT(b, i, j); });
    }
};
