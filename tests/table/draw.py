"""Batches of random operands with known conditioning, made without lapackwrap."""

import ml_dtypes
import numpy as np

from .algebra import adjoint, eye_like, tridiagonal


def scale_factor(name, dtype, size):
    """A power of two by which to multiply operands whose entries and 2-norms are near one."""
    limits = ml_dtypes.finfo(dtype)
    exponent = {
        "one": 0,
        "subnormal": limits.minexp - limits.nmant // 3,
        "tiny": limits.minexp * 3 // 4,
        "huge": limits.maxexp * 3 // 4,
        "near_overflow": limits.maxexp - 4 - size.bit_length(),
    }[name]
    return 2.0**exponent


def sparse_signs(case, *sizes):
    """Matrices in which each real and imaginary part is zero or has one of the sizes."""
    values = [0, 0, *sizes, *np.negative(sizes)]
    parts = np.random.default_rng(0).choice(values, (2, case.batch, case.m, case.n))
    is_complex = np.dtype(case.dtype).kind == "c"
    return (parts[0] + 1j * parts[1] if is_complex else parts[0]).astype(case.dtype)


def hide_a_dependence(a):
    """Makes the second row and column a third of the first, which rounds. Returns the info."""
    a[..., :2, :] = a[..., :2] = 0
    a[..., :2, :2] = [[63, 21], [21, 7]]
    return 2


def magnify_a_dependence(a):
    """The same, in a band whose elimination multiplies that rounding error until it is near 1."""
    tall = a if a.shape[-2] >= a.shape[-1] else a.mT
    m, n = tall.shape[-2:]
    diagonal = max(np.finfo(a.dtype).eps ** (-1 / (n - 2)), 4)
    tall[...] = np.eye(m, n, -1) + diagonal * np.eye(m, n) + np.eye(m, n, 1)
    tall[..., :2, :] = tall[..., n:, :] = 0
    tall[..., :2, :2] = [[63, 21], [21, 7]]
    return n


def with_hidden_dependence(case, hide=hide_a_dependence):
    """Inputs in which every other matrix is singular."""
    inputs = case.make()
    hide(inputs["a"][::2])
    return inputs


class Draw:
    """Entries that a routine must not read are `garbage`, or random if that is None."""

    def __init__(self, case, seed, scale, structure, garbage):
        self.rng = np.random.default_rng([seed, case.m, case.n])
        self.count, self.m, self.n, self.nrhs = case.batch, case.m, case.n, case.nrhs
        self.is_complex = np.dtype(case.dtype).kind == "c"
        self.eps = float(ml_dtypes.finfo(case.dtype).eps)
        self.scale = scale_factor(scale, case.dtype, max(case.m, case.n))
        self.structure = structure
        self.garbage = garbage

    def uniform(self, *shape):
        parts = self.rng.uniform(-1, 1, (2, self.count, *shape))
        return (parts[0] + 1j * parts[1]) * 0.7 if self.is_complex else parts[0]

    def scaled(self, *shape):
        return self.scale * self.uniform(*shape)

    def phases(self, *shape):
        return np.sign(self.uniform(*shape))

    def rhs(self):
        return self.scaled(self.m, self.nrhs)

    def orthonormal(self, rows, columns):
        return np.linalg.qr(self.uniform(rows, columns)).Q

    def hide(self, a, is_read):
        garbage = self.uniform(*a.shape[1:]) if self.garbage is None else self.garbage
        return np.where(is_read, a, garbage)

    def one_triangle(self, a, lower, with_diagonal=True):
        below = np.tri(*a.shape[1:], k=0 if with_diagonal == lower else -1, dtype=bool)
        return self.hide(a, below if lower else ~below)

    def matrix(self):
        """m x n, with singular values from 1/2 to 2 unless a structure was asked for."""
        p = min(self.m, self.n)
        left, right = self.orthonormal(self.m, p), self.orthonormal(self.n, p)
        return self._structured((left * self._spectrum(p)) @ adjoint(right))

    def hermitian(self, definite=False):
        q = self.orthonormal(self.n, self.n)
        signs = 1 if definite else self.rng.choice([-1, 1], (self.count, 1, self.n))
        a = self._structured((q * self._spectrum(self.n) * signs) @ adjoint(q))
        return a / 2 + adjoint(a) / 2

    def dominant(self):
        """m x n and safe to factor without pivoting, though pivoting would exchange rows."""
        lower = np.tril(self.uniform(self.m, self.m), -1) / max(self.m, 1) + np.eye(self.m)
        lower[:, 1:2, :1] = 1.5
        return self.scale * (lower @ np.triu(self.triangles(self.m, self.n)))

    def triangles(self, m, n):
        """Unscaled, with both triangles well conditioned."""
        a = self.uniform(m, n) / (2 * np.sqrt(max(m, n, 1)))
        i = np.arange(min(m, n))
        a[:, i, i] = self.phases(len(i)) * self.rng.uniform(1, 2, (self.count, len(i)))
        return a

    def pivots(self):
        steps = np.arange(1, self.n + 1)
        return self.rng.integers(steps, self.n + 1, (self.count, self.n), dtype=np.int32)

    def reflectors(self, m, n, active=True):
        """Factors and tau in geqrf's form; `active` masks the entries that may be non-zero."""
        vectors = np.tril(self.uniform(m, n), -1) * active / np.sqrt(max(m, 1))
        lengths = 1 + (np.abs(vectors) ** 2).sum(axis=1)[:, : min(m, n)]
        turn = self.phases(min(m, n)) if self.is_complex else -1
        return self.one_triangle(vectors, lower=True, with_diagonal=False), (1 - turn) / lengths

    def _spectrum(self, p):
        jitter = self.rng.uniform(-0.3, 0.3, (self.count, 1, p))
        if self.structure == "ill":
            return np.geomspace(1, self.eps**0.6, p)
        if self.structure == "clustered":
            return 1 + np.arange(p) % 2 + 8 * self.eps * jitter
        values = 2 ** (np.linspace(1, -1, p) + jitter / max(p, 1))
        return values * (np.arange(p) < p // 2) if self.structure == "deficient" else values

    def _structured(self, a):
        _, m, n = a.shape
        match self.structure:
            case "graded" | "graded_up":
                step = 1 if self.structure == "graded" else -1
                rows, columns = (np.geomspace(1, self.eps, k)[::step] for k in (m, n))
                a = rows[:, None] * a * columns
            case "identity":
                a = eye_like(a)
            case "diagonal":
                a = eye_like(a) * self.rng.uniform(0.5, 2, (self.count, 1, n))
            case "ones" | "zero":
                a = np.full_like(a, self.structure == "ones")
            case "ties":
                a = np.round(self.uniform(m, n) * 1.2)
            case "wilkinson":
                k = max(m, n, 1)
                d = np.tile(np.abs(np.arange(k) - (k - 1) / 2), (self.count, 1))
                a = tridiagonal(1.0, d, 1.0)[:, :m, :n] / k
            case "cyclic":
                a = np.roll(eye_like(a), 1, axis=1) * self.phases(1, n)
            case "companion":
                a = np.where(np.arange(n)[:, None] == 0, a, np.eye(n, k=-1))
            case "defective":
                q = self.orthonormal(n, n)
                a = q @ (np.eye(n) + np.eye(n, k=1)) @ adjoint(q) / 2
            case "nearly_reducible":
                coupling = self.eps ** self.rng.uniform(0, 2, (self.count, 1, 1))
                a[:, n // 2 :, : n // 2] *= coupling
            case "shuffled_triangle":
                order = self.rng.permutation(n)
                a = np.triu(a)[:, order[:, None], order]
            case "skew":
                a = (a - a.mT) / 2
        return self.scale * a
