"""Reading labelled pairs, the paper's splits and mAP, and that training learns."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.io import savemat

from affordance_ros.cli.main import main
from affordance_ros.errors import AffordanceError
from affordance_ros.evaluation.interact.figures import ClassPrior, all_figures, state_rows
from affordance_ros.evaluation.interact.precision import Answer, average_precisions
from affordance_ros.evaluation.interact.token_map import draw_token_map
from affordance_ros.interact.actions import read_actions
from affordance_ros.interact.graph import crop_graph, paper_graph
from affordance_ros.interact.heads import Scores
from affordance_ros.interact.weights import load_crop_head, load_paper_head, save_head
from affordance_ros.training.interact.bank import ActionTable
from affordance_ros.training.interact.batches import pad
from affordance_ros.training.interact.crop_recipe import train_crop_head
from affordance_ros.training.interact.paper_recipe import focal_loss, train_paper_head
from affordance_ros.training.interact.photos import (
    GIBSONIAN,
    TELIC,
    Photo,
    TruePair,
    hold_out,
    read_photos,
)
from affordance_ros.training.interact.scenes import detected_scene, true_scene
from affordance_ros.types.detection import Detection, Detections
from affordance_ros.types.people import Pair, Pairs, Participant

PERSON, CUP = (100.0, 50.0, 300.0, 450.0), (180.0, 200.0, 220.0, 250.0)
ACTIONS = ("car drive", "car wash", "car no_interaction", "boat drive", "wine_glass sip")
TABLE = "\ufeff;;;Given;Given\n1;car;drive ;T;T\n2;car;wash;G;\n3;car;no_interaction;;\n"
TABLE += "4;boat;drive;T;T\n5;wine_glass;sip;T;T\n"


def structs(fields, *rows):
    """A MATLAB row of structures."""
    return np.array(list(rows), [(name, object) for name in fields.split()])[None]


def hoi(action, people=((11, 110, 21, 220),), things=((201, 300, 31, 130),), links=((1, 1),)):
    boxes = (structs("x1 x2 y1 y2", *(tuple(np.uint16(b)) for b in s)) for s in (people, things))
    return ACTIONS.index(action) + 1, *boxes, np.array(links, np.uint8), 0


@pytest.fixture
def hico(tmp_path):
    def images(*contents):
        fields = "id bboxhuman bboxobject connection invis"
        size = {"width": 640, "height": 480, "depth": 3}
        rows = [(name, size, structs(fields, *hois)) for name, *hois in contents]
        return structs("filename size hoi", *rows)

    folder, empty = tmp_path / "hico_20160224_det", np.zeros((0, 0))
    folder.mkdir()
    two_people = ((11, 110, 21, 220), (401, 500, 21, 220))
    content = {
        "list_action": structs("nname vname", *(tuple(a.split()) for a in ACTIONS)).T,
        "bbox_train": images(
            ("both.jpg", hoi("car wash"), hoi("car drive", people=((14, 112, 20, 224),))),
            ("wash.jpg", hoi("car wash", two_people, links=((1, 1), (2, 1)))),
            ("nothing.jpg", hoi("car no_interaction")),
            ("invisible.jpg", (1, empty, empty, empty, 1)),
            ("boat.jpg", hoi("boat drive")),
        ),
        "bbox_test": images(("sip.jpg", hoi("wine_glass sip"))),
    }
    savemat(folder / "anno_bbox.mat", content)
    (folder / "textual_annotations.csv").write_text(TABLE, encoding="utf-8")
    return tmp_path


def test_hico_det_is_read_merged_and_filtered_as_in_the_paper(hico):
    both, wash, _, sip = read_photos(hico)
    merged = TruePair((10, 20, 110, 220), (200, 30, 300, 130), ("car",), ("wash", "drive"), TELIC)
    assert both.pairs == (merged,)
    assert [(pair.person_box[0], pair.role) for pair in wash.pairs] == [
        (10, GIBSONIAN),
        (400, GIBSONIAN),
    ]
    assert sip.path == hico / "hico_20160224_det/images/test2015/sip.jpg"
    assert (sip.split, sip.size, sip.pairs[0].classes) == ("test", (640, 480), ("wine glass",))


@pytest.mark.parametrize(
    ("thing", "verb", "train", "test"),
    [
        ("car", "", "boat sip", "both wash"),
        ("", "drive", "wash sip", "both boat"),
        ("car", "drive", "sip", "both"),
    ],
)
def test_unseen_splits(hico, thing, verb, train, test):
    photos = hold_out(read_photos(hico), thing, verb)
    for split, names in (("train", train), ("test", test)):
        assert [photo.path.stem for photo in photos if photo.split == split] == names.split()


def test_the_verb_table_may_be_json_but_must_exist(hico):
    (hico / "hico_20160224_det/textual_annotations.csv").unlink()
    with pytest.raises(AffordanceError, match=r"textual_annotations\.csv"):
        read_photos(hico)
    table = hico / "hoi/verb_object_table/labels.json"
    table.parent.mkdir(parents=True)
    table.write_text(json.dumps([{"object": "wine glass", "verb": "sip", "affordance": "telic"}]))
    assert [photo.path.stem for photo in read_photos(hico)] == ["sip"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train interact --out head.pt", "ends in .safetensors"),
        ("train interact --out head.safetensors --epochs 0", "--epochs is 0"),
        ("train interact --out head.safetensors --unseen-verb fly", "'fly'"),
        ("eval interact --unseen-object tram", "'tram'"),
    ],
)
def test_bad_arguments_are_named(hico, capsys, words, message):
    assert main([*words.split(), "--data", str(hico)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("content", [b"", b"<html>" * 50])
def test_damaged_annotations_are_named(hico, content):
    (hico / "hico_20160224_det/anno_bbox.mat").write_bytes(content)
    with pytest.raises(AffordanceError, match=r"anno_bbox\.mat"):
        read_photos(hico)


def photo_of(*pairs, name="0"):
    return Photo(Path(name), (640, 480), "vcoco", "train", pairs)


def test_average_precision_by_hand():
    boxes = [(x, 0, x + 40, 40) for x in (0, 100, 200, 300)]
    roles = TELIC, TELIC, None
    photo = photo_of(
        *(TruePair(PERSON, b, ("cup",), (), r) for b, r in zip(boxes, roles, strict=False))
    )
    # Best first: unlabelled, right, the same again, nothing there, right but named a bowl, right.
    ranked = [("cup", 2), ("cup", 0), ("cup", 0), ("cup", 3), ("bowl", 1), ("cup", 1)]
    items = tuple(Detection(label, 1.0, boxes[at]) for label, at in ranked)
    objects = tuple(Participant(item.box, index) for index, item in enumerate(items))
    pairs = Pairs((), (Participant(PERSON),), objects, tuple(Pair(0, index) for index in range(6)))
    scores = np.c_[np.zeros(6), np.linspace(0.9, 0.4, 6)]
    answer = Answer(photo, Detections(items, np.zeros(0), np.zeros(0)), pairs, scores)
    # Precision is 1 up to recall 0.5 (six points) and 2/4 beyond (five).
    assert average_precisions([answer]) == pytest.approx([(6 + 5 * 0.5) / 11])


LOOKS = np.random.default_rng(0).standard_normal((3, 16), np.float32) / 4


def drawn_scenes(photo):
    """A cup in the same place in every image: only the crop shows what happens to it."""
    random = np.random.default_rng(int(photo.path.name))
    items = Detection("person", 0.99, PERSON), Detection("cup", 0.95, CUP)
    tokens = random.standard_normal((2, 256), np.float32)
    detections = Detections(items, tokens, np.ones(2048, np.float32))

    def embed(boxes):
        noise = random.standard_normal((len(boxes), 16), np.float32) / 20
        return LOOKS[int(photo.path.name) % 3] + noise

    return detected_scene(photo, detections, embed), true_scene(photo, detections, embed)


def cup_photos(numbers):
    """Standing near, held and drunk from, in turn."""
    seated = TruePair(PERSON, (0, 400, 50, 480), ("chair",), (), GIBSONIAN)
    cup = TruePair(PERSON, CUP, ("cup",), (), None)
    return [photo_of(replace(cup, role=n % 3) if n % 3 else seated, name=str(n)) for n in numbers]


def test_training_tells_near_from_held_from_drunk_on_new_images(tmp_path):
    table = ActionTable(read_actions())
    scenes = [scene for photo in cup_photos(range(90)) for scene in drawn_scenes(photo)]
    captions = np.zeros((len(table.captions), 16), np.float32)
    save_head(train_crop_head(scenes, table, captions, 15), tmp_path / "head.safetensors")
    head = load_crop_head(tmp_path / "head.safetensors")

    def score(scene):
        graph = crop_graph((640, 480), scene.detections, scene.pairs, scene.crops, table.classes)
        *of_pairs, of_nodes = (
            t[0].detach().numpy() for t in head(*pad([graph._asdict()]).values())
        )
        return scene, Scores(*of_pairs, of_nodes[:1])

    unseen = zip(*map(drawn_scenes, cup_photos(range(90, 102))), strict=True)
    found, given = ([score(scene) for scene in kind] for kind in unseen)
    scores = np.concatenate([each.pairs for _, each in found])
    assert np.c_[1 - scores.sum(1), scores].argmax(1).tolist() == [0, 1, 2] * 4
    _, mixed, *_ = all_figures(given, found, ClassPrior(cup_photos(range(90))))
    assert (mixed.name.strip(), mixed.value, mixed.baseline) == ("mixed classes, balanced", 1, 0.5)
    rows = state_rows(found, lambda _: np.zeros((8, 8), bool), drinkware_only=True)
    assert [row[-2:] for row in rows] == [(0, 0), (4, 0), (0, 4)]


def test_focal_loss_by_hand():
    loss = focal_loss(torch.tensor([0.8, 0.4]), torch.tensor([True, False]))
    expected = -0.25 * 0.2**0.85 * np.log(0.8) - 0.75 * 0.4**0.85 * np.log(0.6)
    assert float(loss) == pytest.approx(expected, rel=1e-5)


def test_the_papers_recipe_fits_a_pair(tmp_path):
    photo = photo_of(TruePair(PERSON, CUP, ("cup",), (), TELIC))
    detections = drawn_scenes(photo)[0].detections
    save_head(train_paper_head([(photo, detections)], 4, "cpu"), tmp_path / "head.safetensors")
    graph, _ = paper_graph(photo.size, detections)
    logits, _ = load_paper_head(tmp_path / "head.safetensors")(*pad([graph._asdict()]).values())
    gibsonian, telic = logits.sigmoid().flatten().tolist()
    assert gibsonian < 0.2 < 0.8 < telic


def test_the_token_map_is_drawn_even_for_few_pairs(tmp_path):
    tokens = np.random.default_rng(0).standard_normal((4, 8))
    draw_token_map(tokens, ["cup", "cup", "dog", "tv"], [1, 2, 1, 2], tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
