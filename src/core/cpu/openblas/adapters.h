/* The driver runs every primitive but the products, through an adapter that sees one matrix. */
#pragma once

#include "schedule.h"
#include "work.h"

typedef struct ob_adapter {
    /* Places the slots and the rest of the scratch. Runs on a counting arena, then on memory. */
    void (*carve)(ob_work *work, lw_arena *arena);
    /* Loads the matrix and leaves the results or the factors in slots. Returns info. */
    int (*factor)(ob_work *work);
    /* Overwrites a column-major panel of right-hand sides. Returns info. May be null. */
    int (*apply)(ob_work *work, ob_block b);
    double parallel_share; /* see ob_job */
    int64_t serial_order;  /* up to which only many right-hand sides are worth threads */
    bool mixes_columns;    /* a NaN in one right-hand side would reach the others */
} ob_adapter;

int ob_drive(lw_context *context, const lw_problem *problem, const ob_adapter *adapter);

extern const ob_adapter ob_getrf, ob_getrs, ob_gesv, ob_getri, ob_inv, ob_det;  /* lu.c */
extern const ob_adapter ob_potrf, ob_potrs, ob_posv, ob_trsm;                   /* triangular.c */
extern const ob_adapter ob_gtsv;                                                /* tridiagonal.c */
extern const ob_adapter ob_geqrf, ob_geqp3, ob_orgqr, ob_ormqr, ob_qr, ob_gels; /* qr.c */
extern const ob_adapter ob_svd, ob_gelsd;                                       /* svd.c */
extern const ob_adapter ob_syevd, ob_sygvd, ob_stevd, ob_sytrd;                 /* symmetric.c */
extern const ob_adapter ob_gehrd, ob_orghr;                                     /* hessenberg.c */
extern const ob_adapter ob_gees;                                                /* schur.c */
extern const ob_adapter ob_geev;                                                /* general.c */
