"""The functions of a matrix, beside SciPy's: signatures, types and errors."""

import inspect

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

from lapackwrap import LinAlgError, lapack, linalg
from linalg_calls import assert_same, random

ARGUMENTS = {"expm": (), "logm": (), "sqrtm": (), "fractional_matrix_power": (0.3,), "polar": ()}
WITH_A_CUT = ["logm", "sqrtm", "fractional_matrix_power"]
MIXED = np.array([[[4.0, 1], [1, 3]], [[1, 2], [2, 1]]])  # the second is indefinite


def call(name, a, module=linalg, **options):
    return getattr(module, name)(a, *ARGUMENTS[name], **options)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_positional_parameters_are_scipys(name):
    ours = inspect.signature(getattr(linalg, name)).parameters.values()
    theirs = inspect.signature(getattr(scipy.linalg, name)).parameters
    assert [p.name for p in ours if p.kind == p.POSITIONAL_OR_KEYWORD][: len(theirs)] == [*theirs]


@pytest.mark.parametrize("name", ["expm", "sqrtm", "polar"])
@pytest.mark.parametrize("dtype", ["?", "i1", "i8", "e", "f", ">f8", "g", "F", "D"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_types_are_scipys(name, dtype):
    a = np.triu(np.ones((3, 3))).astype(dtype)
    given = a.astype("d") if dtype in (">f8", "g") else a  # which not all of SciPy's take
    assert_same(call(name, a), call(name, given, scipy.linalg))


@pytest.mark.parametrize("name", ARGUMENTS)
@pytest.mark.parametrize("n", [1, 6, 40])
@pytest.mark.parametrize("dtype", ["d", "D"])
def test_values_are_scipys(rng, name, n, dtype):
    a = random(rng, (n, n), dtype) / n**0.5
    assert_same(call(name, a), call(name, a, scipy.linalg))


@pytest.mark.parametrize("name", WITH_A_CUT)
@pytest.mark.parametrize("hermitian", [False, True])
def test_one_negative_eigenvalue_makes_the_batch_complex(name, hermitian):
    assert call(name, MIXED[:1], hermitian=hermitian).dtype == float
    expected = np.stack([call(name, a, scipy.linalg) for a in MIXED])
    assert_same(call(name, MIXED, hermitian=hermitian), expected)


@pytest.mark.parametrize("name", WITH_A_CUT)
@pytest.mark.parametrize("hermitian", [False, True])
def test_a_type_that_must_be_known_stays_real(name, hermitian):
    f = call(name, MIXED, hermitian=hermitian, errors="nan")
    assert f.dtype == float and np.isfinite(f[0]).all() and np.isnan(f[1]).all()
    with pytest.raises(LinAlgError, match=r"negative eigenvalue.*1 of 2 matrices, at \[1\]"):
        call(name, MIXED, hermitian=hermitian, out=np.empty_like(MIXED))
    lazy = call(name, pytest.importorskip("dask.array").from_array(MIXED), hermitian=hermitian)
    assert lazy.dtype == float
    with pytest.raises(LinAlgError, match="negative eigenvalue"):
        lazy.compute()


@pytest.mark.parametrize("name", ARGUMENTS)
def test_nan_is_reported_for_its_matrix(name):
    a = MIXED.copy()
    a[0, 1, 0] = np.nan
    with pytest.raises(LinAlgError, match="infs or NaNs") as caught:
        call(name, a)
    assert caught.value.info.tolist() == [-1, 0]


@pytest.mark.parametrize("name", ARGUMENTS)
@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)])
def test_empty_matrices_and_batches(name, shape):
    results = call(name, np.ones(shape))
    assert (results[0] if name == "polar" else results).shape == shape


def test_estimates_of_the_error():
    for function in (linalg.logm, linalg.sqrtm):
        f, estimate = function(MIXED, disp=False)
        assert_allclose(f, function(MIXED))
        assert estimate.shape == (2,) and (estimate < 1e-14).all()


@pytest.mark.parametrize(
    ("error", "message", "bad_call"),
    [
        (ValueError, "square", lambda: linalg.expm(np.ones((2, 3)))),
        (ValueError, "square", lambda: linalg.logm(np.ones((2, 3)))),
        (ValueError, "side", lambda: linalg.polar(MIXED, "R")),
        (ValueError, "side", lambda: lapack.polar(MIXED, side="right")),
        (ValueError, "square for a rotation", lambda: linalg.polar([[1, 2]], rotation=True)),
        (TypeError, "real for a rotation", lambda: linalg.polar([[1j]], rotation=True)),
        (ValueError, "t must be finite", lambda: lapack.powm(MIXED, np.inf)),
        (ValueError, "powm: t is NaN", lambda: lapack.powm(MIXED, np.nan)),
        (ValueError, "t must be finite", lambda: linalg.fractional_matrix_power(MIXED, np.inf)),
        (TypeError, "real number", lambda: linalg.fractional_matrix_power(MIXED, 1j)),
        (TypeError, "real number", lambda: linalg.fractional_matrix_power(MIXED, None)),
        (TypeError, "real number", lambda: lapack.powm(MIXED, None)),
        (TypeError, "real number", lambda: lapack.powm(MIXED, np.complex128(1j))),
    ],
)
def test_bad_calls(error, message, bad_call):
    with pytest.raises(error, match=message):
        bad_call()
