"""Tracers and modes must see Descant's layers as operators, and never take their results for constants."""

import contextlib

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode

import descant.torch as dt
from support import assert_close

SHAPE = (2, 2, 12, 9)
LAYERS = {
    "ordinary": lambda: dt.FFTConv2d(2, 3, 3, padding=1),
    "harmonic": lambda: dt.HarmonicConv2d(2, 3, 3, mix_anchors=2, bias=False),
    "logarithmic": lambda: dt.LogHarmonicConv2d(2, 3, 3, 12, padding="same"),
}
TRACERS = {
    "make_fx": lambda layer, input: make_fx(layer)(input),
    "pre_dispatch": lambda layer, input: make_fx(layer, pre_dispatch=True)(input),
    "fake": lambda layer, input: make_fx(layer, tracing_mode="fake", _allow_non_fake_inputs=True)(input),
    "symbolic_trace": lambda layer, input: torch.fx.symbolic_trace(layer),
    "export": lambda layer, input: torch.export.export(layer, (input,)).module(),
}


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.names.append(function.name())
        return function(*args, **kwargs or {})


@pytest.fixture(params=LAYERS)
def layer(request):
    torch.manual_seed(0)
    return LAYERS[request.param]()


def with_gradient(function, input):
    output = function(input)
    return output, *torch.autograd.grad(output.sin().sum(), input)


def penalty_gradients(layer, input):
    operands = [input, *layer.parameters()]
    gradients = torch.autograd.grad(layer(input).sin().sum(), operands, create_graph=True)
    return torch.autograd.grad(sum(gradient.square().sum() for gradient in gradients), operands)


@pytest.mark.parametrize("tracer", TRACERS)
def test_a_traced_layer_follows_its_input(layer, tracer):
    graph, input = TRACERS[tracer](layer, torch.randn(SHAPE)), torch.randn(SHAPE, requires_grad=True)
    torch.testing.assert_close(with_gradient(graph, input), with_gradient(layer, input), rtol=0, atol=0)


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
@pytest.mark.parametrize("function", [dt.fft_conv, dt.harmonic_conv])
def test_a_traced_function_follows_every_operand(function, mode):
    def operands():
        return [torch.randn(shape, requires_grad=True) for shape in (SHAPE, (4, 2, 3, 5), (4,))]

    def step(input, weight, bias):
        output = function(input, weight, bias)
        return output, *torch.autograd.grad(output.sin().sum(), (input, weight, bias))

    graph, others = make_fx(step, tracing_mode=mode)(*operands()), operands()
    torch.testing.assert_close(graph(*others), step(*others))


def test_a_backward_pass_alone_can_be_traced(layer):
    input = torch.randn(SHAPE, requires_grad=True)
    output = layer(input)

    def backward(slope):
        return torch.autograd.grad(output, input, slope, retain_graph=True)

    graph, slope = make_fx(backward)(torch.randn_like(output)), torch.randn_like(output)
    torch.testing.assert_close(graph(slope), backward(slope), rtol=0, atol=0)


def test_second_derivatives_are_the_same_under_modes_and_in_a_graph(layer):
    first, input = (torch.randn(SHAPE, requires_grad=True) for _ in range(2))
    want, recorder = penalty_gradients(layer, input), Recorder()
    graph = make_fx(lambda input: penalty_gradients(layer, input))(first)
    for mode in recorder, torch.device("cpu"), contextlib.nullcontext():
        with mode:
            results = *penalty_gradients(layer, input), *graph(input)
        for got, expected in zip(results, 2 * want, strict=True):
            assert_close(got, expected)


def test_a_dispatch_mode_sees_both_passes(layer):
    with Recorder() as recorder:
        layer(torch.randn(SHAPE)).sum().backward()
    assert [name for name in recorder.names if "descant" in name] == ["descant::conv", "descant::conv_backward"]


def test_fake_tensors_give_shapes(layer):
    input = torch.randn(SHAPE)
    fake = FakeTensorMode(allow_non_fake_inputs=True).from_tensor(input)
    assert layer(fake).shape == layer(input).shape


def test_a_tensor_subclass_dispatches_the_operator(layer):
    first, second = torch.randn(SHAPE), torch.randn(SHAPE)
    both = layer(TwoTensor(first, second))
    assert torch.equal(both.a, layer(first)) and torch.equal(both.b, layer(second))


@pytest.mark.parametrize("mode", [contextlib.nullcontext, Recorder])
def test_forward_derivatives_are_refused_and_not_dropped(layer, mode):
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), mode(), pytest.raises(RuntimeError, match="forward"):
        layer.requires_grad_(False)(forward_ad.make_dual(torch.randn(SHAPE), torch.randn(SHAPE)))
