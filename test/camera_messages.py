"""Messages as camera drivers publish them, bags of them, and a result to carry through."""

import json
import struct
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from affordance_ros.camera.drivers import topics_for
from affordance_ros.camera.settings import InputConfig
from affordance_ros.camera.synchronizer import Synchronizer
from affordance_ros.types.grasp import Grasp, Grasps, OrientedBox
from affordance_ros.types.people import Interaction
from affordance_ros.types.pose import Orientation
from affordance_ros.types.result import ObjectResult, Result
from affordance_ros.types.scene import Plane, Segment
from affordance_ros.types.semantics import Affordance, Identity, Scored

STORE = get_typestore(Stores.ROS2_JAZZY)
OPTICAL = "camera_color_optical_frame"
BODY_FROM_OPTICAL_XYZW = (-0.5, 0.5, -0.5, 0.5)
WIDTH, HEIGHT, FOCAL = 160, 120, 150.0
COLOR = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
DEPTH_MM = np.random.default_rng(1).integers(400, 3000, (HEIGHT, WIDTH), np.uint16)
DEPTH_MM[10:30, 20:70] = 0
TOPICS = topics_for(InputConfig())


def make(name, /, **fields):
    return STORE.types[name.replace("/", "/msg/")](**fields)


def header(time_s, frame):
    sec, nanosec = divmod(round(time_s * 1e9), 10**9)
    stamp = make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return make("std_msgs/Header", stamp=stamp, frame_id=frame)


def image(pixels, encoding, time_s=1.0, frame=OPTICAL, padding=0, big_endian=False):
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(ordered.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), "edge")
    return make(
        "sensor_msgs/Image",
        header=header(time_s, frame),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=rows.ravel(),
    )


def compressed(data, format, time_s=1.0, frame=OPTICAL):
    data = np.frombuffer(data, np.uint8)
    return make(
        "sensor_msgs/CompressedImage", header=header(time_s, frame), format=format, data=data
    )


def encoded(pixels, suffix=".png"):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def rvl(pixels):
    numbers, previous, flat, at = [], 0, pixels.ravel().tolist(), 0
    while at < len(flat):
        start = next((i for i in range(at, len(flat)) if flat[i]), len(flat))
        end = next((i for i in range(start, len(flat)) if not flat[i]), len(flat))
        numbers += [start - at, end - start]
        for value in flat[start:end]:
            numbers.append(2 * abs(value - previous) - (value < previous))
            previous = value
        at = end
    digits = ""
    for number in numbers:
        *more, last = (int(digit) for digit in reversed(f"{number:o}"))
        digits += "".join(f"{digit + 8:x}" for digit in more) + str(last)
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4")
    return struct.pack("<II", *pixels.shape[::-1]) + words.astype("<u4").tobytes()


def info(width=WIDTH, height=HEIGHT, focal=FOCAL, frame=OPTICAL, d=(), model="", time_s=0.0):
    roi = {"x_offset": 0, "y_offset": 0, "height": 0, "width": 0, "do_rectify": False}
    return make(
        "sensor_msgs/CameraInfo",
        header=header(time_s, frame),
        height=height,
        width=width,
        distortion_model=model,
        d=np.array(d, float),
        k=np.array([focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1]),
        r=np.zeros(9),
        p=np.zeros(12),
        binning_x=0,
        binning_y=0,
        roi=make("sensor_msgs/RegionOfInterest", **roi),
    )


def cloud(points, time_s=1.0, frame=OPTICAL):
    """Colour first and padding last, so that nothing sits at a convenient offset."""
    padded = image(np.pad(points.astype("f4"), ((0, 0), (0, 0), (1, 2))), "", padding=8)
    fields = [
        make("sensor_msgs/PointField", name=name, offset=4 * index, datatype=7, count=1)
        for index, name in enumerate(["rgb", "x", "y", "z"])
    ]
    return make(
        "sensor_msgs/PointCloud2",
        header=header(time_s, frame),
        height=padded.height,
        width=padded.width,
        fields=fields,
        is_bigendian=False,
        point_step=24,
        row_step=padded.step,
        data=padded.data,
        is_dense=False,
    )


def rays(width=WIDTH, height=HEIGHT, focal=FOCAL):
    u, v = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    return np.dstack([u / focal, v / focal, np.ones_like(u)])


def tf(parent, child, xyz=(0, 0, 0), xyzw=(0, 0, 0, 1), time_s=0.0):
    transform = make(
        "geometry_msgs/Transform",
        translation=make("geometry_msgs/Vector3", **dict(zip("xyz", xyz, strict=True))),
        rotation=make("geometry_msgs/Quaternion", **dict(zip("xyzw", xyzw, strict=True))),
    )
    stamped = make(
        "geometry_msgs/TransformStamped",
        header=header(time_s, parent),
        child_frame_id=child,
        transform=transform,
    )
    return make("tf2_msgs/TFMessage", transforms=[stamped])


def open_synchronizer(live=False, **settings):
    config = InputConfig(**settings)
    return Synchronizer(config, topics_for(config), live)


def send_pair(synchronizer, time_s):
    synchronizer.add("color", image(COLOR, "rgb8", time_s))
    synchronizer.add("depth", image(DEPTH_MM, "16UC1", time_s))


def view_of(depth=None, color=None, calibration=None, extra=(), **settings):
    """One frame through the synchronizer."""
    synchronizer = open_synchronizer(**settings)
    synchronizer.add("color", color or image(COLOR, "rgb8"))
    synchronizer.add("depth", depth or image(DEPTH_MM, "16UC1"))
    for stream, message in [*extra, ("info", calibration or info())]:
        synchronizer.add(stream, message)
    synchronizer.end()
    return synchronizer.take().decode()


def recording(count, color=COLOR, depth_mm=DEPTH_MM, focal=FOCAL):
    """(topic, seconds, message) of a RealSense at 30 Hz."""
    for time_s in 10 + np.arange(count) / 30:
        yield TOPICS.color, time_s, image(color, "rgb8", time_s)
        yield TOPICS.depth, time_s, image(depth_mm, "16UC1", time_s)
        yield TOPICS.info, time_s, info(*depth_mm.shape[::-1], focal, time_s=time_s)


def write_bag(path, messages, kind="mcap", compression=None):
    """Returns what to open, and the file that holds the messages."""
    path.parent.mkdir(exist_ok=True)
    if kind == "ros1":
        path, store = Path(f"{path}.bag"), get_typestore(Stores.ROS1_NOETIC)
        definition = "geometry_msgs/TransformStamped[] transforms"
        store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    else:
        plugin, store = rosbag2.StoragePlugin[kind.upper()], STORE
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time_s, message in messages:
            name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=store)
            data = STORE.serialize_cdr(message, name)
            data = STORE.cdr_to_ros1(data, name) if kind == "ros1" else data
            writer.write(connections[topic], round(time_s * 1e9), data)
    return path, path if kind == "ros1" else next(path.glob(f"{path.name}.*"))


def mug(object_id=1, box=(60.0, 40.0, 100.0, 80.0), **changes):
    position = (0.01, 0.02, 0.6)
    turn = tuple(Rotation.from_rotvec([0.3, -0.2, 0.5]).as_quat().tolist())
    grasp = Grasp(position, turn, 0.07, 0.8, (0.06, 0.03, 0.03), "central", opening_m=0.09)
    use = Affordance("contain", 0.9, True, "it is hollow", (Scored("contain", 0.9),))
    points = np.float32([position, (0.02, 0.05, 0.61)])
    item = ObjectResult(
        id=object_id,
        box=box,
        position=position,
        identity=Identity(Scored("mug", 0.7), use),
        orientation=Orientation((0.0, -1.0, 0.0), None, turn, 0.9),
        state="free",
        seconds_in_use=0.0,
        knowledge_age_s=0.0,
        grasps=Grasps((grasp,), None, (("width", 3),), OrientedBox(position, turn, (0.1,) * 3)),
        segment=Segment(box, points, position, Plane((0.0, -1.0, 0.0), 0.07), 1.0, None),
    )
    return replace(item, **changes)


def result_with(*objects, stamp_ns=0, size=(HEIGHT, WIDTH)):
    mask = np.zeros(size, np.uint16)
    for item in objects:
        x1, y1, x2, y2 = map(int, item.box)
        mask[y1:y2, x1:x2] = item.id
    pairs = (Interaction((5.0, 5.0, 50.0, 110.0), None, 0.1, 0.8),)
    room, up = Scored("kitchen", 0.9), (0.0, -1.0, 0.0)
    return Result(stamp_ns, room, objects, pairs, mask, up, {"total": 12.0})


def write_folder(path, names, color=COLOR, depth_mm=DEPTH_MM, focal=FOCAL):
    for kind, pixels in ("color", color[..., ::-1]), ("depth", depth_mm):
        (path / kind).mkdir(parents=True)
        for name in names:
            (path / kind / f"{name}.png").write_bytes(encoded(pixels))
    height, width = depth_mm.shape
    centre = {"cx": (width - 1) / 2, "cy": (height - 1) / 2}
    camera = {"width": width, "height": height, "fx": focal, "fy": focal, **centre}
    (path / "camera.json").write_text(json.dumps(camera))
    return path
