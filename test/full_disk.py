"""A disk that is full, as `ulimit -f` makes one."""

import resource
from contextlib import contextmanager


@contextmanager
def room_for(size_bytes):
    """No file grows past this size. Python ignores the signal, so a write raises OSError."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
