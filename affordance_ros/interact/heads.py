"""The two heads behind one call: ours, and the paper's at full size."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from affordance_ros.encode.encoder import CHANNELS
from affordance_ros.errors import AffordanceError
from affordance_ros.interact.graph import (
    PAPER_EXPONENT,
    SCENE_SIZE,
    TOKEN_SIZE,
    CropGraph,
    PaperGraph,
    crop_graph,
    pair_certainty,
    paper_graph,
)
from affordance_ros.interact.head_file import CROP_FORMAT, PAPER_FORMAT, read_header
from affordance_ros.runtime import HEADS, NetworkSpec, Runtime, weights_identity
from affordance_ros.types.basic import Array
from affordance_ros.types.detection import PERSON, Detection, Detections
from affordance_ros.types.people import Pair, Pairs, Participant

if TYPE_CHECKING:
    from torch import nn

SHIPPED_HEAD = HEADS / "interact.safetensors"


@dataclass(frozen=True, eq=False)
class Scores:
    pairs: Array
    """(len(pairs.items), 2): Gibsonian, then telic."""
    accuracy: Array
    """(len(pairs.items), 1): the chance that both boxes are right, which ranks pairs. It does not
    lower the scores that decide an object's state."""
    tokens: Array
    """(len(pairs.items), channels), after the competitive layer."""
    people: Array
    """(len(pairs.people), 2): the same scores for handling anything, from each person's crop."""


NO_SCORES = Scores(*(np.zeros((0, width)) for width in (2, 1, 1, 2)))


def load_head(runtime: Runtime, checkpoint: str) -> "CropHead | PaperHead":
    path = Path(checkpoint).expanduser() if checkpoint else SHIPPED_HEAD
    if not path.is_file():
        raise AffordanceError(f"interact_checkpoint {path} is not a file; give the head's path")
    if path.suffix != ".safetensors":
        return PaperHead(runtime, path)
    header = read_header(path)
    if header.get("format") == CROP_FORMAT:
        return CropHead(runtime, path, header["classes"])
    if header.get("format") == PAPER_FORMAT:
        return PaperHead(runtime, path)
    raise AffordanceError(
        f"{path} is damaged or not in the format {CROP_FORMAT!r} or {PAPER_FORMAT!r}; "
        "make it with `affordance train interact`"
    )


class CropHead:
    def __init__(self, runtime: Runtime, path: Path, classes: list[str]) -> None:
        def build() -> "nn.Module":
            from affordance_ros.interact.weights import load_crop_head

            return load_crop_head(path)

        self._classes = classes
        example = crop_graph(*_example(), np.zeros((0, CHANNELS)), classes)
        self._network = runtime.load(_spec(path, CROP_FORMAT, build, example))

    def __call__(
        self, size: tuple[int, int], detections: Detections, pairs: Pairs, crops: Array
    ) -> Scores:
        if not pairs.people:
            return NO_SCORES
        graph = crop_graph(size, detections, pairs, crops, self._classes)
        count = len(pairs.items)
        if not count:  # a person with no object is still judged, and a network needs one pair
            graph = graph._replace(
                pairs=np.zeros((1, 2), np.int64),
                pair_padding=np.zeros(1, np.float32),
                layout=np.zeros((1, graph.layout.shape[1]), np.float32),
            )
        roles, accuracy, tokens, people = (out[0] for out in self._network(*_batch(graph)))
        return Scores(roles[:count], accuracy[:count], tokens[:count], people[: len(pairs.people)])


class PaperHead:
    """Sees only what DETR boxes, and chooses its own boxes as the paper does."""

    def __init__(self, runtime: Runtime, path: Path) -> None:
        def build() -> "nn.Module":
            from affordance_ros.interact.weights import load_paper_head

            return load_paper_head(path)

        example, _ = paper_graph(*_example()[:2])
        self._network = runtime.load(_spec(path, PAPER_FORMAT, build, example))

    def __call__(
        self, size: tuple[int, int], detections: Detections, pairs: Pairs, crops: Array
    ) -> Scores:
        own, scores = self.own_pairs(size, detections)
        row_of = {_detection_indices(own, pair): row for row, pair in enumerate(own.items)}
        rows = [row_of.get(_detection_indices(pairs, pair), -1) for pair in pairs.items]
        # Row -1 is the added zeros, for pairs that the paper's choice of boxes leaves out.
        roles, tokens = (np.pad(a, ((0, 1), (0, 0)))[rows] for a in (scores.pairs, scores.tokens))
        return Scores(roles, np.ones((len(rows), 1)), tokens, np.zeros((len(pairs.people), 2)))

    def own_pairs(self, size: tuple[int, int], detections: Detections) -> tuple[Pairs, Scores]:
        """All the paper's pairs, those of two people included."""
        graph, pairs = paper_graph(size, detections)
        if not pairs.items:
            return Pairs(), NO_SCORES
        logits, tokens = (out[0] for out in self._network(*_batch(graph)))
        prior = pair_certainty(detections, pairs) ** PAPER_EXPONENT
        scores = prior * (1 + np.tanh(logits / 2)) / 2  # a sigmoid that cannot overflow
        return pairs, Scores(scores, np.ones_like(prior), tokens, np.zeros((len(pairs.people), 2)))


def _detection_indices(pairs: Pairs, pair: Pair) -> tuple[int | None, int | None]:
    person, thing = pairs.people[pair.person_index], pairs.objects[pair.object_index]
    return person.detection_index, thing.detection_index


def _batch(graph: CropGraph | PaperGraph) -> tuple[Array, ...]:
    return tuple(np.ascontiguousarray(array[None]) for array in graph)


def _spec(
    path: Path, kind: str, build: "Callable[[], nn.Module]", example: CropGraph | PaperGraph
) -> NetworkSpec:
    axes = tuple({"geometry": (1, 2), "scene": ()}.get(name, (1,)) for name in example._fields)
    source = f"{weights_identity(path)} {kind}"
    return NetworkSpec("interact", source, build, _batch(example), axes, exact=True)


def _example() -> tuple[tuple[int, int], Detections, Pairs]:
    items = tuple(Detection(label, 1.0, (0, 0, 1, 1)) for label in (PERSON, "cup", "cup"))
    detections = Detections(
        items, np.zeros((3, TOKEN_SIZE), np.float32), np.zeros(SCENE_SIZE, np.float32)
    )
    parties = tuple(Participant(item.box, index) for index, item in enumerate(items))
    return (8, 8), detections, Pairs((), parties[:1], parties[1:], (Pair(0, 0), Pair(0, 1)))
