"""Messages from an MCAP, SQLite or ROS 1 bag, whole or not."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from affordance_ros.camera.headers import Message
from affordance_ros.errors import AffordanceError
from affordance_ros.files import bag_recovery, realsense_sdk
from affordance_ros.files.source import natural_key

SUFFIXES = (".mcap", ".db3", ".bag", ".zstd", ".active")
FORMATS: dict[bytes, tuple[Any, Any]] = {
    bag_recovery.MCAP_MAGIC: (McapReader, bag_recovery.scan_mcap),
    bag_recovery.SQLITE_MAGIC: (Sqlite3Reader, bag_recovery.scan_sqlite),
    bag_recovery.ROS1_MAGIC: (rosbag1.Reader, bag_recovery.scan_ros1),
}
TF_TYPE = "tf2_msgs/msg/TFMessage"
log = logging.getLogger(__name__)


def bag_files(path: Path) -> list[Path]:
    """A bag's files in order; none if it is no bag. A killed recorder writes no metadata.yaml."""
    if path.name == "metadata.yaml":
        path = path.parent
    files = path.glob("[!.]*") if path.is_dir() else [path]
    files = [file for file in files if file.suffix.lower() in SUFFIXES and file.is_file()]
    # `ros2 bag play` can leave an unpacked copy beside each compressed file.
    files = [file for file in files if file.with_suffix("") not in files]
    return sorted(files, key=lambda file: natural_key(file.name))


class BagReader(ExitStack):
    """Types are read by their standard definitions, so a foreign topic cannot get in the way."""

    def __init__(self, path: Path, ros2_types: Typestore | None = None) -> None:
        super().__init__()
        self.path = path
        self._ros2_types = ros2_types or get_typestore(Stores.ROS2_JAZZY)
        self._ros1_types = get_typestore(Stores.ROS1_NOETIC)
        self._ros1_types.register({TF_TYPE: self._ros2_types.fielddefs[TF_TYPE]})
        self._unreadable = 0
        with ExitStack() as stack:
            self._files = [_File(file, stack) for file in bag_files(path)]
            self.counts = sum((file.counts for file in self._files), Counter())
            """The number of messages for each topic and type."""
            if not self.counts:
                raise AffordanceError(f"{path} holds no readable messages; it is empty or damaged")
            self.push(stack.pop_all())
        self._depth_unit_m = 0.0
        units = filter(realsense_sdk.UNIT_TOPIC.fullmatch, self.topics("std_msgs/msg/Float32"))
        self._depth_unit_m = next((unit.data for _, unit in self.messages(list(units))), 0.0)
        for file in self._files:
            if file.damaged:
                count = file.counts.total()
                log.warning(
                    "%s is cut off or damaged; using its %d whole messages", file.path, count
                )

    def topics(self, *type_names: str) -> list[str]:
        return sorted({topic for topic, type_name in self.counts if type_name in type_names})

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Message]]:
        """In the order of recording. One that cannot be read is reported and passed over."""
        return ((topic, message) for topic, _, message in self.timed_messages(topics))

    def timed_messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
        """The same, each with the nanosecond at which it was recorded."""
        for file in self._files:
            for topic, type_name, recorded_ns, data in file.records(topics) if topics else ():
                try:
                    message = self._parse(topic, data, type_name, file.is_ros1)
                except (
                    SerdeError,
                    *bag_recovery.DAMAGE,
                    AssertionError,
                    IndexError,
                    MemoryError,
                    ZeroDivisionError,
                ):
                    self._unreadable += 1
                    if self._unreadable == 1:
                        log.warning("passing over messages on %s that cannot be read", topic)
                else:
                    yield topic, recorded_ns, message

    def _parse(self, topic: str, data: bytes, type_name: str, is_ros1: bool) -> Message:
        if not is_ros1:
            return self._ros2_types.deserialize_cdr(bag_recovery.inflate_message(data), type_name)
        same = TF_TYPE if type_name == "tf/msg/tfMessage" else type_name
        data, unit_m = realsense_sdk.split_unit(topic, data)
        message = self._ros1_types.deserialize_ros1(data, same)
        return realsense_sdk.as_from_the_driver(topic, message, unit_m or self._depth_unit_m)


class _File:
    """rosbags fails on damage in ways that it does not list, hence the broad excepts."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = self._plain = path
        if path.suffix == ".zstd":
            self._plain = Path(stack.enter_context(TemporaryDirectory()), path.stem)
            bag_recovery.inflate_file(path, self._plain)
        with self._plain.open("rb") as file:
            start = file.read(16)
        self.is_ros1 = start.startswith(bag_recovery.ROS1_MAGIC)
        self.reader: Any = None
        self.counts: Counter[tuple[str, str]] = Counter()
        self._scan: Any = lambda _: ()
        for magic, (reader_type, scan) in FORMATS.items():
            if start.startswith(magic):
                self._scan = scan
                self._open(reader_type, stack)
        self.damaged = self.reader is None
        # rosbags finds no messages in MCAP chunks that were written without an index.
        if isinstance(self.reader, McapReader) and not any(
            chunk.channel_count for chunk in self.reader.chunks
        ):
            self.reader = None
        if self.reader is None:
            self.counts.clear()
            self.counts.update((one.topic, one.type_name) for one in self._scan(self._plain))

    def _open(self, reader_type: Any, stack: ExitStack) -> None:
        if self._plain.with_name(self._plain.name + "-wal").exists():
            return
        with suppress(Exception):
            # The SQLite reader puts its path into a URI unquoted.
            is_uri = reader_type is Sqlite3Reader
            reader = reader_type(Path(quote(str(self._plain))) if is_uri else self._plain)
            reader.open()
            stack.callback(reader.close)
            self.reader = reader
            for connection in reader.connections:
                self.counts[connection.topic, connection.msgtype] += connection.msgcount

    def records(self, topics: Collection[str]) -> Iterator[bag_recovery.Record]:
        reached_ns = -1
        if self.reader is not None:
            wanted = [one for one in self.reader.connections if one.topic in topics]
            try:
                for one, reached_ns, data in self.reader.messages(wanted) if wanted else ():
                    yield bag_recovery.Record(one.topic, one.msgtype, reached_ns, data)
                return
            except Exception:
                log.warning("%s is damaged inside; reading on past the damage", self.path)
                self.reader = None
        for record in self._scan(self._plain):
            if record.topic in topics and record.recorded_ns > reached_ns:
                yield record
