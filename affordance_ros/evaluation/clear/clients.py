"""What the robot asks of perception: through `Picker`, or as a program without it has to."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from affordance_ros.evaluation.clear.paths import Paths
from affordance_ros.geometry.reframe import transform_box, transform_grasps
from affordance_ros.geometry.rigid import invert, pose_matrix
from affordance_ros.pipeline import Pipeline
from affordance_ros.pipeline.picking import Picker
from affordance_ros.reach import Arm
from affordance_ros.reach.cartesian import (
    ARM_STEP_M,
    LIFT_M,
    points_in_reach,
    shifted,
    symmetric_turns,
)
from affordance_ros.reach.cloud import in_blocks
from affordance_ros.reach.follower import Follower
from affordance_ros.reach.hulls import box_hull, depth_in, touched
from affordance_ros.reach.search import SURE_SCORE
from affordance_ros.simulation.scene import pose as simulation_pose
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest, OrientedBox
from affordance_ros.types.place import Placement, PlaceRequest
from affordance_ros.types.reach import (
    ArmState,
    Load,
    Motion,
    Pick,
    PickOption,
    PickRequest,
    Progress,
)

DESCENT_M = 0.2
UP = np.array([0, 0, 1.0])
MAX_DOUBTS = 4
"""Other views are tried before a weak grasp is taken, and each lowers the demand."""
SURE_IF_OPEN = 0.8
PICK_POSES = ("pre_grasp", "pose", "lift", "retreat")
PLACE_POSES = ("pre_place", "above", "pose", "retreat")
TRAY_SLOTS = ((0.25, 0.28), (0.25, -0.28), (-0.25, 0.28), (-0.25, -0.28), (0, 0))
"""In shares of its sides."""


class Client(Protocol):
    """Boxes and poses are in the frame of the arm's base."""

    watches: bool
    """Whether it wants frames of the approach and of the tray."""

    def see(self, frame: Frame, joints: Mapping[str, float], load: Load | None) -> None: ...

    def pick(self, workspace: OrientedBox) -> Sequence[PickOption]: ...

    def follow(self, index: int) -> None:
        """One of the last pick's options."""

    def progress(self) -> Progress:
        """Of that option, in the last frame."""

    def place(self, load: Load, region: OrientedBox) -> Sequence[Placement]: ...


class PickerClient:
    watches = True

    def __init__(self, pipeline: Pipeline, arm: Arm) -> None:
        self._arm, self._picker = arm, Picker(pipeline, arm)
        self._picker.warm_up()
        self._unplaced: set[int] = set()
        self._doubts, self._hemmed_in, self._placeable = 0, False, False
        self.request_ms: list[float] = []
        self.said = ""
        """The last reply's message."""

    def see(self, frame: Frame, joints: Mapping[str, float], load: Load | None) -> None:
        assert frame.fixed_from_camera is not None
        self._state = ArmState(joints, frame.fixed_from_camera, load)
        frame = self._arm.filtered(frame, self._state)
        self._seen = frame, self._picker.pipeline.process(frame)

    def pick(self, workspace: OrientedBox) -> Sequence[PickOption]:
        # What found no place waits until the rest has gone.
        others = [item.id for item in self._seen[1].objects if item.id not in self._unplaced]
        request = PickRequest(
            (*others,) if self._unplaced else (), None, self._in_camera(workspace)
        )
        started = time.thread_time()
        pick = self._picker.pick(*self._seen, request, self._state)
        self.request_ms += [1000 * (time.thread_time() - started)] * bool(pick.object_id)
        if self._unplaced and not pick.options:
            self._unplaced = set()
            return self.pick(workspace)
        pick = self._from_above_first(pick)
        if self._hemmed_in and pick.object_id:  # Another object may be easier, and make room.
            rest = [own for own in request.object_ids or others if own != pick.object_id]
            other = self._picker.pick(
                *self._seen, replace(request, object_ids=(*rest,)), self._state
            )
            pick = self._from_above_first(other) if other.options else pick
        self._picked, self.said = (self._seen, pick, self._state), pick.message
        for best in pick.options[:1]:
            sure = SURE_IF_OPEN if best.load.spills else SURE_SCORE
            if best.grasp.score < sure * (1 - self._doubts / MAX_DOUBTS):
                self._doubts, self.said = self._doubts + 1, f"{pick.message}, but weak"
                return []
        self._placeable = False
        self._doubts *= not pick.options
        return [self._in_base(option) for option in pick.options]

    def follow(self, index: int) -> None:
        seen, pick, state = self._picked
        self._follower: Follower = self._picker.follow(*seen, pick, index, state)

    def progress(self) -> Progress:
        progress = self._follower.update(*self._seen, self._state)
        return replace(progress, option=progress.option and self._in_base(progress.option))

    def place(self, load: Load, region: OrientedBox) -> Sequence[Placement]:
        request = PlaceRequest(load, region=self._in_camera(region), count=3)
        state = self._state
        for option in self._picked[1].options:
            if option.load is load and option.motion and not state.load:
                lifted = zip(option.motion.joint_names, option.motion.retreat[-1], strict=True)
                state = replace(state, joints=dict(lifted))
        found = self._picker.place(*self._seen, request, state)
        self._placeable |= bool(found.items)
        (self._unplaced.discard if self._placeable else self._unplaced.add)(load.object_id)
        self.said, base = found.message, self._state.base_from_camera
        return [
            replace(own, box=transform_box(own.box, base), **_moved(own, base, PLACE_POSES))
            for own in found.items
        ]

    def _from_above_first(self, pick: Pick) -> Pick:
        """As a motion planner would, prefer options to which the arm can come down freely."""
        arm, paths, state = self._arm, Paths(self._arm), self._state
        known = in_blocks(points_in_reach(*self._seen, arm, state, 0))

        def is_blocked(option: PickOption) -> bool:
            assert option.motion
            way = paths.line(option.motion.approach[0], DESCENT_M * UP)
            rows = np.array([arm.with_driven(arm.positions(state.joints), row) for row in way])
            poses = arm.poses(rows, invert(state.base_from_camera))
            return len(way) <= DESCENT_M / ARM_STEP_M or bool(
                len(touched(arm.hulls, poses, known, 1))
            )

        blocked = [*map(is_blocked, pick.options)]
        self._hemmed_in = bool(blocked) and all(blocked)
        return replace(
            pick, options=(*(pick.options[n] for n in np.argsort(blocked, kind="stable")),)
        )

    def _in_camera(self, box: OrientedBox) -> OrientedBox:
        return transform_box(box, invert(self._state.base_from_camera))

    def _in_base(self, own: PickOption) -> PickOption:
        return replace(own, **_moved(own, self._state.base_from_camera, PICK_POSES))


def _moved(own: object, pose: Array, names: Sequence[str]) -> dict[str, Any]:
    return {name: pose @ getattr(own, name) for name in names}


class PlainClient:
    """The baseline: the best grasp of the stream, with no order and no reach. It passes over a
    grasp that its own kinematics cannot solve, and sets objects down at five fixed places."""

    watches = False

    def __init__(self, pipeline: Pipeline, arm: Arm) -> None:
        self._pipeline, self._arm, self._paths = pipeline, arm, Paths(arm)
        self._hand, self._placed = pipeline.check(GraspRequest(arm.hand)), 0
        self.said = "no grasp"

    def see(self, frame: Frame, joints: Mapping[str, float], load: Load | None) -> None:
        assert frame.fixed_from_camera is not None
        self._joints, self._base = joints, frame.fixed_from_camera
        self._result = self._pipeline.process(
            self._arm.filtered(frame, ArmState(joints, self._base))
        )

    def pick(self, workspace: OrientedBox) -> Sequence[PickOption]:
        offers = [
            (grasp, item.id, grasps.bounds)
            for item in self._result.objects
            for grasps in [transform_grasps(item.grasps, self._base)]
            for grasp in grasps.items
            if depth_in(box_hull(workspace), np.array([grasp.position]))[0] > 0
        ]
        for grasp, object_id, box in sorted(offers, key=lambda offer: -offer[0].score):
            assert box
            poses = pose_matrix(grasp.position, grasp.orientation_xyzw) @ symmetric_turns(
                self._hand
            )
            if found := self._moves(poses, -self._hand.approach_m * poses[0, :3, 2], LIFT_M * UP):
                (before, pose, after), motion = found
                load = Load(object_id, transform_box(box, invert(pose)), grasp.opening_m)
                self._taken = pose, np.array(box.center)
                return [PickOption(grasp, before, pose, after, after, load, motion)]
        return []

    def follow(self, index: int) -> None:
        pass

    def progress(self) -> Progress:
        return Progress("go")

    def place(self, load: Load, region: OrientedBox) -> Sequence[Placement]:
        (taken, center), slot = self._taken, TRAY_SLOTS[self._placed % len(TRAY_SLOTS)]
        goal = *(np.multiply(slot, region.size_m[:2]) + region.center[:2]), center[2] + 0.003
        self._placed += 1
        for yaw_deg in (60, 0, 120, -60, 180, -120):
            moved = simulation_pose(goal, yaw_deg) @ simulation_pose(-center) @ taken
            if found := self._moves(
                moved[None], LIFT_M * UP, -self._hand.approach_m * moved[:3, 2]
            ):
                (before, pose, after), motion = found
                box = transform_box(load.box, pose)
                return [Placement(before, before, pose, after, box, 1.0, motion)]
        return []

    def _moves(self, poses: Array, before: Array, after: Array) -> tuple[Array, Motion] | None:
        for pose in poses:
            if there := self._arm.solve(pose, self._joints):
                start = np.array([*there.values()])
                way_in, way_out = (self._paths.line(start, own) for own in (before, after))
                if min(len(way_in), len(way_out)) > 4:
                    motion = Motion(self._arm.joint_names, way_in[::-1], way_out)
                    return shifted(pose, np.array([before, 0 * UP, after])), motion
        return None
