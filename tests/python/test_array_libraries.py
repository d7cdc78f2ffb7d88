"""PyTorch, JAX and bare DLPack or CUDA-interface arrays, on both devices."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from foreign import CudaInterfaceOnly, DLPackOnly, jax_device, torch_device
from lapackwrap import blas, explain, lapack, linalg
from linalg_calls import CASES, as_tuple, operands
from openblas.processes import run_python

A = np.array([[[4.0, 2.0], [1.0, 10.0]], [[2.0, 0.0], [0.0, 4.0]]])
B = np.array([8.0, 21.0])
X = np.array([[1.0, 2.0], [4.0, 5.25]])


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def tensor(torch, device):
    place = torch_device(device)
    return lambda values, dtype=None: torch.tensor(values, dtype=dtype, device=place)


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.fixture
def jax_array(jax, device):
    place = jax_device(device)
    return lambda values: jax.device_put(values, place)


# ---- PyTorch ----


def test_tensors_give_tensors(torch, tensor):
    a = tensor(A.transpose(2, 1, 0).copy()).permute(2, 1, 0)
    x, info = lapack.gesv(a, tensor(B), copy=False)
    assert (x.device, x.dtype, info.device, info.dtype) == (
        a.device,
        a.dtype,
        a.device,
        torch.int32,
    )
    assert_allclose(x.cpu(), X)
    assert info.tolist() == [0, 0]


def test_tensors_are_converted(torch, tensor):
    x = lapack.gesv(tensor(A, torch.int64), tensor(B, torch.float32)).x
    assert x.dtype == torch.float64
    assert_allclose(x.cpu(), X)
    assert lapack.getri(tensor(np.eye(2)), tensor([2**32 + 1, 2])).info == -2


def test_lazy_conjugates_are_honoured_without_a_copy(tensor):
    z, out = tensor([1 + 2j, 3j]), tensor([[0j, 0j], [0j, 0j]])
    assert blas.dot(z.conj(), z, copy=False) == 14
    blas.ger(z, z, out=out.conj())
    assert out.tolist() == [[-3 - 4j, -6 - 3j], [-6 - 3j, -9]]


def test_lazy_conjugates_survive_the_copies_of_dot_general(torch, tensor, rng):
    for shape in [(30, 40), (2,) * 10]:
        values = rng.integers(-3, 4, shape) + 1j * rng.integers(-3, 4, shape)
        z, axes = tensor(values), range(len(shape))
        total = blas.dot_general(
            z.conj(), tensor(values.T.copy()).conj(), ((axes, axes[::-1]), [()] * 2)
        )
        assert total.item() == (values**2).sum().conj()


def test_lazy_negation_is_honoured(tensor):
    negated = tensor([1 + 2j, 3j]).conj().imag
    assert negated.is_neg()
    assert blas.dot(negated, tensor([1.0, 1.0])) == -5
    with pytest.raises(ValueError, match="x is lazily negated, and copy=False"):
        blas.dot(negated, negated, copy=False)
    with pytest.raises(ValueError, match="out is lazily negated"):
        blas.gemv(tensor([[1.0], [1.0]]), tensor([1.0]), out=negated)


def test_autograd_notices_a_write(torch, tensor):
    saved, weight = tensor(A), tensor(A).requires_grad_()
    loss = (saved * weight).sum()
    lapack.inv(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        untracked = tensor(A)
        lapack.inv(untracked, out=untracked)
    assert_allclose(untracked.cpu(), np.linalg.inv(A))


def test_unusable_tensors_are_refused_with_the_reason(tensor):
    for bad, reason in [
        (tensor(A).requires_grad_(), "requires gradients"),
        (tensor(A).to_sparse(), "to_dense"),
        (tensor(A).to("meta"), "not meta"),
    ]:
        with pytest.raises(TypeError, match=f"inv: a: .*{reason}"):
            lapack.inv(bad)
        with pytest.raises(TypeError, match=f"inv: (out for )?inv: .*{reason}"):
            lapack.inv(tensor(A), out=bad)


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_half_tensors(torch, tensor, name):
    a = tensor(A, getattr(torch, name))
    product = blas.gemm(a, a)
    assert product.dtype == a.dtype and product.tolist() == (A @ A).tolist()
    assert blas.dot_general(a, a, [[(), ()]] * 2, dtype=torch.float32).dtype == torch.float32


def test_empty_tensors(tensor):
    det, info = lapack.det(tensor(np.ones((2, 0, 0))))
    assert det.tolist() == [1, 1] and info.tolist() == [0, 0]


def test_a_result_too_large_for_pytorch_is_a_memory_error(tensor):
    with pytest.raises(MemoryError):
        lapack.inv(tensor(A[0]).expand(2**50, 2, 2))
    assert_allclose(lapack.inv(tensor(A)).inv.cpu(), np.linalg.inv(A))


def test_a_tensor_among_ndarrays_decides_the_library(torch):
    assert isinstance(lapack.gesv(A, torch.tensor(B)).x, torch.Tensor)


# ---- JAX ----


def test_jax_arrays_give_jax_arrays(jax, jax_array):
    a, b = jax_array(np.float32(A)), jax_array(np.float32(B))
    first, second = lapack.gesv(a, b, copy=False), lapack.gesv(a, 2 * b)
    assert isinstance(first.x, jax.Array) and first.x.device == first.info.device == a.device
    assert_allclose(second.x - first.x, X, rtol=1e-6)
    assert first.info.tolist() == [0, 0]


def test_jax_scalars_and_empty_arrays(jax_array):
    dets = [lapack.det(jax_array(np.float32(matrix))).det for matrix in A]
    assert_allclose(dets, [38, 8], rtol=1e-6)
    assert lapack.inv(jax_array(np.ones((0, 2, 2), np.float32))).inv.shape == (0, 2, 2)


def test_jax_never_narrows_a_double_result(jax, jax_array):
    assert not jax.config.jax_enable_x64
    x = lapack.gesv(jax_array(np.int32(A)), jax_array(np.float32(B))).x
    assert_allclose(np.asarray(x), X, rtol=1e-14, strict=True)


def test_jax_bfloat16(jax, jax_array):
    a = jax_array(A.astype(jax.numpy.bfloat16))
    assert_array_equal(np.asarray(blas.gemm(a, a)), (A @ A).astype(a.dtype), strict=True)


def test_jax_arrays_are_never_written(jax_array):
    a = jax_array(np.float32(A))
    with pytest.raises(TypeError, match="JAX arrays are immutable"):
        lapack.inv(a, out=a)
    assert_array_equal(a, A)


def test_tracers_are_refused_but_constants_in_a_trace_are_not(jax, jax_array):
    a = jax_array(np.float32(A))
    with pytest.raises(TypeError, match="traced array has no values"):
        jax.jit(lapack.det)(a)
    assert_allclose(jax.jit(lambda scale: scale * lapack.det(a).det)(2.0), [76, 16], rtol=1e-6)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
@pytest.mark.sampled
def test_a_jax_result_is_committed_only_if_an_input_is(jax, device, rng, case):
    place = jax_device(device)
    with jax.default_device(place):
        free = [jax.numpy.asarray(x) for x in operands(case, rng, (3,), "float32")]
    pinned = [*free[:-1], jax.device_put(free[-1], place)]
    results = zip(as_tuple(case.call(*free)), as_tuple(case.call(*pinned)), strict=True)
    for uncommitted, committed in results:
        assert committed.committed and not uncommitted.committed
        assert committed.device == uncommitted.device == place
        assert_array_equal(uncommitted, committed)


def test_uncommitted_jax_arrays_off_the_default_device(jax):
    source = """if True:
        import jax
        from lapackwrap import linalg
        first, second = jax.devices()
        with jax.default_device(second):
            whole, real = (jax.numpy.array([[2]], dtype) for dtype in ("int32", "float32"))
        assert linalg.inv(whole).device == linalg.pinv(real).device == second
        assert linalg.inv(whole).item() == 0.5
        assert (linalg.pinv(real) * jax.device_put(2.0, first)).item() == 1
    """
    run_python(source, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="2")


def test_a_donated_jax_array_is_named(jax, jax_array):
    a, gone, scalar = jax_array(np.float32(A)), jax_array(np.float32(A)), jax_array(np.float32(1))
    jax.jit(lambda x: x + 1, donate_argnums=0)(gone)
    scalar.delete()
    for call in (
        lambda: lapack.gesv(a, gone),
        lambda: linalg.pinv(gone),
        lambda: linalg.solve_triangular(a, gone),
        lambda: linalg.pinv(a, scalar),
        lambda: blas.gemm(a, a, alpha=scalar),
    ):
        with pytest.raises(TypeError, match="deleted, or donated"):
            call()


# ---- Any other library ----


@pytest.fixture(
    params=[
        pytest.param((DLPackOnly, np), id="dlpack-cpu"),
        pytest.param((DLPackOnly, None), id="dlpack-gpu", marks=pytest.mark.gpu),
        pytest.param((CudaInterfaceOnly, None), id="cuda-interface", marks=pytest.mark.gpu),
    ]
)
def protocol(request):
    """The wrapper that hides all but one protocol, and the library behind it."""
    wrapper, xp = request.param
    return wrapper, xp or request.getfixturevalue("cupy")


def test_any_strides_through_a_protocol(protocol):
    wrap, xp = protocol
    a = xp.array(A[::-1].transpose(0, 2, 1).copy()).transpose(0, 2, 1)[::-1]
    x, info = lapack.gesv(wrap(a), wrap(xp.array(B)), copy=False)
    assert_allclose(xp.asarray(x).tolist(), X)
    assert xp.asarray(info).tolist() == [0, 0]


def test_conversion_and_out_through_a_protocol(protocol):
    wrap, xp = protocol
    a, out = wrap(xp.array(np.int16(A[::-1]))[::-1]), xp.zeros((2, 2))
    assert explain("gesv", a, wrap(xp.array(B))).copies == ("a",)
    lapack.gesv(a, wrap(xp.array(B)), out=wrap(out))
    assert_allclose(out.tolist(), X)
    info = lapack.getri(wrap(xp.eye(2)), wrap(xp.array([2**32 + 1, 2]))).info
    assert xp.asarray(info) == -2


def test_results_are_operands_and_failures_are_found(protocol):
    wrap, xp = protocol
    twice = linalg.inv(linalg.inv(wrap(xp.array(A))))
    assert_allclose(xp.asarray(twice).tolist(), A, atol=1e-14)
    with pytest.raises(np.linalg.LinAlgError):
        linalg.inv(wrap(xp.zeros((2, 2))))


def test_a_producer_from_before_versioned_capsules():
    class Old(DLPackOnly):
        def __dlpack__(self, stream=None):
            return self.array.__dlpack__()

    assert_allclose(lapack.gesv(Old(A), B).x, X)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="no versioned capsules")
def test_a_read_only_capsule_is_read_but_not_written():
    a = DLPackOnly(np.broadcast_to(A, A.shape))
    assert_allclose(lapack.gesv(a, B).x, X)
    with pytest.raises(ValueError, match="read-only"):
        lapack.inv(A.copy(), out=a)


def test_a_namespace_gets_its_results_back():
    class Namespaced(DLPackOnly):
        def __array_namespace__(self):
            return self

        def from_dlpack(self, result):
            return Namespaced(np.from_dlpack(result))

    assert_allclose(lapack.gesv(Namespaced(A), B).x.array, X)


def test_bfloat16_needs_no_numpy_type(torch):
    a = DLPackOnly(torch.tensor(A, dtype=torch.bfloat16))
    assert torch.from_dlpack(blas.gemm(a, a)).tolist() == (A @ A).tolist()
    assert_array_equal(blas.gemm(a, A), A @ A)


def test_other_devices_and_stale_capsules_are_refused():
    other, stale = DLPackOnly(A), DLPackOnly(A)
    other.__dlpack_device__ = lambda: (10, 0)
    stale.__dlpack__ = lambda **options: None
    with pytest.raises(TypeError, match="not DLPack device type 10"):
        lapack.inv(other)
    with pytest.raises(TypeError, match="not an unused DLPack capsule"):
        lapack.inv(stale)


def test_mixed_devices_are_refused_before_cuda_is_touched():
    b = DLPackOnly(B)
    b.__dlpack_device__ = lambda: (2, 3)
    with pytest.raises(ValueError, match="a is on the CPU but b is on CUDA device 3"):
        lapack.gesv(A, b)


def test_operands_are_let_go():
    a = A.copy()
    alive = weakref.ref(a)
    gc.disable()
    try:
        lapack.inv(DLPackOnly(a), out=DLPackOnly(a))
        del a
        assert alive() is None
    finally:
        gc.enable()
