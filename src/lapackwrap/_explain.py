from collections.abc import Callable
from importlib import import_module
from typing import Any

from lapackwrap._bridge.plan import Plan, Planned, Probe

_MODULES = ("lapack", "blas", "linalg")


def explain(routine: str | Callable[..., Any], /, *args: Any, **options: Any) -> Plan:
    """Report what `routine(*args, **options)` would do, and compute nothing.

    `routine` is a function of `lapack`, `blas` or `linalg`, or its name. A bare name is looked up
    in that order; "linalg.det" names the module too. A function made of several routines reports
    the first of them. The result has:

    path
        "kernel", "vendor", or "host" for GPU data that must visit the CPU.
    threads
        How many CPU threads would work.
    workspace_bytes
        Scratch memory, apart from the results and the copies.
    copies
        The names of the operands that would be converted or copied whole.

    >>> plan = lapackwrap.explain("gesv", np.ones((100, 3, 3)), np.ones(3, dtype=int))
    >>> plan.path, plan.copies
    ('kernel', ('b',))
    """
    function = _find(routine)
    try:
        function(*args, path=Probe(options.pop("path", "auto")), **options)
    except Planned as planned:
        return planned.plan
    raise NotImplementedError(f"explain: {function.__name__} runs no routine on these arguments")


def _find(routine: str | Callable[..., Any]) -> Callable[..., Any]:
    is_name = isinstance(routine, str)
    label: str = routine if isinstance(routine, str) else getattr(routine, "__name__", "")
    prefix, _, name = label.rpartition(".")
    for module_name in _MODULES:
        if prefix in ("", module_name):
            module = import_module(f"lapackwrap.{module_name}")
            function: Callable[..., Any] = getattr(module, name, type)
            if name in module.__all__ and not isinstance(function, type):
                if is_name or function is routine:
                    return function
    error = ValueError if is_name else TypeError
    raise error(f"explain: {routine!r} is not a routine of lapack, blas or linalg")
