"""`affordance teach`: add objects, affordances and rooms from a YAML file."""

import argparse
from pathlib import Path

from affordance_ros.errors import AffordanceError
from affordance_ros.knowledge.store import load_knowledge, save_knowledge
from affordance_ros.knowledge.vocabulary import Vocabulary
from affordance_ros.yaml_file import read_yaml


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="YAML in the form of objects.yaml")
    parser.add_argument("--out", type=Path, required=True, help="knowledge folder to write")
    parser.add_argument("--knowledge", default="", help="start from this folder, not the shipped")
    parser.add_argument("--overwrite", action="store_true", help="replace what --out holds")


def run(arguments: argparse.Namespace) -> None:
    out, file, base = arguments.out, arguments.file, load_knowledge(arguments.knowledge)
    if out.exists() and not out.is_dir():
        raise AffordanceError(f"{out} is a file; give --out a folder")
    if out.exists() and any(out.iterdir()) and not arguments.overwrite:
        raise AffordanceError(f"{out} is not empty; name another folder or add --overwrite")
    if out.resolve() == file.resolve().parent:
        raise AffordanceError(f"{out} holds {file.name} itself; give --out a folder of its own")
    lesson = read_yaml(file, Vocabulary, context=base.vocabulary)
    if not lesson.model_dump(exclude_defaults=True).keys() - {"affordances"}:
        raise AffordanceError(f"{file} adds nothing; list something under objects:")
    from affordance_ros.training.teach import teach  # slow, so only once the file is sound

    knowledge = teach(base, lesson, file)
    save_knowledge(knowledge, out)
    for name in lesson.objects:
        entry = knowledge.vocabulary.objects[name]
        uses = ", ".join(entry.affordances) or "no affordance"
        looks = ", ".join(map(str, (entry.shape, entry.texture, entry.category, *entry.traits)))
        print(f"{name} ({looks}): {uses}")
    for name in lesson.rooms:
        print(f"{name}: a room")
    for name in lesson.uses:
        print(f"{name}: a use")
    for name in lesson.tasks:
        print(f"{name}: a task")
    for name, habitat in lesson.habitats.items():
        print(f"{name}: active within {habitat.max_tilt_deg:g} degrees of upright")
    for name, by_task in lesson.grips.items():
        print(f"{name}: its own grips for {', '.join(by_task)}")
    print(f"Wrote {out}. Use it with --knowledge {out}")
