"""The released checkpoint's path through our code, against the original network's outputs."""

import json
from pathlib import Path

import numpy as np
import torch

from affordance_ros.evaluation.reference_weights import regenerate, report_differences
from affordance_ros.interact.heads import PaperHead
from affordance_ros.runtime import Runtime
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.types.detection import PERSON, Detection, Detections


def report_reference(folder: Path) -> None:
    expected = np.load(folder / "affordance_upt.npz")
    rows = zip(*(expected[key].tolist() for key in ("labels", "scores", "boxes_xyxy")), strict=True)
    items = tuple(Detection(PERSON if n == 1 else str(n), p, tuple(box)) for n, p, box in rows)
    detections = Detections(items, expected["tokens"], expected["global_feature"])
    height, width = expected["image_height_width"].tolist()
    state = regenerate(json.loads((folder / "affordance_upt_layout.json").read_bytes()))
    # A lasting file, or each run would leave another converted network in the cache.
    saved = cached_folder(
        "upt-reference", lambda path: torch.save({"model_state_dict": state}, path / "upt.pt")
    )
    pairs, scores = PaperHead(Runtime(), saved / "upt.pt").own_pairs((width, height), detections)
    last = "interaction_head.box_pair_predictor."
    logits = scores.tokens @ state[last + "weight"].numpy().T + state[last + "bias"].numpy()
    indices = np.array([(pair.person_index, pair.object_index) for pair in pairs.items])
    ours = {"pairs": indices, "logits": logits, "pair_scores": scores.pairs}
    report_differences("AffordanceUPT", ours, expected)
