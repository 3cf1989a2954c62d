"""One grasp, kept up to date while the arm moves towards it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.spatial import KDTree

from affordance_ros.geometry.reframe import transform_box, transform_grasps, transform_plane
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.view import DepthMap
from affordance_ros.reach import cloud, hulls, object_change
from affordance_ros.reach.arm import Arm, base_pose
from affordance_ros.reach.cloud import Points
from affordance_ros.reach.depth_change import (
    SAME_SURFACE_M,
    PlannedScene,
    depth_behind_m,
    nearest_depth,
    noise_m,
    pixels_of,
)
from affordance_ros.reach.grasp_filter import GraspFilter
from affordance_ros.reach.order import surface_of
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import Grasps
from affordance_ros.types.reach import ArmState, Pick, PickOption, Progress
from affordance_ros.types.result import ObjectResult, Result

TOUCH_M, NEAR_M = 0.04, 0.12
BLIND_NEAR_M = 0.25
"""With part of the object out of view, an arm this near may have its hand on that part."""
WHOLE_SHARE = 0.9
FINGERTIP_POINTS, LEAST_POINTS, LEAST_ARRIVED = 3, 5, 12
MOVED_SHARE, GONE_SHARE = 0.15, 0.6
"""Of the object's surface in view, the share that the camera now sees through."""
PATIENCE_NS = 2 * SECOND_NS
"""How long the object may be out of sight, and how long a wait lasts before it is an abort."""
CALM_NS = 0.3 * SECOND_NS
"""After something came near, one clean frame may be chance."""
REVEALED_M = 0.025
"""What a nearer view shows this close to the object's box, and is no neighbour, is more of it."""
SLACK_M = 0.008
"""The robot is taken to be this much thinner, so that depth noise fails no grasp."""
SAMPLES = 600
MESSAGES = {
    "person": "a person is at it",
    "touched": "something has come near it that was not there",
    "gone": "it is no longer there",
    "moving": "it has moved, and has not come to rest in view",
    "blocked": "its grasp is blocked, and there is no other",
    "state_unknown": "it is in full view, and not known to be free",
    "unseen": "it has been out of sight for too long",
}

Replan: TypeAlias = Callable[[Frame, Result, ArmState | None], Pick]


class Moment(NamedTuple):
    frame: Frame
    result: Result
    state: ArmState | None


@dataclass(frozen=True, eq=False)
class _Planned:
    """All in the frame of the camera as it was then."""

    option: PickOption
    item: ObjectResult
    shape: Array
    scene: PlannedScene
    moment: Moment


class Follower:
    """Made by `Picker.follow`. Give it each frame until the hand closes.

    Seen from a wrist, an object soon fills the view or hides behind the fingers, and may lose its
    id. So the follower goes by depth: the surface must stay where it was, and nothing may join it.
    """

    def __init__(
        self,
        planned_on: Moment,
        option: PickOption,
        hand: Hand,
        arm: Arm | None,
        replan: Replan,
    ) -> None:
        self._hand, self._arm, self._replan = hand, arm, replan
        self._id = option.load.object_id
        self._waiting_ns: int | None = None
        self._unknown_ns: int | None = None
        self._touched_ns: int | None = None
        self._aborted: Progress | None = None
        self._keep(option, *planned_on)

    def update(self, frame: Frame, result: Result, state: ArmState | None = None) -> Progress:
        if self._aborted:
            return self._aborted
        if self._arm:
            state = self._arm.checked(state)
            frame = self._arm.filtered(frame, state) if frame.robot is None else frame
        progress = self._judge(frame, result, state)
        if progress.status != "wait":
            self._waiting_ns = None
        elif self._waiting_ns is None:
            self._waiting_ns = frame.stamp_ns
        elif abs(frame.stamp_ns - self._waiting_ns) >= PATIENCE_NS:
            progress = replace(progress, status="aborted")
        self._aborted = progress if progress.status == "aborted" else None
        return progress

    def _keep(
        self, option: PickOption, frame: Frame, result: Result, state: ArmState | None
    ) -> None:
        (item,) = (item for item in result.objects if item.id == self._id)
        shape = surface_of(item)
        shape = shape[:: len(shape) // SAMPLES + 1]
        scene = PlannedScene(frame, result, item, shape)
        self._planned = _Planned(option, item, shape, scene, Moment(frame, result, state))
        self._shown = np.mean(depth_behind_m(scene.image, shape) > -TOUCH_M)
        self._receives = item.state == "held"
        self._neighbours = [other.id for other in result.objects if other is not item]
        self._seen_ns = frame.stamp_ns

    def _stop(self, reason: str, final: bool = False) -> Progress:
        message = f"object {self._id}: {MESSAGES[reason]}"
        return Progress("aborted" if final else "wait", None, reason, message)

    def _judge(self, frame: Frame, result: Result, state: ArmState | None) -> Progress:
        if frame.depth_m is None or result.segmentation.labels is None:
            return self._stop("unseen")
        planned = self._planned
        now_from_then = camera_motion(planned.moment, Moment(frame, result, state))
        shape, image = transform_points(now_from_then, planned.shape), cloud.image_of(frame, result)
        item = next((item for item in result.objects if item.id == self._id), None)
        center = shape.mean(0)
        known = cloud.known_points(frame, result, center, self._arm.span_m if self._arm else 0.5)
        gaps_m = KDTree(shape).query(
            known.points[: known.measured], distance_upper_bound=BLIND_NEAR_M
        )[0]

        is_person = known.kinds == cloud.PERSON
        people_m = gaps_m[is_person[: known.measured]]
        if not self._receives and _is_object_itself(people_m):
            item, people_m = None, people_m[:0]
            result = replace(result, segmentation=replace(result.segmentation, bodies=None))
            known = cloud.without(known, is_person)
            gaps_m = gaps_m[~is_person[: len(gaps_m)]]
        whole = pixels_of(image, shape)[0].mean() > WHOLE_SHARE
        near_m = NEAR_M if whole else BLIND_NEAR_M

        if stop := self._stop_for_person(item, people_m, near_m):
            return stop
        if not self._receives and _is_behind_person(result, image, shape):
            return self._stop("person")

        behind_m = depth_behind_m(nearest_depth(image), shape)
        shown = behind_m > -TOUCH_M
        through = np.count_nonzero(behind_m > noise_m(shape)) / max(shown.sum(), 4 * LEAST_POINTS)
        if shown.sum() >= LEAST_POINTS or _is_watched(frame, image, shape):
            self._seen_ns = frame.stamp_ns
        elif abs(frame.stamp_ns - self._seen_ns) > PATIENCE_NS:
            return self._stop("unseen")
        if through > MOVED_SHARE and item is None:
            gone = through > GONE_SHARE
            return self._stop("gone" if gone else "moving", final=gone)
        if item is None and whole and self._is_replaced(result, image, shape, now_from_then):
            return self._stop("gone")

        (close,) = (gaps_m < near_m).nonzero()
        then = transform_points(invert(now_from_then), known.points[close])
        arrived = known.owners[close[planned.scene.are_new(then, gaps_m[close])]]
        moved = through > MOVED_SHARE
        if item and whole:
            moved |= self._has_moved(item, now_from_then)
        vouched = item is not None and whole and item.state == "free"
        if item and vouched and object_change.has_same_size(planned.item, item):
            moved |= np.count_nonzero(arrived == self._id) >= LEAST_ARRIVED
            arrived = arrived[arrived != self._id]
        # Unless the pipeline vouches for the whole object, fingertips are enough.
        least = LEAST_ARRIVED if vouched else FINGERTIP_POINTS
        if len(arrived) >= least and through <= MOVED_SHARE and not self._receives:
            self._touched_ns = frame.stamp_ns
        if self._touched_ns is not None and abs(frame.stamp_ns - self._touched_ns) < CALM_NS:
            return self._stop("touched")
        if item and moved:
            anew = self._replanned(frame, result, state, now_from_then)
            return anew or self._stop("blocked" if item.state == "free" else "moving")
        # The robot's own fingers may count as a body. Any other lasting doubt means trouble.
        in_doubt = item and item.state == "unknown" and not item.segment.near_body
        if not (in_doubt and shown.mean() > WHOLE_SHARE * self._shown):
            self._unknown_ns = None
        elif self._unknown_ns is None:
            self._unknown_ns = frame.stamp_ns
        elif abs(frame.stamp_ns - self._unknown_ns) > PATIENCE_NS // 2:
            return self._stop("state_unknown")

        kept = self._rechecked(known, shape, image, now_from_then, state)
        if isinstance(kept, PickOption):
            return Progress("go", kept)
        anew = self._replanned(frame, result, state, now_from_then) if item else None
        return anew or self._stop("person" if "person" in kept else "blocked")

    def _stop_for_person(
        self, item: ObjectResult | None, people_m: Array, near_m: float
    ) -> Progress | None:
        """`people_m` are the distances of people's points from the object."""
        if item and item.state == "in_use":
            return self._stop("person", final=True)
        if self._receives:
            return None
        if (item and item.state == "held") or np.count_nonzero(people_m < TOUCH_M) >= LEAST_POINTS:
            return self._stop("person", final=True)
        near = np.count_nonzero(people_m < near_m) >= LEAST_POINTS
        # Without a person in view, `near_body` may only mean the robot's own fingers.
        near |= bool(len(people_m) and item and item.segment.near_body)
        return self._stop("person") if near else None

    def _has_moved(self, item: ObjectResult, now_from_then: Array) -> bool:
        """In ways that depth hardly shows: by a centimetre, or a knife end for end."""
        then, grip = self._planned.item, self._planned.option.pose[:3, 3]
        turned = object_change.is_on_working_end(item, transform_points(now_from_then, grip))
        turned = turned and not object_change.is_on_working_end(then, grip)
        return turned or object_change.has_shifted(then, item, now_from_then)

    def _is_replaced(
        self, result: Result, image: DepthMap, shape: Array, now_from_then: Array
    ) -> bool:
        """Another object fills its place."""
        assert result.mask is not None
        ids = result.mask[pixels_of(image, shape)[1]]
        return any(
            np.mean(ids == own.mask_value) > GONE_SHARE
            and object_change.is_another(self._planned.item, own, now_from_then)
            for own in result.objects
            if own.id != self._id
        )

    def _rechecked(
        self,
        known: Points,
        shape: Array,
        image: DepthMap,
        now_from_then: Array,
        state: ArmState | None,
    ) -> PickOption | str:
        option, support = self._planned.option, self._planned.scene.support
        (grasp,) = transform_grasps(Grasps((option.grasp,)), now_from_then).items
        load = replace(option.load, box=transform_box(option.load.box, now_from_then @ option.pose))
        # Near by, the segmenter may give the object another id, or several.
        own = hulls.depth_in(hulls.box_hull(load.box), known.points) > -REVEALED_M
        own &= ~np.isin(known.owners, [cloud.SOMEBODY, *self._neighbours])
        known = known._replace(owners=np.where(own, self._id, known.owners))
        known = cloud.without(known, known.kinds == cloud.GUESSED)
        if support:
            plane = transform_plane(support, now_from_then)
            known = cloud.on_support(known, image, plane, shape.mean(0))
        checker = GraspFilter(known, shape, load, self._hand, self._arm, state, slack_m=SLACK_M)
        return checker.kept(grasp, option.motion)

    def _replanned(
        self, frame: Frame, result: Result, state: ArmState | None, now_from_then: Array
    ) -> Progress | None:
        """Plan again, and take the grasp that is most like the last."""
        last = now_from_then @ self._planned.option.pose
        if not (options := self._replan(frame, result, state).options):
            return None
        option = min(options, key=lambda own: np.linalg.norm((own.pose - last) * (0, 0.05, 0.1, 1)))
        self._keep(option, frame, result, state)
        return Progress("go", option, replanned=True)


def camera_motion(then: Moment, now: Moment) -> Array:
    """4x4 that takes what stands still from the camera's frame then into its frame now."""
    first, last = then.result.space, now.result.space
    by_map = [own.map_from_camera if own else np.eye(4) for own in (first, last)]
    by_tf = [then.frame.fixed_from_camera, now.frame.fixed_from_camera]
    by_arm = [own.state and base_pose(own.state) for own in (then, now)]
    # The map follows TF but not its jumps. Without TF, the arm's joints are more exact than it.
    if first and last and first.voxels is last.voxels and by_tf[1] is not None:
        by_tf = [*by_map]
    return next(
        invert(after) @ before
        for before, after in (by_tf, by_arm, by_map)
        if before is not None and after is not None
    )


def _is_object_itself(people_m: Array) -> bool:
    """From close by, a handle can look like an arm. A real person does not lie wholly on the
    surface that the object had while it was free."""
    return np.count_nonzero(people_m < SAME_SURFACE_M) > len(people_m) - LEAST_POINTS > LEAST_POINTS


def _is_watched(frame: Frame, image: DepthMap, shape: Array) -> bool:
    """It is behind the robot's own hand, or too near for depth. A person would still show."""
    pixels = pixels_of(image, shape)[1]
    excused = np.isnan(image.depth_m[pixels]) | (frame.robot is not None and frame.robot[pixels])
    return bool(excused.sum() > len(shape) / 4)


def _is_behind_person(result: Result, image: DepthMap, shape: Array) -> bool:
    """A person hides some of it, and so may have a hand on it."""
    bodies = result.segmentation.bodies
    return bodies is not None and bool(bodies[pixels_of(image, shape)[1]].sum() > len(shape) / 10)
