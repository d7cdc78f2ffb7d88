"""The functions of `lapack` and `blas`, and the tables behind them."""

import textwrap
from collections.abc import Iterable, Iterator

from generator import header, shapes, text
from spec import ROUTINES, common
from spec.model import Array, Choice, Parameter, Routine, Switch, Trait

_COMMON_KEYWORDS = [
    "out: Out = None",
    "copy: bool | None = None",
    "threads: int | None = None",
    "stream: Stream = None",
    'path: Path = "auto"',
]
_TABLES = {f"{name}_CHOICES": x for name, x in vars(common).items() if isinstance(x, Choice)}


def _routines(module: str) -> list[Routine]:
    return [r for r in ROUTINES.values() if r.module == module and r.is_in_python]


def _literal(value: object) -> str:
    return repr(value).replace("'", '"')


def _tuple(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def _lines(items: Iterable[str]) -> str:
    return "\n".join(f"    {item}," for item in items)


def _table(choice: Choice) -> str:
    (name,) = (name for name, table in _TABLES.items() if table is choice)
    return f"_flags.{name}"


def flag_values() -> str:
    flags = header.enums()["lw_flag"] | header.enums()["lw_norm"]
    return "\n".join(f"{name.removeprefix('LW_')} = {value}" for name, value in flags.items())


def choices() -> str:
    tables = []
    for name, choice in _TABLES.items():
        entries = (f"{_literal(value)}: {flag or 0}" for value, flag in choice.flags.items())
        tables.append(f"{name}: Choices = {{\n{_lines(entries)}\n}}")
    return "\n".join(tables)


def result_tuples() -> str:
    fields: dict[str, list[str]] = {}
    for routine in _routines("lapack"):
        own = [f"    {array.name_in_python}: Array" for array in routine.all_results]
        if fields.setdefault(str(routine.returns), own) != own:
            raise ValueError(f"{routine.name} returns {routine.returns}, which has other fields")
    return "\n\n\n".join("\n".join([f"class {x}(NamedTuple):", *fields[x]]) for x in fields)


def _declarations(routine: Routine) -> Iterator[str]:
    for array in routine.inputs:
        default = " = None" if Trait.NONE_BY_DEFAULT in array.traits else ""
        yield f"{array.name_in_python}: Array{' | None' if array.is_optional else ''}{default}"
    yield from (f"{p.name}: {p.kind.in_python}" for p in routine.parameters if p.is_required)
    yield "*"
    for p in routine.parameters:
        if not p.is_required:
            or_none = " | None" if p.default is None else ""
            yield f"{p.name}: {p.kind.in_python}{or_none} = {p.default}"
    for option in routine.keywords:
        if isinstance(option, Switch):
            yield f"{option.name}: bool = {option.default}"
        else:
            values = _literal([value for value in option.flags if value is not None])
            or_none = " | None" if None in option.flags else ""
            yield f"{option.name}: Literal{values}{or_none} = {_literal(next(iter(option.flags)))}"
    yield from _COMMON_KEYWORDS


def _operand(array: Array, is_result: bool) -> str:
    axes = ["...", *shapes.usual_axes(array)]
    forms = [axes]
    if Trait.OP_SIDE in array.traits and axes[1] != axes[2]:
        forms.append(["...", axes[2], axes[1]])
    if Trait.VECTOR in array.traits:
        forms.append(axes[:2] if is_result else [f"{axes[1]},"])
    shape = " or ".join(text.unbroken(f"({', '.join(form)})") for form in forms)
    name = shapes.subject(array.name_in_python, array)
    return text.unbroken(f"{name} ") + shape + shapes.type_word(array)


def _docstring(routine: Routine) -> str:
    summary, *others = text.paragraphs(routine, "Python")
    inputs = ", ".join(_operand(array, is_result=False) for array in routine.inputs)
    results = ", ".join(_operand(array, is_result=True) for array in routine.results)
    notes = " ".join(paragraph for paragraph in others if not paragraph.startswith(">>>"))
    paragraphs = [
        text.fill(summary, '    """', "    "),
        *(text.fill(prose, "    ", "    ") for prose in (f"{inputs} -> {results}.", notes)),
        *(textwrap.indent(example, "    ") for example in others if example.startswith(">>>")),
    ]
    return "\n\n".join(filter(None, paragraphs)) + '\n    """'


def _value(routine: Routine, parameter: Parameter) -> str:
    name = parameter.name
    if parameter.kind.name == "real" and parameter.is_required:
        return f'real_number("{routine.name}", "{name}", {name})'
    if parameter.kind.name != "integer":
        return name
    if parameter.default is None and not parameter.is_required:
        return f'optional_index("{routine.name}", "{name}", {name}, "{parameter.valid}")'
    return f"index({name})"


def _words(routine: Routine) -> dict[str, list[str]]:
    """The expressions for the bits of `flags` and of `skip`."""
    words: dict[str, list[str]] = {"flags": [], "skip": []}
    for option in routine.keywords:
        given = f'"{routine.name}", "{option.name}", {option.name}'
        if isinstance(option, Choice):
            words["flags"].append(f"choice({given}, {_table(option)})")
            continue
        is_on = f"switch({given})"
        if option.flag:
            on, off = ("0", f"_flags.{option.flag}")[:: 1 if option.default else -1]
            words["flags"].append(f"{on} if {is_on} else {off}")
            is_on = option.name  # which has been checked now
        if skipped := sum(1 << i for i, x in enumerate(routine.results) if x.when == option.name):
            words["skip"].append(f"0 if {is_on} else {skipped:#b}")
    return words


def _body(routine: Routine) -> Iterator[str]:
    arguments = [_tuple([array.name_in_python for array in routine.inputs])]
    for word, expressions in _words(routine).items():
        yield from (f"{word} {'|=' if i else '='} {bits}" for i, bits in enumerate(expressions))
        arguments.append(word if expressions else "0")
    arguments += [keyword.partition(":")[0] for keyword in _COMMON_KEYWORDS]
    if routine.parameters:
        yield f"parameters = {_tuple([_value(routine, p) for p in routine.parameters])}"
        arguments.append("parameters")
    call = f"_{routine.name.upper()}({', '.join(arguments)})"
    yield f"return {routine.returns}(*{call})" if routine.returns else f"return {call}[0]"


def _function(routine: Routine) -> str:
    lines = [
        f"def {routine.name}(",
        _lines(_declarations(routine)),
        f") -> {routine.returns or 'Array'}:",
        _docstring(routine),
        *(f"    {statement}" for statement in _body(routine)),
    ]
    return "\n".join(lines)


def functions(module: str) -> str:
    drivers = (f'_{r.name.upper()} = Routine("{r.name}")' for r in _routines(module))
    return "\n\n\n".join(["\n".join(drivers), *map(_function, _routines(module))])


def tuple_names() -> str:
    return _lines(sorted({str(routine.returns) for routine in _routines("lapack")}))


def function_names(module: str) -> str:
    return _lines(sorted(routine.name for routine in _routines(module)))


def public_names(module: str) -> str:
    names = (name for routine in _routines(module) for name in (routine.name, *routine.aliases))
    return _lines(map(_literal, sorted(names)))


def aliases(module: str) -> str:
    return "\n".join(f"{alias} = {r.name}" for r in _routines(module) for alias in r.aliases)


def _form(routine: Routine) -> str:
    integers = [x.name_in_python for x in routine.inputs if Trait.INT32 in x.traits]
    reals = [x.name_in_python for x in routine.inputs if Trait.REAL in x.traits]
    parameters = {p.name: p.kind.name for p in routine.parameters}
    options = [
        f'"{x.name}": {_table(x)}'
        if isinstance(x, Choice)
        else f'"{x.name}": {{{x.default}: 0, {not x.default}: _flags.{x.flag}}}'
        for x in routine.keywords
        if isinstance(x, Choice) or x.flag
    ]
    fields = [
        f"inputs={_literal([array.name_in_python for array in routine.inputs])}",
        f"integer_inputs={_literal(integers)}",
        f"real_inputs={_literal(reals)}",
        f"parameters={_literal(parameters)}",
        f"flags={{{', '.join(options)}}}",
    ]
    return textwrap.indent(f'"{routine.name}": Form(\n{_lines(fields)}\n),', "    ")


def forms() -> str:
    return "\n".join(map(_form, _routines("lapack")))


def constant_options() -> str:
    names = {array.when for r in _routines("lapack") for array in r.results if array.when}
    names |= {choice.name for choice in _TABLES.values() if None in choice.flags}
    return _literal(sorted(names))
