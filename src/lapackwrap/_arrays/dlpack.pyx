"""Reading and relabelling DLPack capsules."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t

from lapackwrap._arrays.view cimport HOST, View

# The layouts and numbers of DLPack's ABI, version 1.
cdef struct Tensor:
    void *data
    int32_t device_type
    int32_t device_id
    int32_t ndim
    uint8_t kind
    uint8_t bits
    uint16_t lanes
    int64_t *shape
    int64_t *strides
    uint64_t byte_offset

cdef struct VersionedTensor:
    uint32_t major
    uint32_t minor
    void *manager
    void *deleter
    uint64_t flags
    Tensor tensor

cdef enum:
    FLAG_READ_ONLY = 1
    FLAG_IS_COPIED = 2

cdef enum:
    DEVICE_CPU = 1
    DEVICE_CUDA = 2
    DEVICE_CUDA_HOST = 3
    DEVICE_CUDA_MANAGED = 13

cdef enum:
    KIND_BFLOAT = 4
    KIND_BOOL = 6

cdef dict KIND_NAMES = {0: "int", 1: "uint", 2: "float", KIND_BFLOAT: "bfloat", 5: "complex"}


def to_ordinal(device_type: cython.int, device_id: cython.int) -> int:
    if device_type in (DEVICE_CPU, DEVICE_CUDA_HOST):
        return HOST
    if device_type in (DEVICE_CUDA, DEVICE_CUDA_MANAGED):
        return device_id
    raise TypeError(f"only the CPU and CUDA are supported, not DLPack device type {device_type}")


def from_ordinal(device: cython.int) -> tuple:
    return DEVICE_CPU if device == HOST else DEVICE_CUDA, max(device, 0)


cdef Tensor *open_capsule(object capsule, uint64_t *flags) except NULL:
    cdef VersionedTensor *versioned
    if PyCapsule_IsValid(capsule, "dltensor"):
        flags[0] = 0
        return <Tensor *>PyCapsule_GetPointer(capsule, "dltensor")
    if not PyCapsule_IsValid(capsule, "dltensor_versioned"):
        raise TypeError(f"__dlpack__ returned {capsule!r}, not an unused DLPack capsule")
    versioned = <VersionedTensor *>PyCapsule_GetPointer(capsule, "dltensor_versioned")
    if versioned.major != 1:
        raise BufferError(f"DLPack {versioned.major}.{versioned.minor} is not supported")
    flags[0] = versioned.flags
    return &versioned.tensor


def view_capsule(array: object, capsule: object) -> View:
    """The capsule is kept and never marked as used, so its own destructor frees the tensor."""
    cdef uint64_t flags = 0
    cdef Tensor *tensor = open_capsule(capsule, &flags)
    if tensor.lanes != 1 or tensor.bits % 8 or not (
        tensor.kind == KIND_BOOL or tensor.kind in KIND_NAMES
    ):
        raise TypeError(
            f"DLPack type {tensor.kind} of {tensor.lanes} x {tensor.bits} bits is not supported"
        )
    return View(
        array,
        <uintptr_t>tensor.data + tensor.byte_offset,
        "bool" if tensor.kind == KIND_BOOL else f"{KIND_NAMES[tensor.kind]}{tensor.bits}",
        to_ordinal(tensor.device_type, tensor.device_id),
        [tensor.shape[axis] for axis in range(tensor.ndim)],
        [tensor.strides[axis] for axis in range(tensor.ndim)] if tensor.strides else None,
        tensor.bits // 8,
        # Writing to a copy would be lost.
        readonly=flags & (FLAG_READ_ONLY | FLAG_IS_COPIED) != 0,
        owner=capsule,
    )


def relabel(capsule: object, device: cython.int, is_bfloat: cython.bint) -> None:
    """Gives a capsule from NumPy the device and the type that an ndarray cannot express."""
    cdef uint64_t flags = 0
    cdef Tensor *tensor = open_capsule(capsule, &flags)
    tensor.device_type, tensor.device_id = from_ordinal(device)
    if is_bfloat:
        tensor.kind = KIND_BFLOAT
