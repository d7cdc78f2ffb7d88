"""JAX, by replacing how its primitives are lowered. Its derivatives and batching rules then follow.

What is counted is each operation that JAX compiles, not each time that the program runs.
"""

from collections import Counter
from collections.abc import Callable
from types import ModuleType

from lapackwrap._integrations.accelerate.report import Call

TESTED = ((0, 8), (0, 12))

_COUNTS: Counter[Call] = Counter()


def install(library: ModuleType, force: bool) -> Callable[[], None]:
    from lapackwrap._integrations.accelerate import jax_lowering

    return jax_lowering.install(_COUNTS, force)


def counts() -> Counter[Call]:
    return _COUNTS.copy()
