from typing import final

from lapackwrap._bridge.contraction import DimensionNumbers
from lapackwrap._bridge.driver import Driver

@final
class SparseQR(Driver):
    def __init__(self, tol: float) -> None: ...

@final
class DotGeneral(Driver):
    def __init__(self, dimension_numbers: DimensionNumbers, dtype: str | None) -> None: ...
