"""PoseContrast's last layers, with the released checkpoint's tensor names."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn

from affordance_ros.orient.viewpoint import BIN_COUNTS

ANGLES = ("azi", "ele", "inp")


class ViewpointHead(nn.Module):
    """Bin logits for azimuth, elevation and in-plane rotation, then each one's offsets."""

    def __init__(self, widths: Sequence[int] = (2048, 800, 400, 200)) -> None:
        super().__init__()
        blocks = [(nn.Linear(a, b), nn.BatchNorm1d(b), nn.ReLU()) for a, b in pairwise(widths)]
        self.compress = nn.Sequential(*(layer for block in blocks for layer in block))
        self.outputs = [f"fc_{kind}_{angle}" for kind in ("cls", "reg") for angle in ANGLES]
        for name, bins in zip(self.outputs, BIN_COUNTS * 2, strict=True):
            self.add_module(name, nn.Linear(widths[-1], bins))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, ...]:
        x = self.compress(features)
        return tuple(self.get_submodule(name)(x) for name in self.outputs)
