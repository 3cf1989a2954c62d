"""Our PoseContrast against the original network's outputs."""

import json
import tempfile
from pathlib import Path

import numpy as np
import torch

from affordance_ros.evaluation.reference_weights import regenerate, report_differences
from affordance_ros.orient.posecontrast import load_released
from affordance_ros.orient.viewpoint import best_angles


@torch.no_grad()
def report_reference(data: Path) -> None:
    """The weights go through a file laid out like the released checkpoint."""
    folder = data / "reference"
    checkpoint: dict[str, dict[str, torch.Tensor]] = {"net_feat": {}, "net_vp": {}}
    layout = json.loads((folder / "posecontrast_layout.json").read_bytes())
    for key, tensor in regenerate(layout).items():
        part, name = key.split(".", 1)
        checkpoint[part][name] = tensor
    with tempfile.TemporaryDirectory() as scratch:
        torch.save({"epoch": 0, **checkpoint}, Path(scratch) / "ckpt.pth")
        network = load_released(Path(scratch) / "ckpt.pth")
    pixels = np.random.RandomState(1).standard_normal((2, 3, 224, 224)).astype(np.float32)
    pixels[1] *= 3
    features = network.net_feat(torch.tensor(pixels))
    outputs = [output.numpy() for output in network.net_vp(features)]
    ours = {"features": features.numpy(), "angles": best_angles(outputs[:3], outputs[3:])}
    ours |= zip((name.removeprefix("fc_") for name in network.net_vp.outputs), outputs, strict=True)
    report_differences("PoseContrast", ours, np.load(folder / "posecontrast.npz"))
