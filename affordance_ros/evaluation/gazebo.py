"""Real headless Gazebo into the running nodes: is each object found where it is?"""

import argparse
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import TimeoutError as FutureTimeout
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from affordance_ros.camera.drivers import topics_for
from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.ros.layout import NAME, require_ros
from affordance_ros.simulation import gazebo_feed
from affordance_ros.simulation.gazebo_world import write_world
from affordance_ros.simulation.render import Rendering, look_at, render
from affordance_ros.simulation.scene import Body, builtin_scene
from affordance_ros.table import print_table
from affordance_ros.types.basic import Array

TOLERANCE_M = 0.01
TIMEOUT_S = 600.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gazebo", type=Path, required=True, help="conda prefix with gz-sim 10")
    parser.add_argument("--domain", type=int, default=88, help="an unused ROS domain id")


def run(arguments: argparse.Namespace) -> int:
    require_ros()
    prefix = arguments.gazebo.resolve()
    if not (prefix / "bin" / "gz").exists():
        raise AffordanceError(f"{prefix} holds no Gazebo; run `make sim`")
    os.environ.update(
        ROS_DOMAIN_ID=str(arguments.domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST"
    )
    objects = _watch(prefix).objects
    positions = np.array([(o.position.x, o.position.y, o.position.z) for o in objects])
    rows, missed, seen = [], 0, render(builtin_scene())
    for label, body in enumerate(builtin_scene().objects, 1):
        errors_m = np.linalg.norm(positions - true_centre(body), axis=1)
        baseline_m = np.linalg.norm(visible_mean(seen, label) - true_centre(body))
        item = objects[errors_m.argmin()]
        missed += errors_m.min() > TOLERANCE_M
        found = item.label, item.affordance.label, len(item.grasps)
        rows.append((body.name, *found, f"{1000 * errors_m.min():.1f}", f"{1000 * baseline_m:.1f}"))
    print_table(("object", "found as", "affordance", "grasps", "error mm", "baseline mm"), rows)
    print(f"{len(objects)} found; {missed} true objects have none within {TOLERANCE_M} m")
    return int(missed > 0)


def true_centre(body: Body) -> Array:
    """Of the box round the mesh, along the object's own axes."""
    vertices, pose = body.mesh.vertices, body.world_from_object
    return pose[:3, :3] @ (vertices.min(axis=0) + vertices.max(axis=0)) / 2 + pose[:3, 3]


def visible_mean(seen: Rendering, label: int) -> Array:
    """The baseline: the mean of the points under an object's true mask."""
    assert seen.frame.depth_m is not None and seen.frame.intrinsics
    points = organised_cloud(seen.frame.depth_m, seen.frame.intrinsics)[seen.labels == label]
    return transform_points(seen.world_from_camera, points.mean(axis=0))


def _watch(prefix: Path) -> Any:
    """The first result in which the networks have seen every object."""
    from affordance_ros.msg import ObjectAffordanceArray
    from affordance_ros.ros.frames import BASE_FRAME, OPTICAL_FRAME
    from affordance_ros.ros.gazebo import republish
    from affordance_ros.ros.observer import Observer

    ours, topics, camera = dict(os.environ), topics_for(InputConfig(camera="gazebo")), look_at()
    theirs = {
        "PATH": f"{prefix / 'bin'}:{os.defpath}",
        "GZ_CONFIG_PATH": str(prefix / "share" / "gz"),
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"{NAME}_{os.getpid()}",
    }
    results: list[Any] = []
    with Observer("affordance_gazebo") as observer:
        folder = theirs["HOME"] = observer.enter_context(TemporaryDirectory())
        world = write_world(Path(folder), builtin_scene(), camera, OPTICAL_FRAME)
        server = _start(observer, theirs, "gz", "sim", "-s", "-r", "--headless-rendering", world)
        streams = topics.color, topics.depth, topics.info
        feed = _start(
            observer, theirs, "python", "-I", gazebo_feed.__file__, *streams, stdout=subprocess.PIPE
        )
        options = "--camera=gazebo", "--use-sim-time", f"--target-frame={BASE_FRAME}"
        nodes = _start(observer, ours, sys.executable, "-m", "affordance_ros", "up", *options)
        assert feed.stdout
        pool = observer.enter_context(ThreadPoolExecutor(1))
        relay = pool.submit(republish, observer.node, feed.stdout, topics, camera.world_from_camera)
        observer.callback(feed.kill)  # which ends the relay
        observer.listen(ObjectAffordanceArray, f"{NAME}/objects", results.append)
        deadline = time.monotonic() + TIMEOUT_S
        while time.monotonic() < deadline and all(p.poll() is None for p in (server, feed, nodes)):
            objects = results[-1].objects if results else []
            if objects and all(item.knowledge_age >= 0 for item in objects):
                return results[-1]
            with suppress(FutureTimeout):
                relay.result(timeout=0.2)  # raises what the relay raised
    raise AffordanceError("no objects came from Gazebo; see the log above")


def _start(
    stack: ExitStack, environment: dict[str, str], *command: Any, stdout: int | None = None
) -> subprocess.Popen[bytes]:
    """`gz` starts the server as its child, so the whole group is ended."""
    process = subprocess.Popen(command, env=environment, stdout=stdout, start_new_session=True)

    def stop() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    stack.callback(stop)
    return process
