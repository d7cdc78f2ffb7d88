#include "refinement.h"

enum { STRIP_COLS = 64 };

void ob_take_refinement(ob_work *work, lw_arena *arena, int64_t cols, int64_t diagonals) {
    ob_refinement *r = &work->refinement;
    r->strip = ob_take(arena, work->dtype, lw_min(work->n, diagonals + STRIP_COLS),
                       lw_min(work->n, STRIP_COLS));
    r->tolerance = lw_epsilon(work->dtype) * LW_SMALL_RESIDUAL(diagonals);
    ob_block *panels[] = {&r->x, &r->sizes, &r->residual, &r->terms};
    for (size_t i = 0; i < sizeof panels / sizeof *panels; i++)
        *panels[i] = ob_take(arena, work->dtype, work->n, lw_min(cols, STRIP_COLS));
}

static void copy_sizes(const ob_work *work, ob_block to, ob_block from) {
    ob_copy(to, from);
    work->arithmetic->take_sizes(to);
}

/* Finds b - A x, and the sum of the sizes of its terms. */
static void find_residual(const ob_work *work, const ob_refiner *refiner, const ob_refinement *r,
                          ob_block b) {
    ob_copy(r->residual, b);
    copy_sizes(work, r->terms, b);
    copy_sizes(work, r->sizes, r->x);
    for (int64_t first = 0, top; first < work->n; first += STRIP_COLS) {
        ob_block room = ob_columns(r->strip, 0, lw_min(STRIP_COLS, work->n - first));
        ob_block a = refiner->load_strip(work, room, first, &top);
        ob_shift(a, work->shift);
        work->arithmetic->scale_rows(a, ob_at(work->e, top, 0));
        ob_multiply(ob_minus_one, a, ob_part(r->x, first, 0, a.cols, b.cols), ob_one,
                    ob_part(r->residual, top, 0, a.rows, b.cols));
        work->arithmetic->take_sizes(a);
        ob_multiply(ob_one, a, ob_part(r->sizes, first, 0, a.cols, b.cols), ob_one,
                    ob_part(r->terms, top, 0, a.rows, b.cols));
    }
}

/* Clears the entries of the residuals that are small. Returns whether any is left. */
static bool keep_large_residuals(const ob_refinement *r) {
    double least = ldexp(1, ob_wide_range(r->x.dtype).low);
    bool has_large = false;
    for (int64_t j = 0; j < r->x.cols; j++) {
        for (int64_t i = 0; i < r->x.rows; i++) {
            if (ob_size_at(r->residual, i, j) > r->tolerance * (ob_size_at(r->terms, i, j) + least))
                has_large = true;
            else
                ob_set(r->residual, i, j, ob_zero);
        }
    }
    return has_large;
}

/* Adds the corrections that have taken the residuals' place, unless they have overflowed. */
static void correct(const ob_work *work, const ob_refinement *r) {
    work->arithmetic->add(r->residual, r->x);
    for (int64_t j = 0; j < r->x.cols; j++)
        for (int64_t i = 0; i < r->x.rows; i++)
            if (isfinite(ob_size_at(r->residual, i, j)))
                ob_set(r->x, i, j, ob_get(r->residual, i, j));
}

int ob_solve_and_refine(ob_work *work, const ob_refiner *refiner, ob_block b) {
    if (!work->is_balanced) return refiner->solve(work, b);
    ob_refinement r = work->refinement;
    for (int64_t first = 0; first < b.cols; first += STRIP_COLS) {
        ob_block given = ob_columns(b, first, lw_min(STRIP_COLS, b.cols - first));
        r.x.cols = r.sizes.cols = r.residual.cols = r.terms.cols = given.cols;
        ob_copy(r.x, given);
        refiner->solve(work, r.x);
        for (int step = 0; step < LW_MOST_CORRECTIONS; step++) {
            find_residual(work, refiner, &r, given);
            if (!keep_large_residuals(&r)) break;
            refiner->solve(work, r.residual);
            correct(work, &r);
        }
        ob_copy(given, r.x);
    }
    return 0;
}
