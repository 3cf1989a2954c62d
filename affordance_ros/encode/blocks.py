"""SigLIP's transformer block and pooling, rearranged to do less work."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Block(nn.Module):
    """In two halves, so that tokens can be merged between them."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        attention = block.get_submodule("self_attn")
        thirds = [attention.get_submodule(f"{name}_proj").state_dict() for name in "qkv"]
        width = len(thirds[0]["bias"])
        self.heads = width // 64
        self.norm1, self.norm2 = (block.get_submodule(f"layer_norm{n}") for n in (1, 2))
        self.qkv = nn.Linear(width, 3 * width)
        self.qkv.load_state_dict(
            {key: torch.cat([own[key] for own in thirds]) for key in thirds[0]}
        )
        self.out = attention.get_submodule("out_proj")
        self.fc1, self.fc2 = (block.get_submodule(f"mlp.fc{n}") for n in (1, 2))
        self.activation = nn.GELU(approximate="tanh")

    def attend(self, tokens: Tensor, sizes: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The new tokens, and the attention. A token counts as the `sizes` patches in it."""
        qkv = self.qkv(self.norm1(tokens)).unflatten(-1, (3 * self.heads, -1)).transpose(1, 2)
        queries, keys, values = qkv.split(self.heads, 1)
        logits = queries @ keys.transpose(2, 3) / 8
        if sizes is not None:
            logits = logits + sizes.log()[:, None, None]
        attention = logits.softmax(-1)
        return tokens + self.out((attention @ values).transpose(1, 2).flatten(2)), attention

    def feed_forward(self, tokens: Tensor) -> Tensor:
        return tokens + self.fc2(self.activation(self.fc1(self.norm2(tokens))))


class Pooling(nn.Module):
    """The attention head. Its one query is fixed, so keys and values need not be made."""

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        own = head.state_dict()
        to_query, to_key, to_value = own["attention.in_proj_weight"].chunk(3)
        query_bias, _, value_bias = own["attention.in_proj_bias"].chunk(3)
        query = (to_query @ own["probe"].flatten() + query_bias).view(-1, 64, 1)
        self.probes = nn.Buffer((query * to_key.unflatten(0, (-1, 64))).sum(1) / 8)
        self.to_value = nn.Buffer(to_value.unflatten(0, (-1, 64)).transpose(1, 2).contiguous())
        self.value_bias = nn.Buffer(value_bias.clone())
        self.out = head.get_submodule("attention.out_proj")
        self.norm, self.mlp = head.get_submodule("layernorm"), head.get_submodule("mlp")

    def forward(self, tokens: Tensor, logits: Tensor) -> Tensor:
        """`logits` (crops, tokens) are added to the attention's own."""
        attention = ((tokens @ self.probes.T).transpose(1, 2) + logits[:, None]).softmax(-1)
        values = (attention @ tokens).transpose(0, 1) @ self.to_value
        pooled = self.out(values.transpose(0, 1).flatten(1) + self.value_bias)
        return pooled + self.mlp(self.norm(pooled))


def merge_plan(tokens: Tensor, sizes: Tensor, attention: Tensor, slots: Tensor) -> Tensor:
    """(crops, tokens, slots), one-hot: which new token each goes into. `slots` counts from 0.

    A token stays if it gets much attention and no token that gets more is like it. The others join
    the likest that stays. After Bolya et al. 2023, Token Merging.
    """
    heed = (attention.mean(1) * sizes[..., None]).sum(1)
    looks = functional.layer_norm(tokens, tokens.shape[-1:])
    looks = functional.normalize(looks - looks.mean(1, keepdim=True), dim=-1)
    likeness = looks @ looks.transpose(1, 2)
    nearest = likeness.masked_fill(heed[:, None] <= heed[..., None], -1).amax(2)
    kept = ((1 - nearest) * heed).topk(slots.shape[0], 1).indices
    to_kept = likeness.gather(2, kept[:, None].expand(-1, likeness.shape[1], -1))
    return (to_kept.argmax(2, keepdim=True) == slots).to(tokens.dtype)
