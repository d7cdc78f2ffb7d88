"""The two routines whose shapes the core's table cannot describe."""

cimport cython
from libc.stdint cimport int32_t, uint32_t

from lapackwrap._bindings cimport *
from lapackwrap._bridge.call cimport Call
from lapackwrap._bridge.driver cimport Driver
from lapackwrap._bridge.operands cimport allocate
from lapackwrap._arrays.view cimport View

from lapackwrap._arrays.libraries import check
from lapackwrap._bridge import contraction, folding


@cython.final
@cython.auto_pickle(False)
cdef class SparseQR(Driver):
    cdef double tol

    def __init__(self, tol: object) -> None:
        check("csrlsvqr: tol", tol)
        self.name = "csrlsvqr"
        self.names = ("data", "indices", "indptr", "b", "x", "info")
        self.input_count, self.result_count = 4, 2
        self.integers = 0b0110
        self.has_info = True
        self.tol = tol

    cdef list describe(self, Call call, list inputs):
        cdef View b = inputs[3]
        return [
            View(None, 0, b.dtype, b.device, b.shape, None),
            View(None, 0, "int32", b.device, (), None),
        ]

    cdef int invoke(self, lw_context *context, const lw_array **operands,
                    const lw_parameters *parameters, uint32_t flags) noexcept nogil:
        return lw_csrlsvqr(context, operands[0], operands[1], operands[2], operands[3], self.tol,
                           operands[4], operands[5], flags)


@cython.final
@cython.auto_pickle(False)
cdef class DotGeneral(Driver):
    """Serves one call."""

    cdef object numbers
    cdef lw_dot_axes axes

    def __init__(self, dimension_numbers: object, dtype: str | None) -> None:
        self.name = "dot_general"
        self.names = ("a", "b", "out")
        self.overwrites = (-1, -1, -1)
        self.input_count, self.result_count = 2, 1
        self.is_product = self.takes_half = self.takes_bytes = True
        self.numbers = contraction.parse(dimension_numbers)
        self.result_dtype = dtype

    cdef list describe(self, Call call, list inputs):
        cdef View a = inputs[0]
        shape = contraction.result_shape(self.numbers, a, inputs[1])
        dtype = "int32" if lw_is_byte(a.code) else self.result_dtype or a.dtype
        return [View(None, 0, dtype, a.device, shape, None)]

    cdef int execute(self, Call call, list operands) except -1:
        if self.result_dtype not in (None, operands[2].dtype):
            raise TypeError(f"{call.name}: out is {operands[2].dtype}, not {self.result_dtype}")
        if max([view.ndim for view in operands]) > LW_MAX_DIMS:
            return self.execute_flattened(call, operands)
        self.set_axes(self.numbers)
        return call.run(operands)

    cdef int execute_flattened(self, Call call, list operands) except -1:
        """Views each operand as three axes, or copies it to that shape."""
        cdef list forms = list(contraction.flattened(self.numbers, operands))
        cdef list views = [form.view for form in forms]
        cdef bint is_real = not call.flags & LW_PLAN_ONLY
        folding.check_overlap(call.name, self, dict(enumerate(operands)))
        for i, form in enumerate(forms):
            if form.view is None:
                views[i] = self.spare_for(call, i, form)
                operands.append(views[i])  # to live as long as the others
                if is_real and i < self.input_count:
                    spare = views[i].with_layout(form.permuted.shape, None)
                    contraction.copy(spare, form.permuted, call.stream, LW_MAX_DIMS)
        self.set_axes(contraction.CANONICAL)
        call.run(views)
        if is_real and forms[2].view is None:
            spare = views[2].with_layout(forms[2].permuted.shape, None)
            contraction.copy(forms[2].permuted, spare, call.stream, LW_MAX_DIMS)
        return 0

    cdef View spare_for(self, Call call, int i, object form):
        cdef View source = form.permuted
        cdef View spare = View(None, 0, source.dtype, source.device, form.shape, None)
        if call.flags & LW_NO_COPY:
            raise ValueError(
                f"{call.name}: with more than {LW_MAX_DIMS} axes, those of {self.names[i]} must "
                "merge, and copy=False forbids a copy"
            )
        if call.flags & LW_PLAN_ONLY and self.names[i] not in call.copies:
            call.copies.append(self.names[i])
        spare.flags = source.flags & LW_ARRAY_CONJUGATED
        return allocate(call, len(self.names) + i, spare)

    cdef int set_axes(self, object numbers) except -1:
        self.axes.contracted_count = store(self.axes.a_contracted, numbers.a_contracted)
        self.axes.batch_count = store(self.axes.a_batch, numbers.a_batch)
        store(self.axes.b_contracted, numbers.b_contracted)
        store(self.axes.b_batch, numbers.b_batch)
        return 0

    cdef int invoke(self, lw_context *context, const lw_array **operands,
                    const lw_parameters *parameters, uint32_t flags) noexcept nogil:
        return lw_dot_general(context, operands[0], operands[1], &self.axes, operands[2], flags)


cdef int store(int32_t *to, tuple axes) except -1:
    for i in range(len(axes)):
        to[i] = axes[i]
    return len(axes)
