"""One description of every dense routine, from which the tests of the contract are derived.

Any surface can be checked against it:

    case = Case(ROUTINES["gesv"], "float64", m=5, n=5)
    inputs = case.make()                    # NumPy arrays with one batch axis, by name
    x, info = my_gesv(**inputs, **case.keywords)
    case.check(inputs, {"x": x, "info": info})

`case.run(inputs)` makes the call through `lapackwrap.lapack` or `lapackwrap.blas`.
"""

from . import (
    banded,
    composed,
    eigen,
    functions,
    general_eigen,
    least_squares,
    lu,
    products,
    qr,
    symmetric,
    systems,
)
from .case import Case
from .routine import DTYPES, Routine

__all__ = ["DTYPES", "ROUTINES", "Case", "Routine"]

ROUTINES = {
    routine.name: routine
    for family in (
        lu,
        systems,
        banded,
        symmetric,
        qr,
        least_squares,
        eigen,
        general_eigen,
        functions,
        composed,
        products,
    )
    for routine in family.ROUTINES
}
