"""Lift trials in MuJoCo: a parallel gripper approaches, closes, lifts and shakes."""

import hashlib
import math
from dataclasses import dataclass, replace
from pathlib import Path

import mujoco
import numpy as np
import vhacdx
from scipy.spatial import ConvexHull

from affordance_ros.geometry.rigid import xyzw_from_matrix
from affordance_ros.grasp import Gripper as Hand
from affordance_ros.runtime.cache import cached_folder
from affordance_ros.simulation.mesh import Mesh
from affordance_ros.simulation.scene import Scene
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
    """A scene's objects, come to rest on the plane z = 0. Every trial starts from that state."""

    def __init__(self, scene: Scene, hand: Hand) -> None:
        self._hand = hand
        spec = mujoco.MjSpec.from_string(WORLD)
        _add_gripper(spec, hand)
        for item in scene.objects:
            _add_object(spec, item.name, convex_parts(item.mesh), item.world_from_object)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        for _ in range(10):
            mujoco.mj_step(self._model, self._data, round(0.15 / STEP_S))
            if np.abs(self._data.qvel).max() < 0.02:
                break
        self._rest = self._data.qpos.copy()
        mujoco.mj_kinematics(self._model, self._data)
        settled = (replace(item, world_from_object=self._pose(item.name)) for item in scene.objects)
        self.scene = replace(scene, objects=tuple(settled))

    def lift(self, name: str, world_from_grasp: Array, opening_m: float) -> Outcome:
        model, data, hand = self._model, self._data, self._hand
        rotation = world_from_grasp[:3, :3]
        model.body("hand").pos = world_from_grasp[:3, 3]
        model.body("hand").quat = _wxyz(rotation)
        mujoco.mj_resetData(model, data)
        data.qpos = self._rest
        data.qpos[:5] = 0, 0, -hand.approach_m, opening_m / 2, opening_m / 2
        up = self.scene[name].world_from_object[2, :3]
        level = 1.0

        def move(seconds: float, path: Array, close: bool) -> None:
            """Follow world offsets from the grasp, spread evenly over the time."""
            nonlocal level
            for offset in path @ rotation:
                data.ctrl[:3] = offset
                held_open = 2000 * (opening_m / 2 - data.qpos[3])
                data.ctrl[3:] = -hand.force_n if close else held_open
                mujoco.mj_step(model, data, round(seconds / len(path) / STEP_S))
                level = min(level, float(data.body(name).xmat[6:] @ up))

        ease = (1 - np.cos(np.linspace(0, np.pi, 50)))[:, None] / 2
        raised = np.array([0, 0, LIFT_M])
        swing = np.sin(np.linspace(0, 2 * np.pi * SHAKE_HZ * 0.75, 125))[:, None]
        move(0.6, (ease - 1) * hand.approach_m * rotation[:, 2], close=False)
        move(0.1, np.zeros((5, 3)), close=False)
        move(opening_m / 2 / CLOSING_M_S + 0.1, np.zeros((10, 3)), close=True)
        move(0.6, ease * raised, close=True)
        move(0.75, raised + SHAKE_M * swing * (0, 1, 1), close=True)
        move(0.2, np.tile(raised, (10, 1)), close=True)

        moved = {
            item.name: data.body(item.name).xipos
            - (item.world_from_object @ (*model.body(item.name).ipos, 1))[:3]
            for item in self.scene.objects
        }
        return Outcome(
            lifted=bool(moved.pop(name)[2] > LIFT_M / 2) and self._touches_fingers(name),
            tilt_deg=math.degrees(math.acos(max(level, -1.0))),
            disturbed=any(np.linalg.norm(shift) > 0.01 for shift in moved.values()),
        )

    def _touches_fingers(self, name: str) -> bool:
        pairs = self._model.geom_bodyid[self._data.contact.geom]
        touching = pairs[(pairs == self._model.body(name).id).any(1)]
        return all(self._model.body(finger).id in touching for finger in ("left", "right"))

    def _pose(self, name: str) -> Array:
        pose = np.eye(4)
        pose[:3, :3] = self._data.body(name).xmat.reshape(3, 3)
        pose[:3, 3] = self._data.body(name).xpos
        return pose


def _wxyz(rotation: Array) -> Array:
    return np.roll(xyzw_from_matrix(rotation), 1)


def _add_gripper(spec: mujoco.MjSpec, hand: Hand) -> None:
    """A stiff arm of limited strength that only translates, and two coupled fingers."""
    *fingers, palm = hand.boxes(0.0)
    # The hand's own parts pass through each other.
    solid = {"type": mujoco.mjtGeom.mjGEOM_BOX, "contype": 0, "conaffinity": 1}
    slide = mujoco.mjtJoint.mjJNT_SLIDE
    body = spec.worldbody.add_body(name="hand", pos=(0, 0, 2), gravcomp=1)
    body.add_geom(pos=palm[0], size=np.divide(palm[1], 2), mass=1.0, **solid)
    for name, axis in zip("xyz", np.eye(3), strict=True):
        body.add_joint(name=name, type=slide, axis=axis, damping=150)
        drive = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        drive.set_to_position(kp=20_000)
        drive.forcerange = (-ARM_FORCE_N, ARM_FORCE_N)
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


def _add_object(spec: mujoco.MjSpec, name: str, parts: list[Array], pose: Array) -> None:
    body = spec.worldbody.add_body(name=name, pos=pose[:3, 3], quat=_wxyz(pose[:3, :3]))
    body.add_freejoint()
    volume_m3 = sum(ConvexHull(part).volume for part in parts)
    density = np.clip(DENSITY_KG_M3 * volume_m3, *MASS_LIMITS_KG) / volume_m3
    for index, part in enumerate(parts):
        spec.add_mesh(name=f"{name}{index}", uservert=part.ravel())
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"{name}{index}", density=density)
