"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class AffordanceError(Exception):
    """Bad input or a broken set-up. The message is one line that names the value and the fix."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's path in front of any complaint about it."""
    try:
        yield
    except AffordanceError as error:
        raise AffordanceError(f"{path}: {error}") from None
    except OSError as error:
        raise AffordanceError(f"{path}: {error.strerror}") from None
