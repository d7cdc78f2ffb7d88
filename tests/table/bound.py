"""The accuracy that every path promises: errors under 30 max(m, n) eps, in the 1-norm."""

import ml_dtypes
import numpy as np

from .algebra import adjoint, eye_like


def column_norms(a):
    return np.abs(a).sum(axis=-2)


def norm(a):
    return column_norms(a).max(axis=-1, initial=0)


class Bound:
    def __init__(self, dtype, size):
        self.stored = ml_dtypes.finfo(dtype)
        computed = np.finfo(np.float32) if self.stored.bits == 16 else self.stored
        self.size = max(size, 1)
        self.eps = float(computed.eps)
        self.tolerance = 30 * self.size * self.eps
        # Adding this to a result's norm allows each of its entries one rounding to a subnormal.
        self.floor = np.longdouble(computed.smallest_normal) / 30

    def small(self, what, error, scale=1):
        error, allowed = np.broadcast_arrays(np.abs(error), self.tolerance * np.asarray(scale))
        within = error <= allowed
        if not within.all():
            at = tuple(int(i) for i in np.argwhere(~within)[0])
            raise AssertionError(
                f"{what}: {error[at]!s} at {at} is over the bound {allowed[at]!s}, "
                f"and so are {np.count_nonzero(~within) - 1} more of {within.size}"
            )

    def reproduces(self, what, product, a):
        self.small(what, norm(product - a), norm(a) + self.floor * self.size)

    def solves(self, a, x, b):
        scale = norm(a)[:, None] * (column_norms(x) + self.floor)
        self.small("a x - b", column_norms(a @ x - b), scale)

    def orthonormal(self, what, q):
        gram = adjoint(q) @ q
        self.small(f"orthogonality of {what}", norm(gram - eye_like(gram)))

    def signed(self, what, vectors):
        """In each column, the first entry that is nearly the largest is real and positive."""
        if vectors.size == 0:
            return
        magnitude = np.abs(vectors)
        ratio = magnitude / magnitude.max(axis=-2, keepdims=True)
        threshold = 1 - 16 * self.size * self.eps
        # Rounding the vector may carry an entry across the threshold.
        maybe, surely = ratio >= threshold - 4 * self.eps, ratio >= threshold + 4 * self.eps
        candidates = maybe & (np.cumsum(surely, axis=-2) - surely == 0)
        obeys = (candidates & (vectors.imag == 0) & (vectors.real > 0)).any(axis=-2)
        assert obeys.all(), f"sign of {what} at (matrix, column) {np.argwhere(~obeys)[:4].tolist()}"

    def reflector_scalars(self, tau):
        """LAPACK picks the sign that avoids cancellation, which keeps tau in this half disc."""
        slack = self.tolerance
        in_half_disc = (tau.real >= 1 - slack) & (np.abs(tau - 1) <= 1 + slack)
        assert (in_half_disc | (tau == 0)).all(), "tau is not LAPACK's"
