/* Loading OpenBLAS and calling its Fortran interface. */
#pragma once

#include "cpu/runtime/cpus.h"
#include "plan/problem.h"

#if OB_INTEGER_BITS == 64
typedef int64_t ob_int;
#define OB_INT_MAX INT64_MAX
#else
typedef int32_t ob_int;
#define OB_INT_MAX INT32_MAX
#endif

/* By their real names. Those from OB_GETRF on are LAPACK's, and end in an `info` argument. */
typedef enum ob_routine {
    OB_GEMV,
    OB_GER,
    OB_GEMM,
    OB_SYRK,
    OB_HERK,
    OB_TRSV,
    OB_TRSM,
    OB_GETRF,
    OB_GETRF2,
    OB_POTRF,
    OB_GTSV,
    OB_GTTRF,
    OB_GTTRS,
    OB_GBTRF,
    OB_GBTRS,
    OB_PBTRF,
    OB_PBTRS,
    OB_GEQR2,
    OB_ORM2R,
    OB_GEQP3,
    OB_GELSD,
    OB_SYGST,
    OB_SYTRD,
    OB_STEDC,
    OB_STEQR,
    OB_STERF,
    OB_STEBZ,
    OB_STEIN,
    OB_GEHRD,
    OB_GESDD,
    OB_GESVD,
    OB_GEEV,
    OB_GEES,
    OB_TRSEN,
    OB_GEBAL,
    OB_GEBAK,
    OB_TREVC3,
    OB_PSTRF,
    OB_GESVJ,
    OB_GEJSV,
    OB_ROUTINE_COUNT
} ob_routine;

/* Loads the library on first use. Returns 0 or an lw_error, which names `caller`. */
int ob_load_library(const char *caller);

/* Whether this CPU's kernels round differently as the alignment of their operands varies. */
bool ob_depends_on_alignment(void);

/* Whether this thread is in an OpenMP team, where every threaded routine prints a warning. */
bool ob_is_in_openmp_team(void);

/* The thread count is global to the library: see gate.h. */
int ob_get_threads(void);
void ob_set_threads(int threads);

/* Confines the workers of the current count to these CPUs, unless the library is a shared one. */
void ob_move_workers(const lw_cpus *cpus);

/* Calls the routine of this dtype. `info` is appended to LAPACK's arguments and returned. */
#define OB_CALL(dtype, routine, ...)                                                               \
    ob_call(dtype, routine, (const void *[]){__VA_ARGS__},                                         \
            sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))
int ob_call(int dtype, ob_routine routine, const void *const *arguments, size_t count);

/* Fortran takes everything by address, and some arguments exist for one kind of type only. */
extern const char ob_omitted;
#define OB_INT(value) (&(ob_int){(ob_int)(value)})
#define OB_IF(condition, argument) ((condition) ? (const void *)(argument) : &ob_omitted)

/* The sum of x[i] y[i], with x conjugated on request. */
lw_scalar ob_dot(int dtype, bool conjugate, ob_int n, const void *x, ob_int x_step, const void *y,
                 ob_int y_step);
