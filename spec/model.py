"""The words in which a routine is described."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Flag, auto


class Trait(Flag):
    """What sets an array apart. Without any it is required, and has the routine's type."""

    NONE = 0

    REAL = auto()  # the type of the real part
    COMPLEX = auto()  # even when the routine's type is real
    INT32 = auto()
    SUM = auto()  # may be float32 when the routine's type is of half precision

    OPTIONAL = auto()  # may be null in C, and None as an input in Python
    NONE_BY_DEFAULT = auto()  # such an input, which Python callers may also leave out
    VECTOR = auto()  # loses its second axis when the right-hand side has rank 1
    TRIANGLE = auto()  # only the triangle that LW_UPPER selects is read

    # The shape is that of op(array), the transpose when the flag is given.
    OP_A = auto()  # LW_TRANS or LW_CONJ_TRANS
    OP_B = auto()  # LW_TRANS_B or LW_CONJ_TRANS_B
    OP_SIDE = auto()  # LW_RIGHT

    # How the primitive sees it.
    AS_ADJOINT = auto()
    AS_ROW = auto()


@dataclass(frozen=True)
class Array:
    """An operand. `slot` is its place in the primitive, if any: an lw_slot without the prefix.

    `shape` leaves out the batch, and has up to two axes. A name that stands alone in an input's
    shape takes that length. Any other axis is a formula of those names, integer parameters, whole
    numbers, +, -, min, max and `x if FLAG else y`, and counts as 0 where it is negative.
    """

    name: str
    shape: str
    slot: str = ""
    traits: Trait = Trait.NONE
    _: KW_ONLY
    over: str | None = None  # the input that a result may replace
    when: str | None = None  # the switch that asks for a result, which is optional in C
    python_name: str | None = None  # if not `name`

    @property
    def is_optional(self) -> bool:
        return bool(self.when or self.traits & (Trait.OPTIONAL | Trait.NONE_BY_DEFAULT))

    @property
    def name_in_python(self) -> str:
        return self.python_name or self.name


@dataclass(frozen=True)
class Kind:
    """The type of a parameter. `name` in the plural is its list in lw_parameters."""

    name: str
    in_c: str
    in_python: str


@dataclass(frozen=True)
class Parameter:
    """A number. Python takes a required one by position too, and C spells None as -1."""

    name: str
    kind: Kind
    default: float | None = None
    _: KW_ONLY
    is_required: bool = False
    valid: str = "0 or more"  # for the message that refuses a negative integer in place of None


@dataclass(frozen=True)
class Switch:
    """A bool in Python. `flag`, an lw_flag without the prefix, is set by the other value."""

    name: str
    default: bool
    flag: str | None = None


@dataclass(frozen=True)
class Choice:
    """One of a few values in Python, each with its flag. The first is the default, and has none."""

    name: str
    flags: Mapping[str | None, str | None]


@dataclass(frozen=True)
class CoreFlag:
    """A flag that the Python function has no option for."""

    flag: str
    is_public: bool = True


@dataclass(frozen=True, kw_only=True)
class Routine:
    """A routine takes the name of the variable that holds it."""

    # Its position in the C extensions' table of functions. A new routine takes the next one.
    # Without one it is only for other routines to call.
    place: int = 0
    inputs: Sequence[Array]
    parameters: Sequence[Parameter] = ()
    options: Sequence[Switch | Choice | CoreFlag] = ()
    results: Sequence[Array]  # without info, which every routine has but those of BLAS
    # The named tuple of `lapack`'s function. Without one there is no such function.
    returns: str | None = None
    aliases: Sequence[str] = ()
    # The first paragraph is the summary. One that begins with "C:" is for the header alone, and
    # one that begins with "Python:" or ">>>" for the docstring. Shapes and flags are added.
    doc: str = ""

    # Whether it is lw_compose_<name> of src/core/compose, and so needs none of what follows.
    is_composed: bool = False

    # An lw_primitive_id without the prefix, if it is not the routine's own name.
    primitive: str | None = None
    # Formulas for its lw_sizes, where they are not the m (or else n), n and nrhs of the shapes.
    sizes: Mapping[str, str] = field(default_factory=dict)
    # The function of plan/lower.c, without "lw_lower_", that maps the options onto the primitive.
    lower: str | None = None
    takes_half: bool = False
    takes_bytes: bool = False  # int8 and uint8 factors, whose sums are int32
    is_real_only: bool = False
    skips_planner: bool = False  # for one small matrix, as cpu/fast/unplanned.h does

    # These two come from where the description stands.
    name: str = ""
    module: str = ""

    @property
    def has_info(self) -> bool:
        return self.module == "lapack"

    @property
    def all_results(self) -> list[Array]:
        info = Array("info", "", "INFO", Trait.INT32 | Trait.OPTIONAL)
        return [*self.results, info] if self.has_info else [*self.results]

    @property
    def operands(self) -> list[Array]:
        return [*self.inputs, *self.all_results]

    @property
    def keywords(self) -> list[Switch | Choice]:
        """The options that Python has."""
        return [option for option in self.options if not isinstance(option, CoreFlag)]

    @property
    def is_in_python(self) -> bool:
        return self.module == "blas" or self.returns is not None
