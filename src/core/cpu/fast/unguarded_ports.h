/* Ported kernels that try the eliminations of unguarded.h before the general ones. */
#pragma once

#include "ports.h"
#include "unguarded.h"

LW_INLINE bool is_definite(lw_primitive_id id) { return id == LW_POTRF || id == LW_POSV; }
LW_INLINE bool solves(lw_primitive_id id) { return id == LW_POSV || id == LW_GESV; }

/* With one lane an exchange of rows is a branch, and the general kernel takes fewer of them. */
LW_INLINE bool suits_unguarded(lw_primitive_id id, const lw_problem *problem) {
    if (LANES == 1 && !is_definite(id)) return false;
    return (!solves(id) ||
            (problem->sizes.nrhs == 1 && !(problem->options & LW_OPTION_NO_PIVOT))) &&
           lw_takes(LW_FAST_UNGUARDED);
}

/* Where only unusual matrices need the general kernel, that of any size will do. */
LW_INLINE lw_ported_kernel *choose_general(lw_primitive_id id, int n, lw_ported_kernel *unrolled) {
    extern const lw_kernels LW_BUILT(kernels);
    return LANES > 1 && n > 4 && !solves(id) && id != LW_INV ? LW_BUILT(kernels).lone[id]
                                                             : unrolled;
}

/* A system is n x n numbers, and then its right-hand sides: for an inverse the identity, and for a
 * determinant the sign of the permutation. */
LW_INLINE matrix matrix_of(real *system, int n) { return make_matrix(system, n, n, n, 1); }

LW_INLINE matrix sides_of(lw_primitive_id id, real *system, int n) {
    int cols = id == LW_INV ? n : 1, rows = id == LW_POTRF ? 0 : id == LW_INV || solves(id) ? n : 1;
    return make_matrix(system + n * n, rows, cols, cols, 1);
}

/* Copies what the second stage needs: but for Cholesky's factor, no lower triangle. */
LW_INLINE void copy_system(lw_primitive_id id, real *to, real *from, int n) {
    FOR (i, 0, n)
        FOR (j, id == LW_POTRF ? 0 : i, n)
            to[i * n + j] = from[i * n + j];
    matrix b = sides_of(id, from, n);
    FOR (i, 0, b.rows)
        FOR (j, 0, b.cols)
            AT(sides_of(id, to, n), i, j) = AT(b, i, j);
}

/* Returns the lanes that are sound so far. Checks wait for the second stage where they can, since
 * this one is short of registers. */
LW_INLINE mask start_unguarded(lw_primitive_id id, const lw_ports *ports, int64_t group, int n,
                               real *system) {
    matrix a = matrix_of(system, n), b = sides_of(id, system, n);
    load(ports, LW_SLOT_A, group, 0, a);
    if (solves(id)) load(ports, LW_SLOT_B, group, 0, b);
    if (is_definite(id)) return factor_definite(a, id == LW_POTRF);

    mask is_sound = needs_no_balance(a);
    eliminations done;
    eliminate_by_columns(a, &done);
    if (id == LW_INV)
        replay_on_identity(&done, b);
    else if (id == LW_GESV)
        replay(&done, n, b);
    else
        AT(b, 0, 0) = sign_of_trades(&done, n);
    return is_sound;
}

/* Leaves the results in the system, and returns the lanes that are sound. */
LW_INLINE mask finish_unguarded(lw_primitive_id id, int n, real *system, mask is_sound) {
    matrix a = matrix_of(system, n), b = sides_of(id, system, n);
    if (id == LW_POTRF) return is_sound;
    if (solves(id)) is_sound &= is_ordinary_column(b.data, n);
    if (id == LW_POSV) return is_sound & solve_without_roots(a, b.data);
    is_sound &= has_ordinary_diagonal(a);
    if (id == LW_GESV)
        solve_upper(a, b, false, false);
    else if (id == LW_INV)
        solve_by_reciprocals(a, b);
    else
        is_sound &= multiply_diagonal(a, b.data);
    if (id == LW_SLOGDET) {
        AT(a, 0, 0) = logarithm(absolute(AT(b, 0, 0)));
        AT(b, 0, 0) = phase_of(AT(b, 0, 0));
    }
    return is_sound;
}

/* After the general kernel has redone a group, its sound lanes still get their own results, so that
 * none depends on its neighbours. `spare` has room for a result. */
LW_INLINE void deliver(const lw_ports *ports, lw_slot slot, int64_t group, matrix result,
                       mask is_sound, real *spare) {
    if (__builtin_expect(any(inverted(is_sound)), 0)) {
        read_back(&ports->results[slot], group, spare, (int)result.rows, (int)result.cols);
        FOR (i, 0, result.rows)
            FOR (j, 0, result.cols)
                AT(result, i, j) = pick(is_sound, AT(result, i, j), spare[i * result.cols + j]);
    }
    store(ports, slot, group, 0, result);
}

/* Returns the info. */
LW_INLINE integer deliver_all(lw_primitive_id id, lw_ported_kernel *general,
                              const lw_problem *problem, const lw_ports *ports, int64_t group,
                              int n, real *system, mask is_sound, real *spare) {
    integer info = splat_integer(0);
    if (__builtin_expect(any(inverted(is_sound)), 0)) {
        general(problem, ports, group, group + 1);
        info = pick_integer(is_sound, info, *info_cell(ports, group));
    }
    lw_slot slot = solves(id) ? LW_SLOT_B : id == LW_INV ? LW_SLOT_U : LW_SLOT_TAU;
    if (id == LW_POTRF)
        deliver(ports, LW_SLOT_A, group, matrix_of(system, n), is_sound, spare);
    else
        deliver(ports, slot, group, sides_of(id, system, n), is_sound, spare);
    if (id == LW_SLOGDET) deliver(ports, LW_SLOT_D, group, matrix_of(system, 1), is_sound, spare);
    return *info_cell(ports, group) = info;
}

/* clang-format off */
/* Each stage is a long chain of divisions. A processor overlaps those of successive groups only if
 * they come close together, so the smallest systems take each stage in runs. */
#define DEFINE_UNGUARDED(function, ID, name, n)                                                    \
    __attribute__((noinline)) DEFINE_PORTED(general_##function, ID, name, n)                       \
    static bool function(const lw_problem *problem, const lw_ports *ports, int64_t begin,          \
                         int64_t end) {                                                            \
        lw_ported_kernel *general = choose_general(LW_##ID, n, general_##function);                \
        if (!suits_unguarded(LW_##ID, problem)) return general(problem, ports, begin, end);        \
        enum { RUN = LANES > 1 && n <= 4 && LW_##ID != LW_POTRF ? 4 : 1 };                         \
        enum { SIZE = n * n + (LW_##ID == LW_INV ? n * n : n) };                                   \
        integer failures = splat_integer(0);                                                       \
        for (int64_t first = begin; first < end; first += RUN) {                                   \
            int64_t count = RUN == 1 ? 1 : lw_min(RUN, end - first);                               \
            real held[RUN][SIZE], system[SIZE], spare[SIZE];                                       \
            mask was_sound[RUN];                                                                   \
            for (int64_t i = 0; i < count; i++) {                                                  \
                was_sound[i] = start_unguarded(LW_##ID, ports, first + i, n, system);              \
                copy_system(LW_##ID, held[i], system, n);                                          \
            }                                                                                      \
            for (int64_t i = 0; i < count; i++) {                                                  \
                copy_system(LW_##ID, system, held[i], n);                                          \
                mask is_sound = finish_unguarded(LW_##ID, n, system, was_sound[i]);                \
                failures |= deliver_all(LW_##ID, general, problem, ports, first + i, n, system,    \
                                        is_sound, spare);                                          \
            }                                                                                      \
        }                                                                                          \
        return any(failures != 0);                                                                 \
    }
/* clang-format on */
