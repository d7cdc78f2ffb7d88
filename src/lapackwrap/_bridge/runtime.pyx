"""What the core offers besides routines: threads, facts about the build, and subnormals."""

from libc.stdint cimport INT32_MAX, uint32_t

from lapackwrap._bindings cimport *

from operator import index


def version() -> str:
    cdef int number = lw_version()
    return f"{number // 1000000}.{number // 1000 % 1000}.{number % 1000}"


def instruction_set() -> str:
    return lw_private_instruction_set().decode()


def get_num_threads() -> int:
    return lw_get_num_threads()


def thread_reason() -> str:
    return lw_private_thread_reason().decode()


def set_num_threads(threads: object) -> None:
    check_status(lw_set_num_threads(min(index(threads), INT32_MAX)))


def call_with_subnormals(function: object, *arguments: object) -> object:
    """For arithmetic around the core's, which must not flush them either."""
    cdef uint32_t bits = lw_suspend_flushing()
    try:
        return function(*arguments)
    finally:
        lw_resume_flushing(bits)
