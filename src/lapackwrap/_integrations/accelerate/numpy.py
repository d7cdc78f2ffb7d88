"""NumPy: our loops go inside the ufuncs that every name of numpy.linalg ends in."""

from collections import Counter
from collections.abc import Callable
from types import ModuleType

from lapackwrap._integrations.accelerate import _hooks
from lapackwrap._integrations.accelerate.report import Call, count_rows

TESTED = ((2, 1), (2, 6))


def install(library: ModuleType, force: bool) -> Callable[[], None]:
    _hooks.hook_numpy(library.linalg._umath_linalg, force)
    return _hooks.unhook_numpy


def counts() -> Counter[Call]:
    return count_rows(_hooks.numpy_calls())
