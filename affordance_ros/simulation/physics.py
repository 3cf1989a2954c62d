"""Lift trials in MuJoCo: a hand approaches, grips, lifts and shakes."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import mujoco
import numpy as np
import vhacdx
from scipy.spatial import ConvexHull

from affordance_ros.geometry.rigid import invert, transform_points, xyzw_from_matrix
from affordance_ros.grasp import Hand, Suction
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.simulation import seal
from affordance_ros.simulation.mesh import Mesh
from affordance_ros.simulation.scene import Scene
from affordance_ros.simulation.storage import PANEL
from affordance_ros.types.basic import Array

STEP_S = 0.002
FRICTION = 0.8
DENSITY_KG_M3 = 700
MASS_LIMITS_KG = (0.02, 1.0)
ARM_FORCE_N = 80
CLOSING_M_S = 0.08
LIFT_M = 0.15
SHAKE_M, SHAKE_HZ = 0.02, 4.0
"""Each way, up and sideways at once: 1.3 g along each axis."""
CUP_SHAKE = 0.25
"""Robots move more gently with a suction cup, so it gets this share of the shaking."""
BELLOWS_S = 0.04
"""The bellows spread a jolt over this time."""
STRAIGHT_UP = np.array([(0, 0, LIFT_M)])
OUT_OF_SHELF = np.array([(0, 0, 0.02), (0.15, 0, 0.02), (0.3, 0, 0.02), (0.3, 0, LIFT_M)])
BOX = mujoco.mjtGeom.mjGEOM_BOX

WORLD = f"""
<mujoco>
  <option timestep="{STEP_S}" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <default>
    <geom friction="{FRICTION} 0.004" condim="4" solref="0.004 1" solimp="0.98 0.999 0.001"/>
  </default>
  <worldbody><geom type="plane" size="1 1 0.1" condim="3" friction="0.5" priority="1"/></worldbody>
</mujoco>
"""


@dataclass(frozen=True)
class Outcome:
    lifted: bool
    """Still at least half the lift above its place after the shaking."""
    tilt_deg: float
    """The most that it leaned from how it stood, from approach to shaking."""
    disturbed: bool
    """Another object moved by more than a centimetre."""
    bumped: bool
    """The hand touched something on its way in."""
    pushed_m: float
    """How far the hand moved or turned the object before lifting it."""
    strain: float
    """The most of its limits that a suction cup used; 0 for fingers."""


def convex_parts(mesh: Mesh) -> list[Array]:
    """Vertices of convex pieces that together fill the mesh and leave its hollows empty."""

    def decompose(folder: Path) -> None:
        hulls = vhacdx.compute_vhacd(
            mesh.vertices,
            np.insert(mesh.triangles, 0, 3, axis=1).ravel().astype(np.uint32),
            minimumVolumePercentErrorAllowed=2.0,
            maxRecursionDepth=7,
            maxNumVerticesPerCH=256,
            asyncACD=False,
        )
        np.savez(folder / "parts.npz", *(vertices for vertices, _ in hulls))

    key = hashlib.sha256(mesh.vertices.tobytes() + mesh.triangles.tobytes()).hexdigest()[:24]
    with np.load(cached_folder(f"convex-1-{key}", decompose) / "parts.npz") as saved:
        return [saved[name] for name in saved.files]


class Tabletop:
    """A scene's objects, come to rest on the plane z = 0. Every trial starts from that state.

    `parts` gives objects' convex pieces by name, where they are known. Without `settle`, the
    objects are at rest already, and stay exactly as they are.
    """

    def __init__(
        self, scene: Scene, hand: Hand, parts: Mapping[str, list[Array]] = {}, settle: bool = True
    ) -> None:
        self.hand = hand
        spec = mujoco.MjSpec.from_string(WORLD)
        _add_hand(spec, hand)
        for item in scene.objects:
            pieces = parts.get(item.name) or convex_parts(item.mesh)
            add_object(spec, item.name, pieces, item.world_from_object)
            if isinstance(hand, Suction):
                weld = {"type": mujoco.mjtEq.mjEQ_WELD, "objtype": mujoco.mjtObj.mjOBJ_BODY}
                spec.add_equality(
                    name=item.name, name1="cup", name2=item.name, active=False, **weld
                )
        for item in scene.furniture:
            if item.name == PANEL:
                low, high = item.world_mesh.vertices.min(0), item.world_mesh.vertices.max(0)
                if high[2] > 0.001:  # A bin's floor is the plane.
                    spec.worldbody.add_geom(type=BOX, pos=(low + high) / 2, size=(high - low) / 2)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        for _ in range(10 * settle):
            mujoco.mj_step(self._model, self._data, round(0.15 / STEP_S))
            if np.abs(self._data.qvel).max() < 0.02:
                break
        self._rest = self._data.qpos.copy()
        mujoco.mj_kinematics(self._model, self._data)
        settled = (replace(item, world_from_object=self._pose(item.name)) for item in scene.objects)
        self.scene = replace(scene, objects=tuple(settled))

    def hurry(self) -> None:
        """For training: objects at rest are not simulated, and the solver stops sooner."""
        self._model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        self._model.opt.sleep_tolerance, self._model.opt.tolerance = 0.01, 1e-5
        self._model.opt.ccd_tolerance = 1e-5

    def set_material(self, name: str, friction: float, mass_factor: float) -> None:
        """For this object against the hand, whose own friction no longer counts."""
        model, body = self._model, self._model.body(name)
        model.geom_friction[(model.geom_bodyid == body.id) | (model.geom_contype == 0), 0] = 0.1
        model.geom_friction[model.geom_bodyid == body.id, 0] = friction
        body.mass *= mass_factor
        body.inertia *= mass_factor
        mujoco.mj_setConst(model, self._data)

    def lift(
        self, name: str, world_from_grasp: Array, opening_m: float, way_out: Array = STRAIGHT_UP
    ) -> Outcome:
        """`way_out` is the hand's offsets in the world, after each of its moves."""
        model, data, hand = self._model, self._data, self.hand
        rotation = world_from_grasp[:3, :3]
        model.body("hand").pos = world_from_grasp[:3, 3]
        model.body("hand").quat = wxyz(rotation)
        mujoco.mj_resetData(model, data)
        data.qpos = self._rest
        data.qpos[: model.nu] = (0, 0, -hand.approach_m, opening_m / 2, opening_m / 2)[: model.nu]
        body, up = data.body(name), self.scene[name].world_from_object[2, :3]
        level, load, strain, bumped = 1.0, np.zeros(6), 0.0, False

        def move(seconds: float, path: Array, close: bool) -> None:
            """Follow world offsets from the grasp, spread evenly over the time."""
            nonlocal level, load, strain, bumped
            for offset in path @ rotation:
                data.ctrl[:3] = offset
                held_open = 2000 * (opening_m / 2 - data.qpos[3])
                data.ctrl[3:] = -hand.force_n if close else held_open
                mujoco.mj_step(model, data, round(seconds / len(path) / STEP_S))
                level = min(level, float(body.xmat[6:] @ up))
                if isinstance(hand, Suction) and close:
                    load += (data.sensordata - load) * seconds / len(path) / BELLOWS_S
                    strain = max(strain, seal.load_strain(load[:3], load[3:], hand))
                    data.eq_active &= strain <= 1
                bumped = bumped or not (close or model.geom_contype[data.contact.geom].all())

        def shifts() -> dict[str, Array]:
            return {
                item.name: data.body(item.name).xipos
                - (item.world_from_object @ (*model.body(item.name).ipos, 1))[:3]
                for item in self.scene.objects
            }

        ease = (1 - np.cos(np.linspace(0, np.pi, 50)))[:, None] / 2
        swing = np.sin(np.linspace(0, 2 * np.pi * SHAKE_HZ * 0.75, 125))[:, None]
        move(0.6, (ease - 1) * hand.approach_m * rotation[:, 2], close=False)
        move(0.1, np.zeros((5, 3)), close=False)
        if isinstance(hand, Suction):
            strain = self._suck(name, hand)
            swing *= CUP_SHAKE * np.hanning(len(swing))[:, None]
        else:
            move(opening_m / 2 / CLOSING_M_S + 0.1, np.zeros((10, 3)), close=True)
        before = self.scene[name].world_mesh.vertices
        after = transform_points(self._pose(name), self.scene[name].mesh.vertices)
        for start, end in pairwise([np.zeros(3), *way_out]):
            move(0.6, start + ease * (end - start), close=True)
        if shifts()[name][2] > LIFT_M / 10:
            move(0.75, way_out[-1] + SHAKE_M * swing * (0, 1, 1), close=True)
            move(0.2, np.tile(way_out[-1], (10, 1)), close=True)

        moved = shifts()
        held = data.eq_active.any() if isinstance(hand, Suction) else self._touches_fingers(name)
        return Outcome(
            lifted=bool(moved.pop(name)[2] > LIFT_M / 2 and held),
            tilt_deg=math.degrees(math.acos(max(level, -1.0))),
            disturbed=any(np.linalg.norm(shift) > 0.01 for shift in moved.values()),
            bumped=bumped,
            pushed_m=float(np.linalg.norm(after - before, axis=1).mean()),
            strain=strain,
        )

    def _suck(self, name: str, hand: Suction) -> float:
        """Weld the object to the cup as it lies, if the cup seals. Gives the lip's strain."""
        cup_from_object = invert(self._pose("cup")) @ self._pose(name)
        strain = seal.lip_strain(self.scene[name].mesh, invert(cup_from_object), hand)
        if strain <= 1:
            weld = self._model.equality(name)
            # The anchor is the object's origin, and then comes the object's pose in the cup.
            weld.data[:11] = 0, 0, 0, *cup_from_object[:3, 3], *wxyz(cup_from_object[:3, :3]), 1
            self._data.eq_active[weld.id] = True
        return strain

    def _touches_fingers(self, name: str) -> bool:
        pairs = self._model.geom_bodyid[self._data.contact.geom]
        touching = pairs[(pairs == self._model.body(name).id).any(1)]
        return all(self._model.body(finger).id in touching for finger in ("left", "right"))

    def _pose(self, name: str) -> Array:
        pose = np.eye(4)
        pose[:3, :3] = self._data.body(name).xmat.reshape(3, 3)
        pose[:3, 3] = self._data.body(name).xpos
        return pose


def wxyz(rotation: Array) -> Array:
    return np.roll(xyzw_from_matrix(rotation), 1)


def _add_hand(spec: mujoco.MjSpec, hand: Hand) -> None:
    """A stiff arm of limited strength that only translates, with two coupled fingers or a cup."""
    *fingers, palm = hand.boxes(0.0)
    # The hand's own parts pass through each other.
    solid = {"type": BOX, "contype": 0, "conaffinity": 1}
    slide = mujoco.mjtJoint.mjJNT_SLIDE
    body = spec.worldbody.add_body(name="hand", pos=(0, 0, 2), gravcomp=1)
    body.add_geom(pos=palm[0], size=np.divide(palm[1], 2), mass=1.0, **solid)
    for name, axis in zip("xyz", np.eye(3), strict=True):
        body.add_joint(name=name, type=slide, axis=axis, damping=150)
        drive = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        drive.set_to_position(kp=20_000)
        drive.forcerange = (-ARM_FORCE_N, ARM_FORCE_N)
    if isinstance(hand, Suction):
        half_m = (hand.reach_m - seal.STROKE_M) / 2  # The bellows are soft, and touch nothing.
        tube = solid | {"type": mujoco.mjtGeom.mjGEOM_CYLINDER, "mass": 0.1}
        body.add_geom(
            pos=(0, 0, half_m - hand.reach_m), size=(fingers[0][1][0] / 2, half_m, 0), **tube
        )
        body.add_body(name="cup").add_site(name="lip")
        for kind in (mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE):
            spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="lip")
        return
    for name, (center, size) in zip(("left", "right"), fingers, strict=True):
        finger = body.add_body(name=name, gravcomp=1)
        finger.add_geom(pos=center, size=np.divide(size, 2), mass=0.1, **solid)
        finger.add_joint(
            name=name,
            type=slide,
            axis=(0, np.sign(center[1]), 0),
            range=(0, hand.max_opening_m / 2),
            damping=hand.force_n / CLOSING_M_S,
            armature=1.0,
        )
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    spec.add_equality(
        type=mujoco.mjtEq.mjEQ_JOINT, name1="left", name2="right", solref=(2 * STEP_S, 1)
    )


def add_object(spec: mujoco.MjSpec, name: str, parts: list[Array], pose: Array) -> None:
    body = spec.worldbody.add_body(name=name, pos=pose[:3, 3], quat=wxyz(pose[:3, :3]))
    body.add_freejoint()
    volume_m3 = sum(ConvexHull(part).volume for part in parts)
    density = np.clip(DENSITY_KG_M3 * volume_m3, *MASS_LIMITS_KG) / volume_m3
    for index, part in enumerate(parts):
        spec.add_mesh(name=f"{name}{index}", uservert=part.ravel())
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"{name}{index}", density=density)
