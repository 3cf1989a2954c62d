"""Training learns to merge, judged on heaps that it has not seen."""

import numpy as np
from safetensors.numpy import save_file

from affordance_ros.config import Config
from affordance_ros.evaluation.segment.osd import overlap_scores, plane_and_dbscan
from affordance_ros.segment import Segmenter
from affordance_ros.simulation import shapes
from affordance_ros.training.segment import command as training
from affordance_ros.training.segment.scenes import random_view, spoil


def test_a_short_training_and_the_shipped_one_beat_plane_and_dbscan(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 64)
    rng = np.random.default_rng(0)
    views = [random_view(seed, [shapes.mug()]) for seed in range(9000, 9020)]
    examples = [
        training.make_example(spoil(frame, labels, rng), labels) for frame, labels in views[:14] * 2
    ]
    save_file(training.train_both(examples, 20), tmp_path / "weights.safetensors")

    unseen = [(spoil(frame, labels, rng), labels) for frame, labels in views[14:]]
    baseline = np.mean([overlap_scores(plane_and_dbscan(f), truth)[2] for f, truth in unseen])
    for segmenter in (Segmenter(tmp_path / "weights.safetensors"), Segmenter()):
        scores = [overlap_scores(segmenter(f, (), Config()).labels, t)[2] for f, t in unseen]
        assert np.mean(scores) > max(baseline + 0.1, 0.75)
