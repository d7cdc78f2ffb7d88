"""PyTorch: our kernels replace its own in the dispatcher, below autograd, vmap and compilation."""

import os
import warnings
from collections import Counter
from collections.abc import Callable
from types import ModuleType

from lapackwrap._arrays import streams
from lapackwrap._integrations.accelerate import _hooks
from lapackwrap._integrations.accelerate.report import Call, count_rows

TESTED = ((2, 11), (2, 14))

# A call that is under way at an undo still reads the dispatcher's record of our kernel.
_kept_kernels: list[object] = []


def install(library: ModuleType, force: bool) -> Callable[[], None]:
    takes_cuda = library.version.cuda is not None
    if takes_cuda:
        streams.find_cuda()

    def register() -> None:
        for name in _hooks.hook_torch(os.fsencode(library._C.__file__), force, takes_cuda):
            for key in ("CPU", "CUDA") if takes_cuda else ("CPU",):
                _kept_kernels.append(library.library.get_kernel(name, key))

    _run_without_warning(library, register)
    return _hooks.unhook_torch


def counts() -> Counter[Call]:
    return count_rows(_hooks.torch_calls())


def _run_without_warning(library: ModuleType, action: Callable[[], None]) -> None:
    """PyTorch warns when a kernel is replaced. It prints that from C++ unless one of its own
    bindings is running, as is `torch.Size` while it reads a length."""

    class Length:
        def __index__(self) -> int:
            try:
                action()
            except Exception as error:  # which torch.Size would hide
                errors.append(error)
            return 0

    errors: list[Exception] = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        library.Size([Length()])
    if errors:
        raise errors[0]
