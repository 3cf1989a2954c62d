"""`affordance requests`: how long words, grasps, reach and placing take, in Python and over ROS."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from affordance_ros.benchmark.processes import (
    START_TIMEOUT_S,
    Processes,
    add_node_arguments,
    check_running,
)
from affordance_ros.benchmark.tables import table_scene, table_views
from affordance_ros.camera.drivers import topics_for
from affordance_ros.camera.settings import InputConfig
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.files.messages import header_message
from affordance_ros.pipeline import Pipeline
from affordance_ros.pipeline.picking import Picker
from affordance_ros.reach import Arm
from affordance_ros.ros.layout import NAME
from affordance_ros.simulation.arm import JOINTS, READY, franka_urdf
from affordance_ros.simulation.scene import pose
from affordance_ros.table import print_table
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import GraspRequest
from affordance_ros.types.place import PlaceRequest
from affordance_ros.types.reach import ArmState, PickRequest

KINDS = ("breakfast", "office", "cocoa", "camping", "diner", "canteen", "picnic", "bistro")
BASE_FROM_TABLE = pose((0.55, 0, 0), yaw_deg=180)
SETTLE_S = 6.0
"""For the nodes to describe every object."""

Request = Callable[[int], Any]
"""Takes the number of the repetition."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--objects", type=int, default=5, help="on the generated table")
    add_node_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    view = table_views(table_scene(arguments.objects))[0]
    frame = replace(view.frame, fixed_from_camera=BASE_FROM_TABLE @ view.world_from_camera)
    columns = _in_python(frame), _over_ros(frame, arguments)
    rows = [
        (name, *(f"{ms[name]:.1f}" if name in ms else "" for ms in columns)) for name in columns[0]
    ]
    print_table(("median (ms)", "Python", "nodes"), rows)


def _new_words(number: int) -> str:
    """Neither the cache nor the list of everyday things has these."""
    return f"the leftmost {KINDS[number]} mug"


def _medians(requests: dict[str, Request]) -> dict[str, float]:
    """The first call of each, which may load a model, does not count."""
    spent: dict[str, list[float]] = {name: [] for name in requests}
    for name, request in requests.items():
        for number in range(len(KINDS)):
            began_s = time.perf_counter()
            request(number)
            spent[name].append(1000 * (time.perf_counter() - began_s))
    return {name: median(ms[1:]) for name, ms in spent.items()}


def _in_python(frame: Frame) -> dict[str, float]:
    pipeline, arm = Pipeline(Config(hand="panda")), Arm(franka_urdf(), "panda")
    assert frame.fixed_from_camera is not None
    state = ArmState(dict(zip(JOINTS, READY, strict=True)), frame.fixed_from_camera)
    frame, picker = arm.filtered(frame, state), Picker(pipeline, arm)
    result = pipeline.process(frame)
    pick = picker.pick(frame, result, PickRequest(), state)
    if (chosen := pick.object_id) is None or not pick.options:
        raise AffordanceError(f"there is nothing to time, as nothing can be picked: {pick.message}")
    place, other_hand = PlaceRequest(pick.options[0].load), GraspRequest("robotiq_2f85")
    return _medians(
        {
            "new words": lambda number: pipeline.find(result, _new_words(number)),
            "repeated words": lambda _: pipeline.find(result, _new_words(0)),
            "another hand": lambda _: pipeline.plan(frame, result, [chosen], other_hand),
            "pick, with reach": lambda _: picker.pick(frame, result, PickRequest(), state),
            "place, with reach": lambda _: picker.place(frame, result, place, state),
        }
    )


def _over_ros(frame: Frame, arguments: argparse.Namespace) -> dict[str, float]:
    """From the call to the reply, while the camera and the joint states stream."""
    with TemporaryDirectory() as folder, Processes(arguments) as processes:
        from sensor_msgs.msg import JointState

        from affordance_ros.ros.frames import BASE_FRAME, FramePublisher
        from affordance_ros.ros.message_types import message_type
        from affordance_ros.ros.observer import Observer
        from affordance_ros.srv import PlanGrasps, PlanPlacements

        urdf = Path(folder) / "franka.urdf"
        urdf.write_text(franka_urdf().replace("panda_link0", BASE_FRAME))
        nodes, began_s = processes.start_nodes("--hand=panda", f"--urdf={urdf}"), time.monotonic()
        observer = processes.enter_context(Observer("affordance_benchmark"))
        camera = FramePublisher(observer.node, topics_for(InputConfig()))
        joints = observer.node.create_publisher(JointState, "joint_states", 10)

        def drive() -> None:
            header = header_message(stamp_ns := time.time_ns(), "", message_type)
            joints.publish(JointState(header=header, name=JOINTS, position=[*map(float, READY)]))
            camera.publish(frame, stamp_ns)

        def grasps(**fields: str) -> Any:
            request = PlanGrasps.Request(**fields)
            return observer.call(PlanGrasps, f"{NAME}/plan_grasps", request, START_TIMEOUT_S)

        def answered(reply: Any) -> None:
            if reply.code in (reply.BAD_REQUEST, reply.NO_FRESH_FRAME, reply.FAILED):
                raise AffordanceError(f"a request was refused, so it has no time: {reply.message}")

        observer.node.create_timer(1 / arguments.rate, drive)
        while not (options := grasps(label="any").options):
            check_running(nodes, began_s)
            time.sleep(0.5)
        time.sleep(SETTLE_S)
        request = PlanPlacements.Request(load=options[0].load)
        place = partial(observer.call, PlanPlacements, f"{NAME}/plan_placements", request)
        return _medians(
            {
                "new words": lambda number: answered(grasps(query=_new_words(number))),
                "repeated words": lambda _: answered(grasps(query=_new_words(0))),
                "pick, with reach": lambda _: answered(grasps(label="any")),
                "place, with reach": lambda _: answered(place()),
            }
        )
