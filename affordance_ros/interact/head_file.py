"""The header by which a head's file says which of the two networks it is for."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

CROP_FORMAT, PAPER_FORMAT = "crop-upt 1", "affordance-upt 1"
HEADER_KEY = "head"


def read_header(path: Path) -> dict[str, Any]:
    """`format` and `classes`; empty if the file is damaged or has no header."""
    try:
        return json.loads((safe_open(path, "np").metadata() or {}).get(HEADER_KEY, "{}"))
    except (SafetensorError, ValueError):
        return {}
