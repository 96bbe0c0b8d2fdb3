"""Any array as the packed single-precision one that the kernels read. One that is so already is not copied."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Complexes = NDArray[np.complex64]


def real(values: ArrayLike, name: str) -> Floats:
    return _packed(values, name, np.float32, "biuf", "real numbers")


def optional_real(values: ArrayLike | None, name: str) -> Floats | None:
    return None if values is None else real(values, name)


def complexes(values: ArrayLike, name: str) -> Complexes:
    return _packed(values, name, np.complex64, "biufc", "numbers")


def _packed(values: ArrayLike, name: str, dtype: type, kinds: str, allowed: str) -> NDArray:
    array = np.asarray(values)
    if array.dtype.kind not in kinds:
        raise TypeError(f"{name} must hold {allowed}, but its dtype is {array.dtype}")
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()
