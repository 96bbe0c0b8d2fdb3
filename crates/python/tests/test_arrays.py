import tracemalloc

import numpy as np
import pytest
import torch
from torch.nn import functional

import descant
from support import DEVICES, assert_close, noise, tone


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("shape", "ndim"), [((3, 64), 1), ((101,), 1), ((2, 12, 15), 2), ((4, 5, 6), 3)])
def test_transforms_match_numpy(shape, ndim, device):
    real, axes, options = noise(*shape), range(-ndim, 0), {"ndim": ndim, "device": device}
    for input in real, real + 1j * noise(*shape, seed=1):
        assert_close(descant.fft(input, **options), np.fft.fftn(input, axes=axes))
        assert_close(descant.ifft(input, **options), np.fft.ifftn(input, axes=axes))
    spectrum = np.fft.rfftn(real, axes=axes)
    assert_close(descant.rfft(real, **options), spectrum)
    assert_close(descant.irfft(spectrum, shape[-1], **options), real)
    assert_close(descant.irfft(spectrum, **options), np.fft.irfftn(spectrum, axes=axes))


@pytest.mark.parametrize("device", DEVICES)
def test_short_time_transforms_match_torch(device):
    signal = noise(2, 900)
    want = torch.stft(torch.from_numpy(signal), 128, 40, 100, torch.hann_window(100), return_complex=True).numpy()
    assert_close(descant.stft(signal, 128, 40, 100, device=device), want)
    assert_close(descant.istft(want, 128, 40, 100, length=900, device=device), signal)
    for power in 1, 2:
        assert_close(descant.spectrogram(signal, 128, 40, 100, power=power, device=device), abs(want[:, None]) ** power)
    picture = descant.spectrogram(tone(220), 2048, axis=descant.LogAxis(55, 12, 72, 16_000), device=device)
    assert picture.shape == (1, 72, 32) and picture[0, :, 16].argmax() == 24


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_convolutions_and_gradients_match_torch(axes, device):
    operands = noise(2, 4, *[9] * axes), noise(6, 2, *[3] * axes, seed=1), noise(6, seed=2)
    tensors = [torch.tensor(operand, dtype=torch.float64, requires_grad=True) for operand in operands]
    options = {"stride": 2, "padding": np.int64(1), "groups": 2}
    want = getattr(functional, f"conv{axes}d")(*tensors, **options)
    assert_close(getattr(descant, f"conv{axes}d")(*operands, device=device, **options), want)
    slope = noise(*want.shape, seed=3)
    want.backward(torch.from_numpy(slope).double())
    *gradients, mix = descant.conv_gradients(slope, *operands, device=device, **options)
    for gradient, tensor in zip(gradients, tensors, strict=True):
        assert_close(gradient, tensor.grad)
    assert mix is None


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("log", [{}, {"bins_per_octave": 5.5}])
def test_harmonic_convolution_is_lowering_then_convolution(log, device):
    input, weight, mix = noise(2, 3, 20, 7), noise(4, 3, 5, 3, seed=1), noise(2, seed=2)
    gather, convolve = (descant.shift, descant.log_harmonic_conv) if log else (descant.lower, descant.harmonic_conv)
    lowered = [gather(input, 5, anchor=anchor, device=device, **log) for anchor in (1, 2)]
    want = [descant.conv2d(each, weight.reshape(4, 15, 1, 3), padding=(0, (2, 0))) for each in lowered]
    options = {"padding": "causal", "device": device, **log}
    assert_close(convolve(input, weight, anchor=2, **options), want[1])
    assert_close(convolve(input, weight, mix=mix, **options), mix[0] * want[0] + mix[1] * want[1])
    gradients = descant.harmonic_gradients(want[0], input, weight, mix=mix, **options)
    assert_close(gradients.mix, [np.vdot(want[0].astype(float), each) for each in want])


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
        lambda x: x[..., ::-1].copy()[..., ::-1],
        lambda x: np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape),
        lambda x: x.astype(np.float64),
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.int64),
        lambda x: x.tolist(),
    ],
)
def test_any_layout_and_dtype_gives_the_same_result(convert):
    input, weight = np.round(9 * noise(2, 3, 8, 9)), np.round(9 * noise(2, 3, 3, 5))
    np.testing.assert_array_equal(descant.conv2d(convert(input), convert(weight)), descant.conv2d(input, weight))
    np.testing.assert_array_equal(descant.fft(convert(input), ndim=2), descant.fft(input, ndim=2))


@pytest.mark.parametrize("device", DEVICES)
def test_out_is_filled_and_returned(device):
    input, weight = noise(2, 64), noise(3, 2, 5)
    for function, operands in (descant.conv1d, (input, weight)), (descant.rfft, (input,)), (descant.irfft, (input,)):
        want = function(*operands, device=device)
        out = np.full_like(want, np.nan)
        assert function(*operands, out=out, device=device) is out
        np.testing.assert_array_equal(out, want)


def test_contiguous_operands_are_not_copied():
    input, weight, out = noise(1, 1 << 18), noise(1, 1, 3), np.empty((1, 1 << 18), np.float32)
    tracemalloc.start()
    descant.conv1d(input, weight, padding="same", out=out)
    _, without_copy = tracemalloc.get_traced_memory()
    descant.conv1d(input[:, ::-1], weight, padding="same", out=out)
    _, with_copy = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert without_copy < input.nbytes / 10 and with_copy >= input.nbytes


def test_a_wrong_out_is_refused_and_nothing_is_written():
    input, weight = noise(2, 8), noise(2, 2, 1)
    for out, error, words in [
        (np.zeros((2, 8)), TypeError, "float32"),
        (np.zeros((8, 2), np.float32), ValueError, r"of shape \[2, 8\]"),
        (np.zeros((8, 2), np.float32).T, ValueError, "C-contiguous"),
        (np.frombuffer(bytes(64), np.float32).reshape(2, 8), ValueError, "writeable"),
        (input, ValueError, "overlapping"),
        (torch.from_numpy(input).numpy(), ValueError, "overlapping"),
    ]:
        before = out.copy()
        with pytest.raises(error, match=words):
            descant.conv1d(input, weight, out=out)
        np.testing.assert_array_equal(out, before)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x, w: descant.conv1d(x * 1j, w), TypeError, "input must hold real numbers"),
        (lambda x, w: descant.conv1d(x, "w"), TypeError, "weight must hold"),
        (lambda x, w: descant.conv2d(x, w), ValueError, "in conv2d"),
        (lambda x, w: descant.conv1d(x, w, np.ones((3, 1))), ValueError, "bias must be a vector"),
        (lambda x, w: descant.conv1d(x, w, np.ones(2)), ValueError, "bias must be 3 values"),
        (lambda x, w: descant.conv1d(x[:0], w), ValueError, "at least 1"),
        (lambda x, w: descant.conv1d(x, w, stride=-1), ValueError, "stride must be"),
        (lambda x, w: descant.conv1d(x, w, padding="full"), ValueError, "causal"),
        (lambda x, w: descant.conv1d(x, w, padding=[(1, 2, 3)]), ValueError, "pair"),
        (lambda x, w: descant.conv1d(x, w, strides=2), TypeError, "strides"),
        (lambda x, w: descant.conv1d(x, w, algorithm="lowered"), ValueError, "algorithm"),
        (lambda x, w: descant.conv1d(x * np.nan, w, device="gpu"), ValueError, "finite"),
        (lambda x, w: descant.conv_gradients(np.ones((4, 3)), x, w), ValueError, "grad_output must be of shape"),
        (lambda x, w: descant.rfft(x * 1j), TypeError, "real numbers"),
        (lambda x, w: descant.rfft(1.0), ValueError, "axes to transform"),
        (lambda x, w: descant.irfft(x, 3), ValueError, "2 bins"),
        (lambda x, w: descant.irfft(x, 0), ValueError, "^length must be"),
        (lambda x, w: descant.spectrogram(x, 4, power=3), ValueError, "power must be 1 or 2"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(noise(2, 8), noise(3, 2, 5))


def test_kept_plans_serve_new_values_and_outlast_eviction():
    for seed in range(2):
        for length in [*range(8, 200), 199, 198]:
            signal, kernel = noise(length, seed=seed), noise(3, seed=length + seed)
            assert_close(descant.conv1d(signal[None], kernel[None, None])[0], np.correlate(signal, kernel))
        descant.clear_plans()
