"""Picking, following and placing on rendered tables, with the real models and true meshes."""

import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from affordance_ros import AffordanceError, Config, GraspRequest, Pipeline
from affordance_ros.evaluation.clear.clients import PickerClient
from affordance_ros.evaluation.clear.episode import Episode
from affordance_ros.evaluation.reaches import dense_points
from affordance_ros.geometry.reframe import transform_box
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.geometry.voxels import FIRST_TICK, empty_voxels
from affordance_ros.pipeline.picking import Picker
from affordance_ros.reach import Arm
from affordance_ros.reach.hulls import box_corners
from affordance_ros.simulation import shapes
from affordance_ros.simulation.arm import (
    JOINTS,
    READY,
    TRAY,
    Workcell,
    example_urdf,
    franka_urdf,
    furniture,
)
from affordance_ros.simulation.mesh import cuboid, plain
from affordance_ros.simulation.render import look_at, render, render_depth
from affordance_ros.simulation.scene import Body, Scene, builtin_scene, pose, rest
from affordance_ros.simulation.storage import PANEL, with_shelf
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.place import PlaceRequest
from affordance_ros.types.reach import ArmState, PickRequest, Relation
from affordance_ros.types.scene import Segmentation
from affordance_ros.types.world import Space

CAMERA = look_at((0.15, 0, 0.6), (0.5, 0, 0), fov_deg=70)
AT_READY = dict(zip(JOINTS, READY, strict=True))
APPLE = rest("apple", shapes.apple(), (0.5, -0.12))
MUG = rest("mug", shapes.mug(), (0.62, 0.02), yaw_deg=40)
BOWL = rest("bowl", shapes.bowl(0.09), (0.45, -0.32))


class Table:
    """The world is the frame of the arm's base."""

    def __init__(self, stages, *bodies, camera=CAMERA):
        self.pipeline, self.stamp_ns = Pipeline(Config(hand="panda"), stages), 0
        self.show(*bodies, camera=camera)

    def show(self, *bodies, camera=CAMERA, arm=None, state=None):
        self.scene, self.world = Scene(bodies, furniture()), camera.world_from_camera
        self.stamp_ns += 10**9
        self.truth = render(self.scene, camera, noise_seed=self.stamp_ns, stamp_ns=self.stamp_ns)
        frame = replace(self.truth.frame, up=self.truth.up, fixed_from_camera=self.world)
        frame = arm.filtered(frame, state) if arm else frame
        self.seen = frame, self.pipeline.process(frame)
        self.state = ArmState(AT_READY, self.world)
        return self.seen

    def id(self, name):
        ids = self.seen[1].mask[self.truth.labels == self.scene.label(name)]
        return int(np.bincount(ids).argmax())

    def pick(self, name, arm=None, state=None, **request):
        wanted = PickRequest((self.id(name),) if name else (), **request)
        return Picker(self.pipeline, arm).pick(*self.seen, wanted, state or self.state)

    def from_above(self, name, arm=None):
        """The steepest option. A slanted hand fits into no bowl, and may hide what it holds."""
        return min(self.pick(name, arm).options, key=lambda own: (self.world @ own.pose)[2, 2])

    def box(self, center, size_m):
        return transform_box(OrientedBox(center, (0, 0, 0, 1), size_m), invert(self.world))

    def placed(self, name, option, placement):
        """The true mesh where the hand would put it."""
        moved = self.world @ placement.pose @ invert(self.world @ option.pose)
        return replace(
            self.scene[name], world_from_object=moved @ self.scene[name].world_from_object
        )


@pytest.fixture(scope="module")
def franka():
    return Arm(franka_urdf(), "panda")


@pytest.fixture(scope="module")
def table(stages):
    return Table(stages, APPLE, MUG, BOWL)


def gap_m(one, other):
    return KDTree(dense_points(one)).query(dense_points(other)[::5])[0].min()


def test_a_franka_makes_each_offered_grasp_in_mujoco(table, franka):
    cell = Workcell(table.scene.objects)
    for name in "apple", "mug", "bowl":
        options = table.pick(name, franka).options
        assert options
        for option in options:
            approach, retreat = option.motion.approach, option.motion.retreat
            ends = (
                (approach[0], option.pre_grasp),
                (approach[-1], option.pose),
                (retreat[-1], option.retreat),
            )
            for row, goal in ends:
                reached = franka.link_pose(dict(zip(JOINTS, row, strict=True)))
                assert np.allclose(reached, table.world @ goal, atol=1e-3)
            assert cell.within_limits(np.vstack([approach, retreat]))
            hits = cell.would_hit(approach, option.grasp.opening_m)
            assert all("finger" in link and other == name for link, other in hits)


def test_a_ur_at_the_end_of_its_reach_still_gets_a_full_reply(table):
    arm = Arm(example_urdf("ur5_robot.urdf"), "robotiq_2f85", "tool0")
    joints = dict(zip(arm.joint_names, (0, -1.5, 1.5, -1.5, -1.5, 0), strict=True))
    request, back = GraspRequest("robotiq_2f85"), pose((0.42, 0, 0))
    state = ArmState(joints, back @ table.world)
    (unfiltered,) = table.pipeline.plan(*table.seen, [table.id("apple")], request)
    pick = table.pick("apple", arm, state)
    assert len(pick.options) == 5 and dict(pick.removed)["out_of_reach"] > 0
    assert {own.grasp.position for own in pick.options} != {
        own.position for own in unfiltered.items
    }
    for option in pick.options:
        reached = arm.link_pose(dict(zip(arm.joint_names, option.motion.approach[-1], strict=True)))
        assert np.allclose(reached, back @ table.world @ option.pose, atol=1e-3)
    far = table.pick("apple", arm, ArmState(joints, pose((0.9, 0, 0)) @ table.world))
    assert (far.options, far.reason) == ((), "out_of_reach")


def test_a_request_sets_its_workspace_count_and_lowest_score(table):
    assert table.pick(
        None, workspace=table.box((0.62, 0.02, 0), (0.15, 0.15, 0.4))
    ).object_id == table.id("mug")
    assert table.pick(None, workspace=table.box((0, 1, 0), (0.1, 0.1, 0.1))).reason == "no_object"
    near_half = table.pick("bowl", workspace=table.box((0.3, -0.3, 0), (0.25, 0.5, 0.4))).options
    assert len(near_half) == 5 and all((table.world @ own.pose)[0, 3] < 0.425 for own in near_half)
    assert [len(table.pick("bowl", count=count).options) for count in (1, 12)] == [1, 12]
    scores = [own.grasp.score for own in table.pick("apple", count=12).options]
    strict = table.pick("apple", count=12, min_score=scores[1]).options
    assert strict and min(own.grasp.score for own in strict) >= scores[1] > scores[-1]
    assert table.pick("apple", min_score=1).reason == "low_score"


def test_bad_requests_name_their_fault(table, franka):
    picker, load = Picker(table.pipeline, franka), table.pick("apple").options[0].load
    for request, cause in (
        (PickRequest(count=0), "count is 0"),
        (PickRequest(min_score=float("nan")), "min_score is nan"),
        (PickRequest((99,)), "no object 99"),
        (PickRequest(grasp=GraspRequest("icub")), "the arm has 'panda'"),
        (PickRequest(workspace=OrientedBox((0, 0, 0), (0, 0, 0, 0), (1, 1, 1))), "workspace is"),
        (PlaceRequest(load, surface_id=99), "surface_id is 99"),
        (PlaceRequest(load, inside_id=99), "inside_id is 99"),
        (PlaceRequest(load, inside_id=1, beside_id=2), "only one of"),
        (PlaceRequest(load, beside_id=load.object_id), "the load itself"),
    ):
        ask = picker.pick if isinstance(request, PickRequest) else picker.place
        with pytest.raises(AffordanceError, match=cause):
            ask(*table.seen, request, table.state)
    with pytest.raises(AffordanceError, match="the frame that the result was made from"):
        picker.pick(*with_state(table.seen, 0, "free", later_s=10), state=table.state)
    with pytest.raises(AffordanceError, match="give its state"):
        picker.pick(*table.seen)
    with pytest.raises(AffordanceError, match="no rigid pose"):
        picker.pick(*table.seen, state=ArmState(AT_READY, table.world.T))


def test_what_lies_in_or_on_another_goes_first(stages):
    block = rest("block", cuboid((0.07, 0.16, 0.05), [plain((220, 200, 40))]), (0.5, 0.0), 20)
    inside = Body("apple", shapes.apple(0.03), pose((0.45, -0.25, 0.006)))
    upon = Body("cube", cuboid((0.045,) * 3, [plain((30, 60, 200))]), pose((0.5, 0.0, 0.05), 20))
    table = Table(stages, rest("bowl", shapes.bowl(0.09), (0.45, -0.25)), inside, block, upon)
    apple, bowl, cube, block = map(table.id, ("apple", "bowl", "cube", "block"))
    relations = {Relation(apple, "lies_in", bowl), Relation(cube, "rests_on", block)}
    assert set(Picker(table.pipeline).relations(table.seen[1])) == relations
    beside_tray = table.box((0.5, -0.2, 0), (0.5, 0.6, 0.5))
    assert table.pick(None, workspace=beside_tray).object_id in (apple, cube)
    refused = table.pick("bowl")
    assert (refused.reason, refused.move_first) == (
        "carries_another",
        (Relation(apple, "lies_in", bowl),),
    )
    assert table.pick("cube").options[0].load.box.size_m[2] == pytest.approx(0.045, abs=0.008)


def test_a_hemmed_in_object_names_what_to_move(stages):
    bar = rest("bar", cuboid((0.14, 0.04, 0.03), [plain((30, 60, 200))]), (0.5, 0))
    wall = rest("wall", shapes.box((0.22, 0.05, 0.2)), (0.5, -0.05))
    table = Table(stages, bar, wall, rest("apple", shapes.apple(), (0.5, -0.3)))
    refused = table.pick("bar")
    assert refused.move_first == (Relation(table.id("wall"), "blocks", table.id("bar")),)
    assert "first move" in refused.message and not refused.options


@pytest.mark.parametrize("name", ["apple", "mug"])
def test_a_placed_object_stands_as_it_stood_where_it_was_asked(table, franka, name):
    picker, option = Picker(table.pipeline, franka), table.pick(name, franka).options[0]
    surface = max(table.seen[1].surfaces, key=lambda own: (table.world @ (*own.outline[0], 1))[2])
    tray = transform_box(TRAY, invert(table.world))
    for where in ({"surface_id": surface.id}, {"beside_id": table.id("bowl")}, {"region": tray}):
        found = picker.place(*table.seen, PlaceRequest(option.load, **where), table.state)
        assert len(found.items) == 5, found.message
        for placement in found.items:
            body = table.placed(name, option, placement)
            points = body.world_mesh.vertices
            assert body.world_from_object[2, 2] > 0.999 and 0 < points[:, 2].min() < 0.01
            assert all(gap_m(body, own) > 0.005 for own in table.scene.objects if own.name != name)
            if "beside_id" in where:
                assert gap_m(body, BOWL) < 0.12
            if "region" in where:
                assert (np.abs(points - TRAY.center)[:, :2] < np.divide(TRAY.size_m[:2], 2)).all()


def test_an_apple_goes_into_a_bowl_but_a_bowl_not_into_a_mug(table):
    picker, option = Picker(table.pipeline), table.from_above("apple")
    (best, *_) = picker.place(
        *table.seen, PlaceRequest(option.load, inside_id=table.id("bowl"))
    ).items
    points = table.placed("apple", option, best).world_mesh.vertices
    assert (
        np.hypot(*(points.mean(0)[:2] - (0.45, -0.32))) < 0.03
        and 0.004 < points[:, 2].min() < 0.035
    )
    load = table.pick("bowl").options[0].load
    assert load.spills
    assert not picker.place(*table.seen, PlaceRequest(load, inside_id=table.id("mug"))).items


def test_the_follower_keeps_up_and_gives_up_with_the_reason(stages):
    table = Table(stages, APPLE, MUG)

    def follower():
        return Picker(table.pipeline).follow(*table.seen, table.pick("apple"))

    first = table.world @ table.pick("apple").options[0].pose
    own = follower()
    progress = own.update(
        *table.show(APPLE, MUG, camera=look_at((0.35, -0.2, 0.3), (0.5, -0.1, 0), fov_deg=70))
    )
    assert not progress.replanned and np.allclose(table.world @ progress.option.pose, first)
    moved = rest("apple", shapes.apple(), (0.5, -0.16))
    progress = [own.update(*table.show(moved, MUG)) for _ in range(2)][-1]
    assert (table.world @ progress.option.pose)[:2, 3] == pytest.approx((0.5, -0.16), abs=0.015)
    other = follower()
    hand = Body("arm", shapes.arm(), pose((0.5, -0.26, 0.07), 90))
    assert own.update(*table.show(moved, MUG, hand)).reason == "person"
    gone = other.update(*table.show(MUG))
    assert (gone.status, gone.reason) == ("aborted", "gone")
    assert own.update(*table.show(moved, MUG)).status == "aborted"


def test_nothing_is_put_down_near_a_person(stages, table):
    load, hand = (
        table.pick("apple").options[0].load,
        Body("arm", shapes.arm(), pose((0.5, -0.1, 0.08), 150)),
    )
    busy = Table(stages, hand)
    found = Picker(busy.pipeline).place(
        *busy.seen, PlaceRequest(load, count=50, region=busy.box((0.45, -0.15, 0), (0.4, 0.6, 0.1)))
    )
    centres = transform_points(busy.world, np.array([own.box.center for own in found.items]))
    assert (
        dict(found.removed)["near_person"]
        and KDTree(dense_points(hand)).query(centres)[0].min() > 0.15
    )


def test_the_object_in_the_hand_is_neither_listed_nor_in_its_own_way(stages, franka):
    cell, camera = Workcell((APPLE,)), look_at((1.0, -0.1, 0.55), (0.45, -0.1, 0.05), fov_deg=70)
    table = Table(stages, APPLE, camera=camera)
    option = table.from_above("apple", franka)
    cell.travel(option.motion.approach[:1])
    cell.follow(option.motion.approach)
    cell.grip(0)
    cell.follow(option.motion.retreat)
    assert cell.held() == {"apple"}
    state = ArmState(cell.joints(), camera.world_from_camera, option.load)
    seen = table.show(*cell.objects, *cell.robot(), camera=camera, arm=franka, state=state)
    assert seen[0].robot[table.truth.labels == 1].mean() > 0.97 and not table.id("apple")
    picker = Picker(table.pipeline, franka)
    assert picker.pick(*seen, PickRequest((option.load.object_id,)), state).reason == "in_hand"
    beneath = table.box((0.5, -0.12, 0), (0.16, 0.16, 0.1))
    assert picker.place(*seen, PlaceRequest(option.load, region=beneath), state).items


def test_an_episode_spares_a_person_and_fills_the_tray(stages, franka):
    cell = Workcell((APPLE, replace(MUG, world_from_object=pose((0.45, -0.3, 0), 40))))
    client, visits = (
        PickerClient(Pipeline(Config(hand="panda"), stages), franka),
        iter([np.random.default_rng(0)]),
    )
    record = Episode(cell, client, franka, visit=lambda: next(visits, None)).clear_table()
    assert cell.in_tray("apple") and cell.in_tray("mug"), record.events
    assert record.spared == [True] and all(record.made) and record.tilts_deg["mug"] < 15


@pytest.mark.parametrize(
    ("name", "says"), [("pick_and_place", "put it down"), ("follow_grasp", "aborted: ")]
)
def test_the_examples_run(name, says, capsys, monkeypatch, stages):
    monkeypatch.setattr("affordance_ros.pipeline.pipeline.load_stages", lambda *_: stages)
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py"))
    assert says in capsys.readouterr().out


def test_the_manual_runs_as_it_is_printed(monkeypatch, stages):
    monkeypatch.setattr("affordance_ros.pipeline.pipeline.load_stages", lambda *_: stages)
    page, names = (Path(__file__).parents[1] / "docs" / "picking.md").read_text(), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert names["progress"].status == "go" and names["places"].items


def test_a_shelf_is_entered_and_left_from_the_front(stages):
    there, camera = pose((0.6, 0, 0), 180), look_at((0.05, 0, 0.2), (0.6, 0, 0.06), fov_deg=70)
    boards = [
        replace(own, world_from_object=there @ own.world_from_object)
        for own in with_shelf((0.3, 0.6, 0.24)).furniture
        if own.name == PANEL
    ]
    table = Table(
        stages, rest("box", shapes.box((0.07, 0.05, 0.17)), (0.55, -0.1)), *boards, camera=camera
    )
    option = table.pick("box").options[0]
    region = table.box((0.62, 0.12, 0.02), (0.24, 0.3, 0.1))
    request = PlaceRequest(option.load, region=region)
    placement = Picker(table.pipeline).place(*table.seen, request).items[0]
    for inside, outside in (option.pose, option.retreat), (placement.pose, placement.pre_place):
        x, _, z = (table.world @ (outside - inside))[:3, 3]
        assert x < -0.1 and z == pytest.approx(0.02, abs=0.002)


def with_state(seen, object_id, state, later_s=0):
    frame, result = seen
    objects = (replace(own, state=state) if own.id == object_id else own for own in result.objects)
    return replace(frame, stamp_ns=frame.stamp_ns + later_s * 10**9), replace(
        result, objects=(*objects,)
    )


def test_the_follower_heeds_states_and_not_a_jump_of_tf(table):
    picker, pick, apple = Picker(table.pipeline), table.pick("apple"), table.id("apple")
    follower = picker.follow(*table.seen, pick)
    seen = [with_state(table.seen, apple, "unknown", later_s) for later_s in (0, 2, 4)]
    assert [follower.update(*own).status for own in seen] == ["go", "wait", "aborted"]
    at_fingers = picker.follow(*table.seen, pick)
    for frame, result in seen:
        near = [
            replace(own, segment=replace(own.segment, near_body=True)) for own in result.objects
        ]
        assert at_fingers.update(frame, replace(result, objects=(*near,))).status == "go"
    held = with_state(table.seen, apple, "held")
    receiving = picker.follow(*held, pick)
    assert receiving.update(*held).status == "go"
    assert receiving.update(*with_state(table.seen, apple, "in_use")).status == "aborted"
    frame, result = table.seen
    mapped = replace(result, space=Space(empty_voxels(8, 2), np.eye(4), FIRST_TICK))
    jumped = replace(frame, fixed_from_camera=pose((0, 0.01, 0)) @ table.world)
    progress = picker.follow(frame, mapped, pick).update(jumped, mapped)
    assert np.allclose(progress.option.pose, pick.options[0].pose)


def test_nothing_goes_into_what_is_closed_or_held_nor_onto_what_is_flat(stages, table):
    picker, load, bowl = (
        Picker(table.pipeline),
        table.pick("apple").options[0].load,
        table.id("bowl"),
    )
    held = with_state(table.seen, bowl, "held")
    assert picker.place(*held, PlaceRequest(load, inside_id=bowl)).reason == "held"
    flat = Table(stages, rest("box", shapes.box((0.16, 0.2, 0.005)), (0.45, -0.1)))
    load = replace(load, object_id=99)
    assert (
        picker.place(*flat.seen, PlaceRequest(load, inside_id=flat.id("box"))).reason
        == "not_a_container"
    )
    region = flat.box((0.45, -0.15, 0), (0.3, 0.5, 0.1))
    found = picker.place(*flat.seen, PlaceRequest(load, region=region, count=50))
    centres = transform_points(flat.world, np.array([own.box.center for own in found.items]))
    assert (np.abs(centres[:, :2] - (0.45, -0.1)) > (0.1, 0.12)).any(1).all()


def test_a_dome_is_no_container_whatever_its_name(stages, table):
    load = replace(table.from_above("apple").load, object_id=99)
    upturned = pose((0.45, -0.1, BOWL.mesh.vertices[:, 2].max())) @ np.diag([1, -1, -1, 1])
    dome = Table(stages, replace(BOWL, world_from_object=upturned))
    request = PlaceRequest(load, inside_id=dome.id("bowl"))
    assert Picker(dome.pipeline).place(*dome.seen, request).reason == "not_a_container"


def by_depth_alone(table, camera, *bodies):
    """A later frame in which the networks have found nothing, not even a person."""
    frame, result = table.seen
    depth_m, _ = render_depth(Scene(bodies, furniture()), camera, np.random.default_rng(0))
    nothing = Segmentation((), np.zeros_like(result.segmentation.labels), None, None)
    frame = replace(frame, depth_m=depth_m, fixed_from_camera=camera.world_from_camera)
    return frame, replace(result, objects=(), segmentation=nothing, space=None)


def test_a_hand_is_noticed_where_the_first_view_was_hidden(stages):
    box = rest("box", shapes.box((0.06, 0.2, 0.22)), (0.5, -0.1))
    table = Table(stages, box, camera=look_at((0.1, -0.1, 0.4), (0.5, -0.1, 0.1), fov_deg=70))
    close = look_at((0.58, -0.1, 0.4), (0.55, -0.1, 0), fov_deg=70)
    fingers = Body("hand", shapes.box((0.09, 0.08, 0.03)), pose((0.58, -0.1, 0.06)))
    for bodies, reason in ((box,), None), ((box, fingers), "touched"):
        follower = Picker(table.pipeline).follow(*table.seen, table.pick("box"))
        assert follower.update(*by_depth_alone(table, close, *bodies)).reason == reason


def test_an_object_that_looks_like_an_arm_is_no_person(table):
    picker, pick, apple = Picker(table.pipeline), table.pick("apple"), table.id("apple")
    frame, result = with_state(table.seen, apple, "held")
    for names, status in (("apple",), "go"), (("apple", "mug"), "aborted"):
        bodies = np.isin(table.truth.labels, [*map(table.scene.label, names)])
        mistaken = replace(result, segmentation=replace(result.segmentation, bodies=bodies))
        assert picker.follow(*table.seen, pick).update(frame, mistaken).status == status


def test_a_load_goes_into_a_gap_that_only_just_fits(table):
    load = replace(table.from_above("apple").load, object_id=99)
    off_m = load.box.size_m[1] / 2 + 0.025
    walls = [
        rest("wall", shapes.box((0.3, 0.02, 0.015)), (0.5, -0.1 + side * off_m)) for side in (-1, 1)
    ]
    request = PlaceRequest(load, region=table.box((0.5, -0.1, 0), (0.26, 2 * off_m, 0.1)))
    found = Picker(table.pipeline).place(*by_depth_alone(table, CAMERA, *walls), request)
    assert found.items, found.message
    for own in found.items:
        corners = transform_points(table.world, box_corners(own.box))
        assert np.abs(corners[:, 1] + 0.1).max() < off_m - 0.01


def test_the_follower_notices_a_nudge_and_a_knife_end_for_end(stages):
    knife = builtin_scene()["knife"].mesh
    table = Table(stages, APPLE, rest("knife", knife, (0.42, -0.28), 75))
    picker = Picker(table.pipeline)
    followers = [picker.follow(*table.seen, table.pick(own)) for own in ("apple", "knife")]
    first = table.world @ table.pick("apple").options[0].pose
    changed = (
        rest("apple", shapes.apple(), (0.51, -0.12)),
        rest("knife", knife, (0.42, -0.28), 255),
    )
    for _ in range(2):
        seen = table.show(*changed)
        nudged, turned = (own.update(*seen) for own in followers)
    assert nudged.status == "go" and not np.allclose(table.world @ nudged.option.pose, first)
    on_knife = invert(changed[1].world_from_object) @ table.world @ turned.option.pose
    assert on_knife[0, 3] > 0  # The handle is on its +x side.


def test_the_follower_takes_no_other_object_in_the_same_place(table):
    (frame, result), mug = table.seen, table.id("mug")
    objects = (replace(own, id=99) if own.id == mug else own for own in result.objects)
    swapped = replace(
        result, objects=(*objects,), mask=np.where(result.mask == mug, 99, result.mask)
    )
    follower = Picker(table.pipeline).follow(frame, result, table.pick("mug"))
    assert follower.update(frame, swapped).reason == "gone"
