"""The named tuples that `lapack` returns."""

from typing import NamedTuple

from lapackwrap._options import Array


class LU(NamedTuple):
    lu: Array
    piv: Array
    info: Array


class Solution(NamedTuple):
    x: Array
    info: Array


class Inverse(NamedTuple):
    inv: Array
    info: Array


class Determinant(NamedTuple):
    det: Array
    info: Array


class LogDeterminant(NamedTuple):
    sign: Array
    logabsdet: Array
    info: Array


class Cholesky(NamedTuple):
    c: Array
    info: Array


class Reflectors(NamedTuple):
    factors: Array
    tau: Array
    info: Array


class PivotedReflectors(NamedTuple):
    factors: Array
    jpvt: Array
    tau: Array
    info: Array


class Unitary(NamedTuple):
    q: Array
    info: Array


class Product(NamedTuple):
    c: Array
    info: Array


class LeastSquares(NamedTuple):
    x: Array
    s: Array
    rank: Array
    info: Array


class Eigenpairs(NamedTuple):
    w: Array
    v: Array
    info: Array


class Tridiagonal(NamedTuple):
    factors: Array
    d: Array
    e: Array
    tau: Array
    info: Array


class GeneralEigenpairs(NamedTuple):
    w: Array
    vl: Array
    vr: Array
    info: Array


class Schur(NamedTuple):
    t: Array
    z: Array
    w: Array
    sdim: Array
    info: Array


class SVD(NamedTuple):
    u: Array
    s: Array
    vh: Array
    info: Array
