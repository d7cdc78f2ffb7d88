# cython: boundscheck=False, wraparound=False
"""Half a step of alternating least squares: each user's factors, given those of the items."""

import numpy as np

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from lapackwrap cimport batched, core

cdef enum:
    MAX_RANK = 32


cdef int fit_user(const int64_t *rated, const double *ratings, int64_t count, const double *items,
                  int rank, double ridge, double *user) noexcept nogil:
    """Builds one user's normal equations on the stack and solves them in place."""
    cdef double[MAX_RANK * MAX_RANK] gram
    cdef const double *item
    cdef int64_t i, j, k

    memset(gram, 0, rank * rank * sizeof(double))
    for i in range(rank):
        gram[i * rank + i] = ridge
        user[i] = 0
    for k in range(count):
        item = items + rated[k] * rank
        for i in range(rank):
            user[i] += ratings[k] * item[i]
            for j in range(i + 1):  # posv reads the lower triangle alone
                gram[i * rank + j] += item[i] * item[j]

    cdef core.lw_array a = core.matrix(gram, rank, rank)
    cdef core.lw_array x = core.vector(user, rank)
    return core.lw_posv(NULL, &a, &x, &x, NULL, 0)


def fit_users(const int64_t[::1] starts, const int64_t[::1] rated, const double[::1] ratings,
              const double[:, ::1] items, double ridge) -> np.ndarray:
    """User u gave ratings[k] to item rated[k], for k from starts[u] to starts[u + 1]."""
    cdef int rank = items.shape[1]
    if rank > MAX_RANK:
        raise ValueError(f"the rank is at most {MAX_RANK}")
    cdef double[:, ::1] users = np.empty((starts.shape[0] - 1, rank))
    cdef Py_ssize_t u, failures = 0

    # Pointers, not slices: slicing a memoryview changes a count that all the threads share.
    for u in prange(users.shape[0], nogil=True):
        failures += fit_user(&rated[starts[u]], &ratings[starts[u]], starts[u + 1] - starts[u],
                             &items[0, 0], rank, ridge, &users[u, 0]) != 0
    if failures:
        raise ArithmeticError(f"{failures} users have no unique fit")
    return np.asarray(users)


def solve_stored(const double[:, :, :] grams, const double[:, :, :] sums) -> np.ndarray:
    """The same systems when they are already in memory: one call, on lapackwrap's threads."""
    cdef double[:, :, ::1] users = np.empty_like(sums, order="C")
    cdef int32_t[::1] info = np.empty(sums.shape[0], np.int32)
    cdef int status
    with nogil:
        status = batched.posv[double](grams, sums, users, info, 0)
    if status < 0:
        raise ValueError(core.lw_last_error().decode())
    if status > 0:
        raise ArithmeticError(f"users {np.flatnonzero(info)} have no unique fit")
    return np.asarray(users)
