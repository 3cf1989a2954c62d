"""SigLIP 2's vision tower on small crops."""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from transformers import SiglipVisionModel
from transformers.utils import logging

from affordance_ros.encode.crops import CROP_PX
from affordance_ros.encode.encoder import GRID_DEPTH, GRID_SIDE


def load_tower(folder: Path) -> SiglipVisionModel:
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # the file's text tower is left out on purpose
    return SiglipVisionModel.from_pretrained(folder).eval()


class EncoderNetwork(nn.Module):
    def __init__(self, tower: SiglipVisionModel) -> None:
        super().__init__()
        self.tower = tower
        no_patches = torch.empty(1, GRID_SIDE**2, tower.config.hidden_size)
        places = tower.embeddings.interpolate_pos_encoding(no_patches, CROP_PX, CROP_PX)
        self.places = nn.Buffer(places.detach().contiguous())

    def forward(self, rgb_nhwc: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Unit embeddings, and patch tokens as (crops, rows, columns, channels)."""
        pixels = rgb_nhwc.permute(0, 3, 1, 2).to(self.places.dtype) / 127.5 - 1
        patches = self.tower.embeddings.patch_embedding(pixels).flatten(2).transpose(1, 2)
        tokens = patches + self.places
        for depth, block in enumerate(self.tower.encoder.layers, 1):
            tokens = block(tokens, None)
            if depth == GRID_DEPTH:
                grid = functional.layer_norm(tokens, tokens.shape[-1:])
        pooled = self.tower.head(self.tower.post_layernorm(tokens))
        pooled = functional.normalize(pooled.float(), dim=-1)
        return pooled, grid.reshape(-1, GRID_SIDE, GRID_SIDE, self.places.shape[-1])
