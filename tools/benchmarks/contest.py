"""Times one job for us and for each peer."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import lapackwrap
from benchmarks.libraries import Function, Library, home, library, wanted_peers
from benchmarks.records import US, Record, Settings
from benchmarks.timing import Call, best_time, let_threads_rest, time_run

# A peer's forms of one operation. Each takes the library's module, then the inputs.
Forms = Mapping[str, Function | list[Function]]


def time_call(call: Call, owner: Library, settings: Settings) -> float:
    if owner.device == "cpu":
        let_threads_rest()
    return best_time(call, owner.wait, settings.budget)


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0][:160]}"


@contextlib.contextmanager
def our_turn(record: Record) -> Iterator[None]:
    """An error or a wrong answer leaves a fault in place of a time."""
    try:
        yield
    except Exception as error:
        record.seconds.pop(US, None)
        record.fault = describe(error)


def time_our_call(
    record: Record, call: functools.partial[Any], check: Function, settings: Settings
) -> None:
    """`check` gets the results, and raises if they are wrong."""
    with our_turn(record):
        record.path = lapackwrap.explain(call.func, *call.args, **call.keywords).path
        record.seconds[US] = time_call(call, home(record.job.device), settings)
        check(call())


def bind(peer: Library, function: Function, inputs: list[Any]) -> Call:
    arrays = [peer.adopt(array) for array in inputs]
    specialized = peer.specialize(function, arrays)
    return lambda: specialized(*arrays)


def probe_size(batch: int, settings: Settings) -> int | None:
    count = max(batch // 256, 128)
    return count if 8 * count <= batch and settings.patience < float("inf") else None


def extrapolate(
    peer: Library, function: Function, inputs: list[Any], settings: Settings
) -> tuple[float, int] | None:
    """The time of a peer too slow to wait for, and the part of the batch that it came from.

    The line through two parts leaves out the fixed cost, and the lower of that and plain
    proportion is taken, so that doubt favours the peer.
    """
    batch = len(inputs[0])
    if not (count := probe_size(batch, settings)):
        return None

    def time_part(size: int) -> float:
        call = bind(peer, function, [array[:size] for array in inputs])
        peer.wait(call())
        return min(time_run(call, peer.wait) for _ in range(3))

    few = time_part(count)
    if few * batch / count < settings.patience:
        return None
    more = time_part(4 * count)
    per_matrix = min((more - few) / (3 * count), more / (4 * count))
    estimate = more + per_matrix * (batch - 4 * count)
    return (estimate, 4 * count) if estimate > settings.patience else None


def forms_of(forms: Forms, name: str) -> list[Function]:
    found = forms.get(name, [])
    return found if isinstance(found, list) else [found]


def time_peers(record: Record, forms: Forms, inputs: list[Any], settings: Settings) -> None:
    """Adds each peer's best form to the record, or the reason that it has none."""
    device = record.job.device
    home(device).wait(inputs)
    for name in wanted_peers(device, settings):
        outcomes, absence = [], ""
        for function in forms_of(forms, name):
            try:
                peer = library(name, device)
                if record.job.batch > 1 and (part := extrapolate(peer, function, inputs, settings)):
                    outcomes.append((part[0], f"extrapolated from {part[1]} matrices"))
                else:
                    outcomes.append((time_call(bind(peer, function, inputs), peer, settings), ""))
            except Exception as error:
                absence = f"absent: {describe(error)}"
        if outcomes:
            record.seconds[name], absence = min(outcomes)
        if absence:
            record.notes[name] = absence
