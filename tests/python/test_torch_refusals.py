"""Tensors and modes in which reading memory behind PyTorch's back would give a wrong answer."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

from foreign import torch_device
from lapackwrap import blas, lapack, linalg
from linalg_calls import CASES, as_tuple, assert_same, operands

torch = pytest.importorskip("torch")

from torch._subclasses.fake_tensor import FakeTensorMode  # noqa: E402
from torch.autograd import forward_ad  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

# PyTorch warns about its own prototypes and deprecations, which these tests use on purpose.
pytestmark = pytest.mark.filterwarnings("ignore:::torch")

A = np.array([[[4.0, 2.0], [1.0, 10.0]], [[2.0, 0.0], [0.0, 4.0]]])
AXES = (([2], [1]), ([0], [0]))


@pytest.fixture
def a(device):
    return torch.tensor(A, device=torch_device(device))


class Wrapper(torch.Tensor):
    @staticmethod
    def __new__(cls, inner):
        wrapper = cls._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), inner.storage_offset(), None, inner.dtype,
            device=inner.device,
        )  # fmt: skip
        wrapper.inner = inner
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return cls(func(args[0].inner, *args[1:], **(kwargs or {})))


class Watcher(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return func(*args, **(kwargs or {}))


def doubled(x):
    """Its second half is a view at an offset, whose address is not null even if its base is."""
    return torch.stack([x, x])


def with_storage_of(x, missing_bytes=None):
    view = doubled(x)[1]
    storage = view.untyped_storage()
    storage.resize_(0 if missing_bytes is None else storage.nbytes() - missing_bytes)
    return view


def escaped(transform, x):
    kept = []
    transform(lambda inner: kept.append(inner[1]) or inner)(doubled(x))
    return kept[0]


def zero_tensor(x):
    return torch._efficientzerotensor((2, *x.shape), dtype=x.dtype, device=x.device)[1]


# Each makes a tensor of the shape of its argument, and has the words of its refusal.
SPOILERS = {
    "gradient": (lambda x: x.clone().requires_grad_(), "requires gradients"),
    "tangent": (lambda x: forward_ad.make_dual(doubled(x), doubled(x))[1], "tangent"),
    "fake": (lambda x: FakeTensorMode().from_tensor(doubled(x))[1], "FakeTensor"),
    "wrapper": (lambda x: Wrapper(doubled(x))[1], "Wrapper"),
    "meta": (lambda x: doubled(x).to("meta")[1], "not meta"),
    "sparse": (lambda x: x.to_sparse(), "to_dense"),
    "zero": (zero_tensor, "no memory"),
    "functional": (lambda x: escaped(torch.func.functionalize, x), "no memory"),
    "freed": (with_storage_of, "freed or shrunk"),
    "shrunk": (lambda x: with_storage_of(x, missing_bytes=1), "freed or shrunk"),
}

# Every way in for a tensor. `spoil` is applied to one of them.
USES = {
    "lapack": lambda a, spoil: lapack.inv(spoil(a)),
    "second operand": lambda a, spoil: lapack.gesv(a, spoil(a)),
    "converted": lambda a, spoil: lapack.gesv(a, spoil(a.float())),
    "out": lambda a, spoil: lapack.inv(a, out=spoil(a)),
    "dot_general": lambda a, spoil: blas.dot_general(a, spoil(a), AXES),
    "alpha": lambda a, spoil: blas.gemm(a, a, alpha=spoil(a.sum())),
    "beta": lambda a, spoil: blas.gemm(a, a, a, beta=spoil(a.sum())),
    "alpha for ndarrays": lambda a, spoil: blas.gemm(A, A, alpha=spoil(a.sum())),
    "rcond": lambda a, spoil: lapack.gelsd(a, a, rcond=spoil(1 / a.sum())),
    "sparse tol": lambda a, spoil: lapack.csrlsvqr(a, a, a, a, tol=spoil(a.sum())),
    "composite out": lambda a, spoil: linalg.pinv(a, out=spoil(a)),
    "rank tol": lambda a, spoil: linalg.matrix_rank(A, spoil(a.sum())),
    "lstsq rcond": lambda a, spoil: linalg.lstsq(a, a, spoil(1 / a.sum())),
}

# These take what PyTorch's own operators can be told about.
OPERANDS_OF_LINALG = {
    "linalg": lambda a, spoil: linalg.inv(spoil(a)),
    "shortcut": lambda a, spoil: linalg.inv(spoil(a), errors="nan"),
    "check_finite": lambda a, spoil: linalg.solve_triangular(a, spoil(a)),
    "composite": lambda a, spoil: linalg.cond(spoil(a), 1),
    "pinv rtol": lambda a, spoil: linalg.pinv(a, rtol=spoil(1 / a.sum((1, 2)))),
    "vector rank": lambda a, spoil: linalg.matrix_rank(spoil(a[0, 0])),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("kind", SPOILERS)
def test_a_tensor_that_is_not_plain_memory_is_refused(a, kind, use):
    spoil, words = SPOILERS[kind]
    with forward_ad.dual_level(), pytest.raises(TypeError, match=words):
        USES[use](a, spoil)


@pytest.mark.parametrize("use", OPERANDS_OF_LINALG)
@pytest.mark.parametrize("kind", ["wrapper", "sparse", "zero", "freed", "shrunk"])
def test_linalg_refuses_a_tensor_without_sound_memory(a, kind, use):
    spoil, words = SPOILERS[kind]
    with pytest.raises(TypeError, match=words):
        OPERANDS_OF_LINALG[use](a, spoil)


def test_linalg_refuses_the_old_tracer(a):
    with pytest.raises(TypeError, match=r"jit\.trace"):
        torch.jit.trace(lambda x: linalg.inv(x), a)


def test_tensors_in_lists_are_checked():
    forward, plain = torch.autograd.forward_ad, torch.tensor(2.0)
    assert linalg.det([[1.0, 0.0], [0.0, plain]]) == 2
    with forward.dual_level():
        dual = forward.make_dual(plain, torch.tensor(1.0))
        for nested in ([[1.0, 0.0], [0.0, dual]], [dual * torch.eye(2)]):
            with pytest.raises(TypeError, match="an item of a list"):
                linalg.det(nested)


def test_integer_products_check_both_operands(a):
    whole = a.long()
    with pytest.raises(TypeError, match="freed or shrunk"):
        linalg.matmul(whole, with_storage_of(whole))


@pytest.mark.parametrize(("layout", "words"), [("strided", "unbind"), ("jagged", "NestedTensor")])
def test_nested_tensors_are_refused(a, layout, words):
    nested = torch.nested.nested_tensor(list(a), layout=getattr(torch, layout))
    with pytest.raises(TypeError, match=f"inv: a: .*{words}"):
        linalg.inv(nested)
    with pytest.raises(TypeError, match=words):
        linalg.cond(nested)


def exported(function, a):
    class Module(torch.nn.Module):
        def forward(self, x):
            return function(x)

    torch.export.export(Module(), (a,), strict=False)


def watched(function, a):
    with Watcher():
        function(a)


RECORDERS = {
    "jit.trace": (lambda f, a: torch.jit.trace(f, a), "jit.trace"),
    "make_fx": (lambda f, a: make_fx(f)(a), "dispatch mode"),
    "pre-dispatch": (lambda f, a: make_fx(f, pre_dispatch=True)(a), "dispatch mode"),
    "symbolic": (lambda f, a: make_fx(f, tracing_mode="symbolic")(a), "dispatch mode"),
    "export": (exported, "dispatch mode"),
    "mode": (watched, "dispatch mode"),
    "vmap": (lambda f, a: torch.vmap(f)(doubled(a)), "torch.func"),
    "grad": (lambda f, a: torch.func.grad(f)(a), "torch.func"),
    "jvp": (lambda f, a: torch.func.jvp(f, (a,), (a,)), "torch.func"),
    "jacfwd": (lambda f, a: torch.func.jacfwd(f)(a), "torch.func"),
    "functionalize": (lambda f, a: torch.func.functionalize(f)(a), "torch.func"),
}


@pytest.mark.parametrize("use", ["lapack", "alpha for ndarrays"])
@pytest.mark.parametrize("recorder", RECORDERS)
def test_tracers_and_transforms_are_refused(a, recorder, use):
    record, words = RECORDERS[recorder]
    with pytest.raises(TypeError, match=words):
        record(lambda x: USES[use](x, lambda plain: plain), a)
    assert_allclose(linalg.inv(a).cpu(), np.linalg.inv(A))


@pytest.mark.parametrize("function", [linalg.inv, linalg.pinv, lambda x: lapack.inv(x.int()).inv])
def test_compiled_code_is_right_with_a_break_in_its_graph_or_without(a, function):
    torch.compiler.reset()
    compiled = torch.compile(lambda x: function(x + x) + 1, backend="aot_eager")
    for scale in (1, 3):
        assert_allclose(compiled(scale * a).cpu(), np.linalg.inv(2 * scale * A) + 1)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_parameters_are_taken_when_gradients_are_off(a, rng, case, mode):
    arrays = operands(case, rng, (3,))
    tensors = [torch.tensor(x, device=a.device) for x in arrays]
    parameters = [torch.nn.Parameter(x, x.is_floating_point()) for x in tensors]
    with mode():
        results = case.call(*parameters)
    assert not any(result.requires_grad for result in as_tuple(results))
    expected = [result.numpy(force=True) for result in as_tuple(case.call(*tensors))]
    assert_same(results, tuple(expected), lambda x: x.numpy(force=True))


def test_a_parameter_may_be_a_scalar_or_an_output_when_gradients_are_off(a):
    alpha, out = torch.nn.Parameter(a[1, 0, 0].clone()), torch.nn.Parameter(torch.zeros_like(a))
    with torch.no_grad():
        blas.gemm(a, a, alpha=alpha, out=out)
    assert_allclose(out.detach().cpu(), 2 * A @ A)


def test_a_function_with_its_own_derivatives_may_call_us(a):
    class Inverse(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.inverse = linalg.inv(x)
            return context.inverse.clone()

        @staticmethod
        def backward(context, gradient):
            return -context.inverse.mT @ gradient @ context.inverse.mT

        @staticmethod
        def jvp(context, tangent):
            return -context.inverse @ tangent @ context.inverse

    assert torch.autograd.gradcheck(Inverse.apply, a.requires_grad_(), check_forward_ad=True)


@pytest.mark.parametrize(
    "scope", [contextlib.nullcontext, forward_ad.dual_level, lambda: torch.device("meta")]
)
def test_harmless_subclasses_and_modes_are_taken(a, scope):
    class Labelled(torch.Tensor):
        pass

    with scope():
        inverse = linalg.inv(doubled(a)[1].as_subclass(Labelled))
    assert_allclose(inverse.cpu(), np.linalg.inv(A))
