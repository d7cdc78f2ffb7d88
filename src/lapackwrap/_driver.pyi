from typing import Any, Literal, SupportsComplex, SupportsFloat, TypeVar, final

from lapackwrap._call import Signature
from lapackwrap._plan import Probe as Probe

_Results = TypeVar("_Results", bound=tuple[Any, ...])

class Driver(Signature):
    def __call__(
        self,
        inputs: tuple[Any, ...],
        flags: int = 0,
        skip: int = 0,
        out: Any = None,
        copy: bool | None = None,
        threads: int | None = None,
        stream: Any = None,
        path: str | Probe = "auto",
        *,
        info: Literal["always", "failed", "never"] = "always",
        alpha: SupportsComplex | SupportsFloat | None = None,
        beta: SupportsComplex | SupportsFloat | None = None,
        rcond: float = -1.0,
        ilo: int = 1,
        ihi: int = -1,
        dtype: str | None = None,
        name: str | None = None,
    ) -> tuple[Any, ...]: ...

@final
class Routine(Driver):
    def __init__(self, name: str) -> None: ...
    def quick(self, a: object, b: object = None, flags: int = 0, skip: int = 0, /) -> Any: ...
    def quick_as(
        self, cls: type[_Results], a: object, b: object = None, flags: int = 0, skip: int = 0, /
    ) -> _Results | None: ...
