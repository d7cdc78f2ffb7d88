"""Least squares and the singular value decomposition."""

import numpy as np

from .algebra import adjoint, in_double, op
from .bound import column_norms, norm
from .routine import ANY_RANK, TRANS, Routine


def check_singular_values(a, s, bound):
    assert (s >= 0).all() and (np.diff(s) <= 0).all(), "s does not descend to zero"
    unit, scale = in_double(a)
    reference = np.linalg.svdvals(unit) * scale[:, None]
    bound.small("s", s - reference, reference[:, :1] + bound.floor)


def check_minimum_norm(a, b, x, rank, bound):
    """Against the truncated pseudoinverse, within the problem's own sensitivity."""
    unit, scale = in_double(a)
    b = b / scale[:, None, None]
    u, s, vh = np.linalg.svd(unit, full_matrices=False)
    kept = np.arange(s.shape[1]) < rank[:, None]
    inverse = np.where(kept, 1 / np.maximum(s, 1e-100), 0)
    reference = adjoint(vh) @ (inverse[:, :, None] * (adjoint(u) @ b))
    inverse_norm = inverse.max(axis=1, keepdims=True, initial=0)
    residual = column_norms(b - unit @ reference)
    sensitivity = s.max(axis=1, keepdims=True, initial=0) * inverse_norm
    sensitivity = sensitivity * (column_norms(reference) + inverse_norm * residual)
    bound.small("x", column_norms(x - reference), sensitivity + bound.floor)


class LeastSquares(Routine):
    shape = "any"
    in_place = {"x": "b"}
    screened = ("a",)
    rhs = "b"


class Gels(LeastSquares):
    options = {"trans": TRANS}
    structures = ("ill", "clustered", "identity", "diagonal")

    def results(self, o):
        return {"x": "nr"}

    def make(self, draw, o):
        return {"a": op(draw.matrix(), o.trans), "b": draw.rhs()}

    def spoil(self, matrix, k, o):
        matrix.a[k] = matrix.a[:, k] = 0
        return k + 1

    def check(self, given, got, bound):
        a, b = op(given.a, given.trans), given.b
        count, m, n = a.shape
        if 0 < m <= n:
            bound.solves(a, got.x, b)
        else:
            scale = norm(a)[:, None] * column_norms(got.x) + column_norms(b)
            gradient = column_norms(adjoint(a) @ (a @ got.x - b))
            bound.small("a^H (a x - b)", gradient, norm(a.mT)[:, None] * scale)
        check_minimum_norm(a, b, got.x, np.full(count, min(m, n)), bound)


class Gelsd(LeastSquares):
    options = {"rcond": (None, 0.3)}
    structures = tuple(name for name in ANY_RANK if name not in ("diagonal", "wilkinson"))

    def results(self, o):
        return {"x": "nr", "s": "p", "rank": ""}

    def make(self, draw, o):
        return {"a": draw.matrix(), "b": draw.rhs()}

    def check(self, given, got, bound):
        check_singular_values(given.a, got.s, bound)
        rcond = np.finfo(float).eps * bound.size if given.rcond is None else given.rcond
        cutoff = rcond * got.s[:, :1]
        slack = bound.tolerance * (cutoff + bound.floor)
        assert ((got.s > cutoff + slack).sum(axis=1) <= got.rank).all(), "rank is too low"
        assert (got.rank <= (got.s > np.maximum(cutoff - slack, 0)).sum(axis=1)).all()
        check_minimum_norm(given.a, given.b, got.x, got.rank, bound)


class Gesdd(Routine):
    shape = "any"
    options = {"full_matrices": (True, False, True), "vectors": (True, True, False)}
    screened = ("a",)
    structures = ANY_RANK

    def results(self, o):
        u, vh = ("mm", "nn") if o.full_matrices else ("mp", "pn")
        return {"u": u if o.vectors else None, "s": "p", "vh": vh if o.vectors else None}

    def make(self, draw, o):
        return {"a": draw.matrix()}

    def check(self, given, got, bound):
        check_singular_values(given.a, got.s, bound)
        if given.vectors:
            p = got.s.shape[1]
            bound.orthonormal("u", got.u)
            bound.orthonormal("vh", adjoint(got.vh))
            bound.signed("u", got.u)
            product = (got.u[:, :, :p] * got.s[:, None, :]) @ got.vh[:, :p]
            bound.reproduces("u s vh - a", product, given.a)


class Gesvd(Gesdd):
    pass


ROUTINES = [Gels(), Gelsd(), Gesdd(), Gesvd()]
