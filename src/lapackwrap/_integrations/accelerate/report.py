"""Which calls we took and which we left."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Call(NamedTuple):
    """What a library's adapter counts."""

    function: str  # with the library's name in front
    size: tuple[int, ...]  # of one matrix, or empty where sizes are not told apart
    reason: str = ""  # why it was left; empty if it was taken


def count_rows(rows: Iterable[tuple[str, tuple[int, ...], str, int]]) -> Counter[Call]:
    counts: Counter[Call] = Counter()
    for function, size, reason, count in rows:
        counts[Call(function, size, reason)] += count
    return counts


class Row(NamedTuple):
    function: str
    size: tuple[int, ...]
    taken: int
    left: int
    reason: str


class Report(list[Row]):
    """A row for each function and size, which prints as a table."""

    def __init__(self, counts: Counter[Call]) -> None:
        groups: defaultdict[tuple[str, tuple[int, ...]], dict[str, int]] = defaultdict(dict)
        for call, count in sorted(counts.items()):
            groups[call.function, call.size][call.reason] = count
        for (function, size), reasons in groups.items():
            taken = reasons.pop("", 0)
            self.append(Row(function, size, taken, sum(reasons.values()), "; ".join(reasons)))

    def __repr__(self) -> str:
        if not self:
            return "lapackwrap saw no calls."
        lines = [("function", "size", "taken", "left", "reason")]
        for function, size, taken, left, reason in self:
            lines.append((function, "x".join(map(str, size)), str(taken), str(left), reason))
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        layout = "{{:{}}}  {{:{}}}  {{:>{}}}  {{:>{}}}  {{}}".format(*widths)
        return "\n".join(layout.format(*line).rstrip() for line in lines)
