"""CUDA does not survive a fork, whoever started it."""

import os
import signal

import pytest

from devices import GPU
from lapackwrap import lapack
from openblas.processes import isolated


class Described:
    """Keeps CuPy, which has errors of its own, out of the child's call."""

    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


@pytest.mark.gpu
@pytest.mark.parametrize("starter", ["lapackwrap", "cupy"])
@isolated
def test_a_call_in_a_forked_child_is_refused(starter):
    a = Described(GPU.put([[4.0]]))
    if starter == "lapackwrap":
        lapack.potrf(a)
    if not (child := os.fork()):
        signal.alarm(30)
        with pytest.raises(RuntimeError, match="forked after CUDA"):
            lapack.potrf(a)
        assert lapack.potrf([[4.0]]).c == 2
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    assert lapack.potrf(a.array).c == 2
