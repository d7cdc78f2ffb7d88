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

/* Solves again, for a smaller right-hand side, where x has overflowed. Returns the shift. */
static int restart(ob_work *work, const ob_refiner *refiner, ob_block x, ob_block b) {
    ob_range lower = {OB_BELOW_ALL_EXPONENTS, ob_wide_range(x.dtype).high / 4};
    if (ob_find_shift(x, lower) != OB_NOT_FINITE) return 0;
    int shift = ob_find_shift(b, lower);
    if (shift == OB_NOT_FINITE || shift == 0) return 0;
    ob_shift(b, shift);
    ob_copy(x, b);
    refiner->solve(work, x);
    return shift;
}

/* Takes each system halfway to overflow, and adds that to its shift. */
static void lift(ob_block x, ob_block b, int *shifts) {
    double halfway = ldexp(1, ob_wide_range(x.dtype).high / 2);
    for (int64_t j = 0; j < x.cols; j++) {
        ob_block solution = ob_columns(x, j, 1), side = ob_columns(b, j, 1);
        double peak = fmax(ob_find_span(solution).largest, ob_find_span(side).largest);
        int shift = peak > 0 && peak < halfway ? ilogb(halfway) - ilogb(peak) : 0;
        ob_shift(solution, shift);
        ob_shift(side, shift);
        shifts[j] += shift;
    }
}

int ob_solve_and_refine(ob_work *work, const ob_refiner *refiner, ob_block b) {
    if (!work->is_balanced) return refiner->solve(work, b);
    ob_refinement r = work->refinement;
    for (int64_t first = 0; first < b.cols; first += STRIP_COLS) {
        ob_block given = ob_columns(b, first, lw_min(STRIP_COLS, b.cols - first));
        r.x.cols = r.sizes.cols = r.residual.cols = r.terms.cols = given.cols;
        ob_copy(r.x, given);
        refiner->solve(work, r.x);
        int shifts[STRIP_COLS];
        for (int64_t j = 0; j < given.cols; j++)
            shifts[j] = restart(work, refiner, ob_columns(r.x, j, 1), ob_columns(given, j, 1));
        for (int step = 0; step < LW_MOST_CORRECTIONS; step++) {
            lift(r.x, given, shifts);
            find_residual(work, refiner, &r, given);
            if (!keep_large_residuals(&r)) break;
            refiner->solve(work, r.residual);
            correct(work, &r);
        }
        for (int64_t j = 0; j < given.cols; j++)
            ob_shift(ob_columns(r.x, j, 1), -shifts[j]);
        ob_copy(given, r.x);
    }
    return 0;
}
