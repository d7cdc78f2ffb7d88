/* The loops and element access that kernels are written with. */
#pragma once

#define AT(a, i, j) ((a).data[(i) * (a).row_step + (j) * (a).col_step])

/* Names a long step that ordinary matrices skip, which a target may keep out of line. */
#ifndef SELDOM
#define SELDOM(step) step
#endif

/* Every thread runs all of [begin, end). */
#define FOR(i, begin, end) LW_UNROLL for (extent i = (begin), i##_end = (end); i < i##_end; i++)
#define FOR_DOWN(i, begin, end)                                                                    \
    LW_UNROLL for (extent i = (end) - 1, i##_end = (begin); i >= i##_end; i--)

/* The same, for a hot loop with a short body, which a target may unroll in part. */
#define INNER(i, begin, end)                                                                       \
    LW_UNROLL_INNER for (extent i = (begin), i##_end = (end); i < i##_end; i++)

/* The same, for a loop that is not worth its code when unrolled, and whose counter is no index. */
#define ROLLED(i, begin, end) LW_KEEP_ROLLED for (extent i = (begin); i < (end); i++)

/* The team shares [begin, end) out. */
#define EACH(i, begin, end)                                                                        \
    LW_UNROLL for (extent i = (begin) + team_rank(), i##_end = (end); i < i##_end; i += team_size())

/* A short loop of constant length, whose arrays live in registers. */
#define TILE(i, length) LW_UNROLL_TILE for (int i = 0; i < (length); i++)

/* A range within [0, limit) that depends on data. Registers cannot be indexed by data, so there it
 * is the whole range with a test. */
#define SPAN(i, begin, end, limit)                                                                 \
    INNER (i, IN_REGISTERS ? 0 : (begin), IN_REGISTERS ? (limit) : (end))                          \
        if (!IN_REGISTERS || (i >= (begin) && i < (end)))

/* The same, where each step waits for the last, so that unrolling in part would gain nothing. */
#define CHAIN(i, begin, end, limit)                                                                \
    FOR (i, IN_REGISTERS ? 0 : (begin), IN_REGISTERS ? (limit) : (end))                            \
        if (!IN_REGISTERS || (i >= (begin) && i < (end)))
