"""`linalg` under PyTorch's autograd, transforms and compiler."""

import subprocess
import sys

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
from foreign import torch_device
from lapackwrap import LinAlgError, explain, linalg
from linalg_calls import as_tuple, assert_same, operands

torch = pytest.importorskip("torch")

from torch.autograd import gradcheck, gradgradcheck  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:::torch")

SINGULAR = np.array([[[2.0, 0], [0, 4]], [[1, 1], [3, 3]]])


@pytest.fixture
def tensor(device):
    where = torch_device(device)
    torch.manual_seed(0)
    return lambda x, **options: torch.tensor(x, device=where, **options)


def host(x):
    return x.numpy(force=True)


def assert_same_tensors(results, expected):
    assert_same(results, tuple(map(host, as_tuple(expected))), host)


def energy(function):
    """A real number that depends on every result, and not linearly."""
    return lambda *x: sum((abs(y + 1) ** 2).sum() for y in as_tuple(function(*x)))


@pytest.mark.sampled
@pytest.mark.parametrize("dtype", DTYPES)
@each(CASES)
def test_first_and_second_derivatives_agree_with_differences(tensor, rng, case, dtype):
    function, arrays = smooth(case, rng, dtype, tensor)
    arrays = tuple(x.requires_grad_() for x in arrays)
    assert gradcheck(
        function, arrays, fast_mode=True, check_forward_ad=True, check_batched_grad=True
    )
    assert gradgradcheck(function, arrays, fast_mode=True, check_fwd_over_rev=True)


@pytest.mark.sampled
@pytest.mark.parametrize("name", AT_REPEATED_VALUES)
def test_functions_of_a_matrix_are_smooth_at_repeated_values(tensor, name):
    a = tensor(REPEATED, requires_grad=True)
    assert gradcheck(AT_REPEATED_VALUES[name], a, fast_mode=True, check_forward_ad=True)
    assert gradgradcheck(AT_REPEATED_VALUES[name], a, fast_mode=True, check_fwd_over_rev=True)


@pytest.mark.parametrize("gap", [0, 1e-7, 1e-4])
@pytest.mark.parametrize("name", [name for name in AT_REPEATED_VALUES if "hermitian" in name])
def test_close_eigenvalues_cost_single_precision_no_digits(tensor, name, gap):
    a = REPEATED + gap * np.diag([0, 1, 3])
    gradient = torch.func.grad(energy(AT_REPEATED_VALUES[name]))
    exact = host(gradient(tensor(a)))
    assert_allclose(host(gradient(tensor(a).float())), exact, atol=1e-5 * abs(exact).max())


@pytest.mark.parametrize("n", [2, 3, 4, 6])
def test_the_determinant_of_a_singular_matrix_has_its_cofactors(tensor, rng, n):
    a = rng.integers(-4, 5, (3, n, n)).astype(float)
    a[:, -1] = a[:, 0]
    a[1, :, 0] = a[2] = 0
    assert gradcheck(linalg.det, tensor(a, requires_grad=True))


@pytest.mark.sampled
@each(CASES)
def test_each_order_of_modes_gives_the_same_hessian(tensor, rng, case):
    function, (first, *others) = smooth(case, rng, "float64", tensor)
    direction = tensor(rng.standard_normal((*first.shape, 2)))

    def along(t):
        return energy(function)(first + direction @ t, *others)

    t, func = tensor(np.zeros(2)), torch.func
    expected = host(torch.autograd.functional.hessian(along, t))
    assert abs(expected).max() > 0
    for hessian in (
        func.hessian(along),
        func.jacfwd(func.jacfwd(along)),
        func.jacrev(func.jacfwd(along)),
    ):
        assert_allclose(host(hessian(t)), expected, atol=1e-9 * abs(expected).max())


@pytest.mark.sampled
@each(TRACEABLE)
def test_vmap_and_meta_tensors_follow_the_plain_call(tensor, rng, case):
    arrays = [tensor(x) for x in operands(case, rng, (3, 2))]
    expected = as_tuple(case.call(*arrays))
    meta = as_tuple(case.call(*(x.to("meta") for x in arrays)))
    assert [(x.shape, x.dtype) for x in meta] == [(x.shape, x.dtype) for x in expected]
    axes = tuple(None if letter in "uv" else 1 for letter in case.operands)
    if any(axes):
        assert_same_tensors(torch.vmap(case.call, axes, 1)(*arrays), expected)


def test_vmap_makes_no_matrix_of_vectors(tensor, rng):
    a, b = tensor(rng.standard_normal((3, 3))), tensor(rng.standard_normal((3, 3)))
    solutions = torch.vmap(linalg.solve, (None, 0))(a, b)
    assert_allclose(host(solutions), np.linalg.solve(host(a), host(b).T).T)


@pytest.mark.wide
@each(TRACEABLE + linalg_calls.ARITHMETIC_CASES)
def test_a_whole_graph_compiles(tensor, rng, case):
    torch.compiler.reset()
    arrays = [tensor(x) for x in operands(case, rng, (3,))]
    compiled = torch.compile(case.call, fullgraph=True, backend="eager")
    assert_same_tensors(compiled(*arrays), case.call(*arrays))


@pytest.mark.wide
@each(CASES[::4])
def test_a_compiled_gradient_takes_any_batch(tensor, rng, case):
    torch.compiler.reset()
    function, arrays = smooth(case, rng, "float64", tensor)
    arrays = [x.requires_grad_() for x in arrays]
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager", dynamic=True)
    gradients = [torch.autograd.grad(energy(f)(*arrays), arrays) for f in (compiled, function)]
    assert_same_tensors(*gradients)


@pytest.mark.wide
def test_inductor_compiles_both_passes(tensor, rng):
    def loss(a):
        u, _, vh = linalg.svd(a)
        return (linalg.matmul(u, vh) * linalg.solve(a, a.mT)).sum()

    a = tensor(rng.standard_normal((5, 3, 3)), requires_grad=True)
    gradients = [torch.autograd.grad(f(a), a) for f in (torch.compile(loss, fullgraph=True), loss)]
    assert_same_tensors(*gradients)


@pytest.mark.wide
def test_the_operator_passes_opcheck(tensor, rng):
    linalg.inv(tensor(np.eye(2), requires_grad=True))  # which defines it
    a = tensor(rng.standard_normal((5, 3, 3)), requires_grad=True)
    report = torch.library.opcheck(torch.ops.lapackwrap.routine.default, ('["gesv"]', a, a.mT))
    assert set(report.values()) == {"SUCCESS"}


@pytest.mark.parametrize("options", [{}, {"pre_dispatch": True}, {"tracing_mode": "symbolic"}])
def test_a_recorded_graph_has_values_and_derivatives(tensor, rng, options):
    a, b = (tensor(rng.standard_normal((4, 3, 3))) for _ in range(2))
    graph = make_fx(lambda x: linalg.inv(x), **options)(a)
    assert_allclose(host(graph(b)), np.linalg.inv(host(b)))
    assert gradcheck(graph, b.requires_grad_(), fast_mode=True, check_forward_ad=True)


@each([case for case in TRACEABLE if case.id.startswith(WITHOUT_DERIVATIVE)])
def test_a_missing_derivative_raises(tensor, rng, case):
    arrays = [tensor(x, requires_grad=True) for x in operands(case, rng, (2,))]
    result = as_tuple(case.call(*arrays))[0]
    with pytest.raises(NotImplementedError, match="no derivative"):
        result.abs().sum().backward()
    with pytest.raises(NotImplementedError, match="no derivative"):
        torch.func.jvp(case.call, tuple(arrays), tuple(arrays))


def test_failures_raise_wherever_there_are_values(tensor):
    a = tensor(SINGULAR, requires_grad=True)
    for function in (linalg.inv, torch.vmap(linalg.inv), torch.func.jacrev(linalg.inv)):
        with pytest.raises(LinAlgError, match=r"1 of 2 matrices, at \[1\]"):
            function(a)
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.solve_triangular(a, a / 0)
    with pytest.raises(LinAlgError, match="infs or NaNs"):
        linalg.schur(a / 0)
    linalg.inv(a, errors="nan").sum().backward()
    assert host(a.grad.isnan()).tolist() == [[[False] * 2] * 2, [[True] * 2] * 2]


def test_compiled_code_gives_nan_unless_told_to_raise(tensor):
    torch.compiler.reset()
    a = tensor(SINGULAR)
    inverse = torch.compile(lambda x: linalg.inv(x), fullgraph=True, backend="eager")(a)
    assert host(inverse.isnan().all((1, 2))).tolist() == [False, True]
    with pytest.raises(LinAlgError):
        torch.compile(lambda x: linalg.inv(x, errors="raise"), backend="eager")(a)
    on_ndarrays = torch.compile(lambda x: linalg.det(x), backend="eager")(SINGULAR)
    assert type(on_ndarrays) is np.ndarray and on_ndarrays.tolist() == [8, 0]


def test_a_matrix_that_needs_double_precision_gets_it(tensor):
    a = tensor(np.array([[3, 1], [1, np.float32(1 / 3)]], "float32"), requires_grad=True)
    assert_allclose(host(linalg.inv(a)), np.linalg.inv(host(a)), 1e-6)


def test_operands_are_converted_as_in_a_plain_call(tensor):
    a = tensor(SINGULAR[0], dtype=torch.float32, requires_grad=True)
    x = linalg.solve(a, [2j, 8])
    assert x.dtype is torch.complex128
    x.real.sum().backward()
    assert_allclose(host(a.grad), [[0, -1], [0, -0.5]])
    with pytest.raises(ValueError, match="copy=False"):
        linalg.solve(a, tensor([2j, 8]), copy=False)
    with pytest.raises(LinAlgError, match="out of range"):
        linalg.lu_solve((a, tensor([2**32, 1])), a)


def test_bad_calls_are_refused(tensor):
    a = tensor(np.ones((2, 3, 3)), requires_grad=True)
    with pytest.raises(LinAlgError, match=r"must be square.*\(2, 3, 2\)"):
        linalg.inv(a[..., :2])
    with pytest.raises(ValueError, match="do not broadcast"):
        linalg.solve(a, tensor(np.ones((5, 3, 3))))
    with pytest.raises(TypeError, match="need plain arrays"):
        linalg.inv(a, out=torch.empty_like(a))
    with pytest.raises(TypeError, match="need plain arrays"):
        explain("linalg.inv", a)
    with pytest.raises(TypeError, match="requires gradients"):
        linalg.fractional_matrix_power(a, a.sum())


def test_a_product_may_be_changed_in_place(tensor):
    a = tensor(SINGULAR, requires_grad=True)
    assert gradcheck(lambda x: linalg.matmul(x, x).add_(1), a)


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)])
def test_empty_arrays_have_empty_gradients(tensor, shape):
    a = tensor(np.ones(shape), requires_grad=True)
    for function in (linalg.svd, linalg.det, linalg.expm, linalg.eigh):
        assert torch.autograd.grad(energy(function)(a), a)[0].shape == shape


@pytest.mark.gpu
def test_both_passes_can_be_captured_in_a_graph(rng):
    def gradient():
        return torch.autograd.grad(linalg.solve(a, a.mT, errors="nan").sum(), a)[0]

    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        a = torch.tensor(rng.standard_normal((50, 3, 3)), device="cuda", requires_grad=True)
        expected = gradient()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        captured = gradient()
    graph.replay()
    assert_allclose(host(captured), host(expected))


@pytest.mark.wide
def test_the_compiler_may_be_imported_first():
    program = (
        "import torch, torch._dynamo\n"
        "from lapackwrap.linalg import det\n"
        "print(torch.compile(det, fullgraph=True, backend='eager')(2 * torch.eye(3)).item())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "8.0\n"
