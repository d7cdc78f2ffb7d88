"""LAPACK's accuracy and conventions on hard matrices, and one sign rule."""

import numpy as np
import pytest
import scipy.linalg

from devices import CPU
from table.algebra import widen
from table.bound import Bound, column_norms
from table.design import crossed, parametrize, samples


def named(*names):
    return samples(lambda routine: routine.name in names)


@parametrize("case scale", crossed(samples(), lambda routine: routine.scales))
def test_scale(case, scale):
    case = case.but(batch=min(case.batch, 9))
    case.verify(case.make(scale=scale))


def with_default_options(cases):
    return (case.but(options={}, batch=min(case.batch, 9)) for case in cases)


@parametrize(
    "case structure", crossed(with_default_options(samples()), lambda routine: routine.structures)
)
@pytest.mark.sampled
def test_structure(case, structure):
    case.verify(case.make(structure=structure))


@parametrize("case", samples(lambda routine: routine.rhs and routine.has_info))
def test_right_hand_sides_of_unlike_scales(case):
    inputs = case.make()
    b = inputs[case.routine.rhs]
    b = b.mT if vars(case.settings).get("side") == "R" else b
    b *= np.finfo(case.dtype).max ** np.array([-0.8, 0, 0.8])
    case.verify(inputs)


@parametrize(
    "case", with_default_options(named("getrf", "gesv", "inv", "det", "slogdet", "potrf", "posv"))
)
def test_a_diagonal_that_spans_the_range(case):
    """Like diag(1e200, 1e-200), whose determinant is 1."""
    p, inputs = min(case.m, case.n), case.make()
    large = 2.0 ** (np.finfo(case.dtype).maxexp * 2 // 3)
    entries = np.array([large] * (p // 2) + [1.0] * (p % 2) + [1 / large] * (p // 2))
    inputs["a"][...] = 0
    inputs["a"][:, range(p), range(p)] = entries
    results = case.run(inputs)
    assert not results["info"].any()
    expected = {
        "lu": lambda: inputs["a"],
        "x": lambda: inputs["b"] / entries[:, None],
        "inv": lambda: np.diag(1 / entries),
        "det": lambda: 1,
        "sign": lambda: 1,
        "c": lambda: np.diag(np.sqrt(entries)),
    }
    bound = Bound(case.dtype, p)
    for name in expected.keys() & results.keys():
        bound.small(name, widen(results[name]) - expected[name](), np.abs(expected[name]()))
    if "logabsdet" in results:
        bound.small("logabsdet", results["logabsdet"], np.log(large))


@parametrize("case", with_default_options(named("getrf")))
def test_subnormal_pivots_beside_ordinary_columns(case):
    inputs = case.make()
    inputs["a"][:, :, 0] *= np.finfo(case.dtype).smallest_normal / 16
    lu = widen(case.verify(inputs)["lu"])
    # The first column is too small to show in the residual's norm.
    ratios = np.sort(np.abs(lu[:, 1:, 0]))
    column = np.sort(np.abs(widen(inputs["a"][:, :, 0]) / lu[:, :1, 0]))
    errors = [np.abs(np.delete(column, k, axis=1) - ratios).max(axis=1) for k in range(case.m)]
    Bound(case.dtype, case.m).small("multipliers", np.min(errors, axis=0))


@parametrize("case", with_default_options(c for c in named("getrf") if min(c.m, c.n) > 2))
def test_a_subnormal_pivot_below_a_zero(case):
    inputs, t = case.make(), np.finfo(case.dtype).smallest_normal / 16
    inputs["a"][...] = np.eye(case.m, case.n)
    inputs["a"][:, :3, :3] = [[1, 1, 1], [-1, -1, 0], [0, t, -1]]
    results = case.verify(inputs)
    assert (results["piv"][:, :3] == [1, 3, 3]).all()
    assert (results["lu"][:, :3, :3] == [[1, 1, 1], [0, t, -1], [-1, 0, 1]]).all()


def with_a_pivot_below_the_range(case, others=None):
    """Pivot 2 of every other matrix is a third of the least subnormal. `others` are the rest."""
    inputs, least = case.make(), np.finfo(case.dtype).smallest_subnormal
    inputs["a"][::2] = (others or least) * np.eye(case.m, case.n)
    inputs["a"][::2, :2, :2] = least * np.array([[3, 2], [2, 1]])
    return inputs


@parametrize("case others", crossed(named("getrf"), [None, 1]))
def test_a_pivot_that_rounds_to_zero_in_the_factors_is_reported(case, others):
    inputs = with_a_pivot_below_the_range(case, others)
    results = case.run(inputs)
    assert results["info"].tolist() == [0 if i % 2 else 2 for i in range(case.batch)]
    if case.settings.pivot:
        case.check(inputs, results)
    else:
        assert np.isnan(results["lu"][::2]).all()


@parametrize("case", named("gesv"))
def test_a_solve_keeps_a_pivot_that_the_factors_could_not_hold(case):
    inputs = with_a_pivot_below_the_range(case)
    inputs["b"][::2] = np.finfo(case.dtype).smallest_subnormal
    case.verify(inputs)


@parametrize("case", (case for case in with_default_options(named("gels")) if case.m >= case.n))
def test_least_squares_keeps_its_digits_on_badly_scaled_columns(case):
    inputs = case.make()
    weights = 2.0 ** np.linspace(-np.finfo(case.dtype).nmant, 20, case.n).round()
    x = case.run(inputs | {"a": (inputs["a"] * weights).astype(case.dtype)})["x"]
    case.check(inputs, {"x": (x * weights[:, None]).astype(case.dtype)})


@parametrize("case", with_default_options(named("gelsd")))
def test_gelsd_finds_each_rank(case, rng):
    p, inputs = min(case.m, case.n), case.make()
    ranks = np.arange(case.batch) % (p + 1)
    for a, rank in zip(inputs["a"], ranks, strict=True):
        unused = rng.permutation(p)[rank:]
        (a.T if case.m >= case.n else a)[unused] = 0
    assert case.verify(inputs)["rank"].tolist() == ranks.tolist()


def lapack_reference(name, a):
    (routine,) = scipy.linalg.get_lapack_funcs([name], [a])
    if name == "getrf":
        lu, piv, _ = routine(a)
        return {"lu": lu, "piv": piv + 1}
    if name == "sytrd" or name == "hetrd":
        _, d, e, tau, _ = routine(a, lower=True)
        return {"d": d, "e": e, "tau": tau}
    names = ("factors", "jpvt", "tau") if name == "geqp3" else ("factors", "tau")
    return dict(zip(names, routine(a), strict=False))


@parametrize(
    "case structure",
    crossed(
        with_default_options(named("getrf", "geqrf", "geqp3", "gehrd", "sytrd")),
        ["plain", "identity", "diagonal", "zero"],
    ),
)
def test_factors_are_those_of_lapack(case, structure):
    case = case.but(batch=2)
    inputs = case.make(structure=structure)
    results = case.run(inputs)
    name = case.routine.name
    name = "hetrd" if name == "sytrd" and "complex" in case.dtype else name
    # Only a difference of convention is sought, which shows in the first digit.
    for i, a in enumerate(inputs["a"]):
        for result, expected in lapack_reference(name, a).items():
            np.testing.assert_allclose(results[result][i], expected, atol=0.01, err_msg=result)


@parametrize("case", with_default_options(named("getrf")))
def test_the_first_of_equal_pivots_is_taken(case):
    inputs = case.make()
    inputs["a"][:, :, 0] = (-1) ** np.arange(case.m)
    inputs["a"][1::2, 0, 0] = 0.5
    assert (case.verify(inputs)["piv"][:, 0] == 1 + np.arange(case.batch) % 2).all()


def second_differences(case):
    """Its eigenvectors are sines, whose largest magnitude always comes at least twice."""
    n = case.n
    a = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
    operands = {"a": a, "b": np.eye(n), "d": np.diag(a), "e": np.diag(a, 1)}
    return {name: np.array([operands[name]], case.dtype) for name in case.make()}


@parametrize(
    "case",
    (
        case.but(m=3, n=3, batch=1)
        for case in with_default_options(named("syevd", "sygvd", "stevd", "gesdd", "gesvd"))
        if case.device is CPU or case.m <= 6
    ),
)
def test_signs_where_the_largest_entries_tie(case):
    root = np.sqrt(2)
    expected = np.array([[1, root, -1], [root, 0, root], [1, -root, -1]]) / 2
    results = case.verify(second_differences(case))
    found = results["v"] if "v" in results else results["u"][..., ::-1]
    Bound(case.dtype, 3).small("vectors", column_norms(found - expected))


@pytest.mark.parametrize("name", ["syevd", "sygvd", "stevd", "gesdd", "gesvd"])
def test_vectors_agree_between_paths_and_devices(name, device):
    for case in with_default_options(named(name)):
        if case.device is device and case.path == "kernel" and max(case.m, case.n) < 20:
            inputs, vectors = case.make(), "u" if "ges" in name else "v"
            ours, theirs = case.run(inputs), case.but(device=CPU, path="vendor").run(inputs)
            p = min(case.m, case.n)
            # A wrong sign or phase shows in the first digit.
            np.testing.assert_allclose(ours[vectors][..., :p], theirs[vectors][..., :p], atol=0.01)
