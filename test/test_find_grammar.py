"""Parsing requests, which needs no model."""

import random

import pytest
from tokenizers import Tokenizer

from affordance_ros.encode.encoder import ENCODER_MODEL, TEXT_FILES
from affordance_ros.encode.pieces import Pieces, write_table
from affordance_ros.evaluation.find import REQUESTS
from affordance_ros.find import NotUnderstood
from affordance_ros.find.grammar import parse
from affordance_ros.find.purposes import Purposes
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.everyday_things import names_of
from affordance_ros.runtime import model_folder
from affordance_ros.yaml_file import read_untyped

FRAMES = read_untyped(REQUESTS / "tune.yaml").values()
TEXTS = [text for frame in FRAMES for own in frame.values() for text in own]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Could you please hand me the drill?", "drill"),
        ("pick the mug up", "mug"),
        ("hand sanitizer", "hand sanitizer"),
        ("a can of soda", "can of soda"),
        ("the grey one", "gray thing"),
        ("the light blue mug", "blue mug"),
        ("a bottle made of wood", "wooden bottle"),
        ("what can I cut with?", "thing to cut with"),
        ("something to drink from on the left", "leftmost thing to drink from"),
        ("the one she's holding", "held thing"),
        ("the mug that has fallen over", "lying mug"),
        ("something fluffy", "fluffy object"),
        ("the can in the top right corner", "topmost rightmost can"),
        ("something made of glass", "glass thing"),
        ("gently pick up the cup and give it to me", "cup"),
        ("that spoon over there, if you don't mind", "spoon"),
        ("the bowl for soup", "bowl to put soup in"),
        ("a can of the red soda", "red can of soda"),
        ("something round", "round thing"),
        ("the nearest bottle to the bowl", "bottle nearest the bowl"),
        ("the bottle nearest to me", "nearest bottle"),
        ("the mug in front of the bowl", "mug in front of the bowl"),
        ("the mug in front", "frontmost mug"),
        ("the bigger of the black bowls", "largest black bowls"),
        ("the mug with a red handle by the box", "mug with a red handle next to the box"),
        ("one of the apples", "apples"),
        ("the mostly white box in front of me", "white box"),
        ("the red-handled screwdriver", "screwdriver with a red handle"),
        ("the heart-shaped bottle", "heart shaped bottle"),
        ("the Black & Decker drill", "black and decker drill"),
        ("the to-go cup", "to go cup"),
        ("the medium-sized box", "medium box"),
        ("the last can on the right", "rightmost can"),
        ("the bottle on the right side of the scene", "rightmost bottle"),
        ("the box at the top of the pile", "highest box"),
        ("the mug that sits next to the bowl", "mug next to the bowl"),
        ("the apple lying next to the bowl", "preferably lying apple next to the bowl"),
        ("the cup left of the bowl and behind the box", "cup left of the bowl and behind the box"),
        ("the thing you drink from", "thing to drink from"),
        ("an object that can be used for scooping", "thing to scooping"),
        ("the thing that looks like a camel", "camel"),
        ("give me back the mug", "mug"),
        ("bring me the mug next to the bowl", "mug next to the bowl"),
        ("bring the mug that is next to the bowl", "mug next to the bowl"),
        ("an available knife", "free knife"),
        ("Pringles\N{REGISTERED SIGN}", "pringles"),
        ("something to cut with that nobody is holding", "free thing to cut with"),
        ("something to cut with nobody is using", "free thing to cut with"),
        ("something to drink from that she is holding", "held thing to drink from"),
        ("something to drink from, red", "red thing to drink from"),
        ("something to drink from with a handle", "thing with a handle to drink from"),
        ("something to stir with made of wood", "wooden thing to stir with"),
        ("something to wipe that spill", "thing to wipe that spill"),
        ("the box with a label that says sugar", "box with a label that says sugar"),
        ("a can that is not Pepsi", "can other than the pepsi"),
        ("a mug that is not red or blue", "mug other than the red thing other than the blue thing"),
        ("a cup that isn't red", "cup other than the red thing"),
        ("anything but the knife or the fork", "thing other than the knife other than the fork"),
    ],
)
def test_a_request_means_what_it_says(text, meaning):
    assert [str(wanted) for wanted in parse(text)] == [meaning]


@pytest.mark.parametrize(
    ("text", "name", "looks"),
    [
        ("the orange", "orange", []),
        ("an orange on the left", "orange", []),
        ("the orange one", "", ["orange"]),
        ("the mug that is orange", "mug", ["orange"]),
        ("orange juice", "orange juice", []),
        ("the wine glass", "wine glass", []),
        ("the glass bottle", "bottle", ["glass"]),
    ],
)
def test_words_that_are_both_names_and_looks(text, name, looks):
    [wanted] = parse(text)
    assert (wanted.name, wanted.looks) == (name, looks)


@pytest.mark.parametrize(
    "text",
    [
        *("", "?", "the", "it", "the other one", "not the knife", "Don't give me the knife!"),
        *(
            "no knife",
            "never the knife",
            "a non-red mug",
            "the mug without a handle",
            "nicht Messer",
        ),
        *("the mug with no handle", "avoid the knife", "нож"),
        *("the mug and the bowl", "two mugs", "the red or blue mug", "a mug or cup on the left"),
        *("the heaviest box", "the empty cup", "put the mug on the box", "the mug next to"),
        *(
            "the cup opposite the bowl",
            "the second mug",
            "bowl 5",
            "the cup near the person",
            "mug " * 60,
        ),
        *("forget the knife", "anything bar the knife", "nto the knife", "the knife is dangerous"),
        *("the cup, the knife", "cup, knife", "the cup hiding the knife", "the cup nearest knife"),
        *("the 7th cup from the left", "the knife by the handle", "a knife for bread"),
        *(
            "cup != knife",
            "!knife",
            "-knife",
            "cup w/o knife",
            "the box by the cup that is not red",
        ),
        *("the knife is not what I want", "I do not need the knife", "except the knife"),
        *("the cup bottom", "the last cup from the left", "the cup by the box and the knife"),
        *("a mug that is not red and is on the right", "a mug that is not red and on the left"),
        *("a mug that is not red on the left", "a mug that is not red and plastic"),
        *("the mug not near the apple or the bowl", "something not dangerous"),
        *("anything but a dangerous thing", "the bowl that holds the apple"),
        *("bring the mug to the left", "bring the mug closer", "bring me the mug closer"),
        *("lift the mug above the bowl", "hold the bottle upside down"),
        *("six mugs", "several mugs", "apple + knife", "the \N{CROSS MARK} knife"),
    ],
)
def test_what_is_not_wholly_understood_is_refused(text):
    with pytest.raises(NotUnderstood):
        parse(text)


def test_ranks_in_figures():
    assert parse("the 2nd book from the left") == parse("the second book from the left")


def test_a_taught_name_is_taken_whole():
    assert parse("the left shoe", {"left shoe"})[0].name == "left shoe"
    assert parse("Not_a_cup", {"not a cup"})[0].name == "not a cup"


def test_any_order_of_words_is_parsed_or_refused():
    words, chance, parsed = " ".join(TEXTS).split(), random.Random(0), 0
    for _ in range(1500):
        try:
            parsed += bool(parse(" ".join(chance.choices(words, k=chance.randint(1, 12)))))
        except NotUnderstood as error:
            assert "cannot understand" in str(error)
    assert 100 < parsed < 1400


@pytest.mark.parametrize(
    ("purpose", "uses", "things"),
    [
        ("drink tea from", {"drink"}, set()),
        ("drink", {"drink"}, {"drink"}),
        ("cutting bread", {"cut"}, set()),
        ("cut on", {"cut_on"}, set()),
        ("pour from", {"pour"}, set()),
        ("pour milk into", {"contain"}, set()),
        ("put nuts in", {"contain"}, set()),
    ],
)
def test_a_purpose_goes_by_its_verb_and_its_preposition(purpose, uses, things):
    means = Purposes(load_knowledge().vocabulary)(purpose)
    assert (set(means.uses), set(means.things)) == (uses, things)


def test_kinds():
    assert {"bottle", "mustard", "condiment"} <= names_of("mustard bottle")
    assert "cup" in names_of("coffee mug")
    assert "apple" not in names_of("apple juice carton")
    assert "tape" not in names_of("tape measure")


def test_our_tokens_are_the_librarys(tmp_path):
    file = model_folder(ENCODER_MODEL, TEXT_FILES) / "tokenizer.json"
    write_table(file, tmp_path)
    ours, theirs = Pieces(tmp_path), Tokenizer.from_file(str(file))
    for text in [*TEXTS, "crème brûlée, wd-40.", "茶碗 𐍈", "aaaaaaa bookkeeper"]:
        assert ours(text) == theirs.encode(text.lower()).ids, text
