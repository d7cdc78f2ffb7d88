from typing import Any, Literal, SupportsComplex, SupportsFloat, final

from lapackwrap._bridge.call import Signature
from lapackwrap._bridge.plan import Probe as Probe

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
        alpha: SupportsComplex | SupportsFloat | None = None,
        beta: SupportsComplex | SupportsFloat | None = None,
        info: Literal["always", "failed", "never"] = "always",
        name: str | None = None,
        dtype: str | None = None,
        rcond: float = -1.0,
        ilo: int = 1,
        ihi: int = -1,
    ) -> tuple[Any, ...]: ...

@final
class Routine(Driver):
    def __init__(self, name: str) -> None: ...
