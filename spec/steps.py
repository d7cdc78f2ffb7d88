"""The steps of composed routines, which kernels/steps.h explains. None is public, or can fail."""

from spec.common import GENERAL, IN_DOUBLE, INTEGER, REAL
from spec.model import Array, CoreFlag, Parameter, Routine, Trait

VECTOR = Array("x", "m", "A")
WEIGHTS = Array("weights", "m", "D", Trait.REAL | Trait.OPTIONAL)
RANK = Array("rank", "", "PIV", Trait.INT32 | Trait.OPTIONAL)
COLUMN = {"n": "1"}

# Apart from lstsq, so that it goes by chunks while gelsd factors a shared matrix once.
residuals = Routine(
    inputs=[GENERAL, Array("b", "m, nrhs"), Array("x", "n, nrhs"), RANK],
    results=[Array("residuals", "nrhs", traits=Trait.REAL)],
    is_composed=True,
)

measure = Routine(
    inputs=[VECTOR, WEIGHTS, RANK],
    parameters=[Parameter("how", INTEGER), Parameter("full_rank", INTEGER)],
    options=[IN_DOUBLE],
    results=[Array("size", "", "E", Trait.REAL)],
    sizes=COLUMN,
    lower="step",
)

divide = Routine(
    inputs=[VECTOR, Array("divisor", "", "D", Trait.REAL)],
    results=[Array("quotient", "m", "A", over="x")],
    sizes=COLUMN,
)

truncate = Routine(
    inputs=[VECTOR, WEIGHTS, Array("tolerances", "", "SCALE", Trait.REAL | Trait.OPTIONAL)],
    parameters=[Parameter("tolerance", REAL), Parameter("terms", INTEGER)],
    options=[IN_DOUBLE, CoreFlag("ABSOLUTE")],
    results=[Array("kept", "m", "A", Trait.OPTIONAL, over="x"), RANK],
    sizes=COLUMN,
    lower="step",
)

condition = Routine(
    inputs=[Array("first", "", "A"), Array("second", "", "D"), Array("unit", "", "E")],
    parameters=[Parameter("divides", INTEGER)],
    results=[Array("cond", "", "A")],
    sizes={"m": "1", "n": "1"},
)

clear_reflectors = Routine(
    inputs=[Array("factors", "n, n", "A"), Array("q", "n, n", "U", Trait.OPTIONAL)],
    results=[
        Array("h", "n, n", "A", over="factors"),
        Array("same_q", "n, n", "U", Trait.OPTIONAL, over="q"),
    ],
    lower="eigen",
)

order_by_size = Routine(
    inputs=[Array("v", "n, k", "U"), Array("w", "n", "D", Trait.REAL)],
    results=[
        Array("u", "n, k", "U", Trait.OPTIONAL, over="v"),
        Array("s", "n", "D", Trait.REAL, over="w"),
        Array("vh", "k, n", "V", Trait.OPTIONAL | Trait.AS_ADJOINT),
    ],
    sizes={"k": "k"},
)
