"""The functions of numpy.linalg that are array arithmetic, alone or around our routines."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lapackwrap
from lapackwrap import linalg
from lapackwrap.linalg._arithmetic import chains
from linalg_calls import ARITHMETIC_CASES, assert_same, operands, random

every_case = pytest.mark.parametrize("case", ARITHMETIC_CASES, ids=lambda case: case.id)


# JAX compiles each operation for each shape.
SLOW_JAX = pytest.param("jax", marks=pytest.mark.wide)
CUPY = pytest.param("cupy", marks=pytest.mark.gpu)


@pytest.fixture(params=["numpy", "torch", "dask", SLOW_JAX, CUPY])
def library(request):
    """Makes an array of the library, and reads one back after checking that it is such."""
    name = {"jax": "jax.numpy", "dask": "dask.array"}.get(request.param, request.param)
    xp = pytest.importorskip(name)
    kind = type(xp.asarray(np.ones(1)))

    def get(x):
        assert isinstance(x, kind) or (xp is np and np.isscalar(x))
        if request.param == "dask":
            values = x.compute(scheduler="sync")
            assert (x.shape, x.dtype) == (values.shape, values.dtype)
            return values
        return x.get() if request.param == "cupy" else np.asarray(x)

    if request.param == "dask":
        yield (lambda x: xp.from_array(x, chunks={0: 2} if x.ndim > 1 else -1)), get
    elif request.param == "jax":
        with pytest.importorskip("jax").enable_x64(True):
            yield xp.asarray, get
    else:
        yield xp.asarray, get


def numpys(case, arrays):
    """NumPy's result, matrix by matrix where it takes no batch."""
    name = case.id.partition("-")[0]
    if name == "multi_dot":
        return np.stack(
            [np.linalg.multi_dot([x[i] for x in arrays[:3]] + arrays[3:]) for i in range(3)]
        )
    if name == "outer":
        return np.einsum("...i,...j", *arrays)
    if name == "tensorinv":
        return np.stack([np.linalg.tensorinv(a, 1) for a in arrays[0]])
    if name == "tensorsolve":
        return np.stack([np.linalg.tensorsolve(a, b[:, 0]) for a, b in zip(*arrays, strict=True)])
    return getattr(np.linalg, name)(*arrays, **case.options)


@every_case
@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.sampled
def test_results_are_numpys_in_the_callers_library(rng, library, case, dtype):
    put, get = library
    arrays = operands(case, rng, (3,), dtype)
    given = [put(x) for x in arrays]
    if case.id.startswith("norm-t-ord=2") and hasattr(given[0], "rechunk"):
        given[0] = given[0].rechunk(-1)  # the first axis is one of the matrix's
    assert_same(case.call(*given), numpys(case, arrays), get)


@every_case
def test_keywords(rng, case):
    arrays = operands(case, rng, (3,))
    expected = case.call(*arrays)
    assert_same(expected, numpys(case, arrays))
    out = np.zeros_like(expected)
    for wrong, error, words in [
        ({"out": (out, np.zeros(3, np.int32))}, ValueError, "has no info"),
        ({"out": out > 0}, TypeError, "out is bool"),
        ({"out": out[..., None]}, ValueError, "out has shape"),
        ({"out": out, "thread": 1}, TypeError, "unexpected keyword argument 'thread'"),
        ({"out": out, "errors": "ignore"}, ValueError, "errors must be"),
    ]:
        with pytest.raises(error, match=words):
            case.call(*arrays, **wrong)
    assert not out.any()
    assert case.call(*arrays, out=out, threads=1, errors="nan", copy=False) is out
    assert_same(out, expected)
    with pytest.raises(TypeError, match="mask"):
        case.call(np.ma.array(arrays[0]), *arrays[1:])
    if case.id != "tensorsolve":
        assert_same(case.call(*map(memoryview, arrays)), expected)
        assert_same(case.call(*(x.tolist() for x in arrays)), expected)
        with pytest.raises(ValueError, match="copy=False"):
            case.call(*(x.tolist() for x in arrays), copy=False)


def outcome(function, *args, **options):
    """The type, shape and values of the result, or whether the error is a TypeError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = function(*args, **options)
    except (TypeError, ValueError, IndexError) as error:
        return isinstance(error, TypeError)
    return type(result), np.shape(result), np.asarray(result).dtype, np.ravel(result).tolist()


CALLS = {
    "cross": lambda f, a: f(a, a[::-1]),
    "diagonal": lambda f, a: f(a),
    "matrix_norm": lambda f, a: f(a, ord=1),
    "matrix_power": lambda f, a: np.stack([f(a, 0), f(a, 3)]),
    "matrix_transpose": lambda f, a: f(a),
    "norm": lambda f, a: f(a),
    "outer": lambda f, a: f(a.ravel(), a.ravel()),
    "tensordot": lambda f, a: f(a, a, axes=1),
    "trace": lambda f, a: f(a),
    "vecdot": lambda f, a: f(a, a),
    "vector_norm": lambda f, a: f(a, axis=-1, keepdims=True),
}


@pytest.mark.parametrize("name", CALLS)
def test_types_and_shapes_are_numpys(name):
    full = np.diag([0, 3, 4])
    arrays = [full.astype(dtype) for dtype in ["?", "i1", "u8", "e", "f", ">f8", "g", "F", "D"]]
    arrays += [np.zeros(shape) for shape in [(), (3,), (2, 3), (0, 3, 3), (2, 0, 0)]]
    for a in arrays:
        ours, theirs = (outcome(CALLS[name], getattr(m, name), a) for m in (linalg, np.linalg))
        if np.lib.NumpyVersion(np.__version__) >= "2.3.0" or a.size:  # which defines empty norms
            assert ours == theirs, (a.dtype, a.shape)


@pytest.mark.parametrize(
    ("dtype", "power"), [("f", 70), ("f", -80), ("d", 600), ("d", -600), ("F", 70), ("e", 10)]
)
@pytest.mark.filterwarnings("ignore:divide by zero:RuntimeWarning:dask")
def test_a_norm_in_range_is_right_though_its_powers_are_not(library, dtype, power):
    put, get = library
    one = np.array([[1, 2], [2, 4j if dtype == "F" else -4]])
    scales = np.array([2.0**power, 1, 0, 2.0**power])
    a, rtol = (scales[:, None, None] * one).astype(dtype), 8 * np.finfo(dtype).eps
    assert_allclose(get(linalg.norm(put(a), axis=(-2, -1))), 5 * scales, rtol)
    assert_allclose(get(linalg.norm(put(a[0]))), 5 * scales[0], rtol)
    for p, right in [(2, 5), (3, 81 ** (1 / 3)), (-2, 0.8), (2000, 4)]:
        norms = get(linalg.vector_norm(put(a.reshape(4, 4)), ord=p, axis=-1))
        assert norms.dtype == a.real.dtype
        assert_allclose(norms, right * scales, rtol)


@pytest.mark.parametrize("dtype", ["f", "d", "g", "D"])
@pytest.mark.parametrize("p", [2, 3])
@pytest.mark.filterwarnings("error")
def test_norms_at_the_ends_of_the_range(dtype, p):
    limits = np.finfo(dtype)
    ends = np.array([limits.max, limits.smallest_subnormal, np.inf, np.nan], limits.dtype)
    x = np.stack([ends, np.zeros_like(ends)], -1).astype(dtype)
    assert_array_equal(linalg.norm(x, p, -1), ends)
    assert_array_equal([linalg.norm(row, p) for row in x], ends)


@pytest.mark.parametrize("dtype", ["f", "D"])
@pytest.mark.parametrize("p", [-1, -0.99])
@pytest.mark.filterwarnings("error")
def test_norms_whose_reciprocals_overflow(dtype, p):
    tiny = np.finfo(dtype).tiny
    x = np.array([[tiny / 2**12, 1], [3, 3]], dtype)
    right = [tiny / 2**12, 3 * 2 ** (1 / p)]
    assert_allclose(linalg.norm(x, p, -1), right, 8 * np.finfo(dtype).eps)
    assert_allclose([linalg.norm(row, p) for row in x], right, 8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_derivative_of_a_harmonic_norm_at_any_scale(scale):
    torch = pytest.importorskip("torch")
    x = torch.tensor([scale, 3 * scale], dtype=torch.float64, requires_grad=True)
    linalg.norm(x, -1).backward()
    assert_allclose(x.grad, [9 / 16, 1 / 16], 1e-14)


def test_a_zeroth_power_has_a_derivative_of_zero():
    torch = pytest.importorskip("torch")
    a = torch.tensor([[1, np.nan], [np.inf, 4]], requires_grad=True)
    power = linalg.matrix_power(a, 0)
    power.sum().backward()
    assert_array_equal(power.detach(), np.eye(2))
    assert_array_equal(a.grad, np.zeros((2, 2)))


def test_long_rows_are_summed_as_accurately_as_by_numpy():
    x = np.full((2, 2**20), 0.1, np.float32)
    assert_allclose(linalg.norm(x, axis=1), 102.4, 1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("p", [2, 3])
def test_scaling_leaves_the_derivatives_of_a_norm_alone(scale, p):
    torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
    x = np.array([3.0, 0, -4])
    right = np.sign(x) * (abs(x) / np.linalg.norm(x, p)) ** (p - 1)
    assert_allclose(torch.func.grad(lambda v: linalg.norm(v, p))(torch.tensor(scale * x)), right)
    with jax.enable_x64(True):
        assert_allclose(jax.jit(jax.grad(lambda v: linalg.norm(v, p)))(scale * x), right)
    if (scale, p) == (1, 2):
        hessian = torch.autograd.functional.hessian(linalg.norm, torch.tensor(x))
        assert_allclose(hessian, (np.eye(3) - np.outer(right, right)) / 5, atol=1e-15)


def test_lists_and_ndarrays_join_the_other_operand(library):
    put, get = library
    x = put(np.array([[1.0, 0, 0]]))
    assert_array_equal(get(linalg.cross([0, 1, 0], x)), [[0, 0, -1]])
    assert_array_equal(get(linalg.vecdot(x, np.arange(2, 5))), [2])
    with pytest.raises(ValueError, match="vecdot"):
        linalg.vecdot(x, [1.0])


def test_libraries_are_not_mixed():
    torch, jnp = pytest.importorskip("torch"), pytest.importorskip("jax.numpy")
    with pytest.raises(TypeError, match="cross: the arrays belong to different libraries"):
        linalg.cross(torch.ones(3), jnp.ones(3))


def test_dask_arrays_stay_lazy_and_vectors_may_span_chunks(rng):
    dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")
    with dask.config.set(scheduler=lambda *args, **options: pytest.fail("an array was computed")):
        for case in ARITHMETIC_CASES:
            assert isinstance(case.call(*map(da.from_array, operands(case, rng, (3,)))), da.Array)
    x = da.full((6, 6), 1e200, chunks=2)
    assert_allclose(linalg.norm(x).compute(scheduler="sync"), 6e200)
    with pytest.raises(TypeError, match="arrays in memory"):
        linalg.norm(x, out=np.empty(()))


def test_powers_are_exact_for_integers_and_fail_by_matrix():
    fibonacci = np.array([[1, 1], [1, 0]])
    assert linalg.matrix_power(fibonacci, 90)[0, 1] == 2880067194370816120
    a = [fibonacci, np.ones((2, 2))]
    with pytest.raises(lapackwrap.LinAlgError, match=r"Singular matrix .* at \[1\]"):
        linalg.matrix_power(a, -2)
    powers = linalg.matrix_power(a, -2, errors="nan")
    assert_array_equal(powers, [[[1, -1], [-1, 2]], np.full((2, 2), np.nan)])
    assert lapackwrap.explain("matrix_power", a, 2, path="vendor").path == "vendor"


@pytest.mark.parametrize(
    ("shapes", "first"),
    [
        ([(9, 1), (1, 9), (9, 1)], [(1, 9), (9, 1)]),
        ([(1, 9), (9, 1), (1, 9)], [(1, 9), (9, 1)]),
        ([(50, 4, 4), (4, 4), (4, 4)], [(4, 4), (4, 4)]),
        ([(4, 4), (4, 4), (50, 4, 4)], [(4, 4), (4, 4)]),
    ],
)
def test_a_chain_starts_with_its_cheapest_product(rng, monkeypatch, shapes, first):
    seen = []
    monkeypatch.setattr(chains, "matmul", lambda a, b: seen.append([a.shape, b.shape]) or a @ b)
    a, b, c = (rng.standard_normal(shape) for shape in shapes)
    assert_same(linalg.multi_dot([a, b, c]), a @ b @ c)
    assert seen[0] == first


def test_batches_of_tensors(rng):
    a, b = random(rng, (5, 1, 6, 2, 3), complex), random(rng, (1, 4, 2, 3), complex)
    x = linalg.tensorsolve(a, b, axes=[2], batch_ndim=2)
    assert_same(x[3, 2], np.linalg.tensorsolve(a[3, 0], b[0, 2], axes=[0]))
    assert_same(linalg.tensorinv(a, 1, batch_ndim=2)[3, 0], np.linalg.tensorinv(a[3, 0], 1))
    with pytest.raises(ValueError, match="an axis of the batch"):
        linalg.tensorsolve(a, b, axes=[-4], batch_ndim=2)
    with pytest.raises(ValueError, match="batch_ndim must be from 0 to 5"):
        linalg.tensorinv(a, batch_ndim=-1)
    with pytest.raises(ValueError, match="has 6 rows"):
        linalg.tensorsolve(a, b[..., :2], axes=[2], batch_ndim=2)
