"""The default number of threads."""

from operator import index

from lapackwrap._bridge import runtime


def set_num_threads(threads: int | None) -> None:
    """Limit the threads of every call, in the whole process, that has no `threads=` of its own.

    None or 0 restores the default, which comes from LAPACKWRAP_NUM_THREADS, OMP_NUM_THREADS and
    the CPUs that the process may use. No limit gives a call more threads than those CPUs.

    >>> lapackwrap.set_num_threads(1)
    >>> lapackwrap.get_num_threads()
    1
    >>> lapackwrap.set_num_threads(None)
    """
    if threads is not None and index(threads) < 0:
        raise ValueError(f"set_num_threads: threads must not be negative, but is {threads}")
    runtime.set_num_threads(threads or 0)


def get_num_threads() -> int:
    """The limit on the threads of a call that has no `threads=` of its own.

    >>> lapackwrap.get_num_threads() >= 1
    True
    """
    return runtime.get_num_threads()
