"""Products of int8 and uint8 are exact, and wrap in int32 as NumPy's do."""

import itertools
import mmap
import tempfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lapackwrap import blas, explain, lapack, linalg
from table.layouts import LAYOUTS, Placed

SIGNS = list(itertools.product(("int8", "uint8"), repeat=2))
# The batch, m, k and n: those that fit a register, ragged tiles, and several blocks of each length.
SIZES = [
    *((37, *mkn) for mkn in [(1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4), (5, 3, 5), (1, 16, 1)]),
    *((3, *mkn) for mkn in [(5, 7, 9), (16, 16, 16), (33, 70, 1), (1, 35, 67), (48, 64, 80)]),
    *((1, *mkn) for mkn in [(390, 5, 20), (9, 6, 400), (6, 1031, 17)]),
    *((2, *mkn) for mkn in [(0, 3, 3), (3, 0, 3), (3, 3, 0)]),
    (0, 3, 3, 3),
]
every_path = pytest.mark.parametrize("path", ["auto", "kernel", "vendor"])


def integers(rng, dtype, *shape):
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def product(a, b):
    return np.matmul(a, b, dtype=np.int32)


@pytest.mark.parametrize("path", ["auto", "vendor"])
@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_sizes_signs_and_layouts(device, sizes, path, rng):
    batch, m, k, n = sizes
    arrangements = [("C", "C", "C"), ("C", "F", "C"), ("F", "C", "C"), ("F", "F", "F")]
    arrangements += rng.choice(LAYOUTS, (3, 3)).tolist()
    for turn, layouts in enumerate(arrangements * 2):
        first, second = SIGNS[(turn + m) % 4]
        a, b = integers(rng, first, batch, m, k), integers(rng, second, batch, k, n)
        c = integers(rng, "int32", batch, m, n)
        x, y, out = (
            Placed(z, device, layout) for z, layout in zip((a, b, c), layouts, strict=True)
        )
        alpha, beta = (1, 0) if turn < len(arrangements) else (-3, 2**31 - 1)
        blas.gemm(x.array, y.array, out.array, alpha=alpha, beta=beta, out=out.array, path=path)
        assert_array_equal(out.read(), alpha * product(a, b) + beta * c, strict=True)


@every_path
@pytest.mark.parametrize(("first", "second"), SIGNS)
def test_extremes_neither_saturate_nor_stop_at_the_end_of_int32(device, first, second, path):
    a, b = (np.array([[np.iinfo(t).min], [np.iinfo(t).max]], t) for t in (first, second))
    for k in (4, 140_001):
        found = blas.gemm(*(device.put(x.repeat(k, 1)) for x in (a, b)), trans_b="T", path=path)
        exact = a.astype(np.int64) * b.T.astype(np.int64) * k
        assert_array_equal(device.get(found), exact.astype(np.int32), strict=True)
    assert (abs(exact) > 2**31).any()


@every_path
@pytest.mark.parametrize("n", [3, 40])
def test_broadcasts_transposes_and_addends(device, path, n, rng):
    a, b = integers(rng, "uint8", 2, 1, n, n), integers(rng, "int8", 9, n, n)
    c = integers(rng, "int16", n, n)

    def gemm(*arrays, **options):
        return device.get(blas.gemm(*map(device.put, arrays), path=path, **options))

    assert_array_equal(gemm(a, b, trans_a="T"), product(a.mT, b), strict=True)
    assert_array_equal(gemm(b, a[0, 0], trans_b="C"), product(b, a[0, 0].T), strict=True)
    assert_array_equal(gemm(a, b, c, beta=-1), product(a, b) - c, strict=True)
    assert_array_equal(gemm(a, b, c, alpha=0, beta=2.0), 0 * product(a, b) + c + c, strict=True)
    assert not explain(blas.gemm, device.put(a), device.put(b), path=path).copies


def test_threads_share_the_blocks_of_one_product(rng):
    a, b = integers(rng, "int8", 400, 300), integers(rng, "uint8", 300, 450)
    assert_array_equal(blas.gemm(a, b, threads=2), a.astype(float) @ b.astype(float))


@pytest.mark.parametrize("n", [2, 3, 9])
def test_nothing_past_an_operand_is_read(n, rng):
    """The page after the end of a mapped file may not be touched."""
    with tempfile.TemporaryFile() as file:
        file.truncate(2 * mmap.PAGESIZE)
        memory = np.frombuffer(mmap.mmap(file.fileno(), 0), np.int8)
        file.truncate(mmap.PAGESIZE)
    a = memory[mmap.PAGESIZE - 20 * n * n : mmap.PAGESIZE].reshape(20, n, n)
    a[...] = integers(rng, "int8", *a.shape)
    for x, y in ((a, a), (a.mT, a[-1]), (a[::-1], a.mT)):
        assert_array_equal(blas.gemm(x, y), product(x, y))


@pytest.mark.parametrize("copy", [None, False])
@pytest.mark.parametrize(("first", "second"), SIGNS)
def test_dot_general(device, first, second, copy, rng):
    """The two summed axes do not merge, so they take a copy or several passes."""
    a, b = integers(rng, first, 6, 3, 20, 5), integers(rng, second, 5, 30, 6, 3)
    exact = np.einsum("kBil,ljkB->Bij", a, b, dtype=np.int32)
    arguments = device.put(a), device.put(b), (([0, 3], [2, 0]), ([1], [3]))
    for dtype in (None, "int32"):
        found = blas.dot_general(*arguments, dtype=dtype, copy=copy)
        assert_array_equal(device.get(found), exact, strict=True)
    found = blas.dot_general(*arguments, dtype="float64")
    assert_array_equal(device.get(found), exact.astype(float), strict=True)


def test_other_calls_keep_their_types():
    a = np.array([[100, 0], [0, 100]], np.int8)
    assert linalg.matmul(a, a).dtype == np.int8
    assert blas.gemv(a, a[0]).dtype == blas.syrk(a).dtype == lapack.inv(a).inv.dtype == np.float64
    assert blas.gemm(a, a.astype(np.int16)).dtype == np.float64
    assert blas.gemm(a, a, np.float32(a), beta=0.5).tolist() == [[10050, 0], [0, 10050]]
    assert blas.gemm(a, a, alpha=1j)[0, 0] == 10000j


def test_what_int32_cannot_hold_is_refused(device):
    a, out = device.put(np.ones((2, 2), np.int8)), device.put(np.zeros((2, 2), np.int32))
    for name, value in itertools.product(("alpha", "beta"), (0.5, 2**31, np.nan)):
        with pytest.raises(TypeError, match=f"gemm: {name} is .* int32"):
            blas.gemm(a, a, out, out=out, **{name: value})
    with pytest.raises(TypeError, match="float64, not int32"):
        blas.gemm(a, a, out=device.put(np.zeros((2, 2))))
    assert not device.get(out).any()
