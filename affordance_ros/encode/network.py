"""SigLIP 2's vision tower on small crops, and its text tower."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import SiglipTextModel, SiglipVisionModel
from transformers.utils import logging

from affordance_ros.encode.blocks import Block, Pooling, merge_plan
from affordance_ros.encode.crops import CROP_PX
from affordance_ros.encode.dimensions import GRID_DEPTH, GRID_SIDE, OUTSIDE_LOGIT, TOKENS_FROM


def load_tower(folder: Path) -> SiglipVisionModel:
    _quieten()
    return SiglipVisionModel.from_pretrained(folder).eval()


def _quieten() -> None:
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # the file's other tower is left out on purpose


class EncoderNetwork(nn.Module):
    def __init__(self, tower: SiglipVisionModel) -> None:
        super().__init__()
        no_patches = torch.empty(1, GRID_SIDE**2, tower.config.hidden_size)
        places = tower.embeddings.interpolate_pos_encoding(no_patches, CROP_PX, CROP_PX)
        self.places = nn.Buffer(places.detach().contiguous())
        self.patches = tower.embeddings.patch_embedding
        self.blocks = nn.ModuleList(map(Block, tower.encoder.layers))
        self.norm, self.pooling = tower.post_layernorm, Pooling(tower.head)

    def forward(self, rgb_nhwc: Tensor, on_object: Tensor, *slots: Tensor) -> tuple[Tensor, ...]:
        """Unit embeddings, and patch tokens as (crops, rows, columns, channels).

        `on_object` (crops, rows, columns) is 1 for the object's patches and 0 for the others.
        For each block that merges, `slots` numbers the tokens that go on.
        """
        pixels = rgb_nhwc.permute(0, 3, 1, 2).to(self.places.dtype) / 127.5 - 1
        tokens = self.patches(pixels).flatten(2).transpose(1, 2) + self.places
        outside = 1 - on_object.flatten(1)[..., None].to(tokens.dtype)
        sizes, merges = torch.ones_like(outside[..., 0]), list[tuple[Tensor, Tensor]]()
        for depth, block in enumerate(self.blocks, 1):
            assert isinstance(block, Block)
            tokens, attention = block.attend(tokens, sizes if merges else None)
            if depth in TOKENS_FROM:
                plan = merge_plan(tokens, sizes, attention, slots[len(merges)])
                shares = (plan * sizes[..., None]).transpose(1, 2)
                sizes = shares.sum(2).clamp(min=0.01)  # of two equal tokens, one ends up empty
                shares = shares / sizes[..., None]
                # A mean is shorter than its parts, which later blocks would take for a weak token.
                length = shares @ (tokens / 16).norm(dim=-1, keepdim=True) * 16
                merged = functional.normalize(shares @ tokens / 16, dim=-1, eps=1e-4) * length
                merges.append((plan, tokens - plan @ merged))
                tokens, outside = merged, shares @ outside
            tokens = block.feed_forward(tokens)
            if depth == GRID_DEPTH:
                grid = tokens
                for plan, lost in reversed(merges):  # each patch gets back what made it differ
                    grid = plan @ grid + lost
                grid = functional.layer_norm(grid, grid.shape[-1:])
        pooled = self.pooling(self.norm(tokens), sizes.log() + OUTSIDE_LOGIT * outside[..., 0])
        pooled = functional.normalize(pooled.float(), dim=-1)
        return pooled, grid.reshape(-1, GRID_SIDE, GRID_SIDE, self.places.shape[-1])


class TextNetwork(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        _quieten()
        tower = SiglipTextModel.from_pretrained(folder)
        self.places = nn.Buffer(tower.embeddings.position_embedding.weight.detach())
        self.blocks = nn.ModuleList(map(Block, tower.encoder.layers))
        self.norm, self.head = tower.final_layer_norm, tower.head

    def forward(self, tokens: Tensor) -> tuple[Tensor, ...]:
        """From the tokens' rows of the table to a unit vector."""
        tokens = tokens + self.places
        for block in self.blocks:
            assert isinstance(block, Block)
            tokens = block.feed_forward(block.attend(tokens)[0])
        return (functional.normalize(self.head(self.norm(tokens[:, -1])).float(), dim=-1),)
