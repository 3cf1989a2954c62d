"""The shipped head: a narrow AffordanceUPT that also weighs what the crops show.

A few thousand photographs cannot teach DETR's tokens the difference between holding and drinking.
The shared encoder knows it, so each crop is first scored against a bank of captioned actions.
"""

import torch
from torch import Tensor, nn

from affordance_ros.interact.graph import GEOMETRY_SIZE, LAYOUT_SIZE, PERSON_CLASS, TOKEN_SIZE
from affordance_ros.interact.upt import AffordanceUpt, Widths, take

NARROW = Widths(token=32, scene=32, relation=32, heads=4, logits=3)
EVIDENCE_SIZE = 7  # for each of a pair's two crops
TOKEN_DROPOUT = 0.5
FLOOR = 1e-6


class ActionBank(nn.Module):
    """From a crop to the probability of each group of objects in each role.

    It answers twice: as trained, and by the captions alone, which do better for some objects.
    """

    def __init__(self, actions: int, groups: int, channels: int) -> None:
        super().__init__()
        self.captions = nn.Buffer(torch.zeros(actions, channels))
        self.weight = nn.Buffer(torch.zeros(actions, channels))
        self.bias = nn.Buffer(torch.zeros(2, actions))  # for objects' crops, and for people's
        # Which actions make each group's neither, Gibsonian and telic. Group 0 is anything in hand.
        self.members = nn.Buffer(torch.zeros(actions, groups * 3))

    def forward(self, crops: Tensor, is_person: Tensor) -> Tensor:
        """(..., 2 * groups * 3), or zeros where there is no crop."""
        bias = torch.where(is_person[..., None], self.bias[1], self.bias[0])
        answers = crops @ self.weight.T + bias, crops @ self.captions.T
        has_crop = crops.abs().sum(-1, keepdim=True) > 0
        return torch.cat([logits.softmax(-1) @ self.members for logits in answers], -1) * has_crop


class PairJudge(nn.Module):
    """Three logits for each pair: that they interact and, if so, that the interaction is telic
    and that both boxes are accurate."""

    def __init__(self, classes: int, groups: int) -> None:
        super().__init__()
        self.group_of_class = nn.Buffer(torch.zeros(classes, groups))
        self.geometry_mean = nn.Buffer(torch.zeros(GEOMETRY_SIZE))
        self.geometry_spread = nn.Buffer(torch.ones(GEOMETRY_SIZE))
        self.narrow = nn.Sequential(
            nn.Dropout(TOKEN_DROPOUT), nn.Linear(TOKEN_SIZE, NARROW.token, bias=False)
        )
        self.describe = nn.Linear(groups + 2, NARROW.token)
        facts = 2 * (EVIDENCE_SIZE + 2) + LAYOUT_SIZE
        self.lift = nn.Linear(facts + groups, 2 * NARROW.relation)
        self.upt = AffordanceUpt(NARROW)
        # Linear paths carry most of the answer; the transformer learns what they leave.
        self.direct = nn.Linear(facts + groups, NARROW.logits)
        self.by_group = nn.Linear(groups, NARROW.logits * facts, bias=False)
        self.class_bias = nn.Embedding(classes, NARROW.logits)
        for layer in (self.direct, self.by_group, self.class_bias, self.upt.box_pair_predictor):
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
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The whole answer, the linear paths' share of it, and the pair tokens."""
        groups, parties = self.group_of_class[classes], pairs.unbind(-1)
        group = take(groups, parties[1])
        seen = [_evidence(take(actions, node), group) for node in parties]
        facts = torch.cat([*seen, layout, *(take(certainty, node) for node in parties)], -1)
        named_facts = torch.cat([facts, group], -1)
        own_weights = self.by_group(group).unflatten(-1, (NARROW.logits, -1))
        linear = self.direct(named_facts) + (own_weights * facts[:, :, None]).sum(-1)
        linear = linear + self.class_bias(classes.gather(1, parties[1]))

        nodes = 0.3 * self.narrow(tokens) + self.describe(torch.cat([groups, certainty], -1))
        standard = ((geometry - self.geometry_mean) / self.geometry_spread).clamp(-3, 3)
        # The most prominent person stands for the scene: the backbone's 2,048 means need more data.
        logits, pair_tokens = self.upt(
            nodes, box_padding, standard, nodes[:, 0], pairs, pair_padding, self.lift(named_facts)
        )
        return linear + logits, linear, pair_tokens


class CropUpt(nn.Module):
    def __init__(self, classes: int, groups: int, actions: int, channels: int) -> None:
        super().__init__()
        self.bank = ActionBank(actions, groups, channels)
        self.judge = PairJudge(classes, groups)

    def forward(self, *graph: Tensor) -> tuple[Tensor, ...]:
        """From a CropGraph to the fields of Scores, with `people` for every node."""
        *rest, classes, certainty, crops = graph
        actions = self.bank(crops, classes == PERSON_CLASS)
        whole, linear, pair_tokens = self.judge(*rest, classes, certainty, actions)
        interacts, telic, accurate = ((whole + linear) / 2).sigmoid().split(1, -1)
        roles = interacts * torch.cat([1 - telic, telic], -1)
        return roles, accurate, pair_tokens, actions[..., 1:3]


def _evidence(actions: Tensor, group: Tensor) -> Tensor:
    """What one crop says of the pair's group: log odds and log mass, or zeros with no crop."""
    roles = (actions.unflatten(-1, (2, -1, 3)) * group[:, :, None, :, None]).sum(-2) + FLOOR
    neither, gibsonian, telic = roles.unbind(-1)
    handled = gibsonian + telic
    odds = torch.cat([telic / gibsonian, handled / neither, handled * 20], -1).log().clamp(-7, 7)
    has_crop = (actions.sum(-1, keepdim=True) > 0).to(odds.dtype)
    return torch.cat([odds / 2 * has_crop, has_crop], -1)
