"""The forward and backward kernels on tensors of any device and floating dtype, outside autograd."""

import torch
from torch import Tensor

from .. import _native
from .._arrays import Floats
from .._recipe import Recipe


def empty_output(how: Recipe, input: Tensor, weight: Tensor) -> Tensor:
    """A tensor of the output's shape. The batch size is never read, so it may be 0 or symbolic."""
    batch_axes = max(0, input.ndim - weight.ndim + 1)
    sizes = [1] * batch_axes + [int(size) for size in input.shape[batch_axes:]]
    shape = _native.conv_shape(how, sizes, [int(size) for size in weight.shape])
    return input.new_empty((*input.shape[:batch_axes], *shape[batch_axes:]))


def forward(how: Recipe, input: Tensor, weight: Tensor, bias: Tensor | None, mix: Tensor | None) -> Tensor:
    if not input.numel():
        return empty_output(how, input, weight)
    return _like(input, _native.conv(how, _array(input), _array(weight), _optional(bias), _optional(mix), None))


def backward(
    how: Recipe,
    wanted: tuple[bool, bool],
    grad_output: Tensor,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    mix: Tensor | None,
) -> list[Tensor | None]:
    """The gradient of each operand. `wanted` says whether the input's is, and whether the parameters' are."""
    if not input.numel():
        operands = enumerate((input, weight, bias, mix))
        return [torch.zeros_like(each) if each is not None and wanted[min(at, 1)] else None for at, each in operands]
    arrays = _array(grad_output), _array(input), _array(weight), _optional(bias), _optional(mix)
    return [
        None if gradient is None or operand is None else _like(operand, gradient)
        for operand, gradient in zip((input, weight, bias, mix), _native.conv_gradients(how, *arrays, wanted))
    ]


def _array(tensor: Tensor) -> Floats:
    """It shares the memory of a contiguous float32 tensor on the CPU, and copies any other."""
    if tensor.dtype is not torch.float32:
        if not tensor.is_floating_point():
            raise TypeError(f"operands must be real floating-point tensors, but one is {tensor.dtype}")
        tensor = tensor.float()
    return tensor.contiguous().numpy(force=True)


def _optional(tensor: Tensor | None) -> Floats | None:
    return None if tensor is None else _array(tensor)


def _like(operand: Tensor, array: Floats) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor if operand.is_cpu and operand.dtype is torch.float32 else tensor.to(operand.device, operand.dtype)
