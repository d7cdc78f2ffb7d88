"""One call into the core: the GIL, Ctrl-C, workspace hooks and errors."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport PyThread_get_thread_ident
from libc.stdint cimport uint32_t, uintptr_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from lapackwrap._bindings cimport (
    LW_CUDA,
    LW_ERROR_COPY,
    LW_ERROR_UNSUPPORTED,
    LW_MAX_OPERANDS,
    LW_NO_COPY,
    LW_PLAN_ONLY,
    check_status,
    lw_array,
    lw_context,
    lw_parameters,
)
from lapackwrap._arrays.view cimport HOST, View

import os
import threading

# Looking for signals takes the GIL, so short calls never do and long ones do so this often.
cdef double SECONDS_BETWEEN_POLLS = 0.05

cdef unsigned long main_thread = threading.main_thread().ident


def _adopt_main_thread() -> None:
    global main_thread
    main_thread = PyThread_get_thread_ident()


os.register_at_fork(after_in_child=_adopt_main_thread)


@cython.auto_pickle(False)
cdef class Signature:
    """What a call needs to know of its routine."""

    cdef int describe_arrays(self, const lw_array **inputs, lw_array *results, uint32_t flags,
                             const lw_parameters *parameters) noexcept:
        """The core's description of every result, or an lw_error if it has none to give."""
        return LW_ERROR_UNSUPPORTED

    cdef list describe(self, Call call, list inputs):
        """Checks the inputs and returns a view, with no memory, of every result."""
        raise NotImplementedError

    cdef int execute(self, Call call, list operands) except -1:
        """Computes, on operands of any rank, and returns whether a matrix is known to fail."""
        return call.run(operands)

    cdef int invoke(self, lw_context *context, const lw_array **operands,
                    const lw_parameters *parameters, uint32_t flags) noexcept nogil:
        """The C function."""
        with gil:
            raise NotImplementedError


@cython.final
@cython.freelist(4)
@cython.no_gc
@cython.auto_pickle(False)
cdef class Call:
    cdef list given_results(self, object out):
        """An array or None for every result."""
        cdef Signature signature = self.signature
        cdef int i = 0, count = signature.result_count
        cdef list results = [None] * count
        if out is None:
            return results
        if not isinstance(out, tuple):
            while self.skip >> i & 1:
                i += 1
            results[i] = out
            return results
        if not count - signature.has_info <= len(out) <= count:
            names = ", ".join(signature.names[signature.input_count:])
            raise ValueError(
                f"{self.name}: out has {len(out)} entries, but the results are ({names})"
            )
        for i in range(len(out)):
            results[i] = out[i]
            if results[i] is not None and self.skip >> i & 1:
                name = signature.names[signature.input_count + i]
                raise ValueError(f"{self.name}: out has an array for {name}, which is not computed")
        return results

    cdef void watch_for_signals(self) noexcept:
        if <unsigned long>PyThread_get_thread_ident() == main_thread:
            self.context.cancel = is_interrupted
            self.context.cancel_user = <void *>self

    cdef int run(self, list operands) except -1:
        """Runs or plans on operands within the core's rank; 1 if some matrix failed, else 0."""
        if self.device != HOST:
            self.context.device = LW_CUDA
            self.context.device_index = self.device
            self.context.stream = <void *><uintptr_t>self.stream
            if self.library.has_pool:
                self.context.allocate = allocate_scratch
                self.context.release = release_scratch
                self.context.allocator_user = <void *>self
        self.watch_for_signals()
        if self.flags & LW_PLAN_ONLY:
            return self.plan(operands)
        return check_status(self.run_once(operands, self.flags), self.name) > 0

    cdef int plan(self, list operands) except -1:
        cdef bint needs_copy = self.run_once(operands, self.flags | LW_NO_COPY) == LW_ERROR_COPY
        check_status(self.run_once(operands, self.flags), self.name)
        # An engine that must copy, as for a visit to the host, copies every input.
        cdef unsigned copied = self.context.copied or (~0u if needs_copy else 0u)
        for i, name in enumerate(self.signature.names[:self.signature.input_count]):
            if copied >> i & 1 and operands[i] is not None and name not in self.copies:
                self.copies.append(name)
        return 0

    cdef int run_once(self, list operands, uint32_t flags) except -1:
        cdef lw_array arrays[LW_MAX_OPERANDS]
        cdef const lw_array *pointers[LW_MAX_OPERANDS]
        fill_all(operands, arrays, pointers)
        return self.invoke(pointers, flags)

    cdef int invoke(self, const lw_array **operands, uint32_t flags) except -1:
        """The C function's status. The GIL is released meanwhile."""
        cdef Signature signature = self.signature
        cdef int status
        with nogil:
            status = signature.invoke(&self.context, operands, &self.parameters, flags)
        if self.pending_error is not None:
            try:
                raise self.pending_error
            finally:
                self.pending_error = None
        return status


cdef void fill_all(list views, lw_array *arrays, const lw_array **pointers) noexcept:
    cdef Py_ssize_t i
    for i in range(len(views)):
        pointers[i] = NULL
        if views[i] is not None:
            (<View>views[i]).fill(&arrays[i])
            pointers[i] = &arrays[i]


cdef int is_interrupted(void *user) noexcept nogil:
    cdef timespec clock
    clock_gettime(CLOCK_MONOTONIC, &clock)
    cdef double now = clock.tv_sec + 1e-9 * clock.tv_nsec
    if (<Call>user).next_poll == 0:
        (<Call>user).next_poll = now + SECONDS_BETWEEN_POLLS
    if now < (<Call>user).next_poll:
        return False
    return run_signal_handlers(user, now)


cdef bint run_signal_handlers(void *user, double now) noexcept with gil:
    cdef Call call = <Call>user
    if call.pending_error is None:
        try:
            PyErr_CheckSignals()
            call.next_poll = now + SECONDS_BETWEEN_POLLS
        except BaseException as error:
            call.pending_error = error
    return call.pending_error is not None


cdef void *allocate_scratch(void *user, size_t size) noexcept with gil:
    cdef Call call = <Call>user
    try:
        owner, pointer = call.library.allocate(size, call.device, call.stream)
        if call.scratch is None:
            call.scratch = {}
        call.scratch[pointer] = owner
        return <void *><uintptr_t>pointer
    except MemoryError:
        pass  # the core reports it, with the size
    except BaseException as error:
        call.pending_error = error
    return NULL


cdef void release_scratch(void *user, void *memory, size_t size) noexcept with gil:
    # The library's pool orders reuse on the stream that the memory was taken for.
    (<Call>user).scratch.pop(<uintptr_t>memory, None)
