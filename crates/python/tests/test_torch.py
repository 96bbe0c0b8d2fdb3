import copy
import pickle

import fft_conv_pytorch
import pytest
import torch
from torch import nn
from torchvision.ops import deform_conv2d

import descant
import descant.torch as dt
from support import DEVICES, assert_close


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def passes(function, input, parameters):
    """The output, then the gradients of the input and of each parameter."""
    input = input.detach().requires_grad_()
    output = function(input)
    slope = torch.randn(output.shape, generator=torch.Generator().manual_seed(1)).to(output.dtype)
    return output, *torch.autograd.grad(output, [input, *parameters], slope)


def assert_same_passes(layer, reference, input, function=None):
    got = passes(layer, input, layer.parameters())
    want = passes(function or reference, input.to(reference.weight.dtype), reference.parameters())
    for ours, theirs in zip(got, want, strict=True):
        assert_close(ours, theirs)


@pytest.mark.parametrize("run_on", DEVICES)
@pytest.mark.parametrize(
    ("shape", "kernel", "options"),
    [
        ((2, 4, 700), 129, {}),
        ((4, 90), 7, {"stride": 2, "dilation": 3, "padding": 5, "groups": 2}),
        ((2, 4, 50), 6, {"padding": "same", "padding_mode": "circular", "bias": False}),
        ((2, 4, 20, 33), (5, 9), {"padding": (2, 3), "padding_mode": "reflect"}),
        ((1, 4, 21, 19), 3, {"stride": (2, 1), "padding": 1, "padding_mode": "replicate"}),
        ((2, 4, 7, 8, 9), (2, 3, 4), {"dilation": (2, 1, 1), "groups": 2}),
    ],
)
def test_layers_match_torch_nn_and_load_its_state(shape, kernel, options, run_on):
    axes = max(1, len(shape) - 2)
    theirs = getattr(nn, f"Conv{axes}d")(4, 6, kernel, **options)
    ours = getattr(dt, f"FFTConv{axes}d")(4, 6, kernel, run_on=run_on, **options)
    ours.load_state_dict(theirs.state_dict())
    assert_same_passes(ours, theirs.double(), torch.randn(shape))


@pytest.mark.parametrize("arguments", [(), (3, "reflect", 2, 2), ("same",)])
def test_positional_arguments_are_those_of_fft_conv_pytorch(arguments):
    signal, kernel, bias = torch.randn(2, 3, 64), torch.randn(4, 3, 8), torch.randn(4)
    want = fft_conv_pytorch.fft_conv(signal, kernel, bias, *arguments)
    assert_close(dt.fft_conv(signal, kernel, bias, *arguments), want)
    theirs, ours = fft_conv_pytorch.FFTConv1d(3, 4, 8, *arguments), dt.FFTConv1d(3, 4, 8, *arguments)
    ours.load_state_dict(theirs.state_dict())
    assert_same_passes(ours, theirs, signal)


def deformed(layer, input):
    """The layer's result by torchvision, with each tap moved to its harmonic."""
    harmonics, taps = layer.kernel_size
    padded = nn.functional.pad(input, (layer.padding, layer.padding, 0, harmonics - 1))
    batch, _, bins, _ = input.shape
    steps = (padded.shape[3] - layer.dilation * (taps - 1) - 1) // layer.stride + 1
    k = torch.arange(1, harmonics + 1, dtype=input.dtype).view(-1, 1, 1, 1)
    f = torch.arange(bins, dtype=input.dtype).view(-1, 1)

    def at_anchor(anchor):
        log = layer.bins_per_octave
        position = k * f / anchor if log is None else f + log * torch.log2(k / anchor)
        offsets = input.new_zeros(harmonics, taps, 2, bins, steps)
        offsets[:, :, 0] = position - (f + k - 1)
        offsets = offsets.view(1, -1, bins, steps).expand(batch, -1, -1, -1)
        return deform_conv2d(padded, offsets, layer.weight, stride=(1, layer.stride), dilation=(1, layer.dilation))

    shares = [(layer.anchor, 1)] if layer.mix is None else enumerate(layer.mix, 1)
    output = sum(share * at_anchor(anchor) for anchor, share in shares)
    return output if layer.bias is None else output + layer.bias.view(-1, 1, 1)


@pytest.mark.parametrize("run_on", DEVICES)
@pytest.mark.parametrize("bins_per_octave", [None, 7.5])
@pytest.mark.parametrize(
    "options",
    [{"padding": 1}, {"anchor": 3, "stride": 2, "dilation": 2, "groups": 2, "bias": False}, {"mix_anchors": 3}],
)
def test_harmonic_layers_match_deform_conv2d(options, bins_per_octave, run_on):
    if bins_per_octave is None:
        layer = dt.HarmonicConv2d(4, 6, (5, 3), run_on=run_on, **options)
    else:
        layer = dt.LogHarmonicConv2d(4, 6, (5, 3), bins_per_octave, run_on=run_on, **options)
    if layer.mix is not None:
        assert layer.mix.tolist() == pytest.approx([1 / 3] * 3)
        nn.init.normal_(layer.mix)
    reference = copy.deepcopy(layer).double()
    assert_same_passes(layer, reference, torch.randn(2, 4, 31, 18), lambda input: deformed(reference, input))


def test_a_gradient_penalty_has_the_gradients_of_torch():
    layer, input = dt.HarmonicConv2d(2, 3, (4, 3), mix_anchors=2), torch.randn(2, 2, 10, 6, requires_grad=True)
    # Lowering an identity gives the matrix of each anchor: [anchor, harmonic, output bin, input bin].
    gather = torch.stack([torch.from_numpy(descant.lower(torch.eye(10)[None], 4, anchor=anchor)) for anchor in (1, 2)])

    def in_torch(input):
        lowered = torch.einsum("a,akfg,bcgt->bckft", layer.mix, gather, input).flatten(1, 2)
        return nn.functional.conv2d(lowered, layer.weight.view(3, 8, 1, 3), layer.bias)

    operands = [input, *layer.parameters()]
    for loss in torch.sum, lambda output: output.sin().sum():
        results = []
        for function in layer, in_torch:
            gradients = torch.autograd.grad(loss(function(input)), operands, create_graph=True)
            penalty = sum(gradient.square().sum() for gradient in gradients)
            results.append(torch.autograd.grad(penalty, operands, materialize_grads=True))
        for got, want in zip(*results, strict=True):
            assert_close(got, want)


def test_functions_match_the_layers():
    input = torch.randn(2, 1, 30, 9)
    linear, log = dt.HarmonicConv2d(1, 2, 3, anchor=2), dt.LogHarmonicConv2d(1, 2, 3, 12, mix_anchors=2, padding="same")
    assert torch.equal(dt.harmonic_conv(input, linear.weight, linear.bias, anchor=2), linear(input))
    got = dt.log_harmonic_conv(input, log.weight, log.bias, bins_per_octave=12, mix=log.mix, padding="same")
    assert torch.equal(got, log(input))


def test_a_seed_gives_the_parameters_of_torch_nn():
    theirs = nn.Conv2d(3, 4, 5)
    torch.manual_seed(0)
    torch.testing.assert_close(dt.FFTConv2d(3, 4, 5).state_dict(), theirs.state_dict())


@pytest.mark.parametrize("run_on", DEVICES)
def test_frozen_operands_get_no_gradient_and_change_no_other(run_on):
    layer, input = dt.HarmonicConv2d(2, 3, 3, mix_anchors=2, run_on=run_on), torch.randn(2, 2, 12, 8)
    _, *want = passes(layer, input, layer.parameters())
    operands = [input, *layer.parameters()]
    for chosen, gradient in zip(operands, want, strict=True):
        for operand in operands:
            operand.requires_grad_(operand is chosen).grad = None
        output = layer(input)
        output.backward(torch.randn(output.shape, generator=torch.Generator().manual_seed(1)))
        assert torch.equal(chosen.grad, gradient)
        assert all(operand.grad is None for operand in operands if operand is not chosen)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 2e-5), (torch.float16, 2e-3), (torch.bfloat16, 2e-2)])
def test_other_dtypes_come_back_as_they_went(dtype, tolerance):
    layer, input = dt.FFTConv1d(2, 3, 5, dtype=dtype), torch.randn(2, 2, 40, dtype=dtype)
    got = passes(layer, input, layer.parameters())
    assert [each.dtype for each in got] == [dtype] * 4
    want = nn.functional.conv1d(input.double(), layer.weight.double(), layer.bias.double())
    assert_close(got[0].double(), want, tolerance)


def test_strided_tensors_and_expanded_gradients():
    ours, theirs = dt.FFTConv2d(3, 4, 3), nn.Conv2d(3, 4, 3)
    ours.load_state_dict(theirs.state_dict())
    input = torch.randn(2, 12, 22, 3).permute(0, 3, 1, 2)[..., ::2]
    assert_same_passes(ours.to(memory_format=torch.channels_last), theirs, input)
    for layer in ours, theirs:
        layer(input).relu_().sum().backward()
        layer(input).sum().backward()
    assert_close(ours.weight.grad, theirs.weight.grad)


def test_a_compiled_network_is_one_graph_with_the_same_results():
    network = nn.Sequential(
        dt.LogHarmonicConv2d(1, 3, (4, 3), 12, mix_anchors=2, padding="same"),
        nn.ReLU(),
        dt.FFTConv2d(3, 2, 3, padding=(1, (0, 2)), bias=False),
    )
    compiled = torch.compile(network, backend="aot_eager", fullgraph=True)
    for shape in (2, 1, 24, 10), (3, 1, 24, 10), (5, 1, 24, 13):
        input = torch.randn(shape)
        got, want = (passes(each, input, network.parameters()) for each in (compiled, network))
        torch.testing.assert_close(got, want, rtol=0, atol=0)


def test_the_meta_device_gives_shapes():
    layer = dt.HarmonicConv2d(2, 5, 3, stride=2, device="meta")
    assert layer(torch.empty(7, 2, 30, 11, device="meta")).shape == (7, 5, 30, 5)


def test_layers_pickle_and_infer():
    layer, input = dt.LogHarmonicConv2d(1, 2, 3, 12, mix_anchors=2, run_on="gpu:0"), torch.randn(1, 20, 8)
    want = layer(input)
    with torch.inference_mode():
        assert torch.equal(pickle.loads(pickle.dumps(layer))(input), want)
    assert "bins_per_octave=12" in repr(layer)


@pytest.mark.parametrize("compiled", [False, True])
def test_an_empty_batch_passes_as_through_torch_nn(compiled):
    ours, theirs, input = dt.FFTConv2d(2, 4, 3, stride=2), nn.Conv2d(2, 4, 3, stride=2), torch.randn(0, 2, 9, 12)
    function = torch.compile(ours, backend="aot_eager", fullgraph=True) if compiled else ours
    torch.testing.assert_close(passes(function, input, ours.parameters()), passes(theirs, input, theirs.parameters()))
    assert dt.HarmonicConv2d(2, 4, 3, mix_anchors=2)(input).shape == (0, 4, 9, 10)
    for shape in (0, 3, 9, 12), (1, 2, 0, 12):
        with pytest.raises(ValueError):
            ours(torch.randn(shape))


@pytest.mark.parametrize(
    ("layer", "options", "cause"),
    [
        (dt.FFTConv1d, {"run_on": "cuda"}, "run_on must be"),
        (dt.FFTConv1d, {"algorithm": "fast"}, "algorithm must be"),
        (dt.FFTConv2d, {"padding_mode": "mirror"}, "padding_mode must be"),
        (dt.FFTConv2d, {"stride": 0}, "stride"),
        (dt.FFTConv3d, {"dilation": (1, 2)}, "dilation"),
        (dt.HarmonicConv2d, {"anchor": 0}, "anchor must be"),
        (dt.HarmonicConv2d, {"anchor": 2, "mix_anchors": 2}, "anchor must be 1 when anchors are mixed"),
        (dt.HarmonicConv2d, {"mix_anchors": 5000}, "number of anchors"),
        (dt.LogHarmonicConv2d, {"bins_per_octave": -1}, "bins_per_octave must be"),
    ],
)
def test_a_layer_refuses_bad_options_when_it_is_made(layer, options, cause):
    with pytest.raises(ValueError, match=cause):
        layer(2, 4, 3, **options)


def test_mistakes_are_named():
    input = torch.randn(1, 2, 9, 9)
    with pytest.raises(ValueError, match="groups must be a divisor"):
        dt.FFTConv1d(3, 4, 5, groups=2)
    with pytest.raises(ValueError, match="kernel_size"):
        dt.FFTConv2d(3, 4, (5, 5, 5))
    with pytest.raises(ValueError, match="when in is 2"):
        dt.FFTConv2d(3, 4, 3)(input)
    with pytest.raises(ValueError, match=r"descant.devices\(\)"):
        dt.FFTConv2d(2, 4, 3, run_on=f"gpu:{len(descant.devices())}")(input)
    with pytest.raises(TypeError, match="int64"):
        dt.FFTConv2d(2, 4, 3)(input.long())
    with pytest.raises(RuntimeError, match="functorch"):
        torch.func.vmap(dt.FFTConv2d(2, 4, 3))(input)
