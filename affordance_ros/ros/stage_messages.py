"""The messages of the room, interactions and orientation nodes, written and read."""

from std_msgs.msg import Header

from affordance_ros.camera.headers import Message, xyz_of, xyzw_of
from affordance_ros.msg import (
    InteractionArray,
    ObjectOrientation,
    ObjectOrientationArray,
    ObjectState,
    Room,
    Scored,
)
from affordance_ros.ros.answer import Answer
from affordance_ros.types.basic import BoxXyxy, Vector
from affordance_ros.types.people import Interaction
from affordance_ros.types.pose import Orientation

SHARED_FIELDS = ObjectOrientation.get_fields_and_field_types().keys() - {"posture"}
"""The fields that ObjectAffordance has too."""


def room_message(joined: Message, answer: Answer) -> Room:
    scores = [Scored(label=room.label, score=float(room.score)) for room in answer.rooms]
    room = joined.room
    return Room(header=optical(joined, answer), label=room.label, score=room.score, scores=scores)


def interactions_message(joined: Message, answer: Answer) -> InteractionArray:
    people = {read_box(pair.person_box): pair.person_box for pair in joined.interactions}
    return InteractionArray(
        header=optical(joined, answer),
        valid=answer.valid,
        note=joined.note,
        people=list(people.values()),
        interactions=joined.interactions,
        objects=[
            ObjectState(id=item.id, label=item.label, box=item.box, state=item.state)
            for item in joined.objects
        ],
    )


def orientation_message(joined: Message, answer: Answer) -> ObjectOrientationArray:
    """The objects that the networks have seen."""
    objects = [
        ObjectOrientation(
            **{name: getattr(message, name) for name in SHARED_FIELDS},
            posture=item.orientation.depth_posture,
        )
        for message, item in zip(joined.objects, answer.finished.objects, strict=True)
        if item.knowledge_age_s is not None
    ]
    return ObjectOrientationArray(
        header=joined.header, valid=answer.valid, note=joined.note, objects=objects
    )


PART_TOPICS = {
    "room": (Room, room_message),
    "interactions": (InteractionArray, interactions_message),
    "orientation": (ObjectOrientationArray, orientation_message),
}


def optical(joined: Message, answer: Answer) -> Header:
    """The header for results that are in pixels, and so belong to the optical frame."""
    return Header(stamp=joined.header.stamp, frame_id=answer.view.camera_frame)


def read_box(box: Message) -> BoxXyxy:
    return box.x1, box.y1, box.x2, box.y2


def read_orientation(item: Message) -> Orientation:
    return Orientation(
        _read_axis(item.up),
        _read_axis(item.front),
        xyzw_of(item.orientation) if item.has_orientation else None,
        item.orientation_confidence,
        item.posture,
    )


def read_interaction(pair: Message, object_id: int | None) -> Interaction:
    up, front = _read_axis(pair.relative_up), _read_axis(pair.relative_front)
    relative = Orientation(up, front, None, pair.relative_confidence) if up or front else None
    return Interaction(read_box(pair.person_box), object_id, pair.gibsonian, pair.telic, relative)


def _read_axis(vector: Message) -> Vector | None:
    axis = xyz_of(vector)
    return axis if any(axis) else None
