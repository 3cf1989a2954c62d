"""Overlays, the output folder and the report."""

import json
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from camera_messages import COLOR, mug, recording, result_with, write_bag
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation

from affordance_ros.camera.view import View
from affordance_ros.cli.main import main
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.jitter import grasp_jump
from affordance_ros.files.output import RunWriter
from affordance_ros.files.overlay import PART_COLORS, draw_overlay
from affordance_ros.files.overlay_labels import Labels
from affordance_ros.geometry.boxes import box_iou
from affordance_ros.types.frame import Frame, Intrinsics
from affordance_ros.types.grasp import Grasp, Grasps
from affordance_ros.types.result import RememberedObject, Surface
from affordance_ros.types.scene import Plane
from affordance_ros.types.semantics import Affordance, Identity, Parts, Scored, Use

MARKUP = "<script>alert(1)</script>"


def write_run(folder, results, **settings):
    with RunWriter(folder, {"settings": settings}, with_bag=True) as writer:
        for index, result in enumerate(results):
            writer.write(f"f{index}", View(Frame(COLOR)), replace(result, stamp_ns=index * 10**9))
    return folder


def report(*words):
    return main(["eval", "report", *map(str, words)])


def test_labels_never_cover_each_other_nor_leave_the_image():
    random = np.random.default_rng(0)
    labels = Labels(np.zeros((240, 320, 3), np.uint8), np.zeros((240, 320), np.uint8), 11)
    white = (255, 255, 255)
    placed = [
        labels.add([("m" * random.integers(1, 12), white)] * 2, white, (150, 110, 170, 130))
        for _ in range(64)
    ]
    boxes = np.array(labels.boxes)
    assert 25 < sum(placed) == len(boxes) < 64
    assert np.array_equal(box_iou(boxes, boxes), np.eye(len(boxes)))
    assert boxes.min() >= 0 and (boxes[:, 2:] <= (320, 240)).all()


def test_the_grasp_ellipse_is_drawn_where_it_projects():
    camera = Intrinsics(640, 480, 500, 500, 320, 240)
    frame = Frame(np.zeros((480, 640, 3), np.uint8), np.ones((480, 640), np.float32), camera)
    grasp = Grasp((0, 0, 0.5), (0, 0, 0, 1), 0.02, 1.0, (0.08, 0.04, 0.02), "")
    result = result_with(mug(2, grasps=Grasps((grasp,))), size=(480, 640))
    red, green, blue = cv2.split(draw_overlay(frame, result)[:400] / 255)
    ellipse = green > np.maximum(red, blue) + 0.2
    np.testing.assert_allclose(
        cv2.boundingRect(ellipse.view(np.uint8)), (238, 198, 164, 84), atol=2
    )
    assert not frame.color.any()


@pytest.mark.parametrize("size", [(8, 8), (8, 2000), (900, 30)])
def test_overlays_of_odd_sizes(size):
    item = mug(box=(0, 0, size[1], size[0]), identity=Identity(Scored("茶碗\n" * 99, 1.0)))
    overlay = draw_overlay(Frame(np.zeros((*size, 3), np.uint8)), result_with(item, size=size))
    assert overlay.shape == (*size, 3) and overlay.any()


def test_a_failure_to_write_is_not_swallowed(tmp_path):
    with pytest.raises(AffordanceError, match="holds nan"):
        write_run(tmp_path / "out", [result_with(mug()), result_with(mug(position=(np.nan, 0, 1)))])
    assert len((tmp_path / "out" / "results.jsonl").read_text().splitlines()) == 1


@pytest.mark.parametrize("results", ["run", "run/bag"])
def test_report_against_labels(tmp_path, capsys, results):
    brush = Identity(Scored(MARKUP, 1.0), Affordance("brush"))
    stray = mug(2, (0, 0, 20, 20), identity=brush)
    write_run(tmp_path / "run", [result_with(mug(), stray), result_with(mug(identity=brush))])
    label = {"box": [62, 40, 100, 80], "affordance": "Contain", "position": [0.01, 0.02, 0.61]}
    lines = [
        {"frame": "f0", "stamp_ns": 0, "room": "kitchen", "objects": [label]},
        {"frame": "f1", "stamp_ns": 10**9, "objects": [label, *[{"box": [0, 0, 9, 9]}] * 2]},
    ]
    labels, out = tmp_path / "labels.jsonl", tmp_path / "report.html"
    labels.write_text("\r\n".join(map(json.dumps, lines)) + "\r\n\r\n", "utf-8-sig")
    assert report(tmp_path / results, "--labels", labels, "--out", out) == 0
    printed = " ".join(capsys.readouterr().out.split())
    for figure in (
        "(recall) 50.0 % (2 of 4)",
        "(precision) 66.7 % (2 of 3)",
        "Affordance agrees 50.0 % (1 of 2)",
        "Room agrees 100.0 % (1 of 1)",
        "Position distance median 10.0 mm",
    ):
        assert figure in printed

    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page := out.read_text("utf-8"))
    links = [found[key] for _, found in tags for key in ("src", "href") if key in found]
    assert len(links) == (4 if results == "run" else 2)
    assert all(link.startswith("data:") for link in links)
    assert "script" not in dict(tags) and "&lt;script&gt;" in page
    assert page.index("affordance is brush, not contain") < page.index("extra: ")


def test_report_compares_two_runs_and_never_overwrites_unasked(tmp_path, capsys):
    first = write_run(tmp_path / "a", [result_with(mug())] * 2, hand="icub", task="move")
    changed = [result_with(mug(grasps=Grasps(reason="too_wide"))), result_with(mug())]
    second = write_run(tmp_path / "b", changed, hand="franka", task="move")
    out = tmp_path / "report.html"
    out.write_text("earlier")
    assert report(first, second, "--out", out) == 1
    assert out.read_text() == "earlier" and "--overwrite" in capsys.readouterr().err
    with (second / "results.jsonl").open("a") as interrupted:
        interrupted.write('{"frame": "f2", "ro')
    assert report(first, second, "--out", out, "--overwrite") == 0
    page = out.read_text("utf-8")
    assert "<td>hand</td><td>icub</td><td>franka</td>" in page and "<td>task" not in page
    assert page.count("no best grasp") == 1 and page.count("<image ") == 2
    assert report(second, first, "--out", out, "--overwrite") == 0
    assert out.read_text("utf-8").count("gains a best grasp") == 1


def test_report_takes_pictures_from_the_cameras_bag(tmp_path):
    for name, objects in ("a", [mug()]), ("b", []):
        with RunWriter(tmp_path / name, {}, with_bag=True) as writer:
            writer.write("f", View(Frame(COLOR)), result_with(*objects, stamp_ns=10 * 10**9))
    camera, out = write_bag(tmp_path / "camera", recording(2))[0], tmp_path / "report.html"
    assert report(tmp_path / "a", tmp_path / "b/bag", "--images", camera, "--out", out) == 0
    assert '<image width="160" height="120"' in out.read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"frame": "f0", "objects": [{"box": [0, 0, 9, 9], "afordance": "eat"}]}', "'affordance'"),
        ('{"frame": "f0", "objects": [{"box": [60, 40, 40, 40]}]}', "not a width and a height"),
        ('{"frame": "f0"}\n{"frame": "f0"}', "line 2: frame 'f0' stands twice"),
        ('{"frame": "f0", "version": 2}', "version"),
        ('{"frame": "other"}', "share no frame"),
        ('{"frame": "f0", "objects": [{"box": [0, 0, 9, 9], "state": "fre"}]}', "(got 'fre')"),
        (
            '{"frame": "f0", "objects": [{"box": [0, 0, 9, 9], "affordance": "contian"}]}',
            "'contain'",
        ),
        ('{"frame": "f0", "room": "Kichen"}', "write 'kitchen'"),
        ('{"frame": "f0", "room": "office", "room": "kitchen"}', "line 1: the key 'room' stands"),
        (
            '{"frame": "f0", "objects": [{"box": [0, 0, 9, 9], "box": [0, 0, 5, 5]}]}',
            "'box' stands",
        ),
        ("frame,room", "line 1: give one JSON object"),
    ],
)
def test_bad_labels(tmp_path, capsys, line, words):
    run, labels = write_run(tmp_path / "run", [result_with(mug())]), tmp_path / "labels.jsonl"
    labels.write_text(line)
    assert report(run, "--labels", labels, "--out", tmp_path / "report.html") == 1
    assert words in capsys.readouterr().err
    assert not (tmp_path / "report.html").exists()


def test_a_label_that_no_run_could_give_is_scored_and_named(tmp_path, capsys, caplog):
    run, labels = write_run(tmp_path / "run", [result_with(mug())]), tmp_path / "labels.jsonl"
    thing = {"box": [60, 40, 100, 80], "state": "In use"}
    labels.write_text(json.dumps({"frame": "f0", "room": "dining room", "objects": [thing]}))
    assert report(run, "--labels", labels, "--out", tmp_path / "report.html") == 0
    assert "the room 'dining_room' is not known" in caplog.text
    assert "State agrees 0.0 % (0 of 1)" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("with_depth", [True, False])
def test_every_frame_gets_a_body_mask(tmp_path, with_depth):
    nobody = result_with(mug()) if with_depth else replace(result_with(mug()), mask=None)
    bodies = np.zeros(COLOR.shape[:2], bool)
    bodies[10:50, 20:30] = True
    somebody = replace(nobody, segmentation=replace(nobody.segmentation, bodies=bodies))
    out = write_run(tmp_path / "out", [nobody, somebody])
    for name, expected in ("f0", bodies & False), ("f1", bodies):
        mask = cv2.imread(str(out / "bodies" / f"{name}.png"), cv2.IMREAD_UNCHANGED)
        assert mask.dtype == np.uint8 and np.array_equal(mask, 255 * expected)
    assert (out / "masks").exists() == with_depth


def moving_run(folder, steps):
    """The camera turns and travels. Each step is an id and its grasp's 4x4 in the fixed frame."""
    with RunWriter(folder, {}, with_bag=True) as writer:
        for index, (id_, pose) in enumerate(steps):
            camera = turn((0.1 * index, 0, 0), y=10 * index)
            seen = np.linalg.inv(camera) @ pose
            xyzw = tuple(Rotation.from_matrix(seen[:3, :3]).as_quat())
            grasp = Grasp(tuple(seen[:3, 3]), xyzw, 0.05, 1.0, (0.01,) * 3, "")
            item = mug(id_, position=grasp.position, grasps=Grasps((grasp,)))
            view = View(Frame(COLOR, fixed_from_camera=camera))
            writer.write(f"f{index}", view, result_with(item, stamp_ns=index))
    return folder


def turn(position, **degrees):
    pose = np.eye(4)
    pose[:3, 3] = position
    for axis, angle in degrees.items():
        pose[:3, :3] = Rotation.from_euler(axis, angle, degrees=True).as_matrix()
    return pose


@pytest.mark.parametrize("results", ["run", "run/bag"])
def test_one_run_alone_gives_switches_and_jitter_in_the_fixed_frame(tmp_path, capsys, results):
    here, beside = (0, 0, 1), (0.02, 0, 1)
    poses = turn(here), turn(here, z=180), turn(here, z=4), turn(beside, z=34)
    moving_run(tmp_path / "run", [*((1, pose) for pose in poses), (2, poses[-1])])
    assert report(tmp_path / results, "--out", tmp_path / "report.html") == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "in a place 25.0 % (1 of 4)" in printed
    assert "5 mm and 5 degrees 66.7 % (2 of 3)" in printed
    assert "p90 16.0 mm, 24.8 degrees" in printed  # of 0, 0, 20 mm and 0, 4, 30 degrees


def test_a_cup_may_turn_about_its_approach_but_not_tilt():
    assert grasp_jump(np.eye(4), turn((0, 0, 0), z=70), suction=True)[1] < 1e-3
    for suction in True, False:
        assert grasp_jump(np.eye(4), turn((0, 0, 0), x=170), suction)[1] == pytest.approx(170)


def test_the_world_and_the_uses_are_written_in_the_target_frame(tmp_path):
    pour = Use("pour", 0.8, True, "opening", "it has a spout")
    jug = mug(identity=Identity(Scored("jug", 0.9), Affordance(uses=(pour,))))
    jug = replace(jug, segment=replace(jug.segment, estimated=True))
    hidden = RememberedObject(7, (0.0, 0.0, 1.0), jug.grasps.bounds, jug.identity, 4.5)
    table = Surface(3, Plane((0.0, -1.0, 0.0), 0.0), np.array([[0, 0, 1], [1, 0, 1], [0, 0, 2.0]]))
    view = View(Frame(COLOR), frame_id="base", target_from_camera=turn((0, 0, 2), x=-90))
    with RunWriter(tmp_path, {}, with_bag=True) as writer:
        writer.write("f", view, replace(result_with(jug), remembered=(hidden,), surfaces=(table,)))

    line = json.loads((tmp_path / "results.jsonl").read_text())
    [shown], [remembered], [surface] = line["objects"], line["remembered"], line["surfaces"]
    assert shown["affordance"]["uses"] == [vars(pour)] and shown["estimated"]
    assert (remembered["id"], remembered["age_s"], remembered["position"]) == (7, 4.5, [0, 1, 2])
    assert (surface["normal"], surface["outline"][1]) == ([0, 0, 1], [1, 1, 2])

    with AnyReader([tmp_path / "bag"]) as bag:  # by the definitions that the bag carries
        read = {c.topic: bag.deserialize(data, c.msgtype) for c, _, data in bag.messages()}
    joined, details, world = (read[f"/affordance/{t}"] for t in ("objects", "details", "world"))
    assert joined.header == details.header == world.header
    assert details.objects[0].estimated and details.objects[0].uses[0].part == "opening"
    assert (world.remembered[0].age, world.remembered[0].position.y) == pytest.approx((4.5, 1))
    assert world.surfaces[0].outline[2].y == pytest.approx(2)


def test_a_cup_and_a_handle_are_drawn_where_they_project():
    camera = Intrinsics(640, 480, 500, 500, 320, 240)
    frame = Frame(np.zeros((480, 640, 3), np.uint8), np.ones((480, 640), np.float32), camera)
    cup = Grasp((0, 0, 0.5), (0, 0, 0, 1), 0.04, 1.0, (0.02, 0.02, 0.003), "", suction=True)
    parts = Parts(np.float32([[0.1, 0.05, 0.5], [0.2, 0.05, 0.5]]), np.eye(4)[[1, 0]])
    item = mug(2, grasps=Grasps((cup,)), parts=parts)
    overlay = draw_overlay(frame, result_with(item, size=(480, 640)))
    assert tuple(overlay[290, 420]) == PART_COLORS["handle"] and not overlay[290, 520].any()
    red, green, blue = cv2.split(overlay[:280] / 255)
    ring = green > np.maximum(red, blue) + 0.2
    np.testing.assert_allclose(cv2.boundingRect(ring.view(np.uint8)), (298, 218, 44, 44), atol=2)
