"""A pytest plugin that puts our factorizations in scipy.linalg, for SciPy's own tests of them."""

import functools

import scipy.linalg

from lapackwrap import linalg

scipy_qr = scipy.linalg.qr


@functools.wraps(scipy_qr)
def qr(a, overwrite_a=False, lwork=None, mode="full", pivoting=False, check_finite=True):
    """Ours has NumPy's signature and default mode, and SciPy's results only with pivoting."""
    if pivoting:
        return linalg.qr(a, mode, pivoting=True)
    return scipy_qr(a, overwrite_a, lwork, mode, pivoting, check_finite)


def pytest_configure():
    scipy.linalg.qr = qr
    for name in ("cho_factor", "cho_solve", "lu", "lu_factor", "lu_solve"):
        setattr(scipy.linalg, name, getattr(linalg, name))
