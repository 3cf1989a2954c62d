"""Fitting the action bank: caption embeddings, moved only as far as the photographs demand."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from affordance_ros.interact.actions import Actions, in_hand
from affordance_ros.interact.crop_upt import ActionBank
from affordance_ros.interact.graph import FIRST_CLASSES, UNNAMED
from affordance_ros.training.interact.photos import NEITHER
from affordance_ros.types.basic import Array

ANYTHING = 0  # the group of all that is in a hand
CAPTION_SCALE = 100.0
WEIGHT_PENALTY = 3.0
BIAS_PENALTY = 0.5
STEPS = 40


class ActionTable:
    """actions.yaml as arrays."""

    def __init__(self, actions: Actions) -> None:
        groups = (actions.other, *actions.groups)
        roles = [(group.neither, group.gibsonian, group.telic) for group in groups]
        self.captions = list(
            dict.fromkeys([*actions.idle, *(c for r in roles for s in r for c in s)])
        )
        self.classes = [*FIRST_CLASSES, *(name for group in groups for name in group.objects)]
        own = np.array([[np.isin(self.captions, captions) for captions in r] for r in roles])
        anything = own[[group.in_hand or group is actions.other for group in groups]].max(0)
        anything[NEITHER] = ~anything[1:].any(0)
        self.members: Array = np.concatenate([anything[None], own])
        """(groups, roles, captions) bool."""
        self.idle: Array = np.isin(self.captions, actions.idle)
        self.in_hand = [in_hand(name) for name in self.classes]
        self._groups = {name: 1 + i for i, group in enumerate(groups) for name in group.objects}
        self._groups[FIRST_CLASSES[UNNAMED]] = ANYTHING

    def group(self, label: str | None) -> int:
        return ANYTHING if label is None else self._groups.get(label, 1)

    def actions(self, labels: tuple[str | None, ...]) -> Array:
        """(roles, captions) bool, for an object that is one of `labels`."""
        return self.members[[self.group(label) for label in labels]].max(0)


@dataclass(frozen=True, eq=False)
class CropExample:
    vector: Array
    is_person: bool
    right: Array
    """(captions,) bool: the crop shows one of these actions."""
    rivals: Array
    """(captions,) bool: `right`, and the actions that are most easily confused with it."""
    weight: float


def caption_bank(table: ActionTable, captions: Array) -> ActionBank:
    """The bank before it has seen a photograph."""
    bank = ActionBank(len(captions), len(table.members), captions.shape[1])
    bank.captions.copy_(CAPTION_SCALE * torch.tensor(captions))
    bank.weight.copy_(0.7 * bank.captions)  # softer, since training starts from it
    bank.members.copy_(torch.tensor(table.members).flatten(0, 1).T)
    return bank


def fit_bank(table: ActionTable, captions: Array, examples: list[CropExample]) -> ActionBank:
    vectors, is_person, right, rivals, weights = (
        torch.tensor(np.array([getattr(example, name) for example in examples]))
        for name in ("vector", "is_person", "right", "rivals", "weight")
    )
    bank = caption_bank(table, captions)
    # The crops' mean is far from zero, which would tie the weights to the biases and slow the fit.
    mean = vectors.mean(0)
    centred, start = 10 * (vectors - mean), vectors @ bank.weight.T
    shift = torch.zeros_like(bank.weight, requires_grad=True)
    bias = torch.zeros_like(bank.bias, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [shift, bias], max_iter=STEPS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        chances = (start + centred @ shift.T + bias[is_person.long()]).softmax(1) + 1e-12
        among_all = (chances * right).sum(1).log()
        among_rivals = among_all - (chances * rivals).sum(1).log()
        value = -(weights.float() * (among_all + among_rivals)).sum()
        value += WEIGHT_PENALTY * shift.square().sum() + BIAS_PENALTY * bias.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    bank.weight.add_(10 * shift.detach())
    bank.bias.add_((bias - 10 * shift @ mean).detach())
    return bank
