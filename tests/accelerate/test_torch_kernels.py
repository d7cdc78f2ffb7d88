"""PyTorch's operators with the switch on, beside themselves with the switch off."""

import itertools
import weakref
from functools import partial

import pytest

import lapackwrap

torch = pytest.importorskip("torch")
aten, la = torch.ops.aten, torch.linalg

DTYPES = [torch.float32, torch.float64, torch.complex64, torch.complex128]
BOTH = (False, True)


def forced():
    return lapackwrap.accelerate("torch", force=True)


def definite(a):
    return a @ a.mH + torch.eye(a.shape[-1], device=a.device)


def calls_of(draw):
    """Each operator with the arguments of some calls. `draw` gives well-conditioned matrices."""
    a, tall, wide = draw(4, 4), draw(4, 3), draw(3, 4)
    sides = [(True, tall), (False, wide), (True, tall[None, None]), (False, draw(3, 4, batch=()))]
    vector = draw(4, 1, batch=())[:, 0]
    lu, pivots = la.lu_factor(a)
    if a.ndim == 3:
        yield "bmm", (tall, wide), {}
        yield "bmm", (a.mH, a.conj()), {}
    for (left, b), one, other in itertools.product(sides, BOTH, BOTH):
        options = {"left": left, "upper": one, "unitriangular": other}
        yield "linalg_solve_triangular", (a, b.conj()), options
    for (left, b), adjoint in itertools.product(sides, BOTH):
        yield "linalg_lu_solve", (lu, pivots, b), {"left": left, "adjoint": adjoint}
    for left, b in [*sides, (True, vector), (True, tall[..., 0])]:
        yield "_linalg_solve_ex", (a, b), {"left": left}
    for upper in BOTH:
        triangle = definite(a).triu() if upper else definite(a).tril()
        yield "linalg_cholesky_ex", (triangle,), {"upper": upper}
        yield "_cholesky_solve_helper", (tall, la.cholesky(definite(a), upper=upper), upper), {}
        for has_vectors in BOTH:
            yield "_linalg_eigh", (a, "LU"[upper], has_vectors), {}
    for name in ("linalg_inv_ex", "_linalg_det", "_linalg_slogdet", "linalg_matrix_exp"):
        yield name, (a,), {}
    for matrix in (a, tall, wide, tall[..., :1, :1]):
        yield "linalg_lu_factor_ex", (matrix,), {}
        for mode in ("reduced", "complete", "r"):
            yield "linalg_qr", (matrix, mode), {}
        for is_full, has_vectors in itertools.product(BOTH, BOTH):
            yield "_linalg_svd", (matrix, is_full, has_vectors), {}


def members(results):
    return list(results) if isinstance(results, tuple) else [results]


@pytest.mark.sampled
@pytest.mark.parametrize("by_columns", BOTH)
@pytest.mark.parametrize("whole", [(), (1,), (21,), (2, 3)], ids=str)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_results_and_strides_are_pytorchs(place, dtype, whole, by_columns):
    compare_with_stock(place, dtype, whole, by_columns)


@pytest.mark.parametrize("whole", [(2501,), (2, 1301)], ids=str)
def test_threads_divide_a_long_batch(place, whole):
    compare_with_stock(place, torch.float64, whole, False, threads=3)


def compare_with_stock(place, dtype, whole, by_columns, threads=1):
    def draw(m, n, batch=whole):
        a = (
            torch.randn(*batch, m, n, dtype=dtype) / 4
            + torch.eye(m, n) * torch.arange(n, 0, -1) * 2
        )
        a = a.roll(1, -2) if m != n else a  # for the pivots
        return (a.mT.contiguous().mT if by_columns else a).to(place)

    calls = list(calls_of(draw))
    expected = [getattr(aten, name)(*operands, **options) for name, operands, options in calls]
    torch.set_num_threads(threads)
    with forced() as acceleration:
        got = [getattr(aten, name)(*operands, **options) for name, operands, options in calls]
    torch.set_num_threads(1)
    assert [row for row in acceleration.report() if row.left] == []
    assert sum(row.taken for row in acceleration.report()) == len(calls)
    for (name, _, options), ours, theirs in zip(calls, got, expected, strict=True):
        for mine, stock in zip(members(ours), members(theirs), strict=True):
            form = stock.dtype, stock.shape, stock.stride(), stock.device
            assert (mine.dtype, mine.shape, mine.stride(), mine.device) == form, (name, options)
            if name in ("_linalg_eigh", "_linalg_svd"):
                mine, stock = mine.abs(), stock.abs()
            if stock.numel():
                bound = 500 * torch.finfo(dtype).eps * stock.abs().max()
                assert (mine - stock).abs().max() <= bound, (name, options)


def eigh(a):
    w, v = la.eigh(a + a.mH)
    return (v * w.exp()[..., None, :]) @ v.mH


def svd(a):
    u, s, v = torch.svd(a[..., :2])
    return u @ v.mH * s.sum()


PROGRAMS = {
    "bmm": lambda a: a @ a.mH,
    "linalg.solve_triangular": lambda a: la.solve_triangular(a.mH, a, upper=True),
    "linalg.cholesky": lambda a: la.cholesky(definite(a)),
    "cholesky_solve": lambda a: torch.cholesky_solve(a, a.tril()),
    "linalg.lu_factor": lambda a: la.lu_factor(a.flip(-1))[0],
    "linalg.lu_solve": lambda a: la.lu_solve(*la.lu_factor(a.flip(-1)), a, left=False),
    "linalg.solve": lambda a: la.solve(a.flip(-1), a[..., :2] ** 2),
    "linalg.inv": torch.inverse,
    "linalg.det": lambda a: torch.det(a) + 2 * la.det(a.mT),
    "linalg.slogdet": lambda a: sum(la.slogdet(a)) + 2 * sum(la.slogdet(a.mT)),
    "linalg.qr": lambda a: sum(la.qr(a)),
    "linalg.eigh": eigh,
    "linalg.svd": svd,
    "linalg.matrix_exp": torch.matrix_exp,
}


def operand(place, dtype, count=2):
    a = torch.randn(count, 3, 3, dtype=dtype) / 3 + torch.diag(torch.tensor([1.0, 2, 3]))
    return a.to(place).requires_grad_()


def was_taken(name, acceleration):
    return any(row.function == f"torch.{name}" and row.taken for row in acceleration.report())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "dtype", [torch.float64, pytest.param(torch.complex128, marks=pytest.mark.wide)], ids=str
)
@pytest.mark.parametrize("name", PROGRAMS)
def test_derivatives_and_vmap(place, name, dtype):
    program, a = PROGRAMS[name], operand(place, dtype)
    stack = torch.stack([a, 2 * a]).detach()
    expected = torch.vmap(program)(stack)
    with forced() as acceleration:
        assert torch.autograd.gradcheck(program, a, check_forward_ad=True, fast_mode=True)
        assert torch.autograd.gradgradcheck(program, a, check_fwd_over_rev=True, fast_mode=True)
        torch.testing.assert_close(torch.vmap(program)(stack), expected)
    assert was_taken(name, acceleration)


@pytest.mark.wide
def test_opcheck(place):
    def draw(m, n, batch=(2,)):
        return (torch.randn(*batch, m, n, dtype=torch.float64) + 3 * torch.eye(m, n)).to(place)

    def passed(name, operands, options):
        operator = getattr(aten, name).default
        checks = ("test_schema", "test_autograd_registration", "test_faketensor")
        found = torch.library.opcheck(
            operator, operands, options, test_utils=checks, raise_exception=False
        )
        return {check for check, outcome in found.items() if outcome == "SUCCESS"}

    calls = {call[0]: call for call in reversed(list(calls_of(draw)))}.values()
    expected = [passed(*call) for call in calls]
    with forced() as acceleration:
        assert [passed(*call) for call in calls] == expected
    assert all(expected)
    assert [name for name in PROGRAMS if not was_taken(name, acceleration)] == []


@pytest.mark.wide
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_compiled_program_finds_the_strides_that_it_asserts(place):
    def program(a):
        return sum(function(a).sin().sum() for function in PROGRAMS.values())

    a = operand(place, torch.float64, 20)
    expected = program(a), *torch.autograd.grad(program(a), a)
    # Inductor still writes its assertions, but no C++ to be compiled.
    compiled = torch.compile(program, fullgraph=True, options={"fallback_by_default": True})
    with forced() as acceleration:
        value = compiled(a)
        torch.testing.assert_close((value, *torch.autograd.grad(value, a)), expected)
    assert was_taken("linalg.svd", acceleration) and was_taken("linalg.det", acceleration)


def behaviour(function):
    try:
        return members(function())
    except Exception as error:
        return type(error), str(error).splitlines()[0]


def test_what_is_left_behaves_as_before(place):
    tensor = partial(torch.tensor, device=place, dtype=torch.float64)
    a = operand(place, torch.float64).detach()
    singular, nan = tensor([[1, 2], [2, 4]]), tensor([[torch.nan, 0], [0, 1]])
    rounded = tensor([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]])
    z = operand(place, torch.complex128).detach()
    lu, pivots = la.lu_factor(a)
    calls = [
        lambda: la.inv(singular),
        lambda: la.inv_ex(singular, check_errors=True),
        lambda: la.inv_ex(singular),
        lambda: la.cholesky(-a),
        lambda: la.cholesky_ex(-a),
        lambda: la.solve(singular, singular),
        lambda: la.slogdet(rounded),
        lambda: la.lu_factor_ex(singular),
        lambda: la.lu_factor(a, pivot=False),
        lambda: la.svd(nan),
        lambda: la.svd(a, driver="gesvd"),
        lambda: la.eigh(nan),
        lambda: la.eigh(a, "l"),
        lambda: la.qr(a, "raw"),
        lambda: la.inv(a.half()),
        lambda: la.inv(a[..., :2]),
        lambda: la.inv(a[:0]),
        lambda: la.inv(a.reshape(2, 1, 1, 1, 1, 1, 1, 3, 3)),
        lambda: la.solve(a, a.float()),
        lambda: la.solve(a, a[0, 0], left=False),
        lambda: la.lu_solve(lu, pivots[0], a),
        lambda: la.solve_triangular(a, z.conj().imag, upper=True),
        lambda: la.solve_triangular(z.mH, z, upper=True),
        lambda: torch.bmm(a, a[:1]),
        lambda: torch.bmm(a[0], a[0]),
        lambda: torch.bmm(a.int(), a.int()),
    ]
    if place == "cpu":  # a GPU is not waited for to check these
        calls += [lambda: la.lu_solve(lu, pivots + 9, a), lambda: torch.cholesky_solve(a, 0 * a)]
    expected = [behaviour(call) for call in calls]
    with forced() as acceleration:
        got = [behaviour(call) for call in calls]
    for ours, theirs in zip(got, expected, strict=True):
        if isinstance(theirs, tuple):
            assert ours == theirs
        else:
            torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)
    assert expected[1][0] is la.LinAlgError
    assert [row for row in acceleration.report() if row.taken] == []


def test_a_large_matrix_is_left_unless_forced():
    a = torch.eye(100)
    with lapackwrap.accelerate("torch") as acceleration:
        la.inv(a)
        with forced():
            torch.testing.assert_close(la.inv(2 * a), a / 2)
    assert acceleration.report() == [("torch.linalg.inv", (100, 100), 1, 1, "no gain at this size")]


def test_a_gpu_is_waited_for_only_with_a_long_batch(place):
    with lapackwrap.accelerate("torch") as acceleration:
        for count in (100, 300_000):
            a = 4 * torch.eye(3, device=place).expand(count, 3, 3)
            torch.testing.assert_close(la.cholesky(a), a / 2)
    assert sum(row.taken for row in acceleration.report()) == (2 if place == "cpu" else 1)


@pytest.mark.parametrize("scale", [1, 0], ids=["taken", "raised"])
def test_no_tensor_is_leaked(scale):
    a = scale * torch.eye(3)
    with forced():
        results = behaviour(partial(la.inv_ex, a, check_errors=True))
    tensors = [a, *results] if scale else [a]
    storages = [weakref.ref(tensor.untyped_storage()) for tensor in tensors]
    del a, results, tensors
    assert not any(storage() for storage in storages)


def test_undo_restores_the_dispatcher():
    before = torch._C._dispatch_dump("aten::_linalg_svd")
    with lapackwrap.accelerate("torch"):
        assert "lapackwrap" in torch._C._dispatch_dump("aten::_linalg_svd")
    assert torch._C._dispatch_dump("aten::_linalg_svd") == before


@pytest.mark.gpu
def test_a_factorization_in_a_cuda_graph_is_left():
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA build of PyTorch")
    a, graph = 4 * torch.eye(3, device="cuda").repeat(20, 1, 1), torch.cuda.CUDAGraph()
    la.cholesky_ex(a)
    with forced() as acceleration, torch.cuda.graph(graph):
        factor = la.cholesky_ex(a).L
    graph.replay()
    torch.testing.assert_close(factor, a / 2)
    assert [row.reason for row in acceleration.report()] == ["in a CUDA graph"]
