"""Batched dense linear algebra on the CPU and on CUDA devices.

`lapack` and `blas` have LAPACK's names and report failures in `info`. `linalg` has NumPy's names
and raises.
"""

from lapackwrap import blas, lapack, linalg
from lapackwrap._bridge import runtime as _runtime
from lapackwrap._errors import LinAlgError
from lapackwrap._explain import explain
from lapackwrap._integrations import dynamo as _dynamo
from lapackwrap._integrations import imports as _imports
from lapackwrap._integrations import threadpoolctl as _threadpoolctl
from lapackwrap._integrations.accelerate import accelerate
from lapackwrap._paths import get_include
from lapackwrap._threads import get_num_threads, set_num_threads

__all__ = [
    "LinAlgError",
    "accelerate",
    "blas",
    "explain",
    "get_include",
    "get_num_threads",
    "lapack",
    "linalg",
    "set_num_threads",
]

__version__ = _runtime.version()

_imports.when_imported("threadpoolctl", _threadpoolctl.register_controller)
_imports.when_imported("torch._dynamo", lambda _: _dynamo.register(linalg))
