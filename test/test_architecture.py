"""Imports point one way, and the core runs without ROS or the tools round it."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from inspect import signature
from pathlib import Path
from typing import get_type_hints

import pytest

import affordance_ros
from affordance_ros.pipeline import STAGE_NAMES, Stages
from affordance_ros.pipeline.idle import IDLE

ROOT = Path(affordance_ros.__file__).parent
STAGES = "people detect outline segment world encode attributes room reason orient interact"
STAGES += " parts grasp find reach place"
TOOLS = ["simulation", "training", "benchmark", "evaluation", "cli", "__main__"]
LAYERS = [
    "errors table",
    "types config options yaml_file saving",
    "geometry runtime",
    "knowledge",
    STAGES,
    "pipeline",
    "camera",
    "files",
    "ros",
    *TOOLS,
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
GENERATED = {"msg", "srv", "action"}
ROS_PACKAGES = {"rclpy", "sensor_msgs", "geometry_msgs", "std_msgs", "visualization_msgs"}


def imported_names(path):
    """Dotted names, wherever the import stands: in a function or under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                assert not node.level, f"{path} has a relative import"
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            case ast.Call(ast.Name("import_module"), [ast.Constant(name)]):
                yield name


def modules_in(root):
    """Each module's file, by its dotted name below the package."""
    paths = (path for path in root.rglob("*.py") if path != root / "__init__.py")
    names = {".".join(path.relative_to(root).with_suffix("").parts): path for path in paths}
    return {
        name.removesuffix(".__init__"): path
        for name, path in names.items()
        if folder_of(name) not in GENERATED
    }


def folder_of(module):
    return module.partition(".")[0]


def import_graph(root):
    """For each of the package's modules, those of them that it imports."""
    modules, graph = modules_in(root), {}
    for module, path in modules.items():
        graph[module] = set()
        for name in imported_names(path):
            package, _, name = name.partition(".")
            name = name if name in modules else name.rpartition(".")[0]
            if package == root.name and name in modules:
                graph[module].add(name)
    return graph


def between_folders(graph):
    folders = {}
    for module, imported in graph.items():
        own = folder_of(module)
        folders.setdefault(own, set()).update({*map(folder_of, imported)} - {own})
    return folders


def circle_in(graph):
    """One circle, in the order of its imports; empty if there is none."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


@pytest.fixture(scope="module")
def graph():
    return import_graph(ROOT)


def test_imports_point_one_way(graph):
    assert "types.frame" in graph["pipeline.pipeline"]
    upward = [
        f"{module} imports {other}"
        for module, imported in graph.items()
        for other in imported
        if LEVEL[folder_of(other)] > LEVEL[folder_of(module)]
    ]
    assert upward == []


def test_there_is_no_circle_of_modules_or_of_folders(graph):
    assert circle_in(graph) == []
    assert circle_in(between_folders(graph)) == []


@pytest.mark.parametrize(
    "hidden",
    [
        "def late():\n    import toy.left.one",
        "if TYPE_CHECKING:\n    from toy.left.one import Thing",
        "from toy.left import one",
        "import_module('toy.left.one')",
    ],
)
def test_hidden_circles_are_found(tmp_path, hidden):
    def toy(**sources):
        for name, source in sources.items():
            path = tmp_path / "toy" / f"{name.replace('_', '/')}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        return import_graph(tmp_path / "toy")

    modules = toy(left_one="import toy.right.one", right_one=hidden)
    assert set(circle_in(modules)) == {"left.one", "right.one"}
    folders_only = toy(right_one="", right_two=hidden)
    assert circle_in(folders_only) == []
    assert set(circle_in(between_folders(folders_only))) == {"left", "right"}


def test_the_core_has_no_ros():
    ros = (*ROS_PACKAGES, *(f"affordance_ros.{name}" for name in GENERATED))
    users = {
        folder_of(module)
        for module, path in modules_in(ROOT).items()
        if any(name.startswith(ros) for name in imported_names(path))
    }
    assert "ros" in users and users <= {"ros", *TOOLS}


@pytest.mark.parametrize("name", STAGE_NAMES)
def test_a_shipped_stage_has_the_signature_of_its_interface(stages, name):
    def types_of(call):
        hints = get_type_hints(call)
        return hints.pop("return"), list(hints.values())

    shipped, interface = getattr(stages, name).__call__, get_type_hints(Stages)[name].__call__
    (gives, takes), (promised, given) = types_of(shipped), types_of(interface)
    assert (gives, takes[: len(given)]) == (promised, given)
    for stage in shipped, IDLE.get(name, shipped):
        signature(stage).bind(*given)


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
    assert not loaded & {f"affordance_ros.{name}" for name in TOOLS}
    assert ("openvino" in loaded) != ("torch" in loaded)
