/* Kernels for square matrices that go from the caller's memory to local arrays and back, with no
 * pass of their own for packing. */
#pragma once

#include <string.h>

#include "cpu/lanes/shuffles.h"
#include "cpu/lanes/stages.h"
#include "cpu/thresholds.h"

/* `count` numbers that are adjacent in each lane's matrix. The last chunk steps back. */
LW_INLINE void move_dense(bool loads, const lw_port *port, char *data, real *cells, int count) {
    /* The processor's own prefetching starts too late for kernels that do so little. */
    int bytes = count * (int)sizeof(real);
    int lines = bytes <= LW_CPU_PREFETCH_DISTANCE ? (bytes - 1) / LW_CACHE_LINE_BYTES + 1 : 0;
    FOR (line, 0, lines)
        __builtin_prefetch(data + LW_CPU_PREFETCH_DISTANCE + line * LW_CACHE_LINE_BYTES);
    char *items[LANES];
    TILE (lane, LANES)
        items[lane] = data + lane * port->lane_stride;
#ifdef LW_HAS_TRIPLES
    if (count == 3 && port->lane_stride == 3 * sizeof(number)) {
        move_triples(loads, items, cells);
        return;
    }
#endif
    if (count < CHUNK) {
        FOR (i, 0, count)
            move_number(loads, items, i * (int64_t)sizeof(number), &cells[i]);
        return;
    }
#if LW_FIXED_SIZE
#pragma GCC unroll 64
#endif
    for (int i = 0; i < count; i += CHUNK) {
        int first = i + CHUNK <= count ? i : count - CHUNK;
        move_chunk(loads, items, first * (int64_t)sizeof(number), &cells[first], 1, 1);
    }
}

/* Moves the rows x cols elements that start at column `col` of a port, each of `parts` cells. */
LW_INLINE void move_port(bool loads, const lw_port *port, int64_t group, int64_t col, real *cells,
                         int rows, int cols, int parts) {
    int64_t row_stride = port->row_stride, col_stride = port->col_stride;
    char *data = port->data + group * port->group_stride + col * col_stride;
    if (LANES > 1 && __builtin_expect(port->is_dense, 1)) {
        move_dense(loads, port, data, cells, rows * cols * parts);
        return;
    }
    FOR (i, 0, rows) {
        real *row = cells + i * cols * parts;
        char *outside = data + i * row_stride;
        if (!IN_REGISTERS && cols > 1 && col_stride == parts * (int64_t)sizeof(real)) {
            memcpy(loads ? (char *)row : outside, loads ? outside : (char *)row,
                   (size_t)(cols * col_stride));
            continue;
        }
        FOR (j, 0, cols) {
            unaligned_real *element = (unaligned_real *)(outside + j * col_stride);
            TILE (part, parts) {
                if (loads)
                    row[j * parts + part] = element[part];
                else
                    element[part] = row[j * parts + part];
            }
        }
    }
}

/* Out of line, since it is rare. */
__attribute__((noinline, unused)) static void read_back(const lw_port *port, int64_t group,
                                                        real *cells, int rows, int cols) {
    char *data = port->data + group * port->group_stride, *items[LANES];
    TILE (lane, LANES)
        items[lane] = data + lane * (LANES > 1 && port->is_dense ? port->lane_stride
                                                                 : (int64_t)sizeof(number));
    ROLLED (i, 0, rows)
        ROLLED (j, 0, cols)
            move_number(true, items, i * port->row_stride + j * port->col_stride, cells++);
}

/* In the caller's memory pivots have 32 bits, and may count from 0. */
LW_INLINE void move_pivots(bool loads, const lw_port *port, int64_t group, integer *piv, extent n) {
    char *data = port->data + group * port->group_stride;
    FOR (i, 0, n) {
        char *place = data + i * port->row_stride;
        if (!port->is_dense) {
            *(loads ? &piv[i] : (integer *)place) = *(loads ? (integer *)place : &piv[i]);
            continue;
        }
        integer x = loads ? splat_integer(0) : piv[i];
        TILE (lane, LANES) {
            uint32_t *word = (uint32_t *)(place + lane * port->lane_stride);
            if (loads)
                LANE(x, lane) = (int32_t)(*word - (uint32_t)port->bias);
            else
                *word = (uint32_t)(LANE(x, lane) + port->bias);
        }
        if (loads) piv[i] = x;
    }
}

LW_INLINE integer *info_cell(const lw_ports *ports, int64_t group) {
    const lw_port *port = &ports->results[LW_SLOT_INFO];
    return (integer *)(port->data + group * port->group_stride);
}

/* The slots of one group. They are separate arrays of known size, so they can live in registers. */
typedef struct registers {
    scalar *a, *b, *c, *u, *v, *tau, *work;
    real *d, *e, *reals, *scale;
    integer *piv;
} registers;

LW_INLINE slots local_slots(const lw_problem *problem, int n, registers r) {
    return (slots){
        .options = (int)problem->options & ~LW_OPTION_WIDE,
        .a = make_matrix(r.a, n, n, n, 1),
        .b = make_matrix(r.b, n, 1, 1, 1),
        .c = make_matrix(r.c, n, 1, 1, 1),
        .u = make_matrix(r.u, n, n, n, 1),
        .v = make_matrix(r.v, n, n, 1, n), /* its transpose is what is returned */
        .tau = r.tau,
        .work = r.work,
        .d = r.d,
        .e = r.e,
        .reals = r.reals,
        .scale = r.scale,
        .piv = r.piv,
        .scalars[LW_ALPHA] = splat_scalar(problem->parameters.scalars[LW_ALPHA]),
        .scalars[LW_BETA] = splat_scalar(problem->parameters.scalars[LW_BETA]),
    };
}

LW_INLINE void store(const lw_ports *ports, lw_slot slot, int64_t group, int64_t col, matrix a) {
    move_port(false, &ports->results[slot], group, col, (real *)a.data, (int)a.rows, (int)a.cols,
              PARTS);
}

LW_INLINE void load(const lw_ports *ports, lw_slot slot, int64_t group, int64_t col, matrix a) {
    move_port(true, &ports->inputs[slot], group, col, (real *)a.data, (int)a.rows, (int)a.cols,
              PARTS);
}

/* Operands of products are often transposes. Other kernels would lose more to the test. */
LW_INLINE void load_either_way(const lw_ports *ports, lw_slot slot, int64_t group, int64_t col,
                               matrix a) {
    load(ports, slot, group, col, a);
    if (a.rows != a.cols || __builtin_expect(!ports->inputs[slot].is_by_columns, 1)) return;
    FOR (i, 0, a.rows) {
        FOR (j, 0, i) {
            scalar kept = AT(a, i, j);
            AT(a, i, j) = AT(a, j, i);
            AT(a, j, i) = kept;
        }
    }
}

LW_INLINE slots load_inputs(lw_primitive_id id, const lw_ports *ports, int64_t group, slots s) {
    if (lw_primitives[id].traits & LW_TAKES_BANDS) {
        extent n = s.a.rows;
        s.a = make_matrix(s.a.data, n, 1, 1, 1);
        s.u = make_matrix(s.u.data, n, 1, 1, 1);
        s.v = make_matrix(s.v.data, n, 1, 1, 1);
        load(ports, LW_SLOT_U, group, 0, block(s.u, 0, 0, n - 1, 1));
        load(ports, LW_SLOT_V, group, 0, block(s.v, 0, 0, n - 1, 1));
    }
    if (id == LW_CHUD)
        load(ports, LW_SLOT_U, group, 0, s.u = make_matrix(s.u.data, s.a.rows, 1, 1, 1));
    if ((id == LW_GETRS && has_pivots(&s)) || id == LW_SYTRS)
        move_pivots(true, &ports->inputs[LW_SLOT_PIV], group, s.piv, s.a.rows);
    if (id == LW_SYRK && (s.options & LW_OPTION_ADDEND)) load(ports, LW_SLOT_U, group, 0, s.u);
    if (lw_primitives[id].traits & LW_MULTIPLIES)
        load_either_way(ports, LW_SLOT_A, group, 0, s.a);
    else
        load(ports, LW_SLOT_A, group, 0, s.a);
    return s;
}

#if LW_FIXED_SIZE
LW_INLINE void refine_from_ports(const lw_ports *ports, int64_t group, int64_t col,
                                 const slots *s) {
    scalar room[2][MOST * MOST], work[MOST];
    real factors[MOST], scale = s->scale[0];
    integer pivots[MOST];
    FOR (i, 0, s->a.rows)
        factors[i] = s->reals[i], pivots[i] = has_pivots(s) ? s->piv[i] : splat_integer(0);
    matrix x = s->b.rows ? s->b : s->u, refined = copy_of(x, room[1]);
    slots copy = {.options = s->options,
                  .a = copy_of(s->a, room[0]),
                  .work = work,
                  .reals = factors,
                  .scale = &scale,
                  .piv = pivots};
    *(s->b.rows ? &copy.b : &copy.u) = refined;
    LW_BUILT(seldom).refine_from_ports(ports, group, col, &copy);
    copy_entries(x, refined);
}
#else
/* For an inverse, or for the solution to the right-hand side at `col`. */
static void refine_from_ports(const lw_ports *ports, int64_t group, int64_t col, const slots *s) {
    extent n = s->a.rows;
    scalar a[n * n], b[n];
    slots given = {.a = make_matrix(a, n, n, n, 1), .b = make_matrix(b, n, 1, 1, 1)};
    load(ports, LW_SLOT_A, group, 0, given.a);
    if (s->b.rows) load(ports, LW_SLOT_B, group, col, given.b);
    refine(s, &given, false);
}
#endif

LW_INLINE void refine_if_needed(const lw_ports *ports, int64_t group, int64_t col, const slots *s) {
    if (__builtin_expect(any(needs_refinement(s, false)), 0))
        refine_from_ports(ports, group, col, s);
}

/* What follows each factor stage. */
#define FINISH(name)                                                                               \
    LW_INLINE void finish_##name(const lw_ports *ports, int64_t group, slots s,                    \
                                 int64_t nrhs __attribute__((unused)))

FINISH(potrf) { store(ports, LW_SLOT_A, group, 0, s.a); }
FINISH(det) { store(ports, LW_SLOT_TAU, group, 0, make_matrix(s.tau, 1, 1, 1, 1)); }

FINISH(syrk) { store(ports, LW_SLOT_U, group, 0, s.u); }

FINISH(inv) {
    s.b.rows = 0;
    refine_if_needed(ports, group, 0, &s);
    store(ports, LW_SLOT_U, group, 0, s.u);
}

FINISH(slogdet) {
    finish_det(ports, group, s, nrhs);
    move_port(false, &ports->results[LW_SLOT_D], group, 0, s.d, 1, 1, 1);
}

FINISH(getrf) {
    store(ports, LW_SLOT_A, group, 0, s.a);
    if (has_pivots(&s)) move_pivots(false, &ports->results[LW_SLOT_PIV], group, s.piv, s.a.rows);
}

FINISH(sytrf) { finish_getrf(ports, group, s, nrhs); }
FINISH(chud) { finish_potrf(ports, group, s, nrhs); }

FINISH(qr) {
    store(ports, LW_SLOT_U, group, 0, s.u);
    store(ports, LW_SLOT_A, group, 0, s.a);
}

FINISH(syevd) {
    store(ports, LW_SLOT_U, group, 0, s.u);
    move_port(false, &ports->results[LW_SLOT_D], group, 0, s.d, (int)s.a.rows, 1, 1);
}

FINISH(svd) {
    finish_syevd(ports, group, s, nrhs);
    store(ports, LW_SLOT_V, group, 0, s.v);
}

#define FINISH_BY_SOLVING(name)                                                                    \
    FINISH(name) {                                                                                 \
        for (int64_t col = 0; col < nrhs; col++) {                                                 \
            load(ports, LW_SLOT_B, group, col, s.b);                                               \
            name##_apply(&s);                                                                      \
            store(ports, LW_SLOT_B, group, col, s.b);                                              \
        }                                                                                          \
    }

FINISH_BY_SOLVING(posv)
FINISH_BY_SOLVING(gtsv)
FINISH_BY_SOLVING(potrs)
FINISH_BY_SOLVING(getrs)
FINISH_BY_SOLVING(sytrs)
FINISH_BY_SOLVING(trsm)

FINISH(gesv) {
    for (int64_t col = 0; col < nrhs; col++) {
        load(ports, LW_SLOT_B, group, col, s.b);
        gesv_apply(&s);
        refine_if_needed(ports, group, col, &s);
        store(ports, LW_SLOT_B, group, col, s.b);
    }
}

/* A copy for each case, so that the plain one keeps its registers. */
LW_INLINE void multiply_panel(const lw_ports *ports, int64_t group, int64_t col, slots s) {
    load_either_way(ports, LW_SLOT_B, group, col, s.b);
    if (__builtin_expect(s.options & LW_OPTION_ADDEND, 0)) {
        s.options = LW_OPTION_ADDEND;
        load(ports, LW_SLOT_C, group, col, s.c);
        gemm_apply(&s);
    } else {
        s.options = 0;
        gemm_apply(&s);
    }
    store(ports, LW_SLOT_C, group, col, s.c);
}

FINISH(gemm) {
    if (nrhs != s.a.rows) {
        for (int64_t col = 0; col < nrhs; col++)
            multiply_panel(ports, group, col, s);
        return;
    }
    s.b = make_matrix(s.u.data, s.a.rows, s.a.rows, s.a.rows, 1);
    s.c = make_matrix(s.v.data, s.a.rows, s.a.rows, s.a.rows, 1);
    multiply_panel(ports, group, 0, s);
}

/* clang-format off */
/* The stages are named here, not passed as pointers: GCC unrolls early enough to keep the arrays in
 * registers only if it has inlined them by then. */
#define DEFINE_PORTED(function, ID, name, n)                                                       \
    static bool function(const lw_problem *problem, const lw_ports *ports, int64_t begin,          \
                         int64_t end) {                                                            \
        integer failures = splat_integer(0);                                                       \
        for (int64_t group = begin; group < end; group++) {                                        \
            scalar a[n * n], b[n], c[n], u[n * n], v[n * n], tau[n], work[4 * n];                  \
            real d[n], e[1], reals[5 * n], scale[1];                                               \
            integer piv[n];                                                                        \
            FOR (i, 0, n) piv[i] = splat_integer(0);                                               \
            registers r = {a, b, c, u, v, tau, work, d, e, reals, scale, piv};                     \
            slots s = load_inputs(LW_##ID, ports, group, local_slots(problem, n, r));              \
            failures |= *info_cell(ports, group) = name##_factor(&s);                              \
            finish_##name(ports, group, s, problem->sizes.nrhs);                                   \
        }                                                                                          \
        return any(failures != 0);                                                                 \
    }
/* clang-format on */
