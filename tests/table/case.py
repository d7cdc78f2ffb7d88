"""One call of one routine: making its inputs, running it and checking its results."""

import dataclasses
import itertools
from types import SimpleNamespace

import numpy as np

from devices import CPU, Device
from lapackwrap._bridge.plan import Planned, Probe

from .algebra import widen
from .bound import Bound
from .draw import Draw
from .layouts import LAYOUTS, Placed
from .routine import Routine

# Fills results before a call, so that an entry which is never written fails its check.
STALE = 12345


def select(arrays, index):
    """Part of the batch of each array."""
    return {name: None if a is None else a[index] for name, a in arrays.items()}


def present(arrays):
    return {name: array for name, array in arrays.items() if array is not None}


@dataclasses.dataclass(frozen=True)
class Case:
    routine: Routine
    dtype: str
    m: int
    n: int
    nrhs: int = 2
    batch: int = 5
    options: dict = dataclasses.field(default_factory=dict)
    device: Device = CPU
    path: str = "auto"
    threads: int | None = None

    def but(self, **changes):
        return dataclasses.replace(self, **changes)

    def __str__(self):
        sizes = f"{self.batch}of{self.m}x{self.n}" + (f"r{self.nrhs}" if self.routine.rhs else "")
        options = (f"{name.lstrip('_')}:{value}" for name, value in self._changed().items())
        threads = [f"threads:{self.threads}"] if self.threads else []
        words = self.routine, self.device, self.path, self.dtype, sizes, *options, *threads
        return "-".join(map(str, words))

    def _changed(self):
        is_real = np.dtype(self.dtype).kind != "c"
        return {
            name: value.real if is_real and isinstance(value, complex) else value
            for name, value in self.options.items()
            if value != self.routine.options[name][0]
        }

    @property
    def settings(self):
        """Every option, defaults included, as attributes."""
        defaults = {name: values[0] for name, values in self.routine.options.items()}
        return SimpleNamespace(**defaults | self._changed())

    @property
    def keywords(self):
        """The routine's own options that differ from their defaults."""
        changed = {name: v for name, v in self._changed().items() if not name.startswith("_")}
        return changed | self.routine.keywords(self.settings, self.n)

    @property
    def is_reproducible(self):
        """NVIDIA's routines do not promise the same bits twice."""
        return not self.device.is_gpu or self.path == "kernel"

    def make(self, seed=0, scale="one", structure="plain", garbage=None):
        """Input -> a C-ordered NumPy array with one batch axis, or None."""
        drawn = self.routine.make(Draw(self, seed, scale, structure, garbage), self.settings)
        kinds = {name: "index" for name, a in present(drawn).items() if a.dtype == np.int32}
        kinds |= self.routine.input_kinds
        return drawn | {
            name: np.array(a, self.routine.dtype_of(name, self.dtype, kinds), order="C")
            for name, a in present(drawn).items()
        }

    def blank_results(self, batch_shape=None):
        """Result -> a NumPy array of its shape and type, or None. `info` is last."""
        batch_shape = (self.batch,) if batch_shape is None else batch_shape
        sizes = {"m": self.m, "n": self.n, "r": self.nrhs}
        sizes |= {"p": min(self.m, self.n), "e": max(self.n - 1, 0)}
        sizes |= self.routine.lengths(self.settings, self.n)
        shapes = self.routine.results(self.settings) | (
            {"info": ""} if self.routine.has_info else {}
        )
        blanks = dict.fromkeys(shapes)
        for name, letters in present(shapes).items():
            shape = (*batch_shape, *(sizes[letter] for letter in letters))
            blanks[name] = np.full(shape, STALE, self.routine.dtype_of(name, self.dtype))
        return blanks

    def fits_in_place(self):
        inputs, results = present(self.but(batch=0).make()), present(self.blank_results((0,)))
        return any(
            name in inputs and result in results and inputs[name].shape == results[result].shape
            for result, name in self.routine.in_place.items()
        )

    def call(self, arrays, out=None, **keywords):
        """Calls the routine on arrays of the device. `out` maps each result to one, or None."""
        if out is not None:
            keywords["out"] = tuple(out.values()) if self.routine.has_info else out["out"]
        keywords = {"path": self.path, "threads": self.threads} | self.keywords | keywords
        return self.routine.function(**arrays, **keywords)

    def plan(self, arrays):
        """What `lapackwrap.explain` would report."""
        try:
            self.call(arrays, path=Probe(self.path))
        except Planned as planned:
            return planned.plan
        raise AssertionError("the call was not planned")

    def place(self, arrays, layout="C", batch_axes=1):
        """Name -> Placed or None. The layout "mixed" gives each array another one."""
        start = self.m + len(arrays)
        layouts = itertools.islice(itertools.cycle(LAYOUTS), start, None, 3)
        return {
            name: None
            if a is None
            else Placed(a, self.device, next(layouts) if layout == "mixed" else layout, batch_axes)
            for name, a in arrays.items()
        }

    def run(self, inputs, layout="C", out=None, in_place=False, batch_shape=None):
        """Result -> a NumPy array with one batch axis, or None.

        `out` is the layout of the results, which the routine allocates if it is None.
        `batch_shape` splits the batch axis for the call.
        """
        batch_shape = (self.batch,) if batch_shape is None else batch_shape
        axes = len(batch_shape)
        sources = self.place(_reshape(inputs, 1, batch_shape), layout, axes)
        targets = {}
        if out or in_place:
            targets = self.place(self.blank_results(batch_shape), out or "C", axes)
        if in_place:
            targets |= {result: sources[name] for result, name in self.routine.in_place.items()}

        returned = self.call(arrays_of(sources), arrays_of(targets) or None)

        for name, source in present(sources).items():
            assert source in targets.values() or source.is_untouched(), f"{name} was written"
        results = self.fetch(returned) if not targets else self._read(returned, targets)
        return _reshape(results, axes, (self.batch,))

    def _name(self, returned):
        return returned._asdict() if self.routine.has_info else {"out": returned}

    def fetch(self, returned):
        """What the routine returned, as NumPy arrays by name."""
        results = self._name(returned)
        for array in present(results).values():
            assert isinstance(array, self.device.xp.ndarray | self.device.xp.generic)
        return {name: self.device.get(array) for name, array in results.items()}

    def _read(self, returned, targets):
        for name, array in self._name(returned).items():
            assert array is (targets[name] and targets[name].array), f"{name} is not out's"
        return {name: target and target.read() for name, target in targets.items()}

    def check(self, inputs, results, widen=widen):
        """Checks shapes, types, `info` if it is there, and accuracy. Every matrix must succeed."""
        count = len(next(iter(present(inputs).values())))
        blanks = self.blank_results((count,))
        if "info" not in results:
            blanks.pop("info", None)
        assert _describe(results) == _describe(blanks)
        got = SimpleNamespace(**{name: widen(a) for name, a in results.items()})
        if "info" in results:
            assert (got.info == self.routine.expected_info(got)).all(), f"info is {got.info}"
        for name, array in present(results).items():
            assert np.isfinite(array).all() or name in self.routine.may_be_nonfinite, name
        given = SimpleNamespace(**{name: widen(a) for name, a in inputs.items()})
        vars(given).update(vars(self.settings))
        self.routine.check(given, got, Bound(self.dtype, max(self.m, self.n)))

    def verify(self, inputs=None, **how):
        """Runs and checks, and returns the results."""
        inputs = self.make() if inputs is None else inputs
        results = self.run(inputs, **how)
        self.check(inputs, results)
        return results


def arrays_of(placed):
    return {name: p and p.array for name, p in placed.items()}


def _reshape(arrays, batch_axes, batch_shape):
    return {
        name: None if a is None else a.reshape((*batch_shape, *a.shape[batch_axes:]))
        for name, a in arrays.items()
    }


def _describe(arrays):
    return [(name, None if a is None else (a.shape, a.dtype)) for name, a in arrays.items()]
