/* The operands of every dense routine, as lapackwrap.h documents them. */
#pragma once

#include "support.h"

enum { MAX_OPERANDS = 7 };

enum operand_trait {
    RESULT = 1 << 0,
    OPTIONAL = 1 << 1,
    REAL = 1 << 2,
    COMPLEX = 1 << 3,
    INTEGER = 1 << 4,
    OP_A = 1 << 5, /* transposed by LW_TRANS and LW_CONJ_TRANS */
    OP_B = 1 << 6, /* by LW_TRANS_B and LW_CONJ_TRANS_B */
    SIDE = 1 << 7  /* by LW_RIGHT */
};

typedef struct operand {
    /* A letter per axis: m, n, r, p = min(m, n), e = n - 1, and M, N, which LW_REDUCED makes p. */
    const char *shape;
    unsigned traits;
    int over; /* the input that it may replace, counted from 1, or 0 */
} operand;

enum signature_trait {
    TAKES_HALF = 1 << 0,
    REAL_ONLY = 1 << 1,
    TALL = 1 << 2,
    WIDE = 1 << 3,
    NO_BROADCAST = 1 << 4,
    NOT_EMPTY = 1 << 5,
    TAKES_BYTES = 1 << 6
};

typedef struct signature {
    const char *name;
    void (*function)(void); /* takes a context, the operands and flags */
    uint32_t flags;
    unsigned traits;
    operand operands[MAX_OPERANDS + 1]; /* ends with one that has no shape */
} signature;

extern const signature signatures[];
extern const int signature_count;

int operand_count(const signature *routine);
int call(const signature *routine, lw_context *context, const lw_array *const *operands,
         uint32_t flags);
