# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""Loops that make one call for each matrix, through each way of making it."""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.string cimport memcpy
from scipy.linalg cimport cython_lapack as lapack

from lapackwrap cimport core, single
from lapackwrap.core cimport real


cpdef enum Routine:
    gesv, posv, potrf, syevd, gesdd


# Results of the latest matrix. LAPACK's loop has its copy of the input in `a`.
cdef struct buffers:
    void *a
    void *u
    void *v
    void *s
    void *x


cdef buffers buffers_in(real *memory, int n) noexcept nogil:
    cdef real *s = memory + 3 * n * n
    return buffers(memory, memory + n * n, memory + 2 * n * n, s, s + n)


def new_scratch(dtype: str, n: int, threads: int) -> np.ndarray:
    """A row of buffers for each thread, with no cache line in common."""
    return np.zeros((threads, 3 * n * n + 2 * n + 1024), dtype)


def results_in(row: np.ndarray, n: int) -> dict[str, np.ndarray]:
    a, u, v = row[:3 * n * n].reshape(3, n, n)
    s, x = row[3 * n * n:][:2 * n].reshape(2, n)
    return {"a": a, "u": u, "v": v, "s": s, "x": x[:, None]}


cdef int call_core(Routine routine, const real *matrix, const real *rhs, int n,
                   buffers out) noexcept nogil:
    cdef core.lw_array a = core.matrix(matrix, n, n)
    cdef core.lw_array b, x, u, s, v
    if routine == gesv or routine == posv:
        b = core.vector(rhs, n)
        x = core.vector(<real *>out.x, n)
        if routine == gesv:
            return core.lw_gesv(NULL, &a, &b, &x, NULL, 0)
        return core.lw_posv(NULL, &a, &b, &x, NULL, 0)
    u = core.matrix(<real *>out.u, n, n)
    if routine == potrf:
        return core.lw_potrf(NULL, &a, &u, NULL, 0)
    s = core.vector(<real *>out.s, n)
    if routine == syevd:
        return core.lw_syevd(NULL, &a, &s, &u, NULL, 0)
    v = core.matrix(<real *>out.v, n, n)
    return core.lw_gesdd(NULL, &a, &u, &s, &v, NULL, 0)


def core_loop(Routine routine, real[:, :, ::1] a, real[:, :, ::1] b, real[:, ::1] scratch) -> int:
    """On as many threads as `scratch` has rows. Each loop returns the number of failures."""
    cdef int i, failures = 0, n = a.shape[1], threads = scratch.shape[0]
    for i in prange(a.shape[0], nogil=True, num_threads=threads):
        failures += call_core(routine, &a[i, 0, 0], &b[i, 0, 0], n,
                              buffers_in(&scratch[threadid(), 0], n)) != 0
    return failures


def single_loop(Routine routine, real[:, :, ::1] matrices, real[:, :, ::1] sides, scratch) -> int:
    """Copies each problem into the same views, as one does who builds it there."""
    cdef int i, info, failures = 0, n = matrices.shape[1]
    cdef real[:, :] a = scratch["a"], u = scratch["u"], v = scratch["v"], x = scratch["x"]
    cdef real[:] s = scratch["s"]
    with nogil:
        for i in range(matrices.shape[0]):
            memcpy(&a[0, 0], &matrices[i, 0, 0], n * n * sizeof(real))
            if routine == gesv or routine == posv:
                memcpy(&x[0, 0], &sides[i, 0, 0], n * sizeof(real))
            if routine == gesv:
                info = single.gesv(a, x, x, 0)
            elif routine == posv:
                info = single.posv(a, x, x, 0)
            elif routine == potrf:
                info = single.potrf(a, u, 0)
            elif routine == syevd:
                info = single.syevd(a, s, u, 0)
            else:
                info = single.gesdd(a, u, s, v, 0)
            failures += info != 0
    return failures


cdef int call_lapack(Routine routine, int n, buffers out, real *work, int room,
                     int *integers) noexcept nogil:
    cdef real *a = <real *>out.a
    cdef real *u = <real *>out.u
    cdef real *v = <real *>out.v
    cdef real *s = <real *>out.s
    cdef real *x = <real *>out.x
    cdef int info = 0, one = 1
    if real is float:
        if routine == gesv:
            lapack.sgesv(&n, &one, a, &n, integers, x, &n, &info)
        elif routine == posv:
            lapack.sposv("L", &n, &one, a, &n, x, &n, &info)
        elif routine == potrf:
            lapack.spotrf("L", &n, a, &n, &info)
        elif routine == syevd:
            lapack.ssyevd("V", "L", &n, a, &n, s, work, &room, integers, &room, &info)
        else:
            lapack.sgesdd("A", &n, &n, a, &n, s, u, &n, v, &n, work, &room, integers, &info)
    else:
        if routine == gesv:
            lapack.dgesv(&n, &one, a, &n, integers, x, &n, &info)
        elif routine == posv:
            lapack.dposv("L", &n, &one, a, &n, x, &n, &info)
        elif routine == potrf:
            lapack.dpotrf("L", &n, a, &n, &info)
        elif routine == syevd:
            lapack.dsyevd("V", "L", &n, a, &n, s, work, &room, integers, &room, &info)
        else:
            lapack.dgesdd("A", &n, &n, a, &n, s, u, &n, v, &n, work, &room, integers, &info)
    return info


def lapack_loop(Routine routine, real[:, :, ::1] a, real[:, :, ::1] b, real[:, ::1] scratch,
                real[::1] work, int[::1] integers) -> int:
    """Takes the bytes as column-major, so that it pays for a copy and not for a transposition."""
    cdef int i, failures = 0, n = a.shape[1]
    cdef buffers out = buffers_in(&scratch[0, 0], n)
    with nogil:
        for i in range(a.shape[0]):
            memcpy(out.a, &a[i, 0, 0], n * n * sizeof(real))
            if routine == gesv or routine == posv:
                memcpy(out.x, &b[i, 0, 0], n * sizeof(real))
            failures += call_lapack(routine, n, out, &work[0], work.shape[0], &integers[0]) != 0
    return failures
