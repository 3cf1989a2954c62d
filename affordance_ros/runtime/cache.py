"""Files that are slow to make, kept between runs."""

import os
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from affordance_ros.errors import AffordanceError

SEAL = "checksum"


def cache_root() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "affordance_ros"
    return Path(os.environ.get("AFFORDANCE_CACHE") or default)


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """Call `fill` unless the folder is there and whole. Other processes wait for it."""
    folder = cache_root() / name
    if _is_whole(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_whole(folder):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                (folder / SEAL).write_bytes(_checksum(folder))
    except OSError as error:
        raise AffordanceError(
            f"cannot make {folder} ({error}); make room, or set AFFORDANCE_CACHE to another folder"
        ) from None
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / SEAL).read_bytes() == _checksum(folder)
    except FileNotFoundError:
        return False


def _checksum(folder: Path) -> bytes:
    value = 0
    for path in sorted(set(folder.iterdir()) - {folder / SEAL}):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                value = zlib.crc32(block, value)
    return b"%08x" % value
