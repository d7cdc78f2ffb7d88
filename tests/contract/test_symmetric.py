"""What the table leaves out of indefinite and semidefinite factors, updates and estimates."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

from devices import CPU, GPU
from lapackwrap import lapack, linalg
from table import ROUTINES, Case
from table.algebra import adjoint, diagonal, widen
from table.bound import Bound
from table.design import parametrize, samples

from .routes import Route, every_dtype, normal
from .test_failures import check_spoilt, victims
from .test_singular import COUNT, barely_regular, integers, laplacians

ROUTES = [
    Route(CPU, "kernel"),
    Route(CPU, "kernel", False),
    Route(CPU, "vendor"),
    Route(GPU, "auto"),
]
every_route = pytest.mark.parametrize(
    "route", [pytest.param(route, id=str(route), marks=route.device.marks) for route in ROUTES]
)


def reference(name, a):
    is_hermitian = name == "sytrf" and a.dtype.kind == "c"
    return scipy.linalg.get_lapack_funcs("hetrf" if is_hermitian else name, [a])


def with_adjoint(a):
    return a + adjoint(a)


@every_route
@every_dtype
@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("n", [2, 4, 9])
@pytest.mark.sampled
def test_factors_are_lapacks_and_each_takes_the_others(route, dtype, lower, n, rng):
    a = with_adjoint(normal(rng, dtype, 12, n, n)).astype(dtype)
    a[::2] *= 1 - np.eye(n)
    factors, piv, _ = route(lapack.sytrf, a, lower=lower)
    theirs = [reference("sytrf", a)(x, lower=lower)[:2] for x in a]
    their_factors, their_piv = map(np.stack, zip(*theirs, strict=True))
    assert (piv < 0).any()
    assert_array_equal(piv, their_piv)
    assert_allclose(factors, (np.tril if lower else np.triu)(their_factors), 0.01, 0.01)
    x, _ = route(lapack.sytrs, their_factors, their_piv, a[..., :1], lower=lower)
    Bound(dtype, n).solves(widen(a), widen(x), widen(a[..., :1]))


@every_route
@pytest.mark.parametrize("lower", [True, False])
def test_of_equal_entries_lapacks_is_the_pivot(route, lower):
    a = np.tile(1 - np.eye(5), (9, 1, 1))
    assert (route(lapack.sytrf, a, lower=lower)[1] == reference("sytrf", a)(a[0], lower)[1]).all()


@parametrize("case", samples(lambda routine: routine.name == "sytrs"))
def test_pivots_that_sytrf_cannot_give(case):
    n, expected = case.n, np.where(np.isin(np.arange(case.batch), victims(case)), -2, 0)
    ends = [[0], [n + 1], [-n - 2], [2**31 - 1], [-(2**31)], [-(2**31)] * 2]
    ends += [[-n], [n - 1], [-n, n], [-n, 1 - n], [1 - n, 1 - n]]
    for end in ends:
        inputs, piv = case.make(), np.r_[1 : n + 1 - len(end), end]
        if not case.settings.lower:
            piv = np.where(abs(piv) <= n + 2, np.sign(piv) * (n + 1) - piv, piv)[::-1]
            piv[0] = -n - 2 if end == [-n - 2] else piv[0]
        inputs["piv"][victims(case)] = piv
        check_spoilt(case, inputs, case.run(inputs, out="C"), expected)


def saddle(h, b):
    return np.block([[h, adjoint(b)], [b, 0 * b @ adjoint(b)]])


def singular(kind, rng, dtype, n):
    x, signs = integers(rng, dtype, n, n - 1, largest=3), rng.choice([-1, 1], n - 1)
    rows = integers(rng, dtype, n // 2, n - n // 2)
    rows[:, -1] = 3 * rows[:, 0]
    h = with_adjoint(integers(rng, dtype, n - n // 2, n - n // 2))
    repeated = with_adjoint(integers(rng, dtype, n, n))
    repeated[:, 1] = 3 * repeated[:, 0]
    repeated[..., 1] = 3 * repeated[..., 0]
    return {
        "product": x * signs @ adjoint(x),
        "laplacian": laplacians(rng, n),
        "repeated": repeated,
        "redundant constraint": saddle(h, rows),
        "hollow": saddle(0 * h, rows),
    }[kind].astype(dtype)


@every_route
@every_dtype
@pytest.mark.parametrize("n", [4, 8, 30])
@pytest.mark.parametrize(
    "kind", ["product", "laplacian", "repeated", "redundant constraint", "hollow"]
)
@pytest.mark.sampled
def test_singular_matrices_fail_and_keep_their_factors(route, dtype, kind, n, rng):
    a, lower = singular(kind, rng, dtype, n), n != 8
    factors, piv, info = route(lapack.sytrf, a, lower=lower)
    assert np.count_nonzero(info) >= 0.8 * COUNT
    assert np.count_nonzero(route(lapack.sysv, a, a[..., :1])[1]) >= 0.8 * COUNT
    case = Case(ROUTINES["sytrf"], dtype, n, n, options={"lower": lower})
    case.check({"a": a[:6]}, {"factors": factors[:6], "piv": piv[:6], "info": info[:6]})


@every_route
@every_dtype
def test_a_lost_pivot_becomes_a_zero_that_sytrs_reports(route, dtype):
    a = np.tile(np.array([[63, 21], [21, 7]], dtype) / 11, (9, 1, 1))
    factors, piv, info = route(lapack.sytrf, a)
    assert (info == 2).all() and (route(lapack.sytrs, factors, piv, a)[1] == 2).all()


@every_route
@every_dtype
@pytest.mark.parametrize("n", [2, 4, 13, 30])
@pytest.mark.parametrize("spectrum", ["one small", "one large", "geometric"])
@pytest.mark.sampled
def test_regular_matrices_never_fail(route, dtype, spectrum, n, rng):
    values, vectors = np.linalg.eigh(barely_regular(rng, dtype, n, spectrum, definite=True))
    a = vectors * (values * rng.choice([-1, 1], values.shape))[:, None] @ adjoint(vectors)
    assert not route(lapack.sytrf, a.astype(dtype))[2].any()
    units = 2.0 ** rng.integers(-20, 21, (COUNT, n, 1))
    a = (units * a * units.mT).astype(dtype)
    assert not route(lapack.sysv, a, a[..., :1])[1].any()


@every_route
@every_dtype
def test_a_subnormal_pivot_and_a_multiplier_that_overflows(route, dtype):
    t = np.finfo(dtype).smallest_normal / 16
    a = np.array([[[2 * t, t, 0], [t, 1, 0], [0, 0, -1]], [[0, t, 0], [t, 0, 1], [0, 1, 0]]] * 4)
    factors, piv, info = route(lapack.sytrf, a.astype(dtype))
    assert not info[::2].any() and info[1::2].all()
    assert (factors[::2] == [[2 * t, 0, 0], [0.5, 1, 0], [0, 0, -1]]).all()
    x, _ = route(lapack.sytrs, factors[::2], piv[::2], a[::2, :, :1].astype(dtype))
    assert (x == [[1], [0], [0]]).all()


@every_route
@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("n", [3, 12])
def test_complex_symmetric_matrices(route, lower, n, rng):
    a, bound = normal(rng, complex, 9, n, n), Bound(complex, n)
    a = a + a.mT
    half = (np.tril if lower else np.triu)(a)
    lu, d, _ = route(linalg.ldl, half, lower=lower, hermitian=False)
    bound.reproduces("lu d lu^T - a", lu @ d @ lu.mT, a)
    bound.solves(a, route(linalg.solve, half, a[..., :2], assume_a="sym", lower=lower), a[..., :2])


# ---- pstrf ----


@every_route
@every_dtype
@pytest.mark.parametrize("n", [3, 13])
def test_each_matrix_has_its_own_rank(route, dtype, n, rng):
    ranks = np.arange(20) % (n + 1)
    x = np.linalg.qr(normal(rng, dtype, 20, n, n)).Q * (np.arange(n) < ranks[:, None, None])
    a = (x @ adjoint(x)).astype(dtype)
    results = dict(zip(("c", "piv", "rank", "info"), route(lapack.pstrf, a, tol=1e-4), strict=True))
    assert_array_equal(results["rank"], ranks)
    Case(ROUTINES["pstrf"], dtype, n, n).check({"a": a}, results)


@every_route
@pytest.mark.parametrize("scale", [1, 2.0**-1000])
def test_the_tolerance_is_absolute_and_holds_for_the_first_pivot_too(route, scale):
    a = np.tile(scale * np.diag([1, 9, 4.0]), (9, 1, 1))
    for tol, rank in [(0, 3), (1, 2), (5, 1), (9, 0), (np.inf, 0)]:
        c, piv, found, info = route(lapack.pstrf, a, tol=tol * scale)
        assert (
            (found == rank).all() and not info.any() and (piv[:, :rank] == [2, 3, 1][:rank]).all()
        )
        assert (diagonal(c) == scale**0.5 * np.array([3, 2, 1]) * (np.arange(3) < rank)).all()
    with pytest.raises(ValueError, match="pstrf: tol is NaN"):
        route(lapack.pstrf, a, tol=np.nan)


@every_route
def test_an_indefinite_matrix_is_not_taken_for_one_of_low_rank(route):
    hollow, hidden = [[0, 0, 0], [0, 0, 1], [0, 1, 0]], [[1, 1, 1], [1, 1, 0], [1, 0, 1]]
    a = np.array([hollow, hidden, -np.eye(3), np.diag([1, -1e-12, 0])] * 2)
    _, _, rank, info = route(lapack.pstrf, a)
    assert info.tolist() == [1, 2, 1, 0] * 2 and rank.tolist() == [0, 0, 0, 1] * 2


# ---- chud ----


@every_route
@every_dtype
def test_updates_may_start_from_nothing(route, dtype, rng):
    x, c = normal(rng, dtype, 9, 5, 6).astype(dtype), np.zeros((9, 5, 5), dtype)
    x[:, 0, 0] = 0
    for part in np.split(x, [0, 1, 3], axis=2):
        c, info = route(lapack.chud, c, part)
        assert not info.any()
    Bound(dtype, 5).reproduces("c c^H - x x^H", widen(c) @ adjoint(c), widen(x) @ adjoint(x))


@every_route
@every_dtype
def test_a_downdate_to_the_edge_is_stable_and_one_over_it_fails_alone(route, dtype, rng):
    n, bound = 6, Bound(dtype, 6)
    lengths = np.array([1 - 1e4 * bound.eps, 1 + 1e4 * bound.eps] * 6)[:, None, None]
    c = np.tril(normal(rng, dtype, 12, n, n)) / 4 + np.eye(n)
    u = normal(rng, dtype, 12, n, 1) * np.geomspace(1, 1e-3, n)[:, None]
    x = c @ u * lengths / np.linalg.norm(u, axis=1, keepdims=True)
    c, x = c.astype(dtype), x.astype(dtype)
    found, info = route(lapack.chud, c, x, downdate=True)
    assert not info[::2].any() and info[1::2].all() and np.isnan(found[1::2]).all()
    c, x, found = (widen(each[::2]) for each in (c, x, found))
    bound.reproduces("c c^H + x x^H - a", found @ adjoint(found) + x @ adjoint(x), c @ adjoint(c))


def test_an_update_by_one_vector_for_the_whole_batch(device):
    c = lapack.chud(
        device.put(np.array([3 * np.eye(2), np.eye(2)])), device.put(np.array([0, 4.0]))
    ).c
    assert_allclose(diagonal(device.get(c)), [[3, 5], [1, 17**0.5]])


# ---- gecon and pocon ----


@every_route
@every_dtype
@pytest.mark.parametrize("n", [5, 30])
def test_estimates_of_bad_conditions_are_lapacks_or_better(route, dtype, n, rng):
    left, right = np.linalg.qr(normal(rng, dtype, 2, 9, n, n)).Q
    values = np.geomspace(1, 1e-4, n)
    a, h = ((left * values @ adjoint(q)).astype(dtype) for q in (right, left))
    lu, c = lapack.getrf(a).lu, lapack.potrf(h, lower=False).c
    for name, matrices, factors, order, ours, theirs in [
        ("gecon", a, lu, 1, {}, {}),
        ("gecon", a, lu, np.inf, {"norm": "I"}, {"norm": "I"}),
        ("pocon", h, c, 1, {"lower": False}, {}),
    ]:
        norms = np.linalg.norm(matrices, order, (1, 2))
        rcond, info = route(getattr(lapack, name), factors, norms, **ours)
        estimates = [reference(name, a)(*x, **theirs)[0] for x in zip(factors, norms, strict=True)]
        assert not info.any() and (rcond <= 1.01 * np.array(estimates)).all()
        assert (rcond * np.linalg.cond(matrices.astype(complex), order) > 0.99).all()


@every_route
@pytest.mark.parametrize("n", [2, 14])
@pytest.mark.parametrize("name", ["gecon", "pocon"])
def test_no_inverse_or_no_norm_gives_zero(route, name, n):
    factors = np.tile(np.eye(n), (8, 1, 1))
    factors[0, -1, -1], factors[1, 0, 0] = 0, 1e-320
    rcond, info = route(getattr(lapack, name), factors, np.array([1, 1, 0, 1, 1, 1, 1, 2.0]))
    assert not info.any()
    assert_allclose(rcond, [0, 0, 0, 1, 1, 1, 1, 0.5], atol=1e-300)


@every_route
@pytest.mark.parametrize("name", ["gecon", "pocon"])
def test_a_negative_norm_fails_its_own_matrix(route, name):
    norms = np.array([1.0, -1] * 4)
    rcond, info = route(getattr(lapack, name), np.tile(np.eye(14), (8, 1, 1)), norms)
    assert info.tolist() == [0, 1] * 4 and np.isnan(rcond[1::2]).all()
    assert_allclose(rcond[::2], 1)
