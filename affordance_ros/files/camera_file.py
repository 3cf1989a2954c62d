"""A frame folder's camera.json."""

import logging
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from affordance_ros.errors import AffordanceError, reading
from affordance_ros.types.frame import MILLIMETRE_M, CroppedIntrinsics, Intrinsics
from affordance_ros.yaml_file import MAX_BYTES, read_json

REQUIRED = "width, height, fx, fy, cx and cy"
log = logging.getLogger(__name__)


class Timing(BaseModel):
    """All that a folder without depth takes from the file."""

    fps: Annotated[float, Field(ge=0.001, le=1000)] = 30.0


class Pinhole(BaseModel):
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    cropped: bool = False

    def intrinsics(self) -> Intrinsics:
        kind = CroppedIntrinsics if self.cropped else Intrinsics
        return kind(self.width, self.height, self.fx, self.fy, self.cx, self.cy)


class DepthCamera(Pinhole):
    model_config = ConfigDict(extra="forbid")


class CameraFile(Pinhole, Timing):
    depth_unit_m: Annotated[float, Field(gt=0, le=0.01)] = MILLIMETRE_M
    depth_camera: DepthCamera | None = None


Model = TypeVar("Model", bound=Timing)


def read_camera_file(path: Path, model: type[Model]) -> Model:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise AffordanceError(f"{path} is missing or huge; depth needs its {REQUIRED}")
    with reading(path):
        given = read_json(path)
        try:
            camera = model.model_validate(given)
        except ValidationError as error:
            raise AffordanceError(_problem(error)) from None
        unused = [key for key in given if key not in CameraFile.model_fields]
        for key in unused:
            _refuse_misspelt(key, given[key])
    if unused:
        log.warning("%s: %.100s not used", path, ", ".join(unused))
    return camera


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if not key or first["type"] == "missing":
        problem = f"{key}: {first['msg']}" if key else "it is no {...}"
        return f"{problem}; give {REQUIRED} as numbers"
    return f"{key} is {first['input']!r:.40}; {first['msg'].lower()}"


def _refuse_misspelt(key: str, value: Any) -> None:
    """Notes and serial numbers may stay. A key that was meant to change the result may not."""
    letters = re.sub(r"[\W_]", "", key.lower())
    if re.fullmatch(r"(depth)?(units?|scale|factor)\w*|\w*depth(scale|factor)", letters):
        # Data sets use these names for metres a step, millimetres a step and steps a metre.
        if str(value).lower().startswith(("mm", "millim")) or value in (MILLIMETRE_M, 1, 1000):
            return
        raise AffordanceError(
            f"{key!r} is not a key; write 'depth_unit_m', with the metres in one step of depth"
        )
    if sorted(letters) == sorted("fps") or re.fullmatch(r"(frame)?rate(hz)?|hz", letters):
        letters = "fps"
    if meant := get_close_matches(letters, CameraFile.model_fields, 1, 0.8):
        raise AffordanceError(f"{key!r} is not a key; write {meant[0]!r}")
