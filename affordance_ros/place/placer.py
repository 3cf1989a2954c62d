"""Poses at which a load stands as it stood, and the hand can let go and leave."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.planes import height_above
from affordance_ros.geometry.reframe import transform_box
from affordance_ros.geometry.rigid import invert, pose_matrix
from affordance_ros.grasp.hand import Hand
from affordance_ros.grasp.view import DepthMap
from affordance_ros.place.candidates import ROOMY_M, ArmPlace, candidate_poses
from affordance_ros.place.floors import CELL_M, Floor, floors_for, is_hollow
from affordance_ros.place.height_map import HeightMap
from affordance_ros.reach import cloud, hulls
from affordance_ros.reach.arm import Arm, base_pose
from affordance_ros.reach.cartesian import (
    CAUSES,
    HAND_STEP_M,
    HERE,
    CartesianMoves,
    Way,
    shifted,
    steps_along,
    ways_out,
)
from affordance_ros.reach.checks import check_box, check_count, check_load
from affordance_ros.reach.cloud import Clearances, Points
from affordance_ros.types.basic import Array
from affordance_ros.types.place import Placement, Placements, PlaceRequest
from affordance_ros.types.reach import ArmState, Motion
from affordance_ros.types.result import Result
from affordance_ros.types.semantics import POSSIBLE_TRAIT

DEEP_M, SHALLOW_M = 0.025, 0.01
"""How far a container's rim must rise over its floor: if only depth says that it is one, and if its
name does too."""
GAPS_M = (0.01, 0.004)
"""Round the load and the hand: as a rule, and on a floor that has no place with so much room."""
MAX_ARM_FAILURES = 160
UPRIGHT_COSINE = 0.99
HAND_GAPS_M = Clearances(person=0.1, guessed=0.0)
LOAD_GAPS_M = Clearances(obstacle=0.0, person=0.1, guessed=-0.005)
FILTERS = ("no_room", "not_seen", "near_person", "hand_collision", *CAUSES)
MESSAGES = {
    "no_surface": "nothing to stand on is seen there",
    "not_a_container": "that object is not seen to be open and hollow",
    "held": "a person holds what it would stand in",
    "in_use": "a person uses what it would stand in",
    "state_unknown": "that container is not known to be free",
    "no_room": "no level and bare place there is large enough",
    "not_seen": "the places that may be large enough are hidden; look from above",
    "near_person": "a person is too near",
    "hand_collision": "the hand could not get there, let go and leave",
    "out_of_reach": "the arm cannot get there",
    "arm_collision": "the arm would hit something",
    "arm_near_person": "the arm would come near a person",
}


def check_place(request: PlaceRequest) -> None:
    check_load(request.load)
    check_count(request.count)
    if request.region is not None:
        check_box(request.region, "region")
    if sum(map(bool, (request.surface_id, request.inside_id, request.beside_id))) > 1:
        raise AffordanceError("give only one of surface_id, inside_id and beside_id")
    if (own := request.load.object_id) and own in (request.inside_id, request.beside_id):
        raise AffordanceError(f"object {own} is the load itself; name another")


def find_placements(
    request: PlaceRequest,
    result: Result,
    known: Points,
    image: DepthMap,
    hand: Hand,
    arm: Arm | None,
    state: ArmState | None,
) -> Placements:
    removed, items = Counter[str](), list[Placement]()
    # The nearest floor comes first, and the others only fill the reply.
    eye = invert(base_pose(state))[:3, 3] if arm and state else np.zeros(3)
    for floor in sorted(floors_for(request, result, known), key=lambda own: own.distance_m(eye)):
        if refusal := _refusal(floor, result, known):
            return Placements((), refusal, f"no placement: {MESSAGES[refusal]}")
        own = _for_floor(known, floor, image)
        ceiling_m = request.load.box.size_m[2] + ROOMY_M
        ceiling_m += floor.container.size_m[2] if floor.container else 0
        area = HeightMap(floor, own, result, request.region, ceiling_m)
        checker = CartesianMoves(cloud.in_blocks(own), hand, arm, state)
        for gap_m in GAPS_M:
            causes = Counter[str]()
            found = [*islice(_placements(area, request, checker, gap_m, causes), request.count)]
            if found or items:
                break
        items, removed = items + found, removed + causes
        if len(items) >= request.count:
            break
    counts = tuple((name, removed[name]) for name in FILTERS if removed[name])
    if items:
        best = tuple(items[: request.count])
        return Placements(best, None, f"{len(best)} placements", counts)
    reason = counts[-1][0] if counts else "no_surface"
    return Placements((), reason, f"no placement: {MESSAGES[reason]}", counts)


def _refusal(floor: Floor, result: Result, known: Points) -> str | None:
    """Why the object that the floor belongs to must take no load, if so."""
    item = next((item for item in result.objects if item.id == floor.owner), None)
    if item and item.state in ("held", "in_use"):
        return item.state
    if floor.container is None:
        return None
    if item and item.state == "unknown":
        return "state_unknown"
    identity = (item or next(own for own in result.remembered if own.id == floor.owner)).identity
    named_open = identity.trait("open") >= POSSIBLE_TRAIT or identity.affordance.use("serve")
    hollow = is_hollow(floor, known, SHALLOW_M if named_open else DEEP_M)
    return None if hollow else "not_a_container"


def _for_floor(known: Points, floor: Floor, image: DepthMap) -> Points:
    """Mark the floor as support, and drop the guessed sides of the tray or bowl that has it."""
    known = cloud.without(known, (known.kinds == cloud.GUESSED) & (known.owners == floor.owner))
    if floor.container:
        low = np.abs(height_above(floor.plane, known.points)) < CELL_M / 2
        return known._replace(kinds=np.where(low, cloud.SUPPORT, known.kinds))
    return cloud.on_support(known, image, floor.plane, floor.outline.mean(0))


def _placements(
    area: HeightMap,
    request: PlaceRequest,
    checker: CartesianMoves,
    gap_m: float,
    removed: Counter[str],
) -> Iterator[Placement]:
    load, arm_failures = request.load, 0
    hand = hulls.pack_alike(
        checker.hand_hulls(load.opening_m), HAND_GAPS_M._replace(obstacle=gap_m)
    )
    box = hulls.pack_alike([hulls.box_hull(load.box)], LOAD_GAPS_M)
    box_from_grasp = invert(pose_matrix(load.box.center, load.box.orientation_xyzw))
    up, held = area.floor.axes[2], checker.hand_pose()
    held = None if held is None else held @ invert(box_from_grasp)
    held = held if held is not None and held[:3, 2] @ up > UPRIGHT_COSINE else None
    arm = ArmPlace(checker.base, checker.arm.span_m, held) if checker.arm else None

    def motion(pose: Array, way: Way, leaving: Way) -> tuple[int, Motion | None] | str:
        """A load that is held upright stays so, if it spills or while other places are left."""
        if held is None or not (load.spills or arm_failures < MAX_ARM_FAILURES / 2):
            return checker.motion(pose[None], load.opening_m, way, leaving)
        if (near := checker.carried(shifted(pose, way[-1]), up)) is None:
            return "out_of_reach"
        return checker.motion(pose[None], load.opening_m, way, leaving, near, postures=1)

    for camera_from_box, score in candidate_poses(area, request, arm, gap_m, removed):
        pose, cause = camera_from_box @ box_from_grasp, "hand_collision"
        leaving = [-checker.hand.approach_m * pose[:3, 2]]
        if len(checker.touched(hand, pose, np.vstack([HERE, steps_along(leaving, HAND_STEP_M)]))):
            removed[cause] += 1
            continue
        for way in ways_out(pose[:3, 2], up, load.box.size_m[0]):
            offsets = steps_along(way, HAND_STEP_M)
            if any(len(checker.touched(own, pose, offsets)) for own in (hand, box)):
                continue
            if isinstance(found := motion(pose, way, leaving), str):
                cause, arm_failures = found, arm_failures + 1
                continue
            before, above, after = shifted(pose, np.array([way[-1], way[0], *leaving]))
            placed = transform_box(load.box, pose)
            yield Placement(before, above, pose, after, placed, score, found[1])
            break
        else:
            removed[cause] += 1
        if arm_failures > MAX_ARM_FAILURES:
            return
