"""Shapes other than a batch of square matrices, beside NumPy or SciPy."""

from functools import partial
from typing import Any

import numpy as np
import scipy.linalg

from benchmarks.duel import Calls, Duel, definite, normal, suite_of
from lapackwrap import blas, lapack, linalg

MANY = 100_000


def duel(name: str, n: int, batch: int, ours: Any, rival: Any, make: Any) -> Duel:
    def prepare(n: int, batch: int) -> Calls:
        inputs = make()
        return Calls(partial(ours, *inputs), partial(rival, *inputs))

    return Duel(name, n, batch, 1, prepare)


def normals(*shapes: tuple[int, ...]) -> list[Any]:
    return [normal(*shape) for shape in shapes]


def product(a: tuple[int, ...], b: tuple[int, ...]) -> Duel:
    name = " @ ".join("x".join(map(str, shape)) for shape in (a, b))
    batch = max(shape[0] if len(shape) > 2 else 1 for shape in (a, b))
    return duel(name, a[-1], batch, linalg.matmul, np.matmul, partial(normals, a, b))


def dot(n: int, batch: int) -> Duel:
    return duel("dot", n, batch, blas.dot, np.vecdot, partial(normals, (batch, n), (batch, n)))


def solves(n: int, b: tuple[int, ...]) -> list[Duel]:
    """One matrix, which a peer meets with all the right-hand sides as columns."""

    def as_columns(solve: Any) -> Any:
        if len(b) == 2:
            return solve
        return lambda a, b: solve(a, b[..., 0].T).T[..., None]

    def make(factor: Any) -> Any:
        return lambda: (factor(definite(n)), normal(*b))

    def cho_solve(c: Any, b: Any) -> Any:
        return scipy.linalg.cho_solve((c, True), b, check_finite=False)

    triangular = {"lower": True, "check_finite": False}
    forms = {
        "solve": (linalg.solve, np.linalg.solve, np.asarray),
        "potrs": (lapack.potrs, cho_solve, np.linalg.cholesky),
        "solve_triangular": (
            partial(linalg.solve_triangular, **triangular),
            partial(scipy.linalg.solve_triangular, **triangular),
            np.linalg.cholesky,
        ),
    }
    label, batch = ("broadcast", b[0]) if len(b) > 2 else (f"{b[1]} columns", 1)
    return [
        duel(f"{name}, {label}", n, batch, ours, as_columns(rival), make(factor))
        for name, (ours, rival, factor) in forms.items()
    ]


def single(name: str, rows: int, n: int) -> Duel:
    shapes = [(rows, n), (rows,)][: 2 if name == "lstsq" else 1]
    ours, rival = getattr(linalg, name), getattr(np.linalg, name)
    return duel(f"one {name}, {rows} rows", n, 1, ours, rival, partial(normals, *shapes))


DUELS = [
    *(dot(n, 200_000 // n) for n in (3, 16, 100, 2_000)),
    *(
        product((200_000 // (m * k + k * n), m, k), (200_000 // (m * k + k * n), k, n))
        for m, k, n in [
            *((n, n, 1) for n in (3, 8, 32, 100)),
            *((1, n, n) for n in (3, 8, 32, 100)),
            *((n, 1, n) for n in (3, 16)),
            *((1, 200, 1), (3, 20, 3), (3, 200, 3), (20, 3, 3), (200, 3, 3), (3, 3, 200)),
            *((7, 65, 1), (65, 7, 1), (2, 64, 2), (6, 3, 6), (3, 6, 6), (6, 6, 3)),
        ]
    ),
    *(product((n, n), (n, MANY)) for n in (3, 8)),
    *(product((MANY, n), (n, n)) for n in (3, 8)),
    product((3, MANY), (MANY, 3)),
    *(product((n, n), (200_000 // n**2, n, n)) for n in (3, 6, 32)),
    *(product((200_000 // n**2, n, n), (n, n)) for n in (3, 6, 32)),
    *(product((n, n), (200_000 // n, n, 1)) for n in (3, 8, 64)),
    *(case for n in (3, 8, 32) for b in [(n, 20_000), (20_000, n, 1)] for case in solves(n, b)),
    *(
        single(name, *shape)
        for name in ("lstsq", "pinv", "cond", "matrix_rank")
        for shape in [(3, 3), (20, 4), (16, 16), (200, 10), (1_000, 10)]
    ),
]

SUITES = [suite_of("shapes", "thin, wide and broadcast shapes, on one thread", "peer", DUELS, 1)]
