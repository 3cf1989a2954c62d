"""PoseContrast's losses. A NaN angle has no label and adds nothing."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from affordance_ros.orient.viewpoint import BIN_DEG

TEMPERATURE = 0.5
OFFSET_SCALE = 5.0


def viewpoint_loss(outputs: Sequence[Tensor], angles_deg: Tensor) -> Tensor:
    """Cross-entropy over each angle's bins, and Huber on the true bin's offset."""
    total = angles_deg.new_zeros(())
    for logits, offsets, angle in zip(outputs[:3], outputs[3:6], angles_deg.T, strict=True):
        known = angle.isfinite()
        place = angle[known] / BIN_DEG
        bins = place.long().clamp(max=logits.shape[1] - 1)
        error = offsets[known].gather(1, bins[:, None])[:, 0] - (place - bins)
        total = total + functional.cross_entropy(logits[known], bins, reduction="sum")
        huber = functional.huber_loss(OFFSET_SCALE * error, torch.zeros_like(error), "sum")
        total = total + huber / 3
    return total / len(angles_deg)


def pose_distances(front: Tensor, up: Tensor) -> Tensor:
    """(n, n) rotation between views, from 0 to 1 for half a turn, by the axes that both have."""
    left = torch.linalg.cross(up, front)
    fronts, ups = front @ front.T, up @ up.T
    cosine = (fronts + ups + left @ left.T - 1) / 2
    for lone_axis in (ups, fronts):
        cosine = torch.where(cosine.isnan(), lone_axis, cosine)
    return cosine.nan_to_num(1).clamp(-1, 1).acos() / torch.pi


def pose_contrastive_loss(features: Tensor, other_features: Tensor, distances: Tensor) -> Tensor:
    """Pull two versions of a view together; push other views away by how far they are turned."""
    a, b = functional.normalize(features), functional.normalize(other_features)
    positive = ((a * b).sum(1) / TEMPERATURE).exp()
    negative = ((a @ a.T / TEMPERATURE).exp() * distances).sum(1)
    return -(positive / (positive + negative)).log().mean()
