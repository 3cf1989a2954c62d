"""The arrays that the networks take for one image: its boxes as nodes, and the pairs among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affordance_ros.geometry.boxes import as_boxes, box_areas, box_iou, share_inside
from affordance_ros.interact.candidates import nearness, score_of
from affordance_ros.types.basic import UNKNOWN, Array, BoxXyxy
from affordance_ros.types.detection import PERSON, Detections
from affordance_ros.types.people import Pair, Pairs, Participant

GEOMETRY_SIZE = 36
LAYOUT_SIZE = 10
TOKEN_SIZE = 256
SCENE_SIZE = 2048
UNNAMED, OTHER, PERSON_CLASS = 0, 1, 2  # the first three of a head's classes
FIRST_CLASSES = (UNKNOWN, "other", PERSON)

# The paper's choice of boxes, and the weight of their scores at inference.
PAPER_SCORE = 0.8
PAPER_FEWEST, PAPER_MOST = 3, 15
PAPER_EXPONENT = 2.8


class PaperGraph(NamedTuple):
    """AffordanceUpt's arguments."""

    tokens: Array
    box_padding: Array
    geometry: Array
    scene: Array
    pairs: Array
    pair_padding: Array


class CropGraph(NamedTuple):
    """CropUpt's arguments. What the detector or the encoder did not give is zero."""

    tokens: Array
    box_padding: Array
    geometry: Array
    pairs: Array
    pair_padding: Array
    layout: Array
    classes: Array
    certainty: Array
    """The logit of the detector's score, and the overlap with a better box of the same class."""
    crops: Array


def paper_graph(size: tuple[int, int], detections: Detections) -> tuple[PaperGraph, Pairs]:
    """Each person with every other box. The pairs' objects are all the nodes, people first."""
    chosen = []
    for is_person in (True, False):
        kind = [i for i, item in enumerate(detections.items) if (item.label == PERSON) == is_person]
        confident = sum(detections.items[index].score >= PAPER_SCORE for index in kind)
        chosen.append(kind[: min(max(confident, PAPER_FEWEST), PAPER_MOST)])
    nodes = chosen[0] + chosen[1]
    pairs = [(h, o) for h in range(len(chosen[0])) for o in range(len(nodes)) if o != h]
    graph = PaperGraph(
        detections.tokens[nodes],
        np.zeros(len(nodes), np.float32),
        pair_geometry([detections.items[index].box for index in nodes], size),
        detections.scene_feature,
        np.array(pairs, np.int64).reshape(-1, 2),
        np.zeros(len(pairs), np.float32),
    )
    parties = tuple(Participant(detections.items[index].box, index) for index in nodes)
    return graph, Pairs((), parties[: len(chosen[0])], parties, tuple(Pair(*p) for p in pairs))


def pair_certainty(detections: Detections, pairs: Pairs) -> Array:
    """(len(pairs.items), 1): the product of each pair's two detector scores."""
    parties = ((pairs.people[p.person_index], pairs.objects[p.object_index]) for p in pairs.items)
    products = [score_of(one, detections) * score_of(other, detections) for one, other in parties]
    return np.reshape(products, (-1, 1))


def crop_graph(
    size: tuple[int, int], detections: Detections, pairs: Pairs, crops: Array, names: Sequence[str]
) -> CropGraph:
    parties = pairs.people + pairs.objects
    tokens = np.zeros((len(parties), TOKEN_SIZE), np.float32)
    vectors = np.zeros((len(parties), crops.shape[1]), np.float32)
    classes = np.full(len(parties), UNNAMED, np.int64)
    scores = np.array([score_of(party, detections) for party in parties], np.float32)
    classes[: len(pairs.people)] = PERSON_CLASS
    for node, party in enumerate(parties):
        if party.detection_index is not None:
            item = detections.items[party.detection_index]
            tokens[node] = detections.tokens[party.detection_index]
            classes[node] = names.index(item.label) if item.label in names else OTHER
        if party.crop_index is not None:
            vectors[node] = crops[party.crop_index]
    boxes = [party.box for party in parties]
    inside = share_inside(boxes, boxes)
    better = (classes[:, None] == classes) & (scores[:, None] < scores)
    repeated = (np.maximum(inside, inside.T) * better).max(1, initial=0)
    scores = scores.clip(0.01, 0.999)
    indices = np.array([(p.person_index, p.object_index) for p in pairs.items], np.int64)
    person, thing = indices.reshape(-1, 2).T
    layout = _layout([p.box for p in pairs.people], [o.box for o in pairs.objects])
    return CropGraph(
        tokens,
        np.zeros(len(parties), np.float32),
        pair_geometry(boxes, size),
        np.stack([person, thing + len(pairs.people)], 1),
        np.zeros(len(person), np.float32),
        layout[person, thing],
        classes,
        np.stack([np.log(scores / (1 - scores)) / 3, repeated], 1, dtype=np.float32),
        vectors,
    )


def pair_geometry(boxes: Sequence[BoxXyxy], size: tuple[int, int]) -> Array:
    """(n, n, 36): the paper's eighteen numbers for each ordered pair, then their logarithms."""
    corners = as_boxes(boxes)
    centres, sizes = (corners[:, :2] + corners[:, 2:]) / 2, (corners[:, 2:] - corners[:, :2])
    sizes = sizes.clip(1e-3)
    areas, aspects = sizes.prod(1, keepdims=True) / np.prod(size), sizes[:, :1] / sizes[:, 1:]
    offset = (centres[None] - centres[:, None]) / sizes[:, None]

    def of_both(values: Array) -> list[Array]:
        return list(np.broadcast_arrays(values[:, None], values[None]))

    parts = [*of_both(centres / size), *of_both(sizes / size), *of_both(areas)]
    parts += [areas[None] / areas[:, None], *of_both(aspects), box_iou(corners, corners)[..., None]]
    parts += [(sign * offset[..., [axis]]).clip(0) for axis in (0, 1) for sign in (1, -1)]
    values = np.concatenate(parts, -1)
    return np.concatenate([values, np.log(values + 1e-10)], -1).astype(np.float32)


def _layout(people: Sequence[BoxXyxy], objects: Sequence[BoxXyxy]) -> Array:
    """(people, objects, LAYOUT_SIZE): where the object is on the person. Our training set is too
    small to learn this from `pair_geometry` alone."""
    person, thing = as_boxes(people)[:, None], as_boxes(objects)[None]
    size = np.sqrt(box_areas(people))[:, None]
    across, down = np.moveaxis((thing[..., :2] + thing[..., 2:]) / 2 - person[..., :2], -1, 0)
    width, height = np.moveaxis(person[..., 2:] - person[..., :2], -1, 0)
    inside, near = share_inside(objects, people).T, nearness(people, objects)
    sideways = abs(across - width / 2) / size
    scale = np.log(np.sqrt(box_areas(objects)).clip(1) / size)
    columns = [inside, inside - inside.max(0, initial=0), share_inside(people, objects), near]
    columns += [
        near - near.max(0, initial=0),
        sideways,
        sideways - sideways.min(0, initial=np.inf),
        down / height,
    ]
    columns += [abs(down / size - 0.3), scale]
    return np.stack(columns, -1).clip(-4, 3).astype(np.float32)
