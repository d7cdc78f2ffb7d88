"""Hessenberg and Schur forms, as in scipy.linalg."""

from typing import Unpack

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import beside, dtype_name_of, namespace_of, shape_of
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import SORT_IUC, SORT_LHP, SORT_OUC, SORT_RHP
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._calls.operation import composite, operation
from lapackwrap.linalg._reorder import Selector, reorder_all
from lapackwrap.linalg._scipy_rules import arithmetic_type, nonfinite_message
from lapackwrap.linalg._types import Array, Options, Results

_GEES = Routine("gees")
_GEHRD = Routine("gehrd")
_ORGHR = Routine("orghr")

_SKIP_W = 0b100
_SKIP_SDIM = 0b1000

_REGIONS = {"lhp": SORT_LHP, "rhp": SORT_RHP, "iuc": SORT_IUC, "ouc": SORT_OUC}
_NO_SCHUR_FORM = Failures(
    "Schur form not found, or its eigenvalues could not be separated for reordering",
    nonfinite_message(check_finite=True),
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
    if calc_q:
        return _hessenberg_and_q("hessenberg", options, a, check_finite)
    return _hessenberg("hessenberg", options, a, check_finite)[0]


def _reduce(call: PublicCall, a: Array, check_finite: bool) -> Results:
    """H, and the reflectors with their tau."""
    failures = Failures(nonfinite=nonfinite_message(check_finite))
    factors, tau = call.run(
        _GEHRD, (a,), failures=failures, dtype=arithmetic_type(dtype_name_of(a))
    )
    if 0 in shape_of(factors):  # triu would still build a mask of a matrix's size
        return factors, factors, tau
    return namespace_of(factors).triu(factors, k=-1), factors, tau


@composite(Core.SQUARE)
def _hessenberg(call: PublicCall, a: Array, check_finite: bool) -> Results:
    return _reduce(call, a, check_finite)[:1]


@composite(Core.SQUARE, results=2)
def _hessenberg_and_q(call: PublicCall, a: Array, check_finite: bool) -> Results:
    h, factors, tau = _reduce(call, a, check_finite)
    return h, call.assist(_ORGHR, (factors, tau))[0]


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
    form = _gees(call, a, is_complex, 0, _SKIP_SDIM, None)[:3]
    t, z, w = (np.array(library_of(x).to_host(x, call.stream)) for x in form)
    sdim, info = reorder_all(t, z, w, select)
    if call.info is not None:
        info += call.host_info()
    call.info = beside(info, form[0])
    return tuple(beside(x, form[0]) for x in (t, z, sdim))
