"""The core's fast paths, with the calls that each is for and the switch that closes it."""

import contextlib
import ctypes
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lapackwrap._paths import LIBRARY, library_directory

HEADER = Path(__file__).parents[3] / "src/core/base/fast_paths.h"
NAMES = [name.lower() for name in re.findall(r"LW_FAST_(\w+)", HEADER.read_text())]


class Use(NamedTuple):
    """Routines of the tests' table, on square matrices of these orders."""

    routines: str
    orders: tuple[int, ...]
    batch: int | None  # None is one matrix with no batch axis
    path: str = "auto"
    is_on_gpu: bool = False
    takes_complex: bool = False
    columns: int = 1  # of a right-hand side
    is_shared: bool = False  # whether one matrix serves the batch


USES = {
    "unplanned": [Use("potrf posv gesv inv det qr syevd", (3, 4), None, takes_complex=True)],
    "unrolled": [
        Use("potrf posv gesv inv gtsv potrs getrs trsm getrf slogdet syrk", (3, 8), 2000),
        Use("potrf gesv inv det qr syevd gesdd gemm", (2, 4), 2000, takes_complex=True),
        Use("geev", (3,), 2000),
        Use("sytrf sytrs chud", (4,), 2000),
    ],
    "unguarded": [Use("potrf posv gesv inv det slogdet", (3, 8), 2000)],
    "short_columns": [Use("gesv", (9, 16), 1000)],
    "down_columns": [Use("potrf posv", (13, 32), None)],
    "across_columns": [Use("gesv potrs trsm", (3, 32), 1, takes_complex=True, columns=2000)],
    "joined_columns": [Use("gesv potrs", (8, 48), 500, takes_complex=True, is_shared=True)],
    "along_rows": [
        Use("gemm", (8, 32), 200, takes_complex=True),
        Use("gemv dot syrk", (12, 32), 200),
    ],
    "narrow_panels": [Use("getrf gesv potrf posv", (40, 96), 1, "vendor")],
    "in_registers": [Use("potrf gesv inv gemm", (12, 24), 50_000, is_on_gpu=True)],
    "short_product": [Use("gemm syrk", (128,), 1, is_on_gpu=True)],
}


@contextlib.contextmanager
def watched(*closed: str) -> Iterator[set[str]]:
    """Gives a set that ends with the paths that were taken."""
    watch = ctypes.CDLL(str(Path(library_directory(), LIBRARY))).lw_private_watch_fast_paths
    taken: set[str] = set()
    watch(True, sum(1 << NAMES.index(name) for name in closed))
    try:
        yield taken
    finally:
        bits = watch(False, 0)
        taken.update(name for i, name in enumerate(NAMES) if bits >> i & 1)
