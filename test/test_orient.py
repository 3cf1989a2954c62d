"""The shipped heads and the habitats, on scenes of known pose."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from affordance_ros.config import Config
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.vocabulary import Habitat
from affordance_ros.orient import Habitats, check_against_depth, relate_to_people
from affordance_ros.orient.axes import make_orientation
from affordance_ros.orient.opening import depth_belief
from affordance_ros.orient.person_frame import relative_to_person
from affordance_ros.simulation import shapes
from affordance_ros.simulation.mesh import join, lathe, plain
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene, empty_table, rest
from affordance_ros.types.frame import Frame
from affordance_ros.types.people import Interaction
from affordance_ros.types.pose import Orientation
from affordance_ros.types.semantics import Affordance, Identity, Scored

UP = (0.0, -1.0, 0.0)
CAMERA = look_at((0.45, 0.1, 0.42), (0, 0.04, 0.04), 320, 240, fov_deg=40)


def identity(*traits, shape="cylinder", affordance="contain"):
    return Identity(
        affordance=Affordance(affordance, 0.9, explanation="mug"),
        shape=Scored(shape, 1),
        traits=tuple(Scored(trait, 1) for trait in traits),
    )


MUG = identity("open", "has_up", "has_front")


def view(stages, mesh, yaw_deg=0, tilt_deg=0):
    scene = empty_table().add(rest("it", mesh, (0, 0), yaw_deg, tilt_deg))
    seen = render(scene, CAMERA, noise_seed=0)
    segmentation = stages.segment(seen.frame, (), Config())
    assert len(segmentation.segments) == 1
    return seen.frame, segmentation, seen.camera_from_object["it"][:3, :3]


def orient(stages, frame, segmentation, known):
    embeddings = stages.encode(frame.color, (segmentation.segments[0].box,), (), False)
    return stages.orient(frame, segmentation, embeddings, (known,))[0]


def degrees_between(a, b):
    return math.degrees(math.acos(np.clip(np.dot(a, b), -1, 1)))


@pytest.mark.parametrize(
    ("yaw_deg", "tilt_deg", "verdict"),
    [
        (80, 0, "active: upright"),
        (-50, 0, "active: upright"),
        (40, 90, "on its side"),
        (-70, 90, "on its side"),
        (100, 180, "upside down"),
    ],
)
def test_a_mug_in_each_posture(stages, yaw_deg, tilt_deg, verdict):
    frame, segmentation, truth = view(stages, shapes.mug(), yaw_deg, tilt_deg)
    found = orient(stages, frame, segmentation, MUG)
    assert degrees_between(found.up, truth[:, 2]) < (15 if tilt_deg == 90 else 2)
    assert degrees_between(found.front, truth[:, 0]) < 30
    axes = Rotation.from_quat(found.orientation_xyzw).apply([(1, 0, 0), (0, 0, 1)])
    np.testing.assert_allclose(axes, [found.front, found.up], atol=1e-6)
    assert check_against_depth(frame, segmentation, 0, MUG, found) == found
    affordance = Habitats(load_knowledge().vocabulary.habitats)(MUG, found, segmentation.up)
    assert (affordance.label, affordance.active) == ("contain", tilt_deg == 0)
    assert affordance.explanation.startswith("mug; ")
    assert affordance.explanation.endswith(verdict)


@pytest.mark.parametrize(
    ("before", "after"),
    [((0, 0), (0, 180)), ((0, 180), (0, 0)), ((0, 0), (60, 90)), ((150, 90), (60, 90))],
)
def test_depth_alone_notices_that_a_mug_has_turned(stages, before, after):
    earlier = orient(stages, *view(stages, shapes.mug(), *before)[:2], MUG)
    frame, segmentation, truth = view(stages, shapes.mug(), *after)
    now = check_against_depth(frame, segmentation, 0, MUG, earlier)
    assert degrees_between(now.up, truth[:, 2]) < 20
    assert now.confidence < earlier.confidence


def test_a_full_mug_is_upright(stages):
    coffee = lathe([(0.034, 0.083), (0, 0.083)], plain((70, 40, 20)))
    frame, segmentation, truth = view(stages, join([shapes.mug(), coffee]), 90)
    assert degrees_between(orient(stages, frame, segmentation, MUG).up, truth[:, 2]) < 2


def test_a_stereo_tail_does_not_lay_an_upright_cup_down(stages):
    wall = shapes.vessel([(0.028, 0), (0.038, 0.09)], 0.003, plain(180), plain(180))
    scene, shares = empty_table().add(rest("cup", wall, (0, 0))), []
    for eye in ((0.9, 0, 0.35), (0.8, 0.1, 0.45), (0.7, -0.1, 0.55), (0.6, 0, 0.3)):
        seen = render(scene, look_at(eye, (0, 0, 0.05), 320, 240, fov_deg=30))
        window = np.ones((9, 9), np.uint8)
        disparity = cv2.blur(cv2.dilate(np.nan_to_num(1 / seen.frame.depth_m), window), (23, 23))
        frame = replace(seen.frame, depth_m=1 / disparity.clip(0.1))
        segment = max(stages.segment(frame, (), Config()).segments, key=lambda s: len(s.points))
        belief = depth_belief(segment.points, np.array(seen.up), is_open=True)
        shares.append(belief.probabilities[belief.directions @ seen.up > 0.7].sum())
    assert min(shares) > 0.5, shares


def test_colour_alone_tells_an_upturned_bowl(stages):
    bowl = identity("open", "has_up")
    for tilt_deg in (0, 180):
        frame, segmentation, truth = view(stages, shapes.bowl(), 0, tilt_deg)
        blind = replace(segmentation.segments[0], points=np.empty((0, 3), np.float32), support=None)
        flat = replace(segmentation, segments=(blind,), up=None)
        found = orient(stages, Frame(frame.color), flat, bowl)
        assert degrees_between(found.up, truth[:, 2]) < 30
        assert Habitats(load_knowledge().vocabulary.habitats)(bowl, found, None).active == (
            tilt_deg == 0
        )


def test_a_fallen_bottle_points_to_its_cap_and_a_knife_to_its_tip(stages):
    for yaw_deg in (70, 230):
        frame, segmentation, truth = view(stages, shapes.bottle(), yaw_deg, 90)
        found = orient(stages, frame, segmentation, identity("has_up"))
        assert degrees_between(found.up, truth[:, 2]) < 15
        frame, segmentation, truth = view(stages, shapes.knife(), yaw_deg)
        found = orient(stages, frame, segmentation, identity("has_front", shape="long"))
        assert degrees_between(found.front, -truth[:, 0]) < 10


def test_the_pipeline_gives_each_object_only_the_axes_that_it_has(pipeline, builtin):
    result = pipeline.process(builtin.frame)
    by_id = {item.id: item for item in result.objects}

    def axes(name):
        ids = result.mask[builtin.labels == builtin_scene().label(name)]
        return by_id[np.bincount(ids[ids > 0]).argmax()].orientation

    assert axes("apple") == Orientation()
    assert axes("knife").up is None
    assert axes("bottle").front is None and axes("bowl").front is None
    for name in ("mug", "bowl", "bottle", "box"):
        assert degrees_between(axes(name).up, builtin.up) < 2


def test_habitats_when_unsure_and_for_closed_things():
    habitats, fallen = (
        Habitats(load_knowledge().vocabulary.habitats),
        Orientation((1, 0, 0), confidence=0.9),
    )
    assert habitats(identity("has_up"), fallen, UP).active
    assert not habitats(identity(affordance="unknown"), fallen, UP).active
    for unsure in (Orientation(), Orientation(UP, confidence=0.3)):
        affordance = habitats(MUG, unsure, UP)
        assert not affordance.active and "uncertain" in affordance.explanation
    # Gravity decides, and not the image: this camera lies on its side.
    assert habitats(MUG, fallen, (1, 0, 0)).active
    assert not habitats(MUG, fallen, None).active


def test_a_habitat_without_a_trait_holds_for_every_object():
    habitats = Habitats({"wear": Habitat(max_tilt_deg=20, needs="sole down")})
    leaning = Orientation((0.5, -math.sqrt(0.75), 0), confidence=1)
    affordance = habitats(identity(affordance="wear"), leaning, UP)
    assert not affordance.active and "sole down, but it is tilted" in affordance.explanation


def test_a_cup_tipped_towards_a_person_points_back_at_them_from_any_side():
    for turn in Rotation.from_rotvec(np.random.default_rng(0).normal(size=(20, 3))):
        ahead, left, up = turn.as_matrix().T
        cup, person = make_orientation(-ahead, left, 1), make_orientation(None, ahead, 0.8)
        seen = relative_to_person(cup, person, tuple(up))
        np.testing.assert_allclose([seen.up, seen.front], [(-1, 0, 0), (0, 1, 0)], atol=1e-6)
    assert relative_to_person(cup, replace(person, confidence=0.2), UP) is None


def test_only_pairs_that_interact_get_relative_axes():
    frame, cup = Frame(np.zeros((64, 64, 3), np.uint8)), make_orientation(np.array(UP), None, 1)
    drinker, bystander = (
        Interaction((0, 0, 30, 60), 0, 0.1, 0.8),
        Interaction((30, 0, 60, 60), 0, 0.05, 0),
    )
    related = relate_to_people(
        frame,
        (drinker, bystander),
        (cup,),
        UP,
        (drinker.person_box, bystander.person_box),
        None,
        lambda *_: (make_orientation(None, np.array([1.0, 0, 0]), 0.9),) * 2,
    )
    assert related[0].relative.up == pytest.approx((0, 0, 1))
    assert related[1] == bystander
