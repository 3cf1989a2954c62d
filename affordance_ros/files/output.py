"""The folder that `affordance run` fills."""

import json
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from affordance_ros import __version__
from affordance_ros.camera.view import UNNAMED_FRAME, View
from affordance_ros.errors import AffordanceError
from affordance_ros.files.bag_writer import BagWriter
from affordance_ros.files.jsonl import FORMAT_VERSION, failure_record, result_record
from affordance_ros.files.overlay import draw_overlay
from affordance_ros.saving import save_file, save_files, writing
from affordance_ros.types.basic import Array
from affordance_ros.types.found import Found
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
        saved = {"version": FORMAT_VERSION, "affordance_ros": __version__, **settings}
        save_file(folder / SETTINGS, (json.dumps(saved, indent=2) + "\n").encode())
        with writing(folder):
            (folder / "overlays").mkdir()
            self._lines = self.enter_context((folder / RESULTS).open("xb", buffering=0))
            self._bag = BagWriter(folder / BAG) if with_bag else None
        self.callback(self._close_bag)
        self._failed = False
        self._pending: deque[Future[None]] = deque()
        self._thread = self.enter_context(ThreadPoolExecutor(1, "write"))
        self.callback(self._wait_for, 0)

    def write(self, name: str, view: View, result: Result, found: Sequence[Found] = ()) -> None:
        """`result` is the pipeline's, in the optical frame."""
        self._submit(partial(self._write, name, view, result, found))

    def write_failure(
        self, name: str, stamp_ns: int, error: str, queries: Sequence[str] = ()
    ) -> None:
        self._submit(partial(self._write_line, failure_record(name, stamp_ns, error, queries)))

    def _submit(self, job: Callable[[], None]) -> None:
        def unless_failed() -> None:
            # A later, smaller frame might still fit, and would hide the gap before it.
            if not self._failed:
                self._failed = True
                job()
                self._failed = False

        self._pending.append(self._thread.submit(unless_failed))
        self._wait_for(MAX_PENDING)

    def _wait_for(self, most_pending: int) -> None:
        while len(self._pending) > most_pending:
            self._pending.popleft().result()

    def _write(self, name: str, view: View, result: Result, found: Sequence[Found]) -> None:
        finished = view.finish(result)
        overlay = cv2.cvtColor(draw_overlay(view.frame, result, found), cv2.COLOR_RGB2BGR)
        pictures = {
            self._folder / "overlays" / f"{name}.jpg": overlay,
            self._folder / "masks" / f"{name}.png": finished.mask,
            self._folder / "bodies" / f"{name}.png": _body_mask(view, result),
        }
        # cv2.imwrite would not say why it failed, nor take every file name.
        save_files(
            {
                path: cv2.imencode(path.suffix, image)[1].tobytes()
                for path, image in pictures.items()
                if image is not None
            }
        )
        if self._bag:
            with writing(self._folder / BAG):
                self._bag.write_result(finished, view.frame_id, view.fixed_from_results)
                self._bag.flush()
        frame_id = None if view.frame_id == UNNAMED_FRAME else view.frame_id
        self._write_line(result_record(name, finished, frame_id, view.fixed_from_results, found))

    def _write_line(self, record: dict[str, Any]) -> None:
        line, start = (json.dumps(record) + "\n").encode(), self._lines.tell()
        with writing(self._folder / RESULTS):
            try:
                while line:
                    line = line[self._lines.write(line) :]
            except OSError:
                self._lines.truncate(start)  # half a line is no JSON
                raise

    def _close_bag(self) -> None:
        if self._bag:
            with writing(self._folder / BAG):
                self._bag.close()


def _body_mask(view: View, result: Result) -> Array:
    """255 on people, in the pixels of the image that came in."""
    mask = np.zeros(view.frame.color.shape[:2], np.uint8)
    if result.segmentation.bodies is not None:
        mask[result.segmentation.bodies] = 255
    return mask if view.undistortion is None else view.undistortion.source_mask(mask)
