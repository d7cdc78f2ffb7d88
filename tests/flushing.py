"""Sets the mode in which a thread treats subnormal numbers as zero."""

import contextlib
import ctypes
import platform

import pytest

# Which word of glibc's fenv_t is the control register, and its bits for that mode.
CONTROLS = {"x86_64": (7, 0x8040), "aarch64": (0, 1 << 24)}


@contextlib.contextmanager
def flushing():
    """It also checks that the mode is still set at the end."""
    if platform.machine() not in CONTROLS:
        pytest.skip("needs a known control register")
    word, bits = CONTROLS[platform.machine()]
    libm, (before, during) = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8 * 2)()
    libm.fegetenv(before)
    libm.fegetenv(during)
    during[word] |= bits
    smallest = 5e-324
    libm.fesetenv(during)
    try:
        assert smallest * 2 == 0
        yield
        libm.fegetenv(during)
        assert during[word] & bits == bits, "the mode was not restored"
    finally:
        libm.fesetenv(before)
