"""Every matrix has its own `info`, and a failure stays inside its matrix."""

from types import SimpleNamespace

import numpy as np

from devices import CPU
from table.case import present, select
from table.design import crossed, on, parametrize, samples


def victims(case):
    return sorted({0, case.batch // 2, case.batch - 1})


def with_single_matrices(cases):
    """One matrix alone takes other kernels, and other NVIDIA routines."""
    for case in cases:
        yield case
        if case.m != case.n or case.m > 6:
            yield case.but(batch=1)


def check_voided(results, i):
    for name, array in present(results).items():
        if name in ("piv", "jpvt"):
            assert array[i].tolist() == list(range(1, len(array[i]) + 1)), name
        elif name in ("rank", "sdim"):
            assert array[i] == 0, name
        elif name != "info":
            assert np.isnan(array[i]).all(), f"{name} of failed matrix {i} is not NaN"


def check_others(case, inputs, results, failed):
    others = np.setdiff1d(np.arange(case.batch), failed)
    case.check(select(inputs, others), select(results, others))


def poison(case, name, values, rng):
    """Inputs with one of `values` in an entry of `name` that is read, in each victim."""
    inputs, marked = case.make(), case.make(garbage=np.nan)[name]
    for i, value in zip(victims(case), rng.permutation(values), strict=False):
        readable = np.argwhere(np.isfinite(marked[i]))
        at = (i, *readable[rng.integers(len(readable))])
        off_diagonal = len(at) == 3 and at[1] != at[2] and name != "ab"
        is_imaginary = np.iscomplexobj(marked) and off_diagonal and rng.random() < 0.5
        (inputs[name].imag if is_imaginary else inputs[name].real)[at] = value
    return inputs


@parametrize(
    "case name",
    crossed(with_single_matrices(samples(lambda r: r.screened)), lambda routine: routine.screened),
)
def test_nonfinite_matrices(case, name, rng, capfd):
    inputs = poison(case, name, [np.nan, np.inf, -np.inf], rng)
    results = case.run(inputs, out="C")
    for i in victims(case):
        assert results["info"][i] == -1
        check_voided(results, i)
    check_others(case, inputs, results, victims(case))
    assert capfd.readouterr() == ("", "")


@parametrize("case", samples(lambda routine: not (routine.screened or routine.reports_nan)))
def test_routines_that_apply_factors_follow_ieee(case, rng):
    for name, array in present(case.make(garbage=np.nan)).items():
        if array.dtype.kind == "i" or np.isnan(array).all():
            continue
        inputs = poison(case, name, [np.nan] * 3, rng)
        results = case.run(inputs)
        assert not np.any(results.get("info", 0))
        first = next(iter(results.values()))
        assert all(np.isnan(first[i]).any() for i in victims(case)), f"NaN in {name} was lost"
        check_others(case, inputs, results, victims(case))


def spoil(case):
    """Inputs whose victims fail at their last, middle and first step, and their `info`."""
    inputs, steps = case.make(), min(case.m, case.n)
    expected = np.zeros(case.batch, int)
    for i, k in zip(victims(case), (steps - 1, steps // 2, 0), strict=False):
        expected[i] = case.routine.spoil(SimpleNamespace(**select(inputs, i)), k, case.settings)
    return inputs, expected


def check_spoilt(case, inputs, results, expected):
    assert results["info"].tolist() == expected.tolist()
    failed = [] if case.routine.keeps_failed_results(case.settings) else np.flatnonzero(expected)
    for i in failed:
        check_voided(results, i)
    check_others(case, inputs, results, failed)


@parametrize("case", with_single_matrices(samples(lambda routine: routine.spoil)))
def test_singular_and_indefinite_matrices(case, capfd):
    inputs, expected = spoil(case)
    check_spoilt(case, inputs, case.run(inputs, out="C"), expected)
    if case.fits_in_place():
        check_spoilt(case, inputs, case.run(inputs, in_place=True), expected)
    assert capfd.readouterr() == ("", "")


@parametrize("case", on(CPU, samples(lambda routine: routine.spoil and routine.rhs)))
def test_failure_is_reported_for_any_number_of_right_hand_sides(case):
    for nrhs in (0, 70):
        inputs, expected = spoil(case.but(nrhs=nrhs))
        check_spoilt(case.but(nrhs=nrhs), inputs, case.but(nrhs=nrhs).run(inputs), expected)


@parametrize("case", samples(lambda routine: routine.spoil and routine.rhs))
def test_a_shared_matrix_fails_for_all_who_share_it(case):
    inputs, expected = spoil(case)
    shared = select(inputs, 0) | {"b": inputs["b"]}
    results = case.fetch(case.call({name: case.device.put(a) for name, a in shared.items()}))
    assert (results["info"] == expected[0]).all()
    assert (np.isnan(results["x"]) == bool(expected[0])).all()


@parametrize("case", samples(lambda routine: routine.name in ("det", "slogdet")))
def test_a_zero_determinant_is_a_result(case):
    inputs, zero = case.make(), victims(case)
    inputs["a"][zero, :, case.n // 2] = 0
    results = case.run(inputs)
    assert not results["info"].any()
    for name, value in {"det": 0, "sign": 0, "logabsdet": -np.inf}.items():
        assert name not in results or (results[name][zero] == value).all()
    check_others(case, inputs, results, zero)


@parametrize("case", samples(lambda routine: routine.name == "gels"))
def test_gels_fails_on_a_zero_matrix(case):
    inputs = case.make()
    inputs["a"][victims(case)] = 0
    expected = np.isin(np.arange(case.batch), victims(case)).astype(int)
    check_spoilt(case, inputs, case.run(inputs), expected)


def pivoted_cases():
    for case in samples(lambda routine: "_pivoted" in routine.options):
        if case.settings._pivoted:
            yield case


@parametrize("case", with_single_matrices(pivoted_cases()))
def test_pivots_out_of_range(case, rng):
    for bad in (0, -1, case.n + 1, 2**31 - 1, -(2**31)):
        inputs = case.make()
        inputs["piv"][victims(case), rng.integers(case.n)] = bad
        expected = np.where(np.isin(np.arange(case.batch), victims(case)), -2, 0)
        check_spoilt(case, inputs, case.run(inputs, out="C"), expected)


@parametrize("case", pivoted_cases())
def test_any_pivots_in_range_are_applied(case, rng):
    inputs = case.make()
    inputs["piv"][...] = rng.integers(1, case.n + 1, inputs["piv"].shape)
    case.verify(inputs)


@parametrize("case", samples(lambda routine: routine.rhs))
def test_a_nonfinite_right_hand_side_spoils_only_its_column(case, rng):
    options = vars(case.settings)
    result_has_rows = options.get("side") == "R"
    input_has_rows = result_has_rows or options.get("trans_b", "N") != "N"
    clean = case.make()
    for value in (np.nan, np.inf):
        inputs = case.make()
        b = inputs[case.routine.rhs].mT if input_has_rows else inputs[case.routine.rhs]
        b[victims(case), rng.integers(b.shape[1]), 1] = value
        results = case.run(inputs)
        name = next(iter(results))
        x = results[name].mT if result_has_rows else results[name]
        assert not np.isfinite(x[victims(case), :, 1]).all(axis=1).any()
        # With that column put right, the whole must pass.
        good = case.run(clean)[name]
        x[victims(case), :, 1] = (good.mT if result_has_rows else good)[victims(case), :, 1]
        if "residuals" in results:
            results["residuals"][:, 1] = case.run(clean)["residuals"][:, 1]
        case.check(clean, results)
