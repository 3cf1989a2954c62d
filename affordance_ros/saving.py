"""Writing files so that a full disk or a crash never costs their earlier versions."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from affordance_ros.errors import AffordanceError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal into an error that names the file and the fix."""
    try:
        yield
    except OSError as error:
        fix = "make room on the disk, or write" if error.errno in NO_ROOM else "write"
        raise AffordanceError(
            f"cannot write {path} ({error.strerror or error}); {fix} to another place"
        ) from None


def check_suffix(out: Path, *suffixes: str) -> None:
    """Call before the work, so that a slip in `--out` costs neither another file nor the work."""
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise AffordanceError(f"--out is {out}; name a file that ends in {' or '.join(suffixes)}")


def save_file(path: Path, content: bytes) -> None:
    """The file is its old self or the whole of `content`, whatever happens."""
    save_files({path: content})


def save_files(contents: Mapping[Path, bytes]) -> None:
    """For files that belong together: none is replaced until all are written. Makes folders."""
    with ExitStack() as drafts:
        moves = []
        for path, content in contents.items():
            with writing(path):
                target = Path(os.path.realpath(path))  # a link stays a link
                _check_replaceable(target)
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = target.with_name(f".{secrets.token_hex(8)}.partial")
                drafts.callback(_discard, draft)
                _write_draft(draft, content, target)
                moves.append((draft, target))
        for draft, target in moves:
            with writing(target):
                draft.replace(target)


def _check_replaceable(path: Path) -> None:
    """A rename would also replace a device, a pipe or a write-protected file."""
    if path.exists() and not path.is_file():
        raise OSError("it is not a plain file")
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError("it is write-protected")


def _write_draft(draft: Path, content: bytes, target: Path) -> None:
    with draft.open("xb") as file:
        file.write(content)
        if target.exists():
            shutil.copymode(target, draft)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave neither version


def _discard(draft: Path) -> None:
    if draft.exists():
        draft.unlink()
