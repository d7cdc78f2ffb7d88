/* Cholesky's factor of one ordinary real matrix, with the vector unit running down its columns. As
 * in unguarded.h, any other matrix is left to the general kernel. */
#pragma once

#include "ports.h"
#include "unguarded.h"

LW_INLINE quad *quad_at(matrix l, extent i, extent j) { return (quad *)&AT(l, i, j); }
LW_INLINE quad splat_quad(number x) { return x - (quad){0}; }

/* Takes the columns before k from `quads` x 4 rows of the next four. */
LW_INLINE void subtract_earlier_columns(matrix l, extent row, extent k, int quads) {
    quad sums[2][4];
    TILE (i, quads)
        TILE (j, 4)
            sums[i][j] = *quad_at(l, row + 4 * i, k + j);
    for (extent p = 0; p < k; p++)
        TILE (j, 4)
            TILE (i, quads)
                sums[i][j] = QUAD(fnmadd)(*quad_at(l, row + 4 * i, p), splat_quad(AT(l, k + j, p)),
                                          sums[i][j]);
    TILE (i, quads)
        TILE (j, 4)
            *quad_at(l, row + 4 * i, k + j) = sums[i][j];
}

LW_INLINE bool factor_four_columns(matrix l, extent k) {
    extent row = k;
    for (; row + 8 <= l.rows; row += 8)
        subtract_earlier_columns(l, row, k, 2);
    if (row < l.rows) subtract_earlier_columns(l, row, k, 1);

    real entries[16];
    matrix top = make_matrix(entries, 4, 4, 4, 1);
    TILE (i, 4)
        TILE (j, i + 1)
            AT(top, i, j) = AT(l, k + i, k + j);
    bool is_sound = factor_definite(top, true);
    quad inverses[4];
    TILE (i, 4) {
        TILE (j, i + 1)
            AT(l, k + i, k + j) = AT(top, i, j);
        inverses[i] = splat_quad(1 / AT(top, i, i));
    }

    for (row = k + 4; row < l.rows; row += 4) {
        quad x[4];
        TILE (j, 4) {
            x[j] = *quad_at(l, row, k + j);
            TILE (p, j)
                x[j] = QUAD(fnmadd)(x[p], splat_quad(AT(top, j, p)), x[j]);
            *quad_at(l, row, k + j) = x[j] *= inverses[j];
        }
    }
    return is_sound;
}

LW_INLINE number *entry_of(const lw_port *port, extent i, extent j) {
    return (number *)(port->data + i * port->row_stride + j * port->col_stride);
}

/* l is column-major, and the identity pads it to a multiple of four. */
static bool factor_lone(lw_port a, extent n, real *room, extent size) {
    matrix l = make_matrix(room, size, size, 1, size);
    for (extent j = 0; j < size; j++) {
        *quad_at(l, j & ~3, j) = *quad_at(l, size - 4, j) = splat_quad(0);
        AT(l, j, j) = 1;
        for (extent i = j; i < n; i++)
            AT(l, i, j) = *entry_of(&a, i, j);
    }
    bool is_sound = true;
    for (extent k = 0; k < size; k += 4)
        is_sound &= factor_four_columns(l, k);
    for (extent j = 0; j < n; j++)
        is_sound &= beyond_suspicion(AT(l, j, j) * AT(l, j, j), *entry_of(&a, j, j)) > 0;
    return is_sound;
}

LW_INLINE void finish_lone_potrf(const lw_problem *problem, const lw_ports *ports, matrix l) {
    (void)problem;
    lw_port c = ports->results[LW_SLOT_A];
    for (extent i = 0; i < l.rows; i++) {
        for (extent j = 0; j < i; j++) {
            *entry_of(&c, i, j) = AT(l, i, j);
            *entry_of(&c, j, i) = 0;
        }
        *entry_of(&c, i, i) = AT(l, i, i);
    }
}

LW_INLINE void finish_lone_posv(const lw_problem *problem, const lw_ports *ports, matrix l) {
    real b[l.rows], column_scale, scale = 1;
    slots s = {.a = l, .b = make_matrix(b, l.rows, 1, 1, 1), .e = &column_scale, .scale = &scale};
    finish_posv(ports, 0, s, problem->sizes.nrhs);
}

#define DEFINE_LONE_CHOLESKY(ID, name)                                                             \
    DEFINE_PORTED(general_##name, ID, name, (int)problem->sizes.n)                                 \
    static bool lone_##name(const lw_problem *problem, const lw_ports *ports, int64_t begin,       \
                            int64_t end) {                                                         \
        extent n = problem->sizes.n, size = (n + 3) & ~3;                                          \
        _Alignas(sizeof(quad)) real room[size * size];                                             \
        if (!lw_takes(LW_FAST_DOWN_COLUMNS) ||                                                     \
            !factor_lone(ports->inputs[LW_SLOT_A], n, room, size))                                 \
            return general_##name(problem, ports, begin, end);                                     \
        finish_lone_##name(problem, ports, make_matrix(room, n, n, 1, size));                      \
        *info_cell(ports, 0) = 0;                                                                  \
        return false;                                                                              \
    }
