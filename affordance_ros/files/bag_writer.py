"""Writing an MCAP bag that carries its message definitions, so that it opens anywhere."""

from functools import cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from affordance_ros.errors import AffordanceError
from affordance_ros.files.messages import OURS, details_message, result_message, world_message
from affordance_ros.types.basic import Array
from affordance_ros.types.result import Result

DEFINITIONS = Path(__file__).parents[1] / "data" / "msg"
RESULT_TOPIC = "/affordance/objects"
DETAILS_TOPIC, WORLD_TOPIC = "/affordance/details", "/affordance/world"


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
    """One thread at a time. `path` becomes the bag's folder. A full disk raises OSError."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise AffordanceError(f"{path} exists; name a new folder for the bag")
        # Version 9 changed the metadata's QoS field, which distributions before Jazzy cannot read.
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(
        self,
        topic: str,
        type_name: str,
        stamp_ns: int,
        cdr: bytes | memoryview,
        latched: bool = False,
    ) -> None:
        """A player repeats a `latched` topic for late subscribers. Static TF always is one."""
        if topic not in self._connections:
            offer = _offer(latched or topic.endswith("tf_static"))
            self._connections[topic] = self._writer.add_connection(
                topic, type_name, typestore=result_types(), offered_qos_profiles=[offer]
            )
        self._writer.write(self._connections[topic], max(stamp_ns, 0), cdr)

    def write_result(self, result: Result, frame_id: str, fixed_pose: Array | None = None) -> None:
        store = result_types()
        types = store.types.__getitem__
        joined = result_message(result, frame_id, types)
        messages = {
            RESULT_TOPIC: joined,
            DETAILS_TOPIC: details_message(result, joined.header, types),
            WORLD_TOPIC: world_message(result, joined.header, fixed_pose, types),
        }
        for topic, message in messages.items():
            kind = message.__msgtype__
            self.write(topic, kind, result.stamp_ns, store.serialize_cdr(message, kind))

    def flush(self) -> None:
        """Put every message so far in the file, where it outlives a killed process."""
        # rosbags holds back up to a megabyte, which is many seconds of results.
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.flush()

    def close(self) -> None:
        try:
            self._writer.close()
        finally:
            self._writer.abort()  # lets go of the file if there was no room for the index


def _offer(latched: bool) -> Qos:
    """Reliable, which serves best-effort subscribers too."""
    unlimited = QosTime(0, 0)
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=10,
        reliability=QosReliability.RELIABLE,
        durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
        deadline=unlimited,
        lifespan=unlimited,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unlimited,
        avoid_ros_namespace_conventions=False,
    )
