"""The pipeline's settings. ROS parameters, command-line options and docs are made from these."""

from dataclasses import dataclass, field, fields
from typing import Any

from affordance_ros.errors import AffordanceError


def setting(
    default: Any,
    description: str,
    *,
    choices: tuple[str, ...] = (),
    limits: tuple[float, float] | None = None,
    live: bool = False,
) -> Any:
    """Declare a field. A `live` one can change while the pipeline runs."""
    metadata = {"description": description, "choices": choices, "limits": limits, "live": live}
    return field(default=default, metadata=metadata)


def check_settings(settings: Any) -> None:
    """Refuse a value outside its field's choices or limits."""
    for spec in fields(settings):
        value = getattr(settings, spec.name)
        choices, limits = spec.metadata["choices"], spec.metadata["limits"]
        if choices and value not in choices:
            raise AffordanceError(f"{spec.name} is {value!r}; use one of {', '.join(choices)}")
        if limits and not limits[0] <= value <= limits[1]:
            raise AffordanceError(f"{spec.name} is {value}; use {limits[0]} to {limits[1]}")


@dataclass(frozen=True)
class Config:
    hand: str = setting(
        "icub", "icub, franka, panda, robotiq_2f85, suction or a hand's YAML file", live=True
    )
    task: str = setting("move", "move, use, handover or a taught task", live=True)
    max_range_m: float = setting(
        2.0, "objects farther from the camera are ignored", limits=(0.1, 20.0), live=True
    )
    max_objects: int = setting(
        64, "beyond this many, the farthest objects are dropped", limits=(1, 256), live=True
    )
    detection_threshold: float = setting(
        0.8, "lowest detector score that makes an object", limits=(0.3, 1.0), live=True
    )
    affordance_threshold: float = setting(
        0.4, "an affordance with a lower score is reported as unknown", limits=(0.0, 1.0), live=True
    )
    key_frame_period_s: float = setting(
        0.5,
        "longest time between looks for people; 6 times this while nothing changes",
        limits=(0.0, 60.0),
        live=True,
    )
    knowledge: str = setting("", "folder made by `affordance teach`; empty for the shipped one")
    detector: str = setting("facebook/detr-resnet-50", "a DETR model's hub name or folder")
    interact_checkpoint: str = setting("", "a head that you trained, or AffordanceUPT's checkpoint")
    orient_checkpoint: str = setting("", "PoseContrast's released checkpoint, in place of ours")
    device: str = setting("auto", "where the networks run", choices=("auto", "cpu", "cuda"))
    precision: str = setting(
        "auto", "auto is the fastest that the device has", choices=("auto", "fp32")
    )

    def __post_init__(self) -> None:
        check_settings(self)
