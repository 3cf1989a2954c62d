"""Reading a robot's URDF with Pinocchio, and saying what is wrong with one that cannot be used."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.rigid import pose_from_rpy, transform_points
from affordance_ros.reach.kinematics import Tree
from affordance_ros.types.basic import Array

MAX_BYTES = 8_000_000
MAX_JOINTS = 200
MAX_SHAPE_M = 5.0
JOINT_TYPES = ("fixed", "revolute", "continuous", "prismatic")
SIDES = 24


@dataclass(frozen=True, eq=False)
class Shape:
    link: str
    vertices: Array
    """(n, 3) in the frame of the joint that moves the link."""


@dataclass(frozen=True, eq=False)
class Description:
    root: str
    joint_names: tuple[str, ...]
    """In the tree's order. The first stands for the root."""
    tree: Tree
    links: dict[str, tuple[int, Array]]
    """Each link's joint, and its pose in that joint's frame."""
    parent_links: dict[str, str]
    shapes: tuple[Shape, ...]


def require_pinocchio() -> Any:
    try:
        import pinocchio
    except ModuleNotFoundError:
        raise AffordanceError(
            "reach needs Pinocchio; pip install 'affordance_ros[reach]', or install "
            "ros-$ROS_DISTRO-pinocchio"
        ) from None
    return pinocchio


def read_urdf(urdf: str | Path, packages: Sequence[str | Path] = ()) -> Description:
    """From a file or from its text. `packages` are further folders in which to look for meshes."""
    pinocchio = require_pinocchio()
    robot, folder = _parse(urdf)
    joints = _checked_joints(robot)
    bare = Element("robot", name="robot")
    bare.extend(Element("link", link.attrib) for link in robot.findall("link"))
    bare.extend(joints.values())
    try:
        model = pinocchio.buildModelFromXML(ElementTree.tostring(bare, "unicode"))
    except (ValueError, RuntimeError) as error:
        raise AffordanceError(f"the URDF is not valid ({error}); run check_urdf on it") from None
    links = {
        frame.name: (int(frame.parentJoint), frame.placement.homogeneous)
        for frame in model.frames
        if frame.type == pinocchio.FrameType.BODY
    }
    parents = {_link_of(own, "child"): _link_of(own, "parent") for own in joints.values()}
    shapes = tuple(
        Shape(name, transform_points(links[name][1], vertices))
        for link in robot.findall("link")
        for name in [link.attrib["name"]]
        for vertices in _shapes_of(link, folder, [*map(Path, packages)])
    )
    if not shapes:
        raise AffordanceError("no link of the URDF has a shape; give each a <collision>")
    (root,) = set(links) - set(parents)
    return Description(root, tuple(model.names), _tree(model, joints), links, parents, shapes)


def _parse(urdf: str | Path) -> tuple[Element, Path | None]:
    folder, text = None, str(urdf).lstrip("\ufeff \t\r\n").encode()
    if not text.startswith(b"<"):
        path = Path(urdf).expanduser()
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for an overlong name)
            raise AffordanceError(f"there is no file {urdf!s:.200}; give a URDF's path or its text")
        with path.open("rb") as file:
            folder, text = path.absolute().parent, file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES or b"<!ENTITY" in text:
        raise AffordanceError(f"the URDF declares entities or has over {MAX_BYTES:,} bytes")
    unexpanded = AffordanceError("the URDF is still xacro; expand it: xacro FILE > robot.urdf")
    try:
        robot = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        if b"<xacro:" in text and "unbound prefix" in str(error):
            raise unexpanded from None
        raise AffordanceError(f"the URDF is not XML: {error}") from None
    if robot.tag != "robot":
        raise AffordanceError(f"the file begins with <{robot.tag}>; give a URDF, with <robot>")
    used = (part for tag in ("link", "joint") for own in robot.findall(tag) for part in own.iter())
    if any("xacro" in part.tag for part in robot.iter()) or any(
        "${" in value or "$(" in value for part in used for value in part.attrib.values()
    ):
        raise unexpanded
    if robot.find("link") is None:
        raise AffordanceError("the file has no <link>; give the robot's URDF, not its SRDF")
    return robot, folder


def _checked_joints(robot: Element) -> dict[str, Element]:
    joints = {joint.get("name", ""): joint for joint in robot.findall("joint")}
    links = {link.get("name") for link in robot.findall("link")}
    for name, joint in joints.items():
        kind = joint.get("type")
        if kind not in JOINT_TYPES:
            raise AffordanceError(
                f"joint {name!r} is {kind}; use {', '.join(JOINT_TYPES)}, and leave a mobile "
                "base's pose to TF"
            )
        if kind in ("revolute", "prismatic") and joint.find("limit") is None:
            raise AffordanceError(f"joint {name!r} has no <limit>; give its lower and upper end")
        if missing := {_link_of(joint, "parent"), _link_of(joint, "child")} - links:
            raise AffordanceError(f"joint {name!r} joins {min(missing)!r}, which is no link")
    if sum(joint.get("type") != "fixed" for joint in joints.values()) > MAX_JOINTS:
        raise AffordanceError(f"the URDF has over {MAX_JOINTS} moving joints")
    return joints


def _link_of(joint: Element, role: str) -> str:
    return next((part.get("link", "") for part in joint.findall(role)), "")


def _tree(model: Any, joints: dict[str, Element]) -> Tree:
    names, count = list(model.names), model.njoints
    axes, slides, limits = np.zeros((count, 3)), np.zeros(count, bool), np.zeros((count, 2))
    sources, gains, offsets = np.arange(count), np.ones(count), np.zeros(count)
    for index, name in enumerate(names[1:], 1):
        joint, at = joints[name], model.joints[index].idx_q
        axis = np.array(_numbers(joint.find("axis"), "xyz", (1, 0, 0)))
        if not axis.any():
            raise AffordanceError(f"joint {name!r} has the axis 0 0 0; give its direction")
        axes[index], slides[index] = axis / math.hypot(*axis), joint.get("type") == "prismatic"
        limits[index] = model.lowerPositionLimit[at], model.upperPositionLimit[at]
        if joint.get("type") == "continuous":
            limits[index] = -np.inf, np.inf
        followed = {name}
        while (mimic := joint.find("mimic")) is not None:
            source = mimic.get("joint", "")
            if source not in names[1:] or source in followed:
                raise AffordanceError(f"joint {name!r} mimics {source!r}, which is no free joint")
            followed.add(source)
            offsets[index] += gains[index] * _numbers(mimic, "offset", (0,))[0]
            gains[index] *= _numbers(mimic, "multiplier", (1,))[0]
            sources[index], joint = names.index(source), joints[source]
    placements = np.array([placement.homogeneous for placement in model.jointPlacements])
    parents = np.array([0, *list(model.parents)[1:]], np.int64)
    return Tree(parents, placements, axes, slides, sources, gains, offsets, limits)


def _numbers(part: Element | None, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
    if part is None or (text := part.get(key)) is None:
        return default
    try:
        values = tuple(map(float, text.split()))
    except ValueError:
        values = ()
    if len(values) != len(default) or not np.isfinite(values).all():
        raise AffordanceError(
            f'the URDF has <{part.tag} {key}="{text}">; give {len(default)} numbers'
        )
    return values


def _shapes_of(link: Element, folder: Path | None, packages: list[Path]) -> Iterator[Array]:
    """Vertices in the link's frame. A link that is only drawn is solid all the same."""
    for part in link.findall("collision") or link.findall("visual"):
        for shape in part.findall("geometry/*"):
            vertices, origin = _vertices(shape, folder, packages), part.find("origin")
            if not (size_m := np.ptp(vertices, axis=0).max()) < MAX_SHAPE_M:
                raise AffordanceError(
                    f"link {link.get('name')!r} is {size_m:.0f} m long; if its mesh is in "
                    'millimetres, give it scale="0.001 0.001 0.001"'
                )
            pose = pose_from_rpy(*(_numbers(origin, key, (0, 0, 0)) for key in ("xyz", "rpy")))
            yield transform_points(pose, vertices)


def _vertices(shape: Element, folder: Path | None, packages: list[Path]) -> Array:
    if shape.tag == "box":
        return np.array(list(product((-0.5, 0.5), repeat=3))) * _numbers(shape, "size", (0, 0, 0))
    if shape.tag == "mesh":
        path = find_mesh(shape.get("filename", ""), folder, packages)
        return read_mesh(path)[0] * _numbers(shape, "scale", (1, 1, 1))
    (radius_m,), (length_m,) = (_numbers(shape, key, (0,)) for key in ("radius", "length"))
    if shape.tag not in ("cylinder", "sphere", "capsule"):
        raise AffordanceError(f"the URDF has a <{shape.tag}>; use box, cylinder, sphere or mesh")
    around = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
    rises = [0.0] if shape.tag == "cylinder" else np.linspace(-np.pi / 2, np.pi / 2, SIDES // 2 + 1)
    unit = [
        (np.cos(a) * np.cos(b), np.sin(a) * np.cos(b), np.sin(b)) for a in around for b in rises
    ]
    return np.concatenate([radius_m * np.array(unit) + (0, 0, z * length_m) for z in (-0.5, 0.5)])


def read_mesh(path: Path) -> tuple[Array, Array]:
    """Its vertices and triangles."""
    import coal

    try:
        mesh = coal.MeshLoader().load(str(path))
    except (ValueError, RuntimeError):
        mesh = None
    if mesh is None or not mesh.num_tris:
        raise AffordanceError(f"the mesh {path} cannot be read; give STL, DAE or OBJ")
    corners = (mesh.tri_indices(n) for n in range(mesh.num_tris))
    return np.array(mesh.vertices()), np.array([(own[0], own[1], own[2]) for own in corners])


def find_mesh(name: str, folder: Path | None, packages: Sequence[Path]) -> Path:
    """`folder` is the URDF's own, in or beside which its package may lie."""
    if name.startswith("package://"):
        package, _, rest = name.removeprefix("package://").partition("/")
        roots = [*packages, *([folder, *folder.parents] if folder else [])]
        roots += [path / "share" for path in _paths_in("AMENT_PREFIX_PATH")]
        roots += _paths_in("ROS_PACKAGE_PATH")
        tried = [(root if _is_package(root, package) else root / package) / rest for root in roots]
        fix = f"source the workspace that has {package}, or give its folder in `packages`"
    else:
        rest = name.removeprefix("file://")
        tried = [root / rest for root in (folder or Path(), *packages)]
        fix = "correct the path, or give the folder that it starts from in `packages`"
    if found := next(filter(os.path.isfile, tried), None):
        return found
    raise AffordanceError(f"the URDF's mesh {name} is not found; {fix}")


def _paths_in(variable: str) -> list[Path]:
    return [Path(path) for path in os.environ.get(variable, "").split(os.pathsep) if path]


def _is_package(folder: Path, name: str) -> bool:
    manifest = folder / "package.xml"
    named = manifest.is_file() and f"<name>{name}</name>".encode() in manifest.read_bytes()
    return named or folder.name == name
