"""Text embeddings of everyday things and colours, made once by `affordance train words`."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.vectors import unit
from affordance_ros.knowledge.everyday_things import PACKAGES, THINGS_FILE, taxonomy, things
from affordance_ros.runtime import HEADS
from affordance_ros.types.basic import Array

WORDS_FILE = HEADS / "words.safetensors"
PROMPT = "a photo of a {}."
COLORS = (
    "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "gray",
    "beige", "gold", "silver", "teal", "transparent", "colorful", "dark", "light",
)  # fmt: skip
MATERIALS = (
    "wooden", "metal", "plastic", "glass", "ceramic", "paper", "cardboard", "fabric", "leather",
    "rubber",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class WordEmbeddings:
    by_word: dict[str, Array]
    things: Array
    """(len(things()), 768) unit vectors."""
    looks: Array
    """For each colour and then each material, how it moves a name's embedding."""


def listed_words() -> list[str]:
    """The things come first. The others only spare common requests the text encoder."""
    last_words = sorted({name.split()[-1] for name in things()} | PACKAGES)
    return list(dict.fromkeys([*things(), *taxonomy().kinds, *last_words]))


def pack_words(words: Array, looks: Array) -> bytes:
    """A byte for each number, after the mean is taken off."""
    mean = words.mean(0)
    steps = np.abs(words - mean).max(1, keepdims=True) / 127
    codes = ((words - mean) / steps).round().astype(np.int8)
    tensors = {"mean": mean, "steps": steps, "codes": codes, "looks": looks.astype(np.float16)}
    return save(tensors, {"words": _digest()})


@cache
def load_words(path: Path = WORDS_FILE) -> WordEmbeddings:
    with safe_open(path, "np") as file:
        if file.metadata()["words"] != _digest():
            raise AffordanceError(
                f"the names in {THINGS_FILE} are not those of {path.name}; undo the edit, or run "
                f"`affordance train words --out {path}`"
            )
        mean, steps, codes, looks = map(file.get_tensor, ("mean", "steps", "codes", "looks"))
    words = unit(mean + steps * codes)
    by_word = dict(zip(listed_words(), words, strict=True))
    return WordEmbeddings(by_word, words[: len(things())], looks.astype(np.float32))


def _digest() -> str:
    return hashlib.sha256(repr((PROMPT, listed_words(), COLORS, MATERIALS)).encode()).hexdigest()
