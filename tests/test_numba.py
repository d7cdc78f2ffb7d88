"""lapackwrap.lapack inside numba.njit. Nothing but the entry point tells Numba of it."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lapackwrap import lapack
from linalg_calls import adjoint, random

numba = pytest.importorskip("numba")
TypingError = numba.core.errors.TypingError

# Together they use every dense routine and every option. Each is compiled as one function.
GROUPS = {
    "lu": lambda a, b, v: (
        lapack.getrf(a),
        lapack.getrf(b, pivot=False),
        lapack.getrs(a, lapack.getrf(a).piv, b, trans="C"),
        lapack.getrs(lu=a, piv=None, b=v),
        lapack.gesv(a, v, pivot=False, path="vendor"),
        lapack.getri(a, None),
        lapack.inv(a, threads=1),
        lapack.det(a, copy=False),
        lapack.slogdet(a),
    ),
    "triangles": lambda a, b, v: (
        lapack.potrf(a, lower=False),
        lapack.potrs(a, b),
        lapack.posv(a, b),
        lapack.trtrs(a, b, lower=False, trans="T", unit_diagonal=True),
        lapack.gtsv(v[1:], a[:, 0], v[:-1], b),
        lapack.gbsv(a[..., :3, :], b, 1, ku=1),
        lapack.pbsv(a[..., :1, :] ** 2, b, lower=False),
    ),
    "symmetric": lambda a, b, v: (
        lapack.hetrf(a, lower=False),
        lapack.sytrs(a, lapack.sytrf(a).piv, b),
        lapack.sysv(a, v),
        lapack.pstrf(a, tol=2.0),
        lapack.chud(a, b / 9, downdate=True),
        lapack.gecon(a, 7, norm="I"),
        lapack.pocon(a, np.abs(v[:3])),
    ),
    "orthogonal": lambda a, b, v: (
        lapack.geqrf(b),
        lapack.gelqf(b),
        lapack.geqp3(a),
        lapack.orgqr(b, v[:2]),
        lapack.unglq(a, v),
        lapack.ormqr(a, v, a, side="R", trans="C"),
        lapack.ormlq(a, v, b),
        lapack.gels(b, a),
        lapack.gelsd(a, b, rcond=0.7),
    ),
    "spectra": lambda a, b, v: (
        lapack.heevd(a, vectors=False),
        lapack.sygvd(a, a[::-1]),
        lapack.syevx(a, 2, 3),
        lapack.stevd(v.real, v.real[1:]),
        lapack.sytrd(a),
        lapack.orgtr(a, v[1:]),
        lapack.gehrd(a, ilo=2, ihi=4),
        lapack.orghr(a, v[1:]),
        lapack.geev(a, left=True, right=False),
        lapack.gees(a, sort="ouc"),
        lapack.gesdd(b, full_matrices=False),
        lapack.gesvd(b, vectors=False),
    ),
    "functions": lambda a, b, v: (
        lapack.expm(a),
        lapack.logm(a, hermitian=True),
        lapack.sqrtm(a),
        lapack.powm(a, -0.5),
        lapack.polar(b, side="L"),
        lapack.polar(a.real, rotation=True),
    ),
}


def assert_identical(result, expected):
    assert type(result) is type(expected)
    for value, reference in zip(result, expected, strict=True):
        assert (value is None) == (reference is None)
        assert_array_equal(value, reference, strict=np.ndim(reference) > 0)


def positive_definite(rng, shape, dtype=float):
    a = random(rng, shape, dtype)
    return a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)


def test_the_groups_use_every_dense_routine():
    used = {name for group in GROUPS.values() for name in group.__code__.co_names}
    routines = {f.__name__ for f in vars(lapack).values() if inspect.isfunction(f)}
    assert routines - {vars(lapack)[name].__name__ for name in used & vars(lapack).keys()} == {
        "csrlsvqr"
    }


@pytest.mark.parametrize(
    ("group", "dtype"),
    [
        ("lu", "complex128"),
        ("triangles", "float32"),
        ("symmetric", "complex64"),
        ("orthogonal", "float64"),
        ("spectra", "complex64"),
        ("functions", "float64"),
    ],
)
@pytest.mark.sampled
def test_results_are_those_of_python(rng, group, dtype):
    a = positive_definite(rng, (3, 4, 4), dtype)
    b, v = random(rng, (3, 4, 4), dtype)[:, ::-1, ::2], random(rng, 4, dtype)
    results = numba.njit(GROUPS[group])(a, b, v)
    for result, expected in zip(results, GROUPS[group](a, b, v), strict=True):
        assert_identical(result, expected)


def test_routines_that_refuse_empty_arrays():
    @numba.njit
    def solve(ab, b, a, last):
        return lapack.gbsv(ab, b, 1, 0).x, lapack.pbsv(ab, b).x, lapack.syevx(a, 2, last).w

    ab, b, a = np.array([[2.0, 2], [1, 0]]), np.array([4.0, 5]), np.diag([7.0, 3, 5])
    assert_allclose(solve(ab, b, a, 3), [[2, 1.5], [1, 2], [5, 7]], 1e-14)
    with pytest.raises(ValueError, match="il <= iu <= n"):
        solve(ab, b, a, 4)
    with pytest.raises(ValueError, match=r"kl \+ ku \+ 1"):
        solve(ab[:1], b, a, 3)


def test_a_routine_whose_inputs_are_all_real():
    w = numba.njit(lambda d, e: lapack.stevd(d, e).w)(np.float32([2, 2]), np.ones(1))
    assert_allclose(w, np.array([1.0, 3]), 1e-14, strict=True)


@pytest.mark.wide
def test_prange_with_a_failure(rng):
    @numba.njit(parallel=True)
    def solve_each(a, b):
        x, failures = np.empty_like(b), 0
        for i in numba.prange(len(a)):
            failures += lapack.posv(a[i], b[i], out=x[i]).info != 0
            x[i] += lapack.gesv(a[i], b[i]).x
        return x, failures

    a, b = positive_definite(rng, (2000, 5, 5)), rng.standard_normal((2000, 5))
    a[7] *= -1
    x, failures = solve_each(a, b)
    assert failures == 1
    assert np.isnan(x[7]).all()
    residuals = np.einsum("kij,kj->ki", a, x) - 2 * b
    assert_allclose(np.delete(residuals, 7, 0), 0, atol=1e-12)


@pytest.mark.wide
def test_options_known_only_at_run_time_and_converted_operands(rng):
    def solve(a, piv, b, lower, trans):
        return lapack.trtrs(a, b, lower=lower, trans=trans), lapack.getrs(a, piv, b)

    jitted = numba.njit(solve)
    a, b = random(rng, (3, 3), "complex64"), np.arange(3)
    for piv, lower, trans in [([3, 2, 3], True, "C"), ([2**32 + 1, 2, 3], False, "N")]:
        arguments = (a, np.array(piv), b, lower, trans)
        for result, expected in zip(jitted(*arguments), solve(*arguments), strict=True):
            assert_identical(result, expected)
    with pytest.raises(ValueError, match="trans must be one of 'N', 'T', 'C'"):
        jitted(a, np.array(piv), b, True, "X")


def test_out_and_errors_at_run_time():
    @numba.njit
    def factor(a, lu, info):
        return lapack.getrf(a, out=(lu, None, info))

    a, info = np.array([[[1.0, 3], [2, 4]], [[0, 0], [0, 0]]]), np.full(2, 9, np.int32)
    with pytest.raises(ValueError, match=r"getrf: .*lu"):
        factor(a, np.empty((2, 3, 3)), info)
    assert_array_equal(info, 9)
    expected, references = lapack.getrf(a), sys.getrefcount(a)
    assert_identical(factor(a, a, info), expected)
    assert_identical(expected._replace(lu=a, info=info), expected)
    assert sys.getrefcount(a) == references


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: lapack.syevd(a, vectors=a.size > 1), "vectors must be a constant"),
        (lambda a: lapack.gesv(a, 1.0), "b must be an array"),
        (lambda a: lapack.potrf(a[0]), "potrf: "),
        (lambda a: lapack.potrf(a, out=a.astype(np.float32)), "out for c must be float64"),
        (lambda a: lapack.potrf(a, False), "options go by name only"),
    ],
)
def test_bad_calls_do_not_compile(function, message):
    with pytest.raises(TypingError, match=message):
        numba.njit(function)(np.eye(2))


SCRIPT = """
import sys
import lapackwrap
assert "numba" not in sys.modules
import numba, numpy as np
from numba.core.runtime import rtsys

@numba.njit(cache=True)
def solve(a, b):
    try:
        return lapackwrap.lapack.gesv(a, b).x[0]
    except Exception:
        return -1.0

x = solve(4 * np.eye(2), np.ones(2))
stats = rtsys.get_allocation_stats()
print(x, stats.mi_alloc - stats.mi_free, solve(np.eye(2), np.ones(3)), len(solve.stats.cache_hits))
"""


@pytest.mark.wide
def test_a_fresh_process_caches_catches_and_leaks_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_NRT_STATS", "1")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    (script := tmp_path / "script.py").write_text(SCRIPT)
    for hits in ("0", "1"):
        run = subprocess.run([sys.executable, script], capture_output=True, text=True)
        assert run.stdout.split() == ["0.25", "0", "-1.0", hits], run.stderr
