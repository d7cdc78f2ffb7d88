"""Importing, the command line, threadpoolctl, docstrings, stubs and signals."""

import doctest
import os
import shlex
import subprocess
import sys
import textwrap
from importlib.util import find_spec

import numpy as np
import pytest

import lapackwrap
from lapackwrap import blas, lapack, linalg


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def script(source):
    return python("-c", textwrap.dedent(source))


def test_importing_and_computing_load_nothing_optional():
    loaded = script("""
        import sys, numpy
        before = set(sys.modules)
        import lapackwrap
        lapackwrap.lapack.inv([[2.0]])
        print(*{name.partition(".")[0] for name in set(sys.modules) - before})
        assert "libcuda" not in open("/proc/self/maps").read()
    """).split()
    others = set(loaded) - set(sys.stdlib_module_names) - {"lapackwrap", "numpy"}
    assert {name for name in others if "cython" not in name} == set()


@pytest.mark.parametrize("order", ["threadpoolctl, lapackwrap", "lapackwrap, threadpoolctl"])
def test_threadpoolctl_limits_our_threads(order):
    pytest.importorskip("threadpoolctl")
    counts = script(f"""
        import {order}, numpy
        batch = numpy.broadcast_to(numpy.eye(8), (100_000, 8, 8))
        lapackwrap.set_num_threads(2)
        with threadpoolctl.threadpool_limits(1, user_api="blas"):
            print(lapackwrap.explain("syevd", batch).threads)
        print(lapackwrap.get_num_threads())
        assert "lapackwrap" not in type(threadpoolctl.__loader__).__module__
    """)
    assert counts.split() == ["1", "2"]


def test_a_negative_number_of_threads_is_refused():
    with pytest.raises(ValueError, match="negative"):
        lapackwrap.set_num_threads(-1)


def test_the_flags_name_the_header_and_the_library():
    include, directory, library, _ = shlex.split(python("-m", "lapackwrap", "--cflags", "--libs"))
    assert include == f"-I{lapackwrap.get_include()}"
    assert library.removeprefix("-l:") in os.listdir(directory.removeprefix("-L"))


def test_the_report():
    report = python("-m", "lapackwrap")
    versions = [lapackwrap.__version__, sys.version.split()[0], f"numpy {np.__version__}"]
    for fact in (*versions, "OpenBLAS: 0.3", "Instruction set: ", "Threads: ", "CUDA", "cuBLAS: "):
        assert fact in report


@pytest.mark.parametrize("module", [lapackwrap, lapack, blas, linalg])
def test_a_module_shows_only_its_public_names(module):
    imported_on_request = {"batched", "core", "device", "single"}
    shown = {name for name in dir(module) if not name.startswith("_")}
    assert shown - imported_on_request == set(module.__all__)


def public_objects():
    for module in (lapackwrap, lapack, blas, linalg):
        for name in module.__all__:
            item = getattr(module, name)
            if callable(item) and item.__name__ == name and not hasattr(item, "_fields"):
                marks = [pytest.mark.gpu] if name == "csrlsvqr" else []
                yield pytest.param(item, id=f"{module.__name__}.{name}", marks=marks)


@pytest.mark.parametrize("item", list(public_objects()))
def test_docstring_examples(item):
    names = {"np": np, "lapackwrap": lapackwrap, "lapack": lapack, "blas": blas, "linalg": linalg}
    scope = vars(sys.modules[item.__module__]) | names
    test = doctest.DocTestParser().get_doctest(item.__doc__, scope, item.__name__, None, None)
    report = []
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert attempted and not failed, "".join(report)


@pytest.mark.skipif(not find_spec("mypy"), reason="needs mypy")
@pytest.mark.wide
def test_stubs_match_the_build(tmp_path):
    config = tmp_path / "mypy.ini"
    config.write_text(
        f"[mypy]\ncache_dir = {tmp_path}\n"
        "[mypy-torch.*,jax.*,dask.*,numba.*,llvmlite.*,scipy.*]\nfollow_imports = skip\n"
    )
    added_by_cython = tmp_path / "allowlist.txt"
    added_by_cython.write_text(r".*\.__(test|pyx_capi)__")
    modules = [f"_arrays.{name}" for name in ("cuda", "dlpack", "view")]
    modules += [f"_bridge.{name}" for name in ("call", "driver", "runtime", "special")]
    modules += ["_integrations.accelerate._hooks", "linalg._calls.direct"]
    modules += ["batched", "core", "single"]
    options = ["--mypy-config-file", config, "--allowlist", added_by_cython]
    python("-m", "mypy.stubtest", *options, *(f"lapackwrap.{name}" for name in modules))


def test_a_signal_stops_a_long_batch_and_other_threads_run_meanwhile():
    # The signal comes from a thread, which needs the GIL, once the batch is under way.
    script("""
        import os, signal, threading, time
        import numpy as np
        from lapackwrap import lapack

        a = np.broadcast_to(np.random.default_rng(0).random((16, 16)), (1_000_000, 16, 16))
        w = np.zeros(a.shape[:2])

        def interrupt():
            while not w[0].any():
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt, daemon=True).start()
        try:
            lapack.syevd(a, vectors=False, out=w, threads=1)
        except KeyboardInterrupt:
            pass
        assert w[0].any() and not w[-1].any()
        assert lapack.det(np.eye(2)).det == 1
    """)
