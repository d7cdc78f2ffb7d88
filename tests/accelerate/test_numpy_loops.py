"""numpy.linalg with the switch on, beside itself with the switch off."""

import warnings

import numpy as np
import pytest
from numpy.linalg import eigh as eigh_imported_earlier

import lapackwrap

la = np.linalg
DTYPES = ["float32", "float64", "complex64", "complex128"]


def draw(rng, shape, dtype="float64"):
    a = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    return (a if np.dtype(dtype).kind == "c" else a.real).astype(dtype)


def other_triangle_spoiled(a, upper):
    definite = a @ a.mT.conj() + np.eye(a.shape[-1], dtype=a.dtype)
    return np.triu(definite) if upper else np.tril(definite)


# By name in the report. The vectors of those in SIGNLESS are compared by magnitude.
SQUARE = {
    "cholesky": lambda a: [la.cholesky(other_triangle_spoiled(a, u), upper=u) for u in (0, 1)],
    "inv": lambda a: [la.inv(a), la.matrix_power(a, -1)],
    "solve": lambda a: [la.solve(a, a.mT[..., :2]), la.solve(a, np.arange(a.shape[-1]))],
    "det": lambda a: [la.det(a)],
    "slogdet": la.slogdet,
    "eigh": lambda a: [*eigh_imported_earlier(a), *la.eigh(a, "U")],
    "eigvalsh": lambda a: [la.eigvalsh(a), la.eigvalsh(a, "U")],
}
OBLONG = {
    "svd": lambda a: [*la.svd(a), *la.svd(a, full_matrices=False), la.pinv(a)],
    "svdvals": lambda a: [la.svdvals(a), la.cond(a), la.matrix_rank(a)],
    "qr": lambda a: [*la.qr(a), *la.qr(a, "complete"), *la.qr(a, "raw"), la.qr(a, "r")],
}
SIGNLESS = {"eigh", "svd"}
LAYOUTS = {
    "one": lambda a: a[0, 0],
    "stack": lambda a: a,
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::2, ::-1],
    "broadcast": lambda a: np.broadcast_to(a[0, 0], a.shape),
}


def assert_alike(ours, theirs, is_signless=False):
    for got, expected in zip(ours, theirs, strict=True):
        assert type(got) is type(expected)
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        assert got.strides == expected.strides
        if is_signless:
            got, expected = abs(got), abs(expected)
        # Single precision is rounded from double, but NumPy may then go on in single.
        tolerance = 2e-6 if got.dtype.char in "fF" else 1e-10
        scale = abs(expected).max(initial=0)
        np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale)


def outcomes(acceleration):
    return {(row.function.split(".")[-1], row.reason) for row in acceleration.report()}


@pytest.mark.sampled
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", SQUARE | OBLONG)
def test_results_are_numpys(name, dtype, layout, rng):
    # One more row or column leaves the last vector of a full SVD unique.
    for shape in [(1, 1), (5, 5)] + ([(4, 3), (3, 4)] if name in OBLONG else []):
        a = LAYOUTS[layout](draw(rng, (2, 40, *shape), dtype))
        expected = (SQUARE | OBLONG)[name](a)
        with lapackwrap.accelerate("numpy", force=layout == "one") as acceleration:
            assert_alike((SQUARE | OBLONG)[name](a), expected, name in SIGNLESS)
        assert outcomes(acceleration) - {("qr (forms Q)", "")} == {(name, "")}


def behaviour(function, *operands):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*operands)
        except la.LinAlgError as error:
            result = repr(error), type(error)
    return result, [str(warning.message) for warning in caught]


TROUBLES = {
    "singular": [[1, 2, 3], [2, 4, 6], [3, 6, 9]],
    "singular but for rounding": [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]],
    "indefinite": np.diag([1, -1, 1]),
    "nan": np.diag([1, np.nan, 1]),
    "inf": np.diag([1, 1, np.inf]),
    "huge": 1e200 * np.eye(3),
}


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("name", ["inv", "det", "slogdet", "cholesky", "eigvalsh", "qr"])
def test_a_troubled_matrix_fares_as_in_numpy(name, trouble, rng):
    a = draw(rng, (100, 3, 3))
    a = a @ a.mT + np.eye(3)
    a[[0, 7, 8, 99]] = TROUBLES[trouble]
    function = (lambda a: la.qr(a, "r")) if name == "qr" else getattr(la, name)
    expected, expected_warnings = behaviour(function, a)
    with lapackwrap.accelerate("numpy"):
        got, got_warnings = behaviour(function, a)
    assert got_warnings == expected_warnings
    if type(expected) is tuple:
        assert got == expected
    else:
        noise = 1e-12 if name in ("eigvalsh", "qr") else 0
        np.testing.assert_allclose(got, expected, rtol=1e-9, atol=noise)


def test_nan_stops_the_svd_as_in_numpy():
    with lapackwrap.accelerate("numpy"):
        with pytest.raises(la.LinAlgError, match=r"^SVD did not converge$"):
            la.svd(np.diag([1, np.nan]))


def test_pinv_inverts_no_noise_that_numpy_would_cut_off(rng):
    a = 1.0 * rng.integers(1, 5, (300, 400, 1)) @ rng.integers(1, 5, (300, 1, 4))
    is_sound = abs(la.pinv(a)).max((1, 2)) < 1
    with lapackwrap.accelerate("numpy") as acceleration:
        assert abs(la.pinv(a)[is_sound]).max() < 1
    assert "no gain" not in str(acceleration.report())


def test_single_precision_is_computed_in_double():
    hilbert = (1 / (np.arange(1, 7) + np.arange(6)[:, None])).astype("float32")
    with lapackwrap.accelerate("numpy"):
        np.testing.assert_allclose(la.inv(hilbert), la.inv(hilbert.astype(float)), rtol=1e-7)


def test_what_is_left_keeps_its_bits_and_has_a_reason(rng):
    large, small = draw(rng, (70, 70)), draw(rng, (4, 4))
    expected = la.inv(large), la.eigvals(small)
    with lapackwrap.accelerate("numpy") as acceleration:
        np.testing.assert_equal((la.inv(large), la.eigvals(small)), expected)
        with lapackwrap.accelerate("numpy", force=True):
            assert_alike([la.inv(large)], expected[:1])
    assert acceleration.report() == [
        ("numpy.linalg.eigvals", (4, 4), 0, 1, "eigenvalues would change order"),
        ("numpy.linalg.inv", (70, 70), 1, 1, "no gain at this size"),
    ]
