/* Stands in front of routines that LAPACK calls internally, to count them and make them fail. */
#include <math.h>
#include <stdint.h>

typedef struct victim {
    void *real;
    int calls, failures_left;
} victim;

victim dbdsdc, dbdsqr, dlaed0, dlapy2;

static int fails(victim *routine) {
    routine->calls++;
    return routine->failures_left > 0 && routine->failures_left--;
}

/* These have 11 to 14 arguments before `info`, and each does its work before it reports failure. */
#define PARAMETERS                                                                                 \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j,      \
        void *k, void *l, void *m, void *n, void *o, void *p
#define SABOTAGE(name, info)                                                                       \
    void scipy_##name##_64_(PARAMETERS) {                                                          \
        int has_failed = fails(&name);                                                             \
        ((void (*)(PARAMETERS))name.real)(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);         \
        if (has_failed) *(int64_t *)info = 1;                                                      \
    }

SABOTAGE(dbdsdc, n)
SABOTAGE(dbdsqr, o)
SABOTAGE(dlaed0, l)

/* A NaN for one shift keeps a QL iteration from ever converging. */
double scipy_dlapy2_64_(const double *x, const double *y) {
    return fails(&dlapy2) ? NAN : hypot(*x, *y);
}
