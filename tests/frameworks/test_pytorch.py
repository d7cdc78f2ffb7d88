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
from lapackwrap._integrations import traced
from linalg_calls import as_tuple, assert_same, operands

torch = pytest.importorskip("torch")

from torch.autograd import forward_ad, gradcheck, gradgradcheck  # noqa: E402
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


@pytest.mark.parametrize("least", [0, 1e-12, 1e-6])
def test_the_nearest_rotation_is_smooth_at_a_singular_matrix(tensor, rng, least):
    """As when points in a plane are aligned."""
    left, right = np.linalg.qr(rng.standard_normal((2, 3, 3))).Q
    flat = np.diag([2, 1, least])
    a = tensor(np.stack([flat, left @ flat @ right]), requires_grad=True)
    rotation = AT_REPEATED_VALUES["rotation"]
    assert gradcheck(rotation, a, atol=1e-8, rtol=0, check_forward_ad=True)
    assert gradgradcheck(rotation, a, fast_mode=True)
    gradient = torch.func.grad(energy(rotation))
    assert_allclose(host(gradient(a.float())), host(gradient(a)), atol=1e-4)


def test_phases_follow_the_sign_rule_where_entries_tie(tensor, rng):
    steps = np.subtract.outer(range(4), range(4))
    toeplitz = rng.standard_normal((50, 4))[:, abs(steps)] + 0j
    direction = np.broadcast_to(1j * steps, toeplitz.shape).copy()
    v, dv = torch.func.jvp(lambda a: linalg.eigh(a)[1], (tensor(toeplitz),), (tensor(direction),))
    sizes = abs(host(v))
    first = (sizes >= (1 - 64 * 2.0**-52) * sizes.max(1, keepdims=True)).argmax(1, keepdims=True)
    assert_allclose(np.take_along_axis(host(dv).imag, first, 1), 0, atol=1e-10)


def test_tangents_of_eigenvalues_come_in_their_order(tensor, rng):
    a = tensor(rng.standard_normal((160, 160)))  # where LAPACK's order depends on the job
    values, tangents = torch.func.jvp(linalg.eigvals, (a,), (a,))
    assert_allclose(host(tangents), host(values), 1e-9)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_a_fit_has_its_gradient_at_any_scale(tensor, rng, scale):
    a, b = tensor(rng.standard_normal((5, 3))), tensor(rng.standard_normal(5))
    gradient = torch.func.grad(lambda *x: linalg.lstsq(*x)[0].sum())
    scaled = gradient((a * scale).float(), (b * scale).float())
    assert_allclose(host(scaled) * scale, host(gradient(a, b)), atol=1e-4)


def test_a_fit_with_no_unknowns_has_the_gradient_of_its_residuals(tensor, rng):
    a = tensor(np.ones((3, 0)), requires_grad=True)
    b = tensor(rng.standard_normal((3, 2)), requires_grad=True)
    energy(linalg.lstsq)(a, b).backward()
    assert_allclose(host(b.grad), host(4 * b * ((b**2).sum(0) + 1)))


@pytest.mark.parametrize("name", ["inv", "expm", "polar", "qr"])
def test_a_vectorized_jacobian_can_be_differentiated(tensor, rng, name):
    a = tensor(rng.standard_normal((2, 2)), requires_grad=True)
    jacobian, loss = torch.autograd.functional.jacobian, energy(getattr(linalg, name))
    gradients = [
        torch.autograd.grad((jacobian(loss, a, True, vectorize=is_on) * a).sum(), a)
        for is_on in (True, False)
    ]
    assert_same_tensors(*gradients)
    forward = jacobian(loss, a, vectorize=True, strategy="forward-mode")
    assert_same_tensors(forward, jacobian(loss, a))


def test_a_function_can_be_linearized(tensor, rng):
    a = tensor(rng.standard_normal((3, 3)))
    inverse, change = torch.func.linearize(linalg.inv, a)
    assert_same_tensors(change(a), -inverse)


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
@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_forward_mode_compiles(tensor, rng, backend):
    def with_duals(x):
        with forward_ad.dual_level():
            x = forward_ad.make_dual(x, x)
            return forward_ad.unpack_dual(linalg.inv(x) + x).tangent

    torch.compiler.reset()
    a = tensor(rng.standard_normal((3, 3)))
    for function in (with_duals, torch.func.hessian(lambda x: linalg.inv(x).sum())):
        compiled = torch.compile(function, fullgraph=True, backend=backend)
        assert_same_tensors(compiled(a), function(a))


@pytest.mark.wide
def test_a_compiled_function_takes_a_changing_tolerance(tensor):
    torch.compiler.reset()
    a = tensor(np.diag([1, 0.3, 0.03]))
    compiled = torch.compile(lambda x, t: linalg.pinv(x, t), fullgraph=True, backend="aot_eager")
    for tolerance in (0.5, 0.1, 0.01):
        assert_same_tensors(compiled(a, tolerance), linalg.pinv(a, tolerance))


@pytest.mark.wide
def test_an_exported_program_loads_in_another_process(tmp_path):
    class Determinant(torch.nn.Module):
        def forward(self, x):
            return linalg.det(x)

    torch.export.save(torch.export.export(Determinant(), (torch.eye(3),)), tmp_path / "det.pt2")
    program = (
        "import lapackwrap, torch\n"
        "print(torch.export.load('det.pt2').module()(2 * torch.eye(3)).item())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"8.0\n"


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


def test_a_value_on_the_cut_has_no_derivative(tensor):
    a = tensor(np.diag([-1.0, 2]), requires_grad=True)
    with pytest.raises(NotImplementedError, match="at a negative eigenvalue"):
        linalg.logm(a).abs().sum().backward()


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
    for b in (np.array([8.0, 2])[::-1], np.array([2, 8], ">f8")):
        assert linalg.solve(a, b).tolist() == [1, 2]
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


def test_an_old_version_is_named_and_keeps_plain_calls(tensor, monkeypatch):
    traced.load.cache_clear()
    monkeypatch.setattr(torch, "__version__", "2.9.1+cpu")
    assert linalg.det(tensor(SINGULAR)).tolist() == [8, 0]
    with pytest.raises(RuntimeError, match=r"needs torch 2\.11 or later.*2\.9\.1"):
        linalg.det(tensor(SINGULAR, requires_grad=True))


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
    function = "det" if torch.__version__ >= "2.13" else "lambda a: det(a)"
    program = (
        "import torch, torch._dynamo\n"
        "from lapackwrap.linalg import det\n"
        f"compiled = torch.compile({function}, fullgraph=True, backend='eager')\n"
        "print(compiled(2 * torch.eye(3)).item())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "8.0\n"
