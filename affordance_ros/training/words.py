"""`affordance train words`: embed the everyday words that requests are weighed against."""

import argparse
from pathlib import Path

from affordance_ros.knowledge.word_embeddings import (
    COLORS,
    MATERIALS,
    PROMPT,
    listed_words,
    pack_words,
)
from affordance_ros.saving import save_file
from affordance_ros.training.features import embed_words

CARRIERS = ("object", "bottle", "box", "cup", "tool", "toy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="the .safetensors file to write")


def run(arguments: argparse.Namespace) -> None:
    words = embed_words(listed_words(), (PROMPT,))
    phrases = [f"{look} {name}" for look in (*COLORS, *MATERIALS) for name in CARRIERS]
    with_look = embed_words(phrases, (PROMPT,)).reshape(-1, len(CARRIERS), words.shape[1])
    looks = (with_look - embed_words(CARRIERS, (PROMPT,))).mean(1)
    save_file(arguments.out, pack_words(words, looks))
    print(f"Wrote {len(words)} words to {arguments.out}")
