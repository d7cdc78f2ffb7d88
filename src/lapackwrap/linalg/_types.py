"""The common keywords, and results with NumPy's field names."""

from typing import Literal, NamedTuple, TypeAlias, TypedDict

from lapackwrap._options import Array as Array
from lapackwrap._options import Out, Path, Stream

Results: TypeAlias = tuple[Array, ...]


class Options(TypedDict, total=False):
    errors: Literal["raise", "nan"]
    out: Out
    copy: bool | None
    threads: int | None
    stream: Stream
    path: Path


class SolveOptions(Options, total=False):
    assume_a: str | None
    lower: bool
    transposed: bool
    check_finite: bool
    overwrite_a: bool
    overwrite_b: bool


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array
