"""The folder that `affordance run` fills."""

import json
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2

from affordance_ros import __version__
from affordance_ros.errors import AffordanceError
from affordance_ros.io.bag_writer import BagWriter
from affordance_ros.io.jsonl import FORMAT_VERSION, failure_record, result_record
from affordance_ros.io.view import UNNAMED_FRAME, View
from affordance_ros.types.basic import Array
from affordance_ros.types.result import Result

RESULTS, SETTINGS, BAG = "results.jsonl", "run.json", "bag"
MAX_PENDING = 4


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise AffordanceError(
            f"{folder} exists and is not an empty folder; name another with --out"
        )


class RunWriter(ExitStack):
    """Writes on a thread of its own; leaving the `with` block finishes what is pending.

    A frame's line follows its pictures, so an interrupted run is whole up to its last line.
    """

    def __init__(self, folder: Path, settings: dict[str, Any], with_bag: bool = False) -> None:
        super().__init__()
        check_unused(folder)
        self._folder = folder
        (folder / "overlays").mkdir(parents=True)
        self._lines = self.enter_context((folder / RESULTS).open("x", encoding="utf-8"))
        saved = {"version": FORMAT_VERSION, "affordance_ros": __version__, **settings}
        (folder / SETTINGS).write_text(json.dumps(saved, indent=2) + "\n", "utf-8")
        self._bag = BagWriter(folder / BAG) if with_bag else None
        if self._bag:
            self.callback(self._bag.close)
        self._pending: deque[Future[None]] = deque()
        self._thread = self.enter_context(ThreadPoolExecutor(1, "write"))
        self.callback(self._wait_for, 0)

    def write(self, name: str, view: View, result: Result) -> None:
        """`result` is the pipeline's, in the optical frame."""
        self._pending.append(self._thread.submit(self._write, name, view, result))
        self._wait_for(MAX_PENDING)

    def write_failure(self, name: str, stamp_ns: int, error: str) -> None:
        record = failure_record(name, stamp_ns, error)
        self._pending.append(self._thread.submit(self._write_line, record))
        self._wait_for(MAX_PENDING)

    def _wait_for(self, most_pending: int) -> None:
        while len(self._pending) > most_pending:
            self._pending.popleft().result()

    def _write(self, name: str, view: View, result: Result) -> None:
        finished = view.finish(result)
        overlay = cv2.cvtColor(view.overlay(result), cv2.COLOR_RGB2BGR)
        _save(self._folder / "overlays" / f"{name}.jpg", overlay)
        if finished.mask is not None:
            (self._folder / "masks").mkdir(exist_ok=True)
            _save(self._folder / "masks" / f"{name}.png", finished.mask)
        if self._bag:
            self._bag.write_result(finished, view.frame_id)
        frame_id = None if view.frame_id == UNNAMED_FRAME else view.frame_id
        self._write_line(result_record(name, finished, frame_id))

    def _write_line(self, record: dict[str, Any]) -> None:
        self._lines.write(json.dumps(record) + "\n")
        self._lines.flush()


def _save(path: Path, image: Array) -> None:
    """cv2.imwrite would not say why it failed, nor take every file name."""
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
