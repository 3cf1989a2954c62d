"""DETR through transformers, from pixels to boxes and the features that AffordanceUPT reuses."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from transformers import DetrConfig, DetrForObjectDetection
from transformers.utils import logging

from affordance_ros.errors import AffordanceError
from affordance_ros.runtime.imagenet import IMAGENET_MEAN, IMAGENET_STD
from affordance_ros.runtime.resnet import RESNET_DEPTHS, from_torchvision_name, resnet_config


def detr_config(backbone: str = "resnet50", **settings: object) -> DetrConfig:
    """The hub's DETR asks for timm, which needs torchvision. transformers has the same ResNet."""
    resnet = resnet_config(backbone)
    return DetrConfig(**{**settings, "backbone_config": resnet})  # type: ignore[arg-type]


def load_detr(folder: Path) -> DetrForObjectDetection:
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    settings = json.loads((folder / "config.json").read_bytes())
    backbone = settings.pop("backbone", None)
    if backbone in RESNET_DEPTHS and not settings.get("dilation"):
        config = detr_config(backbone, **settings)
    else:
        config = DetrConfig.from_pretrained(folder)
    weights = {
        _renamed(key): value for key, value in load_file(folder / "model.safetensors").items()
    }
    try:
        loaded: Any = DetrForObjectDetection.from_pretrained(
            None, config=config, state_dict=weights, output_loading_info=True
        )
    except ImportError:
        raise AffordanceError(f"the backbone of {folder} needs timm; pip install timm") from None
    model, report = loaded
    if report["missing_keys"]:
        raise AffordanceError(f"{folder} lacks {min(report['missing_keys'])}; give a whole DETR")
    return model.eval()


def _renamed(key: str) -> str:
    """timm's name for a ResNet tensor in transformers' terms. Other keys are unchanged."""
    head, mark, name = key.rpartition(".model.")
    return head + mark + from_torchvision_name(name)


class DetectorNetwork(nn.Module):
    def __init__(self, detr: DetrForObjectDetection) -> None:
        super().__init__()
        self.detr = detr
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN).view(3, 1, 1) * 255)
        self.deviation = nn.Buffer(torch.tensor(IMAGENET_STD).view(3, 1, 1) * 255)

    def forward(self, rgb_nhwc: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Class probabilities, boxes (centre and size, 0 to 1), tokens and the scene feature."""
        model = self.detr.model
        pixels = (rgb_nhwc.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.deviation
        features = model.backbone.model(pixels).feature_maps[-1]
        # One unpadded image needs no attention mask, which allows the fused attention kernels.
        everywhere = torch.ones_like(features[:, 0], dtype=torch.float32)
        places = model.position_embedding(
            features.shape, features.device, torch.float32, everywhere
        )
        places = places.flatten(2).transpose(1, 2).to(features.dtype)
        memory = model.input_projection(features).flatten(2).transpose(1, 2)
        memory = model.encoder(memory, spatial_position_embeddings=places).last_hidden_state
        queries = model.query_position_embeddings.weight[None]
        tokens = model.decoder(
            torch.zeros_like(queries),
            encoder_hidden_states=memory,
            spatial_position_embeddings=places,
            object_queries_position_embeddings=queries,
        ).last_hidden_state[0]
        probabilities = self.detr.class_labels_classifier(tokens).float().softmax(-1)
        boxes = self.detr.bbox_predictor(tokens).float().sigmoid()
        return probabilities, boxes, tokens, features.mean((0, 2, 3))
