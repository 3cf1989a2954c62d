"""Writing an MCAP bag that carries its message definitions, so that it opens anywhere."""

from functools import cache
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from affordance_ros.errors import AffordanceError
from affordance_ros.io.messages import OURS, RESULT_TYPE, result_message
from affordance_ros.types.result import Result

DEFINITIONS = Path(__file__).parents[1] / "data" / "msg"
RESULT_TOPIC = "/affordance/objects"


@cache
def result_types() -> Typestore:
    """The standard messages and ours."""
    store = get_typestore(Stores.ROS2_JAZZY)
    ours = {}
    for path in sorted(DEFINITIONS.glob("*.msg")):
        ours.update(get_types_from_msg(path.read_text("utf-8"), OURS + path.stem))
    store.register(ours)
    return store


class BagWriter:
    """One thread at a time. `path` becomes the bag's folder."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise AffordanceError(f"{path} exists; name a new folder for the bag")
        # Version 9 changed the metadata's QoS field, which distributions before Jazzy cannot read.
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, type_name: str, stamp_ns: int, cdr: bytes | memoryview) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, type_name, typestore=result_types()
            )
        self._writer.write(self._connections[topic], max(stamp_ns, 0), cdr)

    def write_result(self, result: Result, frame_id: str) -> None:
        store = result_types()
        message = result_message(result, frame_id, store.types.__getitem__)
        cdr = store.serialize_cdr(message, RESULT_TYPE)
        self.write(RESULT_TOPIC, RESULT_TYPE, result.stamp_ns, cdr)

    def close(self) -> None:
        self._writer.close()
