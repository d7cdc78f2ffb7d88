"""A call's arrays: finding their library and device, converting inputs and providing results."""

cimport numpy as cnp
from libc.stdint cimport uintptr_t

from lapackwrap._bindings cimport *
from lapackwrap._bridge.call cimport INFO_IF_FAILED, INFO_NEVER, Call, Signature
from lapackwrap._bridge.ndarrays cimport REHEARSED_ELEMENTS, compute_on_ndarrays
from lapackwrap._arrays.view cimport HOST, View, new_ndarray, view_ndarray

from lapackwrap._arrays import dtypes, room, streams
from lapackwrap._arrays.cuda import Queue
from lapackwrap._arrays.libraries import BY_TYPE, NUMPY, library_of
from lapackwrap._arrays.ordering import ordered
from lapackwrap._bridge.plan import Plan, Planned
from lapackwrap._bridge.runtime import call_with_subnormals
from lapackwrap._errors import Traced

cnp.import_array()

# Looking here first spares a Python call for each operand.
cdef dict by_type = BY_TYPE

cdef dict PATH_NAMES = {LW_KERNEL: "kernel", LW_VENDOR: "vendor", LW_HOST: "host"}

# The position of the input that a product is added to.
cdef int ADDEND = 2

# A plan needs addresses for arrays that it does not make. No process maps memory this high.
cdef int IMAGINARY_ADDRESS_SHIFT = 58


cdef tuple perform(Call call, tuple inputs, object out, object stream):
    """Every call passes here. Returns all of its results, with None for those not made."""
    cdef tuple results = compute_on_ndarrays(call, inputs, out) if stream is None else None
    return compute_on_views(call, inputs, out, stream) if results is None else results


cdef tuple compute_on_views(Call call, tuple inputs, object out, object stream):
    cdef list arrays = list(inputs)
    arrays += [None] * (call.signature.input_count - len(inputs))
    arrays += call.given_results(out)
    cdef list libraries = locate(call, arrays)
    if call.device == HOST:
        if stream is not None:
            raise ValueError(f"{call.name}: a stream was given, but the operands are on the CPU")
        return compute(call, arrays, libraries, [])

    streams.find_cuda()
    current = call.library.current_stream(call.like, call.device)
    call.stream = current if stream is None else streams.handle_of(stream)
    if call.info_mode == INFO_IF_FAILED and not call.flags & LW_PLAN_ONLY:
        streams.refuse_capture(call.name, call.device, call.stream)
    if call.flags & LW_PLAN_ONLY or (call.stream == current and is_one_pool(call, libraries)):
        return compute(call, arrays, libraries, [])
    with ordered(arrays, libraries, call.device, call.stream, stream is None) as views:
        return compute(call, arrays, libraries, views)


cdef list locate(Call call, list arrays):
    """Sets the call's device and library, and returns the library of each array."""
    cdef Signature signature = call.signature
    cdef list libraries = [None] * len(arrays)
    cdef int i, device
    call.library = NUMPY
    for i in range(len(arrays)):
        array = arrays[i]
        if array is None:
            if i < signature.input_count and not signature.optional >> i & 1:
                raise TypeError(f"{call.name}: {signature.names[i]} must be an array, not None")
            continue
        if cnp.PyArray_CheckExact(array):
            libraries[i], device = NUMPY, HOST
        else:
            try:
                libraries[i] = library = by_type.get(type(array)) or library_of(array)
                if library is not call.library:
                    library.check_mode()
                device = library.device_of(array)
            except TypeError as error:
                raise labelled(error, f"{call.name}: {signature.names[i]}") from None
            if call.library is NUMPY and i < signature.input_count:
                call.library, call.like = library, array
        if i == 0:
            call.device = device
        elif device != call.device:
            raise ValueError(
                f"{call.name}: {signature.names[0]} is on {device_name(call.device)} but "
                f"{signature.names[i]} is on {device_name(device)}; move them to one device"
            )
    return libraries


cdef object labelled(object error, str label):
    return (Traced if isinstance(error, Traced) else TypeError)(f"{label}: {error}")


cdef str device_name(int device):
    return "the CPU" if device == HOST else f"CUDA device {device}"


cdef bint is_one_pool(Call call, list libraries) except -1:
    """Whether all memory belongs to one allocator that already respects the current stream."""
    for library in libraries:
        if library is not None and library is not call.library:
            return False
    return call.library.has_pool


cdef tuple compute(Call call, list arrays, list libraries, list views):
    """Fills `views`, which keep all the memory of the call alive, and returns the results."""
    cdef Signature signature = call.signature
    cdef int i, first = signature.input_count, info = len(arrays) - 1
    for i in range(first):
        views.append(None if arrays[i] is None else view_input(call, i, libraries[i], arrays[i]))
    if call.flags & LW_PLAN_ONLY:
        call.copies, call.blocks = [], []
    elif needs_rehearsal(call, views):
        rehearse(call, arrays, libraries, views.copy())
    if call.screen is not None:
        call.screen()

    prepare(call, arrays, libraries, views)
    cdef bint failed = signature.execute(call, views)
    if call.flags & LW_PLAN_ONLY:
        raise Planned(plan_of(call))
    if not (hides_info(call) and arrays[info] is None):
        return collect(call, arrays, libraries, views)
    codes, views[info] = views[info], None
    cdef tuple results = collect(call, arrays, libraries, views)
    return (*results[:-1], call.library.from_host(codes.array, call.like)) if failed else results


cdef bint hides_info(Call call) noexcept:
    """Whether `info` is seldom returned, and so is taken from NumPy, which is the cheapest."""
    return call.info_mode == INFO_IF_FAILED and call.device == HOST and call.signature.has_info


cdef bint needs_no_info(Call call, list views) except -1:
    """Empty matrices cannot fail, and there may be more of them than info has room for."""
    cdef View view
    if not hides_info(call):
        return call.info_mode == INFO_NEVER
    for view in views[: call.signature.input_count]:
        if view is not None and view.count():
            return False
    return True


cdef bint needs_rehearsal(Call call, list inputs) except -1:
    """A GPU gets through all of its memory in moments, so there only a view that repeats its
    elements can take long. A capture would record the trial allocations."""
    cdef View view
    for view in inputs:
        if view is not None and view.count() >= REHEARSED_ELEMENTS:
            if call.device == HOST:
                return True
            if view.count() > view.span(1):
                return not Queue(call.device, call.stream).is_capturing()
    return False


cdef int rehearse(Call call, list arrays, list libraries, list views) except -1:
    """Plans the call, and raises MemoryError unless copies, results and workspace fit together."""
    call.flags |= LW_PLAN_ONLY
    call.copies, call.blocks = [], []
    prepare(call, arrays, libraries, views)
    # The arrays come first, since only those that could exist have room at imaginary addresses.
    require_room(call)
    call.signature.execute(call, views)
    call.blocks.append(lw_planned_workspace(&call.context))
    require_room(call)
    call.flags ^= LW_PLAN_ONLY
    return 0


cdef int require_room(Call call) except -1:
    if call.device == HOST:
        room.require_on_host(call.name, sum(call.blocks))
    else:
        room.require_on_device(call.name, call.blocks, call.library, call.device, call.stream)
    return 0


cdef int prepare(Call call, list arrays, list libraries, list views) except -1:
    """Converts the inputs in `views` and appends the results."""
    cdef Signature signature = call.signature
    cdef int i, first = signature.input_count, info = len(arrays) - 1
    convert_inputs(call, libraries, views)
    cdef list described = signature.describe(call, views)
    if is_wide_sum(call, views):
        described[0] = View(None, 0, "float32", call.device, described[0].shape, None)
    for i in range(first, len(arrays)):
        if arrays[i] is not None:
            views.append(view_result(call, i, libraries[i], arrays[i], described[i - first]))
        elif call.skip >> (i - first) & 1:
            views.append(None)
        elif i == info and signature.has_info and needs_no_info(call, views):
            views.append(None)
        else:
            views.append(allocate(call, i, described[i - first], i == info and hides_info(call)))
    return 0


cdef View view_input(Call call, int i, object library, object array):
    if cnp.PyArray_CheckExact(array):
        return view_ndarray(array)
    try:
        return library.view(array, call.device, call.stream)
    except TypeError as error:
        raise labelled(error, f"{call.name}: {call.signature.names[i]}") from None


cdef int convert_inputs(Call call, list libraries, list views) except -1:
    cdef Signature signature = call.signature
    cdef View view, distinct, copy
    cdef bint is_exact = is_byte_product(call, views)
    cdef str dtype, common = "int32" if is_exact else common_dtype(call, views)
    cdef int i
    for i in range(len(views)):
        view = views[i]
        if view is None:
            continue
        dtype = "int32" if signature.integers >> i & 1 else common
        if signature.reals >> i & 1:
            dtype = dtypes.real_dtype(call.name, signature.names[i], view.dtype, common)
        if i == ADDEND and is_wide_sum(call, views):
            dtype = "float32"
        if is_exact and i < ADDEND:
            dtype = view.dtype
        if view.dtype == dtype and view.defect is None:
            continue
        name = signature.names[i]
        if dtype == "int32":
            dtypes.check_integers(call.name, name, view.dtype, view.shape)
        if call.flags & LW_NO_COPY:
            reason = view.defect or f"{view.dtype}, not {dtype}"
            raise ValueError(f"{call.name}: {name} is {reason}, and copy=False forbids a copy")
        # What is broadcast is converted once, and a shared matrix stays shared.
        distinct = view.distinct()
        if call.flags & LW_PLAN_ONLY:
            call.copies.append(name)
            copy = allocate(call, i, View(None, 0, dtype, call.device, distinct.shape, None))
        else:
            copy = call_with_subnormals(libraries[i].converted, distinct, dtype, call.stream)
        views[i] = copy if distinct is view else copy.broadcast_like(view)
    return 0


cdef str common_dtype(Call call, list views):
    cdef Signature signature = call.signature
    cdef View view, first = views[0]
    cdef bint is_settled = first.code and not (lw_is_integer(first.code) or lw_is_half(first.code))
    cdef unsigned unpromoted = signature.integers | signature.reals
    cdef int i
    for i in range(1, len(views)):
        view = views[i]
        if view is not None and not unpromoted >> i & 1 and view.code != first.code:
            is_settled = False
    if is_wide_sum(call, views) and not (call.dtype or call.has_complex_scalar):
        return first.dtype
    if is_settled and not (call.dtype or signature.result_dtype or call.has_complex_scalar):
        return first.dtype
    given = {
        signature.names[i]: views[i].dtype
        for i in range(len(views))
        if views[i] is not None and not unpromoted >> i & 1
    }
    chosen = call.dtype if call.promote is None else call.promote(*given.values())
    common = dtypes.common_dtype(
        call.name,
        given,
        signature.is_product,
        signature.takes_half,
        call.has_complex_scalar,
        chosen,
    )
    if signature.result_dtype is not None:
        return dtypes.operand_dtype(call.name, common, signature.result_dtype)
    return common


cdef bint is_byte_product(Call call, list views) except -1:
    """Whether the factors are 8-bit integers, and nothing else asks for more than int32."""
    if not call.signature.takes_bytes or call.dtype or call.has_complex_scalar:
        return False
    cdef View a = views[0], b = views[1], addend = views[ADDEND] if len(views) > ADDEND else None
    if not (lw_is_byte(a.code) and lw_is_byte(b.code)):
        return False
    fits = addend is None or addend.dtype in dtypes.WITHIN_INT32
    return fits and call.signature.result_dtype in (None, "int32")


cdef bint is_wide_sum(Call call, list views) except -1:
    """Whether a half-precision product is added to float32, which the core does unconverted."""
    if not call.signature.takes_half or len(views) <= ADDEND or views[ADDEND] is None:
        return False
    cdef View a = views[0], b = views[1], addend = views[ADDEND]
    return lw_is_half(a.code) and b.code == a.code and addend.code == LW_FLOAT32


cdef View view_result(Call call, int i, object library, object array, View expected):
    name = call.signature.names[i]
    cdef View view
    if cnp.PyArray_CheckExact(array):
        view = view_ndarray(array)
    else:
        try:
            view = library.view_for_writing(array, call.device, call.stream)
        except TypeError as error:
            raise TypeError(f"{call.name}: out for {name}: {error}") from None
    # Half-precision products may keep their float32 sums.
    if view.code != expected.code and not (lw_is_half(expected.code) and view.code == LW_FLOAT32):
        raise TypeError(f"{call.name}: out for {name} is {view.dtype}, not {expected.dtype}")
    if not have_same_shape(view, expected):
        raise ValueError(
            f"{call.name}: out for {name} has shape {view.shape}, not {expected.shape}"
        )
    if view.defect is not None or view.flags & LW_ARRAY_READONLY:
        raise ValueError(f"{call.name}: out for {name} is {view.defect or 'read-only'}")
    return view


cdef bint have_same_shape(View one, View other) noexcept:
    if one.ndim != other.ndim:
        return False
    for axis in range(one.ndim):
        if one.sizes[axis] != other.sizes[axis]:
            return False
    return True


cdef View allocate(Call call, int i, View view, bint from_numpy=False):
    if call.flags & LW_PLAN_ONLY:
        view.pointer = imaginary_address(i)
        call.blocks.append(view.span(lw_itemsize(view.code)))
    elif from_numpy or call.library is NUMPY:
        view.array = new_ndarray(view.ndim, view.sizes, view.code)
        view.pointer = <uintptr_t>cnp.PyArray_DATA(<cnp.ndarray>view.array)
    else:
        view.array, view.pointer = call.library.empty(
            view.shape, view.dtype, call.device, call.stream
        )
    return view


cdef uintptr_t imaginary_address(int i) noexcept:
    return <uintptr_t>(i + 1) << IMAGINARY_ADDRESS_SHIFT


cdef object plan_of(Call call):
    return Plan(
        PATH_NAMES[lw_planned_path(&call.context)],
        lw_planned_threads(&call.context),
        lw_planned_workspace(&call.context),
        tuple(call.copies),
    )


cdef tuple collect(Call call, list arrays, list libraries, list views):
    cdef bint is_finished = call.library is NUMPY or call.library.has_pool
    cdef int i, first = call.signature.input_count
    if not is_finished:
        own = [arrays[i] for i in range(first) if libraries[i] is call.library]
        call.like = call.library.model(own)
    for i in range(first, len(arrays)):
        if arrays[i] is not None:
            if libraries[i] is not NUMPY:
                libraries[i].mark_written(arrays[i])
        elif views[i] is not None:
            array = (<View>views[i]).array
            arrays[i] = array if is_finished else call.library.finish(array, call.like)
    return tuple(arrays[first:])
