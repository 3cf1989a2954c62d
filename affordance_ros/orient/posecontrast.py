"""PoseContrast (Xiao et al. 2021), with the released checkpoint's tensor names."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from affordance_ros.errors import AffordanceError
from affordance_ros.orient.viewpoint import BIN_COUNTS

ANGLES = ("azi", "ele", "inp")


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _conv_and_norm(inputs, width, 1, 1)
        self.conv2, self.bn2 = _conv_and_norm(width, width, 3, stride)
        self.conv3, self.bn3 = _conv_and_norm(width, 4 * width, 1, 1)
        reshaping = _conv_and_norm(inputs, 4 * width, 1, stride) if inputs != 4 * width else ()
        self.downsample = nn.Sequential(*reshaping)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())).relu()
        return (self.bn3(self.conv3(y)) + self.downsample(x)).relu()


class ResNet50(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = _conv_and_norm(3, 64, 7, 2)
        self.layer1 = _stage(64, 64, blocks=3, stride=1)
        self.layer2 = _stage(256, 128, blocks=4, stride=2)
        self.layer3 = _stage(512, 256, blocks=6, stride=2)
        self.layer4 = _stage(1024, 512, blocks=3, stride=2)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        x = nn.functional.max_pool2d(self.bn1(self.conv1(pixels)).relu(), 3, 2, 1)
        return self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3))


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


class PoseContrast(nn.Module):
    """The whole network, for (n, 3, 224, 224) ImageNet-normalised crops."""

    def __init__(self) -> None:
        super().__init__()
        self.net_feat = ResNet50()
        self.net_vp = ViewpointHead()

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.net_vp(self.net_feat(pixels))


def load_released(path: Path) -> PoseContrast:
    """Read the authors' checkpoint without running any code in it."""
    network = PoseContrast().eval()
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        features = {k: v for k, v in checkpoint["net_feat"].items() if not k.startswith("fc.")}
        network.net_feat.load_state_dict(features)  # its `fc` serves only in training
        network.net_vp.load_state_dict(checkpoint["net_vp"])
    except Exception as error:  # the unpickler raises many kinds for a foreign file
        raise AffordanceError(
            f"{path} is not a PoseContrast checkpoint ({type(error).__name__}); give the authors' "
            "file of plain tensors under net_feat and net_vp"
        ) from None
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise AffordanceError(f"{path} holds weights that are not finite; download it again")
    return network


def _conv_and_norm(inputs: int, outputs: int, size: int, stride: int) -> tuple[nn.Module, ...]:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)


def _stage(inputs: int, width: int, blocks: int, stride: int) -> nn.Module:
    rest = (Bottleneck(4 * width, width, 1) for _ in range(blocks - 1))
    return nn.Sequential(Bottleneck(inputs, width, stride), *rest)
