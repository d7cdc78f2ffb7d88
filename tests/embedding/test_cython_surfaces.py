"""lapackwrap.single, batched and core give what the Python routines give."""

import numpy as np
import probe_builder
import pytest

from lapackwrap import blas, lapack
from table import ROUTINES

BATCH = 3
SIZES = {"m": 5, "n": 4, "r": 2, "e": 3}
UPPER = ({"lower": False}, "LW_UPPER")
TRANS = ({"trans": "C"}, "LW_CONJ_TRANS")
UPDATE = {"alpha": 1.5 + 2j, "beta": -0.5 - 1j}

# The inputs, as shapes or as the routine whose first two results they are; the scalars; an option
# and the flag that means the same.
CASES = {
    "getrf": ("mn", {}, None),
    "getrs": ("getrf:nn nr", {}, TRANS),
    "gesv": ("nn nr", {}, ({"pivot": False}, "LW_NO_PIVOT")),
    "getri": ("getrf:nn", {}, None),
    "inv": ("nn", {}, None),
    "det": ("nn", {}, None),
    "slogdet": ("nn", {}, None),
    "potrf": ("nn", {}, UPPER),
    "potrs": ("nn nr", {}, UPPER),
    "posv": ("nn nr", {}, UPPER),
    "sytrf": ("nn", {}, UPPER),
    "sytrs": ("sytrf:nn nr", {}, UPPER),
    "sysv": ("nn nr", {}, UPPER),
    "pstrf": ("nn", {"tol": 7.0}, UPPER),
    "chud": ("nn change", {}, ({"downdate": True}, "LW_DOWNDATE")),
    "gecon": ("nn tolerances", {}, ({"norm": "I"}, "LW_TRANS")),
    "pocon": ("nn tolerances", {}, UPPER),
    "trtrs": ("nn nr", {}, ({"unit_diagonal": True}, "LW_UNIT_DIAGONAL")),
    "gtsv": ("e n e nr", {}, None),
    "gbsv": ("mn nr", {"kl": 3, "ku": 1}, None),
    "pbsv": ("band nr", {}, None),
    "geqrf": ("mn", {}, None),
    "gelqf": ("mn", {}, None),
    "geqp3": ("mn fixed", {}, None),
    "orgqr": ("geqrf:mn", {}, None),
    "orglq": ("gelqf:nm", {}, None),
    "ormqr": ("geqrf:mn mm", {}, ({"side": "R"}, "LW_RIGHT")),
    "ormlq": ("gelqf:nm mr", {}, TRANS),
    "qr": ("mn", {}, ({"REDUCED": True}, "LW_REDUCED")),
    "gels": ("mn mr", {}, None),
    "gelsd": ("mn mr", {"rcond": 0.9}, None),
    "syevd": ("nn", {}, UPPER),
    "sygvd": ("nn nn", {}, UPPER),
    "syevx": ("nn", {"il": 2, "iu": 3}, UPPER),
    "stevd": ("n e", {}, None),
    "sytrd": ("nn", {}, UPPER),
    "orgtr": ("nn e", {}, UPPER),
    "gehrd": ("nn", {"ilo": 2, "ihi": 4}, None),
    "orghr": ("nn e", {"ilo": 1, "ihi": 3}, None),
    "geev": ("nn", {}, None),
    "gees": ("nn", {}, ({"sort": "ouc"}, "LW_SORT_OUC")),
    "gesdd": ("mn", {}, ({"full_matrices": False}, "LW_REDUCED")),
    "gesvd": ("nm", {}, ({"full_matrices": False}, "LW_REDUCED")),
    "trsen": ("gees:nn fixed", {}, None),
    "lstsq": ("mn mr", {"rcond": 0.1}, None),
    "pinv": ("nn tolerances", {"tolerance": -1.0}, ({"HERMITIAN": True}, "LW_HERMITIAN")),
    "matrix_rank": ("mn tolerances", {"tolerance": -1.0}, ({"ABSOLUTE": True}, "LW_ABSOLUTE")),
    "cond": ("nn", {"norm": 6}, None),
    "hessenberg": ("nn", {}, None),
    "expm": ("nn", {}, None),
    "logm": ("nn", {}, ({"hermitian": True}, "LW_HERMITIAN")),
    "sqrtm": ("nn", {}, None),
    "powm": ("nn", {"t": -0.5}, None),
    "polar": ("mn", {}, ({"side": "L"}, "LW_LEFT")),
    "dot": ("n n", {}, ({"conj": True}, "LW_CONJ")),
    "gemv": ("nn n n", UPDATE, TRANS),
    "ger": ("m n mn", {"alpha": 2 - 1j}, ({"conj": True}, "LW_CONJ")),
    "gemm": ("mn nn mn", UPDATE, ({"trans_b": "T"}, "LW_TRANS_B")),
    "syrk": ("nn nn", UPDATE, ({"trans": "T"}, "LW_TRANS")),
    "herk": ("nn nn", {"alpha": 1.5, "beta": -0.5}, TRANS),
    "trsm": ("nn nr", {"alpha": 2 - 1j}, UPPER),
}
ROUTINES_AND_DTYPES = [
    (name, dtype)
    for name in CASES
    for dtype in probe_builder.TYPES
    if not (name == "stevd" and "complex" in dtype)
]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return probe_builder.build(tmp_path_factory.mktemp("probe"))


def make_inputs(words, batch, dtype, rng):
    for word in words.split():
        factorization, _, letters = word.rpartition(":")
        if word == "fixed":
            yield np.broadcast_to(np.int32([0, 0, 1, 0]), (*batch, 4))
            continue
        if word == "band":
            yield np.broadcast_to(np.array([[4, 5, 6, 7], [1, 2, 1, 0]], dtype), (*batch, 2, 4))
            continue
        if word == "change":  # small enough to be subtracted
            yield rng.uniform(-1, 1, (*batch, 4, 2)).astype(dtype)
            continue
        if word == "tolerances":
            yield np.full(batch, 0.5, np.finfo(dtype).dtype)
            continue
        shape = (*batch, *(SIZES[letter] for letter in letters))
        array = rng.uniform(-1, 1, shape) + 1j * rng.uniform(-1, 1, shape)
        if len(letters) == 2:
            diagonal = np.eye(*shape[-2:], dtype=bool)
            array[..., diagonal] = 6 + 3 * np.arange(diagonal.sum())
        array = (array if "complex" in dtype else array.real).astype(dtype)
        yield from getattr(lapack, factorization)(array)[:2] if factorization else [array]


def python_results(name, inputs, options):
    if hasattr(blas, name):
        return [getattr(blas, name)(*inputs, **options)]
    left = {"left": True} if name == "geev" else {}
    *results, info = ROUTINES[name].function(*inputs, **options, **left)
    assert not np.any(info)
    return results


def strided_like(array):
    """Reversed, with gaps, and holding no plausible answer."""
    doubled = np.full([2 * length for length in np.shape(array)], -77, array.dtype)
    return doubled[(*[slice(None, None, -2)] * array.ndim, ...)]


def read_only_strided(array):
    copy = strided_like(array)
    copy[...] = array
    copy.flags.writeable = False
    return copy


def test_the_cases_cover_every_dense_routine():
    dense = set(probe_builder.declarations("core")) - {"csrlsvqr", "dot_general"}
    assert dense == set(CASES)
    assert dense == set(probe_builder.declarations("single"))
    assert dense == set(probe_builder.declarations("batched"))


@pytest.mark.parametrize("surface", ["single", "batched", "core"])
@pytest.mark.parametrize(("name", "dtype"), ROUTINES_AND_DTYPES)
def test_agrees_with_python(probe, surface, name, dtype, rng):
    words, scalars, option = CASES[name]
    batch = () if surface == "single" else (BATCH,)
    inputs = [read_only_strided(array) for array in make_inputs(words, batch, dtype, rng)]
    if "complex" not in dtype:
        scalars = {key: value.real for key, value in scalars.items()}
    call = probe.call_core if surface == "core" else getattr(probe, f"{surface}_{dtype}")

    for options, flag in [({}, None), *([option] if option else [])]:
        expected = python_results(name, inputs, scalars | options)
        results = [strided_like(array) for array in expected]
        info = [np.full(batch, -77, np.int32)] if batch and not hasattr(blas, name) else []
        arguments = [*inputs, *scalars.values(), *results, *info]
        assert call(name, arguments, probe.constants()[flag] if flag else 0) == 0, (
            probe.last_error()
        )
        assert not np.any(info)
        for got, want in zip(results, expected, strict=True):
            # The same algorithms on the same numbers: only the order of sums may differ.
            tolerance = 30 * SIZES["m"] * np.finfo(dtype).eps * np.abs(want).max()
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance)


def test_single_returns_the_info(probe):
    c = np.empty((3, 3))
    assert probe.single_float64("potrf", [np.diag([1.0, 1, -1]), c], 0) == 3
    assert np.isnan(c[0, 0])
    nonfinite = probe.constants()["LW_NONFINITE"]
    assert probe.single_float64("potrf", [np.diag([1, np.inf, 1]), c], 0) == nonfinite == -1


@pytest.mark.parametrize("wants_info", [True, False])
def test_batched_tells_that_a_matrix_failed(probe, wants_info):
    a = np.array([4.0, np.nan, -1, 9]).reshape(4, 1, 1)
    info = np.empty(4, np.int32) if wants_info else None
    assert probe.batched_float64("potrf", [a, a, info], 0) > 0
    np.testing.assert_array_equal(a.ravel(), [2, np.nan, np.nan, 3])
    if wants_info:
        assert info.tolist() == [0, -1, 1, 0]


def test_batched_broadcasts_an_input(probe):
    b, x = np.arange(6.0).reshape(3, 2, 1), np.empty((3, 2, 1))
    assert probe.batched_float64("gesv", [2 * np.eye(2)[None], b, x, None], 0) == 0
    np.testing.assert_array_equal(x, b / 2)


def test_an_unwanted_result_is_none(probe):
    w = np.empty(2)
    assert probe.eigenvalues_without_the_gil(np.array([[2, 1j], [np.nan, 2]]), w) == 0
    np.testing.assert_allclose(w, [1, 3])
    x = np.empty((2, 1))
    assert probe.single_float64("gelsd", [np.eye(2), np.ones((2, 1)), -1, x, None, None], 0) == 0
    np.testing.assert_allclose(x, 1)


def test_empty_views_are_valid(probe):
    det = np.array(7.0)
    assert probe.single_float64("det", [np.empty((0, 0)), det], 0) == 0
    assert det == 1
    assert probe.batched_float64("inv", [np.empty((0, 2, 2)), np.empty((0, 2, 2)), None], 0) == 0


@pytest.mark.parametrize(
    ("b", "flags", "code", "message"),
    [
        (np.ones((3, 1)), 0, "LW_ERROR_SHAPE", "gesv: b has shape (3, 1)"),
        (None, 0, "LW_ERROR_ARGUMENT", "gesv: b is required"),
        (np.ones((2, 1)), 1 << 31, "LW_ERROR_ARGUMENT", "gesv: the flags 0x80000000"),
    ],
)
def test_a_bad_call_returns_its_code_and_changes_nothing(probe, b, flags, code, message):
    x = np.full((2, 1), 7.0)
    assert probe.single_float64("gesv", [np.eye(2), b, x], flags) == probe.constants()[code]
    assert probe.last_error().startswith(message)
    assert (x == 7).all()


def test_a_senseless_pair_of_types_is_an_error(probe):
    code = probe.with_mismatched_types(np.eye(2), np.empty(2, np.float32))
    assert code == probe.constants()["LW_ERROR_TYPE"]


def test_constructors_take_the_dtype_from_the_pointer(probe):
    names = probe.constants()
    assert probe.constructed() == [
        (names["LW_INT32"], names["LW_CPU"], []),
        (names["LW_FLOAT32"], names["LW_CPU"], [(5, 4)]),
        (names["LW_COMPLEX128"], names["LW_CPU"], [(2, 48), (3, 16)]),
        (names["LW_FLOAT64"], names["LW_CPU"], [(2, 8), (3, 32)]),
        (names["LW_FLOAT32"], names["LW_CUDA"], [(2, 48), (3, 16), (4, 4)]),
    ]
