"""`affordance doctor`: check the installation, the models and the camera's topics."""

import argparse
import math
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from importlib.util import find_spec

from affordance_ros.cli import up
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import require_ros
from affordance_ros.ros.settings import given
from affordance_ros.ros.transport import small_buffers

LIBRARIES = ("numpy", "cv2", "numba", "open3d", "torch", "transformers", "rosbags")
MUG_TOLERANCE_M = 0.03


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=("install", "models", "camera"), help="one part alone")
    parser.add_argument("--seconds", type=float, default=4.0, help="how long to listen")
    up.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.seconds < math.inf:
        raise AffordanceError(f"--seconds is {arguments.seconds}; give a time above 0")
    words = [*up.node_arguments(arguments), "--log-level", "warn"]
    checks: list[tuple[str, str, Callable[[], str]]] = [
        ("install", "libraries", _libraries),
        ("install", "ROS", _ros),
        ("models", "known answer", lambda: _known_answer(Config(**given(Config, vars(arguments))))),
        ("camera", "camera", lambda: _camera(words, arguments.seconds)),
    ]
    failed = False
    for part, name, check in checks:
        if arguments.only in (None, part):
            try:
                print(f"ok    {name}: {check()}", flush=True)
            except (AffordanceError, ImportError, OSError) as error:
                print(f"FAIL  {name}: {error}", flush=True)
                failed = True
    return int(failed)


def _libraries() -> str:
    for name in LIBRARIES:
        try:
            import_module(name)
        except ImportError as error:
            raise AffordanceError(
                f"{name} does not import ({error}); install requirements.txt, and Debian's "
                "libusb-1.0-0, libgl1 and libegl1"
            ) from None
    return ", ".join(LIBRARIES)


def _ros() -> str:
    require_ros()
    from affordance_ros.ros.doctor import examine_middleware

    notes = [examine_middleware()]
    for package in ("tf2_msgs", "moveit_msgs", "vision_msgs"):
        notes.append(f"{'with' if find_spec(package) else 'without'} {package}")
    if hint := small_buffers():
        notes.append(f"but {hint}")
    return ", ".join(notes)


def _known_answer(config: Config) -> str:
    """Wrong weights or a faulty fast path give wrong answers with no error, so try the whole."""
    from affordance_ros.pipeline import Pipeline
    from affordance_ros.simulation.render import render
    from affordance_ros.simulation.scene import builtin_scene

    view = render(builtin_scene())
    # The user's models and device, but none of their thresholds, which may hide the mug.
    fixed = [spec.name for spec in fields(config) if not spec.metadata["live"]]
    pipeline = Pipeline(Config(**{name: getattr(config, name) for name in (*fixed, "hand")}))
    objects, mug = pipeline.process(view.frame).objects, view.camera_from_object["mug"]
    base, up = mug[:3, 3], mug[:3, 2]
    for item in objects:
        near = item.position and math.dist(item.position, base + 0.045 * up) < MUG_TOLERANCE_M
        if near and item.identity.affordance.label == "contain":
            return f"the built-in scene's mug is found and contains ({pipeline.device})"
    seen = ", ".join(f"{o.identity.name.label} ({o.identity.affordance.label})" for o in objects)
    raise AffordanceError(
        f"the built-in scene's mug was not found to contain (seen: {seen or 'nothing'}); "
        "try --precision fp32 and --device cpu"
    )


def _camera(ros_arguments: list[str], seconds: float) -> str:
    require_ros()
    from affordance_ros.ros.doctor import examine_camera

    return examine_camera(ros_arguments, seconds)
