"""ROS parameters made from settings dataclasses."""

from collections.abc import Iterable, Mapping
from dataclasses import Field, fields, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from affordance_ros.errors import AffordanceError

Settings = TypeVar("Settings")


def declare(node: Node, defaults: Settings, only: Iterable[str] | None = None) -> Settings:
    """Declare the fields, or `only` some, and return the settings that the user gave."""
    values = {}
    for spec in fields(defaults):  # type: ignore[arg-type]
        if only is None or spec.name in only:
            default = getattr(defaults, spec.name)
            try:
                values[spec.name] = node.declare_parameter(
                    spec.name, default, _describe(spec)
                ).value
            except ParameterException as error:
                raise AffordanceError(error.args[0]) from None
    return changed(defaults, values)


def changed(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """The settings with those of the values that are theirs. A bad value is refused."""
    specs = fields(settings)  # type: ignore[arg-type]
    typed = {spec.name: _typed(spec, values[spec.name]) for spec in specs if spec.name in values}
    return replace(settings, **typed)  # type: ignore[type-var]


def refuse_misspelt(node: Node) -> None:
    """ROS ignores unknown names. Only near misses count, as a file may serve other nodes too."""
    known = list(node.get_parameters_by_prefix(""))
    for name in node._parameter_overrides.keys() - set(known):
        for near in get_close_matches(name, known, n=1, cutoff=0.85):
            raise AffordanceError(f"there is no parameter {name!r}; did you mean {near!r}?")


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
