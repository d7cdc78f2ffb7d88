"""Each routine's lw_routine (see routine.h), and its entry point."""

from generator import header, shapes, text
from spec import ALL_ROUTINES, ROUTINES
from spec.model import Array, Parameter, Routine, Trait

_TYPES = {Trait.REAL: "REAL", Trait.COMPLEX: "COMPLEX", Trait.INT32: "INT32", Trait.SUM: "SUM"}
_TRAITS = {
    Trait.VECTOR: "LW_MAY_BE_VECTOR",
    Trait.TRIANGLE: "LW_IS_TRIANGLE",
    Trait.OP_A: "LW_OP_A",
    Trait.OP_B: "LW_OP_B",
    Trait.OP_SIDE: "LW_OP_SIDE",
    Trait.AS_ADJOINT: "LW_AS_ADJOINT",
    Trait.AS_ROW: "LW_AS_ROW",
}


def _bits(names: dict[str, bool]) -> str:
    return " | ".join(name for name, is_set in names.items() if is_set) or "0"


def _position(routine: Routine, parameter: Parameter) -> int:
    """In the list of its kind."""
    return [p for p in routine.parameters if p.kind.name == parameter.kind.name].index(parameter)


def _member(routine: Routine, parameter: Parameter) -> str:
    """Of lw_parameters."""
    return f"{parameter.kind.name}s[{_position(routine, parameter)}]"


def _integers(routine: Routine) -> dict[str, str]:
    integers = (p for p in routine.parameters if p.kind.name == "integer")
    return {p.name: f"parameters->{_member(routine, p)}" for p in integers}


def _lengths(routine: Routine) -> list[str]:
    """The formulas of all its axes, each once."""
    return list(dict.fromkeys(axis for array in routine.operands for axis in shapes.axes(array)))


def _size_function(routine: Routine) -> str:
    lengths, integers = _lengths(routine), _integers(routine)
    given = {axis for array in routine.inputs for axis in shapes.axes(array) if axis.isidentifier()}
    given -= integers.keys()
    variables = integers | {name: f"lengths[{lengths.index(name)}]" for name in given}
    usual = {"m": "m" if "m" in given else "n", "n": "n", "nrhs": "nrhs" * ("nrhs" in given)}
    sizes = [
        f".{size} = {shapes.in_c(formula, variables)}"
        for size, formula in (usual | dict(routine.sizes)).items()
        if formula
    ]
    arguments = ["int64_t *lengths", "const lw_parameters *parameters", "uint32_t flags"]
    lines = [
        text.bracketed(f"static lw_sizes {routine.name}_sizes(", arguments, ") {"),
        "    (void)lengths, (void)parameters, (void)flags;",
        *(
            f"    lengths[{i}] = {shapes.in_c(f'max({formula}, 0)', variables)};"
            for i, formula in enumerate(lengths)
            if formula not in given
        ),
        text.bracketed("    return (lw_sizes){", sizes, "};"),
    ]
    return "\n".join(lines) + "\n}"


def _operand(routine: Routine, array: Array, is_result: bool) -> str:
    axes = shapes.axes(array)
    traits = {"LW_IS_RESULT": is_result, "LW_IS_OPTIONAL": array.is_optional}
    traits |= {name: trait in array.traits for trait, name in _TRAITS.items()}
    dtype = next((name for trait, name in _TYPES.items() if trait in array.traits), "SAME")
    over = [given.name for given in routine.inputs].index(array.over) if array.over else -1
    fields = [
        # Messages name an input as Python does, where it can be passed by that name.
        f'"{array.name if is_result else array.name_in_python}"',
        f".rank = {len(axes)}",
        f".axes = {{{', '.join(str(_lengths(routine).index(axis)) for axis in axes) or 0}}}",
        f".type = LW_TYPE_{dtype}",
        f".slot = LW_SLOT_{array.slot or 'A'}",
        f".traits = {_bits(traits)}",
        f".over = {over}",
    ]
    if any(shapes.names_in(axis) & _integers(routine).keys() for axis in axes):
        fields.append(f'.formula = "({", ".join(axes)})"')
    return text.bracketed("        {", fields, "},")


def _parameter(routine: Routine, parameter: Parameter) -> list[str]:
    index, position = routine.parameters.index(parameter), _position(routine, parameter)
    kind = f"LW_KIND_{parameter.kind.name.upper()}"
    default = -1 if parameter.default is None else parameter.default
    real_part = ".re" if parameter.kind.name == "scalar" else ""
    return [
        f'    .parameters[{index}] = {{"{parameter.name}", {kind}, {position}}},',
        f"    .defaults.{_member(routine, parameter)}{real_part} = {default},",
    ]


def _room(routine: Routine) -> str:
    needs = {
        "LW_MAX_OPERANDS": len(routine.operands),
        "LW_MAX_LENGTHS": len(_lengths(routine)),
        **{f"LW_MAX_{p.kind.name.upper()}S": _position(routine, p) + 1 for p in routine.parameters},
    }
    return "\n".join(
        f'_Static_assert({limit} >= {count}, "raise {limit} to {count} for {routine.name}");'
        for limit, count in needs.items()
    )


def _method(routine: Routine) -> tuple[str, str]:
    """A definition that the row needs, and its field that says how the routine is computed."""
    if not routine.is_composed:
        return "", f".primitive = LW_{routine.primitive or routine.name.upper()}"
    operands = ", ".join(f"operands[{i}]" for i in range(len(routine.operands)))
    return (
        f"static void compose_{routine.name}(lw_composition *c, const lw_array *const *operands) "
        f"{{\n    lw_compose_{routine.name}(c, {operands});\n}}",
        f".compose = compose_{routine.name}",
    )


def row(routine: Routine) -> str:
    traits = {
        "LW_TAKES_HALF": routine.takes_half,
        "LW_TAKES_BYTES": routine.takes_bytes,
        "LW_REAL_ONLY": routine.is_real_only,
        "LW_SKIPS_PLANNER": routine.skips_planner,
    }
    definition, method = _method(routine)
    lines = [
        _room(routine),
        _size_function(routine),
        definition,
        f"const lw_routine lw_{routine.name}_routine = {{",
        f'    .name = "{routine.name}",',
        f"    {method},",
        f"    .flags = {' | '.join(header.flags_of(routine)) or 0},",
        f"    .traits = {_bits(traits)},",
        f"    .find_sizes = {routine.name}_sizes,",
        f"    .lower = {f'lw_lower_{routine.lower}' if routine.lower else 'NULL'},",
        f"    .input_count = {len(routine.inputs)},",
        f"    .operand_count = {len(routine.operands)},",
        f"    .parameter_count = {len(routine.parameters)},",
        *(line for parameter in routine.parameters for line in _parameter(routine, parameter)),
        "    .operands = {",
        *(_operand(routine, array, is_result=False) for array in routine.inputs),
        *(_operand(routine, array, is_result=True) for array in routine.all_results),
        "    },",
        "};",
    ]
    return "\n".join(lines)


def _entry_point(routine: Routine) -> str:
    name, _, arguments = header.function_of(routine)
    values = ", ".join(f".{_member(routine, p)} = {p.name}" for p in routine.parameters)
    parameters = f"&(lw_parameters){{{values}}}" if values else "NULL"
    public = header.flags_of(routine, only_public=True)
    private = _bits({flag: flag not in public for flag in header.flags_of(routine)})
    lines = [
        text.bracketed(f"int lw_{name}(", arguments, ") {"),
        f"    const lw_array *operands[] = {{{', '.join(x.name for x in routine.operands)}}};",
        f"    return call(&lw_{name}_routine, context, operands, {parameters}, flags, {private});",
    ]
    return "\n".join(lines) + "\n}"


def lowerings() -> str:
    names = dict.fromkeys(routine.lower for routine in ALL_ROUTINES.values() if routine.lower)
    return "\n".join(f"int lw_lower_{name}(lw_problem *problem);" for name in names)


def algorithms() -> str:
    return "\n".join(
        text.bracketed(
            f"void lw_compose_{name}(",
            ["lw_composition *c", *(f"const lw_array *{x.name}" for x in routine.operands)],
            ");",
        )
        for name, routine in ALL_ROUTINES.items()
        if routine.is_composed
    )


def row_declarations() -> str:
    return "\n".join(f"extern const lw_routine lw_{name}_routine;" for name in ALL_ROUTINES)


def rows() -> str:
    return "\n\n".join(map(row, ALL_ROUTINES.values()))


def row_addresses() -> str:
    return "\n".join(f"    &lw_{name}_routine," for name in ALL_ROUTINES)


def entry_points() -> str:
    return "\n\n".join(map(_entry_point, ROUTINES.values()))
