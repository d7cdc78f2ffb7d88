"""Functions of a matrix, as in scipy.linalg."""

from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import dtype_name_of, is_traced, namespace_of, with_arithmetic
from lapackwrap._bridge.driver import Routine
from lapackwrap._errors import LinAlgError
from lapackwrap._flags import HERMITIAN, LEFT, ROTATION
from lapackwrap._options import real_number
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import NONFINITE_MESSAGE, Failures
from lapackwrap.linalg._calls.operation import operation
from lapackwrap.linalg._matmul import matmul
from lapackwrap.linalg._scipy_rules import arithmetic_type
from lapackwrap.linalg._types import Array, Options, Results

_NOT_REAL = 1
_REASONS = (
    "Matrix has a negative eigenvalue, so the result is not real: pass a complex matrix",
    "Matrix is singular, and the function has no value there",
    "The result overflows",
    "Eigenvalues or singular values did not converge",
)
_NO_VALUE = Failures(_REASONS, NONFINITE_MESSAGE)
_SIDES = {"right": 0, "left": LEFT}


def _inexact_type(name: str, force_complex: bool = False) -> str:
    """Unlike SciPy's factorizations, these take even short integers to double precision."""
    is_exact = name == "bool" or "int" in name
    return arithmetic_type("float64" if is_exact else name, force_complex=force_complex)


def _function(name: str, routine: str) -> Direct:
    return Direct(name, routine, (Core.SQUARE,), "f", failures=_NO_VALUE, promote=_inexact_type)


@operation(Core.SQUARE)
def _as_complex(
    call: PublicCall, a: Array, routine: str, flags: int, *parameters: float
) -> Results:
    dtype = _inexact_type(dtype_name_of(a), force_complex=True)
    return call.run(Routine(routine), (a,), flags, 0, None, _NO_VALUE, dtype, parameters)


class _WithCut:
    """A function that is complex on the negative axis, from the names of its routines."""

    def __init__(self, name: str, general: str, hermitian: str, with_complex_result: str) -> None:
        self.name, self.hermitian_routine = name, hermitian
        self.general, self.hermitian = _function(name, general), _function(name, hermitian)
        self.with_complex_result = _function(name, with_complex_result)
        self.flag = HERMITIAN if hermitian == general else 0

    def __call__(self, a: Array, hermitian: bool, options: Options, *parameters: float) -> Array:
        form, flags = (self.hermitian, self.flag) if hermitian else (self.general, 0)
        try:
            return form.run(options, (a,), flags, True, parameters)
        except LinAlgError as error:
            if error.info is None or _NOT_REAL not in error.info or options.get("out") is not None:
                raise
        if hermitian:
            return _as_complex(self.name, options, a, self.hermitian_routine, flags, *parameters)[0]
        # This one stays real, since only its real Schur form shows what lies on the axis.
        return self.with_complex_result.run(options, (a,), 0, True, parameters)


_EXPM = _function("expm", "expm")
_LOGM = _WithCut("logm", "logm", "logm", "complex_logm")
_SQRTM = _WithCut("sqrtm", "sqrtm", "sqrtm", "complex_sqrtm")
_POWER = _WithCut("fractional_matrix_power", "general_powm", "powm", "complex_powm")
_POLAR = Direct(
    "polar", "polar", (Core.MATRIX,), "u p", failures=_NO_VALUE, promote=arithmetic_type
)


def expm(A: Array, *, hermitian: bool = False, **options: Unpack[Options]) -> Array:
    """The exponential of each matrix, as `scipy.linalg.expm`.

    Shapes: A (..., n, n) -> (..., n, n). With `hermitian` only the lower triangle is read.
    A result that overflows raises `LinAlgError`.

    >>> expm([[0, -np.pi / 2], [np.pi / 2, 0]]).round(9) + 0
    array([[ 0., -1.],
           [ 1.,  0.]])
    """
    return _EXPM.run(options, (A,), HERMITIAN if hermitian else 0)


def logm(
    A: Array, disp: bool = True, *, hermitian: bool = False, **options: Unpack[Options]
) -> Array:
    """The principal logarithm of each matrix, as `scipy.linalg.logm`.

    Shapes: A (..., n, n) -> (..., n, n). With `hermitian` only the lower triangle is read.
    A singular matrix raises `LinAlgError`. A negative eigenvalue makes the whole result complex,
    except with ``errors="nan"``, `out=` or Dask, where it fails its real matrix.
    ``disp=False`` also returns SciPy's estimate of the error.

    >>> logm([[1, 2], [0, 1]])
    array([[0., 2.],
           [0., 0.]])
    """
    f = _LOGM(A, hermitian, options)
    if disp:
        return f
    a = with_arithmetic(A)
    return f, _one_norm(expm(f, errors="nan") - a) / _one_norm(a)


def sqrtm(
    A: Array,
    disp: bool = True,
    blocksize: int | None = None,
    *,
    hermitian: bool = False,
    **options: Unpack[Options],
) -> Array:
    """The principal square root of each matrix, as `scipy.linalg.sqrtm`.

    Shapes: A (..., n, n) -> (..., n, n). With `hermitian` only the lower triangle is read.
    A matrix that has no root raises `LinAlgError`, and the type is chosen as in `logm`.
    ``disp=False`` also returns SciPy's measure of the residual, and `blocksize` is ignored.

    >>> sqrtm([[-4, 0], [0, 9]]).diagonal()
    array([0.+2.j, 3.+0.j])
    """
    f = _SQRTM(A, hermitian, options)
    if disp:
        return f
    a = with_arithmetic(A)
    return f, _squares(matmul(f, f) - a) / _squares(a) ** 0.5


def fractional_matrix_power(
    A: Array, t: float, *, hermitian: bool = False, **options: Unpack[Options]
) -> Array:
    """The principal power `t` of each matrix, as `scipy.linalg.fractional_matrix_power`.

    Shapes: A (..., n, n) -> (..., n, n). With `hermitian` only the lower triangle is read.
    A singular matrix has no negative power, and the type is chosen as in `logm`.

    >>> fractional_matrix_power([[4, 0], [0, 16]], -0.5, hermitian=True).diagonal()
    array([0.5 , 0.25])
    """
    if is_traced(t):
        raise TypeError(
            "fractional_matrix_power: t is traced or requires gradients; pass a plain number"
        )
    return _POWER(A, hermitian, options, real_number("fractional_matrix_power", "t", t))


def polar(
    a: Array, side: str = "right", *, rotation: bool = False, **options: Unpack[Options]
) -> tuple[Array, Array]:
    """The polar decomposition ``a = u @ p``, or ``p @ u`` on the left, as `scipy.linalg.polar`.

    Shapes: a (..., m, n) -> u (..., m, n), p (..., n, n) or on the left (..., m, m).
    With `rotation`, for a real square matrix, `u` is the nearest one of determinant 1, and `p` has
    a negative eigenvalue where `a` has a negative determinant.

    >>> u, p = polar([[3, 0], [0, -2]], rotation=True)
    >>> u.diagonal(), p.diagonal()
    (array([1., 1.]), array([ 3., -2.]))
    """
    if not isinstance(side, str) or side not in _SIDES:
        raise ValueError("`side` must be either 'right' or 'left'")
    factors: tuple[Array, Array] = _POLAR.run(
        options, (a,), _SIDES[side] | (ROTATION if rotation else 0)
    )
    return factors


def _one_norm(a: Array) -> Array:
    return namespace_of(a).amax(abs(a).sum(-2), -1)


def _squares(a: Array) -> Array:
    return (abs(a) ** 2).sum((-2, -1))
