"""The operands, parameters and options that routines share, and every choice."""

from spec.model import Array, Choice, CoreFlag, Kind, Parameter, Switch, Trait

GENERAL = Array("a", "m, n", "A")
SQUARE = Array("a", "n, n", "A")
HERMITIAN = Array("a", "n, n", "A", Trait.TRIANGLE)
RHS = Array("b", "n, nrhs", "B", Trait.VECTOR)
SOLUTION = Array("x", "n, nrhs", "B", Trait.VECTOR, over="b")

SCALAR = Kind("scalar", "lw_scalar", "complex")
REAL_SCALAR = Kind("scalar", "lw_scalar", "float")  # whose imaginary part `lower` refuses
REAL = Kind("real", "double", "float")
INTEGER = Kind("integer", "int64_t", "int")

ALPHA = Parameter("alpha", SCALAR, 1)
BETA = Parameter("beta", SCALAR, 0)

PIVOT = Switch("pivot", True, "NO_PIVOT")
LOWER = Switch("lower", True, "UPPER")
UNIT_DIAGONAL = Switch("unit_diagonal", False, "UNIT_DIAGONAL")
CONJ = Switch("conj", False, "CONJ")
VECTORS = Switch("vectors", True)

TRANS = Choice("trans", {"N": None, "T": "TRANS", "C": "CONJ_TRANS"})
TRANS_A = Choice("trans_a", TRANS.flags)
TRANS_B = Choice("trans_b", {"N": None, "T": "TRANS_B", "C": "CONJ_TRANS_B"})
SIDE = Choice("side", {"L": None, "R": "RIGHT"})
POLAR_SIDE = Choice("side", {"R": None, "L": "LEFT"})
NORM = Choice("norm", {"1": None, "I": "TRANS"})
SORT = Choice(
    "sort", {None: None, "lhp": "SORT_LHP", "rhp": "SORT_RHP", "iuc": "SORT_IUC", "ouc": "SORT_OUC"}
)
REORDER = Choice(
    "reorder", {None: None, "rcm": "REORDER_RCM", "amd": "REORDER_AMD", "metis": "REORDER_METIS"}
)

PIVOTS_FROM_ZERO = CoreFlag("PIVOTS_FROM_ZERO")
IN_DOUBLE = CoreFlag("IN_DOUBLE", is_public=False)
