"""The vendor path at sizes where NVIDIA's routines, and our use of them, change method."""

import itertools

import numpy as np
import pytest

import lapackwrap
from devices import GPU
from lapackwrap import blas, lapack
from table import ROUTINES, Case
from table.case import select
from table.design import crossed, parametrize, spread

pytestmark = pytest.mark.gpu

SERVED = [routine for routine in ROUTINES.values() if routine.has_gpu_vendor]


def cases(*sizes, routines=SERVED, dtypes=None):
    for routine in routines:
        usable = [dtype for dtype in dtypes or routine.dtypes if dtype in routine.dtypes]
        types, variants = (
            spread(usable, routine, sizes),
            spread(routine.every_variant(), routine, sizes),
        )
        for m, n, batch in sizes:
            yield Case(
                routine, next(types), *routine.fit(m, n), 3, batch, next(variants), GPU, "vendor"
            )


def named(*names):
    return [ROUTINES[name] for name in names]


@parametrize("case", cases((270, 261, 1), (140, 290, 2), (261, 270, 6), (70, 66, 20)))
def test_medium_matrices_alone_and_in_batches(case):
    case.verify()
    case.but(batch=min(case.batch, 2), nrhs=1).verify(layout="F", out="F")


@pytest.mark.parametrize("columns", [0, 1, 4, 9])
@parametrize("case", cases((33, 33, 2), (300, 300, 1), routines=named("chud")))
def test_updates_in_any_number_of_passes(case, columns):
    case.but(nrhs=columns).verify()


def plain(sized_cases):
    return (case.but(options={}) for case in sized_cases)


@parametrize(
    "case scale", crossed(cases((7, 7, 1), (131, 130, 1), (66, 65, 3)), lambda r: r.scales)
)
def test_scales(case, scale):
    case.verify(case.make(scale=scale))


@parametrize(
    "case structure",
    crossed(plain(cases((7, 7, 1), (131, 130, 1), (66, 65, 3))), lambda r: r.structures),
)
def test_structures(case, structure):
    case.verify(case.make(structure=structure))


@parametrize(
    "case scale",
    crossed(
        cases(
            *[(6, 6, 3), (70, 70, 1)] * 2,
            routines=named("gesv", "getrs", "trtrs", "posv", "inv"),
            dtypes=("complex64", "complex128"),
        ),
        ["tiny", "huge"],
    ),
)
def test_complex_pivots_whose_squares_are_out_of_range(case, scale):
    case.verify(case.make(scale=scale))


def general_cases():
    for dtype in ROUTINES["geev"].dtypes:
        for right in (True, False):
            yield Case(ROUTINES["geev"], dtype, 200, 200, 0, 2, {"right": right}, GPU, "vendor")


@parametrize("case", general_cases())
def test_large_general_eigenproblems(case):
    inputs = case.make(scale="tiny")
    inputs["a"][0, 5, 7] = np.inf
    results = case.run(inputs)
    assert results["info"].tolist() == [-1, 0] and np.isnan(results["w"][0]).all()
    case.check(select(inputs, [1]), select(results, [1]))


@parametrize("case", cases((5, 4, 1), (40, 40, 1), routines=[r for r in SERVED if r.rhs]))
@pytest.mark.parametrize("owners", [(1, 1, 1), (2, 1, 1), (1, 3, 1), (2, 1, 4)], ids=str)
def test_matrices_shared_along_some_axes(case, owners):
    batch_shape = (2, 3, 4)
    case = case.but(batch=24)
    given, inputs = {}, {}
    for name, a in case.make().items():
        if a is not None:
            a = a.reshape(*batch_shape, *a.shape[1:])
            shared = a if name == case.routine.rhs else a[tuple(map(slice, owners))]
            given[name] = GPU.put(shared)
            inputs[name] = np.broadcast_to(shared, a.shape).reshape(24, *a.shape[3:])
        else:
            given[name] = inputs[name] = None
    results = case.fetch(case.call(given))
    case.check(inputs, {name: r.reshape(24, *r.shape[3:]) for name, r in results.items()})


@parametrize(
    "case",
    cases(
        (3, 3, 70_001),
        routines=named(
            "gesv",
            "inv",
            "det",
            "posv",
            "getrs",
            "gels",
            "orgqr",
            "syevd",
            "sygvd",
            "gesdd",
            "gemm",
            "geev",
        ),
    ),
)
def test_more_matrices_than_one_call_of_nvidias_takes(case):
    few = case.but(batch=13)
    inputs, copies = few.make(), np.arange(case.batch) % few.batch
    many = select(inputs, copies)
    results = case.run(many)
    some = np.r_[0 : case.batch : 101, -40:0]
    case.check(select(many, some), select(results, some))


@parametrize("case", cases((4, 4, 2), routines=[r for r in SERVED if r.rhs]))
def test_more_right_hand_sides_than_cublas_takes(case):
    case.but(nrhs=600_000, dtype="float32").verify()


@pytest.mark.parametrize("name", ["inv", "potrf", "geqrf", "syevd", "gesdd"])
def test_workspace_is_bounded(cupy, name):
    a = cupy.broadcast_to(cupy.eye(48), (5_000_000, 48, 48))
    assert lapackwrap.explain(name, a, path="vendor").workspace_bytes < 2**29 + 2**12


@pytest.mark.parametrize("transposed", range(4))
def test_products_and_triangular_solves_copy_nothing(cupy, transposed):
    a, b = cupy.ones((2, 3, 310, 310))[..., 5:305, 7:307]
    a, b = (x.swapaxes(1, 2) if transposed & bit else x for x, bit in ((a, 1), (b, 2)))
    assert lapackwrap.explain(blas.gemm, a, b, path="vendor").workspace_bytes == 0
    assert lapackwrap.explain(blas.trsm, a, b, path="vendor").workspace_bytes < 4096


@pytest.mark.parametrize(("n", "is_packed"), [(300, True), (400, False)])
def test_products_along_two_axes_are_packed_only_if_too_short_for_a_call_each(rng, n, is_packed):
    a, b = rng.integers(-9, 9, (2, 3, n, n)).astype(float)
    operands = GPU.put(a)[:, None], GPU.put(b)
    plan = lapackwrap.explain(blas.gemm, *operands, path="vendor")
    assert (plan.workspace_bytes > 0) == is_packed
    np.testing.assert_array_equal(blas.gemm(*operands, path="vendor").get(), a[:, None] @ b)


def triangle_cases():
    for routine in named("syrk", "herk"):
        for dtype, trans in itertools.product(routine.dtypes, "NTC"):
            options = {"alpha": routine.options["alpha"][1], "trans": trans}
            yield Case(routine, dtype, 1540, 3, 0, 2, options, GPU, "vendor")


@parametrize("case", triangle_cases())
def test_large_symmetric_products_from_one_triangle(case):
    for layout, out in itertools.product("CF", repeat=2):
        case.verify(layout=layout, out=out)


def long_system(rng, dtype, n=20_000):
    dl, d, du = rng.uniform(-1, 1, (3, n)).astype(dtype)
    return dl[1:], d, du[1:], rng.uniform(-1, 1, (n, 2)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("diagonal", ["random", "zero", "dominant"])
def test_long_tridiagonal_systems(rng, dtype, diagonal):
    dl, d, du, b = long_system(rng, dtype)
    if diagonal == "zero":
        dl[:], d[:], du[:] = 1, 0, 1
    d += 4 * (diagonal == "dominant")
    x, info = map(GPU.get, lapack.gtsv(*map(GPU.put, (dl, d, du, b)), path="vendor"))
    residual = d[:, None] * x - b
    residual[1:] += dl[:, None] * x[:-1]
    residual[:-1] += du[:, None] * x[1:]
    assert info == 0
    assert np.abs(residual).max() <= 30 * np.sqrt(np.finfo(dtype).eps) * np.abs(x).max()


@pytest.mark.parametrize("pivot", [True, False])
def test_a_long_singular_system_names_its_row(rng, pivot):
    dl, d, du, b = long_system(rng, "float64")
    d += 4
    d[12_345] = dl[12_345] = du[12_344] = 0
    x, info = map(GPU.get, lapack.gtsv(*map(GPU.put, (dl, d, du, b)), pivot=pivot, path="vendor"))
    assert info == 12_346 and np.isnan(x).all()
