"""`linalg` under JAX's transformations, and on sharded arrays."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import linalg_calls
from differentiable import (
    AT_REPEATED_VALUES,
    CASES,
    DTYPES,
    REPEATED,
    TRACEABLE,
    WITHOUT_DERIVATIVE,
    each,
    smooth,
)
from foreign import jax_device
from lapackwrap import LinAlgError, linalg
from linalg_calls import as_tuple, assert_same, operands

jax = pytest.importorskip("jax")

import jax.numpy as jnp  # noqa: E402
from jax.test_util import check_grads  # noqa: E402

SINGULAR = np.array([[[2.0, 0], [0, 4]], [[1, 1], [3, 3]]])
HANDLERS = Path(__file__).resolve().parents[2] / "src/lapackwrap/_integrations/traced"


@pytest.fixture(autouse=True)
def on_device_with_doubles(device):
    with jax.default_device(jax_device(device)), jax.enable_x64(True):
        yield


def check_derivatives(function, arrays, rng):
    """Forward mode against differences and reverse mode against that, of the function and of its
    gradient. Each is one compiled program, where `check_grads` would compile every operation."""

    def gradient(*x):
        loss = lambda *x: sum((abs(y + 1) ** 2).sum() for y in as_tuple(function(*x)))  # noqa: E731
        return jax.grad(loss, range(len(x)))(*x)

    def both(*x):
        return (*as_tuple(function(*x)), *gradient(*x))

    @jax.jit
    def evaluate(arrays, direction, weights):
        values, tangents = jax.jvp(both, arrays, direction)
        return values, tangents, jax.vjp(both, *arrays)[1](weights)

    def like(shaped):
        return tuple(linalg_calls.random(rng, x.shape, x.dtype) for x in shaped)

    def pairing(one, other):
        return sum(
            (np.asarray(x) * np.asarray(y)).sum().real for x, y in zip(one, other, strict=True)
        )

    arrays, step = tuple(map(np.asarray, arrays)), 1e-6
    direction, weights = like(arrays), like(jax.eval_shape(both, *arrays))
    _, tangents, cotangents = evaluate(arrays, direction, weights)
    ahead, behind = (
        evaluate(
            tuple(x + h * dx for x, dx in zip(arrays, direction, strict=True)), direction, weights
        )[0]
        for h in (step, -step)
    )
    for tangent, x, y in zip(tangents, ahead, behind, strict=True):
        differences = (np.asarray(x) - np.asarray(y)) / (2 * step)
        assert_allclose(
            tangent, differences, atol=1e-6 * (1 + abs(differences).max(initial=0)), equal_nan=False
        )
    assert_allclose(
        pairing(cotangents, direction), pairing(weights, tangents), 1e-9, equal_nan=False
    )


@pytest.mark.wide
@pytest.mark.parametrize(
    ("case", "dtype"), [pytest.param(x, DTYPES[i % 2], id=x.id) for i, x in enumerate(CASES)]
)
def test_first_and_second_derivatives_agree_with_differences(rng, case, dtype):
    check_derivatives(*smooth(case, rng, dtype, jnp.asarray), rng)


@pytest.mark.wide
@pytest.mark.parametrize("name", ["expm", "logm-hermitian", "rotation"])
def test_functions_of_a_matrix_are_smooth_at_repeated_values(rng, name):
    check_derivatives(AT_REPEATED_VALUES[name], (REPEATED,), rng)


@pytest.mark.wide
@pytest.mark.parametrize("name", ["inv", "svdvals"])
def test_jaxs_own_check_passes(rng, name):
    a = linalg_calls.random(rng, (2, 3, 3), "complex128") + 4 * np.eye(3)
    check_grads(getattr(linalg, name), (jnp.asarray(a),), order=2)


@pytest.mark.parametrize("name", ["cholesky", "eigvalsh", "det"])
def test_complex_gradients_follow_jaxs_convention(rng, name):
    (a,) = operands(linalg_calls.simple(name, "h"), rng, (2,), "complex128")
    ours, theirs = (
        jax.jit(
            jax.grad(lambda x, module=module: (getattr(module, name)(x) ** 2 * (1 + 2j)).real.sum())
        )(a)
        for module in (linalg, jnp.linalg)
    )
    assert_allclose(ours, theirs, atol=1e-12 * abs(theirs).max())


@pytest.mark.sampled
@each(TRACEABLE)
def test_jit_and_vmap_follow_the_plain_call(rng, case):
    arrays = operands(case, rng, (3, 2))
    axes = tuple(None if letter in "uv" else 1 for letter in case.operands)
    function = jax.vmap(case.call, axes, 1) if any(axes) else case.call
    assert_same(jax.jit(function)(*arrays), case.call(*arrays))


def test_a_loop_runs_the_core_with_no_callback(rng):
    def products(a):
        return jax.lax.scan(lambda x, m: (linalg.solve(m, x), None), jnp.ones(3), a)[0].sum()

    a = rng.standard_normal((4, 3, 3)) + 4 * np.eye(3)
    program = jax.jit(jax.grad(products)).lower(a)
    assert "@lapackwrap" in program.as_text() and "callback" not in program.as_text()
    step = 1e-6 * rng.standard_normal(a.shape)
    change = jax.jit(products)(a + step) - jax.jit(products)(a - step)
    assert_allclose(2 * (program.compile()(a) * step).sum(), change, 1e-6)


@pytest.mark.parametrize("shapes", [((2, 3, 4), (4,)), ((3,), (2, 3, 4)), ((3,), (3,))])
def test_a_product_with_a_vector_can_be_transposed(rng, shapes):
    """As JAX's iterative solvers do with an operator, and `grad` with a `custom_jvp`."""
    a, b = (linalg_calls.random(rng, shape, "complex128") for shape in shapes)

    def transposes(matmul):
        first = jax.linear_transpose(lambda x: matmul(x, b), a)
        second = jax.linear_transpose(lambda x: matmul(a, x), b)
        return *first(a @ b), *second(a @ b)

    assert_same(
        jax.jit(lambda: transposes(linalg.matmul))(), jax.jit(lambda: transposes(jnp.matmul))()
    )
    with pytest.raises(NotImplementedError, match="no transpose of lstsq"):
        jax.linear_transpose(lambda x: linalg.lstsq(np.eye(2), x)[0], np.ones(2))(np.ones(2))


@pytest.mark.sampled
@each(CASES)
def test_a_program_may_forbid_promotion(rng, case):
    function, arrays = smooth(case, rng, "complex128", jnp.asarray)
    gradient = jax.jit(jax.grad(lambda *x: sum(abs(y).sum() for y in function(*x))))
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        assert gradient.lower(*arrays).out_info.shape == arrays[0].shape


def test_a_failed_matrix_gets_nan():
    assert np.isnan(jax.jit(linalg.inv)(SINGULAR)).all((1, 2)).tolist() == [False, True]
    root = jax.jit(linalg.sqrtm)(SINGULAR * [1, -1])
    assert root.dtype == np.float64 and np.isnan(root[0]).all()


def test_more_batch_axes_than_the_core_takes(rng):
    a = rng.standard_normal((2, 1, 2, 1, 1, 2, 1, 3, 3))
    b = rng.standard_normal((2, 1, 1, 1, 1, 1, 3, 1))
    assert_allclose(jax.jit(linalg.solve)(a, b), np.linalg.solve(a, b))


def test_types_stay_within_those_that_jax_allows():
    with jax.enable_x64(False):
        x = jax.jit(lambda a: linalg.solve(a, [2, 8]))(jnp.array([[2, 0], [0, 4]]))
        half = jax.jit(linalg.matmul)(*jnp.ones((2, 3, 3), jnp.bfloat16))
    assert x.dtype == np.float32 and x.tolist() == [1, 2]
    assert half.dtype == jnp.bfloat16 and (half == 3).all()


def test_bad_calls_are_refused_while_tracing():
    with pytest.raises(LinAlgError, match="must be square"):
        jax.eval_shape(linalg.inv, np.ones((2, 3)))
    with pytest.raises(ValueError, match="rotation"):
        jax.eval_shape(lambda a: linalg.polar(a, rotation=True), np.ones((3, 2)))
    with pytest.raises(TypeError, match="traced"):
        jax.eval_shape(linalg.fractional_matrix_power, np.eye(2), 0.5)


@each([case for case in TRACEABLE if case.id.startswith(WITHOUT_DERIVATIVE)])
def test_a_missing_derivative_raises(rng, case):
    arrays = tuple(operands(case, rng, (2,)))
    with pytest.raises(NotImplementedError, match="no derivative"):
        jax.eval_shape(lambda *x: jax.jvp(case.call, x, x), *arrays)


@pytest.mark.wide
def test_a_sharded_batch_stays_where_it_is(device):
    program = Path(__file__).with_name("sharded_program.py")
    subprocess.run([sys.executable, program], check=True, env=os.environ | {"JAX_PLATFORMS": "cpu"})


def test_our_declarations_match_jaxlibs_header():
    check = Path(__file__).with_name("xla_layouts.c")
    includes = ["-I", HANDLERS, "-I", jax.ffi.include_dir()]
    subprocess.run(["cc", "-fsyntax-only", *includes, check], check=True)
