"""What each route would install, from the markers as pip evaluates them."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from affordance_ros import __version__
from affordance_ros.cli.extras import EXTRAS
from affordance_ros.ros.layout import executables

ROOT = Path(__file__).parents[1]
MANIFEST = ElementTree.parse(ROOT / "package.xml")
MODULES = {
    "backports-zstd": "backports",
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "pyyaml": "yaml",
    "scikit-learn": "sklearn",
}
# Besides the extras, these are imported only by `make sim` and by the adapters.
OPTIONAL = {*EXTRAS, "gz", "moveit_msgs", "shape_msgs", "trajectory_msgs", "vision_msgs"}


def lines_of(name):
    for line in (ROOT / name).read_text().splitlines():
        if line.startswith("-r "):
            yield from lines_of(line[3:])
        elif not line.startswith("#"):
            yield line


def pip_route():
    build = re.search(r"^requires = (\[.*?^\])", (ROOT / "pyproject.toml").read_text(), re.M | re.S)
    files = "resource/libraries.txt", "resource/ros_wheels.txt"
    return [*ast.literal_eval(build[1]), *(line for name in files for line in lines_of(name))]


def wanted(lines, machine, python="3.10"):
    """Each distribution's allowed versions on such a Linux."""
    environment = {"sys_platform": "linux", "platform_machine": machine, "python_version": python}
    versions = {}
    for need in map(Requirement, lines):
        if not need.marker or need.marker.evaluate(environment):
            name = canonicalize_name(need.name)
            versions[name] = need.specifier & versions.get(name, "")
    return versions


def test_a_jetson_keeps_its_torch_and_gets_neither_openvino_nor_ros_wheels():
    jetson, desktop = wanted(pip_route(), "aarch64"), wanted(pip_route(), "x86_64")
    assert {"openvino", "ros-jazzy-rclpy", "ros-jazzy-ament-cmake"} <= desktop.keys()
    assert not [name for name in jetson if name.startswith(("openvino", "ros-", "cmake"))]
    assert jetson["torch"].contains("2.6.0a0+ecf3bae40a.nv25.1", prereleases=True)


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
@pytest.mark.parametrize(
    ("python", "kept", "refused"),
    [("3.10", "1.26.4", ["2.2.6"]), ("3.12", "1.26.4", ["2.3.4"]), ("3.14", "2.3.4", [])],
    ids=["humble", "jazzy", "lyrical"],
)
def test_a_robot_keeps_its_ros_and_its_major_version_of_numpy(machine, python, kept, refused):
    versions = wanted(lines_of("requirements.txt"), machine, python)
    assert "torch" in versions and not [name for name in versions if name.startswith("ros-")]
    assert list(versions["numpy"].filter([kept, *refused])) == [kept]


def test_every_import_is_declared():
    imported = set()
    for path in [*ROOT.glob("affordance_ros/**/*.py"), *ROOT.glob("launch/*.py")]:
        if path.parent.name not in ("msg", "srv", "action"):
            statements = re.findall(
                r"^ *(?:import (\w+)|from (\w+)\S* import )", path.read_text("utf-8"), re.M
            )
            imported.update(map("".join, statements))
    assert {"numpy", "rclpy"} <= imported

    libraries = wanted(lines_of("requirements.txt"), "x86_64")
    declared = {MODULES.get(name, name.replace("-", "_")) for name in libraries}
    declared.update(key.text for tag in ("depend", "exec_depend") for key in MANIFEST.findall(tag))
    # `compression` is Python 3.14's own, and pydantic pins its core.
    given = {"affordance_ros", "compression", "pydantic_core", *sys.stdlib_module_names}
    assert imported - declared - given - OPTIONAL == set()


def test_each_optional_library_is_in_the_extra_that_the_error_names():
    lists = re.findall(r"^(\w+) = (\[.*\])$", (ROOT / "pyproject.toml").read_text(), re.M)
    required = wanted(lines_of("requirements.txt"), "x86_64")
    for module, extra in EXTRAS.items():
        name = "pin" if module in ("pinocchio", "coal") else canonicalize_name(module)
        assert name in wanted(ast.literal_eval(dict(lists)[extra]), "x86_64")
        assert name not in required


def test_without_the_extras_the_everyday_commands_start_and_the_others_name_theirs():
    script = """
import sys
from affordance_ros.cli.extras import EXTRAS
from affordance_ros.cli.main import build_parser, main
sys.modules.update(dict.fromkeys(EXTRAS))
for command in "run", "up", "replay", "demo", "teach", "doctor", "download":
    build_parser([command])
main(["eval", "report", "results"])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "matplotlib is not installed; pip install 'affordance_ros[evaluation]'" in run.stderr


def test_the_two_routes_give_one_version():
    assert MANIFEST.findtext("version") == __version__


def test_our_sources_are_installed_over_the_generated_empty_init():
    """CMake installs in order, and ament_package() brings the generated files on Lyrical."""
    commands = re.sub("#.*", "", (ROOT / "CMakeLists.txt").read_text())
    assert commands.index("ament_package()") < commands.index("install(DIRECTORY ${PROJECT_NAME}/")


def test_every_node_is_installed_for_ros2_run():
    listed = re.search(r"foreach\(node (.*)\)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert set(listed.split()) == {*executables(separate=False), *executables(separate=True)}
