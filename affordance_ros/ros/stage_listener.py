"""Subscribing to the room, interactions and orientation nodes when they run in other processes.

Each node tracks by itself. Their objects are matched to ours by their boxes, in the frame of ours
that is nearest to the report's in time.
"""

import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from rclpy.node import Node

from affordance_ros.camera.headers import Message, frame_of, stamp_of
from affordance_ros.camera.transforms import TransformBuffer
from affordance_ros.camera.view import View
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.geometry.orientation import rotate_orientation
from affordance_ros.pipeline.reports import Handling, Reports
from affordance_ros.ros.answer import Answer
from affordance_ros.ros.freshness import Freshness
from affordance_ros.ros.layout import NAME, PARTS
from affordance_ros.ros.stage_messages import (
    PART_TOPICS,
    read_box,
    read_interaction,
    read_orientation,
)
from affordance_ros.types.basic import Array, BoxXyxy
from affordance_ros.types.people import Interaction
from affordance_ros.types.pose import Orientation
from affordance_ros.world.matching import cheapest_first

REMEMBERED_FRAMES = 90
SAME_OBJECT_IOU = 0.5
UNKNOWN_WITHOUT = {"room": "the room is", "interactions": "states are", "orientation": "axes are"}


@dataclass(frozen=True, eq=False)
class _Shown:
    """What one of our own frames showed."""

    stamp_ns: int
    boxes: dict[int, BoxXyxy]
    fixed_from_camera: Array | None


class Listener:
    """The node's thread only stores the messages. The worker thread calls everything else."""

    def __init__(self, node: Node, rooms: Sequence[str], transforms: TransformBuffer) -> None:
        self._node, self._rooms, self._transforms = node, rooms, transforms
        self._heard: dict[str, tuple[Message, float]] = {}
        self._shown: deque[_Shown] = deque(maxlen=REMEMBERED_FRAMES)
        self._subscriptions = [
            node.create_subscription(kind, f"{NAME}/{part}", partial(self._hear, part), 1)
            for part, (kind, _) in PART_TOPICS.items()
        ]
        self._interactions: tuple[Interaction, ...] = ()
        self.warning = ""
        """Which nodes had no usable report for the last frame, and why."""

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def forget(self) -> None:
        """Time has jumped back."""
        self._shown.clear()
        self._heard.clear()

    def reports(self, view: View, freshness: Freshness) -> Reports:
        """For the frame that is about to be processed."""
        reports, self._interactions, problems = Reports(), (), []
        for part in PARTS:
            try:
                reports = self._add(reports, part, self._fresh(part, freshness), view)
            except AffordanceError as error:
                problems.append(f"{UNKNOWN_WITHOUT[part]} unknown, as the {part} node {error}")
        self.warning = "; ".join(problems)
        return reports

    def complete(self, answer: Answer) -> Answer:
        """Note what that frame showed, and add the reported pairs."""
        boxes = {item.id: item.box for item in answer.finished.objects}
        frame = answer.view.frame
        self._shown.appendleft(_Shown(frame.stamp_ns, boxes, frame.fixed_from_camera))
        pairs = tuple(
            pair if pair.object_id in boxes else replace(pair, object_id=None)
            for pair in self._interactions
        )
        result, finished = (
            replace(r, interactions=pairs) for r in (answer.result, answer.finished)
        )
        return replace(answer, result=result, finished=finished)

    def _hear(self, part: str, message: Message) -> None:
        self._heard[part] = message, time.monotonic()

    def _fresh(self, part: str, freshness: Freshness) -> Message:
        message, arrived_s = self._heard.get(part, (None, 0.0))
        if message is None:
            raise AffordanceError(f"is not heard; start it with `affordance up --only {part}`")
        if not (message.scores if part == "room" else message.valid):
            raise AffordanceError("has no fresh frame; see its diagnostics")
        try:
            freshness.check(stamp_of(message), arrived_s)
        except AffordanceError as error:
            raise AffordanceError(f"is silent or late: {error}") from None
        return message

    def _add(self, reports: Reports, part: str, message: Message, view: View) -> Reports:
        if part == "room":
            given = {room.label: room.score for room in message.scores}
            scores = [given.get(room, 0.0) for room in self._rooms]
            _check_finite(scores)
            return replace(reports, room=np.array([max(1 - sum(scores), 0), *scores]))
        stamp_ns = stamp_of(message)
        shown = min(self._shown, key=lambda own: abs(own.stamp_ns - stamp_ns), default=None)
        if shown is None:
            return reports
        ours = _our_ids(message.objects, shown)
        if part == "orientation":
            return replace(reports, orientations=self._orientations(message, ours, shown, view))
        pairs = [read_interaction(pair, ours.get(pair.object_id)) for pair in message.interactions]
        _check_finite([n for p in pairs for n in (p.gibsonian, p.telic, *p.person_box)])
        self._interactions = tuple(pairs)
        handling = {
            own: Handling(*_strongest(pairs, own), item.state == "free")
            for item in message.objects
            if (own := ours.get(item.id)) and item.state != "unknown"
        }
        return replace(reports, handling=handling)

    def _orientations(
        self, message: Message, ours: dict[int, int], shown: _Shown, view: View
    ) -> dict[int, Orientation]:
        try:
            pose = self._transforms.lookup(view.camera_frame, frame_of(message), stamp_of(message))
        except AffordanceError as error:
            raise AffordanceError(f"publishes in another frame: {error}") from None
        turn, then, now = pose[:3, :3], shown.fixed_from_camera, view.frame.fixed_from_camera
        if then is not None and now is not None:
            turn = now[:3, :3].T @ then[:3, :3] @ turn
        found = {
            ours[item.id]: read_orientation(item) for item in message.objects if item.id in ours
        }
        for axes in found.values():
            parts = axes.up, axes.front, axes.orientation_xyzw, (axes.confidence,)
            _check_finite([number for part in parts for number in part or ()])
        return {own: rotate_orientation(axes, turn) for own, axes in found.items()}


def _our_ids(theirs: Sequence[Message], shown: _Shown) -> dict[int, int]:
    """Our id for each id of the other node's."""
    overlap = box_iou([read_box(item.box) for item in theirs], list(shown.boxes.values()))
    partners = cheapest_first(np.where(overlap >= SAME_OBJECT_IOU, -overlap, np.inf))
    ids = list(shown.boxes)
    return {theirs[row].id: ids[column] for row, column in partners.items()}


def _strongest(pairs: Sequence[Interaction], object_id: int) -> tuple[float, float]:
    scores = ((pair.gibsonian, pair.telic) for pair in pairs if pair.object_id == object_id)
    return max(scores, key=sum, default=(0.0, 0.0))


def _check_finite(numbers: Sequence[float]) -> None:
    if not all(map(math.isfinite, numbers)):
        raise AffordanceError("has sent a number that is not finite")
