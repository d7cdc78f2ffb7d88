"""The functions that end in array arithmetic, beside NumPy's or SciPy's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg

from benchmarks.duel import Calls, Duel, definite, normal, suite_of
from lapackwrap import linalg

# The batch and the goal, by order.
SIZES = {4: (5_000, 2), 16: (500, 1), 500: (1, 0.9)}

CALLS = {
    "spectral norm": (np.linalg, lambda la, a: la.matrix_norm(a, ord=2)),
    "norm of rows": (np.linalg, lambda la, a: la.vector_norm(a, axis=-1)),
    "matrix_power": (np.linalg, lambda la, a: la.matrix_power(a, 5)),
    "lu": (scipy.linalg, lambda la, a: la.lu(a)[1]),
    "pivoted qr": (scipy.linalg, lambda la, a: la.qr(a, pivoting=True)[0]),
    "cho_factor": (scipy.linalg, lambda la, a: la.cho_factor(a)[0][..., -1]),
}


def prepare(original: Any, call: Callable[[Any, Any], Any], n: int, batch: int) -> Calls:
    a = definite(batch, n) if original is scipy.linalg else normal(batch, n, n)
    return Calls(partial(call, linalg, a), partial(call, original, a))


DUELS = [
    Duel(name, n, batch, goal, partial(prepare, *how))
    for name, how in CALLS.items()
    for n, (batch, goal) in SIZES.items()
]

SUITES = [suite_of("arithmetic", "norms, powers and factors, on one thread", "original", DUELS, 1)]
