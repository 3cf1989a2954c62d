import itertools
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from affordance_ros import AffordanceError, Config, Pipeline
from affordance_ros.cli.main import main
from affordance_ros.geometry.vectors import softmax
from affordance_ros.grasp.rules import Rule
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.vocabulary import ATTRIBUTES, Grip, Vocabulary
from affordance_ros.pipeline import load_stage
from affordance_ros.reason import Reasoner
from affordance_ros.reason.graph import AttributeGraph
from affordance_ros.reason.tree import tree_scores
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import builtin_scene
from affordance_ros.training.datasets import object_photos, room_photos
from affordance_ros.training.features import as_embeddings
from affordance_ros.training.knowledge.linear import fit_head
from affordance_ros.types.semantics import Attributes
from affordance_ros.yaml_file import read_yaml

KNOWLEDGE = load_knowledge()
VOCABULARY = KNOWLEDGE.vocabulary


def sure_of(name):
    entry = VOCABULARY.objects[name]
    posteriors = [[v == getattr(entry, key) for v in values] for key, values in ATTRIBUTES.items()]
    return Attributes(*map(np.float32, [[n == name for n in VOCABULARY.objects], *posteriors]))


def mixed(first, second, share):
    both = zip(vars(sure_of(first)).values(), vars(sure_of(second)).values(), strict=True)
    return Attributes(*(share * a + (1 - share) * b for a, b in both))


def test_what_may_be_an_open_container_is_called_one():
    doubts = [
        mixed("cup", "candle", 0.25),
        mixed("cup", "candle", 0.1),
        mixed("can", "candle", 0.25),
    ]
    answers = [one.affordance for one in Reasoner(KNOWLEDGE)(doubts, None, Config())]
    assert [answer.label for answer in answers] == ["contain", "hand_over", "hand_over"]
    assert answers[0].score < 0.5
    assert answers[0].explanation.startswith("may be an open container: ")
    assert "cup 0.25" in answers[0].explanation


def test_no_room_vetoes_any_objects_affordance():
    attributes = [sure_of(name) for name in VOCABULARY.objects]
    expected = [(*entry.affordances, "unknown")[0] for entry in VOCABULARY.objects.values()]
    for room in np.eye(len(VOCABULARY.rooms) + 1):
        identities = Reasoner(KNOWLEDGE)(attributes, room, Config())
        assert [identity.affordance.label for identity in identities] == expected


def test_the_room_tips_a_close_call_and_the_path_says_so():
    torn = mixed("marker", "toothbrush", 0.5)
    brush = {}
    for room in ("bathroom", "office"):
        posterior = np.float32([name == room for name in ("", *VOCABULARY.rooms)])
        affordance = Reasoner(KNOWLEDGE)([torn], posterior, Config())[0].affordance
        brush[room] = next(own.score for own in affordance.scores if own.label == "brush")
        assert "> long 1.00 > plastic 1.00 >" in affordance.explanation
        assert room in affordance.explanation
        assert sum(own.score for own in affordance.scores) == pytest.approx(1, abs=1e-5)
    assert brush["bathroom"] > brush["office"]


def test_the_graph_equals_a_walk_over_every_path():
    graph, random = AttributeGraph(VOCABULARY), np.random.default_rng(0)
    posteriors = [random.dirichlet(np.ones(len(layer))) for layer in graph.layers]
    paths = list(itertools.product(*(range(len(layer)) for layer in graph.layers)))
    weights = np.array(
        [
            graph._paths[:, s, t, c, r]
            * np.prod([p[i] for p, i in zip(posteriors, (s, t, c, r), strict=True)])
            for s, t, c, r in paths
        ]
    )
    np.testing.assert_allclose(graph._paths.sum((1, 2, 3, 4)), 1)
    scores = graph.scores(*(posterior[None] for posterior in posteriors))[0]
    np.testing.assert_allclose(scores, weights.sum(0) / weights.sum())
    best = [layer[i] for layer, i in zip(graph.layers, paths[weights[:, 1].argmax()], strict=True)]
    assert [label for label, _ in graph.heaviest_path(1, *posteriors)] == best


def test_the_stored_tree_answers_as_scikit_learn_does():
    random = np.random.default_rng(0)
    model = DecisionTreeClassifier(max_depth=6).fit(
        random.random((300, 5)), random.integers(3, size=300)
    )
    tree = model.tree_
    arrays = (
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.value[:, 0],
    )
    keys = ("left", "right", "feature", "threshold", "scores")
    tensors = {f"tree.{key}": array for key, array in zip(keys, arrays, strict=True)}
    rows = random.random((100, 5))
    np.testing.assert_allclose(tree_scores(tensors, rows), model.predict_proba(rows))


def test_a_head_with_a_plain_prior_is_logistic_regression():
    random, labels = np.random.default_rng(0), np.arange(90) % 3
    rows = (np.eye(8)[labels] + random.normal(0, 0.7, (90, 8))).astype(np.float32)
    head = fit_head(np.zeros((3, 9), "f"), rows, labels, 90 * np.eye(3), np.arange(3))
    reference = LogisticRegression(C=1, fit_intercept=False).fit(rows - rows.mean(0), labels)
    ours = softmax(rows @ head[:, :-1].T + head[:, -1])
    np.testing.assert_allclose(ours, reference.predict_proba(rows - rows.mean(0)), atol=0.02)


def test_a_blank_patch_is_unknown(stages, builtin):
    embeddings = stages.encode.embed([builtin.frame.color[430:470, 20:60]])[0]
    (identity,) = stages.reason(stages.attributes(as_embeddings(embeddings)), None, Config())
    assert identity.affordance.label == "unknown"


def test_teaching_by_words_and_by_photographs(stages, builtin, tmp_path, capsys):
    (tmp_path / "shots").mkdir()
    for index, yaw_deg in enumerate((10, 60, 200)):
        scene = builtin_scene().only("box").move("box", (0, 0), yaw_deg)
        view = render(scene, look_at(width=320, height=240))
        shot = Image.fromarray(view.frame.color).crop(np.add(view.box(1), (-8, -8, 8, 8)).tolist())
        shot.save(tmp_path / "shots" / f"{index}.JPG", "JPEG")
    (tmp_path / "lab.yaml").write_text("""
affordances: [measure, cut, drink]
habitats:
  drink: {max_tilt_deg: 20}
grips:
  drink:
    move: [{part: wall}, {slices: central, from_side: yes}]
rooms:
  Wet lab: {words: laboratory}
objects:
  KX-7: {affordances: [measure], photos: shots, rooms: [wet lab]}
  knife: {affordances: cut}
  mineral_water:
    affordances: [drink]
    words: [plastic bottle of water with a blue cap]
    labels: bottle
""")
    command = ["teach", str(tmp_path / "lab.yaml"), "--out", str(tmp_path / "lab")]
    assert main(command) == 0
    assert main(command) == 1  # it would overwrite
    config = Config(knowledge=str(tmp_path / "lab"))
    taught = {
        name: load_stage(name, config, None) for name in ("attributes", "room", "reason", "grasp")
    }
    result = Pipeline(config, replace(stages, **taught)).process(builtin.frame)
    uses = {item.identity.name.label: item.identity.affordance.label for item in result.objects}
    assert uses["kx_7"] == "measure"
    assert uses["knife"] == "cut"
    assert uses["mineral_water"] == "drink"
    [water] = [item for item in result.objects if item.identity.name.label == "mineral_water"]
    assert water.identity.affordance.explanation.endswith("; active: upright")
    assert {grasp.rule for grasp in water.grasps.items} == {"drink_any"}
    assert "handle_thick" in load_knowledge(config.knowledge).vocabulary.objects["knife"].traits
    assert (uses["mug"], uses["apple"]) == ("contain", "eat")
    assert "wet_lab" in load_knowledge(config.knowledge).vocabulary.rooms

    (tmp_path / "shots").rename(tmp_path / "moved")
    assert main([*command, "--overwrite"]) == 1
    assert "lab.yaml, line 11: objects.kx_7.photos: no photographs" in capsys.readouterr().err

    edited = tmp_path / "lab" / "objects.yaml"
    edited.write_text(edited.read_text().replace("kx_7", "kx_8"))
    with pytest.raises(AffordanceError, match="undo the edit"):
        load_knowledge(config.knowledge)


def test_a_taught_grip_cannot_put_the_hand_over_what_may_spill():
    assert Rule.of_grip(Grip(from_side=False), spills=True).from_side
    assert not Rule.of_grip(Grip(from_side=False), spills=False).from_side
    assert not Rule.of_grip(Grip(part="wall"), spills=True).from_side


CLEAN = "objects:\n  tea_tin:\n    affordances: [contain, hand_over]\n    shape: box\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").encode("utf-16"),
        CLEAN.replace("box", "\u201cbox\u201d\t").replace("shape", "Shape").encode(),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        b"---\nobjects:\n Tea tin:\n  affordances: Contain, hand over\n  shape: Box \nrooms:\n",
    ],
)
def test_yaml_as_people_save_it(tmp_path, content):
    (tmp_path / "a").write_text(CLEAN)
    (tmp_path / "b").write_bytes(content)
    first, second = (read_yaml(tmp_path / name, Vocabulary, VOCABULARY) for name in "ab")
    assert first == second


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("shape", "shap"), "line 4: .*shap: unknown key"),
        (CLEAN.replace("box", "cube"), "line 4: .*'cylinder'.*'cube'"),
        (CLEAN.replace("contain", "contian"), "line 3: .*'contian' is new"),
        (CLEAN.replace("    shape", "\tshape"), "line 4: indent with spaces"),
        (CLEAN.replace("]", ""), "line 4: .* from line 3"),
        (CLEAN + "    length_m: 0,25\n", "line 5: .*'0,25'.*metres as a bare number"),
        (CLEAN + "    length_m: 250\n", "line 5: .*metres"),
        (CLEAN + "    words: [th\xe9i\xe8re]\n", "line 5: .*UTF-8"),
        (CLEAN + "habitats:\n  poor: {max_tilt_deg: 9}\n", "line 6: .*'poor' is new"),
        (CLEAN + "grips:\n  eat:\n    lift: {part: any}\n", "line 7: grips.eat.lift: .* move"),
        (CLEAN + "grips:\n  eat:\n    use:\n      part: lid\n", "line 8: .*'lid'"),
        (CLEAN + "  Tea tin: {affordances: []}\n", "line 5: .*only once"),
        (CLEAN + "rooms: &a {hall: *a}\n", "line 5: .*aliases"),
        ("objects: " + "[" * 50, "levels deep"),
        ("objects: !!python/object/apply:os.system [exit]", "line 1"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, text, message):
    (tmp_path / "lab.yaml").write_text(text, "latin-1")
    with pytest.raises(AffordanceError, match=message):
        read_yaml(tmp_path / "lab.yaml", Vocabulary, VOCABULARY)


def test_the_papers_data_sets_are_read_and_split_by_object(tmp_path):
    for instance, view in itertools.product(range(1, 5), range(1, 4)):
        folder = tmp_path / "rgbd-dataset" / "coffee_mug" / f"coffee_mug_{instance}"
        folder.mkdir(parents=True, exist_ok=True)
        for kind in ("crop", "depthcrop", "maskcrop"):
            (folder / f"coffee_mug_{instance}_1_{view}_{kind}.png").touch()
    for room, index in itertools.product(("livingroom", "children_room", "casino"), range(20)):
        (tmp_path / "Images" / room).mkdir(parents=True, exist_ok=True)
        (tmp_path / "Images" / room / f"{index}.jpg").touch()
    train, test = (object_photos(tmp_path, split) for split in ("train", "test"))
    assert (len(train), len(test), {photo.group for photo in test}) == (9, 3, {"coffee_mug_4"})
    assert VOCABULARY.objects_called("coffee_mug") == [list(VOCABULARY.objects).index("mug")]
    train, test = (room_photos(tmp_path, split) for split in ("train", "test"))
    assert len({*train, *test}) == 40
    assert {photo.label for photo in train + test} == {"living_room", "play_room"}
