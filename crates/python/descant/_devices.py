"""The WebGPU adapters of this machine."""

from typing import NamedTuple

from . import _native


class Device(NamedTuple):
    """An adapter. `id` is what `device=` and a layer's `run_on=` take."""

    id: str
    name: str
    backend: str
    driver: str
    software: bool
    """Whether it only imitates a GPU, which is far slower than Descant's CPU path."""


def devices() -> list[Device]:
    """Every adapter, software ones included."""
    return [Device(f"gpu:{index}", *adapter) for index, adapter in enumerate(_native.devices())]
