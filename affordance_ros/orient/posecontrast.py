"""PoseContrast (Xiao et al. 2021), for the authors' released checkpoint."""

from pathlib import Path

import torch
from torch import nn
from transformers import ResNetModel

from affordance_ros.errors import AffordanceError
from affordance_ros.orient.viewpoint_head import ViewpointHead
from affordance_ros.runtime.resnet import from_torchvision_name, resnet_config


class ResNet50(nn.Module):
    """From pixels to the 2,048 pooled features."""

    def __init__(self) -> None:
        super().__init__()
        self.resnet = ResNetModel(resnet_config())

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.resnet(pixels).pooler_output.flatten(1)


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
        backbone = {
            from_torchvision_name(key): tensor
            for key, tensor in checkpoint["net_feat"].items()
            if not key.startswith("fc.")  # that layer serves only in training
        }
        network.net_feat.resnet.load_state_dict(backbone)
        network.net_vp.load_state_dict(checkpoint["net_vp"])
    except Exception as error:  # the unpickler raises many kinds for a foreign file
        raise AffordanceError(
            f"{path} is not a PoseContrast checkpoint ({type(error).__name__}); give the authors' "
            "file of plain tensors under net_feat and net_vp"
        ) from None
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise AffordanceError(f"{path} holds weights that are not finite; download it again")
    return network
