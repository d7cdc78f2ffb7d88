"""QR and LQ factors, and their Q."""

import numpy as np

from .algebra import adjoint, diagonal, op, reflector_product
from .bound import column_norms, norm
from .routine import ANY_RANK, NO_YES, TRANS, Routine


def check_qr(a, factors, tau, bound):
    bound.reflector_scalars(tau)
    assert not diagonal(factors).imag.any(), "R's diagonal is not real"
    q = reflector_product(factors, tau)
    bound.orthonormal("Q", q)
    # Householder's method keeps each column's error small beside that column.
    scale = column_norms(a) + bound.floor * bound.size
    bound.small("Q R - a", column_norms(q @ np.triu(factors) - a), scale)


class Geqrf(Routine):
    shape = "any"
    in_place = {"factors": "a"}
    screened = ("a",)
    structures = ANY_RANK

    def results(self, o):
        return {"factors": "mn", "tau": "p"}

    def make(self, draw, o):
        return {"a": draw.matrix()}

    def check(self, given, got, bound):
        check_qr(given.a, got.factors, got.tau, bound)


class Gelqf(Geqrf):
    def check(self, given, got, bound):
        check_qr(adjoint(given.a), adjoint(got.factors), got.tau, bound)


class Geqp3(Geqrf):
    options = {"_fixed": NO_YES}

    def results(self, o):
        return {"factors": "mn", "jpvt": "n", "tau": "p"}

    def make(self, draw, o):
        marks = draw.rng.choice(np.int32([0, 0, 0, 0, 1, -7]), (draw.count, draw.n))
        return {"a": draw.matrix(), "jpvt": marks if o._fixed else None}

    def check(self, given, got, bound):
        n = given.a.shape[-1]
        assert (np.sort(got.jpvt) == np.arange(1, n + 1)).all(), "jpvt is no permutation"
        permuted = np.take_along_axis(given.a, got.jpvt[:, None, :] - 1, axis=2)
        check_qr(permuted, got.factors, got.tau, bound)
        for i, r in enumerate(np.triu(got.factors)):
            fixed = np.flatnonzero(given.jpvt[i]) + 1 if given._fixed else []
            assert got.jpvt[i, : len(fixed)].tolist() == list(fixed)
            self._check_greedy(r[len(fixed) :, len(fixed) :], bound)

    @staticmethod
    def _check_greedy(r, bound):
        """Each step took the longest column, as far as downdated norms can tell."""
        remaining = np.sqrt(np.cumsum(np.abs(r[::-1]) ** 2, axis=0))[::-1]
        longest = np.triu(remaining).max(axis=1, initial=0)[: min(r.shape)]
        taken = np.abs(np.diagonal(r)) * (1 + 4 * np.sqrt(bound.size * bound.eps))
        assert (longest <= taken + bound.tolerance * bound.floor).all(), "a longer column"


class OfQrFactors(Routine):
    def factors(self, draw):
        factors, tau = draw.reflectors(draw.m, draw.n)
        return {"factors": factors, "tau": tau}

    def q(self, given):
        return reflector_product(given.factors, given.tau)


class OfLqFactors(Routine):
    def factors(self, draw):
        factors, tau = draw.reflectors(draw.n, draw.m)
        return {"factors": adjoint(factors), "tau": tau}

    def q(self, given):
        return adjoint(reflector_product(adjoint(given.factors), given.tau))


class FormsQ(Routine):
    in_place = {"q": "factors"}
    scales = ()

    def results(self, o):
        return {"q": "mn"}

    def make(self, draw, o):
        return self.factors(draw)

    def check(self, given, got, bound):
        m, n = given.factors.shape[1:]
        bound.small("q", norm(got.q - self.q(given)[:, :m, :n]))


class AppliesQ(Routine):
    shape = "any"
    options = {"side": ("L", "R"), "trans": TRANS}
    in_place = {"c": "c"}
    rhs = "c"

    def results(self, o):
        return {"c": f"{self.order}r" if o.side == "L" else f"r{self.order}"}

    def make(self, draw, o):
        c = draw.scaled(getattr(draw, self.order), draw.nrhs)
        return {**self.factors(draw), "c": c if o.side == "L" else c.mT}

    def check(self, given, got, bound):
        q = op(self.q(given), given.trans)
        bound.reproduces("c", got.c, q @ given.c if given.side == "L" else given.c @ q)


class Orgqr(FormsQ, OfQrFactors):
    shape = "tall"


class Orglq(FormsQ, OfLqFactors):
    shape = "wide"


class Ormqr(AppliesQ, OfQrFactors):
    order = "m"


class Ormlq(AppliesQ, OfLqFactors):
    order = "n"


ROUTINES = [Geqrf(), Gelqf(), Geqp3(), Orgqr(), Orglq(), Ormqr(), Ormlq()]
