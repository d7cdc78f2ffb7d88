"""Calls inside a kernel, described by the table's routines and checked by its residuals."""

import dataclasses
import itertools
from types import SimpleNamespace

import numpy as np

from table import ROUTINES, Case
from table.case import STALE, select
from table.draw import hide_a_dependence, magnify_a_dependence

# Each operand in order, as "input>result" in the table's names.
SIGNATURES = {
    "potrf": "a>c",
    "potrs": "c b>x",
    "posv": "a>c b>x",
    "getrf": "a>lu >piv",
    "getrs": "lu piv b>x",
    "gesv": "a>lu >piv b>x",
    "trsm": "a b>out",
    "gtsv": "dl d du b>x work",
    "geqrf": "a>factors >tau",
    "gelqf": "a>factors >tau",
    "orgqr": "factors>q tau work",
    "orglq": "factors>q tau work",
    "ormqr": "factors tau c>c",
    "ormlq": "factors tau c>c",
    "gels": "a>factors >tau b>x",
    "syevd": "a>v >w work",
    "stevd": "d>w e >v work",
}
BATCH = 8


@dataclasses.dataclass(frozen=True)
class Level:
    """Who solves, and the sizes that suit them. `threads` is None at thread level."""

    name: str
    threads: int | None
    matrices: int
    long: int
    short: int
    nrhs: int


LEVELS = REGISTERS, LOCAL, TEAMS, BLOCK = (
    Level("registers", None, 1, 4, 3, 2),
    Level("local", None, 1, 13, 12, 9),
    Level("teams", 32, 4, 13, 6, 11),
    Level("block", 64, 1, 35, 21, 3),
)
WARP = Level("warp", 32, 1, 12, 7, 1)
SCALARS = Level("scalars", 8, 8, 1, 1, 1)


@dataclasses.dataclass(frozen=True)
class Operand:
    name: str
    result: str  # or "" if it is only read
    values: np.ndarray  # with the batch in front

    @property
    def is_matrix(self):
        return self.values.ndim == 3


@dataclasses.dataclass(frozen=True)
class Trial:
    case: Case
    level: Level
    is_row_major: bool = True
    # Whether the leading dimension, or for a class the number of right-hand sides, is compiled in.
    is_static: bool = True

    def __str__(self):
        arrangement = "rows" if self.is_row_major else "columns"
        name = str(self.case).replace("-cpu-auto", "")
        return f"{name}-{self.level.name}-{arrangement}-{'static' if self.is_static else 'dynamic'}"

    @property
    def name(self):
        return self.case.routine.name

    @property
    def options(self):
        """Under the names that the classes take."""
        settings = dict(vars(self.case.settings))
        settings.pop("alpha", None)
        return {"pivot" if name == "_pivoted" else name: v for name, v in settings.items()}

    @property
    def size(self):
        """The shape of the matrix as it is stored."""
        m, n = self.case.m, self.case.n
        return (n, m) if self.name == "gels" and self.options["trans"] != "N" else (m, n)

    def operands(self, inputs, work_size):
        case, options = self.case, self.options
        m, n, dtype = case.m, case.n, case.dtype
        blanks = {
            "piv": ((min(m, n),), np.int32),
            "tau": ((min(m, n),), dtype),
            "w": ((n,), np.finfo(dtype).dtype),
            "v": ((n, n), dtype),
            "work": ((work_size,), dtype),
        }
        for word in SIGNATURES[self.name].split():
            source, _, result = word.partition(">")
            name = source or result
            if result == "v" and not options["vectors"]:
                result = ""
            if not (source or result) or (name == "piv" and not options["pivot"]):
                continue
            if source in inputs:
                values = inputs[source]
            else:
                values = np.full((BATCH, *blanks[name][0]), STALE, blanks[name][1])
            if self.name == "gels" and name == "b":
                values = np.pad(
                    values, [(0, 0), (0, max(n - m, 0)), (0, 0)], constant_values=np.nan
                )
            yield Operand(name, "work" if name == "work" else result, values)

    def run(self, kernel, inputs):
        """`kernel` takes operands, and returns what they have become and the info."""
        operands = list(self.operands(inputs, kernel.work_size))
        arrays, info = kernel(operands)
        results = {"info": info}
        for operand, array in zip(operands, arrays, strict=True):
            if not operand.result:
                assert array.tobytes() == operand.values.tobytes(), f"{operand.name} was written"
            elif operand.result != "work":
                results[operand.result] = array
        if self.name == "gels":
            results["x"] = results["x"][:, : self.case.n]
        return results

    def check(self, inputs, results):
        if not self.case.routine.has_info:
            assert not results["info"].any()
        for case, given in self._promises(inputs):
            case.check(given, {name: results.get(name) for name in case.blank_results()})

    def _promises(self, inputs):
        """A routine that factors and solves also leaves the factors."""
        yield self.case, inputs
        m, n = self.size
        first = {"posv": "potrf", "gesv": "getrf", "gels": "gelqf" if m < n else "geqrf"}
        if self.name in first:
            routine = ROUTINES[first[self.name]]
            options = {name: v for name, v in self.options.items() if name in routine.options}
            yield self.case.but(routine=routine, m=m, n=n, options=options), {"a": inputs["a"]}

    def verify(self, kernel):
        """Ordinary, extreme and failing matrices, with NaN wherever nothing should be read."""
        routine = self.case.routine
        kinds = [{}, *({"scale": scale} for scale in routine.scales)]
        if self.options.get("pivot", True):
            kinds += [{"structure": structure} for structure in routine.structures]
        for kind in kinds:
            inputs = self.case.make(garbage=np.nan, **kind)
            self.check(inputs, self.run(kernel, inputs))

        spoil = ROUTINES["trtrs"].spoil if self.name == "trsm" else routine.spoil
        if spoil:
            step = min(self.case.m, self.case.n) // 2
            self._verify_failure(kernel, lambda one: spoil(one, step, self.case.settings))
        if self.name in ("getrf", "gesv", "potrf", "posv", "gels") and min(self.size) > 1:
            self._verify_failure(kernel, lambda one: hide_a_dependence(one.a))
        if self.name in ("gesv", "gels") and min(self.size) > 3 and self.options.get("pivot", True):
            self._verify_failure(kernel, lambda one: magnify_a_dependence(one.a))
        for name, value in itertools.product(routine.screened, (np.nan, np.inf)):
            self._verify_failure(kernel, lambda one, n=name, x=value: poison(vars(one)[n], x, -1))
        if self.name == "getrs" and self.options["pivot"]:
            for pivot in (0, self.case.n + 1, -(2**31)):
                self._verify_failure(kernel, lambda one, p=pivot: poison(one.piv, p, -2))

    def _verify_failure(self, kernel, spoil):
        """`spoil` edits one problem and returns its info. The others must not notice."""
        inputs, failed = self.case.make(), 2
        healthy = self.run(kernel, inputs)
        info = spoil(SimpleNamespace(**select(inputs, failed)))
        results = self.run(kernel, inputs)
        assert results.pop("info").tolist() == [info * (i == failed) for i in range(BATCH)]
        for name, array in results.items():
            assert np.array_equal(np.delete(array, failed, 0), np.delete(healthy[name], failed, 0))
            if info == 0 or (info > 0 and name in ("lu", "piv") and self.options["pivot"]):
                assert np.isfinite(array[failed]).all()
            elif name == "piv":
                assert array[failed].tolist() == list(range(1, array.shape[1] + 1))
            else:
                assert np.isnan(array[failed]).all(), f"{name} is not NaN"


def poison(array, value, info):
    array.flat[:1] = value
    return info if array.size else 0


def variants(routine):
    """Every set of options, each with every shape that it takes: True is tall, None square."""
    distinct = {
        tuple((name, v) for name, v in options.items() if name != "alpha")
        for options in routine.every_variant()
    }
    shapes = {"square": [None], "tall": [True, None], "wide": [False, None]}
    return list(itertools.product(sorted(distinct), shapes.get(routine.shape, [True, False, None])))


def make_trial(name, dtype, level, turn):
    """Successive turns go through the routine's variants, the arrangements and both times."""
    routine = ROUTINES[name]
    choices = variants(routine)
    options, is_tall = choices[turn % len(choices)]
    m, n = (level.short if is_tall is oblong else level.long for oblong in (False, True))
    dtype = dtype if dtype in routine.dtypes else np.finfo(dtype).dtype.name
    case = Case(routine, dtype, m, n, level.nrhs, BATCH, dict(options))
    return Trial(case, level, (turn + turn // 4) % 2 == 0, turn % 3 != 1)


def covering(names, levels, dtypes):
    """Each routine at each level in each type."""
    return [
        make_trial(name, dtype, level, turn + offset)
        for offset, name in enumerate(names)
        for turn, (dtype, level) in enumerate(itertools.product(dtypes, levels))
    ]


def every_variant(names, levels):
    """In a complex type, where no two options mean the same."""
    return [
        make_trial(name, "complex64", levels[turn % len(levels)], turn)
        for name in names
        for turn in range(len(variants(ROUTINES[name])))
    ]


def distinct(trials):
    return list({str(trial): trial for trial in trials}.values())
