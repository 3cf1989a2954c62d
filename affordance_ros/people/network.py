"""DINOv2-small with trained low-rank updates (LoRA) and a small decoder."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from affordance_ros.people.patches import PATCH_PX
from affordance_ros.runtime.imagenet import IMAGENET_MEAN, IMAGENET_STD

WIDTH, HEADS = 384, 6
RANK = 16
TAPS = 4
CLASSES = 3  # nothing, a person, a robot


class AdaptedLinear(nn.Module):
    """A pretrained layer plus a trained update of low rank. Only the update is a parameter."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor) -> None:
        super().__init__()
        self.weight = nn.Buffer(weight, persistent=False)
        self.bias = nn.Buffer(bias, persistent=False)
        self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]) / weight.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(len(weight), RANK))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        update = functional.linear(functional.linear(values, self.down), self.up)
        return functional.linear(values, self.weight, self.bias) + update

    def merged(self) -> nn.Linear:
        layer = nn.Linear(*self.weight.shape[::-1])
        layer.load_state_dict({"weight": self.weight + self.up @ self.down, "bias": self.bias})
        return layer


class Block(nn.Module):
    def __init__(self, weights: dict[str, torch.Tensor], prefix: str) -> None:
        super().__init__()

        def linear(*names: str) -> AdaptedLinear:
            parts = ([weights[f"{prefix}{n}.{kind}"] for n in names] for kind in ("weight", "bias"))
            return AdaptedLinear(*map(torch.cat, parts))

        self.qkv = linear(*(f"attention.attention.{name}" for name in ("query", "key", "value")))
        self.mix = linear("attention.output.dense")
        self.widen, self.narrow = linear("mlp.fc1"), linear("mlp.fc2")
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH, 1e-6) for _ in range(2))
        for number, norm in enumerate(self.norms, 1):
            norm.load_state_dict(
                {k: weights[f"{prefix}norm{number}.{k}"] for k in ("weight", "bias")}
            )
        scales = [weights[f"{prefix}layer_scale{number}.lambda1"] for number in (1, 2)]
        self.scales = nn.Buffer(torch.stack(scales), persistent=False)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        qkv = self.qkv(self.norms[0](tokens)).unflatten(2, (3, HEADS, WIDTH // HEADS))
        mixed = functional.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4).unbind(0))
        tokens = tokens + self.scales[0] * self.mix(mixed.transpose(1, 2).flatten(2))
        hidden = functional.gelu(self.widen(self.norms[1](tokens)))
        return tokens + self.scales[1] * self.narrow(hidden)


class Backbone(nn.Module):
    """The first `depth` blocks, from a checkpoint's tensors."""

    def __init__(self, weights: dict[str, torch.Tensor], depth: int) -> None:
        super().__init__()
        places = weights["embeddings.position_embeddings"]
        side = int((places.shape[1] - 1) ** 0.5)
        grid = places[:, 1:].transpose(1, 2).unflatten(2, (side, side)).contiguous()
        self.places = nn.Buffer(grid, persistent=False)
        self.first = nn.Buffer(weights["embeddings.cls_token"] + places[:, :1], persistent=False)
        projection = "embeddings.patch_embeddings.projection"
        self.patch_weight = nn.Buffer(weights[f"{projection}.weight"], persistent=False)
        self.patch_bias = nn.Buffer(weights[f"{projection}.bias"], persistent=False)
        self.blocks = nn.ModuleList(Block(weights, f"encoder.layer.{i}.") for i in range(depth))

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """Each block's patch tokens, as (images, patches, channels)."""
        patches = functional.conv2d(pixels, self.patch_weight, self.patch_bias, PATCH_PX)
        patches = patches + functional.interpolate(self.places, patches.shape[2:], mode="bicubic")
        tokens = patches.flatten(2).transpose(1, 2)
        tokens = torch.cat([self.first.expand(len(tokens), -1, -1), tokens], 1)
        outputs = []
        for block in self.blocks:
            tokens = block(tokens)
            outputs.append(tokens[:, 1:])
        return outputs


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class BodyNetwork(nn.Module):
    def __init__(self, pretrained: dict[str, torch.Tensor], depth: int) -> None:
        super().__init__()
        self.backbone = Backbone(pretrained, depth)
        self.mean = nn.Buffer(torch.tensor(255 * IMAGENET_MEAN)[:, None, None], persistent=False)
        self.std = nn.Buffer(torch.tensor(255 * IMAGENET_STD)[:, None, None], persistent=False)
        self.coarse = nn.Sequential(_convolution(TAPS * WIDTH, 256, 1), nn.PixelShuffle(2))
        self.middle = _convolution(64, 32)
        self.edges = nn.Sequential(_convolution(3, 16, 4, 2), _convolution(16, 16))
        self.fine = nn.Sequential(
            _convolution(48, 32), _convolution(32, 16), nn.Conv2d(16, CLASSES, 1)
        )

    def logits(self, rgb_nhwc: torch.Tensor) -> torch.Tensor:
        """(images, classes, rows, columns), with four rows and columns to a patch."""
        return self._logits_and_patches(rgb_nhwc)[0]

    def _logits_and_patches(self, rgb_nhwc: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        pixels = (rgb_nhwc.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.std
        rows, columns = pixels.shape[2] // PATCH_PX, pixels.shape[3] // PATCH_PX
        outputs = self.backbone(pixels)
        step = len(outputs) // TAPS
        taps = [functional.layer_norm(own, (WIDTH,)) for own in outputs[::-step][:TAPS]]
        grid = torch.cat(taps, 2).transpose(1, 2).reshape(-1, TAPS * WIDTH, rows, columns)
        meaning = self.middle(self.coarse(grid))
        meaning = functional.interpolate(meaning, scale_factor=2.0, mode="bilinear")
        small = functional.interpolate(pixels, (8 * rows, 8 * columns), mode="bilinear")
        return self.fine(torch.cat([meaning, self.edges(small)], 1)), grid[:, : 2 * WIDTH]

    def forward(self, rgb_nhwc: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """(images, 2, rows, columns): the probabilities of a person and of a robot. Then the
        patches of the two last taps."""
        logits, patches = self._logits_and_patches(rgb_nhwc)
        return logits.float().softmax(1)[:, 1:], patches


def load_network(backbone: Path, head: Path) -> BodyNetwork:
    """For inference: the updates are added into the pretrained layers."""
    trained = load_file(head)
    depth = sum(name.endswith("qkv.up") for name in trained)
    network = BodyNetwork(load_file(backbone), depth)
    network.load_state_dict(trained)
    for name, part in list(network.named_modules()):
        if isinstance(part, AdaptedLinear):
            network.set_submodule(name, part.merged())
    return network.eval()
