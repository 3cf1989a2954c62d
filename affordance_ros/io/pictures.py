"""Decoding JPEG, PNG and the like, from files and from messages."""

import warnings
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from affordance_ros.errors import AffordanceError
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import MAX_PIXELS, check_size

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
DEEP_MODES = ("I;16", "I;16B", "I;16L", "I")

# check_size is the stricter limit, and says so in one line.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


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
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise AffordanceError(f"the image is damaged ({error})") from None
    return picture


def upright(picture: Image.Image) -> Image.Image:
    """Turned as its EXIF tag asks, which is how every viewer shows it."""
    return ImageOps.exif_transpose(picture) or picture


def to_rgb(picture: Image.Image) -> Array:
    if picture.mode in DEEP_MODES:
        picture = Image.fromarray(to_eight_bits(np.asarray(picture)))
    elif picture.mode == "F":
        raise AffordanceError("the colour image holds floats; give 8 or 16 bits a channel")
    elif picture.mode in ("RGBA", "LA") or "transparency" in picture.info:
        picture = picture.convert("RGBA")
        # A cut-out goes on white. Without one opaque pixel, the channel is only a camera's padding.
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
