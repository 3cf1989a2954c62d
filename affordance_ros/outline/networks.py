"""The two small networks: one maps the whole frame, and one scores candidate masks."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from affordance_ros.outline.cues import CUES, MAPS, PATCH_CHANNELS
from affordance_ros.outline.features import FEATURES

WIDTH = 96
SCORERS = 2
MAP_KEY, SCORER_KEY = "glance", "judge"
"""The prefixes of the two networks' tensors in the weights' file."""


def _convolution(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class MapNetwork(nn.Module):
    """A U-Net on depth's cues, with DINOv2's patches at its waist."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _convolution(CUES, 16)
        self.middle = _convolution(16, 32, 2)
        self.coarse = _convolution(32, 32, 2)
        self.patches = nn.Sequential(nn.Conv2d(PATCH_CHANNELS, 64, 1), nn.ReLU())
        self.mix = _convolution(96, 64)
        self.wide = nn.Sequential(
            _convolution(64, 64, dilation=2), _convolution(64, 64, dilation=4)
        )
        self.to_middle = nn.Sequential(nn.Conv2d(64, 128, 1), nn.PixelShuffle(2))
        self.to_fine = nn.Sequential(_convolution(32, 32), nn.Conv2d(32, 64, 1), nn.PixelShuffle(2))
        self.last = nn.Sequential(_convolution(16, 16), nn.Conv2d(16, MAPS, 1))

    def logits(self, patches: torch.Tensor, cues: torch.Tensor) -> torch.Tensor:
        fine = self.fine(cues)
        middle = self.middle(fine)
        coarse = self.mix(torch.cat([self.coarse(middle), self.patches(patches)], 1))
        middle = functional.relu(middle + self.to_middle(coarse + self.wide(coarse)))
        return self.last(functional.relu(fine + self.to_fine(middle)))

    def forward(self, patches: torch.Tensor, cues: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.logits(patches, cues).float().sigmoid(),)


def _perceptron(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))


class MaskScorer(nn.Module):
    """Scores each candidate alone, and then twice beside those that hold it, lie in it or equal
    it. That is how a label loses to its box, and a packed layer to its boxes."""

    def __init__(self) -> None:
        super().__init__()
        self.mean, self.deviation = (
            nn.Buffer(torch.zeros(FEATURES)),
            nn.Buffer(torch.ones(FEATURES)),
        )
        self.alone = _perceptron(FEATURES)
        self.tell = nn.Linear(WIDTH, 23)
        self.rounds = nn.ModuleList(_perceptron(WIDTH + 3 * 24) for _ in range(2))
        self.verdict = nn.Linear(WIDTH, 2)

    def logits(self, features: torch.Tensor, shared: torch.Tensor) -> list[torch.Tensor]:
        """After each round, (frames, candidates, 2). `features` are standardised."""
        sizes = shared.amax(2, keepdim=True).clamp(min=1)
        own, theirs = shared / sizes, shared / sizes.transpose(1, 2)
        iou = shared / (sizes + sizes.transpose(1, 2) - shared)
        ties = own**4 * (1 - iou), theirs**4 * (1 - iou) * own.sqrt(), iou**3 * (iou < 1)
        state = self.alone(features)
        outputs = [self.verdict(state)]
        for layer in self.rounds:
            belief = outputs[-1][..., :1].detach().sigmoid() + 0.02
            told = torch.cat([self.tell(state), torch.ones_like(belief)], 2) * belief
            heard = [tie @ told / (tie @ belief + 0.3) for tie in ties]
            state = state + layer(torch.cat([state, *heard], 2))
            outputs.append(self.verdict(state))
        return outputs

    def forward(self, features: torch.Tensor, shared: torch.Tensor) -> tuple[torch.Tensor]:
        """The probabilities that a candidate is one whole object, and that it is glass."""
        standard = ((features - self.mean) / self.deviation).clamp(-5, 5)
        return (self.logits(standard, shared)[-1].sigmoid(),)


class ScorerEnsemble(nn.Module):
    """Scorers that were trained apart, and so err in different places."""

    def __init__(self, scorers: Sequence[MaskScorer] = ()) -> None:
        super().__init__()
        self.judges = nn.ModuleList(scorers or [MaskScorer() for _ in range(SCORERS)])

    def forward(self, features: torch.Tensor, shared: torch.Tensor) -> tuple[torch.Tensor]:
        return (torch.stack([scorer(features, shared)[0] for scorer in self.judges]).mean(0),)


def load_part(network: nn.Module, weights: Path, name: str) -> nn.Module:
    tensors = load_file(weights)
    network.load_state_dict({key: tensors[f"{name}.{key}"] for key in network.state_dict()})
    return network.eval()
