"""Linear systems whose solution is all ones, made without any BLAS."""

import numpy as np

from lapackwrap import lapack

# An order at which one system is given to OpenBLAS's own threads.
THREADED = 400


def system(n, batch=(), dtype=np.float64):
    a = np.random.default_rng(n).uniform(-1, 1, (*batch, n, n)) + n * np.eye(n)
    a = np.roll(a, 1, axis=-2).astype(dtype)
    return a, a.sum(-1, keepdims=True)


def solve(a, b, path="vendor", **keywords):
    """Solves and checks."""
    x, info = lapack.gesv(a, b, path=path, **keywords)
    assert not info.any()
    assert abs(x - 1).max() < 30 * a.shape[-1] * np.finfo(a.dtype).eps
    return x


def overlapping(count, n, dtype=np.float64):
    """A long batch of different matrices in little memory."""
    numbers = np.random.default_rng(n).standard_normal(count + n * n, dtype)
    size = numbers.itemsize
    return np.lib.stride_tricks.as_strided(numbers, (count, n, n), (size, n * size, size))
