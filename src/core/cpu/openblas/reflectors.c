#include "reflectors.h"

/* Panels this narrow are factored a column at a time. */
enum { LEAF_COLS = 8 };

static int64_t block_width(int64_t reflectors, int64_t cols) {
    int64_t width = cols <= 48 ? LEAF_COLS : cols <= 160 ? 16 : cols <= 640 ? 32 : 64;
    return lw_max(lw_min(width, reflectors), 1);
}

void ob_take_reflectors(ob_work *work, lw_arena *arena, int64_t cols) {
    int64_t width = block_width(work->p, cols);
    work->reflectors.v = ob_take(arena, work->dtype, work->m, width);
    work->reflectors.t = ob_take(arena, work->dtype, width, width);
    work->reflectors.projection = ob_take(arena, work->dtype, width, cols);
    work->reflectors.update = ob_take(arena, work->dtype, width, cols);
}

/* c -= V T V^H c for the reflectors first to first + count, on the rows that they touch. */
static void apply_block(ob_work *work, ob_block factors, ob_block tau, int64_t first, int64_t count,
                        bool adjoint, ob_block c) {
    if (c.cols == 0) return;
    c = ob_from(c, first, 0);
    ob_block v = ob_corner(work->reflectors.v, c.rows, count);
    ob_block t = ob_corner(work->reflectors.t, count, count);
    ob_block projection = ob_corner(work->reflectors.projection, count, c.cols);
    ob_block update = ob_corner(work->reflectors.update, count, c.cols);

    ob_copy_lower(v, ob_from(factors, first, first));
    for (int64_t i = 0; i < count; i++)
        ob_set(v, i, i, ob_one);
    ob_multiply(ob_one, ob_adjoint(v), v, ob_zero, t);
    work->arithmetic->merge_reflectors(t, ob_at(tau, first, 0));

    ob_multiply(ob_one, ob_adjoint(v), c, ob_zero, projection);
    ob_multiply(ob_one, adjoint ? ob_adjoint(t) : t, projection, ob_zero, update);
    ob_multiply(ob_minus_one, v, update, ob_one, c);
}

static void factor_in_blocks(ob_work *work, ob_block a, ob_block tau, int64_t width) {
    if (a.cols <= LEAF_COLS) {
        OB_CALL(work->dtype, OB_GEQR2, OB_INT(a.rows), OB_INT(a.cols), OB_MATRIX(a), tau.data,
                work->reflectors.update.data);
        return;
    }
    int64_t reflectors = lw_min(a.rows, a.cols);
    for (int64_t j = 0; j < reflectors; j += width) {
        int64_t count = lw_min(width, reflectors - j);
        factor_in_blocks(work, ob_part(a, j, j, a.rows - j, count), ob_from(tau, j, 0),
                         lw_max(width / 2, LEAF_COLS));
        apply_block(work, a, tau, j, count, true, ob_from(a, 0, j + count));
    }
}

void ob_factor_qr(ob_work *work, ob_block a, ob_block tau) {
    factor_in_blocks(work, a, tau, work->reflectors.t.cols);
}

void ob_apply_q(ob_work *work, ob_block factors, ob_block tau, bool adjoint, ob_block c) {
    int64_t width = work->reflectors.t.cols, blocks = lw_ceil_div(tau.rows, width);
    for (int64_t done = 0; done < blocks; done++) {
        int64_t j = (adjoint ? done : blocks - 1 - done) * width;
        apply_block(work, factors, tau, j, lw_min(width, tau.rows - j), adjoint, c);
    }
}

void ob_form_q(ob_work *work, ob_block factors, ob_block tau, ob_block q) {
    /* Going backwards, the columns before a block are still zero in its rows. */
    int64_t width = work->reflectors.t.cols;
    for (int64_t j = (lw_ceil_div(tau.rows, width) - 1) * width; j >= 0; j -= width)
        apply_block(work, factors, tau, j, lw_min(width, tau.rows - j), false, ob_from(q, 0, j));
}
