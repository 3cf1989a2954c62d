"""A name that was taught by photographs wins only on things that look like them."""

from pathlib import Path

import numpy as np

from affordance_ros.attributes import AttributeHeads
from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.training import teach
from affordance_ros.training.features import as_embeddings
from affordance_ros.training.knowledge.heads import word_embeddings

SHIPPED = load_knowledge()
REAL = SHIPPED.tensors["memory.name_embeddings"]
"""Means of real photographs of many kinds of thing."""


def names(knowledge, embeddings):
    labels = list(knowledge.vocabulary.objects)
    return [
        labels[own.name.argmax()] for own in AttributeHeads(knowledge)(as_embeddings(embeddings))
    ]


def test_the_first_releases_folder_claims_nothing_unlike_its_mug():
    knowledge = load_knowledge(Path(__file__).parent / "format1" / "knowledge")
    row = list(knowledge.vocabulary.objects).index("lab_mug")
    # Its head alone would give it a bit of anything that lies the way its row points.
    odd = unit(REAL + 0.3 * unit(knowledge.tensors["head.name"][row, :-1]))
    assert (knowledge.logits("name", odd).argmax(1) == row).sum() > 30
    assert names(knowledge, odd).count("lab_mug") < 10


def test_one_prompt_gives_a_new_name_the_embedding_that_training_would():
    lesson = Vocabulary.model_validate({"objects": {"pipette_rack": {"affordances": []}}})
    taught = teach.teach(SHIPPED, lesson, Path("lesson.yaml")).tensors["memory.word_embeddings"]
    assert taught[-1] @ word_embeddings(lesson.objects)[0] > 0.98


def test_photographs_for_a_shipped_name_leave_its_other_members_alone(stages, builtin, monkeypatch):
    color, box = builtin.frame.color, np.array(builtin.box(4))
    views = stages.encode(color, [tuple(box + shift) for shift in range(-3, 3)], (), False).objects
    monkeypatch.setattr(
        teach, "_embed", lambda _, key, __: {"soap": views} if key == "objects" else {}
    )
    lesson = Vocabulary.model_validate({"objects": {"soap": {"affordances": [], "photos": "x"}}})
    knowledge = teach.teach(SHIPPED, lesson, Path("lesson.yaml"))
    assert names(knowledge, views[:1]) == ["soap"]
    assert np.not_equal(names(knowledge, REAL), names(SHIPPED, REAL)).sum() <= 1
