"""What the vendor path can do in a CUDA graph, what it refuses, and its handles under load."""

import concurrent.futures
from functools import partial

import numpy as np
import pytest

import lapackwrap
from devices import GPU
from lapackwrap import blas, lapack
from table import ROUTINES, Case
from table.case import present
from table.design import parametrize

pytestmark = pytest.mark.gpu


def vendor_cases(names, n, batch):
    for name in names.split():
        yield Case(ROUTINES[name], "float32", n, n, 3, batch, device=GPU, path="vendor")


def on_gpu(arrays):
    return {name: GPU.put(array) for name, array in arrays.items()}


def lone_large_cases(dtype):
    for name, n in ("sytrf", 130), ("pstrf", 130), ("gbsv", 520), ("pbsv", 520):
        for options in ROUTINES[name].few_variants():
            yield Case(ROUTINES[name], dtype, n, n, 3, 1, options, GPU)


@parametrize(
    "case",
    [
        *lone_large_cases("float32"),
        *vendor_cases("chud", 150, 1),
        *vendor_cases("gemm gemv dot syrk trsm trtrs getrs getri potrs orgqr ormqr geqp3", 150, 1),
        *vendor_cases("gemm trsm getrf gesv inv det geqrf gels", 40, 9),
    ],
)
def test_these_paths_replay_in_a_graph(case, cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        arrays, out = on_gpu(case.make(1)), on_gpu(case.blank_results())
        case.call(arrays, out)
        stream.begin_capture()
        try:
            case.call(arrays, out)
        finally:
            graph = stream.end_capture()
        for seed in (2, 3):
            inputs = case.make(seed)
            for name, array in present(inputs).items():
                arrays[name].set(array)
            graph.launch(stream)
            case.check(inputs, {name: GPU.get(array) for name, array in out.items()})


@parametrize("case", vendor_cases("gesv potrf geqrf syevd sytrd gesdd gtsv geev gees", 150, 1))
def test_other_paths_refuse_capture_and_leave_it_sound(case, cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        arrays, out = on_gpu(case.make()), on_gpu(case.blank_results())
        counter = cupy.zeros(1)
        counter += 1
        stream.begin_capture()
        try:
            with pytest.raises(NotImplementedError, match="CUDA graph"):
                case.routine.function(**arrays, out=tuple(out.values()), path=case.path)
            counter += 1
        finally:
            graph = stream.end_capture()
        graph.launch(stream)
        assert counter.item() == 2
        for name, blank in present(case.blank_results()).items():
            assert np.array_equal(out[name].get(), blank)


@pytest.mark.parametrize("routine", [lapack.geev, lapack.gees])
@pytest.mark.parametrize(("n", "path"), [(5, "vendor"), (300, "auto")])
def test_a_visit_to_the_host_is_reported_and_can_be_refused(cupy, routine, n, path):
    assert lapackwrap.explain(routine, cupy.eye(n), path=path).path == "host"
    with pytest.raises(ValueError, match="host"):
        routine(cupy.eye(n), copy=False, path=path)
    assert lapackwrap.explain(routine, cupy.eye(32), copy=False).path == "kernel"


@parametrize("case", [*lone_large_cases("float32"), *lone_large_cases("complex128")])
def test_the_host_takes_one_large_matrix_unless_copies_are_forbidden(case):
    inputs = case.make()
    explain = partial(lapackwrap.explain, case.routine.function, **on_gpu(inputs), **case.keywords)
    assert explain().path == "host" and explain(copy=False).path == "kernel"
    case.verify(inputs)
    case.verify(layout="F", out="F")
    next(iter(inputs.values()))[...] = np.nan
    results = case.run(inputs)
    assert results["info"].tolist() == [-1] and np.isnan(next(iter(results.values()))).all()


def test_threads_with_streams_of_their_own(cupy):
    cases = [
        *vendor_cases("gesv posv gels syevd gesdd gemm gtsv", 70, 1),
        *vendor_cases("geev", 200, 1),
    ]

    def work(seed):
        with cupy.cuda.Stream(non_blocking=True):
            for case in cases:
                case.verify(case.make(seed))

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_single_precision_is_not_tf32(cupy, dtype):
    """TF32 has ten bits of fraction, and would round these entries to one."""
    a = cupy.full((512, 512), 1 + 2.0**-20, dtype)
    assert (blas.gemm(a, cupy.eye(512, dtype=dtype), path="vendor") == a).all()


def test_half_precision_sums_in_single(cupy):
    """Sums over parts of the long axis would overflow float16."""
    a = cupy.full((16, 2**17), 64, "float16")
    a[:, 2**16 :] = -64
    a[:, 0] = 65
    assert (blas.gemm(a, cupy.ones((2**17, 16), "float16"), path="vendor") == 1).all()
