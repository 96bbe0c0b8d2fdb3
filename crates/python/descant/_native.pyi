from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ._arrays import Complexes, Floats
from ._recipe import Recipe

__version__: str
_Framing = tuple[int, int | None, int | None, bool]

def set_num_threads(threads: int) -> None: ...
def get_num_threads() -> int: ...
def clear_plans() -> None: ...
def devices() -> list[tuple[str, str, str, bool]]: ...
def conv_shape(recipe: Recipe, input: Sequence[int], weight: Sequence[int]) -> list[int]: ...
def conv(
    recipe: Recipe, input: Floats, weight: Floats, bias: Floats | None, mix: Floats | None, out: Floats | None
) -> Floats: ...
def conv_gradients(
    recipe: Recipe,
    grad_output: Floats,
    input: Floats,
    weight: Floats,
    bias: Floats | None,
    mix: Floats | None,
    wanted: tuple[bool, bool],
) -> list[Floats | None]: ...
def fourier(
    kind: str, input: Floats | Complexes, ndim: int, length: int, out: Floats | Complexes | None, device: str
) -> NDArray[Any]: ...
def stft(input: Floats, framing: _Framing, out: Complexes | None, device: str) -> Complexes: ...
def istft(input: Complexes, framing: _Framing, length: int | None, out: Floats | None, device: str) -> Floats: ...
def spectrogram(
    input: Floats,
    framing: _Framing,
    power: float,
    log_axis: tuple[float, float, int, int] | None,
    out: Floats | None,
    device: str,
) -> Floats: ...
def lower(
    input: Floats, harmonics: int, anchor: int, bins_per_octave: float | None, out: Floats | None, device: str
) -> Floats: ...
