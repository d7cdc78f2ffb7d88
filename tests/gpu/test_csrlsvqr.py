"""One sparse system on a GPU."""

import numpy as np
import pytest
import scipy.sparse

from devices import GPU
from lapackwrap import lapack
from table import DTYPES
from table.algebra import widen
from table.bound import Bound
from table.draw import scale_factor

gpu = pytest.mark.gpu


def system(rng, dtype="float64", n=60, scale=1.0):
    """Well conditioned, with an empty diagonal and rows in no particular order."""
    a = (
        scipy.sparse.random(
            n, n, 3 / n, dtype=np.result_type(dtype, float), random_state=rng
        ).toarray()
        / 8
    )
    np.fill_diagonal(a, 0)
    a += np.roll(np.eye(n), 1, axis=0)
    a, b = ((x * scale).astype(dtype) for x in (a, a @ rng.uniform(-1, 1, n)))
    csr = scipy.sparse.csr_array(a)
    order = np.concatenate([rng.permutation(np.arange(*csr.indptr[i : i + 2])) for i in range(n)])
    return a, {"data": csr.data[order], "indices": csr.indices[order], "indptr": csr.indptr, "b": b}


def solve(operands, **options):
    arrays = {name: GPU.put(array) for name, array in operands.items()}
    x, info = map(GPU.get, lapack.csrlsvqr(**arrays, **options))
    for name, array in operands.items():
        np.testing.assert_array_equal(GPU.get(arrays[name]), array)
    return x, info


def check(a, b, x, info):
    assert info == 0 and x.dtype == a.dtype
    Bound(a.dtype, len(a)).solves(widen(a[None]), widen(x[None, :, None]), widen(b[None, :, None]))


@gpu
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("reorder", [None, "rcm", "amd", "metis"])
def test_solves(rng, dtype, reorder):
    a, operands = system(rng, dtype)
    check(a, operands["b"], *solve(operands, reorder=reorder))


@gpu
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("scale", ["subnormal", "tiny", "near_overflow"])
def test_scales(rng, dtype, scale):
    a, operands = system(rng, dtype, scale=scale_factor(scale, dtype, 60))
    check(a, operands["b"], *solve(operands))


@gpu
def test_repeated_entries_are_summed(rng):
    a, operands = system(rng)
    operands["data"] = operands["data"].repeat(2) / 2
    operands["indices"] = operands["indices"].repeat(2)
    operands["indptr"] = operands["indptr"] * 2
    check(a, operands["b"], *solve(operands))


@gpu
def test_strided_operands_and_a_solution_in_place(rng):
    a, operands = system(rng)
    arrays = {name: GPU.put(array[::-1].repeat(2))[::-2] for name, array in operands.items()}
    x, info = lapack.csrlsvqr(**arrays, out=arrays["b"], copy=False)
    assert x is arrays["b"]
    check(a, operands["b"], GPU.get(x), GPU.get(info))


@gpu
@pytest.mark.parametrize(
    ("name", "position", "value", "expected"),
    [
        ("indices", 7, -1, -2),
        ("indices", -1, 60, -2),
        ("indptr", 0, 1, -2),
        ("indptr", 9, 0, -2),
        ("indptr", 30, 2**31 - 1, -2),
        ("indptr", -1, 10**6, -2),
        ("data", 3, np.nan, -1),
        ("data", -1, -np.inf, -1),
    ],
)
def test_bad_entries(rng, name, position, value, expected):
    _, operands = system(rng)
    operands[name][position] = value
    x, info = solve(operands)
    assert info == expected and np.isnan(x).all()


def diagonal_system(*entries):
    columns = np.flatnonzero(entries).astype(np.int32)
    indptr = np.searchsorted(columns, np.arange(len(entries) + 1)).astype(np.int32)
    return {
        "data": np.array(entries, float)[columns],
        "indices": columns,
        "indptr": indptr,
        "b": np.ones(len(entries)),
    }


@gpu
@pytest.mark.parametrize(
    ("entries", "tol", "expected"),
    [
        ((1, 2, 0, 4), 0, 3),
        ((0, 0), 0, 1),
        ((900, 3, 800), 4, 2),
        ((900, 3, 800), 2, 0),
        ((), 0, 0),
    ],
)
def test_singularity_is_judged_by_the_tolerance(entries, tol, expected):
    x, info = solve(diagonal_system(*entries), tol=tol)
    assert info == expected
    np.testing.assert_allclose(x, np.nan if expected else 1 / np.array(entries), rtol=1e-14)


@gpu
def test_nan_in_the_right_hand_side_is_no_failure(rng):
    _, operands = system(rng)
    operands["b"][4] = np.nan
    x, info = solve(operands)
    assert info == 0 and np.isnan(x).any()


@gpu
@pytest.mark.parametrize("name", ["indices", "indptr"])
def test_lengths_must_agree(rng, name):
    _, operands = system(rng)
    with pytest.raises(ValueError, match=f"csrlsvqr.*{name}"):
        solve(operands | {name: operands[name][:-1]})


@gpu
@pytest.mark.parametrize("tol", [-1, np.nan])
def test_the_tolerance_must_be_a_size(rng, tol):
    with pytest.raises(ValueError, match="tol"):
        solve(system(rng)[1], tol=tol)


def test_cpu_arrays_are_refused(rng):
    with pytest.raises(NotImplementedError, match=r"csrlsvqr.*GPU"):
        lapack.csrlsvqr(**system(rng)[1])
