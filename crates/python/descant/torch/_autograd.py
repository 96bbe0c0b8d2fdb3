"""The passes as one differentiable operation.

Eager calls use an `autograd.Function`, which costs far less than an operator's dispatch. Whatever cannot look into a
tensor (`torch.compile`, `torch.export`, the meta device) gets the operator `descant::conv`.
"""

from typing import Any

import torch
from torch import Tensor

from .._recipe import Recipe
from . import _passes

_OPERANDS = "Tensor input, Tensor weight, Tensor? bias, Tensor? mix"
_RECIPE = (
    "int[] stride, str? padding_rule, int[] padding_ends, str padding_mode, int[] dilation, int groups, int? anchor, "
    "float? bins_per_octave, str algorithm, int? scratch_bytes, str run_on"
)


def convolve(how: Recipe, input: Tensor, weight: Tensor, bias: Tensor | None, mix: Tensor | None) -> Tensor:
    if torch.compiler.is_compiling() or input.is_meta:
        return _conv(input, weight, bias, mix, *how)
    return _Conv.apply(input, weight, bias, mix, how)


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
        backward = _Gradients.apply if torch.is_grad_enabled() else _passes.backward
        return *backward(ctx.how, _wanted(ctx), grad_output, *ctx.saved_tensors), None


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
        grad_output, input, weight, _, mix = ctx.saved_tensors
        totals: list[Tensor | None] = [None] * 5
        if (bias_slope := slopes[2]) is not None:
            totals[0] = bias_slope.reshape(-1, *[1] * (weight.ndim - 2)).expand_as(grad_output)
        # A convolution is linear in each of its input, weight and mix. So each slope takes its operand's place in both
        # passes, which then give its share of the derivatives of grad_output and of the other two.
        for at in 0, 1, 3:
            if slopes[at] is not None:
                operands = [input, weight, None, mix]
                operands[at] = slopes[at]
                gradients = list(_Gradients.apply(ctx.how, (at != 0, True), grad_output, *operands))
                gradients[at] = None
                totals = list(map(_add, totals, [_Conv.apply(*operands, ctx.how), *gradients]))
        return None, None, *totals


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


def _differentiated(operands: tuple[Tensor | None, ...], wanted: list[bool]) -> dict[int, Tensor]:
    """The operands whose gradients `conv_backward` lists, by position."""
    return {at: operand for at, operand in enumerate(operands) if operand is not None and wanted[min(at, 1)]}


@_conv_backward.register_fake
def _conv_backward_fake(grad_output: Tensor, wanted: list[bool], *arguments: Any) -> list[Tensor]:
    return [operand.new_empty(operand.shape) for operand in _differentiated(arguments[:4], wanted).values()]


def _save_operands(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:4])
    ctx.how = inputs[4:]


def _differentiate(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
    operands, wanted = ctx.saved_tensors, list(_wanted(ctx))
    gradients = dict(zip(_differentiated(operands, wanted), _conv_backward(grad_output, wanted, *operands, *ctx.how)))
    return tuple(gradients.get(at) for at in range(len(operands) + len(ctx.how)))


_conv.register_autograd(_differentiate, setup_context=_save_operands)
