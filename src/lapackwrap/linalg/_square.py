"""Solutions, inverses, determinants and Cholesky factors, as in numpy.linalg."""

from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import scalar_or_array
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import UPPER
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._calls.operation import operation
from lapackwrap.linalg._calls.outputs import wrap_like
from lapackwrap.linalg._calls.second_try import run_with_second_try
from lapackwrap.linalg._types import Array, Options, Results, SlogdetResult

_DET = Routine("det")
_GESV = Routine("gesv")
_INV = Routine("inv")
_POTRF = Routine("potrf")
_SLOGDET = Routine("slogdet")

_SINGULAR = Failures("Singular matrix")
_INDEFINITE = Failures(
    "Matrix is not positive definite", "Matrix is not positive definite: it holds infs or NaNs"
)


def solve(a: Array, b: Array, **options: Unpack[Options]) -> Array:
    """Solve ``a @ x = b``, as `numpy.linalg.solve`.

    Shapes: a (..., n, n), b (..., n, k) -> x (..., n, k); or b (n,) -> x (..., n).
    A singular matrix raises `LinAlgError`. One that is broadcast is factored once.

    >>> solve([[[2, 0], [0, 4]], [[1, 1], [0, 1]]], [2, 8])
    array([[ 1.,  2.],
           [-6.,  8.]])
    """
    if (x := _GESV.quick(options, a, b)) is not None:
        return x
    return wrap_like(b, _solve("solve", options, a, b)[0], options)


@operation(Core.SQUARE, Core.MATRIX_OR_VECTOR)
def _solve(call: PublicCall, a: Array, b: Array) -> Results:
    return run_with_second_try(call, _GESV, (a, b), 0, _SINGULAR)


def inv(a: Array, **options: Unpack[Options]) -> Array:
    """The inverse of each matrix, as `numpy.linalg.inv`.

    Shapes: a (..., n, n) -> (..., n, n). A singular matrix raises `LinAlgError`.

    >>> inv([[[2]], [[0]], [[4]]], errors="nan").ravel()
    array([0.5 ,  nan, 0.25])
    """
    if (inverse := _INV.quick(options, a)) is not None:
        return inverse
    return wrap_like(a, _inv("inv", options, a)[0], options)


@operation(Core.SQUARE)
def _inv(call: PublicCall, a: Array) -> Results:
    return run_with_second_try(call, _INV, (a,), 0, _SINGULAR)


def det(a: Array, **options: Unpack[Options]) -> Array:
    """The determinant of each matrix, as `numpy.linalg.det`.

    Shapes: a (..., n, n) -> (...).

    >>> det([[[2, 1], [0, 4]], [[0, 1], [1, 0]]])
    array([ 8., -1.])
    """
    if (value := _DET.quick(options, a)) is not None:
        return scalar_or_array(value)
    return _det("det", options, a)[0]


@operation(Core.SQUARE)
def _det(call: PublicCall, a: Array) -> Results:
    return call.run(_DET, (a,), out=call.outputs(1))


def slogdet(a: Array, **options: Unpack[Options]) -> SlogdetResult:
    """The sign and the logarithm of the size of each determinant, as `numpy.linalg.slogdet`.

    Shapes: a (..., n, n) -> sign (...), logabsdet (...). A singular matrix gives 0 and -inf.

    >>> sign, logabsdet = slogdet([[0, 1e300], [1e300, 0]])
    >>> print(sign, logabsdet.round(2))
    -1.0 1381.55
    """
    if (pair := _SLOGDET.quick(options, a)) is not None:
        return SlogdetResult(scalar_or_array(pair[0]), scalar_or_array(pair[1]))
    return SlogdetResult(*_slogdet("slogdet", options, a))


@operation(Core.SQUARE)
def _slogdet(call: PublicCall, a: Array) -> Results:
    return call.run(_SLOGDET, (a,), out=call.outputs(2))


def cholesky(a: Array, /, *, upper: bool = False, **options: Unpack[Options]) -> Array:
    """The lower factor L of ``a = L @ L.H``, or its adjoint, as `numpy.linalg.cholesky`.

    Shapes: a (..., n, n) -> (..., n, n). Only the factor's triangle of `a` is read.
    A matrix that is not positive definite, or not finite, raises `LinAlgError`.

    >>> cholesky([[4, 2], [2, 10]])
    array([[2., 0.],
           [1., 3.]])
    """
    flags = UPPER if upper else 0
    if (factor := _POTRF.quick(options, a, None, flags)) is not None:
        return factor
    return wrap_like(a, _cholesky("cholesky", options, a, flags)[0], options)


@operation(Core.SQUARE)
def _cholesky(call: PublicCall, a: Array, flags: int) -> Results:
    return run_with_second_try(call, _POTRF, (a,), flags, _INDEFINITE)
