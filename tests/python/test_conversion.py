"""Operands that the core cannot take as they are."""

import array
import itertools

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lapackwrap
from lapackwrap import blas, lapack

A = np.array([[1, 1], [0, 1]])
B = np.array([1, 1])
DTYPES = ["bool", "int8", "uint16", "int32", "uint64", "float32", "float64", "complex64"]
PAIRS = list(itertools.combinations_with_replacement(DTYPES, 2))


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_solvers_promote_as_numpy_linalg_does(first, second):
    a, b = A.astype(first), B.astype(second)
    assert_array_equal(lapack.gesv(a, b).x, np.linalg.solve(a, b), strict=True)


@pytest.mark.parametrize(("first", "second"), PAIRS + [("float16", dtype) for dtype in DTYPES])
def test_products_promote_as_matmul_does_but_never_to_integers(first, second):
    a, b = A.astype(first), B.astype(second)
    dtype = np.result_type(a, b)
    expected = (A @ B).astype(dtype if dtype.kind in "fc" else float)
    assert_array_equal(blas.gemv(a, b), expected, strict=True)


@pytest.mark.parametrize(
    ("other", "expected"),
    [("bfloat16", "bfloat16"), ("int8", "bfloat16"), ("float16", "float32"), ("int32", "float64")],
)
def test_bfloat16_promotes_to_what_holds_both(other, expected):
    product = blas.gemv(A.astype(ml_dtypes.bfloat16), B.astype(other))
    assert product.dtype.name == expected
    assert_array_equal(product.astype(float), [2, 1])


def test_a_half_product_is_added_to_float32_without_a_copy():
    a, c = np.full((1, 1), 300, np.float16), np.ones((1, 1), np.float32)
    assert_array_equal(blas.gemm(a, a, c, beta=1, copy=False), c + 90000, strict=True)
    assert blas.gemm(a, a, c, beta=1j).dtype == np.complex64


def test_a_complex_scalar_makes_the_product_complex():
    product = blas.gemv(A.astype(np.float32), B.astype(np.float32), alpha=1j)
    assert_array_equal(product, np.complex64([2j, 1j]), strict=True)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "longdouble", "object", "U1", "m8[s]"])
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match=r"gesv: b is \w+.*the types are float32"):
        lapack.gesv(A, B.astype(dtype))


def unaligned(values):
    shifted = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype)
    shifted[:] = values
    return shifted


def record_field(values):
    records = np.zeros(len(values), [("value", values.dtype), ("tag", "u1")])
    records["value"] = values
    return records["value"]


@pytest.mark.parametrize(
    ("convert", "reason"),
    [
        (lambda b: b.astype(b.dtype.newbyteorder()), "byte-swapped"),
        (unaligned, "unaligned"),
        (record_field, "unaligned"),
        (lambda b: b.tolist(), "a list"),
        (lambda b: b.astype(np.float32), "float32, not float64"),
    ],
)
def test_a_copy_is_made_reported_or_refused(convert, reason):
    a, b = A.astype(float), convert(np.array([3.0, 2.0]))
    assert_array_equal(lapack.gesv(a, b).x, [1, 2])
    assert lapackwrap.explain("gesv", a, b).copies == ("b",)
    with pytest.raises(ValueError, match=f"gesv: b is {reason}, and copy=False"):
        lapack.gesv(a, b, copy=False)


class Subclass(np.ndarray):
    pass


@pytest.mark.parametrize(
    "b",
    [
        array.array("d", [3, 2]),
        memoryview(np.array([3.0, 2.0]).tobytes()).cast("d"),
        np.array([3.0, 2.0]).view(Subclass),
    ],
    ids=lambda b: type(b).__name__,
)
def test_buffers_and_subclasses_need_no_copy(b):
    x = lapack.gesv(A.astype(float), b, copy=False).x
    assert type(x) is np.ndarray
    assert_array_equal(x, [1, 2])


def test_a_broadcast_operand_is_converted_only_once():
    a = np.broadcast_to(A, (10**12, 2, 2))
    assert lapack.gesv(a[:, None], np.ones((0, 2, 1))).x.shape == (10**12, 0, 2, 1)
    assert_array_equal(lapack.det(a[:3]).det, [1, 1, 1])


@pytest.mark.parametrize("dtype", ["int64", "uint64", "uint8", ">i4"])
def test_pivots_of_any_integer_type_serve(device, dtype):
    if device.is_gpu and dtype == ">i4":
        dtype = "int16"
    lu, piv, _ = lapack.getrf([[1.0, 3.0], [2.0, 4.0]])
    x, _ = lapack.getrs(*map(device.put, (lu, piv.astype(dtype), np.array([7.0, 10.0]))))
    assert_allclose(device.get(x), [1, 2])


@pytest.mark.parametrize("pivot", [np.int64(2**32 + 1), np.int64(1 - 2**32), np.uint64(2**63 + 1)])
def test_a_huge_pivot_does_not_wrap_into_range(device, pivot):
    piv = np.array([pivot, 2], pivot.dtype)
    assert device.get(lapack.getri(device.put(np.eye(2)), device.put(piv)).info) == -2


def test_a_huge_entry_of_jpvt_still_fixes_its_column():
    assert_array_equal(lapack.geqp3(np.diag([2.0, 1.0]), [0, 2**32]).jpvt, [2, 1])


def test_pivots_must_be_integers_unless_there_are_none():
    with pytest.raises(TypeError, match="getri: piv is float64, not an integer type"):
        lapack.getri(np.eye(2), [1.0, 2.0])
    assert lapack.getri(np.eye(0), []).inv.shape == (0, 0)


def test_masked_arrays_are_refused():
    with pytest.raises(TypeError, match="gesv: a: a masked array's mask would be ignored"):
        lapack.gesv(np.ma.masked_equal(A, 0), B)
