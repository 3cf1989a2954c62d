"""Trained weights name the version of the features that they take."""

from pathlib import Path

from safetensors import safe_open

from affordance_ros.errors import AffordanceError

KEY = "features"
FIRST = "1"
"""Of files that name none."""


def check_features(weights: Path, version: str, command: str) -> None:
    with safe_open(weights, "np") as file:
        stored = (file.metadata() or {}).get(KEY, FIRST)
    if stored != version:
        raise AffordanceError(
            f"{weights} was trained on features of version {stored!r}, but these are {version!r}; "
            f"train it again with `affordance {command}`"
        )
