"""Loading and saving a knowledge base."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import yaml
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from affordance_ros.errors import AffordanceError
from affordance_ros.knowledge.vocabulary import SHIPPED, TASKS_FILE, Vocabulary
from affordance_ros.runtime import HEADS
from affordance_ros.saving import save_files
from affordance_ros.types.basic import Array
from affordance_ros.yaml_file import read_yaml

FORMAT = "1"
WEIGHTS_FILE = "knowledge.safetensors"


@dataclass(frozen=True, eq=False)
class Knowledge:
    vocabulary: Vocabulary
    tensors: Mapping[str, Array]
    """`head.*`: (classes, 769) weights, bias last. `tree.*` and `pooling`: the reasoner's.

    `memory.*`: summaries of the training data, which `affordance teach` needs.
    """

    def logits(self, head: str, embeddings: Array) -> Array:
        weights = self.tensors[f"head.{head}"]
        return embeddings @ weights[:, :-1].T + weights[:, -1]


def load_knowledge(folder: str | Path = "") -> Knowledge:
    """The shipped knowledge base, or the one in a folder that `teach` or `train` wrote."""
    root = Path(folder).expanduser()
    words, weights = (root / SHIPPED.name, root / WEIGHTS_FILE)
    if not folder:
        words, weights = SHIPPED, HEADS / WEIGHTS_FILE
    if not (words.is_file() and weights.is_file()):
        raise AffordanceError(
            f"{root} is not a knowledge folder; make one with `affordance teach FILE --out DIR`"
        )
    if folder and (stray := root / TASKS_FILE.name).exists():
        raise AffordanceError(
            f"{stray} is not read; put its tasks under tasks: in {words.name}, or in a file for "
            "`affordance teach`, and remove it"
        )
    return _load(words, weights, (words.stat().st_mtime_ns, weights.stat().st_mtime_ns))


@lru_cache(2)  # three stages share it
def _load(words: Path, weights: Path, _modified: tuple[int, int]) -> Knowledge:
    vocabulary = read_yaml(words, Vocabulary)
    try:
        with safe_open(weights, "np") as file:
            metadata = file.metadata() or {}
            tensors = {key: file.get_tensor(key).astype(np.float32) for key in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise AffordanceError(f"{weights} is damaged ({error}); teach it again") from None
    if metadata.get("format") != FORMAT:
        raise AffordanceError(
            f"{weights} has format {metadata.get('format')}, not {FORMAT}; upgrade affordance_ros"
        )
    if metadata.get("classes") != _classes(vocabulary):
        raise AffordanceError(
            f"the names or affordances in {words} are not those that {weights.name} was made for; "
            "undo the edit, put it in a file of its own and run `affordance teach` on that"
        )
    return Knowledge(vocabulary, tensors)


def save_knowledge(knowledge: Knowledge, folder: Path) -> None:
    content = knowledge.vocabulary.model_dump(mode="json", exclude_defaults=True)
    text = yaml.safe_dump(
        {"version": 1, **content}, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    tensors = {
        key: np.ascontiguousarray(value, np.float16 if _may_round(key) else np.float32)
        for key, value in knowledge.tensors.items()
    }
    metadata = {"format": FORMAT, "classes": _classes(knowledge.vocabulary)}
    save_files(
        {folder / SHIPPED.name: text.encode(), folder / WEIGHTS_FILE: save(tensors, metadata)}
    )


def _classes(vocabulary: Vocabulary) -> str:
    """All that the tensors' rows and the tree depend on."""
    uses = [[name, *entry.affordances[:1]] for name, entry in vocabulary.objects.items()]
    return json.dumps([uses, vocabulary.affordances, list(vocabulary.rooms)])


def _may_round(key: str) -> bool:
    return key.startswith("head.") or key.endswith("embeddings")
