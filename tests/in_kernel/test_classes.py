"""lapackwrap.device on the host, in numba-cuda's compiler, and on a GPU."""

import doctest
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest

from lapackwrap import device
from lapackwrap.device import (
    CholeskySolver,
    EigenSolver,
    LUPivotSolver,
    LUSolver,
    QRFactorize,
    TriangularSolver,
    TridiagonalEigenSolver,
)
from table import DTYPES

from .compilers import numba_cuda
from .numba_kernels import METHODS, NumbaKernel, make_function, make_solver
from .racecheck import PARTS, hazards
from .test_programs import EXAMPLES
from .trials import BLOCK, REGISTERS, TEAMS, WARP, make_trial

pytestmark = pytest.mark.filterwarnings("error:NVRTC log")

CLASSES = [getattr(device, name) for name in device.__all__]
# With a step of 5, successive turns differ in most options.
TRIALS = [
    make_trial(name, DTYPES[(i + j) % 4], level, i + 5 * j)
    for i, name in enumerate(METHODS)
    for j, level in enumerate([REGISTERS, TEAMS, WARP if i % 2 else BLOCK])
]


# ---- On the host ----


@pytest.mark.parametrize("execution", ["thread", "block"])
def test_the_trials_reach_every_class(execution):
    solvers = map(make_solver, TRIALS)
    assert {type(solver) for solver in solvers if solver.execution == execution} == set(CLASSES)


def test_numba_is_not_imported_to_make_a_solver():
    code = (
        "import sys, lapackwrap.device as device; device.EigenSolver(3, 'f4', 'block');"
        "assert not {'numba', 'numba_cuda'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", CLASSES)
def test_docstring_example(kind):
    (example,) = (test for test in doctest.DocTestFinder().find(kind) if test.examples)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("batches", [1, 2, 3, 7, 32, 100])
def test_classes_of_one_size_agree_on_the_launch(kind, batches):
    solver = kind(size=4, dtype=np.float32, execution="block", batches_per_block=batches)
    other = LUSolver(size=4, dtype=np.float64, execution="block", batches_per_block=batches)
    assert solver.block_dim == other.block_dim == batches * solver.threads_per_matrix
    assert 0 < solver.shared_memory_bytes <= 48 << 10
    alone = kind(size=4, dtype=np.float32, execution="thread", batches_per_block=batches)
    assert (alone.block_dim, alone.shared_memory_bytes) == (batches, 0)


@pytest.mark.parametrize(
    ("kind", "changes", "error", "reason"),
    [
        (CholeskySolver, {"size": 0}, ValueError, "size must be at least 1"),
        (CholeskySolver, {"size": (3, 4)}, ValueError, "must be square"),
        (CholeskySolver, {"size": "3>(); //"}, TypeError, "size must be an integer"),
        (CholeskySolver, {"size": 80}, ValueError, "needs 53904 bytes of shared memory"),
        (CholeskySolver, {"size": 10**30}, ValueError, "bytes of shared memory"),
        (CholeskySolver, {"size": 30, "batches_per_block": 8}, ValueError, "shared memory"),
        (EigenSolver, {"size": 60}, ValueError, "shared memory"),
        (EigenSolver, {"size": 70, "execution": "thread"}, ValueError, "a thread may have"),
        (CholeskySolver, {"dtype": np.float16}, TypeError, "dtype must be one of"),
        (CholeskySolver, {"dtype": None}, TypeError, "dtype must be one of"),
        (TridiagonalEigenSolver, {"dtype": "complex64"}, TypeError, "float32 or float64"),
        (CholeskySolver, {"execution": "warp"}, ValueError, "'thread' or 'block'"),
        (CholeskySolver, {"lower": "U"}, TypeError, "lower must be True or False"),
        (CholeskySolver, {"nrhs": 1.5}, TypeError, "nrhs must be an integer"),
        (CholeskySolver, {"vectors": True}, TypeError, "unexpected keyword argument 'vectors'"),
        (CholeskySolver, {"block_dim": 48}, ValueError, "48 threads cannot be shared"),
        (CholeskySolver, {"block_dim": 128, "batches_per_block": 2}, ValueError, "cannot be"),
        (CholeskySolver, {"block_dim": 2, "batches_per_block": 4}, ValueError, "cannot be"),
        (CholeskySolver, {"batches_per_block": 2000}, ValueError, "at most 1024 threads"),
        (TriangularSolver, {"trans": "H"}, ValueError, "trans must be one of"),
        (TriangularSolver, {"side": "left"}, ValueError, "side must be one of"),
    ],
)
def test_refused_when_made(kind, changes, error, reason):
    with pytest.raises(error, match=f"{kind.__name__}.*{reason}"):
        kind(**{"size": 4, "dtype": np.float64, "execution": "block"} | changes)


def test_a_solver_is_constant_and_not_for_the_host():
    solver = CholeskySolver(3, np.float64, "thread")
    with pytest.raises(AttributeError, match="cannot be changed"):
        solver.size = 4
    with pytest.raises(RuntimeError, match="only inside a numba-cuda kernel"):
        solver.factorize(np.eye(3))


# ---- Compiled, without a GPU ----


def link(function, *arrays):
    """The kernel's PTX once the header's code is linked into it."""
    cuda = numba_cuda()
    from cuda.core import Linker, LinkerOptions, ObjectCode
    from numba.cuda.typing.typeof import typeof

    signature = tuple(typeof(array) for array in arrays)
    (own, *linked), _ = cuda.compile_all(function, signature, device=False, abi="numba", cc=(7, 5))
    options = LinkerOptions(arch="sm_75", link_time_optimization=True, ptx=True)
    return Linker(ObjectCode.from_ltoir(own), *linked, options=options).link("ptx").code.decode()


@pytest.mark.parametrize("trial", [TRIALS[3 * i + i % 2] for i in range(len(METHODS))], ids=str)
@pytest.mark.sampled
def test_each_method_links(trial):
    function, _, operands = make_function(trial)
    ptx = link(function, *(o.values for o in operands), np.zeros(1, np.int32))
    # The sizes are constants, so the linker keeps either the solver or its refusal of them.
    assert "fma.rn" in ptx and not re.search(r", -102\b", ptx)


def test_small_local_arrays_stay_in_registers():
    cuda, solver = numba_cuda(), LUPivotSolver(3, np.float32, "thread")

    def kernel(x):
        a = cuda.local.array(solver.a_shape, solver.dtype)
        b = cuda.local.array(3, solver.dtype)
        piv = cuda.local.array(solver.pivot_size, np.int32)
        for i in range(3):
            b[i] = x[i]
            for j in range(3):
                a[i, j] = x[3 * i + j]
        solver.factorize(a, piv)
        solver.solve(a, b=b, piv=piv)
        x[0] = b[0]
        solver.solve(a, piv, b)
        x[1] = b[0]

    ptx = link(kernel, np.zeros(9, np.float32))
    assert "div.rn.f32" in ptx
    assert ".local" not in ptx and ".func" not in ptx


@pytest.mark.wide
def test_the_example_links():
    numba_cuda()
    step = runpy.run_path(EXAMPLES / "numba_newton" / "main.py")["step"]
    assert ".entry" in link(step.py_func, SQUARE, SQUARE, SQUARE, PIVOTS)


def read_only(array):
    array.flags.writeable = False
    return array


SQUARE, PIVOTS = np.zeros((3, 3)), np.zeros(3, np.int32)


@pytest.mark.parametrize(
    ("size", "arrays", "reason"),
    [
        (3, (SQUARE.astype("f4"), PIVOTS, SQUARE), "a must have dtype float64, not float32"),
        (3, (SQUARE, PIVOTS.astype("i8"), SQUARE), "piv must have dtype int32, not int64"),
        (3, (SQUARE[0], PIVOTS, SQUARE), "a must have rank 2, not 1"),
        (3, (SQUARE, PIVOTS, SQUARE[None]), "b must have rank 1 or 2, not 3"),
        (3, (SQUARE, PIVOTS, 1.0), "b must be an array"),
        (3, (SQUARE, PIVOTS, read_only(SQUARE.copy())), "b is overwritten"),
        ((4, 3), (SQUARE, PIVOTS, SQUARE), "the matrix must be square, not 4 x 3"),
    ],
)
def test_refused_when_compiled(size, arrays, reason):
    solver = LUPivotSolver(size, np.float64, "thread")
    with pytest.raises(Exception, match=f"LUPivotSolver.solve: {reason}") as caught:
        link(lambda a, piv, b: solver.solve(a, piv, b), *arrays)
    assert caught.typename == "TypingError"


# ---- On a GPU ----

small_grids = pytest.mark.filterwarnings("ignore:.*(Grid size|Host array)")


@pytest.mark.gpu
@small_grids
@pytest.mark.parametrize("trial", TRIALS, ids=str)
def test_residuals_and_failures(trial):
    trial.verify(NumbaKernel(trial))


def verify_part(part):
    for trial in TRIALS[part::PARTS]:
        trial.verify(NumbaKernel(trial))


@pytest.mark.gpu
@pytest.mark.parametrize("part", range(PARTS))
def test_racecheck_is_clean(part):
    numba_cuda()
    count, report = hazards(verify_part, part)
    assert count == 0, report


def launch_a_race():
    cuda = numba_cuda()

    @cuda.jit
    def kernel(x):
        shared, i = cuda.shared.array(64, np.float64), cuda.threadIdx.x
        shared[i] = x[i]
        x[i] = shared[63 - i]

    kernel[1, 64](np.zeros(64))


@pytest.mark.gpu
def test_racecheck_sees_into_numba_kernels():
    numba_cuda()
    count, report = hazards(launch_a_race)
    assert count > 0, report


@pytest.mark.gpu
@small_grids
def test_wrong_sizes_and_launches_change_nothing(cupy):
    cuda, solver = numba_cuda(), QRFactorize((3, 2), np.float64, "block")

    @cuda.jit("void(f8[:, :], f8[:], f8[:], i4[:])")
    def kernel(a, tau, work, info):
        info[0] = solver.form_q(a, tau, work)

    def outcome(rows=3, tau_step=1, work=solver.workspace_size, threads=solver.block_dim):
        a, info = cupy.full((rows, 2), 5.0), cupy.ones(1, np.int32)
        kernel[1, threads](a, cupy.zeros(2 * tau_step)[::tau_step], cupy.zeros(work), info)
        return info.item(), bool((a == 5).all())

    assert outcome() == outcome(work=100) == (0, False)
    assert outcome(rows=4) == outcome(tau_step=2) == outcome(work=1) == (-102, True)
    assert outcome(threads=64) == (-100, True)


@pytest.mark.gpu
@small_grids
def test_the_largest_solver_that_is_made_fits_shared_memory(cupy, rng):
    with pytest.raises(ValueError, match="shared memory"):
        CholeskySolver(77, np.float64, "block")
    cuda, solver = numba_cuda(), CholeskySolver(76, np.float64, "block")

    @cuda.jit
    def kernel(matrix, x):
        a = cuda.shared.array(solver.a_shape, solver.dtype)
        b = cuda.shared.array(solver.size, solver.dtype)
        i = cuda.threadIdx.x
        if i < solver.size:
            b[i] = x[i]
            for j in range(solver.size):
                a[i, j] = matrix[i, j]
        solver.factorize(a)
        solver.solve(a, b)
        if i < solver.size:
            x[i] = b[i]

    matrix, b = np.cov(rng.normal(size=(76, 500))), rng.normal(size=76)
    x = cupy.array(b)
    kernel[1, solver.block_dim](cupy.array(matrix), x)
    assert np.abs(matrix @ x.get() - b).max() < 1e-13
