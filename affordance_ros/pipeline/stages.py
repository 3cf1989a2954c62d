"""The stages, by name."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, fields
from time import perf_counter
from typing import Any

from threadpoolctl import threadpool_limits

from affordance_ros.attributes import AttributeHeads
from affordance_ros.config import Config
from affordance_ros.detect import Detector
from affordance_ros.encode import Encoder
from affordance_ros.errors import AffordanceError
from affordance_ros.grasp import GraspPlanner
from affordance_ros.interact import InteractionScorer
from affordance_ros.knowledge import load_knowledge
from affordance_ros.orient import Orienter
from affordance_ros.outline import Outliner
from affordance_ros.parts import PartFinder
from affordance_ros.people import BodyFinder
from affordance_ros.pipeline.idle import IDLE
from affordance_ros.pipeline.interfaces import (
    AttributesStage,
    DetectStage,
    EncodeStage,
    GraspStage,
    InteractStage,
    OrientStage,
    OutlineStage,
    PartsStage,
    PeopleStage,
    ReasonStage,
    RoomStage,
    SegmentStage,
)
from affordance_ros.pipeline.warm_up import warm_up, warm_up_network
from affordance_ros.reason import Reasoner
from affordance_ros.room import RoomHead
from affordance_ros.runtime import Runtime
from affordance_ros.segment import Segmenter


@dataclass(frozen=True)
class Stages:
    people: PeopleStage
    detect: DetectStage
    segment: SegmentStage
    encode: EncodeStage
    attributes: AttributesStage
    room: RoomStage
    reason: ReasonStage
    orient: OrientStage
    parts: PartsStage
    interact: InteractStage
    grasp: GraspStage
    outline: OutlineStage = IDLE["outline"]

    def timed(self, timing_ms: dict[str, float]) -> "Stages":
        """The same stages, each adding the time of its calls under its name."""
        return Stages(**{name: timed(timing_ms, name)(own) for name, own in vars(self).items()})


STAGE_NAMES = tuple(field.name for field in fields(Stages))


def load_stage(name: str, config: Config, runtime: Runtime) -> Any:
    return _load([name], config, runtime)[name]


def _load(names: Iterable[str], config: Config, runtime: Runtime) -> dict[str, Any]:
    makers: dict[str, Callable[[], Any]] = {
        "people": lambda: BodyFinder(runtime),
        "detect": lambda: Detector(runtime, config.detector),
        "segment": Segmenter,
        "outline": lambda: Outliner(runtime),
        "encode": lambda: Encoder(runtime),
        "attributes": lambda: AttributeHeads(load_knowledge(config.knowledge)),
        "room": lambda: RoomHead(load_knowledge(config.knowledge)),
        "reason": lambda: Reasoner(load_knowledge(config.knowledge)),
        "orient": lambda: Orienter(runtime, config),
        "parts": lambda: PartFinder(runtime),
        "interact": lambda: InteractionScorer(runtime, config),
        "grasp": lambda: GraspPlanner(load_knowledge(config.knowledge).vocabulary),
    }
    stages = {name: makers[name]() for name in names}
    with ThreadPoolExecutor(1) as beside:  # a network does not hold Python's lock while it loads
        networks = beside.map(warm_up_network, stages.values())
        for stage in stages.values():
            warm_up(stage, config)
        list(networks)
    # Our matrices are small, and BLAS's idle threads spin on the cores that the networks need.
    threadpool_limits(1, "blas")
    return stages


def load_stages(config: Config, runtime: Runtime | None = None, **own: Any) -> Stages:
    """The shipped stages, but for those named in `own`, whose models are not loaded."""
    if unknown := own.keys() - {*STAGE_NAMES}:
        raise AffordanceError(f"there is no stage {min(unknown)!r}; use {', '.join(STAGE_NAMES)}")
    if "segment" in own:  # the shipped outlines mend the shipped segments
        own.setdefault("outline", IDLE["outline"])
    runtime = runtime or Runtime(config.device, config.precision)
    shipped = _load((name for name in STAGE_NAMES if name not in own), config, runtime)
    return Stages(**shipped, **own)


@contextmanager
def timed(timing_ms: dict[str, float], name: str) -> Iterator[None]:
    start = perf_counter()
    yield
    timing_ms[name] = timing_ms.get(name, 0.0) + (perf_counter() - start) * 1000
