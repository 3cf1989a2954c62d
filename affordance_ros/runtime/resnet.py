"""The ResNet of transformers, with weights that were saved under torchvision's or timm's names.

torchvision itself is not used: it ties the install to one exact build of PyTorch.
"""

from transformers import ResNetConfig

RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


def resnet_config(name: str = "resnet50") -> ResNetConfig:
    return ResNetConfig.from_dict({"depths": RESNET_DEPTHS[name], "out_features": ["stage4"]})


def from_torchvision_name(key: str) -> str:
    """A tensor's name in transformers' ResNet. Any other name is returned unchanged."""
    match key.split("."):
        case ["conv1" | "bn1" as part, tensor]:
            path = "embedder.embedder"
        case [stage, block, "downsample", part, tensor]:
            path = f"encoder.stages.{int(stage[-1]) - 1}.layers.{block}.shortcut"
        case [stage, block, part, tensor] if stage.startswith("layer"):
            path = f"encoder.stages.{int(stage[-1]) - 1}.layers.{block}.layer.{int(part[-1]) - 1}"
        case _:
            return key
    kind = "convolution" if part == "0" or part.startswith("conv") else "normalization"
    return f"{path}.{kind}.{tensor}"
