"""The CPU's eliminations for ordinary matrices, and where they hand over to the general ones.

They take one right-hand side, or one matrix with no batch axis, which the samples do not have.
"""

import itertools

import numpy as np
import pytest

from benchmarks.tuning.fast_paths import watched
from lapackwrap import lapack
from table import ROUTINES, Case
from table.case import present, select
from table.design import parametrize
from table.layouts import same_bits

from .test_failures import check_spoilt, spoil

REAL = ("float32", "float64")
# More groups of the widest lanes than make one run, and a ragged tail.
BATCH = 16 * 5 + 3


def cases(names=("potrf", "posv", "gesv"), sizes=range(1, 9)):
    for name, dtype, n in itertools.product(names, REAL, sizes):
        options = {"lower": n % 2 == 1} if name.startswith("po") else {}
        yield Case(ROUTINES[name], dtype, n, n, 1, BATCH, options)


def lone_cases():
    return itertools.chain(cases(), cases(("potrf", "posv"), (9, 10, 11, 12, 21, 32)))


def run_one_by_one(case, inputs, **how):
    lone = case.but(batch=1)
    each = [lone.run(select(inputs, [i]), batch_shape=(), **how) for i in range(case.batch)]
    return {name: np.concatenate([results[name] for results in each]) for name in each[0]}


def at_all_scales(case, rng):
    """From subnormal to near overflow in no order, with solutions that stay in range."""
    limits, inputs = np.finfo(case.dtype), case.make(garbage=np.nan)
    low, high = limits.minexp - 6, limits.maxexp - 10
    exponents = rng.permutation(np.linspace(low, high, case.batch).astype(int))
    inputs["a"] = np.ldexp(inputs["a"], exponents[:, None, None])
    if "b" in inputs:
        apart = rng.integers(low * 3 // 4, high * 3 // 4, case.batch)
        inputs["b"] = np.ldexp(inputs["b"], np.clip(exponents + apart, low, high)[:, None, None])
        inputs["b"][::7] = 0
    return inputs


def with_each_entry_poisoned(case):
    """Every other matrix has NaN or Inf in another entry that is read."""
    readable = np.argwhere(np.isfinite(case.make(garbage=np.nan)["a"][0]))
    readable = readable[:: 1 + len(readable) // 65]
    case = case.but(batch=6 * len(readable))
    inputs, expected = case.make(), np.zeros(case.batch, int)
    for i, (at, value) in enumerate(itertools.product(readable, (np.nan, np.inf, -np.inf))):
        inputs["a"][2 * i, *at], expected[2 * i] = value, -1
    return case, inputs, expected


@parametrize("case", cases())
def test_scales_mixed_in_a_batch(case, rng):
    inputs = at_all_scales(case, rng)
    together = case.verify(inputs)
    for how in ({"in_place": True}, {"layout": "batch_last", "out": "batch_last"}):
        assert all(map(same_bits, case.run(inputs, **how).values(), together.values()))
    for i in range(0, case.batch, 3):
        among_its_own = case.run(select(inputs, [i] * case.batch))
        assert all(same_bits(a[i], among_its_own[name][0]) for name, a in present(together).items())


@parametrize("case", cases(("inv", "det", "slogdet"), (2, 3, 5, 8)))
def test_ordinary_matrices_keep_their_bits_beside_extreme_ones(case, rng):
    plain, limits = case.make(), np.finfo(case.dtype)
    expected = case.verify(plain)
    mixed = {"a": plain["a"].copy()}
    mixed["a"][::6, 0] *= 2.0**-30
    mixed["a"][3::6] *= 2.0 ** (limits.minexp * 3 // 4)
    is_plain = np.arange(case.batch) % 3 != 0
    for how in ({}, {"layout": "batch_last", "out": "batch_last"}):
        results = case.run(mixed, **how)
        with watched("unguarded"):
            general = case.run(mixed, **how)
        for name, array in results.items():
            assert same_bits(array[is_plain], expected[name][is_plain])
            assert same_bits(array[::6], general[name][::6])
    if case.routine.name != "det":
        case.check(select(mixed, np.s_[3::6]), select(results, np.s_[3::6]))


@pytest.mark.parametrize("dtype", REAL)
def test_a_determinant_whose_partial_products_leave_the_range(dtype):
    """The rows are alike, so only the product of the pivots can give it away."""
    exponent = np.finfo(dtype).maxexp // 3
    for sign in (1, -1):
        a = np.tile(np.ldexp(np.eye(8, dtype=dtype), sign * exponent), (BATCH, 1, 1))
        assert (lapack.det(a).det == (np.inf if sign > 0 else 0)).all()
        right = sign * 8 * exponent * np.log(2)
        np.testing.assert_allclose(lapack.slogdet(a).logabsdet, right, 4 * np.finfo(dtype).eps)


@parametrize("case", lone_cases())
@pytest.mark.sampled
def test_scales_of_a_lone_matrix(case, rng):
    inputs = at_all_scales(case, rng)
    for how in ({}, {"in_place": True}, {"layout": "padded_F", "out": "sliced"}):
        case.check(inputs, run_one_by_one(case, inputs, **how))


@parametrize("case", cases(("posv", "gesv")))
def test_extreme_right_hand_sides_of_ordinary_matrices(case):
    limits, inputs = np.finfo(case.dtype), case.make()
    is_tiny = (np.arange(case.batch) % 2 == 0)[:, None, None]
    inputs["a"] = np.ldexp(inputs["a"], np.where(is_tiny, -40, 40))
    inputs["b"] = np.ldexp(inputs["b"], np.where(is_tiny, limits.minexp - 16, limits.maxexp - 1))
    case.verify(inputs)
    case.check(inputs, run_one_by_one(case, inputs))


@parametrize("case", cases(("posv", "gesv")))
def test_solutions_near_overflow(case):
    limits, inputs = np.finfo(case.dtype), case.make()
    a = np.ldexp(np.eye(case.n) + 1, limits.minexp // 3)
    inputs["a"][...] = a
    inputs["b"][...] = a.sum(axis=1, keepdims=True) * (0.9 * float(limits.max))
    case.verify(inputs)
    case.check(inputs, run_one_by_one(case, inputs))


@parametrize("case", cases())
def test_failures_in_a_batch(case):
    for sized, inputs, expected in ((case, *spoil(case)), with_each_entry_poisoned(case)):
        for how in ({"out": "C"}, {"in_place": True}):
            check_spoilt(sized, inputs, sized.run(inputs, **how), expected)


@parametrize("case", lone_cases())
@pytest.mark.sampled
def test_failures_of_a_lone_matrix(case):
    few = case.but(batch=5)
    for sized, inputs, expected in ((few, *spoil(few)), with_each_entry_poisoned(few)):
        check_spoilt(sized, inputs, run_one_by_one(sized, inputs, in_place=True), expected)


@parametrize("case", cases(["gesv"], range(2, 9)))
def test_equal_rows_are_exactly_singular(case, rng):
    inputs = case.make()
    for a in inputs["a"]:
        original, copy = rng.permutation(case.n)[:2]
        a[copy] = a[original]
    assert (case.run(inputs)["info"] == case.n).all()


@parametrize("case", cases(["gesv"], range(2, 9)))
def test_ties_between_pivots_are_broken_as_with_several_right_hand_sides(case, rng):
    case = case.but(batch=2000)
    a = rng.integers(-1, 2, (case.batch, case.n, case.n)).astype(case.dtype)
    b = rng.standard_normal((case.batch, case.n, 2)).astype(case.dtype)
    general = case.but(nrhs=2).run({"a": a, "b": b})
    unguarded = case.run({"a": a, "b": b[..., :1]})
    assert general["info"].any()
    np.testing.assert_equal(unguarded, general | {"x": general["x"][..., :1]})


@parametrize("case", cases(["gesv"], range(5, 18)))
def test_short_columns_give_the_bits_of_several_right_hand_sides(case, rng):
    scaled, sparse = at_all_scales(case, rng), case.make()
    sparse["a"][...] = rng.choice([-1, 0, 0, 0, 0, 1], sparse["a"].shape)
    shared = {"a": case.make()["a"][0], "b": case.make()["b"]}
    # Up to order 8, only a shared matrix goes past the unrolled kernels.
    crowds = [(scaled, False), (sparse, True), (with_each_entry_poisoned(case)[1], True)]
    for inputs, has_failures in [(shared, False), *crowds * (case.n > 8)]:
        x, info = case.call(inputs)
        general = case.call(inputs | {"b": inputs["b"].repeat(2, axis=-1)})
        assert info.any() == has_failures
        np.testing.assert_equal((x, info), (general.x[..., :1], general.info))


@parametrize("case", cases(("potrf", "posv"), (2, 3, 4, 8, 13)))
def test_semidefinite_matrices_fail_as_with_several_right_hand_sides(case, rng):
    """Those take the general kernel, in which many of these pivots cancel to exactly zero.

    The leading minors are well conditioned; otherwise rounding could decide either way."""
    inputs = case.make()
    diagonal = np.eye(case.n) * rng.integers(3, 8, (case.batch, 1, case.n))
    factor = (diagonal + np.tril(rng.integers(-3, 4, inputs["a"].shape), -1))[:, :, :-1]
    inputs["a"][...] = factor @ factor.mT
    general = case.but(routine=ROUTINES["posv"], nrhs=2)
    wide = general.make() | {"a": inputs["a"]}
    expected = general.run(wide)["info"]
    assert expected.any()
    assert case.run(inputs)["info"].tolist() == expected.tolist()
    # One lane sums in another order. A batch axis keeps the call from the lone kernels.
    expected = [general.but(batch=1).run(select(wide, [i]))["info"][0] for i in range(case.batch)]
    assert run_one_by_one(case, inputs)["info"].tolist() == expected
