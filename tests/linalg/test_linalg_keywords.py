"""The common keywords, other libraries' arrays, memory and pickling, through every function."""

import importlib
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lapackwrap
from allocations import peak_bytes
from lapackwrap import linalg
from linalg_calls import ARITHMETIC_CASES, CASES, as_tuple, assert_same, operands

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)


def test_every_function_has_a_case():
    names = {case.id.partition("-")[0] for case in CASES + ARITHMETIC_CASES}
    assert names >= set(linalg.__all__) - {"LinAlgError"}


@every_case
def test_a_stack_is_its_matrices(rng, case):
    stacks = operands(case, rng, (2, 3), "complex128")
    results = as_tuple(case.call(*stacks, threads=1))
    one = as_tuple(case.call(*(x if x.ndim == 1 else x[1, 2] for x in stacks)))
    for result, expected in zip(results, one, strict=True):
        if np.size(expected):
            assert_same(result[1, 2] if np.ndim(result) else result, expected)
    assert_same(pickle.loads(pickle.dumps(case.call(*stacks))), results)


@every_case
def test_out(rng, case):
    arrays = operands(case, rng, (3,))
    expected = as_tuple(case.call(*arrays))
    out = [np.zeros((*np.shape(x), 2), x.dtype)[..., 0] for x in expected]
    info = [] if case.id.startswith("matmul") else [np.full(3, 7, np.int32)]
    results = as_tuple(case.call(*arrays, out=(*out, *info), errors="nan"))
    assert all(result is given for result, given in zip(results, out, strict=True))
    assert_same(results, expected)
    assert_array_equal(info, 0)


@every_case
def test_bad_keywords_are_refused_and_change_nothing(rng, case):
    arrays = operands(case, rng, (3,))
    out = [np.zeros_like(x) for x in as_tuple(case.call(*arrays))]
    last = out[-1]
    for wrong, error in [
        (np.zeros((*last.shape, 2), last.dtype), ValueError),
        (last > 0, TypeError),
    ]:
        with pytest.raises(error, match="out"):
            case.call(*arrays, out=(*out[:-1], wrong))
    assert not any(x.any() for x in out)
    with pytest.raises(ValueError, match="out has 7 entries"):
        case.call(*arrays, out=(None,) * 7)
    with pytest.raises(TypeError, match="unexpected keyword argument 'thread'"):
        case.call(*arrays, thread=1)
    with pytest.raises(ValueError, match="errors must be"):
        case.call(*arrays, errors="ignore")
    with pytest.raises(ValueError, match="copy=False"):
        case.call(*(x.tolist() for x in arrays), copy=False)
    with pytest.raises(TypeError, match="mask"):
        case.call(np.ma.array(arrays[0]), *arrays[1:])


class BareDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.mark.parametrize("convert", [BareDLPack, memoryview, np.ndarray.tolist])
def test_operands_without_arithmetic(rng, convert):
    for case in CASES:
        arrays = operands(case, rng, (3,))
        assert_same(case.call(*map(convert, arrays)), case.call(*arrays))
    integers = np.arange(4).reshape(2, 2)
    assert_same(linalg.matmul(convert(integers), convert(integers)), integers @ integers)
    ranks = [linalg.matrix_rank(convert(vector)) for vector in (np.zeros(2), np.arange(2.0))]
    assert repr(ranks) == "[0, 1]"


def test_a_composed_routine_goes_to_out_by_chunks_even_in_place(rng):
    a = rng.standard_normal((10_001, 3, 3))
    expected, out = linalg.pinv(a), np.empty_like(a)
    for target in (out, a):
        assert linalg.pinv(a, out=target) is target
        assert_array_equal(target, expected)


def test_in_place_with_a_failure():
    a = np.stack([2 * np.eye(2), np.zeros((2, 2))])
    with pytest.raises(lapackwrap.LinAlgError, match=r"at \[1\]"):
        linalg.inv(a, out=a)
    assert_array_equal(a, [np.eye(2) / 2, np.full((2, 2), np.nan)])


@pytest.mark.parametrize("name", ["eigh", "pinv", "lu_factor", "hessenberg", "cond", "svdvals"])
def test_explain_and_path(name):
    a = np.full((100, 3, 3), np.nan)
    assert lapackwrap.explain(f"linalg.{name}", a, path="vendor").path == "vendor"
    assert lapackwrap.explain(getattr(linalg, name), a.astype(">f8")).copies == ("a",)


@every_case
@pytest.mark.parametrize("library", ["torch", "jax.numpy"])
def test_results_are_in_the_callers_library(rng, case, library):
    xp = pytest.importorskip(library)
    array_type = xp.Tensor if library == "torch" else importlib.import_module("jax").Array
    host = (
        {"device": importlib.import_module("jax").devices("cpu")[0]} if library != "torch" else {}
    )
    arrays = operands(case, rng, (3,), "complex64")
    results = case.call(*(xp.asarray(x, **host) for x in arrays))
    assert all(isinstance(result, array_type) for result in as_tuple(results))
    assert_same(results, case.call(*arrays))


@every_case
@pytest.mark.parametrize("flaw", ["none", "zeros", "integers", "mixed types", "shape"])
@pytest.mark.parametrize("errors", ["raise", "nan"])
@pytest.mark.filterwarnings("ignore:Diagonal number")
def test_plain_ndarrays_are_treated_as_any_others(rng, case, flaw, errors):
    """They reach the core without views, which a subclass does not."""
    first, *others = operands(case, rng, (3,))
    first = {
        "zeros": first * np.array([1, 0, 1])[:, None, None] if first.ndim == 3 else first,
        "integers": first.astype(int),
        "mixed types": first.astype("float32"),
        "shape": first[..., 1:],
    }.get(flaw, first)

    def outcome(cls):
        try:
            results = case.call(*(x.view(cls) for x in (first, *others)), errors=errors)
        except (TypeError, ValueError) as error:
            return repr(error), getattr(error, "info", None)
        arrays = map(np.asarray, as_tuple(results))
        return [(x.dtype, x.shape, x) for x in arrays]

    np.testing.assert_equal(outcome(np.ndarray), outcome(type("Subclass", (np.ndarray,), {})))


def test_an_error_of_the_array_library_names_the_function():
    torch = pytest.importorskip("torch")
    with pytest.raises(MemoryError, match=r"^eigvalsh: "):
        linalg.eigvalsh(torch.ones(1).expand(10**7, 10**7), errors="nan")


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if "schur" not in case.id and case.operands != "vv"],
    ids=lambda case: case.id,
)
@pytest.mark.parametrize("threads", [1, 2])
def test_chunks_change_nothing(rng, case, threads):
    """A long batch of two axes, along one of which the matrix may be shared."""
    arrays = operands(case, rng, (2, 7))
    if len(arrays) > 1 and arrays[0].ndim > 2:
        arrays[0] = arrays[0][:1]
    repeats = np.arange(3001) % 7
    expected = [x[:, repeats] for x in as_tuple(case.call(*arrays))]
    long = [x[:, repeats] if x.ndim > 1 else x for x in arrays]
    assert_same(as_tuple(case.call(*long, threads=threads)), tuple(expected))


def test_failures_in_chunks_have_their_place_in_the_batch():
    a = np.tile(np.eye(2), (2, 10_000, 1, 1))
    a[1, 3] = a[0, -1] = np.nan
    with pytest.raises(lapackwrap.LinAlgError) as caught:
        linalg.pinv(a)
    assert_array_equal(caught.value.info, -np.isnan(a[..., 0, 0]).astype(int))


def keeps_whole_temporaries(case):
    return case.id.startswith(("schur-function", "lu-")) or "pivoting" in case.id


@pytest.mark.parametrize(
    "case", [case for case in CASES if not keeps_whole_temporaries(case)], ids=lambda case: case.id
)
def test_a_read_only_memory_map_is_not_loaded(rng, tmp_path, case):
    count = 10_000
    arrays = operands(case, rng, (count,), "complex128" if "complex" in case.id else "float64")
    for i, array in enumerate(arrays):
        np.save(tmp_path / f"{i}.npy", array)
    maps = [np.load(tmp_path / f"{i}.npy", mmap_mode="r") for i in range(len(arrays))]
    expected = case.call(*arrays)
    peak = peak_bytes(lambda: case.call(*maps))
    results = case.call(*maps)
    assert_same(results, expected)
    # The matrices have 128 bytes or more each.
    assert peak - sum(result.nbytes for result in as_tuple(results)) < 16 * count
