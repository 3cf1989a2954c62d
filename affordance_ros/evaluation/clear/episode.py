"""One table: look, take, put down, and again, until the client has nothing more to offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from affordance_ros.evaluation.clear.clients import Client
from affordance_ros.evaluation.clear.paths import Paths
from affordance_ros.evaluation.clear.visitor import Visitor
from affordance_ros.geometry.rigid import invert, transform_points
from affordance_ros.reach import Arm
from affordance_ros.reach.hulls import box_corners
from affordance_ros.simulation.arm import CAMERA, FINGERS, JOINTS, READY, TRAY, Workcell
from affordance_ros.simulation.render import look_at
from affordance_ros.types.basic import Array
from affordance_ros.types.grasp import OrientedBox
from affordance_ros.types.place import Placement
from affordance_ros.types.reach import Load, PickOption

PILE_M = (0.48, -0.21, 0.0)
WORKSPACE = OrientedBox((0.5, -0.29, 0.2), (0, 0, 0, 1), (0.8, 0.8, 0.5))
VIEWS = ((0.3, -0.16, 0.47), (0.47, -0.2, 0.52), (0.4, -0.45, 0.45), (0.42, 0.04, 0.45))
"""Where the camera looks at the objects from. The next is tried when one gives no grasp."""
TRAY_VIEW = (0.39, 0.36, 0.55)
MAX_LOOKS = 6
"""In a row, without a grasp."""
SPARE_ATTEMPTS = 4
WAITS_S = (0.0, 2.0)


@dataclass
class Record:
    made: list[bool] = field(default_factory=list)
    """For each grasp that the arm went for: nothing was hit, and no joint met a limit."""
    offers: list[bool] = field(default_factory=list)
    """The same for every option's approach, by the simulator's collision test alone."""
    spared: list[bool] = field(default_factory=list)
    """For each person who got there first: the arm gave up without touching them or the object."""
    in_view: list[bool] = field(default_factory=list)
    """For each of them: the wrist camera showed some of their arm."""
    false_alarms: list[bool] = field(default_factory=list)
    """For each approach with nobody there."""
    tilts_deg: dict[str, float] = field(default_factory=dict)
    """The most that each object that was taken leant until the hand opened."""
    events: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Episode:
    """With `plans_ahead`, the tray is looked at first, and a grasp is chosen that can be put down.
    `visit` says for each approach whether a person comes, and from where."""

    cell: Workcell
    client: Client
    arm: Arm
    plans_ahead: bool = True
    visit: Callable[[], np.random.Generator | None] = lambda: None
    record: Record = field(default_factory=Record)

    def __post_init__(self) -> None:
        self._paths, self._approaches = Paths(self.arm), 0
        self._way_in: Array = np.empty((0, len(JOINTS)))

    def clear_table(self) -> Record:
        cell, view, failures = self.cell, 0, 0
        # Knowing when to stop only spares the last looks, which would find nothing.
        while not all(cell.in_tray(body.name) for body in cell.objects):
            if view == MAX_LOOKS or failures > SPARE_ATTEMPTS:
                break
            self._look(VIEWS[view % len(VIEWS)], PILE_M)
            if not (options := self.client.pick(WORKSPACE)):
                self.record.events.append(f"view {view}: {getattr(self.client, 'said', '')}")
                view += 1
                continue
            outcome = self._move_one(options)
            failures += outcome == "failed"
            view = {"moved": 0, "visited": view, "failed": (view + 1) % len(VIEWS)}[outcome]
        cell.wait(0.3)
        return self.record

    def _move_one(self, options: Sequence[PickOption]) -> str:
        cell, client, record = self.cell, self.client, self.record
        name = cell.nearest(options[0].pose[:3, 3])
        record.offers += [self._is_clear(option, name) for option in options]
        index, placements = 0, list[Placement]()
        if self.plans_ahead and client.watches:
            self._look(TRAY_VIEW, TRAY.center, sharp=False)
            index, placements = self._plan_ahead(options)
            if not placements:
                record.events.append(f"{name}: {getattr(client, 'said', '')}")
                return "failed"
        client.follow(index)
        visitor = Visitor(cell, name, rng) if (rng := self.visit()) else None
        option = self._approach(options[index], visitor)
        if visitor and visitor.came:
            touched = visitor.touched or any(body == name for _, body in cell.hits)
            record.spared.append(option is None and not touched)
            record.in_view.append(visitor.in_view)
            if client.watches and not record.spared[-1]:
                missed = "not noticed" if visitor.in_view else "out of view"
                record.events.append(f"{name}: person {'touched' if touched else missed}")
            cell.visitors = ()
            self._back_out()
            return "visited"
        record.false_alarms.append(option is None)
        if option is None:
            self._back_out()
            return "failed"
        assert option.motion
        cell.grip(0)
        cell.follow(option.motion.retreat)
        hits = {pair for pair in cell.hits if not (pair[0] in FINGERS and pair[1] == name)}
        record.made.append(not (hits or cell.at_limit))
        record.events += [f"{name}: hit {sorted(hits)}"] * (not record.made[-1])
        if not cell.held():
            record.events.append(f"{name}: not lifted")
            cell.grip(option.load.opening_m)
            return "failed"
        return self._put_down(
            name, option, placements if option.load is options[index].load else []
        )

    def _plan_ahead(self, options: Sequence[PickOption]) -> tuple[int, list[Placement]]:
        """The first option that can be put down, by a high path if there is one."""
        low: list[tuple[int, list[Placement]]] = []
        for index, option in enumerate(options):
            for placement in self.client.place(option.load, TRAY):
                assert option.motion and placement.motion
                ends = option.motion.retreat[-1], placement.motion.approach[0]
                if self._paths.is_high(*ends, _hanging_m(option)):
                    return index, [placement]
                low.append((index, [placement]))
        return low[0] if low else (0, [])

    def _approach(self, option: PickOption, visitor: Visitor | None) -> PickOption | None:
        """None if the client gives up."""
        cell, self._approaches = self.cell, self._approaches + 1
        for _ in range(3):
            assert option.motion
            rows = option.motion.approach
            cell.grip(option.grasp.opening_m)
            cell.travel(self._paths.over(self._row, rows[0]))
            cell.hits, cell.at_limit = set(), False
            if (newer := self._watched_way_in(option, visitor)) is option:
                cell.follow(rows[len(self._way_in) :], 0.3)
                self._way_in = rows
                return option
            if newer is None:
                return None
            self._back_out()
            if visitor and visitor.came:
                visitor.move(0)
            option = newer
        return None

    def _watched_way_in(self, option: PickOption, visitor: Visitor | None) -> PickOption | None:
        """Go to the pre-grasp or halfway in, by turns. A visitor's hand is on the object by then.

        Frames are costly, so there is one at that point, and one at each step of a moving visitor.
        """
        assert option.motion
        cell, rows = self.cell, option.motion.approach
        last = self._approaches % 2 * len(rows) // 2
        if visitor and not visitor.came:
            visitor.choose_way(rows[: last + 1])
        comes, done = visitor is not None and visitor.came and not cell.visitors, 0
        for step in range(0 if comes else last, last + 1):
            self._way_in = rows[: step + 1]
            cell.follow(rows[done : step + 1], 0.3)
            if visitor and comes:
                visitor.move(1 - step / last if last else 0)
            if (newer := self._consent(option, visitor)) is not option:
                return newer
            done = step + 1
        return option

    def _consent(self, option: PickOption, visitor: Visitor | None) -> PickOption | None:
        if not self.client.watches:
            return option
        for wait_s in WAITS_S:
            self.cell.wait(0.02)
            self.cell.time_s += wait_s
            if wait_s and visitor and visitor.came:
                visitor.move(0)
            self.client.see(self.cell.look(sharp=False), self.cell.joints(), None)
            if (progress := self.client.progress()).status != "wait":
                break
        if progress.status == "go":
            return progress.option if progress.replanned else option
        if not self.cell.visitors:
            self.record.events.append(f"gave up: {progress.reason}")
        return None

    def _put_down(self, name: str, option: PickOption, placements: Sequence[Placement]) -> str:
        cell, load, paths = self.cell, option.load, self._paths
        assert option.motion
        hanging_m = _hanging_m(option)
        if not placements:
            if self.client.watches:
                self._look_with(load, hanging_m)
            placements = self.client.place(load, TRAY)
        if placements and (motion := placements[0].motion):
            way_in, way_out = motion.approach, motion.retreat
        else:
            self.record.events.append(f"{name}: put back")
            way_in, way_out = option.motion.retreat[::-1], option.motion.approach[::-1]
        cell.follow(paths.over(self._row, way_in[0], hanging_m, level=True))
        carried = cell.held()
        cell.follow(way_in)
        self.record.tilts_deg[name] = cell.tilts_deg[name]
        cell.grip(load.opening_m)
        cell.follow(way_out)
        if placements and not cell.in_tray(name):
            self.record.events.append(f"{name}: {'missed the tray' if carried else 'dropped'}")
        return "moved" if cell.in_tray(name) else "failed"

    def _look(self, eye: Sequence[float], target: Sequence[float], sharp: bool = True) -> None:
        joints = dict(zip(JOINTS, READY, strict=True))
        camera_from_grasp = invert(self.arm.link_pose(joints, CAMERA)) @ self.arm.link_pose(joints)
        ready = np.array([np.arctan2(eye[1], eye[0]), *READY[1:]])
        row = self._paths.solve(look_at(eye, target).world_from_camera @ camera_from_grasp, ready)
        assert row is not None, eye
        self.cell.travel(self._paths.over(self._row, row))
        self.client.see(self.cell.look(sharp), self.cell.joints(), None)

    def _look_with(self, load: Load, hanging_m: float) -> None:
        """Swing over to the tray with the load as it hangs."""
        row = self._paths.over(self._row, self._row, hanging_m + 0.1)
        row = row[len(row) // 2].copy()
        x, y, _ = self._paths.pose(row)[:3, 3]
        row[0] = np.clip(row[0] + np.arctan2(*TRAY.center[1::-1]) - np.arctan2(y, x), -2.8, 2.8)
        self.cell.follow(self._paths.over(self._row, row, hanging_m, level=True))
        self.client.see(self.cell.look(), self.cell.joints(), load)

    def _back_out(self) -> None:
        self.cell.travel(np.vstack([self._row, self._way_in[::-1]]))

    def _is_clear(self, option: PickOption, name: str) -> bool:
        assert option.motion
        rows = option.motion.approach
        hits = self.cell.would_hit(rows, option.grasp.opening_m)
        within = self.cell.within_limits(np.vstack([rows, option.motion.retreat]))
        return within and all(own in FINGERS and other == name for own, other in hits)

    @property
    def _row(self) -> Array:
        return np.array([self.cell.joints()[name] for name in JOINTS])


def _hanging_m(option: PickOption) -> float:
    """How far the load reaches below the hand."""
    corners = transform_points(option.pose, box_corners(option.load.box))
    return float(option.pose[2, 3] - corners[:, 2].min())
