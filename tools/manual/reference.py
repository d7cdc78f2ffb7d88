"""The reference pages, from the installed package's docstrings and its C header."""

import importlib
import inspect
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lapackwrap

# A comment or a declaration at the left margin of the header.
C_ITEM = re.compile(
    r"^/\*(?P<comment>.*?)\*/(?P<gap>\n\n|(?=\n#if))?"
    r"|^(?:LW_API|static inline) (?P<function>[^;{]*?\))(?:;| \{.*?^\})"
    r"|^(?P<other>typedef [^;{]*(?:\{.*?\} \w+)?;|#define LW_(?!API)[^\n]*)",
    re.MULTILINE | re.DOTALL,
)


def directive(name: str, signature: str, body: str = "", ticks: int = 4) -> str:
    return f"{'`' * ticks}{{{name}}} {signature}\n\n{body}\n{'`' * ticks}\n"


def markdown(docstring: str) -> str:
    """Docstrings are Markdown already, but for examples and for terms above indented text."""

    def converted(paragraph: str) -> str:
        if paragraph.startswith(">>>"):
            return f"```pycon\n{paragraph}\n```"
        return re.sub(r"^(\w+)\n    ", r"\n\1\n:   ", paragraph, flags=re.MULTILINE)

    return "\n\n".join(map(converted, docstring.split("\n\n")))


def python_signature(name: str, item: Any) -> str:
    """Without annotations, most of which say only that an array may be of any library."""
    signature = inspect.signature(item)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    bare = [p for p in parameters if p.name != "self"]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def python_entry(name: str, item: Any, kind: str = "function") -> str:
    if item.__name__ != name:
        return directive("py:function", name, f"Another name of {{py:func}}`{item.__name__}`.")
    text = markdown(inspect.getdoc(item) or "")
    if not inspect.isclass(item):
        if fields := getattr(inspect.signature(item).return_annotation, "_fields", None):
            text += f"\n\nReturns the named tuple `({', '.join(fields)})`."
        return directive(f"py:{kind}", python_signature(name, item), text)
    methods = [
        python_entry(method, function, "method")
        for method, function in inspect.getmembers(item, inspect.isfunction)
        if not method.startswith("_")
    ]
    return directive("py:class", python_signature(name, item), "\n\n".join([text, *methods]), 5)


def python_page(name: str) -> str:
    module = importlib.import_module(name)
    parts = [f"# {name}\n", directive("py:module", name), markdown(inspect.getdoc(module) or "")]
    items = {public: getattr(module, public) for public in sorted(module.__all__)}
    parts += [python_entry(public, item) for public, item in items.items() if callable(item)]
    return "\n\n".join(parts)


def c_prose(comment: str) -> str:
    """Keeps the line breaks that end a sentence, since they set shapes and flags apart."""
    text = re.sub(r"^ \* ?", "", comment, flags=re.MULTILINE).strip()
    paragraphs = (
        each if each.startswith(" ") else each.replace("*", r"\*").replace(".\n", ".\\\n")
        for each in text.split("\n\n")
    )
    return "\n\n".join(paragraphs)


def c_entries(header: str) -> Iterator[str]:
    about = ""  # the comment on the next declaration
    for item in C_ITEM.finditer(header):
        if item["function"]:
            yield directive("c:function", " ".join(item["function"].split()), about)
        elif item["other"]:
            yield f"{about}\n\n```c\n{item['other']}\n```"
        elif heading := re.match(r" ---- (.*?) ----(.*)", item["comment"], re.DOTALL):
            yield f"## {heading[1]}\n\n{c_prose(heading[2])}"
        elif item["gap"] is not None:
            yield c_prose(item["comment"])
        else:
            about = c_prose(item["comment"])
            continue
        about = ""


def c_page() -> str:
    header = (Path(lapackwrap.get_include()) / "lapackwrap.h").read_text(encoding="utf-8")
    page = "\n\n".join(["# lapackwrap.h", *c_entries(header)]) + "\n"
    declared = re.findall(r"^(?:LW_API|static inline|typedef|#define LW_(?!API))", header, re.M)
    if len(declared) != page.count("{c:function}") + page.count("```c\n"):
        raise SystemExit("lapackwrap.h has a declaration that C_ITEM does not match")
    return page


MODULES = ["lapackwrap", *(f"lapackwrap.{x}" for x in ("linalg", "lapack", "blas", "device"))]
PAGES: dict[str, Callable[[], str]] = {name: partial(python_page, name) for name in MODULES}
PAGES["c"] = c_page
