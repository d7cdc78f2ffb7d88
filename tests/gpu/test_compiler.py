"""Loading CUDA, compiling kernels and caching them, with the real NVRTC and no GPU."""

import importlib.util
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from devices import why_no_gpu

HERE = Path(__file__).parent
CORE = HERE.parents[1] / "src" / "core"

PRELUDE = """
import ctypes, itertools, os, sys, numpy as np, pytest
driver = ctypes.CDLL(sys.argv[1]) if sys.argv[1] else None
def variable(name): return ctypes.c_int.in_dll(driver, name)
import lapackwrap
from lapackwrap import blas, lapack

addresses = itertools.count(1 << 40, 1 << 36)
class OnDevice:
    def __init__(self, dtype, *shape, strides=None):
        self.__cuda_array_interface__ = dict(
            version=3, shape=shape, strides=strides, typestr=np.dtype(dtype).str,
            data=(next(addresses), False))

def call(n=2): lapack.potrf(OnDevice("f4", 9, n, n))
"""


def nvrtc_folder():
    wheels = importlib.util.find_spec("nvidia")
    roots = wheels.submodule_search_locations if wheels else []
    return next((Path(r) for r in roots if Path(r, "cu13/lib/libnvrtc.so.13").exists()), None)


needs_nvrtc = pytest.mark.skipif(not nvrtc_folder(), reason="needs cuda-toolkit[nvrtc]")


def build_library(source, path, *more_flags):
    flags = ["-shared", "-fPIC", "-w", "-fno-toplevel-reorder", f"-Wl,-soname,{path.name}"]
    compiler = os.environ.get("CC", "cc")
    subprocess.run(
        [compiler, *flags, *more_flags, f"-I{CORE}", "-xc", source, "-o", path], check=True
    )
    return path


@pytest.fixture(scope="module")
def idle_driver(tmp_path_factory):
    return build_library(HERE / "idle_driver.c", tmp_path_factory.mktemp("driver") / "libcuda.so.1")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "nested" / "cache"


@pytest.fixture
def start(idle_driver, cache):
    """Starts a process that runs some code on the idle driver."""

    def start(code, driver=idle_driver, **variables):
        environment = os.environ | {"LAPACKWRAP_CACHE_DIR": str(cache)} | variables
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code), driver]
        return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)

    return start


def finish(process):
    complaints = process.communicate(timeout=240)[1]
    assert (process.returncode, complaints) == (0, "")


@pytest.fixture
def run(start):
    return lambda code, **how: finish(start(code, **how))


def identities(cache):
    """A file that is written again gets a new one."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in cache.iterdir()}


# ---- Missing and wrong libraries ----


def test_a_missing_driver_is_named_and_the_cpu_still_works(run):
    if not why_no_gpu() or Path("/proc/driver/nvidia").exists():
        pytest.skip("needs a machine without NVIDIA's driver")
    code = """
        with pytest.raises(ImportError, match="libcuda.so.1.*install version 580"): call()
        assert lapack.potrf([[4.0]]).c == 2
    """
    run(code, driver="")


def test_an_old_driver_is_refused(run):
    run("""
        variable("version").value = 11080
        with pytest.raises(ImportError, match="stops at CUDA 11.8.*install version 580"): call()
    """)


def test_a_wrong_compiler_is_named_with_the_remedy(run, tmp_path):
    empty = build_library(os.devnull, tmp_path / "libnvrtc.so.13")
    run(rf"""
        ctypes.CDLL("{empty}")
        with pytest.raises(ImportError, match=r"NVRTC.*pip install 'cuda-toolkit\["): call()
        assert variable("contexts_pushed").value == 0
    """)


def test_the_cpu_does_not_start_cuda(run):
    run("""
        lapack.potrf(np.eye(3))
        assert variable("starts").value == 0
    """)


@needs_nvrtc
@pytest.mark.wide
def test_a_workspace_is_given_back_and_one_too_large_is_a_memory_error(run):
    run("""
        out = OnDevice("f8"), OnDevice("i4")
        with pytest.raises(MemoryError, match="det: cannot allocate"):
            lapack.det(OnDevice("f8", 10**6, 10**6, strides=(0, 0)), out=out, path="kernel")
        lapack.det(OnDevice("f8", 500, 500), out=out, path="kernel")
        assert variable("launches").value == 1
        assert variable("allocations_held").value == variable("contexts_pushed").value == 0
    """)


# ---- CUDA 12 or 13 ----


def idle_compiler(site, major, minor):
    """Where NVIDIA's wheel of that version would be."""
    folder = site / "nvidia" / {12: "cuda_nvrtc", 13: "cu13"}[major] / "lib"
    folder.mkdir(parents=True)
    flags = [f"-DMAJOR={major}", f"-DMINOR={minor}", "-DPATCH=0"]
    return build_library(HERE / "idle_compiler.c", folder / f"libnvrtc.so.{major}", *flags)


@pytest.mark.parametrize(
    ("driver", "minor", "loaded", "chosen"),
    [
        (13000, 8, [], 13),
        (12040, 8, [], 12),
        (13000, 8, ["libnvrtc.so.12"], 12),
        (13000, 8, ["libcublas.so.12"], 12),
        (13000, 8, ["libcublas.so.12", "libcublas.so.13"], 13),
        (13000, 6, ["libnvrtc.so.12"], 13),
    ],
)
@pytest.mark.sampled
def test_the_choice_of_toolkit(run, tmp_path, driver, minor, loaded, chosen):
    compilers = {12: idle_compiler(tmp_path, 12, minor), 13: idle_compiler(tmp_path, 13, 2)}
    paths = [
        str(compilers[12] if "nvrtc" in name else build_library(os.devnull, tmp_path / name))
        for name in loaded
    ]
    run(f"""
        variable("version").value = {driver}
        sys.path.insert(0, "{tmp_path}")
        frameworks = list(map(ctypes.CDLL, {paths}))
        call()
        compiler = ctypes.CDLL("libnvrtc.so.{chosen}", os.RTLD_NOLOAD)
        assert ctypes.c_int.in_dll(compiler, "compilations").value == 1
    """)


@pytest.mark.parametrize(
    ("major", "minor", "architecture", "message"),
    [(12, 6, 90, "NVRTC 12.6 is too old"), (13, 2, 70, "has no sm_70")],
)
def test_a_compiler_that_cannot_serve(run, tmp_path, major, minor, architecture, message):
    run(f"""
        variable("version").value = {1000 * major}
        variable("architecture").value = {architecture}
        compiler = ctypes.CDLL("{idle_compiler(tmp_path, major, minor)}")
        with pytest.raises(ImportError, match="{message}.*>=12.8.1,<13"): call()
    """)


@pytest.mark.parametrize(
    ("architecture", "version", "errs"),
    [(120, (12, 9), True), (120, (13, 0), True), (120, (13, 1), False), (90, (12, 9), False)],
)
def test_a_compiler_does_not_optimize_where_it_errs(run, tmp_path, architecture, version, errs):
    run(f"""
        variable("architecture").value = {architecture}
        compiler = ctypes.CDLL("{idle_compiler(tmp_path, *version)}")
        call()
        options = (ctypes.c_char * 4096).in_dll(compiler, "last_options").value
        assert (b"--ptxas-options=-O0" in options) == {errs}
    """)


@pytest.mark.parametrize("cost", [2, 64])
def test_slow_doubles_narrow_what_one_block_eliminates(run, tmp_path, cost):
    run(f"""
        variable("double_cost").value = {cost}
        compiler = ctypes.CDLL("{idle_compiler(tmp_path, 13, 2)}")
        options = (ctypes.c_char * 4096).in_dll(compiler, "last_options")
        for dtype, has_panels in ("f4", True), ("f8", {cost == 2}):
            lapack.gesv(OnDevice(dtype, 100, 100), OnDevice(dtype, 100, 1))
            assert (b"-DPANEL=" in options.value) == has_panels
    """)


def test_pathfinder_finds_a_compiler_of_conda(run, tmp_path):
    pytest.importorskip("cuda.pathfinder")
    if Path("/usr/local/cuda/lib64/libnvrtc.so.12").exists():
        pytest.skip("the system's CUDA 12 comes first")
    (tmp_path / "lib").symlink_to(idle_compiler(tmp_path, 12, 8).parent)
    code = """
        import site
        from cuda import pathfinder
        site.getsitepackages = list  # hides the wheels
        sys.path[:] = [entry for entry in sys.path if not os.path.isdir(entry + "/nvidia")]
        variable("version").value = 12080
        call()
        assert ctypes.c_int.in_dll(ctypes.CDLL("libnvrtc.so.12"), "compilations").value == 1
    """
    run(code, CONDA_PREFIX=str(tmp_path))


needs_cuda_12 = pytest.mark.skipif(
    not any(Path(entry, "nvidia/cusolver/lib/libcusolver.so.11").exists() for entry in sys.path),
    reason="needs the wheels of CUDA 12",
)


@needs_cuda_12
def test_cuda_12_has_every_function(run):
    run(r"""
        import re
        from lapackwrap import _info
        variable("version").value = 12080
        found = re.findall(r"^\w+: (?:12.\d, )?/.*/nvidia/(\w+)/lib/", _info.report(), re.M)
        assert found == ["cuda_nvrtc", "cublas", "cusparse", "cusolver"]
    """)


# ---- The caller's process and thread ----


@needs_nvrtc
def test_a_forked_child_is_refused_only_once_cuda_has_started(run):
    run(
        """
        def in_child(action):
            if not (child := os.fork()):
                action()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
        def is_refused():
            with pytest.raises(RuntimeError, match="forked after CUDA.*spawn"): call()
            assert lapack.potrf([[4.0]]).c == 2
        in_child(call)
        call()
        in_child(is_refused)
        call()
    """,
        PYTHONWARNINGS="ignore::DeprecationWarning",
    )


def test_a_child_of_a_process_in_which_another_library_started_cuda(run):
    run("""
        variable("start_status").value = 3
        with pytest.raises(RuntimeError, match="forked after CUDA"): call()
    """)


@needs_nvrtc
@pytest.mark.wide
def test_the_first_calls_on_a_small_stack(run):
    run("""
        import concurrent.futures, threading
        threading.stack_size(32 << 10)
        def calls():
            call()
            lapackwrap.linalg.inv(OnDevice("f4", 10**6, 1, 1), out=(
                OnDevice("f4", 10**6, 1, 1), OnDevice("i4", 10**6)))
        concurrent.futures.ThreadPoolExecutor(1).submit(calls).result()
        assert variable("launches").value == 3
    """)


# ---- Every family of kernels ----

# Between them these take every source file, tier and type through the compiler.
FAMILIES = {
    "registers": 'lapack.gesdd(OnDevice("f4", 9, 3, 3))',
    "cholesky in rows": 'lapack.potrf(OnDevice("c8", 9, 8, 8))',
    "solve in rows": 'lapack.gesv(OnDevice("f8", 9, 8, 8), OnDevice("f8", 9, 8, 1))',
    "inverse in rows": 'lapack.inv(OnDevice("f4", 9, 21, 21))',
    "product in tiles": 'blas.gemm(OnDevice("f2", 9, 12, 9), OnDevice("f2", 9, 9, 14))',
    "part of a warp": 'lapack.sygvd(OnDevice("c16", 9, 7, 7), OnDevice("c16", 9, 7, 7))',
    "exponential": 'lapack.expm(OnDevice("c8", 9, 8, 8))',
    "block": 'lapack.gels(OnDevice("f4", 9, 90, 80), OnDevice("f4", 9, 90, 2))',
    "tridiagonal": 'lapack.gtsv(*(OnDevice("f8", 9, n) for n in (39, 40, 39)), OnDevice("f8", 40))',
    "band": 'lapack.gbsv(OnDevice("c8", 9, 5, 40), OnDevice("c8", 40), 2, 2)',
    "long band": 'lapack.pbsv(OnDevice("f8", 3, 99999), OnDevice("f8", 99999), copy=False)',
    "long tridiagonal band": (
        'lapack.gbsv(OnDevice("f4", 3, 99999), OnDevice("f4", 99999), 1, 1, copy=False)'
    ),
    "mirrored": 'lapack.sysv(OnDevice("c8", 9, 2, 2), OnDevice("c8", 9, 2, 1))',
    "indefinite": 'lapack.sytrf(OnDevice("c8", 9, 9, 9), lower=False)',
    "vectors over the matrix": 'lapack.gesdd(OnDevice("f4", 9, 12, 12))',
    "single in double": 'lapack.gelsd(OnDevice("c8", 9, 5, 2), OnDevice("c8", 9, 5, 1))',
    "paired results": 'lapack.geev(OnDevice("f4", 9, 2, 2))',
    "workspace": 'lapack.gehrd(OnDevice("c8", 9, 400, 400))',
}


@needs_nvrtc
@pytest.mark.parametrize(
    ("architecture", "shared_kib", "families"),
    [
        pytest.param(90, 227, FAMILIES, marks=pytest.mark.wide),
        (75, 64, ["solve in rows"]),
        pytest.param(120, 99, ["solve in rows"], marks=pytest.mark.wide),
    ],
    ids=["sm_90", "sm_75", "sm_120"],
)
def test_each_family_compiles(run, cache, architecture, shared_kib, families):
    run(f"""
        variable("architecture").value = {architecture}
        variable("shared_bytes").value = {shared_kib} << 10
        {"; ".join(FAMILIES[name] for name in families)}
        assert variable("launches").value == {len(families)}
    """)
    assert len(identities(cache)) == len(families)


# Each with the kernels that it compiles, and its launches.
MEDIUM = {
    'lapack.posv(OnDevice("f4", 9, 60, 60), OnDevice("f4", 9, 60, 2))': (1, 1),
    'lapack.inv(OnDevice("f8", 99, 200, 200))': (1, 1),
    'lapack.sysv(OnDevice("c8", 99, 60, 60), OnDevice("c8", 99, 60, 1))': (1, 1),
    'lapack.syevd(OnDevice("f4", 10**5, 16, 16), vectors=False)': (2, 2),
    'lapack.gesdd(OnDevice("c8", 99, 200, 200))': (3, 7),
    'lapack.syevx(OnDevice("f4", 99, 2, 2), 1, 1)': (1, 1),
    'lapack.syevx(OnDevice("f8", 9, 256, 256), 7, 7)': (3, 6),
    'lapack.chud(OnDevice("c16", 200, 200), OnDevice("c16", 200, 5))': (2, 6),
    'blas.gemm(OnDevice("i1", 99, 5, 7), OnDevice("u1", 7, 3))': (1, 1),
}


@needs_nvrtc
@pytest.mark.parametrize(("architecture", "shared_kib"), [(75, 64), (90, 227)])
@pytest.mark.parametrize("code", MEDIUM, ids=lambda code: code.partition("(")[0])
@pytest.mark.wide
def test_kernels_for_medium_orders_compile_and_fit(run, cache, architecture, shared_kib, code):
    kernels, launches = MEDIUM[code]
    run(f"""
        variable("architecture").value = {architecture}
        variable("shared_bytes").value = {shared_kib} << 10
        {code}
        assert variable("launches").value == {launches}
    """)
    assert len(identities(cache)) == kernels


@needs_cuda_12
@pytest.mark.parametrize(
    ("architecture", "shared_kib", "calls"),
    [
        (70, 96, [*(call[:-1] + ', path="kernel")' for call in FAMILIES.values()), *MEDIUM]),
        (120, 99, [FAMILIES["solve in rows"]]),
    ],
    ids=["sm_70", "sm_120"],
)
def test_cuda_12_compiles_the_kernels(run, cache, architecture, shared_kib, calls):
    run(f"""
        variable("version").value = 12080
        variable("architecture").value = {architecture}
        variable("shared_bytes").value = {shared_kib} << 10
        {"; ".join(calls)}
    """)
    assert len(identities(cache)) >= len(calls)


@needs_nvrtc
def test_the_smallest_matrices_stay_in_registers(run, cache):
    """One index that the compiler cannot resolve would put them all on a thread's stack."""
    run("call(3)")
    (kernel,) = cache.iterdir()
    # The attribute that gives a function's symbol and the size of its frame.
    frames = re.findall(rb"\x04\x11\x08\x00.{4}(.{4})", kernel.read_bytes(), re.DOTALL)
    assert set(frames) == {bytes(4)}


@needs_nvrtc
def test_a_long_batch_is_searched_for_failures_on_the_device(run):
    run("""
        lapackwrap.linalg.inv(OnDevice("f4", 10**6, 1, 1), out=(
            OnDevice("f4", 10**6, 1, 1), OnDevice("i4", 10**6)))
        assert variable("launches").value == 2
        assert variable("allocations_held").value == variable("contexts_pushed").value == 0
    """)


# ---- The cache ----


@needs_nvrtc
@pytest.mark.wide
def test_a_later_process_compiles_only_what_differs(run, cache):
    run("call()")
    first = identities(cache)
    assert len(first) == 1
    assert cache.stat().st_mode & 0o077 == 0
    run("call(); call(1)")
    run("variable('architecture').value = 80; call()")
    assert len(identities(cache)) == 3
    assert identities(cache).items() > first.items()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_patch_of_the_compiler_gets_kernels_of_its_own(run, cache, tmp_path, build_id):
    """Both report one version, and have one path and one size."""
    path = tmp_path / "libnvrtc.so.13"
    sizes = set()
    for patch in (1, 2):
        build_library(
            HERE / "idle_compiler.c", path, f"-DPATCH={patch}", f"-Wl,--build-id={build_id}"
        )
        sizes.add(path.stat().st_size)
        for compilations in (1, 0):
            run(f"""
                compiler = ctypes.CDLL("{path}")
                call()
                assert ctypes.c_int.in_dll(compiler, "compilations").value == {compilations}
            """)
            if build_id != "none":
                path.touch()  # as installing the same build again does
    assert len(sizes) == 1
    assert len(identities(cache)) == 2


@needs_nvrtc
@pytest.mark.wide
def test_damaged_files_are_replaced(run, cache):
    calls = "for dtype in 'fdFD': lapack.potrf(OnDevice(dtype, 9, 1, 1))"
    run(calls)
    paths = sorted(cache.iterdir())
    sound = [path.read_bytes() for path in paths]
    flipped = bytearray(sound[2])
    flipped[len(flipped) // 2] ^= 1
    # The last is intact, but belongs to another kernel.
    for path, damaged in zip(paths, [b"", sound[1][:-100], flipped, sound[0]], strict=True):
        path.write_bytes(damaged)
    run(calls)
    assert [path.read_bytes() for path in sorted(cache.iterdir())] == sound


@needs_nvrtc
@pytest.mark.wide
def test_a_folder_that_cannot_be_written_does_no_harm(run, cache, tmp_path):
    # Permissions do not stop root, but a file where the folder should be does.
    (tmp_path / "file").touch()
    run("call(); call()", LAPACKWRAP_CACHE_DIR=str(tmp_path / "file" / "cache"))
    cache.mkdir(mode=0o500, parents=True)
    run("call(); assert variable('launches').value == 1")


@needs_nvrtc
@pytest.mark.wide
def test_processes_and_threads_that_race_leave_one_sound_file(start, run, cache):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        list(ThreadPoolExecutor(8).map(call, [2] * 32))
    """
    for process in [start(code) for _ in range(3)]:
        finish(process)
    left = identities(cache)
    run("call()")
    assert len(left) == 1
    assert identities(cache) == left


@needs_nvrtc
def test_the_default_folder_is_the_users(run, tmp_path):
    run("call()", LAPACKWRAP_CACHE_DIR="", XDG_CACHE_HOME="", HOME=str(tmp_path))
    assert len(identities(tmp_path / ".cache" / "lapackwrap")) == 1
