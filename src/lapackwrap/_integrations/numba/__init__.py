"""Makes `lapackwrap.lapack` callable inside `numba.njit`.

Numba finds `register` through the `numba_extensions` entry point before it first compiles.
"""

from lapackwrap import lapack
from lapackwrap._integrations.numba.core_call import bind_symbols
from lapackwrap._integrations.numba.overloads import add_overload


def register() -> None:
    members = {getattr(lapack, name) for name in lapack.__all__}
    routines = [f for f in members if not isinstance(f, type) and f is not lapack.csrlsvqr]
    bind_symbols([routine.__name__ for routine in routines])
    for routine in routines:
        add_overload(routine)
