"""Arrays of other libraries, for tests of the exchange with them."""

import os

import pytest

# Otherwise JAX takes three quarters of a GPU that other tests need.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


class DLPackOnly:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class CudaInterfaceOnly:
    """Names the stream that was current when it was made."""

    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


def torch_device(device):
    if device.is_gpu and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs PyTorch with CUDA")
    return "cuda" if device.is_gpu else "cpu"


def jax_device(device):
    try:
        return pytest.importorskip("jax").devices("cuda" if device.is_gpu else "cpu")[0]
    except RuntimeError:
        pytest.skip("needs JAX with CUDA")
