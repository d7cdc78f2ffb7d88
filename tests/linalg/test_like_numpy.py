"""Behaviour that numpy.linalg has and its own tests leave out, and our additions to it."""

import inspect
import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lapackwrap
from lapackwrap import linalg
from linalg_calls import CASES, adjoint, as_tuple, assert_same, random

NAMES = sorted(set(np.linalg.__all__) - {"LinAlgError"})
WITH_ROUTINES = sorted({case.id.partition("-")[0] for case in CASES}.intersection(NAMES))
BINARY = ("lstsq", "matmul", "solve")
DTYPES = ["float32", "float64", "complex64", "complex128"]


def outcome(function, *args, **options):
    """The shapes and types of the results, or the kind of error."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = function(*args, **options)
    except np.linalg.LinAlgError:
        return np.linalg.LinAlgError
    except (TypeError, ValueError) as error:
        return type(error)
    described = [(type(x), np.shape(x), np.asarray(x).dtype) for x in as_tuple(results)]
    return getattr(results, "_fields", None), described


def as_called(parameter):
    """No caller sees the name of a positional-only one, and NumPy's versions differ in those."""
    name = None if parameter.kind == parameter.POSITIONAL_ONLY else parameter.name
    return name, parameter.kind, repr(parameter.default)


@pytest.mark.parametrize("name", NAMES)
def test_signature_is_numpys(name):
    """Ours may add keywords, and `out` is among those of every function."""
    ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (linalg, np.linalg))
    shared = [p for p in ours.values() if p.name in theirs or p.kind < p.KEYWORD_ONLY]
    if name in ("eigh", "eigvalsh"):  # whose plain calls would pay for defaults by keyword only
        shared = shared[:-2]
    assert [as_called(p) for p in shared] == [
        as_called(p) for p in theirs.values() if p.name != "out"
    ]


@pytest.mark.parametrize("name", sorted(set(WITH_ROUTINES) - {"eig", "eigvals"}))
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "e", "f", ">f8", "g", "F", "D", "O", "U3"])
def test_types_are_numpys(name, dtype):
    args = [np.eye(3, dtype=int).astype(dtype)] * (2 if name in BINARY else 1)
    expected = outcome(getattr(np.linalg, name), *args)
    if isinstance(expected, type) and issubclass(expected, TypeError):
        expected = TypeError
    elif dtype in ("O", "U3") and name != "matmul":
        expected = TypeError  # NumPy's fate for these varies by function and version
    result = outcome(getattr(linalg, name), *args)
    assert result == expected or (expected is TypeError and issubclass(result, TypeError))


@pytest.mark.parametrize("name", sorted(set(WITH_ROUTINES) - {*BINARY, "matrix_rank"}))
@pytest.mark.parametrize(
    "shape",
    [(), (3,), (2, 3), (0, 0), (3, 0), (0, 2, 2), (2, 0, 0), (2, 1, 3, 3), (1,) * 9 + (2, 2)],
)
def test_shapes_are_numpys(name, shape):
    a = np.zeros(shape, complex) + (np.eye(*shape[-2:]) if len(shape) > 1 else 1)
    assert outcome(getattr(linalg, name), a) == outcome(getattr(np.linalg, name), a)


@pytest.mark.parametrize("name", ["solve", "matmul"])
@pytest.mark.parametrize("a_shape", [(), (3,), (3, 3), (2, 3), (2, 3, 3), (0, 3, 3), (0, 0)])
@pytest.mark.parametrize("b_shape", [(), (3,), (2,), (0,), (3, 2), (3, 0), (2, 3), (4, 1, 3, 2)])
def test_broadcasting_is_numpys(rng, name, a_shape, b_shape):
    a, b = rng.standard_normal(a_shape), rng.standard_normal(b_shape)
    ours, theirs = getattr(linalg, name), getattr(np.linalg, name)
    assert outcome(ours, a, b) == outcome(theirs, a, b)
    if not isinstance(outcome(theirs, a, b), type):
        assert_allclose(ours(a, b), theirs(a, b), rtol=1e-9, atol=1e-12)


def test_integer_matmul_is_exact_and_keeps_subclasses():
    a = np.array([[2**31 + 1, 1]])
    assert linalg.matmul(a, a.T).item() == (2**31 + 1) ** 2 + 1

    class Tagged(np.ndarray):
        pass

    for dtype in (int, float):
        plain = np.eye(2, dtype=dtype)
        assert type(linalg.matmul(plain, plain.view(Tagged))) is Tagged
        assert type(linalg.matmul(plain.view(Tagged), plain.tolist())) is Tagged


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("hermitian", [False, True])
def test_pinv_and_rank_of_deficient_matrices(rng, dtype, hermitian):
    half = np.round(4 * random(rng, (20, 5, 2), dtype))
    a = half @ adjoint(half)
    wide = a.astype(np.result_type(dtype, float))
    assert_array_equal(linalg.matrix_rank(a, hermitian=hermitian), np.linalg.matrix_rank(wide))
    expected = np.linalg.pinv(wide, 1e-10)
    for options in ({}, {"rtol": None}):
        error = abs(linalg.pinv(a, hermitian=hermitian, **options) - expected)
        assert error.max() < 1000 * np.finfo(dtype).eps * abs(expected).max()


def test_tolerances_broadcast_against_the_batch():
    a, cutoffs = np.diag([8.0, 4, 2, 1]), [[0.1], [0.3], [0.6]]
    assert_array_equal(linalg.matrix_rank(a, rtol=cutoffs), [[4], [2], [1]])
    assert_array_equal(linalg.matrix_rank(a, tol=[1, 4]), [3, 1])
    assert_allclose(linalg.pinv([a] * 3, [0.1, 0.3, 0.6]), np.linalg.pinv([a] * 3, [0.1, 0.3, 0.6]))


@pytest.mark.parametrize("p", [None, 2, -2, 1, -1, np.inf, -np.inf, "fro", "nuc"])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_cond_does_not_depend_on_scale(rng, p, scale):
    a = random(rng, (5, 3, 3), complex)
    assert_allclose(linalg.cond(scale * a, p), np.linalg.cond(a, p), rtol=1e-10)


@pytest.mark.parametrize("p", [None, 1, np.inf, "fro", "nuc"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_cond_of_singular_and_nonfinite_matrices(p, dtype):
    a = np.array([np.diag(d) for d in ([1, 0], [1, np.inf], [1, np.nan], [0, 0])], dtype)
    assert_array_equal(linalg.cond(a, p), [np.inf, np.inf, np.nan, np.inf])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(6, 3), (3, 3), (3, 6)])
@pytest.mark.parametrize("nrhs", [(), (2,)])
def test_lstsq_of_a_stack_with_mixed_ranks(rng, dtype, shape, nrhs):
    a = random(rng, (3, *shape), dtype)
    a[1, 2:], a[2] = 0, 0
    b = random(rng, (3, shape[0], *nrhs) if nrhs else shape[:1], dtype)
    x, residuals, rank, s = linalg.lstsq(a, b, 1e-4)
    assert_array_equal(rank, [3, 2, 0])
    for i in range(3):
        column = b[i] if nrhs else b
        expected = np.linalg.lstsq(a[i], column, 1e-4)
        assert_same(linalg.lstsq(a[i], column, 1e-4), expected)
        squares = expected[1] if expected[1].size else np.full(nrhs or 1, np.nan, s.dtype)
        assert_same((x[i], residuals[i], rank[i], s[i]), (expected[0], squares, *expected[2:]))


@pytest.mark.parametrize("rcond", [None, -1, 0, 1e-17, 0.5, 1, 2])
def test_lstsq_reads_rcond_as_numpy_does(rcond):
    a = np.diag([1, 0.25, 3e-16, 5e-17])
    assert linalg.lstsq(a, np.ones(4), rcond)[2] == np.linalg.lstsq(a, np.ones(4), rcond)[2]


@pytest.mark.parametrize("name", ["svd", "pinv", "matrix_rank"])
def test_a_hermitian_matrix_must_be_square(name):
    for module in (np.linalg, linalg):
        with pytest.raises(np.linalg.LinAlgError, match="must be square"):
            getattr(module, name)(np.ones((2, 4, 3)), hermitian=True)


@pytest.mark.parametrize("name", ["det", "slogdet", "inv", "solve", "qr"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nonfinite_input_gives_nan(name, bad):
    a = np.stack([np.eye(2), np.full((2, 2), bad)])
    for result in as_tuple(getattr(linalg, name)(a, *[np.ones(2)] * (name == "solve"))):
        assert np.isfinite(result[0]).all()
        assert np.isnan(result[1]).all()


@pytest.mark.parametrize(
    "name", sorted(set(WITH_ROUTINES) - {"det", "slogdet", "inv", "solve", "qr", "matmul", "cond"})
)
def test_nonfinite_input_raises_unless_nan_is_asked_for(name):
    args = (np.stack([np.eye(2), np.full((2, 2), np.nan)]), *[np.ones(2)] * (name == "lstsq"))
    with pytest.raises(np.linalg.LinAlgError, match=r"1 of 2 matrices, at \[1\]") as caught:
        getattr(linalg, name)(*args)
    assert_array_equal(caught.value.info, [0, -1])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        first = as_tuple(getattr(linalg, name)(*args, errors="nan"))[0]
    assert np.isfinite(first[0]).all()
    assert first[1] == 0 if name == "matrix_rank" else np.isnan(first[1]).all()


def test_error_names_the_first_failures_and_pickles():
    a = np.tile(np.eye(2), (3, 4, 1, 1))
    a[1:, 1:] = 0
    a[0, 0] = np.nan
    with pytest.raises(lapackwrap.LinAlgError) as caught:
        linalg.inv(a)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == (
        "Singular matrix (inv: 6 of 12 matrices, at [1, 1], [1, 2], [1, 3], [2, 1], [2, 2], ...)"
    )
    assert_array_equal(error.info, [[-1, 0, 0, 0], [0, 1, 1, 1], [0, 1, 1, 1]])


def test_error_for_one_matrix_is_numpys():
    with pytest.raises(np.linalg.LinAlgError, match=r"^Singular matrix$"):
        linalg.solve(np.zeros((2, 2)), np.ones(2))
    with pytest.raises(np.linalg.LinAlgError, match=r"^Matrix is not positive definite$"):
        linalg.cholesky(-np.eye(2))
