"""Lossless conversion between the stages' dataclasses and the messages that mirror them.

A message has its dataclass's name and fields. `X | None` is `X[<=1]`, an array is a Tensor, and a
plain tuple, such as a vector or a box, fills a message's fields in order.
"""

import json
import re
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from affordance_ros.config import Config
from affordance_ros.io.headers import Message
from affordance_ros.types import detection, frame, grasp, people, pose, scene, semantics

DATACLASSES: dict[str, Any] = {
    name: value
    for module in (detection, frame, grasp, people, pose, scene, semantics)
    for name, value in vars(module).items()
    if is_dataclass(value)
}
DATACLASSES["PairScore"] = people.Interaction  # its own name is the published message's
# The generated code does not check types, and would write an int or a float32 as garbage.
SCALARS = {"double": float, "boolean": bool, "string": str, "uint32": int, "int64": int}
SEQUENCE = re.compile(r"sequence<([^,>]+)(, 1)?>")


@cache
def message_type(name: str) -> Any:
    """The class of `package/Type` or `package/msg/Type`."""
    package, *_, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


@cache
def _layout(message_class: Any) -> dict[str, tuple[str, str]]:
    """Each field's type, and whether it holds `one`, `many` or an `optional` one of that."""
    layout = {}
    for name, kind in message_class.get_fields_and_field_types().items():
        if sequence := SEQUENCE.fullmatch(kind):
            layout[name] = sequence[1], "optional" if sequence[2] else "many"
        else:
            layout[name] = kind, "one"
    return layout


def put(message: Message, name: str, value: Any) -> None:
    """Set one field of a message."""
    kind, count = _layout(message.__class__)[name]
    if count == "optional":
        value = () if value is None else (value,)
    setattr(message, name, pack(value, kind) if count == "one" else [pack(v, kind) for v in value])


def get(message: Message, name: str) -> Any:
    """Read one field of a message."""
    (kind, count), value = _layout(message.__class__)[name], getattr(message, name)
    if count == "one":
        return unpack(value, kind)
    items = tuple([unpack(item, kind) for item in value])
    return next(iter(items), None) if count == "optional" else items


def pack(value: Any, kind: str) -> Any:
    if kind in SCALARS:
        return SCALARS[kind](value)
    message = message_type(kind)()
    if kind.endswith("/Tensor"):
        message.dtype, message.shape = value.dtype.str, list(value.shape)
        message.data.frombytes(value.ravel().view(np.uint8))
    elif kind.endswith("/Config"):
        message.json = json.dumps(asdict(value))
    elif is_dataclass(value):
        for spec in fields(value):
            put(message, spec.name, getattr(value, spec.name))
    else:
        for name, part in zip(_layout(message.__class__), value, strict=True):
            put(message, name, part)
    return message


def unpack(message: Message, kind: str) -> Any:
    if kind in SCALARS:
        return message
    name = kind.rpartition("/")[2]
    if name == "Tensor":
        return np.frombuffer(message.data, message.dtype).reshape(message.shape)
    if name == "Config":
        return Config(**json.loads(message.json))
    if name in DATACLASSES:
        names = [spec.name for spec in fields(DATACLASSES[name])]
        return DATACLASSES[name](**{part: get(message, part) for part in names})
    return tuple(get(message, part) for part in _layout(message.__class__))
