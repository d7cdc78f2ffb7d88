"""Fresh processes, for tests that could hang, end the process or depend on what it has loaded."""

import ctypes
import functools
import os
import subprocess
import sys
from pathlib import Path

import lapackwrap

HERE = Path(__file__).parent
# An editable install has its libraries in the build tree, so ask the loader.
CORE = next(
    Path(line.split(maxsplit=5)[5])
    for line in Path("/proc/self/maps").read_text().splitlines()
    if "liblapackwrap.so" in line
)
OPENBLAS = CORE.with_name("private_openblas.so")
# Tests count threads and page faults, which these variables would change.
TUNING_PREFIXES = ("OPENBLAS_", "OMP_", "MALLOC_", "GLIBC_TUNABLES")


def run(command, **environment):
    """The command must succeed, and print nothing."""
    path = os.pathsep.join(filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")]))
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(TUNING_PREFIXES)}
    done = subprocess.run(
        command,
        # NumPy's OpenBLAS is kept from adding threads of its own.
        env=inherited | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stdout[-3000:]


def run_python(source, **environment):
    run([sys.executable, "-W", "ignore::DeprecationWarning", "-c", source], **environment)


def isolated(test):
    """Runs a test in an interpreter of its own. Its arguments must survive `repr`."""

    @functools.wraps(test)
    def launch(**arguments):
        source = f"from {test.__module__} import {test.__name__} as t; t.__wrapped__(**{arguments})"
        run_python(source)

    return launch


def compile_c(source, output, *flags):
    compiler = os.environ.get("CC", "cc")
    run([compiler, "-O1", "-I", lapackwrap.get_include(), HERE / source, "-o", output, *flags])
    return str(output)


def our_openblas():
    """Loads it the way that the core does, by using it."""
    lapackwrap.lapack.det([[1.0]], path="vendor")
    return ctypes.CDLL(str(OPENBLAS), os.RTLD_NOLOAD | os.RTLD_LAZY)


def thread_count():
    return len(os.listdir("/proc/self/task"))


def memory_bytes(field):
    """A field of /proc/self/status, such as VmSize."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":")) * 1024
