"""Embeddings of everyday words, made once by `affordance train words`."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from affordance_ros.errors import AffordanceError
from affordance_ros.find.lexicon import PACKAGES, THINGS_FILE, lexicon, things
from affordance_ros.find.wording import COLORS, MATERIALS
from affordance_ros.geometry.vectors import unit
from affordance_ros.runtime import HEADS
from affordance_ros.types.basic import Array

BANK_FILE = HEADS / "words.safetensors"
PROMPT = "a photo of a {}."


@dataclass(frozen=True, eq=False)
class Bank:
    words: dict[str, Array]
    things: Array
    """(len(things()), 768) unit vectors."""
    meanings: Array
    """The same, less what all words have in common."""
    looks: Array
    """For each colour and then each material, how it moves a name's embedding."""


def listed_words() -> list[str]:
    """The things first. The rest only spare common requests the text encoder."""
    last_words = sorted({name.split()[-1] for name in things()} | PACKAGES)
    return list(dict.fromkeys([*things(), *lexicon().kinds, *last_words]))


def pack_bank(words: Array, looks: Array) -> bytes:
    """A byte for each number, after the mean is taken off."""
    mean = words.mean(0)
    steps = np.abs(words - mean).max(1, keepdims=True) / 127
    codes = ((words - mean) / steps).round().astype(np.int8)
    tensors = {"mean": mean, "steps": steps, "codes": codes, "looks": looks.astype(np.float16)}
    return save(tensors, {"words": _digest()})


@cache
def load_bank(path: Path = BANK_FILE) -> Bank:
    with safe_open(path, "np") as file:
        if file.metadata()["words"] != _digest():
            raise AffordanceError(
                f"the names in {THINGS_FILE} are not those of {path.name}; undo the edit, or run "
                f"`affordance train words --out {path}`"
            )
        mean, steps, codes, looks = map(file.get_tensor, ("mean", "steps", "codes", "looks"))
    words = unit(mean + steps * codes)
    listed = dict(zip(listed_words(), words, strict=True))
    own = words[: len(things())]
    return Bank(listed, own, unit(own - own.mean(0)), looks.astype(np.float32))


def _digest() -> str:
    return hashlib.sha256(repr((PROMPT, listed_words(), COLORS, MATERIALS)).encode()).hexdigest()
