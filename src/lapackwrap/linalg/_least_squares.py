"""QR factors and least squares, as in numpy.linalg."""

import sys
import warnings
from typing import Unpack

from lapackwrap._arrays.axes import Core, check_matrices
from lapackwrap._arrays.generic import any_lazy, is_traced, shape_of, transposed
from lapackwrap._arrays.libraries import check, library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._errors import LinAlgError
from lapackwrap._flags import REDUCED
from lapackwrap.linalg._arithmetic.pivoted import pivoted_qr
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._calls.operation import operation
from lapackwrap.linalg._calls.outputs import wrap_like
from lapackwrap.linalg._types import Array, Options, QRResult, Results

_GEQRF = Routine("geqrf")

_QR = Direct("qr", "qr", (Core.MATRIX,), "q r", QRResult, wrapped="q r")
_R = Direct("qr", "qr", (Core.MATRIX,), "r", wrapped="r")

_DEPRECATED_MODES = {"f": "full", "full": "full", "e": "economic", "economic": "economic"}
_NO_SOLUTION = Failures(
    "SVD did not converge in Linear Least Squares",
    "SVD did not converge in Linear Least Squares: the array holds infs or NaNs",
)
_A_AND_B = (Core.MATRIX, Core.MATRIX_OR_VECTOR)
_LSTSQ = Direct("lstsq", "lstsq", _A_AND_B, "x residuals rank s", failures=_NO_SOLUTION)


def qr(
    a: Array, mode: str = "reduced", *, pivoting: bool = False, **options: Unpack[Options]
) -> QRResult | Array:
    """The factors of ``a = Q @ R``, as `numpy.linalg.qr`.

    Shapes for a (..., m, n), with p = min(m, n), by `mode`:
    "reduced" Q (..., m, p), R (..., p, n); "complete" Q (..., m, m), R (..., m, n);
    "r" R (..., p, n) alone; "raw" the transposed reflectors (..., n, m), tau (..., p).

    With `pivoting` it factors ``a[:, P]``, largest columns first, and the results are those of
    `scipy.linalg.qr`, which end in P (..., n). Its modes "economic" and "full" are then "reduced",
    which stays the default, and "complete". "r" gives R (..., m, n), and "raw" the pair of
    reflectors (..., m, n) and tau, and R (..., p, n).

    >>> q, r = qr([[3], [4]])
    >>> q.ravel(), r
    (array([-0.6, -0.8]), array([[-5.]]))
    >>> qr([[1, 0], [0, 2]], pivoting=True)[2]
    array([1, 0], dtype=int32)
    """
    if pivoting:
        return pivoted_qr(a, mode, options)
    if mode not in ("reduced", "complete", "r", "raw"):
        if mode not in _DEPRECATED_MODES:
            raise ValueError(f"Unrecognized mode '{mode}'")
        mode = _DEPRECATED_MODES[mode]
        warnings.warn(f"The '{mode}' option is deprecated.", DeprecationWarning, stacklevel=2)
    if mode == "r":
        return _R.run(options, (a,), REDUCED)
    if mode == "raw":
        reflectors, tau = _raw_qr("qr", options, a)
        return wrap_like(a, reflectors, options), tau
    if mode == "economic":
        return wrap_like(a, _economic_qr("qr", options, a)[0], options)
    return _QR.run(options, (a,), 0 if mode == "complete" else REDUCED)


@operation(Core.MATRIX)
def _raw_qr(call: PublicCall, a: Array) -> Results:
    reflectors, tau = call.outputs(2)
    factors = None if reflectors is None else transposed(reflectors)
    factors, tau = call.run(_GEQRF, (a,), out=(factors, tau))
    return transposed(factors) if reflectors is None else reflectors, tau


@operation(Core.MATRIX)
def _economic_qr(call: PublicCall, a: Array) -> Results:
    return call.run(_GEQRF, (a,), out=(*call.outputs(1), None))[:1]


def lstsq(
    a: Array, b: Array, rcond: float | None = None, **options: Unpack[Options]
) -> tuple[Array, Array, Array, Array]:
    """The least-squares solution of least norm, as `numpy.linalg.lstsq`, but for stacks too.

    Shapes: a (..., m, n), b (..., m, k) -> x (..., n, k), residuals (..., k), rank (...),
    s (..., min(m, n)); or b (m,) -> x (..., n), residuals (..., 1). Singular values up to `rcond`
    times the largest count as zero; the default is max(m, n) epsilons of double precision, in
    which every type is computed. A matrix that is broadcast is factored once.

    The residuals are squared norms. Where the rank is under n, or m <= n, they are empty for one
    problem and NaN in a stack.

    >>> a = [[[1, 0], [0, 2], [0, 0]], [[1, 1], [1, 1], [0, 0]]]
    >>> x, residuals, rank, s = lstsq(a, [1, 4, 3])
    >>> x
    array([[1.  , 2.  ],
           [1.25, 1.25]])
    >>> residuals.ravel(), rank
    (array([ 9., nan]), array([2, 1], dtype=int32))
    """
    a_shape, b_shape = shape_of(a), shape_of(b)
    if b_shape[-2:][:1] != a_shape[-2:-1]:
        check_matrices("lstsq", _A_AND_B, (a,))
        raise LinAlgError(f"Incompatible dimensions (lstsq: a is {a_shape} and b is {b_shape})")
    x, residuals, rank, s = _LSTSQ.run(options, (a, b), 0, True, (_cutoff(rcond),))
    if _drops_residuals(a, rank, options):
        residuals = residuals[:0]
    return wrap_like(b, x, options), wrap_like(b, residuals, options), rank, s


def _drops_residuals(a: Array, rank: Array, options: Options) -> bool:
    """Whether this is one problem that has none, as far as can be told without a forbidden wait."""
    if shape_of(rank):
        return False
    m, n = shape_of(a)
    if m <= n:
        return True
    library = library_of(rank)
    if any_lazy(rank) or is_traced(rank):
        return False
    if library.on_gpu(rank) and options.get("errors") == "nan":
        return False
    return bool(library.to_host(rank, options.get("stream")) < n)


def _cutoff(rcond: float | None) -> float:
    if rcond is None:
        return -1.0
    check("lstsq", rcond)
    if 0 < rcond < 1:
        return float(rcond)
    # LAPACK takes any other value, NumPy's old default of -1 among them, as the unit roundoff.
    return sys.float_info.epsilon / 2
