"""How still the best grasp holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np

from affordance_ros.evaluation.jitter import Jump, grasp_jump, jitter
from affordance_ros.evaluation.world.playing import play, read_recorded, with_noise
from affordance_ros.geometry.rigid import pose_matrix
from affordance_ros.pipeline import Pipeline
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.result import Result
from affordance_ros.world.odometry import orthonormalised

KITCHEN_HZ = 15
STILL_RUNS = ((30, 30, False), (1, 6, False), (1, 4, True))
"""The rate, the number of frames, and whether a lamp blinks in a corner. If it does, no frame is
the same as the last, and each is segmented anew."""


def steadiness(
    pipeline: Pipeline, data: Path, stills: Sequence[Frame]
) -> Iterator[tuple[str, str]]:
    rng = np.random.default_rng(0)
    for rate_hz, count, blinks in STILL_RUNS:
        steps = []
        for still in stills:
            frames = (_lit(with_noise(still, rng), blinks and n % 2 == 1) for n in range(count))
            steps += _steps(play(pipeline, frames, rate_hz), repeat(np.eye(4)))
        title = "segmented anew" if blinks else f"{rate_hz} Hz"
        yield f"Best grasp on noisy still frames, {title}", _summary(steps)
    kitchen = read_recorded(data, "seq_kitchen")
    poses = [frame.fixed_from_camera for frame in kitchen if frame.fixed_from_camera is not None]
    bare = [replace(frame, fixed_from_camera=None) for frame in kitchen]
    for title, own in (("with poses", kitchen), ("without", bare)):
        steps = _steps(play(pipeline, own, KITCHEN_HZ), poses)
        yield f"Best grasp in seq_kitchen, {title}", _summary(steps)


def _lit(frame: Frame, on: bool) -> Frame:
    if on:
        frame.color[:16, :16] ^= 128
    return frame


def _steps(results: Iterable[Result], poses: Iterable[Array]) -> list[Jump | None]:
    """One for each best grasp that has a next frame; None if its id has no grasp there."""
    frames = [dict(_best_grasps(*pair)) for pair in zip(results, poses, strict=False)]
    return [
        grasp_jump(pose, after[own]) if own in after else None
        for before, after in pairwise(frames)
        for own, pose in before.items()
    ]


def _best_grasps(result: Result, fixed_from_camera: Array) -> Iterator[tuple[int, Array]]:
    for item in result.objects:
        for grasp in item.grasps.items[:1]:
            pose = fixed_from_camera @ pose_matrix(grasp.position, grasp.orientation_xyzw)
            yield item.id, orthonormalised(pose)


def _summary(steps: Sequence[Jump | None]) -> str:
    if not (jumps := [step for step in steps if step]):
        return "no grasps"
    found = jitter(jumps)
    return (
        f"still in {100 * found.still / len(steps):.1f} % of {len(steps)} steps, lost in "
        f"{len(steps) - found.steps}; 90th percentile {found.p90_mm:.1f} mm, "
        f"{found.p90_deg:.1f} degrees"
    )
