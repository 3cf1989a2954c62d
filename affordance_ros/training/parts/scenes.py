"""Real RGB-D of things without parts, so that a sensor's faults are not taken for handles."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from affordance_ros.parts.inputs import HINTS
from affordance_ros.pipeline import Pipeline
from affordance_ros.training.datasets import read_osd
from affordance_ros.training.parts.example import Example

UNLIKELY = 0.1


def plain_examples(data: Path) -> Iterator[Example]:
    """Of OSD's `learn` scenes, as we segment them: what is named as closed and without a handle."""
    pipeline = Pipeline()
    for number, (_, frame, _) in enumerate(read_osd(data, "learn")):
        pipeline.reset()
        result = pipeline.process(frame)
        for item in result.objects:
            if max(map(item.identity.trait, HINTS)) < UNLIKELY:
                parts = np.asarray(result.mask == item.mask_value, np.int8) - np.int8(1)
                yield Example(f"scene {number}", frame, parts, item.segment.support, ())
