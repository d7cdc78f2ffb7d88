"""Condition numbers from factors.

They are exact up to order 12. Beyond it they are LAPACK's estimates, which can be too low. The
reciprocal is 0 for a singular matrix, and `info` is 1 for a negative norm.
"""

from spec.common import LOWER, NORM
from spec.model import Array, Routine, Trait

GIVEN_NORM = Array("anorm", "", "D", Trait.REAL)
RECIPROCAL = Array("rcond", "", "E", Trait.REAL)

gecon = Routine(
    place=76,
    inputs=[Array("lu", "n, n", "A"), GIVEN_NORM],
    options=[NORM],
    results=[RECIPROCAL],
    returns="Condition",
    lower="condition",
    doc="""Estimate the reciprocal condition number from the norm and the factors of `getrf`.

    C: The norm is the 1-norm, or with LW_TRANS that of the transpose, which is the infinity norm.

    Python: `norm` is "1" or "I", for the infinity norm.

    >>> lu = lapack.getrf([[1.0, 0.0], [0.0, 4.0]]).lu
    >>> float(lapack.gecon(lu, 4.0).rcond)
    0.25
    """,
)

pocon = Routine(
    place=77,
    inputs=[Array("c", "n, n", "A", Trait.TRIANGLE), GIVEN_NORM],
    options=[LOWER],
    results=[RECIPROCAL],
    returns="Condition",
    lower="condition",
    doc="""Estimate the reciprocal condition number from the 1-norm and the factor of `potrf`.

    >>> float(lapack.pocon([[1.0, 0.0], [0.0, 2.0]], 4.0).rcond)
    0.25
    """,
)
