"""How much a call allocates through Python and NumPy."""

import multiprocessing
import tracemalloc
import warnings


def peak_bytes(call):
    """Makes the call in a fork: tracemalloc counts every thread, pytest-xdist's among them."""
    context = multiprocessing.get_context("fork")
    peak = context.RawValue("q")

    def trace():
        tracemalloc.start()
        call()
        peak.value = tracemalloc.get_traced_memory()[1]

    child = context.Process(target=trace)
    with warnings.catch_warnings():
        # The child uses none of the threads that Python and JAX warn about.
        warnings.filterwarnings("ignore", message=r".*fork\(\)")
        child.start()
    child.join()
    assert child.exitcode == 0
    return peak.value
