"""Eight-bit layers from input ranges that were measured on real photographs.

The usual calibration tools need those photographs on the user's machine. We may not ship them, so
the package holds only each layer's ranges, and this module marks the layers for OpenVINO.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

# How much of a channel's range moves into the weights (SmoothQuant, Xiao et al. 2023).
SMOOTHING = 0.6


@torch.no_grad()
def measure_ranges(
    module: nn.Module, layers: Sequence[str], batches: Iterable[Iterable[torch.Tensor]]
) -> dict[str, torch.Tensor]:
    """For each named layer, (2, channels): the mean over batches of its input's low and high."""
    seen: dict[str, list[torch.Tensor]] = {name: [] for name in layers}

    def observe(name: str, layer: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        values = inputs[0] if isinstance(layer, nn.Linear) else inputs[0].movedim(1, -1)
        seen[name].append(torch.stack(tuple(values.flatten(0, -2).aminmax(dim=0))))

    hooks = [module.get_submodule(n).register_forward_pre_hook(partial(observe, n)) for n in layers]
    for batch in batches:
        module(*batch)
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(ranges).mean(0) for name, ranges in seen.items()}


@torch.no_grad()
def quantize(module: nn.Module, ranges: Path, has_vnni: bool) -> None:
    """Without the VNNI instructions, sums of products of two full bytes overflow, so weights get
    seven bits. OpenVINO then also multiplies such matrices more slowly than floats, but convolves
    them twice as fast, so linear layers become 1x1 convolutions."""
    linear, limit = (Int8Linear, 127) if has_vnni else (Int8Pointwise, 63)
    for name, saved in load_file(ranges).items():
        part, low_high = module.get_submodule(name), saved.float()
        if isinstance(part, nn.Linear):
            module.set_submodule(name, linear(part, low_high, limit))
        elif isinstance(part, nn.Conv2d):
            module.set_submodule(name, Int8Convolution(part, low_high, limit))
        else:  # a residual block: with its shortcut in bytes too, the sum fuses into a convolution
            rounded = _rounding(low_high)
            part.register_forward_pre_hook(lambda _, inputs, rounded=rounded: rounded(*inputs))
    for part in module.modules():
        if isinstance(part, nn.GELU):  # the exact one is faster, and less than a step away
            part.approximate = "none"
    # Only an activation lies between a transformer's two wide layers, and it takes any layout.
    for first, second in pairwise(m for m in module.modules() if isinstance(m, Int8Pointwise)):
        if first.layer.out_features == second.layer.in_features == 4 * first.layer.in_features:
            first.gives_channels_last = second.takes_channels_last = False


def _rounding(low_high: torch.Tensor) -> Callable[..., torch.Tensor]:
    low, high = min(float(low_high.min()), 0.0), float(low_high.max())
    step = (high - low) / 255
    return partial(
        torch.fake_quantize_per_tensor_affine,
        scale=step,
        zero_point=round(-low / step),
        quant_min=0,
        quant_max=255,
    )


class Int8Layer(nn.Module):
    """A layer with rounded inputs and weights."""

    def __init__(
        self, layer: Any, weight: torch.Tensor, low_high: torch.Tensor, limit: int
    ) -> None:
        super().__init__()
        self.layer, self.rounded = layer, _rounding(low_high)
        largest = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True)
        self.weight_steps = nn.Buffer(largest.clamp(min=1e-12) / limit)
        self.weight_int8 = nn.Buffer((weight / self.weight_steps).round().to(torch.int8))

    def dequantized(self) -> torch.Tensor:
        return self.weight_int8.to(torch.float32) * self.weight_steps


class Int8Convolution(Int8Layer):
    def __init__(self, layer: nn.Conv2d, low_high: torch.Tensor, limit: int) -> None:
        super().__init__(layer, layer.weight, low_high, limit)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        layer, weight = self.layer, self.dequantized()
        return functional.conv2d(
            self.rounded(values), weight, layer.bias, layer.stride, layer.padding
        )


class Int8Linear(Int8Layer):
    def __init__(self, layer: nn.Linear, low_high: torch.Tensor, limit: int) -> None:
        reach = low_high.abs().amax(0).clamp(min=1e-3)
        weight_reach = layer.weight.abs().amax(0).clamp(min=1e-5)
        equalizer = weight_reach ** (1 - SMOOTHING) / reach**SMOOTHING
        super().__init__(layer, layer.weight / equalizer, low_high * equalizer, limit)
        self.equalizer = equalizer

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        values = self.rounded(values * self.equalizer)
        return functional.linear(values, self.dequantized(), self.layer.bias)


class Int8Pointwise(Int8Linear):
    """The same, as a convolution over the one or two axes between batch and channels."""

    takes_channels_last = gives_channels_last = True

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        axes = range(1, values.ndim - 1)
        pixel, weight = [1] * len(axes), self.dequantized()
        if self.takes_channels_last:
            values = self.rounded(values * self.equalizer).permute(0, axes.stop, *axes)
        else:
            values = self.rounded(values * self.equalizer.view(-1, *pixel))
        convolve = functional.conv1d if len(axes) == 1 else functional.conv2d
        values = convolve(values, weight.view(*weight.shape, *pixel), self.layer.bias)
        return values.permute(0, *(a + 1 for a in axes), 1) if self.gives_channels_last else values
