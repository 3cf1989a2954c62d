"""Henlein et al.'s habitat statistics: how people orient what they hold and what they use."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.vectors import unit
from affordance_ros.orient.axes import VIEWER_FROM_OPTICAL
from affordance_ros.orient.person_frame import relative_to_person
from affordance_ros.saving import save_file
from affordance_ros.types.basic import Vector
from affordance_ros.types.pose import Orientation

OBJECTS = ("apple", "bicycle", "bottle", "car", "chair", "cup", "dog", "horse", "knife", "umbrella")
KINDS = {"None": "no interaction", "G": "Gibsonian", "G pot. T": "Gibsonian", "T": "telic"}
WORDS = (("ahead", "back"), ("left", "right"), ("up", "down"))
SHOWN = 12


def draw_habitats(data: Path, out: Path) -> None:
    labels = json.loads((data / "orientation" / "hico_labels_only" / "labels.json").read_bytes())
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for image in labels["images"]:
        for name, kind, habitat in _habitats(image["objects"]):
            counts[name, kind][habitat] += 1
    common = [name for name, _ in sum(counts.values(), Counter()).most_common(SHOWN)]
    figure = Figure((15, 5.5), layout="constrained")
    figure.suptitle("Objects' axes, as seen by the person (labels of Henlein et al. 2023)")
    panels = np.ravel(figure.subplots(1, 3, sharey=True))
    for panel, kind in zip(panels, dict.fromkeys(KINDS.values()), strict=True):
        totals = np.array([counts[name, kind].total() for name in OBJECTS])
        start = np.zeros(len(OBJECTS))
        for number, habitat in enumerate(common):
            shares = np.array([counts[name, kind][habitat] for name in OBJECTS]) / totals.clip(1)
            panel.barh(
                OBJECTS, shares, left=start, label=habitat, color=colormaps["Paired"](number)
            )
            start += shares
        rest = panel.barh(
            OBJECTS, ((totals > 0) - start).clip(0), left=start, label="other", color="0.85"
        )
        panel.bar_label(rest, totals, padding=3)
        panel.set(title=kind, xlim=(0, 1.12), xlabel="share of pairs (count at the right)")
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(picture := BytesIO(), format="png")
    save_file(out, picture.getvalue())
    print(f"Habitat statistics of {sum(map(Counter.total, counts.values()))} pairs: {out}\n")


def _habitats(rows: list[dict[str, Any]]) -> Iterator[tuple[str, str, str]]:
    by_id = {str(row["id"]): row for row in rows}
    for row in rows:
        person = _orientation(row)
        # The lists of a few rows differ in length, and one pair may stand under several verbs.
        links = zip(row.get("object_ids", ()), row.get("affordances", ()), strict=False)
        for key, kind in dict.fromkeys((key, KINDS.get(mark)) for key, mark in links):
            if kind and by_id.get(key, {}).get("object") in OBJECTS:
                seen = relative_to_person(_orientation(by_id[key]), person, person.up)
                if seen and seen.orientation_xyzw:
                    axes = (("front", seen.front), ("top", seen.up))
                    habitat = ", ".join(f"{name} {_word(axis)}" for name, axis in axes if axis)
                    yield by_id[key]["object"], kind, habitat


def _orientation(row: dict[str, Any]) -> Orientation:
    up, front = (
        as_vector(unit(VIEWER_FROM_OPTICAL @ row[axis])) if any(row[axis]) else None
        for axis in ("up", "front")
    )
    return Orientation(up, front, confidence=1.0)


def _word(direction: Vector) -> str:
    # On a diagonal, the level part wins: a tipped cup is what the figure is for.
    axis = int(np.abs(direction).round(6).argmax())
    return WORDS[axis][direction[axis] < 0]
