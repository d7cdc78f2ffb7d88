"""CUDA's devices, streams and memory, through the core's loader."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uintptr_t

from lapackwrap._bindings cimport *
from lapackwrap._arrays.view cimport View


def add_cuda_directory(directory: bytes) -> None:
    check_status(lw_private_cuda_add_directory(directory))


def finds_compiler() -> bool:
    return lw_private_cuda_finds_compiler()


def describe_cuda() -> str:
    cdef char text[8192]
    with nogil:
        lw_private_cuda_describe(text, sizeof(text))
    return text.decode(errors="replace")


def device_of(pointer: uintptr_t) -> int:
    cdef int32_t device = 0
    check_status(lw_private_cuda_device_of(<void *>pointer, &device))
    return device


def has_passed(event: uintptr_t) -> bool:
    """Whether the work before an event has ended; if so, the event is destroyed."""
    return lw_private_cuda_poll_event(<void *>event) != 0


@cython.final
@cython.auto_pickle(False)
cdef class Queue:
    """A CUDA stream, by its device and its handle."""

    cdef lw_context context

    def __init__(self, device: cython.int, stream: uintptr_t) -> None:
        self.context.device = LW_CUDA
        self.context.device_index = device
        self.context.stream = <void *>stream

    def is_capturing(self) -> bool:
        return check_status(lw_private_cuda_is_capturing(&self.context)) != 0

    def wait_for(self, stream: uintptr_t) -> None:
        """Orders later work after what `stream` has queued. The host does not wait."""
        check_status(lw_private_cuda_wait_for(&self.context, <void *>stream))

    def record_event(self) -> int:
        cdef void *event = NULL
        check_status(lw_private_cuda_record_event(&self.context, &event))
        return <uintptr_t>event

    def copy_and_wait(self, to: uintptr_t, source: uintptr_t, size: cython.size_t) -> None:
        cdef int status
        with nogil:
            status = lw_private_cuda_copy_and_wait(&self.context, <void *>to, <void *>source, size)
        check_status(status)

    def has_nonzero(self, integers: uintptr_t, count: int64_t) -> bool:
        """Waits, and tells whether any of so many int32 on the device is not zero."""
        cdef int status
        with nogil:
            status = lw_private_cuda_has_nonzero(&self.context, <const int32_t *>integers, count)
        return check_status(status) != 0

    def copy_view(self, to: View, source: View) -> None:
        cdef lw_array arrays[2]
        cdef int status
        source.fill(&arrays[0])
        to.fill(&arrays[1])
        with nogil:
            status = lw_private_cuda_copy_array(&self.context, &arrays[0], &arrays[1])
        check_status(status)


@cython.final
@cython.no_gc
@cython.auto_pickle(False)
cdef class DeviceMemory:
    """Memory from the core's pool, taken in the order of one stream and returned in another's."""

    cdef readonly uintptr_t pointer
    cdef size_t size
    cdef Queue returned_on

    def __init__(self, size: cython.size_t, taken_on: Queue, returned_on: Queue) -> None:
        cdef void *memory = NULL
        self.size = size if size else 1
        self.returned_on = returned_on
        check_status(lw_private_cuda_allocate(&taken_on.context, self.size, &memory))
        self.pointer = <uintptr_t>memory

    def __dealloc__(self) -> None:
        if self.pointer:
            lw_private_cuda_release(&self.returned_on.context, <void *>self.pointer, self.size)
