"""Each peer's nearest form of each routine, with the default options and no checks of its input."""

import functools
import importlib
from typing import Any

import numpy as np

from benchmarks.libraries import Function
from benchmarks.operations import OPERATIONS, same_in

UNCHECKED = {"check_finite": False}
# SciPy's default workspace is often the least, which rules out the blocked algorithms.
BLOCK = 64
COMPLEX_NAMES = {
    "orgqr": "ungqr",
    "ormqr": "unmqr",
    "orghr": "unghr",
    "sytrd": "hetrd",
    "ger": "geru",
}


def each(function: Function, core_axes: int = 2) -> Function:
    """Loops over the batch, if there is one, for a peer that takes one problem."""

    def looped(module: Any, *arrays: Any) -> Any:
        if arrays[0].ndim == core_axes:
            return function(module, *arrays)
        return [function(module, *problem) for problem in zip(*arrays, strict=True)]

    return looped


@functools.cache
def wrapper(name: str, dtype: np.dtype) -> Function:
    linalg = importlib.import_module("scipy.linalg")
    if dtype.kind == "c":
        name = COMPLEX_NAMES.get(name, name)
    prefixed = {"f": "s", "d": "d", "F": "c", "D": "z"}[dtype.char] + name
    function: Function = getattr(linalg.lapack, prefixed, None) or getattr(linalg.blas, prefixed)
    return function


def raw(name: str, *front: Any, core_axes: int = 2, work: bool = False, **options: Any) -> Function:
    """SciPy's thin wrapper of a LAPACK or BLAS routine."""

    def call(scipy: Any, *arrays: Any) -> Any:
        sized = {"lwork": BLOCK * (len(arrays[0]) + 2 * BLOCK)} if work else {}
        return wrapper(name, arrays[0].dtype)(*front, *arrays, **sized, **options)

    return each(call, core_axes)


def from_zero(function: Function) -> Function:
    return lambda module, lu, piv, *rest: function(module, lu, piv - 1, *rest)


def adjoint_factors(function: Function) -> Function:
    """LQ is the QR of the adjoint."""
    return lambda module, a, *rest: function(module, a.mT.conj(), *rest)


def everywhere(name: str) -> dict[str, Function]:
    return same_in("numpy", "cupy", "torch")(lambda xp, a: getattr(xp.linalg, name)(a)) | {
        "jax": lambda jax, a: getattr(jax.numpy.linalg, name)(a)
    }


def cupy_linalg(name: str, **options: Any) -> Function:
    def call(cupy: Any, *arrays: Any) -> Any:
        return getattr(importlib.import_module("cupyx.scipy.linalg"), name)(*arrays, **options)

    return each(call)


def cupy_lu_solve(cupy: Any, lu: Any, piv: Any, b: Any) -> Any:
    return importlib.import_module("cupyx.scipy.linalg").lu_solve((lu, piv), b, **UNCHECKED)


def jax_lax(name: str, **options: Any) -> Function:
    return lambda jax, *arrays: getattr(jax.lax.linalg, name)(*arrays, **options)


def small(name: str) -> dict[str, Any]:
    return dict(OPERATIONS[name].peers)


def jax_cho_solve(jax: Any, c: Any, b: Any) -> Any:
    return jax.scipy.linalg.cho_solve((c, True), b)


any_library = same_in("numpy", "cupy", "torch", "jax")
triangular = {
    "cupy": cupy_linalg("solve_triangular", lower=True),
    "torch": lambda torch, a, b: torch.linalg.solve_triangular(a, b, upper=False),
    "jax": jax_lax("triangular_solve", left_side=True, lower=True),
}
qr_factors = {
    "scipy": raw("geqrf", work=True),
    "numpy": lambda np, a: np.linalg.qr(a, "raw"),
    "torch": lambda torch, a: torch.geqrf(a),
    "jax": lambda jax, a: jax.numpy.linalg.qr(a, "raw"),
}
form_q = {
    "scipy": raw("orgqr", work=True),
    "torch": lambda torch, a, tau: torch.linalg.householder_product(a, tau),
    "jax": jax_lax("householder_product"),
}
apply_q = {
    "scipy": raw("ormqr", "L", "N", work=True),
    "torch": lambda torch, a, tau, c: torch.ormqr(a, tau, c),
}


def scipy_svd(driver: str) -> Function:
    return lambda scipy, a: scipy.linalg.svd(a, lapack_driver=driver, **UNCHECKED)


PEERS: dict[str, dict[str, Any]] = {
    "getrf": {
        "scipy": raw("getrf"),
        "cupy": cupy_linalg("lu_factor", **UNCHECKED),
        "torch": lambda torch, a: torch.linalg.lu_factor_ex(a),
        "jax": jax_lax("lu"),
    },
    "getrs": {
        "scipy": from_zero(raw("getrs")),
        "cupy": from_zero(each(cupy_lu_solve)),
        "torch": lambda torch, lu, piv, b: torch.linalg.lu_solve(lu, piv, b),
        "jax": from_zero(lambda jax, lu, piv, b: jax.scipy.linalg.lu_solve((lu, piv), b)),
    },
    "gesv": small("solve") | {"scipy": raw("gesv")},
    "getri": {"scipy": from_zero(raw("getri", work=True))},
    "inv": small("inv") | {"scipy": lambda scipy, a: scipy.linalg.inv(a, **UNCHECKED)},
    "det": everywhere("det") | {"scipy": lambda scipy, a: scipy.linalg.det(a, **UNCHECKED)},
    "slogdet": everywhere("slogdet"),
    "potrf": small("cholesky") | {"scipy": raw("potrf", lower=True)},
    "potrs": {
        "scipy": raw("potrs", lower=True),
        "torch": lambda torch, c, b: torch.cholesky_solve(b, c),
        "jax": jax_cho_solve,
    },
    "posv": {
        "scipy": raw("posv", lower=True),
        "torch": lambda torch, a, b: torch.cholesky_solve(b, torch.linalg.cholesky_ex(a).L),
        "jax": lambda jax, a, b: jax_cho_solve(jax, small("cholesky")["jax"](jax, a), b),
    },
    "trtrs": triangular
    | {"scipy": each(lambda scipy, a, b: wrapper("trtrs", a.dtype)(a.T, b, lower=False, trans=1))},
    "gtsv": {"scipy": raw("gtsv", core_axes=1), "jax": small("gtsv")["jax"]},
    "geqrf": qr_factors,
    "gelqf": {name: adjoint_factors(form) for name, form in qr_factors.items()},
    "geqp3": {"scipy": raw("geqp3", work=True)},
    "orgqr": form_q,
    "orglq": {name: adjoint_factors(form) for name, form in form_q.items()},
    "ormqr": apply_q,
    "ormlq": {name: adjoint_factors(form) for name, form in apply_q.items()},
    "gels": {
        "scipy": raw("gels", work=True),
        "torch": lambda torch, a, b: torch.linalg.lstsq(a, b, driver="gels"),
    },
    "gelsd": same_in("numpy", "cupy")(each(lambda xp, a, b: xp.linalg.lstsq(a, b, rcond=None)))
    | {
        "scipy": lambda scipy, a, b: scipy.linalg.lstsq(a, b, **UNCHECKED),
        "jax": each(lambda jax, a, b: jax.numpy.linalg.lstsq(a, b)),
    },
    "gesdd": small("svd") | {"scipy": scipy_svd("gesdd")},
    "gesvd": {
        "scipy": scipy_svd("gesvd"),
        "cupy": small("svd")["cupy"],
        "torch": lambda torch, a: torch.linalg.svd(a, driver="gesvd"),
    },
    "syevd": small("eigh")
    | {"scipy": lambda scipy, a: scipy.linalg.eigh(a, driver="evd", **UNCHECKED)},
    "sygvd": {"scipy": lambda scipy, a, b: scipy.linalg.eigh(a, b, driver="gvd", **UNCHECKED)},
    "stevd": {"scipy": raw("stevd", core_axes=1)},
    "sytrd": {"scipy": raw("sytrd", work=True, lower=True), "jax": jax_lax("tridiagonal")},
    # SciPy lacks orgtr, whose lower form is orghr.
    "orgtr": {"scipy": raw("orghr", work=True)},
    "gehrd": {"scipy": raw("gehrd", work=True)},
    "orghr": {"scipy": raw("orghr", work=True)},
    "geev": everywhere("eig")
    | {
        "scipy": lambda scipy, a: scipy.linalg.eig(a, **UNCHECKED),
        "cupy": each(lambda cupy, a: cupy.linalg.eig(a)),
    },
    "gees": {"scipy": lambda scipy, a: scipy.linalg.schur(a, **UNCHECKED)},
    "dot": any_library(lambda xp, x, y: x @ y if x.ndim == 1 else x[:, None] @ y[..., None]),
    "gemv": any_library(lambda xp, a, x: a @ x if x.ndim == 1 else a @ x[..., None]),
    "ger": any_library(lambda xp, x, y: x[..., None] * y[..., None, :])
    | {"scipy": raw("ger", 1, core_axes=1)},
    "gemm": any_library(lambda xp, a, b: a @ b),
    "syrk": any_library(lambda xp, a: a @ a.mT),
    "herk": any_library(lambda xp, a: a @ a.mT.conj()),
    "trsm": triangular | {"scipy": raw("trsm", 1, lower=True)},
}
