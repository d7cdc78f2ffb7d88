"""The stopwatch, which is the same for every library."""

import time
from collections.abc import Callable
from typing import Any

Call = Callable[[], Any]
Wait = Callable[[Any], Any]

# Shorter calls are timed in runs, so that the clock and the one wait per run do not count.
SHORTEST_RUN = 2e-3
# A call this long is its own average.
LONG_CALL = 0.25


def no_wait(result: Any) -> None:
    pass


def time_run(call: Call, wait: Wait, count: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(count - 1):
        call()
    wait(call())
    return (time.perf_counter() - start) / count


def best_time(call: Call, wait: Wait = no_wait, budget: float = 0.1) -> float:
    """Seconds per call in the fastest run, after a call to warm up."""
    wait(call())
    deadline = time.perf_counter() + budget
    best = time_run(call, wait)
    count = max(1, int(SHORTEST_RUN / best))
    runs = 1
    while time.perf_counter() < deadline or (runs < 3 and best < min(LONG_CALL, 5 * budget)):
        best = min(best, time_run(call, wait, count))
        runs += 1
    return best


def let_threads_rest() -> None:
    """Thread pools spin for a while after their work, which would slow the next library."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return
