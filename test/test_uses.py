"""Uses, unknown names and taught tasks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from test_knowledge import KNOWLEDGE, VOCABULARY, mixed, sure_of

from affordance_ros import AffordanceError, Config, GraspRequest, Pipeline
from affordance_ros.cli.main import main
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.uses import all_uses, shipped_uses
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.orient import Habitats
from affordance_ros.pipeline import load_stage
from affordance_ros.reason import Reasoner, with_seen_opening
from affordance_ros.types.pose import Orientation
from affordance_ros.types.semantics import Parts
from affordance_ros.yaml_file import read_yaml

UP = (0.0, -1.0, 0.0)
LESSON = """
uses:
  prop: {asked_by: [prop a door open with], objects: [box]}
  cut: {objects: [apple]}
habitats:
  prop: {max_tilt_deg: 20}
tasks:
  pour:
    use: pour
    grips: [{part: body, slices: central, from_side: true}]
    rules: [wall]
"""


def identify(attributes):
    return Reasoner(KNOWLEDGE)([attributes], None, Config())[0]


@pytest.mark.parametrize(
    ("name", "label", "uses"),
    [
        ("mug", "contain", {"contain", "pour", "drink"}),
        ("can", "contain", {"package"}),
        ("spice_jar", "contain", {"package", "season"}),
        ("scissors", "hand_over", {"hand_over", "cut"}),
        ("drill", "hand_over", {"hand_over", "drill", "screw", "fasten"}),
        ("hand", "unknown", set()),
    ],
)
def test_every_use_stands_beside_the_papers_label(name, label, uses):
    affordance = identify(sure_of(name)).affordance
    assert (affordance.label, {use.label for use in affordance.uses}) == (label, uses)


def test_only_open_things_contain_and_every_listed_object_exists():
    containers = all_uses(VOCABULARY)["contain"].objects
    assert {*containers} == {n for n, e in VOCABULARY.objects.items() if "open" in e.traits}
    listed = {name for use in shipped_uses().uses.values() for name in use.objects}
    assert listed <= VOCABULARY.objects.keys()


def test_a_use_is_sure_where_the_name_is_not():
    cut = identify(mixed("knife", "scissors", 0.5)).affordance.use("cut")
    assert (cut.score, cut.part) == (pytest.approx(1), "working_end")
    assert cut.explanation == "knife 0.50 or scissors 0.50 > cut 1.00"


def test_a_fallen_mug_cannot_pour_but_a_fallen_bottle_can():
    habitats, fallen = Habitats(VOCABULARY.habitats), Orientation((1, 0, 0), confidence=1.0)
    mug, bottle = identify(sure_of("mug")), identify(sure_of("bottle"))
    assert habitats(mug, replace(fallen, up=UP), UP).use("pour").active
    assert not any(use.active for use in habitats(mug, fallen, UP).uses)
    assert habitats(mug, fallen, UP).use("pour").explanation.endswith("it is on its side")
    assert habitats(bottle, fallen, UP).use("pour").active


def test_an_unsure_name_is_unknown_and_what_is_seen_is_told():
    rivals = np.mean([sure_of(name).name for name in ("knife", "peeler", "screwdriver")], 0)
    identity = identify(replace(sure_of("knife"), name=rivals))
    assert (identity.name.label, identity.affordance.label) == ("unknown", "hand_over")
    assert identity.affordance.explanation.startswith("unknown object (perhaps knife 0.33 or")
    assert "> long 1.00 >" in identity.affordance.explanation
    assert "> handle thick 1.00 >" in identity.affordance.explanation


def test_an_explanation_gives_no_step_that_was_not_seen():
    food = sure_of("apple").category
    explanation = identify(replace(sure_of("mug"), category=food)).affordance.explanation
    assert explanation.startswith("mug 1.00 > cylinder 1.00")
    assert " 0.0" not in explanation


def seen_with(opening_share):
    on_opening = np.arange(100) < 100 * opening_share
    return Parts(np.zeros((100, 3)), np.eye(4)[3 * on_opening])


@pytest.mark.parametrize(
    ("attributes", "opening_share", "contains"),
    [
        (sure_of("spice_jar"), 0, False),
        (sure_of("box"), 0.4, True),
        (mixed("cup", "spice_jar", 0.6), 0, False),
        (mixed("cup", "spice_jar", 0.3), 0.3, True),
        (sure_of("mug"), 0, True),
        (sure_of("tape_roll"), 0.4, False),
    ],
)
def test_the_seen_opening_corrects_the_name(attributes, opening_share, contains):
    named = identify(attributes)
    identity = with_seen_opening(named, seen_with(opening_share), 0.4)
    assert (identity.affordance.use("contain") is not None) == contains
    assert contains or identity.affordance.use("pour") is None
    assert identity.trait("open") >= max(named.trait("open"), 0.4 * contains)


def test_a_folder_of_the_release_has_the_shipped_uses():
    uses = all_uses(load_knowledge(Path(__file__).parent / "format1" / "knowledge").vocabulary)
    assert "scissors" in uses["cut"].objects
    assert uses["measure"].objects == ("pipette",)
    assert "lab_mug" in uses["contain"].objects


def test_a_taught_task_use_and_habitat_are_obeyed(stages, builtin, tmp_path):
    (tmp_path / "lab.yaml").write_text(LESSON)
    assert main(["teach", str(tmp_path / "lab.yaml"), "--out", str(tmp_path / "lab")]) == 0
    config = Config(knowledge=str(tmp_path / "lab"), task="pour", hand="franka")
    taught = {name: load_stage(name, config, None) for name in ("reason", "grasp")}
    pipeline = Pipeline(config, replace(stages, **taught))
    result = pipeline.process(builtin.frame)
    things = {item.identity.name.label: item for item in result.objects}
    assert {grasp.rule for grasp in things["mug"].grasps.items} == {"pour_body"}
    assert things["knife"].grasps.reason == "wrong_use"
    assert all(things[name].identity.affordance.use("cut") for name in ("knife", "apple"))
    with pytest.raises(AffordanceError, match="use one of move, use, handover, receive, pour"):
        pipeline.plan(builtin.frame, result, [things["mug"].id], GraspRequest(task="stir"))
    with pytest.raises(AffordanceError, match="task is 'pour'"):
        Pipeline(Config(task="pour"), stages)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("use: pour", "use: poor", "line 9: tasks.pour.use: 'poor' is new"),
        ("[wall]", "[wal]", "line 11: tasks.pour.rules: 'wal' is new; use one of central_slices"),
        ("use: pour", "states: [in_use]", "line 9: .*'free' or 'held'"),
        ("[box]", "[bocks]", "line 3: uses.prop.objects: 'bocks' is new"),
        ("  pour:\n", "  stir: {use: stir}\n  pour:\n", "line 8: .*say where to hold"),
    ],
)
def test_a_mistake_in_a_task_or_a_use_names_its_line(tmp_path, old, new, message):
    (tmp_path / "lab.yaml").write_text(LESSON.replace(old, new))
    with pytest.raises(AffordanceError, match=message):
        read_yaml(tmp_path / "lab.yaml", Vocabulary, VOCABULARY)
