"""Sizes at which the engine blocks, tiles or lets OpenBLAS use threads."""

import itertools
import os

import numpy as np
import pytest

import lapackwrap
from lapackwrap import blas, lapack
from table import ROUTINES, Case
from table.case import present
from table.design import parametrize, spread
from table.layouts import same_bits

from .processes import isolated, run_python, thread_count


def large_cases():
    for routine in ROUTINES.values():
        dtypes, variants = spread(routine.dtypes, routine), spread(routine.few_variants(), routine)
        for m, n, nrhs in [(70, 53, 1), (165, 171, 67)]:
            shape = routine.fit(m, n)
            yield Case(routine, next(dtypes), *shape, nrhs, 1, next(variants), path="vendor")


@parametrize("case", large_cases())
def test_one_large_matrix(case):
    case.but(threads=1).verify(layout="mixed")


@pytest.mark.parametrize("name", ["gesv", "inv", "potrf", "trsm", "gels", "stevd", "gemm", "syrk"])
def test_with_the_threads_of_openblas(name):
    case = Case(ROUTINES[name], "float64", 210, 210, 130, batch=1, path="vendor", threads=2)
    inputs = case.make()
    assert case.plan(inputs).threads == 2
    case.verify(inputs)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["getrf", "potrf"])
def test_every_remainder_of_a_panel(name, dtype):
    for n in [*range(1, 19), 96, 97, 128, 129]:
        Case(ROUTINES[name], dtype, n, n, batch=2, path="vendor", threads=1).verify()


def test_the_widest_blocks_of_reflectors():
    case = Case(ROUTINES["geqrf"], "float32", 140, 660, batch=1, path="vendor", threads=1)
    case.verify()


@pytest.mark.parametrize("name", ["gemm", "herk"])
@pytest.mark.parametrize(
    "layouts", list(itertools.product(["F", "sliced"], repeat=2)), ids="-".join
)
def test_products_of_several_tiles(name, layouts):
    for options in ({}, {"beta": 0.5}):
        case = Case(
            ROUTINES[name], "complex64", 520, 515, 517, 1, options, path="vendor", threads=1
        )
        case.verify(layout=layouts[0], out=layouts[1])


def test_half_precision_sums_across_tiles_in_single():
    a, b = np.ones((3, 70_000), np.float16), np.full((70_000, 2), 0.25, np.float16)
    assert (blas.gemm(a, b, path="vendor") == np.float16(17_500)).all()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("conjugates", [False, True])
def test_a_product_with_its_own_transpose(order, conjugates, rng):
    a = rng.standard_normal((2, 40, 30, 2)).view(complex)[..., 0]
    for alpha, trans in itertools.product([2, 1j], [("N", "T"), ("T", "N")]):
        trans = [t.replace("T", "C") if conjugates else t for t in trans]
        left, right = ({"N": a, "T": a.mT, "C": a.conj().mT}[t] for t in trans)
        want = alpha * left @ right
        out = np.empty_like(want).mT if order == "F" else np.empty_like(want)
        blas.gemm(a, a, alpha=alpha, trans_a=trans[0], trans_b=trans[1], out=out, path="vendor")
        np.testing.assert_allclose(out, want, atol=1e-12)


def test_usable_operands_need_no_scratch_and_others_little():
    a = np.empty((4000, 4000), np.float32)
    for b in (a, a.T, a[:, :1000]):
        assert lapackwrap.explain(blas.gemm, a, b).workspace_bytes < 2**10
    for b in (a[::-1], a.view(np.float16)[:, :4000]):
        assert lapackwrap.explain(blas.gemm, b, b).workspace_bytes < 2**22


def test_scratch_does_not_grow_with_the_right_hand_sides():
    a, b = np.eye(100), np.broadcast_to(1.0, (100, 1_000_000))
    assert lapackwrap.explain(lapack.gesv, a, b).workspace_bytes < 2**20


def check_that_equal_matrices_give_equal_bits(dtype):
    """An odd size puts each matrix of a batch at another alignment."""
    for routine in ROUTINES.values():
        for layout, nrhs in [("C", 1), ("F", 1), ("F", 5)] if dtype in routine.dtypes else []:
            case = Case(routine, dtype, *routine.fit(37, 37), nrhs, 1, path="vendor")
            inputs = {k: v if v is None else v.repeat(4, 0) for k, v in case.make().items()}
            for name, array in present(case.but(batch=4).run(inputs, layout, layout)).items():
                assert all(same_bits(array[0], other) for other in array), (case, layout, name)


@pytest.mark.parametrize("core", ["Nehalem", ""])
@pytest.mark.wide
def test_alignment_changes_no_bit(core):
    """OpenBLAS's older kernels treat the unaligned start of a vector apart."""
    run_python(
        f"from {__name__} import check_that_equal_matrices_give_equal_bits as check\n"
        "check('float32'); check('float64'); check('complex64')",
        **({"OPENBLAS_CORETYPE": core} if core else {}),
    )


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@isolated
@pytest.mark.wide
def test_threads_work_at_one_level_at_a_time():
    one, many = np.eye(200), np.eye(140) + np.zeros((8, 1, 1))
    assert lapackwrap.explain(lapack.inv, one, threads=2).threads == 2
    assert lapackwrap.explain(lapack.inv, one[:40, :40], threads=2).threads == 1

    lapack.inv(many, threads=1)
    before = thread_count()
    lapack.inv(one, threads=1)
    assert thread_count() == before
    lapack.inv(many, threads=2)  # starts a worker of ours, and none of OpenBLAS's
    assert thread_count() == before + 1
    lapack.inv(one, threads=2)
    assert thread_count() == before + 2
