"""Whether each known object's place shows it, shows something else, or is empty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Segmentation
from affordance_ros.world.shape import SAMPLES, Shape
from affordance_ros.world.small_frame import SEEN_THROUGH, THERE, SmallFrame, look_for

LEAST_SAMPLES = 4
EMPTY_SHARE = 0.2
OTHER_COLOR = 0.3
"""The mean difference of colours, as a share of their brightness."""
OTHER_TINT = 0.13
"""The difference of the mean colours, which a small misalignment hardly changes."""
DARK_LEVEL = 40
MAX_EXPOSURE_CHANGE = 1.6


@dataclass(frozen=True, eq=False)
class Presence:
    """A row for each shape."""

    there: Array
    """The share of its surface at which depth finds a surface."""
    empty: Array
    """The camera sees through its place."""
    alike: Array
    """Where there is a surface, it has the remembered colours."""
    overlap: Array
    """(shapes, segments): the share of its surface that is there and in each segment."""


def find_presence(
    shapes: Sequence[Shape], image: SmallFrame, camera_from_map: Array, found: Segmentation
) -> Presence:
    assert found.labels is not None
    labels, count = image.cells_of(found.labels), len(found.segments)
    points, colors = (np.concatenate([shape.samples[n] for shape in shapes]) for n in (0, 1))
    verdicts, cells = look_for(image, camera_from_map, points)
    # An estimated depth sees through nothing. There, the outline and the colours decide.
    estimated = np.array([False, *(segment.estimated for segment in found.segments)])
    verdicts[(verdicts == SEEN_THROUGH) & estimated[labels.take(cells)]] = THERE
    (shown,) = (verdicts == THERE).nonzero()
    owner, cells = shown // SAMPLES, cells[shown]

    def total(values: Array | None = None) -> Array:
        return np.bincount(owner, values, len(shapes))

    there, through = total(), (verdicts == SEEN_THROUGH).reshape(-1, SAMPLES).sum(1)
    then, now = colors[shown] + float(DARK_LEVEL), image.color.reshape(-1, 3)[cells]
    now = now + float(DARK_LEVEL)
    brightness = total(then.sum(1)) + 1
    gain = brightness / (total(now.sum(1)) + 1)
    gain = gain.clip(1 / MAX_EXPOSURE_CHANGE, MAX_EXPOSURE_CHANGE)
    differences = now * gain[owner, None] - then
    change = total(np.abs(differences).sum(1)) / brightness
    tint = np.abs([total(channel) for channel in differences.T]).sum(0) / brightness
    pairs = np.bincount(owner * (count + 1) + labels.take(cells), None, len(shapes) * (count + 1))
    return Presence(
        there / SAMPLES,
        (through > EMPTY_SHARE * SAMPLES) | (through > 2 * (there + LEAST_SAMPLES)),
        (change < OTHER_COLOR) & (tint < OTHER_TINT) & (there >= LEAST_SAMPLES),
        pairs.reshape(len(shapes), -1)[:, 1:] / SAMPLES,
    )
