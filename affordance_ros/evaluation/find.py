"""`affordance eval find`: requests in words on real scenes, scored by their labelled points."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

import numpy as np

from affordance_ros.config import Config
from affordance_ros.evaluation.real.checks import object_at
from affordance_ros.evaluation.real.sets import Shot, read_sets
from affordance_ros.find import Finder, NotUnderstood
from affordance_ros.knowledge import load_knowledge
from affordance_ros.knowledge.plain_text import plain
from affordance_ros.options import add_settings, read_settings
from affordance_ros.pipeline import Pipeline
from affordance_ros.runtime import HEADS, Runtime
from affordance_ros.table import print_table
from affordance_ros.types.result import Result
from affordance_ros.yaml_file import read_untyped

REQUESTS = HEADS.with_name("requests")
KINDS = ("names", "colours", "purposes", "places", "absent")


@dataclass
class Scores:
    right: dict[str, list[tuple[float, bool, bool]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By kind, for each request: by chance, by the label's text, and ours."""
    not_apart: int = 0
    first_ms: list[float] = field(default_factory=list)
    again_ms: list[float] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="folder that holds scenes/")
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    parser.add_argument("--requests", type=Path, help="your own, in the form of data/requests/")
    parser.add_argument("--misses", action="store_true", help="list the wrong answers")
    add_settings(parser, Config)


def run(arguments: argparse.Namespace) -> None:
    config = read_settings(arguments, Config)
    requests = read_untyped(arguments.requests or REQUESTS / f"{arguments.split}.yaml")
    finder = Finder(load_knowledge(config.knowledge), Runtime(config.device, config.precision))
    sets = read_sets(arguments.data / "scenes", arguments.split)
    shots = (shot for own in sets for shot in own.shots if shot.name in requests)
    scores = score(finder, _stills(Pipeline(config), shots), requests)
    report(scores)
    if arguments.misses:
        print("", *scores.misses, sep="\n")


def score(
    finder: Finder, stills: Iterable[tuple[Shot, Result]], requests: dict[str, dict]
) -> Scores:
    """A request counts if one of its right answers is found apart, or if it has none."""
    scores = Scores()
    for shot, result in stills:
        finder(result, "an unlisted name")  # loading is not timed
        ids = _ids_found_apart(shot, result)
        for kind, own in requests[shot.name].items():
            for text in own:
                right = {None} if kind == "absent" else {ids[int(n)] for n in own[text]} - {None}
                if not right:
                    scores.not_apart += 1
                    continue
                answer, why = _ask(finder, result, text, scores.first_ms)
                _ask(finder, result, text, scores.again_ms)
                chance = len(right - {None}) / max(len(result.objects), 1)
                scores.right[kind].append(
                    (chance, _by_label(result, text) in right, answer in right)
                )
                if answer not in right:
                    scores.misses.append(f"{shot.name}, {text!r}: {answer}, not {right}: {why}")
    return scores


def report(scores: Scores) -> None:
    groups = {kind: scores.right[kind] for kind in KINDS}
    groups["colours, purposes and places"] = [row for kind in KINDS[1:4] for row in groups[kind]]
    rows = [
        (kind, len(own), *(f"{share:.1%}" for share in np.mean(own, axis=0)))
        for kind, own in groups.items()
        if own
    ]
    print_table(("requests", "count", "any object", "equal label", "ours"), rows)
    print(f"\n{scores.not_apart} more ask for things that were not found apart.")
    for name, ms in (("first", scores.first_ms), ("second", scores.again_ms)):
        median, high = np.percentile(ms or [np.nan], (50, 95))
        print(f"The {name} time, a request takes {median:.1f} ms; 95 % take under {high:.1f} ms.")


def _stills(pipeline: Pipeline, shots: Iterable[Shot]) -> Iterator[tuple[Shot, Result]]:
    for shot in shots:
        pipeline.reset()
        yield shot, pipeline.process(shot.frame)


def _ids_found_apart(shot: Shot, result: Result) -> list[int | None]:
    things = [object_at(result, point) for point in shot.points["objects"]]
    claims = Counter(things + [object_at(result, p) for p in shot.points.get("background", [])])
    return [own.id if own and claims[own] == 1 else None for own in things]


def _ask(finder: Finder, result: Result, text: str, ms: list[float]) -> tuple[int | None, str]:
    start = perf_counter()
    try:
        found = finder(result, text)
    except NotUnderstood as error:
        return 0, str(error)  # wrong even for an absent thing
    ms.append((perf_counter() - start) * 1000)
    return found.best.object_id if found.best else None, found.explanation


def _by_label(result: Result, text: str) -> int | None:
    """The baseline: the one object whose label is the text, less its article."""
    words = plain(text).removeprefix("the ").removeprefix("an ").removeprefix("a ")
    ids = [own.id for own in result.objects if plain(own.identity.name.label) == words]
    return ids[0] if len(ids) == 1 else None
