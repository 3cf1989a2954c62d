"""The time and the memory that the world takes."""

import resource
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import mean, median

import numpy as np

from affordance_ros.benchmark.tables import table_scene, table_views
from affordance_ros.evaluation.world.playing import play, roughly, with_noise
from affordance_ros.files.source import forth_and_back
from affordance_ros.geometry.rigid import pose_from_rpy
from affordance_ros.pipeline import Pipeline
from affordance_ros.simulation.render import look_at, render
from affordance_ros.types.frame import Frame

FRAMES = 60
TABLE_SPACING_M = 2.0
SPANS = 6


def steady_frames(pipeline: Pipeline) -> Iterator[tuple[str, str]]:
    """An arm on an object makes every frame go through all of the geometry."""
    rng = np.random.default_rng(0)
    for count in (5, 50):
        moving, with_arm = (
            [replace(view.frame, fixed_from_camera=view.world_from_camera) for view in views]
            for views in (table_views(table_scene(count, arms)) for arms in (0, 1))
        )
        still = [with_noise(moving[0], rng) for _ in moving]
        for title, frames in ("still", still), ("moving", moving), ("moving, arm", with_arm):
            results = play(pipeline, islice(forth_and_back(frames), FRAMES), 30)
            between = [own.timing_ms["total"] for own in results if "people" not in own.timing_ms]
            yield (
                f"Between key frames, {count} objects, {title}",
                f"median {median(between):.1f} ms, mean {mean(between):.1f} ms",
            )


def long_drive(pipeline: Pipeline, minutes: float) -> Iterator[tuple[str, str]]:
    """A frame every two seconds, and another table, 2 m further on, after every three."""
    scene, rng = table_scene(5), np.random.default_rng(0)
    views = [render(scene, look_at((0.56, y, 0.44)), noise_seed=0) for y in (-0.2, 0, 0.2)]

    def frame(index: int) -> Frame:
        table, view = index // len(views), views[index % len(views)]
        further = pose_from_rpy((0, TABLE_SPACING_M * table, 0), (0, 0, 0))
        return replace(view.frame, fixed_from_camera=roughly(further @ view.world_from_camera, rng))

    per_span = max(round(30 * minutes / SPANS), 1)
    results = play(pipeline, map(frame, range(per_span * SPANS)), 0.5)
    for span in range(1, SPANS + 1):
        spent = [
            (own.timing_ms["world"] + own.timing_ms["grasp"], len(own.remembered))
            for own in islice(results, per_span)
        ]
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        yield (
            f"Driving on, to minute {minutes * span / SPANS:g}",
            f"world and grasp {median(ms for ms, _ in spent):.1f} ms, {spent[-1][1]} remembered, "
            f"peak {peak_mb:.0f} MB",
        )
