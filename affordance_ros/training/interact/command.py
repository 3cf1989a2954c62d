"""`affordance train interact`."""

import argparse
import logging
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from affordance_ros.errors import AffordanceError
from affordance_ros.interact.actions import read_actions
from affordance_ros.interact.weights import save_head
from affordance_ros.runtime import Runtime
from affordance_ros.saving import check_suffix
from affordance_ros.training.datasets import read_rgb
from affordance_ros.training.features import detect, embed_words
from affordance_ros.training.interact import crop_recipe, paper_recipe
from affordance_ros.training.interact.bank import ActionTable
from affordance_ros.training.interact.photos import Photo, hold_out, read_photos
from affordance_ros.training.interact.scenes import labelled, scenes_of

FEWEST_IMAGES = 10


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, required=True, help="holds hoi/, hico_20160224_det/ or both")
    add("--unseen-object", default="", help="test on this class and train without it")
    add("--unseen-verb", default="", help="test on this verb and train without it")


def chosen_photos(arguments: argparse.Namespace) -> list[Photo]:
    return hold_out(read_photos(arguments.data), arguments.unseen_object, arguments.unseen_verb)


def progress(photos: list[Photo]) -> Iterable[Photo]:
    return tqdm(photos, "Reading images", leave=False, disable=None)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="the .safetensors file to write")
    add("--paper", action="store_true", help="the paper's full-size head, without crops")
    add(
        "--epochs",
        type=int,
        help=f"default: {crop_recipe.EPOCHS}; {paper_recipe.EPOCHS} with --paper",
    )


def run(arguments: argparse.Namespace) -> None:
    out: Path = arguments.out
    check_suffix(out, ".safetensors")
    if arguments.epochs is not None and arguments.epochs < 1:
        raise AffordanceError(f"--epochs is {arguments.epochs}; use 1 or more")
    photos = [p for p in chosen_photos(arguments) if p.split == "train" and _teaches(p)]
    if len(photos) < FEWEST_IMAGES:
        raise AffordanceError(
            f"{arguments.data} has {len(photos)} `train` images with a labelled pair; "
            f"give at least {FEWEST_IMAGES}"
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    if arguments.paper:
        photos = [photo for photo in photos if photo.has_object_boxes]
        images = ((photo, detect(read_rgb(photo.path))) for photo in progress(photos))
        epochs = arguments.epochs or paper_recipe.EPOCHS
        save_head(paper_recipe.train_paper_head(images, epochs, Runtime().device), out)
    else:
        scenes = [scene for photo in progress(photos) for scene in scenes_of(photo)]
        table = ActionTable(read_actions())
        captions = embed_words(table.captions, ("{}",))
        epochs = arguments.epochs or crop_recipe.EPOCHS
        head = crop_recipe.train_crop_head(scenes, table, captions, epochs)
        save_head(head, out, table.classes)
    logging.getLogger(__name__).info(
        "Trained on %d images. Use it with --interact-checkpoint %s", len(photos), out
    )


def _teaches(photo: Photo) -> bool:
    """V-COCO has no verb for brushing teeth, so it calls every use of a toothbrush holding."""
    brushing = photo.source == "vcoco" and any("toothbrush" in p.classes for p in photo.pairs)
    return bool(labelled(photo)) and not brushing
