"""Reading bags front to back without their index, which a cut-off file lacks.

rosbags refuses such files. The `mcap` library reads them, but drops the half-written last chunk,
stops at the first damaged one, and knows neither SQLite nor ROS 1 bags. Each function here yields
every whole message.
"""

import bz2
import mmap
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import lz4.frame
from rosbags.typesys.msg import normalize_msgtype

from affordance_ros.saving import writing
from affordance_ros.types.basic import SECOND_NS

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Buffer: TypeAlias = bytes | mmap.mmap


class Record(NamedTuple):
    topic: str
    type_name: str
    recorded_ns: int
    data: bytes


MCAP_MAGIC, ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
SQLITE_MAGIC, ZSTD_MAGIC = b"SQLite format 3\0", b"\x28\xb5\x2f\xfd"
MCAP_SCHEMA, MCAP_CHANNEL, MCAP_MESSAGE, MCAP_CHUNK = 3, 4, 5, 6
MCAP_RECORD_HEAD = struct.Struct("<BQ")  # kind and length
MCAP_MESSAGE_HEAD = struct.Struct("<HIQQ")  # channel, sequence, log time and publish time
MCAP_CHUNK_HEAD = struct.Struct("<QQQI")  # start time, end time, plain size and checksum
ROS1_MESSAGE, ROS1_CHUNK, ROS1_CONNECTION = b"\2", b"\5", b"\7"
MAX_CHUNK_BYTES = 2**30
DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
DAMAGE = (struct.error, KeyError, ValueError, OSError, RuntimeError, EOFError, zstd.ZstdError)


def scan_mcap(path: Path) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}

    def scan(data: Buffer, at: int) -> Iterator[Record]:
        while (start := at + MCAP_RECORD_HEAD.size) <= len(data) and data[at]:
            kind, length = MCAP_RECORD_HEAD.unpack_from(data, at)
            body, at = data[start : start + min(length, MAX_CHUNK_BYTES)], start + length
            with suppress(*DAMAGE):
                if kind == MCAP_CHUNK and isinstance(data, mmap.mmap):
                    compression, end = _sized(body, MCAP_CHUNK_HEAD.size)
                    packed = body[end + 8 :]  # after its 64-bit length, which the cut may overrun
                    yield from scan(_inflate(packed, compression), 0)
                elif len(body) < length:
                    return
                elif kind == MCAP_SCHEMA:
                    types[struct.unpack_from("<H", body)[0]] = _sized(body, 2)[0].decode()
                elif kind == MCAP_CHANNEL:
                    channel, schema = struct.unpack_from("<HH", body)
                    channels[channel] = _sized(body, 4)[0].decode(), types[schema]
                elif kind == MCAP_MESSAGE:
                    channel, _, log_ns, _ = MCAP_MESSAGE_HEAD.unpack_from(body)
                    yield Record(*channels[channel], log_ns, body[MCAP_MESSAGE_HEAD.size :])
            _release(data)

    with _mapped(path) as file:
        yield from scan(file, len(MCAP_MAGIC))


def scan_ros1(path: Path) -> Iterator[Record]:
    connections: dict[bytes, tuple[str, str]] = {}

    def scan(data: Buffer, at: int) -> Iterator[Record]:
        with suppress(*DAMAGE):
            while True:
                header, at = _sized(data, at)
                body, at = _sized(data, at)
                fields = _ros1_fields(header)
                if fields[b"op"] == ROS1_CHUNK and isinstance(data, mmap.mmap):
                    with suppress(*DAMAGE):
                        yield from scan(_inflate(body, fields[b"compression"]), 0)
                elif at > len(data):
                    return
                elif fields[b"op"] == ROS1_CONNECTION:
                    type_name = normalize_msgtype(_ros1_fields(body)[b"type"].decode())
                    connections[fields[b"conn"]] = fields[b"topic"].decode(), type_name
                elif fields[b"op"] == ROS1_MESSAGE and fields[b"conn"] in connections:
                    sec, nanosec = struct.unpack("<II", fields[b"time"])
                    yield Record(*connections[fields[b"conn"]], sec * SECOND_NS + nanosec, body)
                _release(data)

    with _mapped(path) as file:
        yield from scan(file, len(ROS1_MAGIC))


def scan_sqlite(path: Path) -> Iterator[Record]:
    """Unlike rosbags, this also reads a write-ahead log that a killed recorder left."""
    address = path.resolve().as_uri() + "?mode=ro"
    database = sqlite3.connect(address, uri=True, check_same_thread=False)
    with closing(database), suppress(sqlite3.DatabaseError, KeyError):
        # This makes SQLite accept a file shorter than its header says. It stays read-only.
        database.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        # A row at a time: the cursor reads ahead, and would lose the last whole row to the error.
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        last_id = -1
        while row := database.execute(query, (last_id,)).fetchone():
            last_id, topic_id, recorded_ns, data = row
            topic, type_name = topics[topic_id]
            yield Record(topic, type_name, recorded_ns, data)


def inflate_file(source: Path, target: Path) -> None:
    """Undo rosbag2's whole-file zstd compression, as far as the file goes."""
    with zstd.open(source) as packed, writing(target), target.open("wb") as plain:  # noqa: SIM117
        with suppress(EOFError, zstd.ZstdError):
            while block := packed.read1(2**20):
                plain.write(block)


def inflate_message(data: bytes) -> bytes:
    """Undo rosbag2's zstd compression of each message. No CDR message begins as zstd does."""
    return _inflate(data, b"zstd") if data[:4] == ZSTD_MAGIC else data


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _release(data: Buffer) -> None:
    """Pages that were read would otherwise count as this process's memory."""
    if isinstance(data, mmap.mmap):
        data.madvise(mmap.MADV_DONTNEED)


def _sized(data: Buffer, at: int) -> tuple[bytes, int]:
    """The bytes after a 32-bit length, fewer if the data ends, and where they should end."""
    (length,) = struct.unpack_from("<I", data, at)
    return data[at + 4 : at + 4 + min(length, MAX_CHUNK_BYTES)], at + 4 + length


def _ros1_fields(header: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(header):
        field, at = _sized(header, at)
        name, value = field.split(b"=", 1)
        fields[name] = value
    return fields


def _inflate(data: bytes, compression: bytes) -> bytes:
    if compression in (b"", b"none"):
        return data
    return DECOMPRESSORS[compression]().decompress(data, MAX_CHUNK_BYTES)
