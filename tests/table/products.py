"""The routines of lapackwrap.blas, but for dot_general."""

import numpy as np

from .algebra import adjoint, op
from .routine import NO_YES, TRANS, YES_NO, Routine
from .systems import make_triangular, named_triangle

# A real routine gets the real part.
ALPHAS = (1, -0.75 + 0.5j)
BETAS = (0, 0.5 - 0.25j, 1)


def check_product(out, alpha, a, b, beta, c, bound):
    """Entry by entry, so that a half-precision sum shows unless it was made in float32."""
    exact, scale = alpha * (a @ b), abs(alpha) * (np.abs(a) @ np.abs(b))
    if c is not None and beta != 0:
        exact, scale = exact + beta * c, scale + np.abs(beta * c)
    rounding = float(bound.stored.eps) / 2 * np.abs(exact) + float(bound.stored.smallest_subnormal)
    error = np.maximum(np.abs(out - exact) - rounding, 0)
    # Each term may underflow.
    bound.small("the product", error, scale + 4 * bound.floor)


def make_addend(draw, o, *shape):
    """With beta 0 it is left out or, if garbage was asked for, holds that."""
    if o.beta == 0 and draw.garbage is None:
        return None
    return draw.hide(draw.scaled(*shape), is_read=o.beta != 0)


class Product(Routine):
    module = "blas"
    shape = "any"
    takes_half = True


class Dot(Product):
    shape = "square"
    options = {"conj": NO_YES}

    def results(self, o):
        return {"out": ""}

    def make(self, draw, o):
        return {"x": draw.scaled(draw.n), "y": draw.uniform(draw.n)}

    def check(self, given, got, bound):
        x = given.x.conj() if given.conj else given.x
        check_product(got.out[:, None, None], 1, x[:, None], given.y[..., None], 0, None, bound)


class Gemv(Product):
    options = {"alpha": ALPHAS, "beta": BETAS, "trans": TRANS}
    in_place = {"out": "y"}

    def results(self, o):
        return {"out": "m"}

    def make(self, draw, o):
        a = op(draw.scaled(draw.m, draw.n), o.trans)
        return {"a": a, "x": draw.uniform(draw.n), "y": make_addend(draw, o, draw.m)}

    def check(self, given, got, bound):
        a, x = op(given.a, given.trans), given.x[..., None]
        y = None if given.y is None else given.y[..., None]
        check_product(got.out[..., None], given.alpha, a, x, given.beta, y, bound)


class Ger(Product):
    options = {"alpha": ALPHAS, "conj": NO_YES, "_addend": NO_YES}
    in_place = {"out": "a"}

    def results(self, o):
        return {"out": "mn"}

    def make(self, draw, o):
        a = draw.scaled(draw.m, draw.n) if o._addend else None
        return {"x": draw.scaled(draw.m), "y": draw.uniform(draw.n), "a": a}

    def check(self, given, got, bound):
        y = given.y.conj() if given.conj else given.y
        check_product(got.out, given.alpha, given.x[..., None], y[:, None], 1, given.a, bound)


class Gemm(Product):
    options = {"alpha": ALPHAS, "beta": BETAS, "trans_a": TRANS, "trans_b": ("N", "C", "T")}
    in_place = {"out": "c"}
    rhs = "b"

    def results(self, o):
        return {"out": "mr"}

    def make(self, draw, o):
        return {
            "a": op(draw.scaled(draw.m, draw.n), o.trans_a),
            "b": op(draw.uniform(draw.n, draw.nrhs), o.trans_b),
            "c": make_addend(draw, o, draw.m, draw.nrhs),
        }

    def check(self, given, got, bound):
        a, b = op(given.a, given.trans_a), op(given.b, given.trans_b)
        check_product(got.out, given.alpha, a, b, given.beta, given.c, bound)


class Syrk(Product):
    options = {"alpha": ALPHAS, "beta": BETAS, "trans": TRANS}
    in_place = {"out": "c"}
    takes_half = False
    mirror = staticmethod(np.matrix_transpose)

    def results(self, o):
        return {"out": "mm"}

    def make(self, draw, o):
        a = op(draw.uniform(draw.m, draw.n) * np.sqrt(draw.scale), o.trans)
        return {"a": a, "c": make_addend(draw, o, draw.m, draw.m)}

    def check(self, given, got, bound):
        a = op(given.a, given.trans)
        check_product(got.out, given.alpha, a, self.mirror(a), given.beta, given.c, bound)


class Herk(Syrk):
    options = {"alpha": (1, -0.75), "beta": (0, 0.5, 1), "trans": TRANS}
    mirror = staticmethod(adjoint)


class Trsm(Product):
    shape = "square"
    options = {
        "alpha": ALPHAS,
        "side": ("L", "R"),
        "lower": YES_NO,
        "trans": TRANS,
        "unit_diagonal": (False, False, True),
    }
    in_place = {"out": "b"}
    rhs = "b"
    takes_half = False

    def results(self, o):
        return {"out": "nr" if o.side == "L" else "rn"}

    def make(self, draw, o):
        return {"a": make_triangular(draw, o), "b": draw.rhs() if o.side == "L" else draw.rhs().mT}

    def check(self, given, got, bound):
        operands = named_triangle(given), got.out, given.alpha * given.b
        bound.solves(*(x if given.side == "L" else x.mT for x in operands))


ROUTINES = [Dot(), Gemv(), Ger(), Gemm(), Syrk(), Herk(), Trsm()]
