"""Indefinite and semidefinite matrices, updates of Cholesky factors, and condition estimates."""

import numpy as np

from .algebra import adjoint, diagonal, eye_like, hermitian, in_double, triangle
from .bound import norm
from .lu import multiply_out
from .routine import ANY_RANK, NO_YES, NONSINGULAR, YES_NO, Routine
from .systems import Solver, square_of_factor


def turned(a):
    return a[..., ::-1, ::-1]


def turned_pivots(piv):
    return (np.sign(piv) * (piv.shape[-1] + 1) - piv)[..., ::-1]


def unfold(factors, piv, lower):
    """L, with its interchanges, and D."""
    if not lower:
        return map(turned, unfold(turned(factors), turned_pivots(piv), True))
    n = piv.shape[1]
    all_l, all_d = eye_like(factors).copy(), np.zeros_like(factors)
    for stored, pivots, unit, d in zip(np.tril(factors), piv.tolist(), all_l, all_d, strict=True):
        k, order = 0, np.arange(n)
        while k < n:
            end = k + 1 + (pivots[k] < 0)
            other = abs(pivots[k]) - 1
            assert pivots[end - 1] == pivots[k] and end - 1 <= other < n, f"pivots {pivots}"
            order[[end - 1, other]] = order[[other, end - 1]]
            unit[:, k:end] = 0
            unit[order[k:end], range(k, end)] = 1
            unit[order[end:], k:end] = stored[end:, k:end]
            d[k:end, k:end] = stored[k:end, k:end]
            k = end
    return all_l, hermitian(all_d, True)


def zero_a_line(self, matrix, k, o):
    matrix.a[k] = matrix.a[:, k] = 0
    return k + 1


class Sytrf(Routine):
    has_gpu_vendor = False
    options = {"lower": YES_NO}
    in_place = {"factors": "a"}
    screened = ("a",)
    structures = ANY_RANK

    def results(self, o):
        return {"factors": "nn", "piv": "n"}

    def make(self, draw, o):
        return {"a": draw.one_triangle(draw.hermitian(), o.lower)}

    def spoil(self, matrix, k, o):
        """A dominant diagonal needs no interchanges."""
        matrix.a += 4 * np.eye(len(matrix.a))
        return zero_a_line(self, matrix, k, o)

    def keeps_failed_results(self, o):
        return True

    def expected_info(self, got):
        """What `check` holds it to."""
        return got.info

    def check(self, given, got, bound):
        assert np.array_equal(got.factors, triangle(got.factors, given.lower)), "the other triangle"
        assert not diagonal(got.factors).imag.any()
        unit, d = unfold(got.factors, got.piv, given.lower)
        a = hermitian(given.a, given.lower)
        scale = norm(abs(unit) @ (abs(d) + bound.floor * (d != 0)) @ abs(unit).mT)
        bound.small("L D L^H - a", norm(unit @ d @ adjoint(unit) - a), scale + bound.floor)
        growth = 2.57 ** min(bound.size, 100)
        bound.small("growth", bound.tolerance * abs(d).sum(1), growth * norm(a)[:, None])
        if hasattr(got, "info"):
            assert (got.info[~d.any(axis=1).all(axis=1)] > 0).all(), "a zero pivot is not reported"
            failed = in_double(a[got.info != 0])[0]
            values = abs(np.linalg.eigvalsh(failed))
            bound.small("a failed matrix's least eigenvalue", values.min(1, initial=np.inf), 1)


class Sytrs(Solver):
    has_gpu_vendor = False
    options = {"lower": YES_NO}

    def make(self, draw, o):
        factors, piv = np.tril(draw.triangles(draw.n, draw.n)), draw.pivots()
        i = np.arange(draw.n)
        factors[:, i, i] = draw.scale * np.sign(factors[:, i, i].real) * abs(factors[:, i, i])
        for k in range(draw.n - 1):
            starts = (draw.rng.random(draw.count) < 0.4) & (piv[:, k] > 0)
            piv[starts, k] = piv[starts, k + 1] = -piv[starts, k + 1]
            factors[starts, k + 1, k] = 4 * draw.scale * draw.phases()[starts]
        if not o.lower:
            factors, piv = turned(factors), turned_pivots(piv)
        return {"factors": draw.one_triangle(factors, o.lower), "piv": piv, "b": draw.rhs()}

    def spoil(self, matrix, k, o):
        n = len(matrix.piv)
        matrix.piv[...] = np.arange(1, n + 1)
        matrix.factors[k, k] = 0
        return k + 1

    def check(self, given, got, bound):
        unit, d = unfold(given.factors, given.piv, given.lower)
        bound.solves(unit @ d @ adjoint(unit), got.x, given.b)


class Sysv(Solver):
    options = {"lower": YES_NO}
    screened = ("a",)
    structures = NONSINGULAR
    spoil = zero_a_line

    def make(self, draw, o):
        return {"a": draw.one_triangle(draw.hermitian(), o.lower), "b": draw.rhs()}

    def check(self, given, got, bound):
        bound.solves(hermitian(given.a, given.lower), got.x, given.b)


class Pstrf(Routine):
    has_gpu_vendor = False
    options = {"lower": YES_NO}
    in_place = {"c": "a"}
    screened = ("a",)
    structures = (*NONSINGULAR, "deficient", "ones", "zero")

    def results(self, o):
        return {"c": "nn", "piv": "n", "rank": ""}

    def make(self, draw, o):
        return {"a": draw.one_triangle(draw.hermitian(definite=True), o.lower)}

    def spoil(self, matrix, k, o):
        matrix.a[k, k] = -1
        return len(matrix.a)

    def check(self, given, got, bound):
        n = given.a.shape[-1]
        assert np.array_equal(got.c, triangle(got.c, given.lower)), "the other triangle"
        assert (np.sort(got.piv) == np.arange(1, n + 1)).all()
        pivots, is_taken = diagonal(got.c), np.arange(n) < got.rank[:, None]
        assert ((pivots.real > 0) == is_taken).all() and not pivots.imag.any()
        assert (got.rank <= n).all() and not (got.c if given.lower else got.c.mT).mT[
            ~is_taken
        ].any()
        squares = pivots.real**2
        bound.small("a larger pivot", np.maximum(np.diff(squares), 0), squares[:, :1] + bound.floor)
        batch, order = np.arange(len(got.c))[:, None, None], got.piv - 1
        a = hermitian(given.a, given.lower)[batch, order[:, :, None], order[:, None]]
        bound.reproduces("c c^H - a", square_of_factor(got.c, given.lower), a)


class Chud(Routine):
    options = {"lower": YES_NO, "downdate": NO_YES}
    in_place = {"c": "c"}
    screened = ("c", "x")

    def results(self, o):
        return {"c": "nn"}

    def make(self, draw, o):
        c = triangle(draw.scale * draw.triangles(draw.n, draw.n), True)
        x = c @ draw.uniform(draw.n, draw.nrhs) * 0.9 / np.sqrt(max(draw.n * draw.nrhs, 1))
        c = draw.one_triangle(c if o.lower else adjoint(c), o.lower)
        return {"c": c, "x": x if o.downdate else x * np.sqrt(draw.n)}

    def spoil(self, matrix, k, o):
        matrix.x[k] = 9
        return k + 1 if o.downdate else 0

    def check(self, given, got, bound):
        assert np.array_equal(got.c, triangle(got.c, given.lower)), "the other triangle"
        assert (diagonal(got.c).real > 0).all() and not diagonal(got.c).imag.any()
        a, change = square_of_factor(given.c, given.lower), given.x @ adjoint(given.x)
        right = a - change if given.downdate else a + change
        scale = norm(a) + norm(change) + norm(got.c) * bound.floor * bound.size
        bound.small("c c^H - a", norm(square_of_factor(got.c, given.lower) - right), scale)


class Estimator(Routine):
    has_gpu_vendor = False
    input_kinds = {"anorm": "real"}
    result_kinds = Routine.result_kinds | {"rcond": "real"}

    def results(self, o):
        return {"rcond": ""}

    def check_estimate(self, a, anorm, rcond, bound):
        """Small orders are exact. An estimate of the inverse's norm is never too large."""
        if not a.shape[-1]:
            assert (rcond == 1).all()
            return
        a, scale = in_double(a)
        ratio = rcond * (anorm / scale) * norm(np.linalg.inv(a))
        bound.small("an overestimate", np.minimum(ratio - 1, 0))
        assert (ratio < 10).all()
        if a.shape[-1] <= 12:
            bound.small("rcond", ratio - 1)


class Gecon(Estimator):
    options = {"norm": ("1", "I")}
    screened = ("lu", "anorm")

    def make(self, draw, o):
        lu = draw.triangles(draw.n, draw.n)
        lu = np.tril(lu, -1) + draw.scale * np.triu(lu)
        return {"lu": lu, "anorm": norm(self.measured(lu, o))}

    def measured(self, lu, o):
        a = multiply_out(lu, None)
        return a if o.norm == "1" else a.mT

    def check(self, given, got, bound):
        self.check_estimate(self.measured(given.lu, given), given.anorm, got.rcond, bound)


class Pocon(Estimator):
    options = {"lower": YES_NO}
    screened = ("c", "anorm")

    def make(self, draw, o):
        c = draw.triangles(draw.n, draw.n) * np.sqrt(draw.scale)
        return {"c": draw.one_triangle(c, o.lower), "anorm": norm(square_of_factor(c, o.lower))}

    def check(self, given, got, bound):
        self.check_estimate(square_of_factor(given.c, given.lower), given.anorm, got.rcond, bound)


ROUTINES = [Sytrf(), Sytrs(), Sysv(), Pstrf(), Chud(), Gecon(), Pocon()]
