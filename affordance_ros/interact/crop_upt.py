"""The shipped head: a narrow AffordanceUPT that also weighs what the crops show.

A few thousand photographs cannot teach DETR's tokens the difference between holding and drinking.
The shared encoder knows it, so each crop is first scored against a bank of captioned actions.
"""

import torch
from torch import Tensor, nn

from affordance_ros.interact.graph import GEOMETRY_SIZE, LAYOUT_SIZE, PERSON_CLASS, TOKEN_SIZE
from affordance_ros.interact.upt import AffordanceUpt, Widths, take

NARROW = Widths(token=32, scene=32, relation=32, heads=4, dropout=0.1)
EVIDENCE_SIZE = 8
TOKEN_DROPOUT = 0.5
FLOOR = 1e-6


class ActionBank(nn.Module):
    """From a crop to the probability of each group of objects in each role."""

    def __init__(self, actions: int, groups: int, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(actions, channels))
        self.bias = nn.Parameter(torch.zeros(2, actions))  # for objects' crops, and for people's
        # Which actions make each group's neither, Gibsonian and telic. Group 0 is anything in hand.
        self.members = nn.Buffer(torch.zeros(actions, groups * 3))

    def forward(self, crops: Tensor, is_person: Tensor) -> Tensor:
        """(..., groups * 3), or zeros where there is no crop."""
        bias = torch.where(is_person[..., None], self.bias[1], self.bias[0])
        has_crop = crops.abs().sum(-1, keepdim=True) > 0
        return (crops @ self.weight.T + bias).softmax(-1) @ self.members * has_crop


class PairJudge(nn.Module):
    """Two logits for each pair: that they interact, and that the interaction is telic."""

    def __init__(self, classes: int, groups: int) -> None:
        super().__init__()
        self.group_of_class = nn.Buffer(torch.zeros(classes, groups))
        self.geometry_mean = nn.Buffer(torch.zeros(GEOMETRY_SIZE))
        self.geometry_spread = nn.Buffer(torch.ones(GEOMETRY_SIZE))
        self.narrow = nn.Sequential(
            nn.Dropout(TOKEN_DROPOUT), nn.Linear(TOKEN_SIZE, NARROW.token, bias=False)
        )
        self.describe = nn.Linear(groups + 1, NARROW.token)
        facts = EVIDENCE_SIZE + LAYOUT_SIZE + 2
        self.lift = nn.Linear(facts + groups, 2 * NARROW.relation)
        self.upt = AffordanceUpt(NARROW)
        # Linear paths carry most of the answer; the transformer learns what they leave.
        self.direct = nn.Linear(facts + groups, 2)
        self.class_bias = nn.Embedding(classes, 2)
        for layer in (self.direct, self.class_bias, self.upt.box_pair_predictor):
            nn.init.zeros_(layer.weight)

    def forward(
        self,
        tokens: Tensor,
        box_padding: Tensor,
        geometry: Tensor,
        pairs: Tensor,
        pair_padding: Tensor,
        layout: Tensor,
        classes: Tensor,
        certainty: Tensor,
        actions: Tensor,
    ) -> tuple[Tensor, Tensor]:
        person, thing = pairs[..., 0], pairs[..., 1]
        groups, sure = self.group_of_class[classes], certainty[..., None] / 3
        group = take(groups, thing)
        seen = [_evidence(take(actions, node), group) for node in (person, thing)]
        facts = torch.cat([*seen, layout, take(sure, person), take(sure, thing), group], -1)
        nodes = 0.3 * self.narrow(tokens) + self.describe(torch.cat([groups, sure], -1))
        standard = ((geometry - self.geometry_mean) / self.geometry_spread).clamp(-3, 3)
        # The first node is the most prominent person. The backbone's 2,048 means only overfit.
        logits, pair_tokens = self.upt(
            nodes, box_padding, standard, nodes[:, 0], pairs, pair_padding, self.lift(facts)
        )
        prior = self.class_bias(classes.gather(1, thing))
        return logits + self.direct(facts) + prior, pair_tokens


class CropUpt(nn.Module):
    def __init__(self, classes: int, groups: int, actions: int, channels: int) -> None:
        super().__init__()
        self.bank = ActionBank(actions, groups, channels)
        self.judge = PairJudge(classes, groups)

    def forward(self, *graph: Tensor) -> tuple[Tensor, ...]:
        """For a CropGraph: the pairs' Gibsonian and telic probabilities, the pairs' tokens, and the
        bank's answer for each node."""
        *rest, classes, certainty, crops = graph
        actions = self.bank(crops, classes == PERSON_CLASS)
        logits, pair_tokens = self.judge(*rest, classes, certainty, actions)
        interacts, telic = logits.sigmoid().split(1, -1)
        return interacts * torch.cat([1 - telic, telic], -1), pair_tokens, actions


def _evidence(actions: Tensor, group: Tensor) -> Tensor:
    """What one crop says of the pair's group: log odds and log mass, or zeros with no crop."""
    roles = (actions.unflatten(-1, (-1, 3)) * group[..., None]).sum(-2) + FLOOR
    neither, gibsonian, telic = roles.split(1, -1)
    handled = gibsonian + telic
    odds = torch.cat([telic / gibsonian, handled / neither, handled * 20], -1).log().clamp(-7, 7)
    has_crop = (actions.sum(-1, keepdim=True) > 0).to(odds.dtype)
    return torch.cat([odds / 2 * has_crop, has_crop], -1)
