"""Eight-bit layers from input ranges that were measured on real photographs.

The usual calibration tools need those photographs on the user's machine. We may not ship them, so
the package holds only each layer's ranges, and this module marks the layers for OpenVINO.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

# Seven bits: processors without VNNI overflow when they sum products of two full bytes.
WEIGHT_LIMIT = 63
# How much of a channel's range moves into the weights (SmoothQuant, Xiao et al. 2023).
SMOOTHING = 0.6


@torch.no_grad()
def measure_ranges(
    module: nn.Module, layers: Sequence[str], batches: Iterable[Iterable[torch.Tensor]]
) -> dict[str, torch.Tensor]:
    """For each named layer, (2, channels): the mean over batches of its input's low and high."""
    seen: dict[str, list[torch.Tensor]] = {name: [] for name in layers}

    def observe(name: str, _: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        values = inputs[0].movedim(1, -1) if inputs[0].ndim == 4 else inputs[0]
        seen[name].append(torch.stack(tuple(values.flatten(0, -2).aminmax(dim=0))))

    hooks = [module.get_submodule(n).register_forward_pre_hook(partial(observe, n)) for n in layers]
    for batch in batches:
        module(*batch)
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(ranges).mean(0) for name, ranges in seen.items()}


@torch.no_grad()
def quantize(module: nn.Module, ranges: Path) -> None:
    for name, saved in load_file(ranges).items():
        part, low_high = module.get_submodule(name), saved.float()
        if isinstance(part, nn.Linear | nn.Conv2d):
            module.set_submodule(name, Int8Layer(part, low_high))
        else:  # a residual block: with its shortcut in bytes too, the sum fuses into a convolution
            rounded = _rounding(low_high)
            part.register_forward_pre_hook(lambda _, inputs, rounded=rounded: rounded(*inputs))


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
    """A linear or convolutional layer with rounded inputs and weights."""

    def __init__(self, layer: nn.Linear | nn.Conv2d, low_high: torch.Tensor) -> None:
        super().__init__()
        self.layer = layer
        weight = layer.weight
        if isinstance(layer, nn.Linear):
            reach = low_high.abs().amax(0).clamp(min=1e-3)
            weight_reach = weight.abs().amax(0).clamp(min=1e-5)
            self.equalizer = weight_reach ** (1 - SMOOTHING) / reach**SMOOTHING
            weight, low_high = weight / self.equalizer, low_high * self.equalizer
        self._rounded = _rounding(low_high)
        largest = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True)
        self.weight_steps = nn.Buffer(largest.clamp(min=1e-12) / WEIGHT_LIMIT)
        self.weight_int8 = nn.Buffer((weight / self.weight_steps).round().to(torch.int8))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        layer, weight = self.layer, self.weight_int8.to(torch.float32) * self.weight_steps
        if isinstance(layer, nn.Linear):
            return functional.linear(self._rounded(values * self.equalizer), weight, layer.bias)
        values = self._rounded(values)
        return functional.conv2d(values, weight, layer.bias, layer.stride, layer.padding)
