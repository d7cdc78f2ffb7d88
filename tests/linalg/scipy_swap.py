"""A pytest plugin that puts our factorizations in scipy.linalg, for SciPy's own tests of them."""

import functools

import scipy.linalg

from lapackwrap import linalg

scipy_qr, scipy_eigh, scipy_solve = scipy.linalg.qr, scipy.linalg.eigh, scipy.linalg.solve


@functools.wraps(scipy_qr)
def qr(a, overwrite_a=False, lwork=None, mode="full", pivoting=False, check_finite=True):
    """Ours has NumPy's signature and default mode, and SciPy's results only with pivoting."""
    if pivoting:
        return linalg.qr(a, mode, pivoting=True)
    return scipy_qr(a, overwrite_a, lwork, mode, pivoting, check_finite)


@functools.wraps(scipy_eigh)
def eigh(a, b=None, *, lower=True, eigvals_only=False, subset_by_index=None, **others):
    """Ours has NumPy's signature too, and lacks SciPy's other problems and its drivers."""
    shared = {"b": b, "subset_by_index": subset_by_index}
    if others.get("type", 1) != 1 or others.get("driver") or others.get("subset_by_value"):
        return scipy_eigh(a, lower=lower, eigvals_only=eigvals_only, **shared, **others)
    return (linalg.eigvalsh if eigvals_only else linalg.eigh)(a, "L" if lower else "U", **shared)


@functools.wraps(scipy_solve)
def solve(a, b, **options):
    """Ours follows NumPy unless it is given one of SciPy's keywords."""
    return linalg.solve(a, b, **{"assume_a": None} | options)


def pytest_configure():
    scipy.linalg.qr, scipy.linalg.eigh, scipy.linalg.solve = qr, eigh, solve
    for name in ("eigh_tridiagonal", "solve_banded", "solveh_banded"):
        setattr(scipy.linalg, name, getattr(linalg, name))
    for name in ("cho_factor", "cho_solve", "ldl", "lu", "lu_factor", "lu_solve"):
        setattr(scipy.linalg, name, getattr(linalg, name))
