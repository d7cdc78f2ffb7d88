/* Ported kernels that try the eliminations of unguarded.h before the general ones. */
#pragma once

#include "ports.h"
#include "unguarded.h"

/* With one lane an exchange of rows is a branch, and the general kernel takes fewer of them. */
LW_INLINE bool suits_unguarded(lw_primitive_id id, const lw_problem *problem) {
    if (id == LW_GESV && LANES == 1) return false;
    return (id == LW_POTRF || (problem->sizes.nrhs == 1 && !problem->options)) &&
           lw_takes(LW_FAST_UNGUARDED);
}

LW_INLINE lw_slot result_slot(lw_primitive_id id) { return id == LW_POTRF ? LW_SLOT_A : LW_SLOT_B; }

/* A system is n x n numbers, and then its right-hand side. */
LW_INLINE matrix matrix_of(real *system, int n) { return make_matrix(system, n, n, n, 1); }
LW_INLINE matrix column_of(real *system, int n) { return make_matrix(system + n * n, n, 1, 1, 1); }

/* Copies what the second stage needs: for a solution, the upper triangle and b, which is row n. */
LW_INLINE void copy_system(lw_primitive_id id, real *to, const real *from, int n) {
    FOR (i, 0, id == LW_POTRF ? n : n + 1)
        FOR (j, 0, n)
            if (id == LW_POTRF || j >= i % n) to[i * n + j] = from[i * n + j];
}

/* Returns the lanes that are sound so far. Checks wait for the second stage where they can, since
 * this one is short of registers. */
LW_INLINE mask start_unguarded(lw_primitive_id id, const lw_ports *ports, int64_t group, int n,
                               real *system) {
    matrix a = matrix_of(system, n), b = column_of(system, n);
    load(ports, LW_SLOT_A, group, 0, a);
    if (id != LW_POTRF) load(ports, LW_SLOT_B, group, 0, b);
    if (id != LW_GESV) return factor_definite(a, id == LW_POTRF);
    eliminate_together(a, b);
    return splat(0) == 0;
}

/* Returns the result, which is part of the system. */
LW_INLINE matrix finish_unguarded(lw_primitive_id id, int n, real *system, mask *is_sound) {
    matrix a = matrix_of(system, n), b = column_of(system, n);
    if (id == LW_POTRF) return a;
    *is_sound =
        is_ordinary_column(b.data, n) & (id == LW_GESV ? has_ordinary_diagonal(a) : *is_sound);
    if (id == LW_GESV)
        solve_upper(a, b, false, false);
    else
        *is_sound &= solve_without_roots(a, b.data);
    return b;
}

/* Field by field, since GCC clears a structure with a slow string instruction. */
LW_INLINE void open_local_port(lw_port *port, void *cells, extent cols) {
    port->data = cells;
    port->is_dense = false;
    port->group_stride = 0;
    port->row_stride = cols * (extent)sizeof(real);
    port->col_stride = sizeof(real);
}

/* Runs the general kernel on one group, for a result in local memory. Returns the info. */
__attribute__((noinline)) static integer redo_group(lw_ported_kernel *general,
                                                    const lw_problem *problem,
                                                    const lw_ports *ports, int64_t group,
                                                    lw_slot slot, matrix result) {
    integer info;
    lw_ports one;
    for (lw_slot input = LW_SLOT_A; input <= slot; input++)
        one.inputs[input] = from_group(ports->inputs[input], group);
    open_local_port(&one.results[slot], result.data, result.cols);
    open_local_port(&one.results[LW_SLOT_INFO], &info, 1);
    general(problem, &one, 1);
    return info;
}

/* Sound lanes keep their own results even when others are redone, so that no result depends on
 * its neighbours. `spare` has room for a result. Returns the info. */
LW_INLINE integer deliver(lw_ported_kernel *general, const lw_problem *problem,
                          const lw_ports *ports, int64_t group, lw_slot slot, matrix result,
                          mask is_sound, real *spare) {
    integer info = splat_integer(0);
    if (__builtin_expect(any(inverted(is_sound)), 0)) {
        matrix redone = make_matrix(spare, result.rows, result.cols, result.cols, 1);
        info =
            pick_integer(is_sound, info, redo_group(general, problem, ports, group, slot, redone));
        FOR (i, 0, result.rows)
            FOR (j, 0, result.cols)
                AT(result, i, j) = pick(is_sound, AT(result, i, j), AT(redone, i, j));
    }
    store(ports, slot, group, 0, result);
    return *info_cell(ports, group) = info;
}

/* clang-format off */
/* Each stage is a long chain of divisions. A processor overlaps those of successive groups only if
 * they come close together, so the smallest systems take each stage in runs. */
#define DEFINE_UNGUARDED(function, ID, name, n)                                                    \
    DEFINE_PORTED(general_##function, ID, name, n)                                                 \
    static bool function(const lw_problem *problem, const lw_ports *ports, int64_t groups) {       \
        if (!suits_unguarded(LW_##ID, problem)) return general_##function(problem, ports, groups); \
        enum { RUN = LANES > 1 && n <= 4 && LW_##ID != LW_POTRF ? 4 : 1, SIZE = n * n + n };       \
        integer failures = splat_integer(0);                                                       \
        for (int64_t first = 0; first < groups; first += RUN) {                                    \
            int64_t count = RUN == 1 ? 1 : lw_min(RUN, groups - first);                            \
            real held[RUN][SIZE], system[SIZE], spare[SIZE];                                       \
            mask was_sound[RUN];                                                                   \
            for (int64_t i = 0; i < count; i++) {                                                  \
                was_sound[i] = start_unguarded(LW_##ID, ports, first + i, n, system);              \
                copy_system(LW_##ID, held[i], system, n);                                          \
            }                                                                                      \
            for (int64_t i = 0; i < count; i++) {                                                  \
                copy_system(LW_##ID, system, held[i], n);                                          \
                mask is_sound = was_sound[i];                                                      \
                matrix result = finish_unguarded(LW_##ID, n, system, &is_sound);                   \
                failures |= deliver(general_##function, problem, ports, first + i,                 \
                                    result_slot(LW_##ID), result, is_sound, spare);                \
            }                                                                                      \
        }                                                                                          \
        return any(failures != 0);                                                                 \
    }
/* clang-format on */
