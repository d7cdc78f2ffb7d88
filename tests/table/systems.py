"""Positive definite, triangular and tridiagonal systems."""

import numpy as np

from .algebra import adjoint, diagonal, hermitian, op, triangle, tridiagonal
from .routine import NO_YES, NONSINGULAR, TRANS, YES_NO, Routine


def make_definite(draw, o):
    return draw.one_triangle(draw.hermitian(definite=True), o.lower)


def make_triangular(draw, o):
    a = draw.triangles(draw.n, draw.n) * (1 if o.unit_diagonal else draw.scale)
    return draw.one_triangle(a, o.lower, with_diagonal=not o.unit_diagonal)


def named_triangle(given):
    return op(triangle(given.a, given.lower, given.unit_diagonal), given.trans)


def square_of_factor(c, lower):
    c = triangle(c, lower)
    return c @ adjoint(c) if lower else adjoint(c) @ c


def make_indefinite(self, matrix, k, o):
    matrix.a[k, k] = -1
    return k + 1


class Potrf(Routine):
    options = {"lower": YES_NO}
    in_place = {"c": "a"}
    screened = ("a",)
    structures = NONSINGULAR
    spoil = make_indefinite

    def results(self, o):
        return {"c": "nn"}

    def make(self, draw, o):
        return {"a": make_definite(draw, o)}

    def check(self, given, got, bound):
        assert np.array_equal(got.c, triangle(got.c, given.lower)), "the other triangle"
        assert (diagonal(got.c).real > 0).all() and not diagonal(got.c).imag.any()
        square = square_of_factor(got.c, given.lower)
        bound.reproduces("c c^H - a", square, hermitian(given.a, given.lower))


class Solver(Routine):
    in_place = {"x": "b"}
    rhs = "b"

    def results(self, o):
        return {"x": "nr"}


class Potrs(Solver):
    options = {"lower": YES_NO}

    def make(self, draw, o):
        c = draw.triangles(draw.n, draw.n) * np.sqrt(draw.scale)
        i = np.arange(draw.n)
        c[:, i, i] = np.abs(c[:, i, i])
        return {"c": draw.one_triangle(c, o.lower), "b": draw.rhs()}

    def spoil(self, matrix, k, o):
        matrix.c[k, k] = 0
        return k + 1

    def check(self, given, got, bound):
        bound.solves(square_of_factor(given.c, given.lower), got.x, given.b)


class Posv(Solver):
    options = {"lower": YES_NO}
    screened = ("a",)
    structures = NONSINGULAR
    spoil = make_indefinite

    def make(self, draw, o):
        return {"a": make_definite(draw, o), "b": draw.rhs()}

    def check(self, given, got, bound):
        bound.solves(hermitian(given.a, given.lower), got.x, given.b)


class Trtrs(Solver):
    options = {"lower": YES_NO, "trans": TRANS, "unit_diagonal": NO_YES}

    def make(self, draw, o):
        return {"a": make_triangular(draw, o), "b": draw.rhs()}

    def spoil(self, matrix, k, o):
        matrix.a[k, k] = 0
        return 0 if o.unit_diagonal else k + 1

    def check(self, given, got, bound):
        bound.solves(named_triangle(given), got.x, given.b)


class Gtsv(Solver):
    options = {"pivot": YES_NO}
    screened = ("dl", "d", "du")

    def make(self, draw, o):
        dl, du = (draw.scaled(max(draw.n - 1, 0)) for _ in range(2))
        d = draw.scaled(draw.n) if o.pivot else 2.5 * draw.scale * draw.phases(draw.n)
        b = tridiagonal(dl, d, du) @ draw.uniform(draw.n, draw.nrhs)
        return {"dl": dl, "d": d, "du": du, "b": b}

    def spoil(self, matrix, k, o):
        matrix.d[k] = matrix.dl[k : k + 1] = matrix.du[max(k - 1, 0) : k] = 0
        return k + 1

    def check(self, given, got, bound):
        bound.solves(tridiagonal(given.dl, given.d, given.du), got.x, given.b)


ROUTINES = [Potrf(), Potrs(), Posv(), Trtrs(), Gtsv()]
