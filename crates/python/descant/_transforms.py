"""Fourier transforms, spectrograms and the gathering of harmonics."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Complexes, Floats, complexes, real


class LogAxis(NamedTuple):
    """A frequency axis whose bin `k` is centred on `min_hz * 2 ** (k / bins_per_octave)`."""

    min_hz: float
    bins_per_octave: float
    bins: int
    sample_rate: int


def fft(input: ArrayLike, *, ndim: int = 1, out: Complexes | None = None, device: str = "auto") -> Complexes:
    """The unscaled Fourier transform of the last `ndim` axes, 1 to 3, of any length."""
    return _native.fourier("fft", complexes(input, "input"), ndim, 0, out, device)


def ifft(input: ArrayLike, *, ndim: int = 1, out: Complexes | None = None, device: str = "auto") -> Complexes:
    """The inverse of `fft`."""
    return _native.fourier("ifft", complexes(input, "input"), ndim, 0, out, device)


def rfft(input: ArrayLike, *, ndim: int = 1, out: Complexes | None = None, device: str = "auto") -> Complexes:
    """`fft` of a real array, keeping bins 0 to `n // 2` of the last axis."""
    return _native.fourier("rfft", real(input, "input"), ndim, 0, out, device)


def irfft(
    input: ArrayLike, length: int | None = None, *, ndim: int = 1, out: Floats | None = None, device: str = "auto"
) -> Floats:
    """The inverse of `rfft`. `length` is that of the last real axis, and is even unless given."""
    spectrum = complexes(input, "input")
    if length is None:
        length = 2 * (spectrum.shape[-1] - 1) if spectrum.ndim and spectrum.size else 0
    return _native.fourier("irfft", spectrum, ndim, length, out, device)


def stft(
    input: ArrayLike,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    *,
    center: bool = True,
    out: Complexes | None = None,
    device: str = "auto",
) -> Complexes:
    """`torch.stft` with a Hann window: from `[batch, samples]` to `[batch, bins, frames]`, batch optional."""
    return _native.stft(real(input, "input"), (n_fft, hop_length, win_length, center), out, device)


def istft(
    input: ArrayLike,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    *,
    length: int | None = None,
    out: Floats | None = None,
    device: str = "auto",
) -> Floats:
    """The inverse of a centred `stft`, trimmed or extended to `length` if there is one."""
    return _native.istft(complexes(input, "input"), (n_fft, hop_length, win_length, True), length, out, device)


def spectrogram(
    input: ArrayLike,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    *,
    center: bool = True,
    power: float = 2,
    axis: LogAxis | None = None,
    out: Floats | None = None,
    device: str = "auto",
) -> Floats:
    """Magnitudes to the `power` 1 or 2, as `[batch, 1, bins, frames]`: the input of a harmonic convolution."""
    return _native.spectrogram(real(input, "input"), (n_fft, hop_length, win_length, center), power, axis, out, device)


def lower(
    input: ArrayLike, harmonics: int, *, anchor: int = 1, out: Floats | None = None, device: str = "auto"
) -> Floats:
    """Gathers the harmonics of each bin of `[batch, channels, bins, time]` into `channels * harmonics` channels."""
    return _native.lower(real(input, "input"), harmonics, anchor, None, out, device)


def shift(
    input: ArrayLike,
    harmonics: int,
    *,
    bins_per_octave: float,
    anchor: int = 1,
    out: Floats | None = None,
    device: str = "auto",
) -> Floats:
    """`lower` for a logarithmic frequency axis."""
    return _native.lower(real(input, "input"), harmonics, anchor, bins_per_octave, out, device)
