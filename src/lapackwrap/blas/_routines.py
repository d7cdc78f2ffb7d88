"""Products, and the triangular solve that BLAS counts among them."""

from lapackwrap import _flags
from lapackwrap._arrays.dtypes import name_of
from lapackwrap._bridge.contraction import DimensionNumbers
from lapackwrap._bridge.driver import Routine
from lapackwrap._bridge.special import DotGeneral
from lapackwrap._options import Array, Out, Path, Side, Stream, Trans, choice, switch, triangular

_DOT = Routine("dot")
_GEMV = Routine("gemv")
_GER = Routine("ger")
_GEMM = Routine("gemm")
_SYRK = Routine("syrk")
_HERK = Routine("herk")
_TRSM = Routine("trsm")


def dot(
    x: Array,
    y: Array,
    *,
    conj: bool = False,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """Sum `x * y` over the last axis: x (..., n), y (..., n) -> (...). `conj` conjugates `x`.

    >>> blas.dot([[1.0, 2.0], [3.0, 4.0]], [1.0, 1.0])
    array([3., 7.])
    """
    flags = _flags.CONJ if switch("dot", "conj", conj) else 0
    return _DOT((x, y), flags, 0, out, copy, threads, stream, path)[0]


def gemv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    trans: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """`alpha op(a) x + beta y`: op(a) (..., m, n), x (..., n), y (..., m) -> (..., m).

    >>> blas.gemv([[1.0, 2.0], [3.0, 4.0]], [1.0, 1.0], trans="T")
    array([4., 6.])
    """
    flags = choice("gemv", "trans", trans)
    return _GEMV((a, x, y), flags, 0, out, copy, threads, stream, path, alpha, beta)[0]


def ger(
    x: Array,
    y: Array,
    a: Array | None = None,
    *,
    alpha: complex = 1,
    conj: bool = False,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """`alpha x y^T + a`: x (..., m), y (..., n), a (..., m, n) -> (..., m, n).

    `conj` conjugates `y`.

    >>> blas.ger([1.0, 2.0], [3.0, 4.0]).tolist()
    [[3.0, 4.0], [6.0, 8.0]]
    """
    flags = _flags.CONJ if switch("ger", "conj", conj) else 0
    return _GER((x, y, a), flags, 0, out, copy, threads, stream, path, alpha)[0]


def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    trans_a: Trans = "N",
    trans_b: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """`alpha op(a) op(b) + beta c`: op(a) (..., m, k), op(b) (..., k, n) -> (..., m, n).

    >>> c = np.ones((2, 2))
    >>> blas.gemm([[1.0], [2.0]], [[3.0, 4.0]], c, beta=1, out=c).tolist()
    [[4.0, 5.0], [7.0, 9.0]]
    """
    flags = choice("gemm", "trans_a", trans_a) | choice("gemm", "trans_b", trans_b)
    return _GEMM((a, b, c), flags, 0, out, copy, threads, stream, path, alpha, beta)[0]


def syrk(
    a: Array,
    c: Array | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    trans: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """`alpha op(a) op(a)^T + beta c`, in both triangles: op(a) (..., m, k) -> (..., m, m).

    >>> blas.syrk([[1.0], [2.0]]).tolist()
    [[1.0, 2.0], [2.0, 4.0]]
    """
    flags = choice("syrk", "trans", trans)
    return _SYRK((a, c), flags, 0, out, copy, threads, stream, path, alpha, beta)[0]


def herk(
    a: Array,
    c: Array | None = None,
    *,
    alpha: float = 1,
    beta: float = 0,
    trans: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """`alpha op(a) op(a)^H + beta c`, in both triangles: op(a) (..., m, k) -> (..., m, m).

    >>> blas.herk([[3 + 4j]])
    array([[25.+0.j]])
    """
    flags = choice("herk", "trans", trans)
    return _HERK((a, c), flags, 0, out, copy, threads, stream, path, alpha, beta)[0]


def trsm(
    a: Array,
    b: Array,
    *,
    alpha: complex = 1,
    side: Side = "L",
    lower: bool = True,
    trans: Trans = "N",
    unit_diagonal: bool = False,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """Solve `op(a) x = alpha b`, or `x op(a) = alpha b` for side "R", with triangular `a`.

    a (..., n, n), b (..., n, k), (..., k, n) or (n,) -> x. A zero on the diagonal gives Inf or NaN.

    >>> blas.trsm([[2.0, 0.0], [1.0, 4.0]], [2.0, 9.0], alpha=2)
    array([2., 4.])
    """
    flags = triangular("trsm", lower, trans, unit_diagonal) | choice("trsm", "side", side)
    return _TRSM((a, b), flags, 0, out, copy, threads, stream, path, alpha)[0]


def dot_general(
    a: Array,
    b: Array,
    dimension_numbers: DimensionNumbers,
    *,
    dtype: object = None,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """Contract any axes of `a` and `b`, as `jax.lax.dot_general` does. Nothing broadcasts.

    `dimension_numbers` is `((a_contracted, b_contracted), (a_batch, b_batch))`. The result has the
    shape (batch axes..., other axes of a..., other axes of b...). `dtype` is its type, by default
    that of the operands; "float32" keeps the sums of half-precision operands unrounded.

    >>> blas.dot_general(np.ones((5, 2, 3)), np.ones((3, 5, 4)), (([2], [0]), ([0], [1]))).shape
    (5, 2, 4)
    """
    contraction = DotGeneral(dimension_numbers, None if dtype is None else name_of(dtype))
    return contraction((a, b), 0, 0, out, copy, threads, stream, path)[0]
