#pragma once

#include "cuda/medium/team.cuh"

/* Puts one of a matrix's values in its place: eigenvalues ascend, and singular values descend. */
inline void store_value(const lw_dividing &given, int64_t f, lw_findings found, int own,
                        const real *values) {
    int n = given.from.n, rank = 0;
    real value = values[own];
    INNER (i, 0, n)
        rank +=
            (IS_SVD ? values[i] > value : values[i] < value) | ((values[i] == value) & (i < own));
    if (given.sides) given.order[f * n + rank] = own;
    if (int place = rank - given.first; place >= 0 && place < given.values.rows)
        put(given.values, column_of(given.values, f, 0), place,
            found.info ? not_a_number() : math::times_power_of_two(value, -found.shift));
    if (own > 0) return;
    put_info(given.info, f, found.info);
    if (given.failures && !given.failures[f]) given.failures[f] = found.info;
}
