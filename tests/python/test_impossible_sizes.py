"""A call that cannot fit is refused before it reads, converts or computes anything."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from foreign import DLPackOnly, torch_device
from lapackwrap import blas, explain, lapack, linalg
from lapackwrap._arrays import room
from lapackwrap._arrays.libraries.base import Library
from lapackwrap.linalg._calls.call import PublicCall
from linalg_calls import CASES, operands

# Past the address space, so that no setting of the system can grant it.
MANY = 10**15
SIDE = 10**7
REFUSAL = r"^\w+: cannot allocate [\d,]+ bytes"


@pytest.fixture(params=["native", "torch", "dlpack"])
def spread(request, device):
    """Broadcasts an ndarray's values on the device, in one of the libraries."""
    if request.param == "torch":
        torch, place = pytest.importorskip("torch"), torch_device(device)
        return lambda values, *shape: torch.tensor(np.array(values), device=place).expand(shape)

    def broadcast(values, *shape):
        # NumPy's own broadcast views are read-only, which DLPack could not say before 1.0.
        array = device.put(values)
        steps = np.array(np.broadcast_to(values, shape).strides) // array.itemsize
        view = device.view(array.ravel(), shape, 0, steps.tolist())
        return DLPackOnly(view) if request.param == "dlpack" else view

    return broadcast


@pytest.fixture
def no_reading(monkeypatch):
    def fail(*arguments):
        pytest.fail("an input was read")

    monkeypatch.setattr("lapackwrap.linalg._calls.call.all_finite", fail)
    monkeypatch.setattr(Library, "converted", fail)
    monkeypatch.setattr("lapackwrap._arrays.libraries.protocols._Foreign.converted", fail)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
@pytest.mark.usefixtures("no_reading")
def test_too_long_a_batch(rng, device, spread, case):
    if case.operands == "vv":
        pytest.skip("two vectors have no batch")
    arrays = [
        spread(x, *x.shape) if letter in "uv" else spread(x, MANY, *x.shape)
        for letter, x in zip(case.operands, operands(case, rng, ()), strict=True)
    ]
    # Taking diagonals needs the array's own library, and only on the CPU can NumPy stand in.
    lacks_library = (
        device.is_gpu and isinstance(arrays[0], DLPackOnly) and "assume_a=tri" in case.id
    )
    error, message = (TypeError, "own library") if lacks_library else (MemoryError, REFUSAL)
    with pytest.raises(error, match=message):
        case.call(*arrays)


# The results of several are small, and only the workspace is not.
ON_ONE_MATRIX = {
    "solve_triangular": linalg.solve_triangular,
    "cho_solve": lambda a, b: linalg.cho_solve((a, True), b),
    "solve": linalg.solve,
    "lstsq": linalg.lstsq,
    "det": lambda a, b: lapack.det(a),
    "cond": lambda a, b: linalg.cond(a),
    "hessenberg": lambda a, b: linalg.hessenberg(a),
    "gemm": lambda a, b: blas.gemm(a, a),
}


@pytest.mark.parametrize("dtype", ["float64", "int16"])
@pytest.mark.parametrize("name", ON_ONE_MATRIX)
@pytest.mark.usefixtures("no_reading")
def test_too_large_a_matrix(spread, name, dtype):
    one = np.ones((), dtype)
    with pytest.raises(MemoryError, match=f"^{name}: cannot allocate"):
        ON_ONE_MATRIX[name](spread(one, SIDE, SIDE), spread(one, SIDE))


def test_residuals_that_cannot_fit_stop_the_fit(spread):
    with pytest.raises(MemoryError, match=r"^lstsq: cannot allocate"):
        linalg.lstsq(spread(1.0, SIDE, 2), spread(1.0, SIDE, SIDE))


@pytest.mark.usefixtures("no_reading")
def test_a_copy_that_fits_is_not_made_before_one_that_does_not():
    windows = sliding_window_view(np.ones(2 * SIDE - 1, np.int16), SIDE)
    with pytest.raises(MemoryError, match=REFUSAL):
        blas.dot(windows[0], windows)
    with pytest.raises(MemoryError, match=REFUSAL):
        blas.dot_general(windows[0], windows, (([0], [1]), ([], [])))


@pytest.mark.parametrize("function", [linalg.pinv, linalg.cond, linalg.hessenberg])
def test_no_slab_is_computed_before_the_refusal(monkeypatch, function):
    run, sizes = PublicCall.run, []

    def recorded(self, routine, inputs, *arguments, **keywords):
        sizes.append(inputs[0].size)
        return run(self, routine, inputs, *arguments, **keywords)

    monkeypatch.setattr(PublicCall, "run", recorded)
    with pytest.raises(MemoryError, match=REFUSAL):
        function(np.broadcast_to(1.0, (10**5, 10**5, 10**5, 3, 3)))
    assert not any(sizes)


def test_blocks_are_asked_for_together(monkeypatch):
    asked = []
    monkeypatch.setattr(room, "require_on_host", lambda name, size: asked.append(size))
    a = np.tile(np.eye(2, dtype=np.int8), (2**20, 1, 1))
    lapack.inv(a)
    copy = inverse = 8 * a.size
    assert max(asked) == copy + inverse + 4 * len(a) + explain("inv", a).workspace_bytes


def test_what_is_broadcast_is_converted_once(spread, device):
    a = spread(np.int16([[2, 0], [0, 4]]), 2**21, 2, 2)
    out = device.xp.zeros(2**21)
    lapack.det(a, out=out)
    assert_allclose(device.get(out), 8)
    # Whole, the copy could not be made, and it is the shapes that are at fault.
    with pytest.raises(ValueError, match="broadcast"):
        lapack.gesv(spread(np.int16(1), MANY, 2, 2), spread(1.0, 3, 2, 2))


def test_pytorchs_own_arithmetic_gives_a_memory_error(device):
    torch = pytest.importorskip("torch")
    eye = torch.eye(2, device=torch_device(device))
    many = eye[0, 0].expand(MANY)
    for call in (
        lambda: linalg.matrix_rank(many),
        lambda: linalg.matrix_rank(eye, many),
        lambda: linalg.pinv(eye, many),
    ):
        with pytest.raises(MemoryError, match=r"^(matrix_rank|pinv): ."):
            call()


@pytest.mark.parametrize(
    "nested", [[[[1.0] * 10**5] * 10**5] * 10**5, range(MANY)], ids=["list", "range"]
)
def test_sequences_are_not_walked(nested):
    with pytest.raises(MemoryError, match=REFUSAL):
        blas.dot(nested, [1.0])
