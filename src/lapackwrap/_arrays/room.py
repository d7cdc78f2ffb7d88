"""Finding out that memory cannot be had, before time goes into work that would need it."""

import mmap
from collections.abc import Sequence
from typing import Any

# The heap can serve less than this without a new mapping, and asking takes several microseconds.
LEAST_ASKED_FOR = 64 << 20


def require_on_host(name: str, size: int) -> None:
    """Asks for all of a call's memory as one block, and touches none of it.

    Linux judges each request alone, and ends a process whose several blocks do not fit together.
    """
    if size >= LEAST_ASKED_FOR:
        try:
            mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
        except (OSError, OverflowError):
            raise _refusal(name, size, "the CPU") from None


def require_on_device(
    name: str, sizes: Sequence[int], library: Any, device: int, stream: int
) -> None:
    """Takes the blocks as the call will, so that a pool can hand the same ones out again."""
    held = []
    try:
        for size in filter(None, sizes):
            held.append(library.allocate(size, device, stream))
    except MemoryError:
        raise _refusal(name, sum(sizes), f"CUDA device {device}") from None
    finally:
        held.clear()  # or the traceback would keep them


def require_for_nested(sequence: Sequence[Any]) -> None:
    """NumPy walks every element before it allocates, and one row may be there many times."""
    size = 1
    item: Any = sequence
    for _ in range(64):  # NumPy's limit on axes, and a list may hold itself
        if not isinstance(item, (list, tuple, range)) or not item:
            break
        size, item = size * len(item), item[0]
    require_on_host("asarray", 8 * size if type(item) in (int, float) else size)


def _refusal(name: str, size: int, place: str) -> MemoryError:
    return MemoryError(f"{name}: cannot allocate {size:,} bytes on {place}")
