from typing import Any

import numpy as np


class LinAlgError(np.linalg.LinAlgError):
    """Some matrix of a batch failed.

    `info` has the batch's shape and each matrix's code, 0 for success. It is None when the call
    failed as a whole, as on a matrix that is not square.

    >>> try:
    ...     lapackwrap.linalg.cholesky([np.eye(2), -np.eye(2)])
    ... except lapackwrap.LinAlgError as error:
    ...     error.info
    array([0, 1], dtype=int32)
    """

    __module__ = "lapackwrap"

    def __init__(self, message: str, info: Any = None) -> None:
        super().__init__(message)
        self.info = info


class Traced(TypeError):
    """An array is more than its memory to its framework, so only `linalg` takes it."""
