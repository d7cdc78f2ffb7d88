"""JAX's own functions, with `accelerate` on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lapackwrap
from foreign import jax_device
from linalg_calls import adjoint, random

jax = pytest.importorskip("jax")

import jax.numpy as jnp  # noqa: E402
from jax import lax  # noqa: E402
from jax.interpreters import mlir  # noqa: E402
from jax.test_util import check_grads  # noqa: E402

la = jnp.linalg


@pytest.fixture(autouse=True)
def on_device_with_doubles(device):
    with jax.default_device(jax_device(device)), jax.enable_x64(True):
        yield


def gram(a):
    return a @ adjoint(a) + jnp.eye(a.shape[-2])


def projectors(vectors):
    """These do not depend on the signs."""
    return vectors[..., :, None, :] * vectors[..., None, :, :].conj()


def every_triangular_solve(a):
    a = a + 4 * jnp.eye(4)
    names = ("left_side", "lower", "transpose_a", "conjugate_a", "unit_diagonal")
    switches = [0b00000, 0b10110, 0b01101, 0b11010, 0b00111]
    options = [{name: bool(bits >> i & 1) for i, name in enumerate(names)} for bits in switches]
    return [lax.linalg.triangular_solve(a, a.mT, **each) for each in options]


# Each is a function of a batch of 4 x 4 matrices, and names a primitive that it must reach.
PROGRAMS = {
    "cholesky": ("cholesky", lambda a: la.cholesky(gram(a))),
    "eigh": ("eigh", lambda a: (la.eigvalsh(gram(a), "U"), projectors(la.eigh(gram(a))[1]))),
    "svd": ("svd", lambda a: (la.svdvals(a[..., :3]), projectors(la.svd(a)[0]))),
    "pinv": ("svd", lambda a: la.pinv(a[..., :3, :])),
    "qr": ("qr", lambda a: (*la.qr(a[..., :3]), *la.qr(a, "complete"))),
    "solve": ("lu", lambda a: (la.solve(a, a.mT), la.inv(a), *la.slogdet(a))),
    "lu": (
        "lu",
        lambda a: (
            jax.vmap(jax.scipy.linalg.lu)(a[..., :3]) + jax.vmap(jax.scipy.linalg.lu)(a[..., :3, :])
        ),
    ),
    "triangular": ("triangular_solve", every_triangular_solve),
    "products": ("dot_general", lambda a: (a @ a[..., :2], jnp.einsum("bki,bjk->bij", a, a))),
}


def results(function, a):
    return jax.tree.leaves(jax.jit(function)(a))


def with_gradient(function):
    def loss(a):
        return sum((abs(x + 1) ** 2).sum() for x in jax.tree.leaves(function(a)))

    return lambda a: (function(a), jax.grad(loss)(a))


def taken(acceleration):
    return {row.function for row in acceleration.report() if row.taken}


@pytest.mark.wide
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_results_and_gradients_stay_as_they_were(rng, name, dtype):
    primitive, function = PROGRAMS[name]
    a = random(rng, (5, 4, 4), dtype) + np.diag([2, -4, 6, 8]).astype(dtype)
    expected = results(with_gradient(function), a)
    with lapackwrap.accelerate("jax", force=True) as acceleration:
        found = results(with_gradient(function), a)
    assert f"jax.{primitive}" in taken(acceleration)
    for x, y in zip(found, expected, strict=True):
        assert x.dtype == y.dtype
        assert_allclose(x, y, atol=500 * np.finfo(dtype).eps * abs(y).max(), equal_nan=False)


@pytest.mark.wide
def test_jaxs_own_check_passes(rng):
    a = jnp.asarray(random(rng, (2, 3, 3), "float64"))
    with lapackwrap.accelerate("jax", force=True):
        check_grads(
            jax.jit(lambda x: la.solve(la.cholesky(gram(x)), x) * la.eigvalsh(x).sum()), (a,), 2
        )


def test_singular_and_non_finite_matrices_get_jaxs_own_results():
    a = np.array([[[1, 1], [3, 3]], [[1, 1], [1, 1 + 2e-16]], [[np.nan, 0], [0, 1]], np.eye(2)])

    def function(a):
        return la.inv(a), la.cholesky(a), la.qr(a)[1], la.slogdet(a)

    expected = results(function, a)
    with lapackwrap.accelerate("jax", force=True):
        for x, y in zip(results(function, a), expected, strict=True):
            assert_allclose(x, y)


def test_it_leaves_what_it_would_not_speed_up_and_says_why():
    shapes = [(500_000, 3, 3), (5, 5), (200, 200, 200)]
    with lapackwrap.accelerate("jax") as acceleration:
        texts = [
            jax.jit(la.cholesky).lower(jax.ShapeDtypeStruct(shape, float)).as_text()
            for shape in shapes
        ]
        exported = jax.export.export(jax.jit(la.svdvals))(np.ones((8, 3, 3)))
    assert "@lapackwrap" not in exported.mlir_module()
    reasons = [row.reason for row in acceleration.report()]
    assert reasons == ["", "few matrices", "large matrices", "exported"]
    assert ["@lapackwrap" in text for text in texts] == [True, False, False]


def test_undoing_leaves_nothing_even_in_a_function_compiled_meanwhile():
    def rules():
        return {k: dict(v) for k, v in mlir._platform_specific_lowerings.items() if v}

    before, function, a = rules(), jax.jit(la.qr), np.ones((8, 3, 3))
    assert "@lapackwrap" not in function.lower(a).as_text()
    with lapackwrap.accelerate("jax", force=True):
        assert "@lapackwrap" in function.lower(a).as_text()
    assert "@lapackwrap" not in function.lower(a).as_text()
    assert rules() == before


def test_a_gpu_on_which_our_kernels_cannot_run_is_left(device):
    if device.is_gpu or jax.default_backend() != "cpu":
        pytest.skip("needs a machine without a GPU")
    a = jax.ShapeDtypeStruct((10**6, 3, 3), float)
    with lapackwrap.accelerate("jax") as acceleration:
        lowered = jax.jit(la.qr).trace(a).lower(lowering_platforms=("cuda",))
    assert "@lapackwrap" not in lowered.as_text()
    assert [row.reason for row in acceleration.report()] == ["our kernels do not load"]


def test_a_product_in_a_wider_type_is_left():
    a = jnp.ones((512, 3, 3), "float32")
    with lapackwrap.accelerate("jax", force=True):
        product = jnp.matmul(a, a, preferred_element_type="float64")
    assert product.dtype == "float64" and (product == 3).all()
