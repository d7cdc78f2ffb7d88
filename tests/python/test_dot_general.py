"""dot_general against einsum, on small integers so that every sum is exact."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from devices import CPU
from lapackwrap import blas, explain


def numbers_of(formula):
    """The dimension numbers of a formula like "bik,kbj", and its einsum; capitals are batch."""
    a, b = formula.split(",")
    batch = [axis for axis in a if axis in b and axis.isupper()]
    summed = [axis for axis in a if axis in b and axis.islower()]
    free = [axis for axis in a + b if axis not in batch + summed]
    pairs = [[[side.index(axis) for axis in group] for side in (a, b)] for group in (summed, batch)]
    return pairs, f"{formula}->{''.join(batch + free)}"


def operands(rng, formula, sizes, dtype="float64"):
    for side in formula.split(","):
        parts = rng.integers(-3, 4, (2, *(sizes.get(axis, 2) for axis in side)))
        yield np.asarray(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype)


def check(device, formula, a, b, **keywords):
    numbers, einsum = numbers_of(formula)
    product = device.get(blas.dot_general(device.put(a), device.put(b), numbers, **keywords))
    wide = np.result_type(a, np.float64)
    expected = np.einsum(einsum, a.astype(wide), b.astype(wide))
    assert_array_equal(product, np.asarray(expected, keywords.get("dtype", a.dtype)), strict=True)


@st.composite
def formulas(draw):
    batch, summed, rows, cols = (
        letters[: draw(st.integers(0, 3))] for letters in ("ABC", "klm", "efg", "uvw")
    )
    sides = [draw(st.permutations(batch + summed + free)) for free in (rows, cols)]
    size = st.sampled_from([1, 2, 2, 3, 3, 0] if draw(st.booleans()) else [2, 3])
    return ",".join(map("".join, sides)), {
        axis: draw(size) for axis in batch + summed + rows + cols
    }


@settings(max_examples=250)
@given(formulas(), st.sampled_from(["float16", "float32", "complex128"]), st.integers(0, 99))
def test_any_axes(case, dtype, seed):
    formula, sizes = case
    a, b = operands(np.random.default_rng(seed), formula, sizes, dtype)
    check(CPU, formula, a, np.asfortranarray(b).reshape(b.shape) if seed % 2 else b)


FORMULAS = {
    "ik,kj": {},
    "Bik,kBj": dict(B=5, k=7),
    "ikj,ukv": dict(i=3, j=4, v=5),
    "ikl,lkj": dict(k=40, l=30),
    "kil,ljk": dict(k=40, l=30),
    "Bkl,Blk": dict(B=5000, k=3, l=3),
    "ACEGBDFH,HGFEDCBA": {},
    "k,k": dict(k=0),
    ",": {},
    "aebfcgdhij,jihgfeuvw": {},
    "abcde,uvwxyz": {},
}


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_each_mapping(device, rng, formula, dtype):
    check(device, formula, *operands(rng, formula, FORMULAS[formula], dtype))


@pytest.mark.parametrize("formula", list(FORMULAS)[:7])
def test_eight_axes_never_need_a_copy(device, rng, formula):
    check(device, formula, *operands(rng, formula, FORMULAS[formula]), copy=False)


def test_half_precision_is_summed_in_float32_or_refused(device, rng):
    a, b = operands(rng, "ikl,lkj", dict(k=40, l=30), "float16")
    a, b = abs(a), 9 * abs(b)
    check(device, "ikl,lkj", a, b)
    check(device, "ikl,lkj", a, b, dtype="float32", copy=False)
    with pytest.raises(ValueError, match="do not merge"):
        check(device, "ikl,lkj", a, b, copy=False)


@pytest.mark.parametrize(
    ("formula", "sizes", "copies"),
    [
        ("ikj,ukv", dict(i=3, j=4, v=5), ()),
        ("Bkl,Blk", dict(B=5000, k=3, l=3), ()),
        ("ikl,lkj", dict(i=300, j=400, k=9, l=8), ("a",)),
        ("ikl,lkj", dict(i=400, j=300, k=9, l=8), ("b",)),
        ("kil,ljk", dict(i=300, j=400, k=9, l=8), ("a", "b")),
    ],
)
def test_only_many_passes_are_replaced_by_a_copy(rng, formula, sizes, copies):
    arguments = (*operands(rng, formula, sizes), numbers_of(formula)[0])
    assert explain("dot_general", *arguments).copies == copies
    assert explain("dot_general", *arguments, copy=False).copies == ()
    check(CPU, formula, *arguments[:2])


def test_copies_of_a_long_batch_are_bounded(device):
    count = 70_001
    a = (np.arange(count) % 5).astype(np.float16)[:, None, None] * np.ones((16, 16), np.float16)
    numbers, _ = numbers_of("Bkl,Blk")
    assert explain("dot_general", a, a, numbers).workspace_bytes < 0.6 * a.nbytes
    product = blas.dot_general(*[device.put(a)] * 2, numbers)
    assert_array_equal(device.get(product), 256 * (np.arange(count) % 5) ** 2)


@pytest.mark.parametrize("formula", ["ikj,ukv", "abcde,uvwxyz"])
def test_out_takes_any_strides(device, rng, formula):
    a, b = operands(rng, formula, {})
    numbers, einsum = numbers_of(formula)
    expected = np.einsum(einsum, a, b)
    out = device.put(np.full(expected.shape, np.nan)).T
    assert blas.dot_general(device.put(a), device.put(b), numbers, out=out) is out
    assert_array_equal(device.get(out), expected)


def test_dtype_is_the_result_s():
    x, numbers = np.ones(3, np.float32), numbers_of("k,k")[0]
    assert blas.dot_general(x, x, numbers, dtype=np.float64).dtype == np.float64
    with pytest.raises(TypeError, match="cannot give a result of type float32"):
        blas.dot_general(1j * x, x, numbers, dtype="float32")
    with pytest.raises(TypeError, match="cannot give a result of type int32"):
        blas.dot_general(x, x, numbers, dtype="int32")


@pytest.mark.parametrize(
    ("numbers", "error", "message"),
    [
        (([0], [0]), TypeError, "dimension_numbers must be"),
        ((([0.0], [0]), ([], [])), TypeError, "dimension_numbers must be"),
        ((([0, 1], [0]), ([], [])), ValueError, "do not pair up"),
        ((([2], [0]), ([], [])), ValueError, "not distinct axes of a"),
        ((([0], [-1]), ([], [])), ValueError, "not distinct axes of b"),
        ((([0], [0]), ([0], [1])), ValueError, "not distinct axes of a"),
        ((([0], [1]), ([], [])), ValueError, "differ in size"),
    ],
)
def test_bad_axes_are_refused(numbers, error, message):
    with pytest.raises(error, match=message):
        blas.dot_general(np.ones((2, 3)), np.ones((2, 3)), numbers)


def test_out_may_not_overlap():
    a = np.ones((2, 2))
    with pytest.raises(ValueError, match="overlaps a"):
        blas.dot_general(a, np.eye(2), numbers_of("ik,kj")[0], out=a)
