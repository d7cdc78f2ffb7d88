"""Ordering GPU work between streams, and keeping arrays alive until that work has ended."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from lapackwrap._arrays.cuda import Queue, has_passed
from lapackwrap._arrays.libraries.base import Library

_SECONDS_BETWEEN_POLLS = 0.002


@contextmanager
def ordered(
    arrays: Sequence[Any],
    libraries: Sequence[Library | None],
    device: int,
    stream: int,
    rejoin: bool,
) -> Iterator[list[object]]:
    """Surrounds a call on `stream` whose arrays may belong to other streams.

    The call waits for those streams, and with `rejoin` they then wait for it. The arrays, and
    whatever is put in the yielded list, live until the queued work has ended.
    """
    queue = Queue(device, stream)
    present = [pair for pair in zip(libraries, arrays, strict=True) if pair[0] is not None]
    # A graph can depend on nothing outside it, and its arrays are the caller's to keep.
    is_capturing = queue.is_capturing()
    others = {library.producer_stream(array, device) for library, array in present if library}
    waited = [] if is_capturing else [other for other in others - {stream} if other is not None]
    for other in waited:
        queue.wait_for(other)
    in_use: list[object] = []
    try:
        with ExitStack() as scopes:
            for library in {library for library in libraries if library}:
                scopes.enter_context(library.stream_scope(device, stream))
            yield in_use
    finally:
        if not is_capturing:
            _keeper.keep((present, in_use), queue)
    if rejoin:
        for other in waited:
            Queue(device, other).wait_for(stream)


class _Keeper:
    """Holds objects until an event has passed. Its thread runs only while it holds some."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: dict[int, object] = {}
        self._is_watching = False

    def keep(self, objects: object, queue: Queue) -> None:
        event = queue.record_event()
        with self._lock:
            self._held[event] = objects
            if not self._is_watching:
                threading.Thread(target=self._watch, name="lapackwrap", daemon=True).start()
                self._is_watching = True

    def _watch(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_POLLS)
            # CUDA reuses the handle of a destroyed event, so both go under one lock.
            with self._lock:
                passed = [event for event in self._held if has_passed(event)]
                released = [self._held.pop(event) for event in passed]
                self._is_watching = is_watching = bool(self._held)
            released.clear()
            if not is_watching:
                return


_keeper = _Keeper()
