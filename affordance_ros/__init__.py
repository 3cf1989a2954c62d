"""What objects are for, who is using them, and where to grip them, from an RGB-D camera."""

from importlib import import_module
from pkgutil import extend_path
from typing import Any

# In a checkout, the generated msg, srv and action packages are found in the installed copy.
__path__ = extend_path(__path__, __name__)
__version__ = "0.2.0"

# Imported on first use, so that a client that wants only the messages loads none of this.
_API = {
    "AffordanceError": "errors",
    "Arm": "reach",
    "ArmState": "types.reach",
    "Config": "config",
    "Found": "types.found",
    "Frame": "types.frame",
    "GraspRequest": "types.grasp",
    "Intrinsics": "types.frame",
    "NotUnderstood": "find",
    "OrientedBox": "types.grasp",
    "PickRequest": "types.reach",
    "Picker": "pipeline.picking",
    "Pipeline": "pipeline",
    "PlaceRequest": "types.place",
    "Result": "types.result",
    "depth_to_metres": "types.frame",
    "draw_overlay": "files.overlay",
}


def __getattr__(name: str) -> Any:
    if name not in _API:
        raise AttributeError(f"affordance_ros has no {name!r}")
    return getattr(import_module(f"affordance_ros.{_API[name]}"), name)
