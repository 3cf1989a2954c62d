"""Imports point one way, and the core runs without ROS or the tools round it."""

import ast
import subprocess
import sys
from pathlib import Path

import affordance_ros

ROOT = Path(affordance_ros.__file__).parent
STAGES = "people detect outline segment world encode attributes room reason orient interact"
STAGES += " parts grasp find reach place"
LAYERS = [
    "errors table",
    "types config yaml_file saving",
    "geometry runtime",
    "knowledge",
    STAGES,
    "pipeline",
    "camera files",
    "ros",
    "simulation training evaluation benchmark cli __main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
ROS_PACKAGES = {"rclpy", "sensor_msgs", "geometry_msgs", "std_msgs", "visualization_msgs"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way_and_the_core_has_no_ros():
    checked = 0
    for path in ROOT.rglob("*.py"):
        own = path.relative_to(ROOT).with_suffix("").parts[0]
        if own in ("__init__", "msg", "srv", "action"):
            continue
        for package, *rest in imports(path):
            ours = rest[0] if package == "affordance_ros" else None
            if package in ROS_PACKAGES or ours in ("msg", "srv", "action"):
                assert LEVEL[own] >= LEVEL["ros"], f"{path} imports ROS"
            elif ours and ours != "__version__":
                assert LEVEL[ours] <= LEVEL[own], f"{path} imports {ours}"
                checked += 1
    assert checked > 100


def test_a_warm_start_loads_nothing_heavy_and_opens_no_connection(stages):
    script = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("CONNECTED", arguments)
sys.addaudithook(refuse)
import numpy as np
from affordance_ros import Config, Frame, Pipeline
Pipeline(Config(device="cpu")).process(Frame(np.zeros((48, 64, 3), np.uint8)))
print(*(name for name, module in sys.modules.items() if module))
"""
    run = [sys.executable, "-c", script]
    subprocess.run(run, check=True, capture_output=True)  # converts, if the fixture used a GPU
    loaded = set(subprocess.run(run, check=True, capture_output=True, text=True).stdout.split())
    assert "affordance_ros.pipeline" in loaded
    assert not loaded & {"CONNECTED", "rclpy", "open3d", "openvino_telemetry"}
    assert "sklearn" not in loaded or "transformers" in loaded  # which imports it, on PyTorch
    assert not loaded & {f"affordance_ros.{name}" for name in LAYERS[-1].split()}
    assert ("openvino" in loaded) != ("torch" in loaded)
