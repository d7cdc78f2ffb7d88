"""A pytest plugin that puts our functions in numpy.linalg and records how NumPy's tests fare.

A test that fails is run again with one documented difference undone, which shows whether that
difference is its only reason to fail.
"""

import functools
import json
import os
from pathlib import Path

import numpy as np
import pytest

from lapackwrap import linalg

NARROW = {"float64": "float32", "complex128": "complex64"}
WIDE = {narrow: wide for wide, narrow in NARROW.items()}


def recast(value, types):
    if isinstance(value, tuple):
        members = [recast(member, types) for member in value]
        return value._make(members) if hasattr(value, "_make") else tuple(members)
    name = value.dtype.name if hasattr(value, "dtype") else None
    return value.astype(types[name]) if name in types else value


def compute_in_double(function, *args, **options):
    types = {arg.dtype.name for arg in args if hasattr(arg, "dtype")}
    if not types or not types <= WIDE.keys():
        return function(*args, **options)
    return recast(function(*recast(args, WIDE), **options), NARROW)


def drop_zero_imaginary_parts(function, a, *args, **options):
    results = function(a, *args, **options)
    if function is linalg.eigvals and np.isrealobj(a) and not results.imag.any():
        return results.real
    if function is linalg.eig and np.isrealobj(a) and not results[0].imag.any():
        return results._make(result.real for result in results)
    return results


def count_lapacks_rounding_error(function, *args, **options):
    """With this cutoff, a singular matrix's rank is a matter of how its zeros were rounded."""
    if function is linalg.lstsq and options.get("rcond") == -1:
        options["path"] = "vendor"
    return function(*args, **options)


# By their names in docs/differences.md.
UNDO = {
    "Single precision": compute_in_double,
    "Always complex": drop_zero_imaginary_parts,
    "Last digits": count_lapacks_rounding_error,
}

outcome = {"called": [], "passed": [], "failed": {}, "excused": {}}
undone = []


def swapped(function):
    @functools.wraps(function)
    def wrapper(*args, **options):
        if function.__name__ not in outcome["called"]:
            outcome["called"].append(function.__name__)
        return undone[0](function, *args, **options) if undone else function(*args, **options)

    return wrapper


def pytest_configure():
    for name in linalg.__all__:
        if name != "LinAlgError" and hasattr(np.linalg, name):
            setattr(np.linalg, name, swapped(getattr(linalg, name)))


def passes_without(difference, item):
    undone.append(UNDO[difference])
    try:
        item.runtest()
    except (Exception, pytest.fail.Exception):
        return False
    finally:
        undone.clear()
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    name = report.nodeid.partition("::")[2]
    if report.failed:
        if difference := next((each for each in UNDO if passes_without(each, item)), None):
            outcome["excused"][name] = difference
        else:
            outcome["failed"][name] = report.longreprtext
    elif report.passed and report.when == "call":
        outcome["passed"].append(name)
    return report


def pytest_sessionfinish():
    Path(os.environ["NUMPY_SWAP_REPORT"]).write_text(json.dumps(outcome))
