"""Makes `lapackwrap.lapack` callable inside `numba.njit`.

Numba finds `register` through the `numba_extensions` entry point before it first compiles.
Its `cache=True` files name the modules of this folder, so moving them breaks users' programs.
"""

from lapackwrap import lapack
from lapackwrap._numba.core_call import bind_symbols
from lapackwrap._numba.overloads import add_overload
from lapackwrap.lapack._forms import FORMS


def register() -> None:
    bind_symbols(FORMS)
    for name in FORMS:
        add_overload(getattr(lapack, name))
