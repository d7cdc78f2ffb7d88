"""Lays out code and prose."""

import inspect
import textwrap
from collections.abc import Iterable

from spec.model import Routine

WIDTH = 100
_NO_BREAK = "\N{NO-BREAK SPACE}"


def unbroken(words: str) -> str:
    """Keeps them on one line of a `fill`."""
    return words.replace(" ", _NO_BREAK)


def fill(text: str, first: str = "", later: str = "") -> str:
    """Wraps a paragraph, whose first and later lines begin as given."""
    wrapper = textwrap.TextWrapper(WIDTH, first, later, break_on_hyphens=False)
    return wrapper.fill(" ".join(text.splitlines())).replace(_NO_BREAK, " ")


def bracketed(start: str, items: Iterable[str], end: str) -> str:
    """A list in C, with later lines under its first item."""
    return fill(", ".join(map(unbroken, items)) + unbroken(end), start, " " * len(start))


def comment(paragraphs: Iterable[str]) -> str:
    """A C comment, in which each paragraph starts a line."""
    *others, last = (paragraph.replace("`", "") for paragraph in paragraphs)
    lines = [fill(paragraph, " * ", " * ") for paragraph in (*others, last + unbroken(" */"))]
    return "/" + "\n".join(lines)[1:]


def paragraphs(routine: Routine, language: str) -> list[str]:
    """Those of its documentation that are for "C" or for "Python"."""
    foreign = ("Python: ", ">>>") if language == "C" else ("C: ",)
    return [
        paragraph.removeprefix(f"{language}: ")
        for paragraph in inspect.cleandoc(routine.doc).strip().split("\n\n")
        if not paragraph.startswith(foreign)
    ]
