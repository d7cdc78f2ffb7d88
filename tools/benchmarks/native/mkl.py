"""MKL's compact routines, on one thread each. They neither pivot nor report failures."""

import ctypes
import functools
import importlib.metadata
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.batches.small import REAL, grid, time_us
from benchmarks.contest import describe, time_call
from benchmarks.libraries import home
from benchmarks.operations import check, make_inputs
from benchmarks.records import Job, Record, Settings, Suite, least_leads

ROW_MAJOR, NO_TRANSPOSE, UPPER, LOWER, NON_UNIT, UNIT, LEFT = 101, 111, 121, 122, 131, 132, 141
# Packing a piece at a time keeps it in cache. The best of these sizes counts.
PIECE_BYTES = (2**15, 2**18, 2**30)
WIDEST_PACK = 16


@functools.cache
def load() -> ctypes.CDLL | None:
    try:
        files = importlib.metadata.files("mkl") or []
    except importlib.metadata.PackageNotFoundError:
        return None
    path = next(file for file in files if file.name.startswith("libmkl_rt.so"))
    mkl = ctypes.CDLL(str(path.locate()))
    mkl.MKL_Set_Threading_Layer(1)  # sequential
    return mkl


class Compact:
    """Packs, computes and unpacks one job, with all scratch allocated beforehand."""

    def __init__(self, job: Job, inputs: list[Any], piece_bytes: int) -> None:
        self.mkl: Any = load()
        self.job, self.inputs, self.n = job, inputs, job.n
        self.letter = "s" if job.dtype == "float32" else "d"
        self.scalar = ctypes.c_float if job.dtype == "float32" else ctypes.c_double
        self.format = self.mkl.mkl_get_format_compact()
        packs = max(piece_bytes // (WIDEST_PACK * inputs[0][0].nbytes), 1)
        self.piece = min(packs * WIDEST_PACK, job.batch)
        self.room = (self.piece + WIDEST_PACK) * (job.n + 1) * job.n
        self.memory = [np.zeros(self.room + WIDEST_PACK, job.dtype) for _ in range(3)]
        self.a, self.b, self.c = (
            ctypes.c_void_p(-(-m.ctypes.data // 64) * 64) for m in self.memory
        )
        self.info = ctypes.byref(ctypes.c_int())
        self.sources = [self.addresses(array) for array in inputs]

    @staticmethod
    def addresses(array: Any) -> Any:
        return np.arange(array.ctypes.data, array.ctypes.data + array.nbytes, array.strides[0])

    def __call__(self) -> list[Any]:
        """Results are allocated here, as ours are."""
        results = [np.empty_like(self.inputs[-1])]
        if self.job.operation == "geqrf":
            results.append(np.empty((self.job.batch, self.n, 1), self.job.dtype))
        arrays = self.inputs + results
        tables = self.sources + [self.addresses(result) for result in results]
        lists = [(t.ctypes.data, a.shape[2]) for t, a in zip(tables, arrays, strict=True)]
        for start in range(0, self.job.batch, self.piece):
            self.count = min(self.piece, self.job.batch - start)
            for place, packed in zip(lists[: len(self.inputs)], (self.a, self.b), strict=False):
                self.move("gepack", *place, start, packed)
            computed = getattr(self, self.job.operation)()
            for place, packed in zip(lists[len(self.inputs) :], computed, strict=True):
                self.move("geunpack", *place, start, packed)
        return results

    def run(self, name: str, *arguments: Any) -> None:
        function = getattr(self.mkl, f"mkl_{self.letter}{name}_compact")
        function(ROW_MAJOR, *arguments, self.format, self.count)

    def move(self, name: str, table: int, columns: int, start: int, packed: Any) -> None:
        matrices = ctypes.c_void_p(table + 8 * start)
        self.run(name, self.n, columns, matrices, columns, packed, columns)

    def cholesky(self) -> list[Any]:
        self.run("potrf", LOWER, self.n, self.a, self.n, self.info)
        return [self.a]

    def solve(self) -> list[Any]:
        n = self.n
        self.run("getrfnp", n, n, self.a, n, self.info)
        for triangle, diagonal in [(LOWER, UNIT), (UPPER, NON_UNIT)]:
            options = LEFT, triangle, NO_TRANSPOSE, diagonal
            self.run("trsm", *options, n, 1, self.scalar(1), self.a, n, self.b, 1)
        return [self.b]

    def inv(self) -> list[Any]:
        self.run("getrfnp", self.n, self.n, self.a, self.n, self.info)
        self.run("getrinp", self.n, self.a, self.n, self.c, self.room, self.info)
        return [self.a]

    def geqrf(self) -> list[Any]:
        self.run("geqrf", self.n, self.n, self.a, self.n, self.b, self.c, self.room, self.info)
        return [self.a, self.b]

    def matmul(self) -> list[Any]:
        n, one, zero = self.n, self.scalar(1), self.scalar(0)
        options = NO_TRANSPOSE, NO_TRANSPOSE
        self.run("gemm", *options, n, n, n, one, self.a, n, self.b, n, zero, self.c, n)
        return [self.c]


def check_binding(job: Job, inputs: list[Any]) -> None:
    """On matrices that need no pivoting, to show that these calls compute what ours do."""
    inputs = [inputs[0] + np.eye(job.n, dtype=job.dtype) * 4 * job.n, *inputs[1:]]
    results = Compact(job, inputs, PIECE_BYTES[0])()
    if job.operation == "cholesky":
        results = [np.tril(results[0])]
    if job.operation == "geqrf":
        results = [results[0], results[1][..., 0], np.zeros(job.batch, np.int32)]
    check(job, inputs, results)


def measure(job: Job, settings: Settings) -> Record:
    record, inputs = Record(job), make_inputs(job)
    time_us(record, inputs, settings, threads=1)
    try:
        check_binding(job, inputs)
    except AssertionError as error:
        record.notes["mkl"] = f"absent: {describe(error)}"
    else:
        calls = (Compact(job, inputs, size) for size in PIECE_BYTES)
        record.seconds["mkl"] = min(time_call(call, home("cpu"), settings) for call in calls)
    return record


def jobs(device: str) -> Iterator[Job]:
    if device == "cpu" and load():
        operations = ("cholesky", "solve", "inv", "geqrf", "matmul")
        yield from grid("mkl", device, operations, REAL, (3, 4, 8, 16, 32))


SUITES = [
    Suite(
        "mkl",
        "MKL's compact routines with packing, on one thread each, if `mkl` is installed",
        jobs,
        measure,
        lambda records: least_leads(records, 1),
    )
]
