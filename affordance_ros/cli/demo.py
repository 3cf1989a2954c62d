"""`affordance demo`: the whole pipeline on the built-in scene."""

import argparse
from io import BytesIO
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base

from affordance_ros.camera.pictures import open_picture
from affordance_ros.config import Config
from affordance_ros.errors import AffordanceError
from affordance_ros.files.overlay import draw_overlay
from affordance_ros.options import add_settings, read_settings
from affordance_ros.pipeline import Pipeline
from affordance_ros.saving import check_suffix, save_file
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene
from affordance_ros.table import print_table
from affordance_ros.types.result import ObjectResult

DEFAULT_OUT = Path("out/demo.png")
FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
SOFTWARE = "affordance demo"
"""The EXIF tag by which a later demo knows this picture from one of the user's."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=DEFAULT_OUT, help="PNG or JPEG to write")
    parser.add_argument("--overwrite", action="store_true", help="replace another picture at --out")
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    check_suffix(out, *FORMATS)
    if not (arguments.overwrite or _may_replace(out)):
        raise AffordanceError(f"{out} exists; name another with --out, or add --overwrite")
    print("Starting. The first time, downloading and compiling take a few minutes.", flush=True)
    pipeline = Pipeline(read_settings(arguments, Config))
    frame = render(builtin_scene(), look_at(width=960, height=720), noise_seed=0).frame
    result = pipeline.process(frame)
    header = ("id", "object", "state", "position (m)", "best grasp", "affordance", "why")
    print_table(header, [_row(item) for item in result.objects])
    tags, picture = Image.Exif(), BytesIO()
    tags[Base.Software] = SOFTWARE
    overlay = Image.fromarray(draw_overlay(frame, result))
    overlay.save(picture, FORMATS[out.suffix.lower()], exif=tags)
    save_file(out, picture.getvalue())
    print(f"\nRan on {pipeline.device}\nSaved {out}")


def _may_replace(out: Path) -> bool:
    if out == DEFAULT_OUT or not out.exists() or not out.stat().st_size:
        return True
    try:
        return open_picture(out).getexif().get(Base.Software) == SOFTWARE
    except AffordanceError:
        return False


def _row(item: ObjectResult) -> tuple[object, ...]:
    grasps, affordance = item.grasps.items, item.identity.affordance
    return (
        item.id,
        item.identity.name.label,
        item.state,
        " ".join(f"{value:5.2f}" for value in item.position or ()),
        f"{grasps[0].width_m * 1000:.0f} mm, {grasps[0].rule}" if grasps else item.grasps.reason,
        affordance.label,
        affordance.explanation,
    )
