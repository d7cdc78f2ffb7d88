#pragma once

/* Where a matrix is while it is worked on. */
typedef enum lw_tier {
    LW_TIER_REGISTERS = 1, /* of one thread */
    LW_TIER_ROWS,          /* dealt out to the registers of a team; see rows.cuh */
    LW_TIER_SHARED,
    LW_TIER_GLOBAL /* the workspace; the one tier whose sizes are not compiled in */
} lw_tier;
