"""The passes as one differentiable operation.

Plain eager calls use an `autograd.Function`, which costs far less than an operator's dispatch. The kernels read tensors
behind PyTorch's back, so every tracer, mode and tensor subclass gets the operators `descant::conv` and
`descant::conv_backward` instead.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._recipe import Recipe
from . import _passes

_OPERANDS = "Tensor input, Tensor weight, Tensor? bias, Tensor? mix"
_RECIPE = (
    "int[] stride, str? padding_rule, int[] padding_ends, str padding_mode, int[] dilation, int groups, int? anchor, "
    "float? bins_per_octave, str algorithm, int? scratch_bytes, str run_on"
)
_PLAIN_TYPES = frozenset({Tensor, torch.nn.Parameter, type(None)})


def convolve(how: Recipe, input: Tensor, weight: Tensor, bias: Tensor | None, mix: Tensor | None) -> Tensor:
    if _needs_operator(input, weight, bias, mix):
        _refuse_tangents(input, weight, bias, mix)
        return _conv(input, weight, bias, mix, *how)
    return _Conv.apply(input, weight, bias, mix, how)


def _gradients(how: Recipe, wanted: tuple[bool, bool], grad_output: Tensor, *operands: Any) -> list[Tensor | None]:
    """The gradient of each operand. A backward pass may be traced even if its forward pass was not."""
    if _needs_operator(grad_output, *operands):
        listed = _conv_backward(grad_output, list(wanted), *operands, *how)
        return _by_operand(listed, operands, wanted)
    backward = _Gradients.apply if torch.is_grad_enabled() else _passes.backward
    return list(backward(how, wanted, grad_output, *operands))


def _needs_operator(*tensors: Any) -> bool:
    """Whether the tensors may hold no values, or something is watching what is done with them."""
    return bool(
        torch.compiler.is_compiling()
        or not _PLAIN_TYPES.issuperset(map(type, tensors))
        or tensors[0].is_meta
        or torch.overrides.has_torch_function(tensors)
        or torch._C._len_torch_dispatch_stack()
        # Older versions of PyTorch have `torch.jit.trace`.
        or torch._C._is_tracing()
    )


def _refuse_tangents(*tensors: Tensor | None) -> None:
    """An operator would drop them in silence, where an `autograd.Function` raises an error."""
    duals = [forward_ad.unpack_dual(each) for each in tensors if each is not None and forward_ad._current_level >= 0]
    if any(dual.tangent is not None for dual in duals):
        raise NotImplementedError("Descant's convolutions have no forward-mode derivatives")


def _wanted(ctx: Any) -> tuple[bool, bool]:
    return ctx.needs_input_grad[0], any(ctx.needs_input_grad[1:4])


class _Conv(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None, mix: Tensor | None, how: Recipe
    ) -> Tensor:
        ctx.save_for_backward(input, weight, bias, mix)
        ctx.how = how
        return _passes.forward(how, input, weight, bias, mix)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        return *_gradients(ctx.how, _wanted(ctx), grad_output, *ctx.saved_tensors), None


class _Gradients(torch.autograd.Function):
    """The backward pass under `create_graph`, as for a gradient penalty."""

    @staticmethod
    def forward(ctx: Any, how: Recipe, wanted: tuple[bool, bool], *tensors: Any) -> tuple[Tensor | None, ...]:
        ctx.save_for_backward(*tensors)
        ctx.set_materialize_grads(False)
        ctx.how = how
        return tuple(_passes.backward(how, wanted, *tensors))

    @staticmethod
    def backward(ctx: Any, *slopes: Tensor | None) -> tuple[Tensor | None, ...]:
        return None, None, *_second_derivatives(ctx.how, slopes, *ctx.saved_tensors)


def _second_derivatives(
    how: Recipe, slopes: Sequence[Tensor | None], grad_output: Tensor, *saved: Any
) -> list[Tensor | None]:
    """The gradients of `grad_output` and of each operand, given the slope of each operand's gradient."""
    input, weight, _, mix = saved
    totals: list[Tensor | None] = [None] * 5
    if (bias_slope := slopes[2]) is not None:
        totals[0] = bias_slope.reshape(-1, *[1] * (weight.ndim - 2)).expand_as(grad_output)
    # A convolution is linear in each of its input, weight and mix. So each slope takes its operand's place in both
    # passes, which then give its share of the derivatives of grad_output and of the other two.
    for at in 0, 1, 3:
        if slopes[at] is not None:
            operands: list[Any] = [input, weight, None, mix]
            operands[at] = slopes[at]
            gradients = _gradients(how, (at != 0, True), grad_output, *operands)
            gradients[at] = None
            totals = list(map(_add, totals, [convolve(how, *operands), *gradients]))
    return totals


def _add(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    return second if first is None else first if second is None else first + second


@torch.library.custom_op("descant::conv", mutates_args=(), schema=f"({_OPERANDS}, {_RECIPE}) -> Tensor")
def _conv(input: Tensor, weight: Tensor, bias: Tensor | None, mix: Tensor | None, *how: Any) -> Tensor:
    return _passes.forward(Recipe(*how), input, weight, bias, mix)


@_conv.register_fake
def _conv_fake(input: Tensor, weight: Tensor, bias: Tensor | None, mix: Tensor | None, *how: Any) -> Tensor:
    return _passes.empty_output(Recipe(*how), input, weight)


@torch.library.custom_op(
    "descant::conv_backward",
    mutates_args=(),
    schema=f"(Tensor grad_output, bool[] wanted, {_OPERANDS}, {_RECIPE}) -> Tensor[]",
)
def _conv_backward(grad_output: Tensor, wanted: list[bool], *arguments: Any) -> list[Tensor]:
    gradients = _passes.backward(Recipe(*arguments[4:]), (wanted[0], wanted[1]), grad_output, *arguments[:4])
    return [gradient for gradient in gradients if gradient is not None]


def _differentiated(operands: Sequence[Tensor | None], wanted: Sequence[bool]) -> dict[int, Tensor]:
    """The operands whose gradients `conv_backward` lists, by position."""
    return {at: operand for at, operand in enumerate(operands) if operand is not None and wanted[min(at, 1)]}


def _by_operand(listed: Sequence[Any], operands: Sequence[Any], wanted: Sequence[bool]) -> list[Tensor | None]:
    """Spreads a list like that of `conv_backward` over the operands, with None for those that it leaves out."""
    by_position = dict(zip(_differentiated(operands, wanted), listed, strict=True))
    return [by_position.get(at) for at in range(len(operands))]


@_conv_backward.register_fake
def _conv_backward_fake(grad_output: Tensor, wanted: list[bool], *arguments: Any) -> list[Tensor]:
    return [operand.new_empty(operand.shape) for operand in _differentiated(arguments[:4], wanted).values()]


def _save_operands(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:4])
    ctx.how = Recipe(*inputs[4:])


def _differentiate(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
    return *_gradients(ctx.how, _wanted(ctx), grad_output, *ctx.saved_tensors), *_no_gradients(ctx, 4)


def _save_backward_operands(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.save_for_backward(inputs[0], *inputs[2:6])
    ctx.set_materialize_grads(False)
    ctx.wanted, ctx.how = inputs[1], Recipe(*inputs[6:])


def _differentiate_backward(ctx: Any, listed: list[Tensor | None]) -> tuple[Any, ...]:
    grad_output, *operands = ctx.saved_tensors
    slopes = _by_operand(listed, operands, ctx.wanted)
    of_grad_output, *of_operands = _second_derivatives(ctx.how, slopes, grad_output, *operands)
    return of_grad_output, None, *of_operands, *_no_gradients(ctx, 6)


def _no_gradients(ctx: Any, start: int) -> list[Any]:
    """None for each of an operator's arguments from `start` on. PyTorch takes an empty list for one of tensors."""
    return [[] if needed == [] else None for needed in ctx.needs_input_grad[start:]]


_conv.register_autograd(_differentiate, setup_context=_save_operands)
_conv_backward.register_autograd(_differentiate_backward, setup_context=_save_backward_operands)
