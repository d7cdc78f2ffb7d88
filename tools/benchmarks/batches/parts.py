"""A routine beside one of ours that contains it, or beside its own plainest call."""

from functools import partial

import numpy as np

from benchmarks.duel import Calls, Duel, definite, normal, suite_of
from lapackwrap import blas, lapack, linalg

BATCHES = {3: 20_000, 6: 5_000, 16: 1_000}


def potrs(n: int, batch: int) -> Calls:
    a, b = definite(batch, n), normal(batch, n, 1)
    return Calls(partial(lapack.potrs, lapack.potrf(a).c, b), partial(lapack.posv, a, b))


def trsm(n: int, batch: int) -> Calls:
    a, b = definite(batch, n), normal(batch, n, 1)
    c = np.linalg.cholesky(a)
    return Calls(partial(blas.trsm, c, b), partial(lapack.posv, a, b), np.linalg.solve(c, b))


def getrs(n: int, batch: int) -> Calls:
    a, b = normal(batch, n, n), normal(batch, n, 1)
    return Calls(partial(lapack.getrs, *lapack.getrf(a)[:2], b), partial(lapack.gesv, a, b))


def from_lu(name: str, n: int, batch: int) -> Calls:
    a, b = normal(batch, n, n), normal(batch, n, 1)
    if name == "getrf":
        ours, right = lapack.getrf, lapack.getrf(a, path="vendor").lu
    else:
        ours = getattr(linalg, name)
        right = np.linalg.det(a) if name == "det" else np.linalg.slogdet(a).sign
    return Calls(partial(ours, a), partial(lapack.gesv, a, b), right)


def product(form: str, n: int, batch: int) -> Calls:
    a, b, c = normal(3, batch, n, n)
    ours, right = {
        "syrk": (partial(blas.syrk, a), a @ a.mT),
        "gemm a.T b": (partial(blas.gemm, a.mT, b), a.mT @ b),
        "gemm a b.T": (partial(blas.gemm, a, b.mT), a @ b.mT),
        "gemm beta": (partial(blas.gemm, a, b, c, beta=0.5), a @ b + c / 2),
    }[form]
    return Calls(ours, partial(blas.gemm, a, b), right)


def with_keywords(n: int, batch: int) -> Calls:
    a, b = normal(n, n), normal(n)
    return Calls(lambda: linalg.solve(a, b, threads=1, errors="nan"), lambda: linalg.solve(a, b))


def with_one_singular(n: int, batch: int) -> Calls:
    sound, b = normal(batch, n, n), normal(batch, n, 1)
    a, right = sound.copy(), np.linalg.solve(sound, b)
    a[batch // 2, 0], right[batch // 2] = 0, np.nan
    solve = partial(linalg.solve, errors="nan")
    return Calls(partial(solve, a, b), partial(solve, sound, b), right)


PARTS = {
    "potrs": (0.85, potrs),
    "trsm": (0.85, trsm),
    "getrs": (0.85, getrs),
    "det": (0.85, partial(from_lu, "det")),
    "getrf": (0.6, partial(from_lu, "getrf")),
    "slogdet": (0.5, partial(from_lu, "slogdet")),
    "syrk": (0.85, partial(product, "syrk")),
    "gemm a.T b": (0.75, partial(product, "gemm a.T b")),
    "gemm a b.T": (0.75, partial(product, "gemm a b.T")),
    "gemm beta": (0.6, partial(product, "gemm beta")),
    "one singular": (1 / 1.15, with_one_singular),
}
DUELS = [Duel(name, n, batch, *how) for name, how in PARTS.items() for n, batch in BATCHES.items()]
DUELS.append(Duel("keywords", 3, 1, 0.6, with_keywords))

SUITES = [suite_of("parts", "a part beside the whole, on one thread", "whole", DUELS, 1)]
