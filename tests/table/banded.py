"""Band systems."""

import numpy as np

from .algebra import hermitian
from .systems import Solver


def positions(below, above, n):
    """The row and column in the matrix of each entry of a band, and whether it lies inside."""
    diagonals, cols = np.indices((below + above + 1, n))
    rows = cols + diagonals - above
    return rows, cols, (rows >= 0) & (rows < n)


def stored(a, below, above):
    rows, cols, is_inside = positions(below, above, a.shape[-1])
    return np.where(is_inside, a[:, rows * is_inside, cols], np.nan).astype(a.dtype)


def band_of(draw, a, below, above):
    rows, cols, is_inside = positions(below, above, draw.n)
    return draw.hide(a[:, rows * is_inside, cols], is_inside)


def square_of(ab, below, above):
    count, _, n = ab.shape
    rows, cols, is_inside = positions(below, above, n)
    a = np.zeros((count, n, n), ab.dtype)
    a[:, rows[is_inside], cols[is_inside]] = ab[:, is_inside]
    return a


class BandSolver(Solver):
    has_gpu_vendor = False
    screened = ("ab",)


class Gbsv(BandSolver):
    options = {"_widths": ((2, 1), (1, 1), (2, 2), (0, 2), (3, 0), (5, 7), (0, 0))}

    def keywords(self, o, n):
        return dict(zip(("kl", "ku"), o._widths, strict=True))

    def make(self, draw, o):
        below, above = o._widths
        a = np.triu(np.tril(draw.uniform(draw.n, draw.n), above), -below) / (below + above + 1)
        # A random band is nearly singular. This is a dominant one with pairs of rows exchanged.
        i = np.arange(draw.n)
        partners = np.where(i ^ 1 < draw.n, i ^ 1, i) if below and above else i
        a[:, i, partners] = 1.2 * draw.phases(draw.n)
        if below > 1 and above > 1 and draw.n > 3:
            a[:, :4, :4] = a[:, :4, :4] / 4 + np.eye(4)[[2, 3, 0, 1]]
        return {"ab": band_of(draw, draw.scale * a, below, above), "b": draw.rhs()}

    def spoil(self, matrix, k, o):
        matrix.ab[:, k] = 0
        return k + 1

    def check(self, given, got, bound):
        bound.solves(square_of(given.ab, *given._widths), got.x, given.b)


class Pbsv(BandSolver):
    options = {"lower": (True, False, True, False, False), "_width": (2, 1, 6, 0, 4)}

    def widths(self, o):
        return (o._width, 0) if o.lower else (0, o._width)

    def make(self, draw, o):
        a = draw.uniform(draw.n, draw.n) / (2 * o._width + 1) + 1.2 * np.eye(draw.n)
        return {"ab": band_of(draw, draw.scale * a, *self.widths(o)), "b": draw.rhs()}

    def spoil(self, matrix, k, o):
        matrix.ab[0 if o.lower else -1, k] = -1
        return k + 1

    def check(self, given, got, bound):
        a = hermitian(square_of(given.ab, *self.widths(given)), given.lower)
        bound.solves(a, got.x, given.b)


ROUTINES = [Gbsv(), Pbsv()]
