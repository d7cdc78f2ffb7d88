/* P A = L U, and from it the solution for some right-hand sides, or with INVERTS the inverse. */
#include "panels.cuh"

/* Orders rows by the leading bits of an entry's size, and then by position. So one maximum finds a
 * pivot that is the largest to within 1%, and these pivots are never shown to the caller. */
constexpr unsigned POSITIONS = 1023;

inline unsigned key_of(scalar entry, int position) {
    real size = size_of(entry);
    bool is_tiny = size < math::two_to(math::MIN_EXPONENT + 16);
    if (is_tiny) size *= math::two_to(2 * DIGITS);
    unsigned bits = IS_DOUBLE ? __double2hiint(size) : __float_as_int(size);
    return (bits >> (is_tiny ? 3 : 0) | POSITIONS) - position;
}

inline unsigned largest_in_warp(unsigned key) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, key);
#else
    return warp::largest(key);
#endif
}

/* The best pivot among one warp's rows, and that row. */
struct offer {
    line row;
    alignas(LW_PACKET_BYTES) unsigned key;
};

/* What a team keeps of the exchanges of rows. */
struct exchanges {
    offer *offers;  /* two for each warp, used by turns */
    int *pivots;    /* as in LAPACK, but from 0 */
    int *origins;   /* of the rows, in the caller's matrix */
    int *sources;   /* of the rows that the last panel brought to its top */
    int *displaced; /* where those that were there went */
};

/* The operands of kernels/refinement.h. */
struct given_system {
    matrix of_a, of_b;
    bool conjugates_a, conjugates_b;

    scalar a(int i, int j) const { return math::conjugate_if(conjugates_a, AT(of_a, i, j)); }
    scalar b(int i, int j) const { return math::conjugate_if(conjugates_b, AT(of_b, i, j)); }
};

/* Returns the sum of squares, or NaN if the rows may need balancing. */
inline real load_a(const elimination &e) {
    matrix from = matrix_of(e.given.a, e.f);
    real row = 0, squares = 0, least_row = math::infinity();
    visit_rows<WHOLE>(
        e.n, e.n, lies_down_columns(from),
        [&](int i, int j) { return math::given_entry(given_system{from}, OPTIONS, i, j); },
        [&](int i, int j, scalar entry) {
            row = math::add_square(entry, row);
            AT(e.a, i, j) = math::conjugate_if(e.given.a.conjugated, entry);
        },
        [&](int i, int lanes) {
            squares += row;
            for (int distance = lanes / 2; distance > 0; distance /= 2)
                row += __shfl_xor_sync(ALL_LANES, row, distance);
            if (i < e.n) least_row = fmin(least_row, row);
            row = 0;
        });
    team_sync();
    squares = team_sum(squares);
    return math::has_like_rows(e.n, squares, least_row, LW_LIKE_ROWS) ? squares : not_a_number();
}

__noinline__ math::screening screen_and_balance(matrix a, real *factors, scalar *work) {
    math::slots s = {};
    s.a = a, s.reals = factors, s.work = work;
    return math::screen_and_balance(&s);
}

/* Rows of L are exchanged only here, and always if it `grows`, since the solve has no need. */
__noinline__ int find_singular_pivot(matrix a, const int *pivots, scalar *work, bool grows) {
    int first_zero = NOWHERE;
    EACH (k, 0, a.rows)
        if (is_zero(AT(a, k, k))) first_zero = min(first_zero, k + 1);
    first_zero = across<math::Team>::smallest(first_zero);
    if (first_zero != NOWHERE) return first_zero;
    if (!grows && !math::smallest_pivot(a, math::suspect_ratio())) return 0;
    team_sync();
    EACH (col, 0, a.cols)
        FOR (k, round_up(col + 1, PANEL), a.rows)
            math::exchange(true, &AT(a, k, col), &AT(a, pivots[k], col));
    team_sync();
    return math::examine_factors(LW_LU_FACTORS, a, work, grows);
}

/* Takes the rows' factors and the scaling out of B, and refines it. L must have had its rows
 * exchanged. */
__noinline__ void finish_balanced(const lw_system &system, matrix a, matrix b, exchanges rows,
                                  real *reals, const real *column_factors, scalar *work,
                                  int shift) {
    real scale = math::two_to(shift);
    if (INVERTS) {
        FOR_DOWN (k, 0, a.rows)
            math::swap_rows(math::transposed(b), k, rows.pivots[k], 0);
        math::scale_rows(math::transposed(b), reals);
        math::scale_all(b, shift);
    } else {
        math::unscale_columns(b, column_factors, scale);
    }
    EACH (k, 0, a.rows)
        rows.pivots[k]++, rows.origins[k] = k;
    team_sync();
    math::slots s = {OPTIONS, a};
    (INVERTS ? s.u : s.b) = b;
    s.piv = rows.pivots, s.reals = reals, s.scale = &scale, s.work = work;
    math::refine(&s,
                 given_system{matrix_of(system.a, blockIdx.x), matrix_of(system.b, blockIdx.x),
                              system.a.conjugated, system.b.conjugated},
                 false);
}

/* A thread's row of the panel. It stays with the thread, which follows the position that exchanges
 * would have given it. */
struct panel_row {
    line x; /* moves down a place at each step, so that the steps can be a loop */
    int own, position;

    /* Takes steps until `last`, on the first `length` entries. */
    template <int length>
    void eliminate(const elimination &e, const exchanges &rows, int first, int step, int last) {
        int warps = ceil_div(e.n - first, WARP), own_warp = team_rank() / WARP;
        ROLLED (k, step, last) {
            offer *offers = rows.offers + (k & 1) * WARPS;
            bool is_waiting = own < e.n && position >= first + k;
            unsigned key = is_waiting ? key_of(x[0], position) : 0, best = largest_in_warp(key);
            if (key == best && is_waiting)
                run<length>::at(&offers[own_warp].row[0]) = run<length>::at(&x[0]);
            if (WARPS > 1 && lane_index() == 0) offers[own_warp].key = best;
            team_sync();
            if (own_warp >= warps) continue;
            if (WARPS > 1) {
                unsigned offered = offers[lane_index() % WARPS].key;
                best = largest_in_warp(offered);
                offers += __ffs(__ballot_sync(ALL_LANES, offered == best)) - 1;
            }
            int chosen = ~best & POSITIONS;
            run<length> top = run<length>::at(&offers->row[0]);
            if (key == best) rows.pivots[first + k] = chosen;

            /* Below a zero pivot there are only zeros, which must stay so. */
            bool is_below = is_waiting && key != best && !is_zero(top[0]);
            scalar multiplier = math::pick(is_below, quotient(x[0], top[0]), zero());
            if (own < e.n) AT(e.lower, k, own) = math::pick(is_below, multiplier, x[0]);
            TILE (j, length - 1)
                x[j] = mul_sub(multiplier, top[j + 1], x[j + 1]);
            position = key == best ? first + k : position == first + k ? chosen : position;
        }
    }
};

inline void factor_panel(const elimination &e, const exchanges &rows, int first, int width) {
    int own = first + team_rank(), read = min(own, e.n - 1), origin = rows.origins[read];
    panel_row row = {own < e.n ? e.load_row(own, first) : line{}, own, own};
    row.eliminate<PANEL>(e, rows, first, 0, min(width, PANEL / 2));
    row.eliminate<PANEL / 2>(e, rows, first, PANEL / 2, width);

    line x;
    TILE (k, PANEL)
        if (own < e.n) x[k] = AT(e.lower, k, own);
    team_sync();
    int position = row.position;
    if (own < e.n) {
        e.publish_row(x, position);
        TILE (i, PANEL / packet::length)
            if (i * packet::length < width)
                packet::at(&AT(e.w, position, first + i * packet::length)) =
                    packet::at(&x[i * packet::length]);
        rows.origins[position] = origin;
        if (position < first + width) rows.sources[position - first] = own;
        if (own < first + width) rows.displaced[own - first] = position;
        if (INVERTS && position < first + width) AT(e.b, own, position) = one();
    } else if (team_rank() < PANEL) {
        rows.sources[team_rank()] = rows.displaced[team_rank()] = 0;
    }
    team_sync();
}

/* Brings the panel's exchanges to a column, and solves for its rows of U there. */
inline void finish_column(const elimination &e, const exchanges &rows, int first, int col,
                          int left) {
    line x, leaving = e.load_column(first, col);
    TILE (k, PANEL)
        x[k] = AT(e.w, rows.sources[k], col);
    TILE (k, PANEL)
        if (rows.displaced[k] >= first + PANEL) AT(e.w, rows.displaced[k], col) = leaving[k];
    e.solve_column<false, true>(x, first, col, left);
}

/* B becomes L^-1 P B. For an inverse it becomes L^-1, whose columns past the panel are still zero.
 */
inline void factor(const elimination &e, const exchanges &rows) {
    EACH (i, 0, e.n)
        rows.origins[i] = i;
    team_sync();
    LW_KEEP_ROLLED
    for (int first = 0; first < e.n; first += PANEL) {
        int width = min(e.n - first, PANEL), end = first + width;
        int left = min(first + PANEL, e.start_of_b()),
            right = INVERTS ? e.start_of_b() + end : e.w.cols;
        factor_panel(e, rows, first, width);
        EACH (col, left, right)
            finish_column(e, rows, first, col, left);
        e.update(first, PANEL, end, e.n, left, right);
    }
}

/* The columns of U^-1 L^-1 serve as probes. Returns whether one of this thread's is huge. */
inline bool has_huge_inverse(const elimination &e) {
    bool is_huge = false;
    EACH (j, 0, e.n)
        INNER (i, 0, e.n)
            is_huge |= math::has_grown(AT(e.b, i, j) * AT(e.a, i, i));
    return is_huge;
}

/* Column k of U^-1 L^-1 is the inverse's column for the row that became pivot k. */
inline void store_inverse(const elimination &e, const exchanges &rows, int info, int shift) {
    int *steps = rows.pivots;
    EACH (k, 0, e.n)
        steps[info ? k : rows.origins[k]] = k;
    team_sync();
    matrix x = e.store(info, false, [&](int i, int j) { return AT(e.b, i, steps[j]); });
    math::scale_all(x, shift);
}

TEAM_KERNEL(solve_by_lu, lw_system, given) {
    int n = given.a.rows;
    room shared = shared_room(0);
    exchanges rows = {shared.take<offer>(2 * WARPS), shared.take<int>(n), shared.take<int>(n),
                      shared.take<int>(PANEL), shared.take<int>(PANEL)};
    elimination e(given, blockIdx.x, shared, given.x.cols);
    math::screening screened = {};
    screened.squares = load_a(e);
    if (!is_ordinary_sum(screened.squares)) screened = screen_and_balance(e.a, e.reals, e.work);
    if (INVERTS) {
        copy_entries(e.b, false, [](int, int) { return zero(); });
    } else {
        e.load_b(screened.shift || screened.is_balanced);
        if (e.has_scaled_b)
            math::scale_rows_and_columns(e.b, screened.is_balanced ? e.reals : nullptr,
                                         e.column_factors);
    }

    int info = math::info_after(screened, 0);
    real limit = math::suspect_ratio() * math::suspect_ratio() * screened.squares;
    int own = min(team_rank(), n - 1);
    if (!info) {
        factor(e, rows);
        bool grows = team_any(e.solve_upper<!INVERTS>() || (INVERTS && has_huge_inverse(e)));
        if (grows || screened.is_balanced || team_any(!(square(AT(e.a, own, own)) > limit)))
            info = find_singular_pivot(e.a, rows.pivots, e.work, grows || screened.is_balanced);
        if (screened.is_balanced && !info) {
            finish_balanced(given, e.a, e.b, rows, e.reals, e.column_factors, e.work,
                            screened.shift);
            screened.shift = 0, e.has_scaled_b = false;
        }
    }
    team_sync();
    if (INVERTS)
        store_inverse(e, rows, info, screened.shift);
    else
        e.store_solution(info, screened.shift);
}
