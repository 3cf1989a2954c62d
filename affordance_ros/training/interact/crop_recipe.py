"""Training the shipped head: first the action bank, then the judge on the bank's answers."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from affordance_ros.interact.crop_upt import ActionBank, CropUpt, PairJudge
from affordance_ros.interact.graph import PERSON_CLASS, UNNAMED, CropGraph, crop_graph
from affordance_ros.training.interact.bank import ActionTable, caption_bank, fit_bank
from affordance_ros.training.interact.batches import Batch, Example, optimise
from affordance_ros.training.interact.photos import NEITHER, TELIC
from affordance_ros.training.interact.scenes import Scene
from affordance_ros.training.interact.targets import crop_examples, pair_targets
from affordance_ros.types.basic import Array

FOLDS = 4
EPOCHS = 12
LEARNING_RATE = 3e-3
LINEAR_RATE = 4e-2
WEIGHT_DECAY = 0.8
UNNAMED_SHARE = 0.15  # depth finds objects that DETR cannot name
UNBOXED_WEIGHT = 0.2  # of sets that mark only the person
GROUP_PENALTY = 3.0
CLASS_PENALTY = 0.1
BALANCE = 0.3  # 1 would give holding and using the same weight in every group
JUDGE_INPUTS = (*CropGraph._fields[:-1], "actions")


def train_crop_head(
    scenes: list[Scene], table: ActionTable, captions: Array, epochs: int
) -> CropUpt:
    bank, examples = bank_and_examples(scenes, table, captions)
    head = CropUpt(len(table.classes), len(table.members), *captions.shape)
    head.bank = bank
    head.judge = fit_judge([e for e in examples if e["weights"].any()], table, epochs)
    return head.eval()


def bank_and_examples(
    scenes: list[Scene], table: ActionTable, captions: Array
) -> tuple[ActionBank, list[Example]]:
    """Each example holds the answers of a bank that never saw its photograph, or else the judge
    would learn to trust the bank too much."""
    untrained = caption_bank(table, captions)
    targets = [pair_targets(s, table, _ask(untrained, s.crops, False)) for s in scenes]
    crops = [crop_examples(s, table, *t[:2]) for s, t in zip(scenes, targets, strict=True)]
    number = {path: n for n, path in enumerate(dict.fromkeys(s.photo.path for s in scenes))}
    folds = [number[scene.photo.path] % FOLDS for scene in scenes]
    banks = [
        fit_bank(
            table,
            captions,
            [crop for own, fold in zip(crops, folds, strict=True) if fold != out for crop in own],
        )
        for out in (*range(FOLDS), None)
    ]
    examples = []
    for scene, fold, (roles, weights, accurate) in zip(scenes, folds, targets, strict=True):
        graph = crop_graph(
            scene.photo.size, scene.detections, scene.pairs, scene.crops, table.classes
        )
        example = graph._asdict()
        example["actions"] = _ask(banks[fold], example.pop("crops"), graph.classes == PERSON_CLASS)
        trust = 1.0 if scene.photo.has_object_boxes else UNBOXED_WEIGHT
        example["roles"], example["weights"] = roles, (trust * weights).astype(np.float32)
        example["accurate"] = accurate.astype(np.float32)
        # With true boxes every pair interacts, so those teach only Gibsonian against telic.
        example["detected"] = np.full(len(roles), scene.segmentation is not None)
        examples.append(example)
    return banks[-1], examples


def fit_judge(examples: list[Example], table: ActionTable, epochs: int) -> PairJudge:
    torch.manual_seed(0)
    groups = np.array([table.group(name) for name in table.classes])
    judge = PairJudge(len(groups), len(table.members))
    judge.group_of_class[range(len(groups)), groups] = 1
    geometry = torch.cat([torch.from_numpy(e["geometry"]).flatten(0, 1) for e in examples[:5000]])
    judge.geometry_mean.copy_(geometry.mean(0))
    judge.geometry_spread.copy_((geometry - geometry.mean(0)).abs().mean(0) * 1.25 + 1e-3)
    rarity = _rarity(examples, groups)
    can_lose_name = torch.tensor(table.in_hand)

    def loss(batch: Batch) -> Tensor:
        roles, weights, classes = batch["roles"], batch["weights"], batch["classes"]
        role_weights = weights * rarity[classes.gather(1, batch["pairs"][..., 1]), roles]
        unnamed = can_lose_name[classes] & (torch.rand(classes.shape) < UNNAMED_SHARE)
        batch["classes"] = classes.masked_fill(unnamed, UNNAMED)
        batch["tokens"] = batch["tokens"] * ~unnamed[..., None]
        batch["certainty"] = batch["certainty"] * ~unnamed[..., None]
        accurate, acting = batch["accurate"], roles != NEITHER
        truths = torch.stack([acting, roles == TELIC, accurate == 1], -1).float()
        trust = torch.stack(
            [weights * batch["detected"], role_weights, acting * (accurate >= 0)], -1
        )
        whole, linear, _ = judge(*(batch[name] for name in JUDGE_INPUTS))
        # The linear paths must also do well alone, so that they do not lean on the transformer.
        fit = sum(cross_entropy(x, truths, trust, reduction="sum") for x in (whole, linear)) / 2
        penalty = GROUP_PENALTY * judge.by_group.weight.square().sum()
        penalty = penalty + CLASS_PENALTY * judge.class_bias.weight.square().sum()
        return fit / len(roles) + penalty / len(examples)

    linear = [
        p for part in (judge.direct, judge.by_group, judge.class_bias) for p in part.parameters()
    ]
    deep = [p for p in judge.parameters() if not any(p is other for other in linear)]
    optimiser = torch.optim.AdamW(deep, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    optimiser.add_param_group({"params": linear, "lr": LINEAR_RATE, "weight_decay": 0.0})
    optimise(judge, optimiser, examples, loss, epochs=epochs, batch_size=64, clip=5.0)
    return judge


def _rarity(examples: list[Example], groups: Array) -> Tensor:
    """(classes, roles): more weight for the rarer of holding and using; none for neither."""
    counts = np.full((groups.max() + 1, 2), 20.0)
    for example in examples:
        acting = example["roles"] != NEITHER
        classes = example["classes"][example["pairs"][acting, 1]]
        np.add.at(counts, (groups[classes], example["roles"][acting] - 1), 1)
    weights = (counts.mean(1, keepdims=True) / counts) ** BALANCE
    return torch.tensor(np.pad(weights, ((0, 0), (1, 0)))[groups], dtype=torch.float32)


@torch.no_grad()
def _ask(bank: ActionBank, crops: Array, is_person: Array | bool) -> Array:
    return bank(torch.from_numpy(crops), torch.tensor(is_person)).numpy()
