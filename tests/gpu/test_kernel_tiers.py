"""Each way that the batch kernel holds a matrix, on few enough cases for tools/check-kernels."""

import contextlib
import ctypes
import itertools
import os

import numpy as np
import pytest

import lapackwrap
from devices import GPU
from lapackwrap import lapack
from lapackwrap._paths import LIBRARY, library_directory
from table import DTYPES, ROUTINES, Case
from table.banded import stored
from table.case import select
from table.draw import magnify_a_dependence, with_hidden_dependence
from uneven import assert_small_in_every_row, uneven_systems

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("unpooled")]

# The values of lw_tier.
REGISTERS, ROWS, SHARED, GLOBAL = range(1, 5)
# Name -> the tier, the team, the matrix and the batch.
DESIGNS = {
    "registers": (REGISTERS, 1, (3, 2), 131),
    "part_of_a_warp": (SHARED, 4, (7, 6), 35),
    "block": (SHARED, 64, (10, 9), 2),
    "workspace": (GLOBAL, 0, (35, 5), 2),
}
# A routine for each primitive that has a kernel.
PRIMITIVES = """getrf getrs gesv getri inv det slogdet potrf potrs posv trtrs gtsv geqrf geqp3 orgqr
ormqr gels gelsd syevd sygvd stevd sytrd gehrd orghr gesdd gemm syrk geev gees trsen
gbsv pbsv sytrf sytrs sysv pstrf chud gecon pocon syevx""".split()


@contextlib.contextmanager
def forced(tier, team):
    force = ctypes.CDLL(os.path.join(library_directory(), LIBRARY)).lw_private_cuda_force_design
    force(tier, team, 0)
    try:
        yield
    finally:
        force(0, 0, 0)


def turn_of(name, design):
    return PRIMITIVES.index(name) + list(DESIGNS).index(design)


def case_of(name, turn, shape, batch, nrhs):
    routine = ROUTINES[name]
    dtype = routine.dtypes[turn % len(routine.dtypes)]
    return Case(routine, dtype, *routine.fit(*shape), nrhs, batch, device=GPU, path="kernel")


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", PRIMITIVES)
def test_every_primitive_in_every_tier(name, design):
    tier, team, shape, batch = DESIGNS[design]
    case = case_of(name, turn_of(name, design), shape, batch, nrhs=9)
    with forced(tier, team):
        case.verify(layout="mixed", out="mixed")
        # Scaling takes branches of its own.
        for scale in case.routine.scales[:1]:
            case.verify(case.make(scale=scale), layout="mixed", out="mixed")


@pytest.mark.parametrize("design", [d for d in DESIGNS if d != "registers"])
@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("name", ["gbsv", "pbsv"])
def test_one_thread_of_a_team_goes_down_a_narrow_band(name, width, design):
    tier, team, shape, batch = DESIGNS[design]
    options = {"_widths": (width, width)} if name == "gbsv" else {"_width": width}
    case = case_of(name, turn_of(name, design) + width, shape, batch, nrhs=5).but(options=options)
    with forced(tier, team):
        case.verify(layout="mixed", out="mixed")


@pytest.mark.parametrize("team", [8, 32, 64])
@pytest.mark.parametrize("name", ["geqrf", "orgqr", "ormqr", "gels", "gelsd", "gesdd"])
def test_a_team_shares_out_the_rows_of_a_tall_matrix(name, team):
    case = case_of(name, team // 24 + len(name), (75, 4), batch=9, nrhs=2)
    with forced(SHARED, team):
        case.verify(layout="mixed", out="mixed")


@pytest.mark.parametrize("team", [4, 32, 64])
@pytest.mark.parametrize("name", ["gesdd", "gelsd", "syevd", "sygvd", "syevx"])
def test_a_team_forms_the_vectors_of_a_square_matrix_over_it(name, team):
    case = case_of(name, team // 24 + len(name), (11, 11), batch=9, nrhs=2)
    with forced(SHARED, team):
        case.verify(layout="mixed", out="mixed")


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    "name", ["syevd", "syevx", "sygvd", "gesdd", "gelsd", "gesv", "inv", "posv"]
)
def test_graded_matrices_in_every_tier(name, design):
    tier, team, (order, _), batch = DESIGNS[design]
    case = case_of(name, turn_of(name, design), (order, order), batch, nrhs=2)
    inputs, plain = case.make(structure="graded_up"), case.make()
    inputs["a"][::2] = plain["a"][::2]
    with forced(tier, team):
        case.verify(inputs, layout="mixed", out="mixed")


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("row_bits", "column_bits"), [(7, 7), (-7, -7), (-5, -12)])
def test_a_band_in_units_that_drift(row_bits, column_bits, design):
    tier, team, _, batch = DESIGNS[design]
    case = case_of("inv", turn_of("inv", design), (5, 5), batch, nrhs=0)
    band = np.eye(5, k=-1) + 30 * np.eye(5) + np.eye(5, k=1)
    scales = 2.0 ** np.add.outer(row_bits * np.arange(5), column_bits * np.arange(5))
    with forced(tier, team):
        found = case.run({"a": np.tile(scales * band, (batch, 1, 1)).astype(case.dtype)})
    error = abs(found["inv"] * scales.T - np.linalg.inv(band)).max()
    assert error < np.finfo(case.dtype).eps


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", ["gesv", "inv", "gbsv"])
def test_refinement_in_every_tier(name, design, rng):
    tier, team, (order, _), batch = DESIGNS[design]
    n, dtype = min(max(order, 5), 12), DTYPES[turn_of(name, design) % len(DTYPES)]
    a, b = uneven_systems(rng, dtype, max(batch, 99), n, nrhs=9, width=2)
    operands = {"gesv": (a, b), "inv": (a,), "gbsv": (stored(a, 2, 2), b)}[name]
    widths = (2, 2) * (name == "gbsv")
    with forced(tier, team):
        x, info = getattr(lapack, name)(*map(GPU.put, operands), *widths, path="kernel")
    assert_small_in_every_row(a, np.eye(n) if name == "inv" else b, GPU.get(x), GPU.get(info))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", ["getrf", "gesv", "potrf", "gels"])
def test_lost_pivots_in_every_tier(name, design):
    tier, team, (order, _), batch = DESIGNS[design]
    case = case_of(name, turn_of(name, design), (order, order), batch, nrhs=2)
    inputs = with_hidden_dependence(case)
    with forced(tier, team):
        assert case.run(inputs)["info"].astype(bool).tolist() == [i % 2 == 0 for i in range(batch)]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", ["gesv", "inv", "gels"])
def test_magnified_dependences_in_every_tier(name, design):
    tier, team, (order, _), batch = DESIGNS[design]
    order = max(order, 5)
    case = case_of(name, turn_of(name, design), (order, order), batch, nrhs=2)
    with forced(tier, team):
        info = case.run(with_hidden_dependence(case, magnify_a_dependence))["info"]
    assert info.tolist() == [order * (i % 2 == 0) for i in range(batch)]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("name", "options"), [("geev", {"left": True}), ("gees", {"sort": "lhp"})])
def test_general_eigenproblems_in_every_tier(name, options, design):
    tier, team, (order, _), batch = DESIGNS[design]
    case = case_of(name, 0, (order, order), batch, nrhs=0).but(options=options)
    with forced(tier, team):
        for structure in (None, "cyclic", "companion", "shuffled_triangle"):
            case.verify(case.make(structure=structure), layout="mixed", out="mixed")


def test_both_parts_of_a_failed_result_are_nan():
    """CUDA 13.0 once left the imaginary part of these eigenvalues as it was."""
    case = Case(ROUTINES["geev"], "complex128", 9, 9, 0, 3, {"left": True}, GPU)
    inputs = case.make()
    inputs["a"][1, 0, 0] = np.nan
    assert np.isnan(case.run(inputs)["w"][1].view(float)).all()


IN_ROWS = [
    pytest.param(name, turn, n, team, id=f"{name}-{n}-by-{team}")
    for name, (turn, (n, team)) in itertools.product(
        ("potrf", "gesv", "inv", "gemm"), enumerate([(34, 32), (13, 4), (16, 16), (5, 2), (31, 16)])
    )
]


@pytest.mark.parametrize(("name", "turn", "n", "team"), IN_ROWS[5:15])
def test_lost_pivots_in_rows(name, turn, n, team):
    case = case_of(name, turn, (n, n), 128 // team + 3, nrhs=2)
    with forced(ROWS, team):
        lost = case.run(with_hidden_dependence(case))["info"]
        magnified = case.run(with_hidden_dependence(case, magnify_a_dependence))["info"]
    assert lost.astype(bool).tolist() == [i % 2 == 0 for i in range(case.batch)]
    assert magnified.tolist() == [n * (i % 2 == 0) for i in range(case.batch)]


def test_growth_is_judged_whatever_shares_the_warp():
    """The inverse of U is huge, but no multiplier is small enough to ask for the probe."""
    n, case = 12, case_of("inv", 0, (12, 12), 4, nrhs=0)
    a = (np.eye(n) + 0.3 * np.tri(n, k=-1)) @ (np.eye(n) - 6 * np.eye(n, k=1))
    alike, mixed = ({"a": np.tile(a, (4, 1, 1)).astype(case.dtype)} for _ in range(2))
    magnify_a_dependence(mixed["a"][1:])
    with forced(ROWS, 4):
        np.testing.assert_equal(select(case.run(alike), 0), select(case.run(mixed), 0))


@pytest.mark.parametrize(("name", "turn", "n", "team"), IN_ROWS)
def test_rows_in_registers_beside_matrices_that_fall_back(name, turn, n, team):
    """Teams that share a warp part ways, and each must give what it gives among its own kind."""
    case = case_of(name, turn, (n, n), 128 // team + 3, nrhs=2)
    ordinary, tiny = case.make(), case.make(scale="tiny")
    is_tiny = np.arange(case.batch) % 3 == 1
    mixed = {name: a if a is None else a.copy() for name, a in ordinary.items()}
    for array, source in zip(mixed.values(), tiny.values(), strict=True):
        if array is not None:
            array[is_tiny] = source[is_tiny]
    with forced(ROWS, team):
        together = case.verify(mixed)
        for inputs, chosen in ((ordinary, ~is_tiny), (tiny, is_tiny)):
            np.testing.assert_equal(select(together, chosen), select(case.verify(inputs), chosen))


@pytest.mark.parametrize("n", [21, 24, 29, 39])
@pytest.mark.parametrize("name", ["gesv", "inv"])
def test_sweeps_of_rows_end_in_whole_runs_and_short_ones(name, n):
    with forced(ROWS, 32):
        case_of(name, n + len(name), (n, n), batch=5, nrhs=4).verify()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("n", [8, 16, 32])
def test_equal_rows_are_exactly_singular(cupy, rng, dtype, n):
    a = rng.standard_normal((20, n, n)).astype(dtype)
    a[::2, -1] = a[::2, 1]
    info = lapackwrap.lapack.inv(cupy.asarray(a), path="kernel").info.get()
    assert (info[::2] > 0).all()
    assert (info[1::2] == 0).all()


def test_the_kernel_that_searches_for_failures(cupy):
    a = cupy.ones((40_001, 1, 1))
    assert (lapackwrap.linalg.inv(a) == 1).all()
    a[-1] = 0
    with pytest.raises(lapackwrap.LinAlgError, match="40000"):
        lapackwrap.linalg.inv(a)


def test_the_kernel_that_copies_between_layouts(rng):
    a, b = (rng.integers(-9, 9, shape).astype(float) for shape in [(9, 300, 8), (8, 400, 9)])
    arguments = GPU.put(a), GPU.put(b), [[(0, 2), (2, 0)], [(), ()]]
    assert lapackwrap.explain("dot_general", *arguments).copies == ("a", "b")
    product = lapackwrap.blas.dot_general(*arguments)
    np.testing.assert_array_equal(product.get(), np.einsum("kil,ljk->ij", a, b))


@pytest.mark.parametrize(("n", "batch", "nrhs"), [(3, 40_000, 1), (9, 700, 70), (40, 1, 900)])
def test_blocks_share_out_the_right_hand_sides_of_one_matrix(cupy, rng, n, batch, nrhs):
    a = rng.standard_normal((n, n)) + 2 * n**0.5 * np.eye(n)
    b = rng.standard_normal((batch, n, nrhs))
    x, info = lapackwrap.lapack.gesv(cupy.asarray(a), cupy.asarray(b), path="kernel")
    assert not info.get().any()
    np.testing.assert_allclose(a @ x.get(), b, atol=1e-11)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", ["expm", "powm", "polar"])
def test_functions_of_a_matrix_in_every_tier(name, design):
    tier, team, (order, _), batch = DESIGNS[design]
    case = case_of(name, len(name) + list(DESIGNS).index(design), (order, order), batch, nrhs=0)
    with forced(tier, team):
        case.verify(layout="mixed", out="mixed")
        case.verify(case.make(scale="subnormal"), in_place=True)


@pytest.mark.parametrize("order", [7, 70])
@pytest.mark.parametrize("name", ["expm", "logm", "sqrtm", "powm", "polar"])
def test_the_steps_of_a_composed_function(name, order):
    case_of(name, len(name) + order, (order, order), batch=3, nrhs=0).but(path="vendor").verify()
