"""Failures to converge, injected by a library that is loaded in front of OpenBLAS."""

import ctypes

import numpy as np
import pytest

from lapackwrap import lapack
from table import ROUTINES, Case

from .processes import compile_c, isolated, our_openblas


class Victim(ctypes.Structure):
    _fields_ = (("real", ctypes.c_void_p), ("calls", ctypes.c_int), ("failures", ctypes.c_int))


@pytest.fixture(scope="module")
def saboteur(tmp_path_factory):
    output = tmp_path_factory.mktemp("sabotage") / "sabotage.so"
    return compile_c("sabotage.c", output, "-shared", "-fPIC", "-lm")


def victims_of(saboteur):
    library, openblas = ctypes.CDLL(saboteur, ctypes.RTLD_GLOBAL), our_openblas()
    victims = {}
    for name in ("dbdsdc", "dbdsqr", "dlaed0", "dlapy2"):
        victims[name] = Victim.in_dll(library, name)
        victims[name].real = ctypes.cast(openblas[f"scipy_{name}_64_"], ctypes.c_void_p)
    return victims


def case_of(name, n=40, **options):
    return Case(ROUTINES[name], "float64", n, n, batch=3, options=options, path="vendor", threads=1)


@isolated
def test_another_method_takes_over(saboteur):
    victims = victims_of(saboteur)
    for case, name in [
        (case_of("gesdd"), "dbdsdc"),
        (case_of("gesdd", vectors=False), "dbdsdc"),
        (case_of("gesvd"), "dbdsqr"),
        (case_of("gelsd", rcond=0.0), "dbdsdc"),
        (case_of("syevd"), "dlaed0"),
        (case_of("sygvd"), "dlaed0"),
        (case_of("stevd"), "dlaed0"),
        (case_of("stevd", vectors=False), "dlapy2"),
    ]:
        inputs = case.make()
        victims[name].failures = 1
        results = case.run(inputs, layout="F", in_place=case.fits_in_place())
        assert victims[name].failures == 0, case
        case.check(inputs, results)


@isolated
def test_only_the_matrix_on_which_both_methods_fail_is_lost(saboteur):
    victims = victims_of(saboteur)
    case = case_of("gesdd", n=10)
    inputs = case.make()
    # At this size the first method uses the second's iteration too.
    victims["dbdsqr"].failures = 2
    results = case.run(inputs)
    assert results["info"][0] > 0
    assert all(np.isnan(results[name][0]).all() for name in ("u", "s", "vh"))
    case.check({"a": inputs["a"][1:]}, {name: array[1:] for name, array in results.items()})


@isolated
def test_a_shared_matrix_is_decomposed_once(saboteur):
    victims = victims_of(saboteur)
    a, x = np.random.default_rng(0).standard_normal((2, 50, 30))
    b = np.einsum("ij,bj->bi", a, x)[..., None]
    found = lapack.gelsd(a, b, path="vendor", threads=1)
    assert victims["dbdsdc"].calls == 1
    np.testing.assert_allclose(found.x[..., 0], x, atol=1e-12)
