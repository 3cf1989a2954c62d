"""Decoding JPEG, PNG and the like, from files and from messages."""

import struct
import warnings
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base

from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import MAX_PIXELS, check_size

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
DEEP_MODES = ("I;16", "I;16B", "I;16L", "I")
DAMAGE = (OSError, SyntaxError, ValueError, TypeError, EOFError, struct.error)

# Pillow warns of odd tags, which do no harm, and of huge sizes, which check_size refuses.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin|JpegImagePlugin)$")


def open_picture(source: Path | bytes | memoryview) -> Image.Image:
    """Decode, after checking the declared size.

    Pillow raises for a damaged file, where OpenCV prints and returns half a picture.
    """
    stream = source.open("rb") if isinstance(source, Path) else BytesIO(source)
    try:
        with stream:
            picture = Image.open(stream, formats=FORMATS)
            check_size(*picture.size)
            picture.load()
    except Image.DecompressionBombError:
        raise AffordanceError(f"the image is huge; use at most {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise AffordanceError("the data is not an image; give a JPEG or a PNG") from None
    except DAMAGE as error:
        raise AffordanceError(f"the image is damaged ({error})") from None
    return picture


def upright(picture: Image.Image) -> Image.Image:
    """Turned as its EXIF tag asks, which is how every viewer shows it."""
    # exif_transpose also rewrites the other tags, and fails on any that is malformed.
    bare = picture.copy()
    bare.info = {key: picture.info[key] for key in picture.info.keys() & {"transparency"}}
    with suppress(*DAMAGE):
        bare.getexif()[Base.Orientation] = picture.getexif().get(Base.Orientation, 1)
    return ImageOps.exif_transpose(bare) or bare


def to_rgb(picture: Image.Image) -> Array:
    if picture.mode in DEEP_MODES:
        picture = Image.fromarray(to_eight_bits(np.asarray(picture)))
    elif picture.mode == "F":
        raise AffordanceError("the colour image holds floats; give 8 or 16 bits a channel")
    elif picture.mode in ("RGBA", "LA") or "transparency" in picture.info:
        picture = picture.convert("RGBA")
        # Transparent parts become white. If no pixel is opaque, alpha is only a camera's padding.
        if np.asarray(picture)[..., 3].max() == 255:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))


def to_eight_bits(pixels: Array) -> Array:
    """Keep the top eight bits in use: many 16-bit images hold only 10 or 12."""
    return (pixels >> max(int(pixels.max()).bit_length() - 8, 0)).astype(np.uint8)


def to_sixteen_bits(picture: Image.Image, fix: str) -> Array:
    if picture.mode not in DEEP_MODES:
        raise AffordanceError(f"the depth image is not 16-bit grey (mode {picture.mode}); {fix}")
    return np.asarray(picture).astype(np.uint16, copy=False)
