"""The report of `python -m lapackwrap info`."""

import ctypes
import os
import platform
import re
import sys
from importlib import metadata

import lapackwrap
from lapackwrap import _paths
from lapackwrap._arrays import cuda, streams
from lapackwrap._bridge import runtime

_PACKAGES = re.compile(
    r"(numpy|scipy|torch|jax|jaxlib|dask|numba|numba.cuda|threadpoolctl|cuda.pathfinder)$"
    r"|cupy|nvidia.(cuda.nvrtc|cublas|cusolver|cusparse)\b"
)
_VARIABLES = re.compile(r"LAPACKWRAP_|OMP_|OPENBLAS_|CUDA_(HOME|PATH|VISIBLE_DEVICES)$")


def _python() -> str:
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    kind = f", free-threaded, GIL {'on' if has_gil else 'off'}" if "t" in sys.abiflags else ""
    return f"{platform.python_version()}{kind} ({sys.executable})"


def _packages() -> str:
    """Imports none of them. Of two copies, the first on the path counts."""
    found = {(each.name or "").lower(): each for each in reversed(list(metadata.distributions()))}
    names = sorted(filter(_PACKAGES.match, found))
    return ", ".join(f"{name} {found[name].version}" for name in names)


def _openblas() -> str:
    try:
        lapackwrap.lapack.det([[1.0]], path="vendor")  # has the core load it
    except (ImportError, MemoryError) as error:
        return str(error)
    path = os.path.join(_paths.library_directory(), "private_openblas.so")
    if not os.path.exists(path):
        return "the system's"
    describe = ctypes.CDLL(path).scipy_openblas_get_config64_
    describe.restype = ctypes.c_char_p
    return f"{' '.join(describe().decode().split()[1:])} ({path})"


def report() -> str:
    streams.find_cuda()
    core = os.path.join(_paths.library_directory(), _paths.LIBRARY)
    variables = [f"{name}={os.environ[name]}" for name in filter(_VARIABLES.match, os.environ)]
    lines = [
        f"lapackwrap: {lapackwrap.__version__} ({core})",
        f"Python: {_python()}",
        f"System: {platform.platform()}",
        f"Packages: {_packages()}",
        f"Environment: {' '.join(sorted(variables)) or 'nothing set'}",
        f"OpenBLAS: {_openblas()}",
        f"Instruction set: {runtime.instruction_set()}",
        f"Threads: {lapackwrap.get_num_threads()}, set by {runtime.thread_reason()}",
        cuda.describe_cuda().rstrip(),
    ]
    return "\n".join(lines)
