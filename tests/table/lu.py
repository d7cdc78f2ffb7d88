"""LU factors and what is computed from them."""

import numpy as np

from .algebra import (
    diagonal,
    eye_like,
    in_double,
    op,
    sign_and_log_determinant,
    swap_rows,
    triangle,
)
from .bound import norm
from .routine import ANY_RANK, NONSINGULAR, TRANS, YES_NO, Routine

# The inverse of a subnormal matrix overflows.
INVERTIBLE_SCALES = ("tiny", "huge", "near_overflow")


def split(lu):
    p = min(lu.shape[1:])
    return triangle(lu[:, :, :p], lower=True, unit=True), np.triu(lu[:, :p])


def multiply_out(lu, piv):
    lower, upper = split(lu)
    return swap_rows(eye_like(lu), piv).mT @ lower @ upper


def make_factors(draw, o):
    lu = draw.triangles(draw.n, draw.n)
    return {
        "lu": np.tril(lu, -1) + draw.scale * np.triu(lu),
        "piv": draw.pivots() if o._pivoted else None,
    }


def zero_a_column(self, matrix, k, o):
    matrix.a[:, k] = 0
    return k + 1


def zero_a_pivot(self, matrix, k, o):
    matrix.lu[k, k] = 0
    return k + 1


def check_inverse(a, inverse, bound):
    # A stable method keeps one of the two residuals small, and which one is the method's choice.
    residual = np.minimum(norm(inverse @ a - eye_like(a)), norm(a @ inverse - eye_like(a)))
    bound.small("a inv - I", residual, norm(a) * (norm(inverse) + bound.floor))


def condition(a):
    return np.linalg.cond(in_double(a)[0]) if a.size else 1


class Getrf(Routine):
    shape = "any"
    options = {"pivot": YES_NO}
    in_place = {"lu": "a"}
    screened = ("a",)
    structures = ANY_RANK
    spoil = zero_a_column

    def results(self, o):
        return {"lu": "mn", "piv": "p" if o.pivot else None}

    def make(self, draw, o):
        return {"a": draw.matrix() if o.pivot else draw.dominant()}

    def keeps_failed_results(self, o):
        return o.pivot

    def expected_info(self, got):
        return [np.argmax(zeros) + 1 if zeros.any() else 0 for zeros in diagonal(got.lu) == 0]

    def check(self, given, got, bound):
        lower, upper = split(got.lu)
        if given.pivot:
            m, p = lower.shape[1:]
            assert ((got.piv > np.arange(p)) & (got.piv <= m)).all()
            # LAPACK compares |re| + |im| down the column.
            column = lower * diagonal(upper)[:, None, :]
            size = np.abs(column.real) + np.abs(column.imag)
            pivot = diagonal(size)[:, None, :]
            bound.small("a larger pivot", np.maximum(size - pivot, 0), pivot + bound.floor)
        scale = norm(np.abs(lower) @ np.abs(upper)) + norm(lower) * bound.floor
        bound.small("P a - L U", norm(swap_rows(given.a, got.piv) - lower @ upper), scale)


class Getrs(Routine):
    options = {"trans": TRANS, "_pivoted": YES_NO}
    in_place = {"x": "b"}
    rhs = "b"
    spoil = zero_a_pivot

    def results(self, o):
        return {"x": "nr"}

    def make(self, draw, o):
        return {**make_factors(draw, o), "b": draw.rhs()}

    def check(self, given, got, bound):
        bound.solves(op(multiply_out(given.lu, given.piv), given.trans), got.x, given.b)


class Gesv(Routine):
    options = {"pivot": YES_NO}
    in_place = {"x": "b"}
    screened = ("a",)
    rhs = "b"
    structures = NONSINGULAR
    spoil = zero_a_column

    def results(self, o):
        return {"x": "nr"}

    def make(self, draw, o):
        return {"a": draw.matrix() if o.pivot else draw.dominant(), "b": draw.rhs()}

    def check(self, given, got, bound):
        bound.solves(given.a, got.x, given.b)


class Getri(Routine):
    options = {"_pivoted": YES_NO}
    in_place = {"inv": "lu"}
    scales = INVERTIBLE_SCALES
    spoil = zero_a_pivot

    def results(self, o):
        return {"inv": "nn"}

    def make(self, draw, o):
        return make_factors(draw, o)

    def check(self, given, got, bound):
        check_inverse(multiply_out(given.lu, given.piv), got.inv, bound)


class OfOneMatrix(Routine):
    screened = ("a",)

    def make(self, draw, o):
        return {"a": draw.matrix()}


class Inv(OfOneMatrix):
    in_place = {"inv": "a"}
    scales = INVERTIBLE_SCALES
    structures = NONSINGULAR
    spoil = zero_a_column

    def results(self, o):
        return {"inv": "nn"}

    def check(self, given, got, bound):
        check_inverse(given.a, got.inv, bound)


class Det(OfOneMatrix):
    # The determinant of a uniformly scaled matrix is soon out of range.
    scales = ()
    structures = ("identity", "diagonal")

    def results(self, o):
        return {"det": ""}

    def check(self, given, got, bound):
        sign, logarithm = sign_and_log_determinant(given.a)
        bound.small("det", got.det / (sign * np.exp(logarithm)) - 1, condition(given.a))


class Slogdet(OfOneMatrix):
    structures = ("ill", "clustered", "identity", "diagonal")

    def results(self, o):
        return {"sign": "", "logabsdet": ""}

    def check(self, given, got, bound):
        sign, logarithm = sign_and_log_determinant(given.a)
        bound.small("|sign|", np.abs(got.sign) - 1)
        bound.small("sign", got.sign - sign, condition(given.a))
        bound.small("logabsdet", got.logabsdet - logarithm, condition(given.a) + abs(logarithm))


ROUTINES = [Getrf(), Getrs(), Gesv(), Getri(), Inv(), Det(), Slogdet()]
