"""`python -m lapackwrap`: flags for a build system, or a report on this installation."""

import argparse
import os
import shlex

import numpy as np

import lapackwrap
from lapackwrap import _paths
from lapackwrap._arrays import cuda, streams
from lapackwrap._bridge import runtime


def _link_flags() -> list[str]:
    directory = _paths.library_directory()
    # A wheel holds no symbolic links, so the library has only its versioned name.
    return [f"-L{directory}", f"-l:{_paths.LIBRARY}", f"-Wl,-rpath,{directory}"]


def _report() -> str:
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


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m lapackwrap",
        description="With no option, report the libraries, instruction set, threads and GPUs.",
    )
    parser.add_argument("--cflags", action="store_true", help="print the compiler's flags")
    parser.add_argument("--libs", action="store_true", help="print the linker's flags")
    options = parser.parse_args()
    flags = [f"-I{lapackwrap.get_include()}"] if options.cflags else []
    if options.libs:
        flags += _link_flags()
    print(shlex.join(flags) if flags else _report())


if __name__ == "__main__":
    _main()
