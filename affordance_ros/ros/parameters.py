"""ROS parameters made from settings dataclasses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, fields, replace
from itertools import pairwise
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import NAME
from affordance_ros.ros.parameter_files import ROS_OWN, Section, check_names

Settings = TypeVar("Settings")


def declare(node: Node, defaults: Settings) -> Settings:
    """Declare the fields, and return the settings that the user gave."""
    values = {}
    for spec in fields(defaults):  # type: ignore[arg-type]
        default = getattr(defaults, spec.name)
        try:
            values[spec.name] = node.declare_parameter(spec.name, default, _describe(spec)).value
        except ParameterException as error:
            raise AffordanceError(error.args[0]) from None
    return changed(defaults, values)


def changed(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """The settings with those `values` that name their fields. A bad value is refused."""
    specs = fields(settings)  # type: ignore[arg-type]
    typed = {spec.name: _typed(spec, values[spec.name]) for spec in specs if spec.name in values}
    return replace(settings, **typed)  # type: ignore[type-var]


def overrides(name: str, arguments: Sequence[str], sections: Sequence[Section]) -> list[Parameter]:
    """For the node `name`, on top of what ROS gives it.

    What a file sets for the `affordance` node holds for the others too, unless it names them.
    A `-p` beats every file, which ROS ensures only for a file with one section.
    """
    if not sections:
        return []
    own = {key for section in sections if section.node_name == name for key in section.parameters}
    shared = _parsed(arguments) if name != NAME else {}
    options = [
        word for pair in pairwise(arguments) if pair[0] in ("-p", "--param") for word in pair
    ]
    inherited = {key: value for key, value in shared.items() if key not in own}
    return [*(inherited | _parsed(["--ros-args", *options])).values()]


def check_unused(node: Node, sections: Sequence[Section]) -> None:
    """After the parameters are declared. ROS ignores all others without a word."""
    known = node.get_parameters_by_prefix("").keys() - set(ROS_OWN)
    names = [f"{node.get_namespace().rstrip('/')}/{name}" for name in (node.get_name(), NAME)]
    for note in check_names(sections, node._parameter_overrides, known, names):
        node.get_logger().warning(note)


def _parsed(arguments: Sequence[str]) -> dict[str, Parameter]:
    """What ROS makes of these arguments for the `affordance` node."""
    named = ["--ros-args", "-r", f"__node:={NAME}", "--", *arguments]
    options = {"use_global_arguments": False, "start_parameter_services": False}
    probe = Node(NAME, cli_args=named, enable_rosout=False, **options)
    probe.destroy_node()
    return probe._parameter_overrides


def _describe(spec: Field[Any]) -> ParameterDescriptor:
    # Types are checked in _typed, which lets `2` stand for `2.0`.
    descriptor = ParameterDescriptor(
        description=spec.metadata["description"],
        additional_constraints=", ".join(spec.metadata["choices"]),
        read_only=not spec.metadata["live"],
        dynamic_typing=True,
    )
    if limits := spec.metadata["limits"]:
        low, high = map(type(spec.default), limits)
        if isinstance(spec.default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor


def _typed(spec: Field[Any], value: Any) -> Any:
    kind = type(spec.default)
    if kind is float and type(value) is int:
        return float(value)
    if kind is str and isinstance(value, Iterable) and not isinstance(value, str):
        return " ".join(map(str, value))  # a workspace written as a list
    if type(value) is not kind:
        raise AffordanceError(f"{spec.name} is {value!r}; give a {kind.__name__}")
    return value
