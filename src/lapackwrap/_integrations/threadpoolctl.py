"""Lets threadpoolctl set the default number of threads."""

from typing import Any

from lapackwrap._bridge import runtime
from lapackwrap._threads import get_num_threads, set_num_threads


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
            return runtime.version()

    threadpoolctl.register(Controller)
