"""QR and LQ factors, and least squares."""

from lapackwrap._bridge.driver import Routine
from lapackwrap._options import Array, Out, Path, Side, Stream, Trans, choice
from lapackwrap.lapack._results import (
    LeastSquares,
    PivotedReflectors,
    Product,
    Reflectors,
    Solution,
    Unitary,
)

_GEQRF = Routine("geqrf")
_GELQF = Routine("gelqf")
_GEQP3 = Routine("geqp3")
_ORGQR = Routine("orgqr")
_ORGLQ = Routine("orglq")
_ORMQR = Routine("ormqr")
_ORMLQ = Routine("ormlq")
_GELS = Routine("gels")
_GELSD = Routine("gelsd")


def geqrf(
    a: Array,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Reflectors:
    """Factor `a = Q R`: a (..., m, n) -> factors (..., m, n), tau (..., min(m, n)).

    `factors` holds R and, below the diagonal, the Householder vectors of Q.

    >>> factors, tau, info = lapack.geqrf([[3.0], [4.0]])
    >>> factors.ravel(), tau
    (array([-5. ,  0.5]), array([1.6]))
    """
    return Reflectors(*_GEQRF((a,), 0, 0, out, copy, threads, stream, path))


def gelqf(
    a: Array,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Reflectors:
    """Factor `a = L Q`: a (..., m, n) -> factors (..., m, n), tau (..., min(m, n)).

    `factors` holds L and, above the diagonal, the Householder vectors of Q.

    >>> lapack.gelqf([[3.0, 4.0]]).factors
    array([[-5. ,  0.5]])
    """
    return Reflectors(*_GELQF((a,), 0, 0, out, copy, threads, stream, path))


def geqp3(
    a: Array,
    jpvt: Array | None = None,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> PivotedReflectors:
    """Factor `a[:, jpvt - 1] = Q R`, taking the largest remaining column first.

    a (..., m, n), jpvt (..., n) -> factors (..., m, n), jpvt (..., n), tau (..., min(m, n)).
    Columns whose entry in the given `jpvt` is not zero go in front.

    >>> lapack.geqp3(np.diag([1.0, 3.0, 2.0])).jpvt.tolist()
    [2, 3, 1]
    """
    return PivotedReflectors(*_GEQP3((a, jpvt), 0, 0, out, copy, threads, stream, path))


def orgqr(
    factors: Array,
    tau: Array,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Unitary:
    """Form Q from `geqrf`: factors (..., m, n), tau (..., n) -> q (..., m, n), with m >= n.

    >>> factors, tau, _ = lapack.geqrf([[3.0], [4.0]])
    >>> lapack.orgqr(factors, tau).q.ravel()
    array([-0.6, -0.8])
    """
    return Unitary(*_ORGQR((factors, tau), 0, 0, out, copy, threads, stream, path))


def orglq(
    factors: Array,
    tau: Array,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Unitary:
    """Form Q from `gelqf`: factors (..., m, n), tau (..., m) -> q (..., m, n), with m <= n.

    >>> factors, tau, _ = lapack.gelqf([[3.0, 4.0]])
    >>> lapack.orglq(factors, tau).q
    array([[-0.6, -0.8]])
    """
    return Unitary(*_ORGLQ((factors, tau), 0, 0, out, copy, threads, stream, path))


def ormqr(
    factors: Array,
    tau: Array,
    c: Array,
    *,
    side: Side = "L",
    trans: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Product:
    """Multiply by the m x m Q of `geqrf`: `op(Q) c`, or `c op(Q)` for side "R".

    factors (..., m, n), tau (..., min(m, n)), c (..., m, k), (..., k, m) or (m,) -> c.

    >>> factors, tau, _ = lapack.geqrf([[3.0], [4.0]])
    >>> lapack.ormqr(factors, tau, [5.0, 0.0]).c
    array([-3., -4.])
    """
    flags = choice("ormqr", "side", side) | choice("ormqr", "trans", trans)
    return Product(*_ORMQR((factors, tau, c), flags, 0, out, copy, threads, stream, path))


def ormlq(
    factors: Array,
    tau: Array,
    c: Array,
    *,
    side: Side = "L",
    trans: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Product:
    """Multiply by the n x n Q of `gelqf`: `op(Q) c`, or `c op(Q)` for side "R".

    factors (..., m, n), tau (..., min(m, n)), c (..., n, k), (..., k, n) or (n,) -> c.

    >>> factors, tau, _ = lapack.gelqf([[3.0, 4.0]])
    >>> lapack.ormlq(factors, tau, [[5.0, 0.0]], side="R").c
    array([[-3., -4.]])
    """
    flags = choice("ormlq", "side", side) | choice("ormlq", "trans", trans)
    return Product(*_ORMLQ((factors, tau, c), flags, 0, out, copy, threads, stream, path))


def gels(
    a: Array,
    b: Array,
    *,
    trans: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve `op(a) x = b` for `a` of full rank: least squares if tall, least norm if wide.

    op(a) (..., m, n), b (..., m, nrhs) or (m,) -> x (..., n, nrhs) or (..., n).

    >>> lapack.gels([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [1.0, 3.0, 5.0]).x
    array([1., 2.])
    """
    flags = choice("gels", "trans", trans)
    return Solution(*_GELS((a, b), flags, 0, out, copy, threads, stream, path))


def gelsd(
    a: Array,
    b: Array,
    *,
    rcond: float | None = None,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> LeastSquares:
    """The least-squares solution of least norm, for `a` of any rank.

    a (..., m, n), b (..., m, nrhs) or (m,) -> x (..., n, nrhs) or (..., n), s (..., min(m, n)),
    rank (...). Singular values up to `rcond * s[0]` count as zero. None means `eps * max(m, n)`,
    as does a negative value.

    >>> x, s, rank, info = lapack.gelsd(np.ones((2, 2)), [2.0, 2.0])
    >>> x, int(rank)
    (array([1., 1.]), 1)
    """
    rcond = -1.0 if rcond is None else rcond
    return LeastSquares(*_GELSD((a, b), 0, 0, out, copy, threads, stream, path, rcond=rcond))
