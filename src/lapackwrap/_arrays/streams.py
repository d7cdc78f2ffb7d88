"""Finding CUDA, and the handles of its streams."""

import os
import sys
from contextlib import suppress
from functools import cache
from operator import index
from typing import Any

from lapackwrap._arrays.cuda import Queue, add_cuda_directory, finds_compiler

DEFAULT_STREAM = 0
# DLPack and the CUDA array interface forbid 0, and spell the same stream this way.
LEGACY_STREAM = 1


@cache
def find_cuda() -> None:
    """Tells the core where NVIDIA's libraries are, before it loads any of them."""
    for entry in sys.path:
        directory = os.path.join(entry, "nvidia")
        if os.path.isabs(directory) and os.path.isdir(directory):
            add_cuda_directory(os.fsencode(directory))
    # pathfinder knows more places, such as conda's, but cannot be told which CUDA the driver or
    # the user's framework needs. If it fails too, the core's error names the remedy.
    if not finds_compiler():
        with suppress(ImportError, RuntimeError):
            from cuda import pathfinder

            found = pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path
            add_cuda_directory(os.fsencode(os.path.dirname(found or "")))


def handle_of(stream: Any) -> int:
    """The CUstream of a stream object from any library, or of a handle."""
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        handle = (protocol() if callable(protocol) else protocol)[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    try:
        number = index(handle)
    except TypeError:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}") from None
    if not 0 <= number < 1 << 64:
        raise ValueError(f"{number} is not the handle of a CUDA stream")
    return DEFAULT_STREAM if number == LEGACY_STREAM else number


def refuse_capture(name: str, device: int, stream: int) -> None:
    """For a call that will wait to look for failures, before it queues anything."""
    if Queue(device, stream).is_capturing():
        raise NotImplementedError(
            f"{name}: errors='raise' waits for the device, which cannot be captured in a CUDA "
            "graph; pass errors='nan'"
        )
