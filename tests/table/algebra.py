"""Plain operations on batches of matrices, in whatever precision they come."""

import numpy as np


def widen(array):
    """The same values with more digits and a wider range; integers stay as they are."""
    if not isinstance(array, np.ndarray) or array.dtype.kind == "i":
        return array
    is_complex = array.dtype.kind == "c"
    if array.real.itemsize == 8:
        return array.astype(np.clongdouble if is_complex else np.longdouble)
    return array.astype(np.complex128 if is_complex else np.float64)


def in_double(a):
    """Matrices that NumPy's LAPACK can take, and the powers of two that they were divided by."""
    largest = np.abs(a).max(axis=(-2, -1), initial=0)
    scale = np.ldexp(np.ones_like(largest), np.frexp(largest)[1])
    return (a / scale[:, None, None]).astype(complex if np.iscomplexobj(a) else float), scale


def adjoint(a):
    return a.mT.conj()


def op(a, trans):
    return {"N": a, "T": a.mT, "C": adjoint(a)}[trans]


def eye_like(a):
    return np.broadcast_to(np.eye(*a.shape[-2:], dtype=a.dtype), a.shape)


def diagonal(a, offset=0):
    return np.diagonal(a, offset, -2, -1)


def triangle(a, lower, unit=False):
    part = np.tril(a, -unit) if lower else np.triu(a, +unit)
    return part + eye_like(a) if unit else part


def hermitian(a, lower):
    """The Hermitian matrices that one triangle stands for."""
    strict = np.tril(a, -1) if lower else np.triu(a, 1)
    return strict + adjoint(strict) + diagonal(a).real[:, None, :] * eye_like(a)


def tridiagonal(below, d, above):
    count, n = d.shape
    t = np.zeros((count, n, n), np.result_type(below, d, above))
    i = np.arange(n)
    t[:, i, i] = d
    t[:, i[1:], i[:-1]] = below
    t[:, i[:-1], i[1:]] = above
    return t


def swap_rows(a, piv):
    """The rows of `a` after LAPACK's interchanges."""
    a = a.copy()
    batch = np.arange(len(a))
    for k in range(0 if piv is None else piv.shape[1]):
        other = piv[:, k] - 1
        a[batch, k], a[batch, other] = a[batch, other], a[batch, k]
    return a


def reflector_product(factors, tau):
    """The square Q = H(1) H(2) ... of geqrf's factors."""
    count, p = tau.shape
    v = triangle(factors[:, :, :p], lower=True, unit=True)
    # Q = I - V T V^H, which is mostly matrix products.
    gram, t = adjoint(v) @ v, np.zeros((count, p, p), factors.dtype)
    for k in range(p):
        t[:, :k, k, None] = -tau[:, k, None, None] * (t[:, :k, :k] @ gram[:, :k, k, None])
        t[:, k, k] = tau[:, k]
    return np.eye(factors.shape[1]) - v @ t @ adjoint(v)


def shifted_reflector_product(factors, tau):
    """The Q of gehrd's factors and of sytrd's lower ones."""
    q = eye_like(factors).copy()
    q[:, 1:, 1:] = reflector_product(factors[:, 1:, :-1], tau)
    return q


def sign_and_log_determinant(a):
    """By elimination, since NumPy has none in extended precision. `a` must be nonsingular."""
    a = a.copy()
    batch = np.arange(len(a))
    sign = np.ones(len(a), a.dtype)
    for k in range(a.shape[-1]):
        row = k + np.abs(a[:, k:, k]).argmax(axis=1)
        a[batch, k], a[batch, row] = a[batch, row], a[batch, k]
        sign[row != k] *= -1
        multipliers = a[:, k + 1 :, k, None] / a[:, k, k, None, None]
        a[:, k + 1 :, k:] -= multipliers * a[:, None, k, k:]
    pivots = diagonal(a)
    return sign * np.sign(pivots).prod(axis=1), np.log(np.abs(pivots)).sum(axis=1)
