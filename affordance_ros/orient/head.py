"""Our PoseContrast head, on the shared encoder's patch grid."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from affordance_ros.encode.encoder import CHANNELS, GRID_SIDE
from affordance_ros.orient.belief import SPHERE
from affordance_ros.orient.viewpoint_head import ViewpointHead

PARTS = 128
WIDTHS = (384, 256)


class GridHead(nn.Module):
    """Finds parts in each patch, and reads the pose from where they lie.

    Beside the three angles it scores directions for the front and for the up. These can hold two
    competing answers for depth to choose from, and can learn from objects with only one axis.
    """

    def __init__(self, channels: int = CHANNELS) -> None:
        super().__init__()
        y, x = torch.meshgrid([torch.linspace(-1.6, 1.6, GRID_SIDE)] * 2, indexing="ij")
        moments = torch.stack([torch.ones_like(x), x, y, x * y, x * x - 1, y * y - 1]).flatten(1)
        self.moments = nn.Buffer(moments / x.numel(), persistent=False)
        self.parts = nn.Linear(channels, PARTS)
        self.layout = nn.Sequential(
            nn.BatchNorm1d(len(moments) * PARTS),
            nn.Dropout(0.4),
            nn.Linear(len(moments) * PARTS, WIDTHS[0]),
            nn.BatchNorm1d(WIDTHS[0]),
            nn.ReLU(),
        )
        self.viewpoint = ViewpointHead(WIDTHS)
        self.directions = nn.Sequential(
            nn.Linear(*WIDTHS),
            nn.BatchNorm1d(WIDTHS[1]),
            nn.ReLU(),
            nn.Linear(WIDTHS[1], 2 * len(SPHERE)),
        )

    def find_parts(self, grids: torch.Tensor) -> torch.Tensor:
        """(n, patches, PARTS)."""
        return self.parts(grids.flatten(1, 2)).relu()

    def features(self, parts: torch.Tensor) -> torch.Tensor:
        # In training, patches drop out as if hidden, so no two calls see the same version.
        shown = nn.functional.dropout(torch.ones_like(parts[:, None, :, 0]), 0.15, self.training)
        return self.layout(((self.moments * shown) @ parts).flatten(1).float())

    def answers(self, features: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return *self.viewpoint(features), *self.directions(features).chunk(2, dim=1)

    def forward(self, grids: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.answers(self.features(self.find_parts(grids)))


def load_head(path: Path) -> GridHead:
    head = GridHead()
    head.load_state_dict(load_file(path))
    return head.eval()
