"""The report of `python -m lapackwrap info`."""

import os

import numpy as np

import lapackwrap
from lapackwrap import _paths
from lapackwrap._arrays import cuda, streams
from lapackwrap._bridge import runtime


def report() -> str:
    directory = _paths.library_directory()
    openblas = [name for name in sorted(os.listdir(directory)) if name.endswith("openblas.so")]
    streams.find_cuda()
    lines = [
        f"lapackwrap: {lapackwrap.__version__} ({os.path.join(directory, _paths.LIBRARY)})",
        *(f"OpenBLAS: {os.path.join(directory, name)}" for name in openblas),
        f"NumPy: {np.__version__}",
        f"Instruction set: {runtime.instruction_set()}",
        f"Threads: {lapackwrap.get_num_threads()}",
        cuda.describe_cuda().rstrip(),
    ]
    return "\n".join(lines)
