/* syevx and syevr trust bisection to find as many values as were asked for, and write out of bounds
 * when it does not. Here it has room for all, and what comes of it is checked. */
#include "few_pairs.h"

#include <math.h>

/* Rows of the matrix for each pair, or each value alone, from which this wins. */
enum { ROWS_FOR_A_PAIR = 16, ROWS_FOR_A_VALUE = 32 };

static int64_t wanted_count(const ob_work *work) {
    return lw_result(work->problem, LW_SLOT_D)->rows;
}

static bool are_few(const ob_work *work) {
    return wanted_count(work) * (work->k ? ROWS_FOR_A_PAIR : ROWS_FOR_A_VALUE) <= work->n;
}

void ob_measure_few_pairs(ob_work *work, lw_arena *arena) {
    if (!are_few(work)) return;
    ob_require(&work->real_space_length, 5 * work->n);
    ob_require(&work->integer_space_length, 5 * work->n);
    work->c =
        ob_take(arena, work->real_dtype, wanted_count(work), work->k ? wanted_count(work) : 0);
}

/* Inverse iteration can stall within a cluster, and leave its vectors far from orthogonal. Both
 * errors must be well inside the bound, since the vectors are yet to be transformed. */
static bool are_sound(const ob_work *work, ob_block t, ob_block w, ob_block z) {
    double allowed = 4 * (double)work->n * lw_epsilon(work->dtype), size = ob_find_span(t).largest;
    ob_multiply(ob_one, ob_transposed(z), z, ob_zero, work->c);
    for (int64_t j = 0; j < z.cols; j++) {
        double loss = 0, residual = 0, value = ob_get(w, j, 0).re;
        for (int64_t i = 0; i < z.cols; i++)
            loss += fabs(ob_get(work->c, i, j).re - (i == j));
        for (int64_t i = 0; i < z.rows; i++) {
            double entry = (ob_get(t, i, 0).re - value) * ob_get(z, i, j).re;
            if (i > 0) entry += ob_get(t, i - 1, 1).re * ob_get(z, i - 1, j).re;
            if (i + 1 < z.rows) entry += ob_get(t, i, 1).re * ob_get(z, i + 1, j).re;
            residual += fabs(entry);
        }
        if (!(loss <= allowed && residual <= allowed * size)) return false;
    }
    return true;
}

bool ob_finds_few_pairs(ob_work *work, ob_block t, ob_block z) {
    /* Bisection takes squares. */
    if (!are_few(work) || ob_find_shift(t, ob_narrow_range(work->dtype)) != 0) return false;
    int64_t n = work->n, first = lw_first_wanted(work->problem), count = wanted_count(work);
    void *d = t.data, *e = ob_at(t, 0, 1);
    ob_int found = 0, block_count = 0, *blocks = work->integer_space, *ends = blocks + n;
    lw_scalar zero = ob_zero;
    if (OB_CALL(work->real_dtype, OB_STEBZ, "I", "E", OB_INT(n), &zero, &zero, OB_INT(first + 1),
                OB_INT(first + count), &zero, d, e, &found, &block_count, work->d.data, blocks,
                ends, work->real_space, ends + n) ||
        found != count)
        return false;
    ob_block w = ob_corner(work->d, count, 1);
    if (work->k > 0) {
        /* Vectors come a block at a time, and would have to be sorted. */
        for (int64_t j = 1; j < count; j++)
            if (blocks[j] < blocks[j - 1]) return false;
        z = ob_columns(z, first, count);
        if (OB_CALL(work->real_dtype, OB_STEIN, OB_INT(n), d, e, OB_INT(count), w.data, blocks,
                    ends, OB_MATRIX(z), work->real_space, ends + n, ends + 2 * n) ||
            !are_sound(work, t, w, z))
            return false;
    }
    for (int64_t j = count - 1; j >= 0; j--)
        ob_set(work->d, first + j, 0, ob_get(w, j, 0));
    return true;
}
