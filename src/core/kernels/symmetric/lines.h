/* A symmetric matrix that is held as its lower triangle. Its line k is row k as far as the
 * diagonal, and column k from there on. */

LW_INLINE bool is_hermitian_under(int options) { return !(options & LW_OPTION_SYMMETRIC); }

LW_INLINE scalar *stored_at(matrix a, extent i, extent j) {
    return i < j ? &AT(a, j, i) : &AT(a, i, j);
}

/* Entry i of a line that each lane chooses, from `first` on. */
LW_INLINE scalar stored_in_line(matrix a, extent i, integer line, extent first) {
    scalar x = *stored_at(a, i, IN_REGISTERS ? first : lane_of(line, 0));
    FOR (j, first + 1, IN_REGISTERS ? a.rows : 0)
        x = pick(line == splat_integer(j), *stored_at(a, i, j), x);
    TILE (lane, IN_REGISTERS ? 0 : LANES)
        if (lane > 0) x = pick(only_lane(lane), *stored_at(a, i, lane_of(line, lane)), x);
    return x;
}

LW_INLINE void trade_entries(matrix a, extent i, extent k, integer line, mask conjugates) {
    scalar own = *stored_at(a, i, k), taken = stored_in_line(a, i, line, k);
    if (LW_COMPLEX) own = pick(conjugates, conjugate(own), own);
    if (LW_COMPLEX && i != k) taken = pick(conjugates, conjugate(taken), taken);
    FOR (j, k + 1, IN_REGISTERS ? a.rows : 0)
        *stored_at(a, i, j) = pick(line == splat_integer(j), own, *stored_at(a, i, j));
    TILE (lane, IN_REGISTERS ? 0 : LANES)
        set_lane(stored_at(a, i, lane_of(line, lane)), lane, own);
    *stored_at(a, i, k) = taken;
}

/* Swaps row and column k with those that each lane chooses, from k on. Entry k is traded twice,
 * which takes each diagonal entry round the corner where the lines cross. */
LW_FUNCTION void swap_lines(matrix a, extent k, integer line, bool is_hermitian) {
    integer conjugated_before = is_hermitian ? line : splat_integer(0);
    if (team_leads()) trade_entries(a, k, k, line, line < 0);
    team_sync();
    EACH (i, 0, a.rows)
        if (i != k)
            trade_entries(a, i, k, line, conjugated_before > splat_integer(i > k ? i : a.rows));
    team_sync();
    if (team_leads()) trade_entries(a, k, k, line, conjugated_before > splat_integer(k));
    team_sync();
}
