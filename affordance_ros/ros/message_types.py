"""Message classes by name."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def message_type(name: str) -> Any:
    """The class of `package/Type` or `package/msg/Type`."""
    package, *_, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)
