"""Hessenberg and Schur forms, as in scipy.linalg."""

import cmath
import inspect
from collections.abc import Callable
from functools import partial
from typing import TypeAlias, Unpack

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import beside, dtype_name_of
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import SORT_IUC, SORT_LHP, SORT_OUC, SORT_RHP
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import NONFINITE_MESSAGE, Failures
from lapackwrap.linalg._calls.operation import composite, operation
from lapackwrap.linalg._scipy_rules import arithmetic_type
from lapackwrap.linalg._types import Array, Options, Results

Selector: TypeAlias = Callable[..., object]

_GEES = Routine("gees")
_TRSEN = Routine("trsen")

_as_scipy = partial(Direct, failures=Failures(nonfinite=NONFINITE_MESSAGE), promote=arithmetic_type)
_H = _as_scipy("hessenberg", "hessenberg", (Core.SQUARE,), "h")
_H_AND_Q = _as_scipy("hessenberg", "hessenberg", (Core.SQUARE,), "h q")

_SKIP_W = 0b100
_SKIP_SDIM = 0b1000

_REGIONS = {"lhp": SORT_LHP, "rhp": SORT_RHP, "iuc": SORT_IUC, "ouc": SORT_OUC}
_NO_SCHUR_FORM = Failures(
    "Schur form not found, or its eigenvalues could not be separated for reordering",
    NONFINITE_MESSAGE,
)


def hessenberg(
    a: Array,
    calc_q: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array | tuple[Array, Array]:
    """The Hessenberg form H of ``a = Q @ H @ Q.H``, as `scipy.linalg.hessenberg`.

    Shapes: a (..., n, n) -> H (..., n, n), and with `calc_q` also Q (..., n, n).
    `overwrite_a` is ignored.

    >>> hessenberg([[1, 0, 0], [3, 1, 0], [4, 0, 1]])[:, 0]
    array([ 1., -5.,  0.])
    """
    return (_H_AND_Q if calc_q else _H).run(options, (a,), 0, check_finite)


def schur(
    a: Array,
    output: str = "real",
    lwork: int | None = None,
    overwrite_a: bool = False,
    sort: str | Selector | None = None,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> tuple[Array, ...]:
    """The Schur form T of ``a = Z @ T @ Z.H``, as `scipy.linalg.schur`.

    Shapes: a (..., n, n) -> T (..., n, n), Z (..., n, n), and with `sort` also sdim (...), the
    number of eigenvalues that it put first. `output` is "real" or "complex". `sort` is "lhp",
    "rhp", "iuc", "ouc" or a function of an eigenvalue, which for a real form gets the real and the
    imaginary part. `lwork`, `overwrite_a` and `check_finite` are ignored: NaN always raises.

    >>> t, z, sdim = schur([[1, 2], [0, -3]], sort="lhp")
    >>> t.diagonal(), sdim
    (array([-3.,  1.]), 1)
    """
    if output not in ("real", "complex", "r", "c"):
        raise ValueError("argument must be 'real', or 'complex'")
    is_complex = output in ("complex", "c")
    if sort is None:
        return _schur("schur", options, a, is_complex)
    if callable(sort):
        t, z, sdim = _schur_by_function("schur", options, a, is_complex, sort)
    elif isinstance(sort, str) and sort in _REGIONS:
        t, z, sdim = _schur_by_region("schur", options, a, is_complex, _REGIONS[sort])
    else:
        raise ValueError(
            "'sort' parameter must either be 'None', or a callable, or one of "
            "('lhp','rhp','iuc','ouc')"
        )
    return t, z, int(sdim) if isinstance(sdim, np.integer) else sdim


def _gees(
    call: PublicCall, a: Array, is_complex: bool, flags: int, skip: int, out: Array
) -> Results:
    dtype = arithmetic_type(dtype_name_of(a), force_complex=is_complex)
    return call.run(_GEES, (a,), flags, skip, out, _NO_SCHUR_FORM, dtype=dtype)


@operation(Core.SQUARE)
def _schur(call: PublicCall, a: Array, is_complex: bool) -> Results:
    return _gees(call, a, is_complex, 0, _SKIP_W | _SKIP_SDIM, (*call.outputs(2), None, None))[:2]


@operation(Core.SQUARE)
def _schur_by_region(call: PublicCall, a: Array, is_complex: bool, flags: int) -> Results:
    t, z, sdim = call.outputs(3)
    t, z, _, sdim = _gees(call, a, is_complex, flags, _SKIP_W, (t, z, None, sdim))
    return t, z, sdim


@composite(Core.SQUARE, results=3)
def _schur_by_function(call: PublicCall, a: Array, is_complex: bool, select: Selector) -> Results:
    t, z, w, _ = _gees(call, a, is_complex, 0, _SKIP_SDIM, None)
    values = library_of(w).to_host(w, call.stream)
    is_selected = select if "complex" in dtype_name_of(t) else _of_complex_number(select)
    choices = [not cmath.isnan(x) and bool(is_selected(x)) for x in values.ravel().tolist()]
    chosen = beside(np.array(choices, np.int32).reshape(values.shape), t)
    t, z, sdim, info = call.assist(_TRSEN, (t, z, chosen))
    if call.info is not None:  # a matrix that gees failed on keeps that code
        earlier = call.host_info()
        info = beside(np.where(earlier, earlier, library_of(info).to_host(info, call.stream)), t)
    call.info = info
    return t, z, sdim


def _of_complex_number(select: Selector) -> Selector:
    """For a real form SciPy passes both parts, or the real one to a function that takes one."""
    try:
        inspect.signature(select).bind(0.0, 0.0)
    except (TypeError, ValueError):
        return lambda value: select(value.real)
    return lambda value: select(value.real, value.imag)
