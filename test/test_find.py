"""Requests on rendered scenes, whose true places and sizes are known."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from affordance_ros import AffordanceError, Pipeline
from affordance_ros.encode.text import TextEncoder
from affordance_ros.find import Finder
from affordance_ros.geometry.reframe import transform_result
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.word_embeddings import PROMPT, load_words
from affordance_ros.runtime import Runtime
from affordance_ros.simulation import shapes
from affordance_ros.simulation.render import render
from affordance_ros.simulation.scene import builtin_scene, pose, rest
from affordance_ros.types.result import RememberedObject


@pytest.fixture(scope="module")
def finder():
    return Finder(load_knowledge(), Runtime())


def look(stages, scene):
    """The result, and each of its ids' true name."""
    seen = render(scene, noise_seed=0)
    result = Pipeline(stages=stages).process(seen.frame)
    ids = [
        np.bincount(result.mask[seen.labels == n + 1]).argmax() for n in range(len(scene.objects))
    ]
    return result, {int(own): body.name for own, body in zip(ids, scene.objects, strict=True)}


@pytest.fixture(scope="module")
def table(stages):
    return look(stages, builtin_scene())


@pytest.fixture(scope="module")
def mugs(stages):
    scene = builtin_scene().only("mug", "apple")
    twin = rest("twin", shapes.mug(), (-0.1, 0.1), yaw_deg=-100)
    return look(stages, scene.add(twin, rest("fallen", shapes.mug(), (0.1, 0), 20, tilt_deg=90)))


def ask(finder, scene, text):
    result, names = scene
    return [names[match.object_id] for match in finder(result, text).matches]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Please hand me the cup.", "mug"),
        ("the ceramic coffee cup", "mug"),
        ("a water bottle", "bottle"),
        ("the butter knife", "knife"),
        ("fruit", "apple"),
        ("a blade", "knife"),
        ("the red fruit", "apple"),
        ("something to cut with", "knife"),
        ("something to eat", "apple"),
        ("the tallest thing", "bottle"),
        ("the nearest object", "knife"),
        ("the thing behind the mug", "box"),
        ("the thing in front of the bottle", "apple"),
        ("the thing to the left of the knife", "mug"),
        ("the object closest to the box", "bowl"),
        ("the thing between the box and the bottle", "bowl"),
        ("the knife or the hammer", "knife"),
        ("the thing behind the knife and between the box and the bottle", "bowl"),
        ("the apple lying next to the bottle", "apple"),
        ("the mug with a handle", "mug"),
    ],
)
def test_the_right_object_comes_first(finder, table, text, name):
    assert ask(finder, table, text)[0] == name


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("a shoe", "nothing looks like 'shoe'"),
        ("a stethoscope", "nothing looks like"),
        ("the knife block", "nothing looks like"),
        ("an apple corer", "nothing looks like"),
        ("the blue apple", "no apple looks blue"),
        ("something to write with", "nothing serves"),
        ("the mug next to the hammer", "the hammer is not found"),
        ("the mug that is not next to the hammer", "the hammer is not found"),
        ("the apple behind the bottle", "no such apple is behind"),
        ("the apple in the bowl", "no such apple is in"),
        ("the one she is holding", "is held"),
        ("the apple in front of the bottle and left of the mug", "no such apple is left of"),
    ],
)
def test_nothing_fits_and_the_answer_says_why(finder, table, text, why):
    found = finder(table[0], text)
    assert found.best is None
    assert why in found.explanation


def test_what_is_excluded_is_never_given(finder, table):
    assert {*ask(finder, table, "anything but the knife")} == {*table[1].values()} - {"knife"}
    assert not ask(finder, table, "something to cut with other than the knife")


def test_equals_tie_until_a_place_tells_them_apart(finder, mugs):
    result, names = mugs
    found = finder(result, "the mug")
    assert {"mug", "twin"} <= {names[own] for own in found.tied}
    assert "fit equally" in found.explanation
    for text, name in (
        ("the mug on the left", "mug"),
        ("the second mug from the left", "fallen"),
        ("the mug at the back", "twin"),
        ("the mug on its side", "fallen"),
    ):
        assert ask(finder, mugs, text) == [name]
        assert not finder(result, text).ambiguous


def test_a_fallen_mug_is_nothing_to_drink_from(finder, mugs):
    assert {*ask(finder, mugs, "something to drink from")} == {"mug", "twin"}


def test_a_thing_of_the_wrong_size_does_not_fit_the_name(finder, table):
    result, names = table
    [apple] = [item for item in result.objects if names[item.id] == "apple"]
    huge = replace(apple, segment=replace(apple.segment, points=apple.segment.points * 8))
    assert finder(replace(result, objects=(apple,)), "the apple").best
    assert finder(replace(result, objects=(huge,)), "the apple").best is None


def test_the_medium_one_and_the_deeper_container(finder, table):
    result, names = table
    [bowl] = [item for item in result.objects if names[item.id] == "bowl"]
    up, points = np.array(result.up), bowl.segment.points
    heights_m = points @ up + bowl.segment.support.offset_m

    def bowls(*shapes):
        segments = (replace(bowl.segment, points=own, support=None) for own in shapes)
        items = (replace(bowl, id=n, segment=own) for n, own in enumerate(segments, 1))
        return replace(result, objects=tuple(items))

    sizes = bowls(points * 1.2, points * 0.8, points)
    assert finder(sizes, "the medium-sized bowl").best.object_id == 3
    flat_and_deep = bowls(points - 0.8 * np.outer(heights_m, up), points)
    found = finder(flat_and_deep, "something to put soup in")
    assert (found.best.object_id, found.ambiguous) == (2, False)


def test_a_held_object(finder, table):
    result, names = table
    held = [replace(o, state="held") if names[o.id] == "box" else o for o in result.objects]
    assert ask(finder, (replace(result, objects=tuple(held)), names), "what she holds") == ["box"]


def test_what_is_remembered_ranks_after_what_is_seen(finder, mugs):
    result, names = mugs
    [gone] = [item for item in result.objects if names[item.id] == "mug"]
    memory = RememberedObject(
        gone.id, gone.position, gone.grasps.bounds, gone.identity, 4.0, gone.embedding
    )
    rest_of = tuple(item for item in result.objects if item is not gone)
    matches = finder(replace(result, objects=rest_of, remembered=(memory,)), "a mug").matches
    assert [match.in_view for match in matches] == [True, True, False]
    assert matches[-1].explanation.endswith("last seen 4 s ago")
    alone = finder(replace(result, objects=(), remembered=(memory,)), "the largest cup")
    assert alone.best.object_id == gone.id


def test_without_depth_left_is_told_and_behind_is_not(finder, mugs):
    result, names = mugs
    flat = tuple(
        replace(o, position=None, segment=replace(o.segment, points=np.empty((0, 3)), support=None))
        for o in result.objects
    )
    result = replace(result, objects=flat, up=None)
    assert ask(finder, (result, names), "the leftmost mug") == ["mug"]
    for text in ("the mug behind the apple", "the largest mug", "the mug nearest the apple"):
        found = finder(result, text)
        assert found.best is None
        assert "depth" in found.explanation


def test_objects_that_were_not_looked_at_and_an_empty_scene(finder, table):
    result = table[0]
    unseen = tuple(replace(item, embedding=None) for item in result.objects)
    assert "6 not looked at yet" in finder(replace(result, objects=unseen), "mug").explanation
    assert finder(replace(result, objects=()), "mug").best is None


def test_a_result_in_another_frame_is_refused(finder, table):
    with pytest.raises(AffordanceError, match="the camera's"):
        finder(transform_result(table[0], pose(tilt_deg=40)), "the leftmost thing")


def test_a_request_must_be_text(finder, table):
    with pytest.raises(AffordanceError, match="give a str"):
        finder(table[0], None)


def test_threads_get_the_same_answers(finder, table):
    texts = ["a dagger", "the red thing", "a goblet", "something to pour from"] * 4
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda text: finder(table[0], text), texts))
    assert answers == [finder(table[0], text) for text in texts]


def test_the_stored_words_are_the_text_encoders():
    words, names = load_words().by_word, ["apple", "tape measure", "scenery"]
    fresh = TextEncoder(Runtime())([PROMPT.format(name) for name in names])
    assert (fresh * [words[name] for name in names]).sum(1).min() > 0.999
