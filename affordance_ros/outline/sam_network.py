"""SAM 2.1's image encoder and mask decoder, for a small image and one point to a prompt."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from transformers import Sam2Config, Sam2Model

from affordance_ros.runtime.imagenet import IMAGENET_MEAN, IMAGENET_STD


def load_sam(folder: Path, side_px: int) -> Sam2Model:
    """The checkpoint also holds a memory for video, which is left out."""
    config = Sam2Config.from_json_file(folder / "config.json")
    config.prompt_encoder_config.image_size = side_px  # type: ignore[union-attr]
    model = Sam2Model(config)
    weights = load_file(folder / "model.safetensors")
    model.load_state_dict({name: weights[name] for name in model.state_dict()})
    return model.eval()


class ImageEncoder(nn.Module):
    def __init__(self, model: Sam2Model) -> None:
        super().__init__()
        self.model = model
        self.mean = nn.Buffer(torch.tensor(255 * IMAGENET_MEAN)[:, None, None], persistent=False)
        self.std = nn.Buffer(torch.tensor(255 * IMAGENET_STD)[:, None, None], persistent=False)

    def forward(self, rgb_nhwc: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Feature maps at a quarter, an eighth and a sixteenth of the image's size."""
        pixels = (rgb_nhwc.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.std
        fine, middle, coarse = self.model.vision_encoder(pixels).fpn_hidden_states
        decoder = self.model.mask_decoder
        coarse = coarse + self.model.no_memory_embedding.reshape(1, -1, 1, 1)
        return decoder.conv_s0(fine), decoder.conv_s1(middle), coarse


class MaskDecoder(nn.Module):
    def __init__(self, model: Sam2Model) -> None:
        super().__init__()
        self.prompts: Any = model.prompt_encoder
        self.decoder: Any = model.mask_decoder
        places = model.get_image_wide_positional_embeddings()
        self.places = nn.Buffer(places.flatten(2).transpose(1, 2).detach(), persistent=False)

    def forward(
        self, fine: torch.Tensor, middle: torch.Tensor, coarse: torch.Tensor, codes: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """For each point's code: three masks' logits, and the IoU that SAM expects of each.

        Unlike the library's own forward, this does once what is the same for all prompts.
        """
        decoder, prompts, count = self.decoder, self.prompts, codes.shape[0]
        asked = decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens
        start = torch.cat(
            [
                torch.cat([token.weight for token in asked]).expand(count, -1, -1),
                (codes + prompts.point_embed.weight[1])[:, None],
                prompts.not_a_point_embed.weight.expand(count, -1, -1),
            ],
            1,
        )
        tokens, image = start, coarse.flatten(2).transpose(1, 2) + prompts.no_mask_embed.weight
        for number, layer in enumerate(decoder.transformer.layers):
            if number:
                tokens = tokens + _attend(layer.self_attn, tokens + start, tokens + start, tokens)
            else:
                tokens = _attend(layer.self_attn, tokens, tokens, tokens)
            tokens = layer.layer_norm1(tokens)
            tokens = tokens + self._read(layer.cross_attn_token_to_image, tokens + start, image)
            tokens = layer.layer_norm2(tokens)
            tokens = layer.layer_norm3(tokens + layer.mlp(tokens))
            written = self._write(layer.cross_attn_image_to_token, image, tokens + start, tokens)
            image = layer.layer_norm4(image + written)
        last = decoder.transformer
        tokens = tokens + self._read(last.final_attn_token_to_image, tokens + start, image)
        tokens = last.layer_norm_final_attn(tokens)

        # A 2x2 transposed convolution is a linear layer whose outputs are four pixels.
        image = _spread(decoder.upscale_conv1, image) + _by_token(middle, 1)
        norm = decoder.upscale_layer_norm
        image = nn.functional.layer_norm(image, norm.weight.shape, norm.weight, norm.bias, norm.eps)
        image = _spread(decoder.upscale_conv2, nn.functional.gelu(image).flatten(1, 2))
        image = nn.functional.gelu(image + _by_token(fine, 2)).flatten(1, 2)
        filters = [decoder.output_hypernetworks_mlps[k](tokens[:, 2 + k]) for k in (1, 2, 3)]
        side = coarse.shape[2]
        masks = (torch.stack(filters, 1) @ image.transpose(1, 2)).unflatten(2, (side, side, 16))
        masks = masks.reshape(-1, side, side, 2, 2, 2, 2).permute(0, 1, 3, 5, 2, 4, 6)
        return masks.reshape(-1, 4 * side, 4 * side), decoder.iou_prediction_head(tokens[:, 1])[
            :, 1:
        ]

    # There are 8 tokens and 784 places, so the image's projections are moved to the tokens' side.

    def _read(self, layer: Any, tokens: torch.Tensor, image: torch.Tensor) -> torch.Tensor:
        heads = layer.num_attention_heads
        queries = _split(layer.q_proj(tokens), heads) * layer.scaling
        queries = (queries @ layer.k_proj.weight.unflatten(0, (heads, -1))).flatten(1, 2)
        logits = queries @ image.transpose(1, 2) + queries @ self.places.transpose(1, 2)
        mixed = (logits.softmax(2) @ image).unflatten(1, (heads, -1))
        values = mixed @ layer.v_proj.weight.unflatten(0, (heads, -1)).transpose(1, 2)
        return layer.o_proj(values.transpose(1, 2).flatten(2) + layer.v_proj.bias)

    def _write(
        self, layer: Any, image: torch.Tensor, keys: torch.Tensor, values: torch.Tensor
    ) -> torch.Tensor:
        heads = layer.num_attention_heads
        keys = _split(layer.k_proj(keys), heads) * layer.scaling
        offsets = (keys @ layer.q_proj.bias.view(heads, -1, 1)).flatten(1, 2)
        keys = (keys @ layer.q_proj.weight.unflatten(0, (heads, -1))).flatten(1, 2)
        logits = keys @ image.transpose(1, 2) + keys @ self.places.transpose(1, 2) + offsets
        shares = logits.unflatten(1, (heads, -1)).softmax(2).flatten(1, 2)
        values = _split(layer.v_proj(values), heads) @ layer.o_proj.weight.T.unflatten(
            0, (heads, -1)
        )
        return shares.transpose(1, 2) @ values.flatten(1, 2) + layer.o_proj.bias


def _split(values: torch.Tensor, heads: int) -> torch.Tensor:
    return values.unflatten(2, (heads, -1)).transpose(1, 2)


def _attend(layer: Any, *inputs: torch.Tensor) -> torch.Tensor:
    return layer(*(own[None] for own in inputs))[0][0]


def _spread(layer: Any, image: torch.Tensor) -> torch.Tensor:
    """From (prompts, places, channels) to (prompts, places, 4, channels)."""
    weight = layer.weight.permute(2, 3, 1, 0).flatten(0, 2)
    return nn.functional.linear(image, weight, layer.bias.repeat(4)).unflatten(2, (4, -1))


def _by_token(features: torch.Tensor, halvings: int) -> torch.Tensor:
    """A feature map in the order that so many calls of `_spread` give."""
    channels, side = features.shape[1], features.shape[2] // 2**halvings
    if halvings == 1:
        blocks = features.reshape(channels, side, 2, side, 2).permute(1, 3, 2, 4, 0)
    else:
        blocks = features.reshape(channels, side, 2, 2, side, 2, 2).permute(1, 4, 2, 5, 3, 6, 0)
    return blocks.reshape(1, -1, 4, channels)
