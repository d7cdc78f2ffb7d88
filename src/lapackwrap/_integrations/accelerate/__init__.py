"""One line that gives the linear algebra of other libraries to our kernels.

`switch.py` decides when a library is switched on, and a module named after the library does it.
"""

from collections import Counter
from typing import Self

from lapackwrap._integrations.accelerate import switch
from lapackwrap._integrations.accelerate.report import Call, Report

# Each has a module here, which is a `switch.Adapter`.
SWITCHES = {name: switch.Switch(name) for name in ("numpy", "torch", "jax")}


class Acceleration:
    """What `accelerate` returns. Leaving it as a context manager undoes it."""

    def __init__(self, libraries: tuple[str, ...], force: bool) -> None:
        self._switches = [SWITCHES[name] for name in dict.fromkeys(libraries or SWITCHES)]
        self._request = switch.Request(force)
        self._at_start = self._counts()
        self._at_end: Counter[Call] | None = None
        try:
            for each in self._switches:
                each.add(self._request, is_required=bool(libraries))
        except BaseException:
            self.undo()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()

    def undo(self) -> None:
        """Gives each library its own code back, unless another acceleration still holds it."""
        with switch.LOCK:
            if self._at_end is None:
                for each in self._switches:
                    each.remove(self._request)
                self._at_end = self._counts()

    def report(self) -> Report:
        """The calls taken and left by all threads, from the start until now or until `undo`."""
        return Report((self._counts() if self._at_end is None else self._at_end) - self._at_start)

    def _counts(self) -> Counter[Call]:
        return sum((each.counts() for each in self._switches), Counter())


def accelerate(*libraries: str, force: bool = False) -> Acceleration:
    """Makes NumPy, PyTorch and JAX use our kernels wherever those are faster, in the whole process.

    `libraries` narrows that to some of "numpy", "torch" and "jax". None is imported: each is
    switched when the program imports it. An untested version is left alone with a warning, or
    raises `RuntimeError` if it was named. `force` takes every call that we can, even where we are
    slower, and is meant for tests.

    >>> with lapackwrap.accelerate() as acceleration:
    ...     np.linalg.det(np.eye(3))
    np.float64(1.0)
    """
    for name in libraries:
        if name not in SWITCHES:
            raise ValueError(f"cannot accelerate {name!r}: choose from {', '.join(SWITCHES)}")
    return Acceleration(libraries, force)
