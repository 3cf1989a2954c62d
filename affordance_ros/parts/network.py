"""A small attention network over an object's points, which also reads the encoder's patches."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from affordance_ros.encode.encoder import CHANNELS
from affordance_ros.parts.inputs import COLUMNS, HINTS, IN_CROP, PLACE, RAY, SEEN
from affordance_ros.types.semantics import PART_NAMES

WIDTH, DEPTH, PATCH_WIDTH = 64, 3, 32
ANCHORS = 64
REACHES = (0.1, 0.25, 0.6, 3.0)
"""Of each attention head, in half the object's length."""


class Block(nn.Module):
    """Every point looks at the first few, which are spread over the object."""

    def __init__(self) -> None:
        super().__init__()
        heads = len(REACHES)
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2))
        self.query, self.key_value = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 2 * WIDTH)
        self.reaches = nn.Buffer(torch.tensor(REACHES)[:, None, None], persistent=False)
        self.mix = nn.Linear(WIDTH + 6 * heads, WIDTH)
        self.think = nn.Sequential(nn.Linear(WIDTH, 96), nn.ReLU(), nn.Linear(96, WIDTH))

    def forward(self, values: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
        def by_head(rows: torch.Tensor) -> torch.Tensor:
            return rows.unflatten(2, (len(REACHES), -1)).transpose(1, 2)

        normed = self.norms[0](values)
        key, value = by_head(self.key_value(normed[:, :ANCHORS])).chunk(2, 3)
        own = places[:, None] / self.reaches
        theirs = own[:, :, :ANCHORS]
        # The last four channels take half the squared distance from each logit.
        query = torch.cat([by_head(self.query(normed)) / 4, own, torch.ones_like(own[..., :1])], 3)
        key = torch.cat([key, theirs, -(theirs * theirs).sum(3, keepdim=True) / 2], 3)
        weights = (query @ key.transpose(2, 3)).softmax(3)
        pooled = weights @ torch.cat([value, theirs, theirs * theirs], 3)
        value, mean, square = pooled.split([value.shape[3], 3, 3], 3)
        # Where the neighbours lie, and how they are spread, is the local shape.
        around = torch.cat([value, 2 * (mean - own), 3 * (square - mean * mean)], 3)
        values = values + self.mix(around.transpose(1, 2).flatten(2))
        return values + self.think(self.norms[1](values))


class PartNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Linear(CHANNELS, PATCH_WIDTH)
        self.look = nn.Linear(PATCH_WIDTH, WIDTH, bias=False)
        self.hints = nn.Linear(len(HINTS), WIDTH)
        self.points = nn.Sequential(
            nn.Linear(COLUMNS - 2, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)
        )
        self.blocks = nn.ModuleList(Block() for _ in range(DEPTH))
        self.parts = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, len(PART_NAMES)))

    def looks(self, points: torch.Tensor, grids: torch.Tensor) -> torch.Tensor:
        """(objects, points, WIDTH) from the patch under each point."""
        patches = self.patches(grids).permute(0, 3, 1, 2)
        under = functional.grid_sample(
            patches, points[:, None, :, IN_CROP], padding_mode="border", align_corners=False
        )
        return self.look(under[:, :, 0].transpose(1, 2))

    def logits(
        self, points: torch.Tensor, hints: torch.Tensor, looks: torch.Tensor
    ) -> torch.Tensor:
        shape = torch.cat([points[..., columns] for columns in (PLACE, RAY, SEEN)], 2)
        values = self.points(shape) + self.hints(hints)[:, None] + looks
        for block in self.blocks:
            values = block(values, points[..., PLACE])
        return self.parts(values)

    def forward(
        self, points: torch.Tensor, hints: torch.Tensor, grids: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """(objects, points, parts) probabilities."""
        return (self.logits(points, hints, self.looks(points, grids)).softmax(2),)


def load_network(path: Path) -> PartNetwork:
    network = PartNetwork()
    network.load_state_dict(load_file(path))
    return network.eval()
