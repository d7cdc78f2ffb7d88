"""The kernels for medium orders: where they change form, on hard spectra, and in a graph."""

import ctypes
import os
import struct

import numpy as np
import pytest

from devices import GPU
from lapackwrap import lapack
from lapackwrap._paths import LIBRARY, library_directory
from table import DTYPES, ROUTINES, Case
from table.algebra import tridiagonal
from table.case import present, select
from table.design import crossed, parametrize, spread

pytestmark = pytest.mark.gpu

LW_FLOAT64, LW_CUDA = 2, 1


def cases(names, *sizes, is_varied=True):
    for routine in map(ROUTINES.get, names.split()):
        dtypes = spread(routine.dtypes, routine, sizes)
        variants = spread(routine.every_variant() if is_varied else [{}], routine, sizes)
        for m, n, batch in sizes:
            yield Case(routine, next(dtypes), *routine.fit(m, n), 3, batch, next(variants), GPU)


SQUARES = [(n, n, 3) for n in (16, 33, 48, 65, 100, 128, 176, 257)]


@parametrize(
    "case",
    [
        *cases("syevd syevx gesdd", *SQUARES),
        *cases("gesdd", (1000, 17, 2), (20, 300, 2), (400, 260, 1)),
        *cases("potrf posv gesv inv", *((n, n, 16) for n in (64, 65, 128, 257))),
        *cases("sygvd stevd gelsd", (74, 71, 5), (190, 200, 2)),
    ],
)
def test_sizes(case):
    case.verify()


@parametrize(
    "case structure",
    crossed(
        cases("syevd gesdd", (17, 16, 3), (70, 70, 2), (250, 245, 1), is_varied=False),
        lambda routine: routine.structures,
    ),
)
def test_structures(case, structure):
    case.verify(case.make(structure=structure))


def hard_bands(rng, n, eps):
    """Diagonals that give a merge equal poles, weights of every size, and roots at either."""
    i, count = np.arange(n), 40

    def powers(low, high):
        return eps ** rng.uniform(low, high, (count, n))

    def coins():
        return rng.integers(0, 2, (count, n))

    bands = [
        (abs(i % 7 - 3), np.where(i % 7 == 6, powers(0.2, 1.2), 1)),
        (1, powers(0.3, 1.2)),
        (coins(), powers(0, 1.2) * coins() + i % 2),
        (coins() * powers(0, 1.1), np.where(i % 2, powers(0, 1.1), 1)),
        (1 + powers(0.9, 1.1) * coins(), powers(0.5, 1)),
        (coins(), coins()),
    ]
    d, e = (
        np.concatenate([np.broadcast_to(band[k], (count, n)) for band in bands]) for k in (0, 1)
    )
    return d.astype(float), e[:, 1:].astype(float)


@pytest.mark.parametrize("n", [16, 45, 100])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["syevd", "gesdd"])
def test_hard_bands(rng, name, dtype, n):
    d, e = hard_bands(rng, n, float(np.finfo(dtype).eps))
    a = tridiagonal(e * (name == "syevd"), d, e).astype(dtype)
    case = Case(ROUTINES[name], dtype, n, n, 0, len(a), device=GPU)
    case.check({"a": a}, case.run({"a": a}), widen=lambda x: x if x is None else x.astype(float))


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_diagonal_matrix_gets_its_entries_exactly(rng, dtype):
    d = (rng.integers(-9, 9, (3, 50)) * 0.3).astype(np.float32)
    a = {"a": (d[:, None] * np.eye(50)).astype(dtype)}
    eigen, svd = (Case(ROUTINES[n], dtype, 50, 50, 0, 3, device=GPU) for n in ("syevd", "gesdd"))
    eigen, svd = eigen.verify(a), svd.verify(a)
    np.testing.assert_array_equal(eigen["w"], np.sort(d))
    np.testing.assert_array_equal(svd["s"], -np.sort(-abs(d)))
    assert np.isin([eigen["v"], svd["u"], abs(svd["vh"])], [0, 1]).all()


@pytest.mark.parametrize("name", ["syevd", "gesdd"])
def test_crews_take_a_long_batch_in_turns(name):
    case = Case(ROUTINES[name], "float64", 180, 180, 0, 2, device=GPU)
    a = np.tile(case.make()["a"], (100, 1, 1))
    a[4] = np.nan
    results = case.but(batch=len(a)).run({"a": a})
    assert np.flatnonzero(results["info"]).tolist() == [4]
    case.check({"a": a[:2]}, select(results, [0, 1]))
    np.testing.assert_equal(select(results, [198, 199]), select(results, [0, 1]))


@parametrize(
    "case",
    [
        *cases("syevd gesdd", (40, 40, 9), (250, 250, 2), is_varied=False),
        *cases("potrf gesv inv gelsd", (130, 130, 3), is_varied=False),
        # Where double precision is slow, fewer than these leave their Cholesky to cuSOLVER.
        *cases("sygvd", (130, 130, 16), is_varied=False),
    ],
)
def test_replay_in_a_graph(case, cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        arrays, out = (
            {name: GPU.put(a) for name, a in group.items()}
            for group in (case.make(), case.blank_results())
        )
        case.call(arrays, out)
        stream.begin_capture()
        try:
            case.call(arrays, out)
        finally:
            graph = stream.end_capture()
        for inputs in (case.make(1), case.make(2, structure="graded")):
            for name, array in present(inputs).items():
                arrays[name].set(array)
            graph.launch(stream)
            case.check(inputs, {name: GPU.get(array) for name, array in out.items()})


@parametrize(
    "case structure",
    crossed(
        [
            Case(ROUTINES[name], dtype, 300, 300, 0, 2, {"vectors": False}, GPU, "vendor")
            for name, dtype in zip(["syevd", "gesdd", "gesdd", "syevd"], DTYPES, strict=True)
        ],
        lambda routine: routine.structures,
    ),
)
def test_values_by_bisection(case, structure):
    case.verify(case.make(structure=structure))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(70_000, 3), (4, 66_000)])
def test_the_svd_of_a_very_tall_matrix(dtype, shape):
    case = Case(ROUTINES["gesdd"], dtype, *shape, 0, 2, {"full_matrices": False}, GPU, "vendor")
    case.verify()
    case.verify(case.make(structure="deficient"))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["potrf", "posv"])
def test_a_subnormal_variance_among_ordinary_ones(name, dtype):
    case = Case(ROUTINES[name], dtype, 64, 64, 1, 2, device=GPU)
    inputs, root = case.make(), np.sqrt(np.finfo(dtype).tiny) / 16
    for rows in present(inputs).values():
        rows[:, 5] *= root
    inputs["a"][:, :, 5] *= root
    case.verify(inputs)


def test_singular_values_of_small_columns_in_a_small_matrix(rng):
    q = np.linalg.qr(rng.standard_normal((80, 80))).Q + rng.standard_normal((80, 80)) / 40
    a = (q * np.geomspace(1e-5, 1e-19, 80)).astype(np.float32)
    s = lapack.gesdd(GPU.put(a), vectors=False).s.get()
    np.testing.assert_allclose(s, lapack.gesdd(a.astype(float), vectors=False).s, rtol=1e-4)


def described(a):
    """An lw_array, or null, for a float64 array on the first device."""
    if a is None:
        return None
    padding = [0] * (8 - a.ndim)
    fields = a.data.ptr, LW_FLOAT64, LW_CUDA, 0, a.ndim, *a.shape, *padding, *a.strides, *padding
    return struct.pack("P4i16x16q", *fields)


def gesdd_from_c(a, s, u=None, vh=None):
    core = ctypes.CDLL(os.path.join(library_directory(), LIBRARY))
    core.lw_context_create.restype = ctypes.c_void_p
    context = ctypes.c_void_p(core.lw_context_create())
    core.lw_context_set_device(context, LW_CUDA, 0)
    status = core.lw_gesdd(context, *map(described, (a, u, s, vh, None)), 0)
    core.lw_context_destroy(context)
    return status


@pytest.mark.parametrize("shape", [(24, 20), (20, 24)])
@pytest.mark.parametrize("wanted", ["u", "vh"])
def test_one_side_of_an_svd_from_c(rng, cupy, shape, wanted):
    a = cupy.asarray(rng.standard_normal(shape))
    both = lapack.gesdd(a)
    alone = {"s": cupy.zeros_like(both.s), wanted: cupy.zeros_like(getattr(both, wanted))}
    assert gesdd_from_c(a, **alone) == 0
    for name, array in alone.items():
        assert (array == getattr(both, name)).all()
