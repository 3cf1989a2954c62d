"""The stages' messages against the dataclasses that they mirror."""

import ros_rig

# isort: split
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from affordance_ros import msg
from affordance_ros.config import Config
from affordance_ros.pipeline import STAGE_NAMES
from affordance_ros.ros import mirror
from affordance_ros.ros.layout import STAGES
from affordance_ros.types.grasp import Grasp, Grasps
from affordance_ros.types.people import Interaction, Interactions


def carried(kind):
    """The names of all our messages inside one."""
    for part in kind.get_fields_and_field_types().values():
        if "affordance_ros/" in part:
            name = part.partition("/")[2].split(",")[0].rstrip(">")
            yield from (name, *carried(getattr(msg, name)))


@pytest.mark.parametrize("name", sorted(set(carried(msg.StageValues)) & set(mirror.DATACLASSES)))
def test_each_message_has_its_dataclass_fields(name):
    """If this fails, add the field to msg/NAME.msg."""
    in_message = set(getattr(msg, name).get_fields_and_field_types()) - {"header"}
    assert in_message == {spec.name for spec in fields(mirror.DATACLASSES[name])}


def test_every_stage_has_a_node():
    assert tuple(STAGES) == STAGE_NAMES


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("config", Config(hand="m\u00e4 hand.yaml", max_range_m=1.5)),
        ("frame", ros_rig.frame(64, 48)),
        ("room", None),
        ("room", np.arange(12, dtype=">f4").reshape(3, 4).T[::2]),
        ("color", np.zeros((0, 3), np.uint8)),
        ("interactions", Interactions((Interaction((0, 1, 2, 3), 0, 0.5, 1),), ("held",))),
        (
            "grasps",
            (
                Grasps((Grasp((1, np.float32(2), 3), (0, 0, 0, 1), 1, 0.5, (1, 2, 3), "a"),)),
                Grasps(reason="too_wide", removed=(("width", np.int64(3)),)),
            ),
        ),
    ],
)
def test_values_cross_the_wire_unchanged(name, value):
    sent = msg.StageValues()
    mirror.put(sent, name, value)
    received = mirror.get(deserialize_message(serialize_message(sent), msg.StageValues), name)
    assert type(received) is type(value)
    np.testing.assert_equal(*(vars(v) if is_dataclass(v) else v for v in (received, value)))
