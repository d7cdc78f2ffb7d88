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
        parameters: tuple[SupportsComplex | SupportsFloat | None, ...] = (),
        info: Literal["always", "failed", "never"] = "always",
        name: str | None = None,
        dtype: str | None = None,
    ) -> tuple[Any, ...]: ...

@final
class Routine(Driver):
    def __init__(self, name: str) -> None: ...
