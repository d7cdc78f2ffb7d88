"""The default number of threads, which threadpoolctl can set too."""

from operator import index
from typing import Any

from lapackwrap import _runtime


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
    _runtime.set_num_threads(threads or 0)


def get_num_threads() -> int:
    """The limit on the threads of a call that has no `threads=` of its own.

    >>> lapackwrap.get_num_threads() >= 1
    True
    """
    return _runtime.get_num_threads()


def register_controller(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc]
        # Whoever limits "blas" to avoid oversubscription means our threads too.
        user_api = "blas"
        internal_api = "lapackwrap"
        filename_prefixes = ("liblapackwrap",)
        check_symbols = ("lw_set_num_threads",)

        def get_num_threads(self) -> int:
            return get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            set_num_threads(max(num_threads, 0))

        def get_version(self) -> str:
            return _runtime.version()

    threadpoolctl.register(Controller)
