"""Hermitian eigenproblems and the reduction to tridiagonal form."""

import numpy as np
import scipy.linalg

from .algebra import (
    adjoint,
    diagonal,
    eye_like,
    hermitian,
    in_double,
    shifted_reflector_product,
    tridiagonal,
)
from .bound import column_norms, norm
from .routine import ANY_RANK, YES_NO, Routine


def check_eigenvalues(w, reference, bound, part=slice(None)):
    assert (np.diff(w) >= 0).all(), "w does not ascend"
    largest = np.abs(reference).max(axis=1, keepdims=True, initial=0)
    bound.small("w", w - reference[:, part], largest + bound.floor)


def eigenvalues_of(a):
    unit, scale = in_double(a)
    # NumPy's iteration can lose digits to underflow, which a definite matrix does not bring.
    offset = 2 * norm(unit)[:, None]
    reference = np.linalg.eigvalsh(unit + offset[:, None] * eye_like(unit)) - offset
    return reference * scale[:, None]


def check_eigenpairs(a, w, v, bound):
    check_eigenvalues(w, eigenvalues_of(a), bound)
    if v is not None:
        bound.orthonormal("v", v)
        bound.signed("v", v)
        bound.reproduces("v w v^H - a", (v * w[:, None, :]) @ adjoint(v), a)


def as_lower(array, lower):
    """LAPACK's upper reduction is the lower one with every index reversed."""
    return array if lower else np.flip(array, tuple(range(1, array.ndim)))


def make_shifted_reflectors(draw, active=True):
    size = max(draw.n - 1, 0)
    factors = draw.hide(np.zeros((draw.count, draw.n, draw.n)), is_read=False)
    vectors, tau = draw.reflectors(size, size, active)
    factors = factors.astype(vectors.dtype)
    factors[:, 1:, :-1] = vectors
    return factors, tau


class Eigensolver(Routine):
    structures = ANY_RANK

    def results(self, o):
        return {"w": "n", "v": "nn" if o.vectors else None}


class Syevd(Eigensolver):
    options = {"lower": (True, False, True), "vectors": (True, True, False)}
    in_place = {"v": "a"}
    screened = ("a",)

    def make(self, draw, o):
        return {"a": draw.one_triangle(draw.hermitian(), o.lower)}

    def check(self, given, got, bound):
        check_eigenpairs(hermitian(given.a, given.lower), got.w, got.v, bound)


class Syevx(Syevd):
    # Where the range starts and ends in the spectrum.
    options = Syevd.options | {"_part": ((0.3, 0.7), (0, 0), (0.97, 1), (0, 1))}
    in_place = {}

    def keywords(self, o, n):
        il, iu = (1 + int(share * (n - 1)) for share in o._part)
        return {"il": il, "iu": iu} if n else {"il": 1, "iu": 0}

    def lengths(self, o, n):
        il, iu = self.keywords(o, n).values()
        return {"k": iu - il + 1}

    def results(self, o):
        return {"w": "k", "v": "nk" if o.vectors else None}

    def check(self, given, got, bound):
        a = hermitian(given.a, given.lower)
        il, iu = self.keywords(given, a.shape[-1]).values()
        check_eigenvalues(got.w, eigenvalues_of(a), bound, slice(il - 1, iu))
        if given.vectors:
            bound.orthonormal("v", got.v)
            bound.signed("v", got.v)
            residual = norm(a @ got.v - got.v * got.w[:, None, :])
            bound.small("a v - w v", residual, norm(a) + bound.floor * bound.size)


class Sygvd(Syevd):
    screened = ("a", "b")

    def make(self, draw, o):
        inputs = super().make(draw, o)
        draw.structure = "plain"
        return {**inputs, "b": draw.one_triangle(draw.hermitian(definite=True), o.lower)}

    def spoil(self, matrix, k, o):
        matrix.b[k, k] = -1
        return len(matrix.b) + k + 1

    def check(self, given, got, bound):
        a, b = hermitian(given.a, given.lower), hermitian(given.b, given.lower)
        (unit_a, scale_a), (unit_b, scale_b) = in_double(a), in_double(b)
        whiten = np.linalg.inv(np.linalg.cholesky(unit_b))
        reference = np.linalg.eigvalsh(whiten @ unit_a @ adjoint(whiten))
        check_eigenvalues(got.w, reference * (scale_a / scale_b)[:, None], bound)
        if given.vectors:
            bound.signed("v", got.v)
            bound.small("v^H b v - I", norm(adjoint(got.v) @ b @ got.v - eye_like(b)))
            residual = column_norms(a @ got.v - (b @ got.v) * got.w[:, None, :])
            scale = norm(a)[:, None] + np.abs(got.w) * norm(b)[:, None]
            bound.small("a v - w b v", residual, scale * column_norms(got.v))


class Stevd(Eigensolver):
    dtypes = ("float32", "float64")
    options = {"vectors": YES_NO}
    screened = ("d", "e")

    def make(self, draw, o):
        t = draw.hermitian() / draw.scale
        for matrix in t:
            matrix[...] = scipy.linalg.hessenberg(matrix)
        return {"d": diagonal(t) * draw.scale, "e": diagonal(t, -1) * draw.scale}

    def check(self, given, got, bound):
        check_eigenpairs(tridiagonal(given.e, given.d, given.e), got.w, got.v, bound)


class Sytrd(Routine):
    options = {"lower": YES_NO}
    in_place = {"factors": "a"}
    screened = ("a",)
    structures = ANY_RANK
    make = Syevd.make

    def results(self, o):
        return {"factors": "nn", "d": "n", "e": "e", "tau": "e"}

    def check(self, given, got, bound):
        a, factors, d, e, tau = (
            as_lower(array, given.lower) for array in (given.a, got.factors, got.d, got.e, got.tau)
        )
        assert not np.triu(factors, 1).any(), "the other triangle is not zero"
        assert np.array_equal(diagonal(factors), d) and np.array_equal(diagonal(factors, -1), e)
        bound.reflector_scalars(tau)
        q = shifted_reflector_product(factors, tau)
        bound.orthonormal("Q", q)
        product = q @ tridiagonal(e, d, e) @ adjoint(q)
        bound.reproduces("Q T Q^H - a", product, hermitian(a, lower=True))


class Orgtr(Routine):
    options = {"lower": YES_NO}
    in_place = {"q": "factors"}
    scales = ()

    def results(self, o):
        return {"q": "nn"}

    def make(self, draw, o):
        factors, tau = make_shifted_reflectors(draw)
        return {"factors": as_lower(factors, o.lower), "tau": as_lower(tau, o.lower)}

    def check(self, given, got, bound):
        factors, tau, q = (as_lower(x, given.lower) for x in (given.factors, given.tau, got.q))
        bound.small("q", norm(q - shifted_reflector_product(factors, tau)))


ROUTINES = [Syevd(), Syevx(), Sygvd(), Stevd(), Sytrd(), Orgtr()]
