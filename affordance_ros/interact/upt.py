"""AffordanceUPT (Henlein et al. 2023): cooperative layers on boxes, a competitive one on pairs.

Every tensor has a batch axis first. Padding is marked by a bias of PADDING on attention, else 0.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from affordance_ros.interact.graph import GEOMETRY_SIZE

PADDING = -1e4
BERT_EPS = 1e-12


@dataclass(frozen=True)
class Widths:
    """The defaults are the paper's."""

    token: int = 256
    scene: int = 2048
    relation: int = 512
    heads: int = 8
    logits: int = 2
    dropout: float = 0.1


PAPER_WIDTHS = Widths()


class AffordanceUpt(nn.Module):
    def __init__(self, widths: Widths = PAPER_WIDTHS) -> None:
        super().__init__()
        size = widths.relation
        self.spatial_head = nn.Sequential(
            nn.Linear(GEOMETRY_SIZE, max(size // 4, 32)),
            nn.ReLU(),
            nn.Linear(max(size // 4, 32), max(size // 2, 32)),
            nn.ReLU(),
            nn.Linear(max(size // 2, 32), size),
            nn.ReLU(),
        )
        self.cooperative = nn.ModuleList(CooperativeLayer(widths) for _ in range(2))
        self.mbf = Fusion(2 * widths.token, size)
        self.mbf_g = Fusion(widths.scene, size)
        self.competitive = CompetitiveLayer(2 * size, widths)
        self.box_pair_predictor = nn.Linear(2 * size, widths.logits)

    def forward(
        self,
        tokens: Tensor,
        box_padding: Tensor,
        geometry: Tensor,
        scene: Tensor,
        pairs: Tensor,
        pair_padding: Tensor,
        evidence: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Logits and a token for each of `pairs`, which holds (person, object) box indices.

        `evidence`, which the paper does not have, is added to the pair tokens before they compete.
        """
        relations = self.spatial_head(geometry)
        for layer in self.cooperative:
            tokens = layer(tokens, relations, box_padding)
        person, thing = pairs[..., 0], pairs[..., 1]
        both = torch.cat([take(tokens, person), take(tokens, thing)], -1)
        relation = take(relations.flatten(1, 2), person * tokens.shape[1] + thing)
        fused = torch.cat([self.mbf(both, relation), self.mbf_g(scene[:, None], relation)], -1)
        pair_tokens = self.competitive(
            fused if evidence is None else fused + evidence, pair_padding
        )
        return self.box_pair_predictor(pair_tokens), pair_tokens


def take(values: Tensor, indices: Tensor) -> Tensor:
    """(batch, n, channels) at (batch, m) indices."""
    return values.gather(1, indices[..., None].expand(-1, -1, values.shape[-1]))


class CooperativeLayer(nn.Module):
    """The paper's layers for each head are stacked, so that all heads run in one product."""

    def __init__(self, widths: Widths) -> None:
        super().__init__()
        self.heads, size = widths.heads, widths.relation // widths.heads
        self.unary = nn.Linear(widths.token, widths.relation)
        self.pairwise = nn.Linear(widths.relation, widths.relation)
        self.attn = nn.Linear(3 * size, widths.heads)
        self.message = nn.Linear(size, widths.relation)
        self.aggregate = nn.Linear(widths.relation, widths.token)
        self.dropout = nn.Dropout(widths.dropout)
        self.norm = nn.LayerNorm(widths.token)
        self.ffn = FeedForward(widths.token, 4 * widths.token, widths.dropout)

    def forward(self, tokens: Tensor, relations: Tensor, padding: Tensor) -> Tensor:
        # Axes: batch, sender, receiver, head, channel.
        size = self.message.in_features
        senders = self.unary(tokens).relu().unflatten(-1, (self.heads, size))[:, :, None]
        edges = self.pairwise(relations).relu().unflatten(-1, (self.heads, size))
        # The receiver's own term and the bias are the same for every sender: softmax cancels them.
        of_sender, _, of_edge = self.attn.weight.split(size, 1)
        logits = (senders * of_sender).sum(-1) + (edges * of_edge).sum(-1)
        weights = (logits + padding[:, :, None, None]).softmax(1)
        mixed = (weights[..., None] * senders * edges).sum(1)
        matrices = self.message.weight.unflatten(0, (self.heads, size))
        messages = (mixed.transpose(1, 2) @ matrices.transpose(1, 2)).transpose(1, 2).flatten(2)
        update = self.aggregate((messages + self.message.bias).relu())
        return self.ffn(self.norm(tokens + self.dropout(update)))


class Fusion(nn.Module):
    """The paper's sixteen branches, side by side."""

    def __init__(self, appearance: int, relation: int) -> None:
        super().__init__()
        self.fc_1 = nn.Linear(appearance, relation)
        self.fc_2 = nn.Linear(relation, relation)
        self.fc_3 = nn.Linear(relation, relation)

    def forward(self, appearance: Tensor, relation: Tensor) -> Tensor:
        return self.fc_3((self.fc_1(appearance) * self.fc_2(relation)).relu()).relu()


class CompetitiveLayer(nn.Module):
    def __init__(self, size: int, widths: Widths) -> None:
        super().__init__()
        self.heads = widths.heads
        self.query = nn.Linear(size, size)
        self.key = nn.Linear(size, size)
        self.value = nn.Linear(size, size)
        self.aggregate = nn.Linear(size, size)
        self.dropout = nn.Dropout(widths.dropout)
        self.norm = nn.LayerNorm(size, eps=BERT_EPS)
        self.ffn = FeedForward(size, 2 * size, widths.dropout)

    def forward(self, tokens: Tensor, padding: Tensor) -> Tensor:
        query, key, value = (
            layer(tokens).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        mixed = functional.scaled_dot_product_attention(query, key, value, padding[:, None, None])
        update = self.aggregate(mixed.transpose(1, 2).flatten(2))
        return self.ffn(self.norm(tokens + self.dropout(update)))


class FeedForward(nn.Module):
    def __init__(self, size: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.ffn = nn.Sequential(
            nn.Linear(size, hidden), nn.GELU(), nn.Linear(hidden, size), nn.Dropout(dropout)
        )
        self.norm = nn.LayerNorm(size, eps=BERT_EPS)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.ffn(tokens))
