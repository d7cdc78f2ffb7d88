"""Our kernels for a few products that are too large for the batch kernel."""

import os

import numpy as np
import pytest

import lapackwrap
from devices import GPU
from lapackwrap import blas
from table import ROUTINES, Case
from table.design import parametrize, spread

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("unpooled")]

# (m, n, nrhs, batch). Sums for a thread, a warp and a block; whole tiles and ragged ones.
SIZES = {
    "dot": [(300, 300, 1, 7), (5000, 5000, 1, 2)],
    "gemv": [(700, 9, 1, 3), (75, 101, 1, 3), (3, 2000, 1, 2)],
    "ger": [(97, 70, 1, 3)],
    "gemm": [(32, 32, 32, 3), (70, 101, 33, 2), (1, 90, 80, 2)],
    "syrk": [(131, 45, 1, 2), (160, 1, 1, 2), (1, 2000, 1, 3)],
    "herk": [(131, 45, 1, 2), (160, 1, 1, 2), (1, 2000, 1, 3)],
}


def cases():
    for name, sizes in SIZES.items():
        routine = ROUTINES[name]
        variants = spread(routine.every_variant(), name)
        for size in sizes:
            for dtype in routine.dtypes:
                yield Case(routine, dtype, *size, next(variants), GPU)


def is_slow(dtype):
    """Fewer products are then short."""
    cost = GPU.xp.cuda.Device().attributes["SingleToDoublePrecisionPerfRatio"]
    return np.finfo(dtype).bits == 64 and (cost > 2 or "LAPACKWRAP_AS_SM_75" in os.environ)


@parametrize("case", cases())
def test_in_any_layout(case):
    arrays = {name: a if a is None else GPU.put(a) for name, a in case.make().items()}
    plan = case.plan(arrays)
    assert (plan.path, plan.workspace_bytes) == ("kernel", 0) or is_slow(case.dtype)
    case.verify()
    case.verify(layout="F", out="F")
    case.verify(layout="mixed", out="mixed", batch_shape=(1, case.batch))
    if case.fits_in_place():
        case.verify(in_place=True)


@pytest.mark.parametrize("n", [131, 700])
@pytest.mark.parametrize("path", ["auto", "vendor"])
def test_the_triangles_agree_exactly(rng, n, path):
    a = GPU.put(rng.standard_normal((n, 2 * 77)).view(complex))
    symmetric, hermitian = blas.syrk(a, path=path).get(), blas.herk(a, path=path).get()
    np.testing.assert_array_equal(symmetric, symmetric.T)
    np.testing.assert_array_equal(hermitian, hermitian.T.conj())


def test_more_or_longer_ones_go_to_cublas(cupy):
    def path(*shape):
        a = cupy.broadcast_to(cupy.ones(shape[-2:], "float32"), shape)
        return lapackwrap.explain(blas.gemm, a, a.swapaxes(-1, -2)).path

    assert path(96, 96) == "kernel"
    assert path(10_000, 96, 96) == path(96, 10_000) == path(2000, 96) == "vendor"
