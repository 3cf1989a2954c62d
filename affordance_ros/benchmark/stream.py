"""`affordance stream`: the running nodes, timed on a 30 Hz camera in another process."""

import argparse
import json
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from affordance_ros.benchmark.processes import (
    Processes,
    add_node_arguments,
    memory_mb,
    processor_s,
    wait_for,
)
from affordance_ros.benchmark.tables import table_film
from affordance_ros.camera.drivers import topics_for
from affordance_ros.camera.headers import stamp_of
from affordance_ros.camera.settings import InputConfig
from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import NAME, PARTS
from affordance_ros.simulation.render import Rendering
from affordance_ros.types.basic import SECOND_NS

SERVICE_PERIOD_S = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--frames", type=Path, help="a frame folder, in place of a generated table")
    parser.add_argument("--objects", type=int, default=6, help="on the generated table")
    parser.add_argument("--moves", choices=("camera", "arm", "nothing"), default="camera")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), metavar=("W", "H"))
    parser.add_argument("--only", choices=PARTS, help="time one of the other nodes, alone")
    parser.add_argument("--seconds", type=float, default=30.0, help="measured after the warm-up")
    parser.add_argument("--warm-up", type=float, default=10.0, help="seconds that do not count")
    add_node_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with TemporaryDirectory() as generated, Processes(arguments) as processes:
        if not arguments.frames:
            _save(table_film(arguments.objects, arguments.moves, arguments.size), Path(generated))
        figures = measure(arguments.frames or Path(generated), arguments, processes)
        print(json.dumps(figures, indent=2))


def _save(views: Iterable[Rendering], folder: Path) -> None:
    """As a frame folder, for `affordance replay`."""
    poses = {}
    for number, view in enumerate(views):
        frame, name = view.frame, f"{number:04}"
        assert frame.depth_m is not None and frame.intrinsics
        depth_mm = np.nan_to_num(1000 * frame.depth_m).round().astype(np.uint16)
        for kind, pixels in (("color", frame.color), ("depth", depth_mm)):
            (folder / kind).mkdir(exist_ok=True)
            Image.fromarray(pixels).save(folder / kind / f"{name}.png", compress_level=1)
        (folder / "camera.json").write_text(json.dumps(asdict(frame.intrinsics)))
        poses[name] = view.world_from_camera.tolist()
    (folder / "poses.json").write_text(json.dumps(poses))


def measure(folder: Path, arguments: argparse.Namespace, processes: Processes) -> dict[str, Any]:
    from sensor_msgs.msg import CameraInfo

    from affordance_ros.msg import ObjectAffordanceArray
    from affordance_ros.ros.observer import Observer
    from affordance_ros.ros.stage_messages import PART_TOPICS
    from affordance_ros.srv import PlanGrasps

    only = arguments.only
    kind = PART_TOPICS[only][0] if only else ObjectAffordanceArray
    frames: list[float] = []
    results: list[tuple[float, float, int, bool]] = []

    def on_result(message: Any) -> None:
        age_ms = (time.time() - stamp_of(message) / SECOND_NS) * 1000
        objects = () if only else message.objects
        results.append((time.monotonic(), age_ms, len(objects), any(own.grasps for own in objects)))

    with Observer("affordance_benchmark") as observer:
        observer.listen(
            CameraInfo, topics_for(InputConfig()).info, lambda _: frames.append(time.monotonic())
        )
        observer.listen(kind, f"{NAME}/{only or 'objects'}", on_result)
        camera = processes.start("replay", str(folder), "--loop", f"--rate={arguments.rate}")
        wait_for(frames, camera)
        started_s = time.monotonic()
        nodes = processes.start_nodes(*[f"--only={only}"] * bool(only))
        wait_for(results, nodes)
        time.sleep(arguments.warm_up)
        begin_s, sizes_mb, refused = time.monotonic(), list[float](), 0
        service_ms: list[float] = []
        busy_s = processor_s(nodes.pid)
        while not sizes_mb or time.monotonic() - begin_s < arguments.seconds:
            time.sleep(SERVICE_PERIOD_S)
            sizes_mb.append(memory_mb(nodes.pid))
            if only:
                continue
            asked_s = time.monotonic()
            reply = observer.call(
                PlanGrasps, f"{NAME}/plan_grasps", PlanGrasps.Request(label="any")
            )
            service_ms.append((time.monotonic() - asked_s) * 1000)
            refused += reply.code != reply.OK
        seconds, shared_once_mb = time.monotonic() - begin_s, memory_mb(nodes.pid, "Pss")
        busy_s = processor_s(nodes.pid) - busy_s
        table, camera_count = np.array(results), sum(at >= begin_s for at in frames)

    grasped, measured = table[table[:, 3] > 0], table[table[:, 0] >= begin_s]
    if not len(measured):
        raise AffordanceError("no result came after the warm-up; see the nodes' log above")
    ages_ms = measured[:, 1]
    figures = {
        "seconds": seconds,
        "camera_hz": camera_count / seconds,
        "results_hz": len(measured) / seconds,
        "objects": np.median(measured[:, 2]),
        "age_p50_ms": np.median(ages_ms),
        "age_p95_ms": np.percentile(ages_ms, 95),
        "age_p95_first_and_last_tenth_ms": [np.percentile(part, 95) for part in _ends(ages_ms)],
        "start_to_first_result_s": table[0, 0] - started_s,
        "start_to_first_grasp_s": grasped[0, 0] - started_s if len(grasped) else None,
        "service_p50_and_p95_ms": np.percentile(service_ms, (50, 95)) if service_ms else None,
        "service_refusals": refused,
        "percent_of_one_core": 100 * busy_s / seconds,
        "memory_peak_mb": max(sizes_mb),
        "memory_proportional_mb": shared_once_mb,
        "memory_first_and_last_tenth_mb": [np.median(part) for part in _ends(sizes_mb)],
    }
    return {name: v if v is None else np.round(v, 1).tolist() for name, v in figures.items()}


def _ends(values: Any) -> tuple[Any, Any]:
    count = max(len(values) // 10, 1)
    return values[:count], values[-count:]
