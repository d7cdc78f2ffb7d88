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

/* Each with its real and its complex name, without the type letter. Those from GETRF on end in an
 * `info` argument. */
/* clang-format off */
#define OB_ROUTINES(X)                                                                             \
    X(GEMV, "gemv", "gemv")        X(GER, "ger", "geru")          X(GEMM, "gemm", "gemm")          \
    X(SYRK, "syrk", "syrk")        X(HERK, "syrk", "herk")        X(TRSV, "trsv", "trsv")          \
    X(TRSM, "trsm", "trsm")        X(TBSV, "tbsv", "tbsv")        X(LACN2, "lacn2", "lacn2")       \
    X(GETRF, "getrf", "getrf")     X(GETRF2, "getrf2", "getrf2")  X(POTRF, "potrf", "potrf")       \
    X(GTSV, "gtsv", "gtsv")        X(GTTRF, "gttrf", "gttrf")     X(GTTRS, "gttrs", "gttrs")       \
    X(GBTRF, "gbtrf", "gbtrf")     X(GBTRS, "gbtrs", "gbtrs")     X(PBTRF, "pbtrf", "pbtrf")       \
    X(PBTRS, "pbtrs", "pbtrs")     X(GEQR2, "geqr2", "geqr2")     X(ORM2R, "orm2r", "unm2r")       \
    X(GEQP3, "geqp3", "geqp3")     X(GELSD, "gelsd", "gelsd")     X(SYGST, "sygst", "hegst")       \
    X(SYTRD, "sytrd", "hetrd")     X(STEDC, "stedc", NULL)        X(STEQR, "steqr", NULL)          \
    X(STERF, "sterf", NULL)        X(STEBZ, "stebz", NULL)        X(STEIN, "stein", NULL)          \
    X(GEHRD, "gehrd", "gehrd")     X(GESDD, "gesdd", "gesdd")     X(GESVD, "gesvd", "gesvd")       \
    X(GEEV, "geev", "geev")        X(GEES, "gees", "gees")        X(TRSEN, "trsen", "trsen")       \
    X(GEBAL, "gebal", "gebal")     X(GEBAK, "gebak", "gebak")     X(TREVC3, "trevc3", "trevc3")    \
    X(PSTRF, "pstrf", "pstrf")     X(SYTRF, "sytrf", "sytrf")     X(HETRF, "sytrf", "hetrf")       \
    X(SYTRS, "sytrs", "sytrs")     X(HETRS, "sytrs", "hetrs")     X(SYTRS2, "sytrs2", "sytrs2")    \
    X(HETRS2, "sytrs2", "hetrs2")  X(GESVJ, "gesvj", "gesvj")     X(GEJSV, "gejsv", "gejsv")
/* clang-format on */

#define OB_ID(id, real, complex) OB_##id,
typedef enum ob_routine { OB_ROUTINES(OB_ID) OB_ROUTINE_COUNT } ob_routine;
#undef OB_ID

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
