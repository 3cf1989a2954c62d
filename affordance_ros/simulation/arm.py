"""A Franka with a wrist camera at a table with a tray, in MuJoCo. Its base is the origin."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import files
from pathlib import Path
from xml.etree import ElementTree

import cv2
import mujoco
import numpy as np
from scipy.ndimage import uniform_filter1d

from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.rigid import transform_points
from affordance_ros.simulation import physics, textures
from affordance_ros.simulation.mesh import Mesh, cuboid, plain
from affordance_ros.simulation.physics import STEP_S
from affordance_ros.simulation.render import Camera, look_at, render, render_depth
from affordance_ros.simulation.scene import TABLE_HEIGHT_M, Body, Scene, pose
from affordance_ros.simulation.storage import PANEL, with_bin
from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.frame import Frame
from affordance_ros.types.grasp import OrientedBox

JOINTS = tuple(f"panda_joint{n}" for n in range(1, 8))
FINGER_JOINTS = ("panda_finger_joint1", "panda_finger_joint2")
FINGERS = ("panda_leftfinger", "panda_rightfinger")
READY = (0, -0.785, 0, -2.356, 0, 1.571, 0.785)
CAMERA = "camera_optical"
CAMERA_XML = f"""<robot>
<link name="{CAMERA}"><collision><origin xyz="0 0 -0.013"/>
  <geometry><box size="0.042 0.042 0.023"/></geometry></collision></link>
<joint name="camera_mount" type="fixed"><parent link="panda_hand"/><child link="{CAMERA}"/>
  <origin xyz="0.056 0 0.03" rpy="-0.2 0 1.5707963"/></joint>
</robot>"""
INTRINSICS = look_at(fov_deg=87).intrinsics
HALF_INTRINSICS = look_at(width=320, height=240, fov_deg=87).intrinsics
MIN_RANGE_M = 0.07
TRAY = OrientedBox((0.42, 0.36, 0.0125), (0, 0, 0, 1), (0.35, 0.45, 0.025))
"""Its inside."""
GRIP_N, CLOSING_M_S = 70, 0.1
TORQUES_NM = (87, 87, 87, 87, 12, 12, 12)
TICK_STEPS = 5
BLEND_TICKS = 12
"""Each change of speed is spread over twice as many."""
SPEED_RAD_S = 1.2
TOUCH_M = 0.0002
"""Contacts that are shallower only graze."""


def example_urdf(name: str) -> Path:
    """A robot of the package example-robot-data, by its file's name."""
    return Path(str(next(f for f in files("example-robot-data") or () if f.name == name).locate()))


@cache
def franka_urdf() -> str:
    """With the camera, and with the meshes' whole paths."""
    path = example_urdf("panda.urdf").resolve()
    robot = ElementTree.fromstring(path.read_text().replace("package:/", str(path.parents[4])))
    for link in robot.findall("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    robot.extend(ElementTree.fromstring(CAMERA_XML))
    return ElementTree.tostring(robot, "unicode")


@cache
def furniture() -> tuple[Body, ...]:
    top = cuboid(
        (1.1, 1.5, 0.04), [plain(textures.DARK_WOOD)] * 4 + [textures.wood().swapaxes(0, 1)]
    )
    floor = cuboid((8, 8, 0.02), [plain((120, 118, 116))])
    panels = (own for own in with_bin(TRAY.size_m).furniture if own.name == PANEL)
    there = pose((*TRAY.center[:2], 0))
    return (
        Body("table", top, pose((0.35, 0, -0.04))),
        Body("floor", floor, pose((0, 0, -TABLE_HEIGHT_M - 0.02))),
        *(replace(own, world_from_object=there @ own.world_from_object) for own in panels),
    )


class Workcell:
    """It takes joint positions and gives frames, as a robot's drivers do, and notes what is hit."""

    def __init__(
        self, objects: tuple[Body, ...], seed: int = 0, parts: Mapping[str, list[Array]] = {}
    ) -> None:
        self.urdf, self._objects = franka_urdf(), objects
        self._rng = np.random.default_rng(seed)
        self._model = model = _build(self.urdf, objects, parts)
        self._data = mujoco.MjData(model)
        self._robot = model.body_rootid[model.geom_bodyid] == model.body("panda_link0").id
        self._fingers = np.isin(model.geom_bodyid, [model.body(name).id for name in FINGERS])
        self._ups = {body.name: body.world_from_object[2, :3] for body in objects}
        self.tilts_deg = dict.fromkeys(self._ups, 0.0)
        """The most that each object has leant."""
        self.hits: set[tuple[str, str]] = set()
        """What the robot has touched: its own link, and the other body."""
        self.at_limit = False
        self.visitors: tuple[Body, ...] = ()
        """They are seen, but not solid."""
        self.on_tick: Callable[[], None] | None = None
        self.time_s, self._opening_m = 0.0, 0.08
        self._data.qpos[:9] = *READY, 0.04, 0.04
        self._data.ctrl[:7] = self._data.act[:] = READY
        self.wait(0.3)

    def joints(self) -> dict[str, float]:
        return dict(zip(JOINTS + FINGER_JOINTS, self._data.qpos[:9].tolist(), strict=True))

    def pose_of(self, body: str) -> Array:
        matrix, own = np.eye(4), self._data.body(body)
        matrix[:3, :3], matrix[:3, 3] = own.xmat.reshape(3, 3), own.xpos
        return matrix

    @property
    def objects(self) -> tuple[Body, ...]:
        return tuple(
            replace(own, world_from_object=self.pose_of(own.name)) for own in self._objects
        )

    def robot(self, row: Array | None = None) -> tuple[Body, ...]:
        """Its collision shapes, as they stand or at these joint positions."""
        bodies, data = [], self._data
        if row is not None:
            data = mujoco.MjData(self._model)
            data.qpos[:], data.qpos[:7] = self._data.qpos, row
            mujoco.mj_kinematics(self._model, data)
        for n in np.flatnonzero(self._robot):
            matrix, geom = np.eye(4), data.geom(n)
            matrix[:3, :3], matrix[:3, 3] = geom.xmat.reshape(3, 3), geom.xpos
            bodies.append(Body("robot", _mesh_of(self._model, n), matrix))
        return tuple(bodies)

    def scene(self) -> Scene:
        return Scene(self.objects + self.visitors, furniture() + self.robot())

    def look(self, sharp: bool = True) -> Frame:
        """From the wrist, with a depth camera's errors. Colour that is not sharp has half the
        resolution, and takes half the time."""
        camera, scene = Camera(INTRINSICS, self.pose_of(CAMERA)), self.scene()
        if sharp:
            frame = render(scene, camera, noise_seed=int(self._rng.integers(2**31))).frame
        else:
            color = render(scene, replace(camera, intrinsics=HALF_INTRINSICS)).frame.color
            color = cv2.resize(color, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
            frame = Frame(color, render_depth(scene, camera, self._rng)[0], INTRINSICS)
        assert frame.depth_m is not None
        frame.depth_m[frame.depth_m < MIN_RANGE_M] = np.nan
        matrix, stamp_ns = camera.world_from_camera, round(self.time_s * SECOND_NS)
        return replace(frame, stamp_ns=stamp_ns, up=as_vector(matrix[2]), fixed_from_camera=matrix)

    def follow(self, rows: Array, least_s: float = 0.5) -> None:
        """Go through rows of joint positions, starting and stopping gently."""
        for row in self._timed(rows, least_s):
            self._data.ctrl[:7] = row
            self._tick()
        self.wait(0.1)

    def travel(self, rows: Array) -> None:
        """As `follow`, but where the empty hand touches nothing, the physics is spared."""
        if self.on_tick or self.would_hit(rows, self._opening_m):
            return self.follow(rows)
        self.time_s += len(self._timed(rows, 0.5)) * TICK_STEPS * STEP_S
        self._data.qpos[:7] = self._data.ctrl[:7] = self._data.act[:] = rows[-1]
        self._data.qvel[:7] = 0
        return self.wait(0.02)

    def grip(self, opening_m: float) -> None:
        """Open to this width; 0 closes with full force."""
        self._opening_m, before_m = opening_m, -1.0
        while abs(self._data.qpos[7] - before_m) > 0.0004:
            before_m = self._data.qpos[7]
            self.wait(0.06)

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / STEP_S / TICK_STEPS)):
            self._tick()

    def would_hit(self, rows: Array, opening_m: float) -> set[tuple[str, str]]:
        """What the robot would touch on the way through these rows, with all else as it is."""
        model, trial, hits = self._model, mujoco.MjData(self._model), set()
        trial.qpos[:], trial.qpos[7:9] = self._data.qpos, opening_m / 2
        for row in _between(rows, np.linspace(0, 1, 2 + round(_length_rad(rows)[-1] / 0.04))):
            trial.qpos[:7] = row
            mujoco.mj_kinematics(model, trial)
            mujoco.mj_collision(model, trial)
            hits |= self._touching(trial)
        return hits

    def within_limits(self, rows: Array) -> bool:
        low, high = self._model.jnt_range[:7].T
        return bool(((rows > low) & (rows < high)).all())

    def held(self) -> set[str]:
        """The objects that both fingers touch."""
        pairs = self._touching(self._data, -1.0)
        return {body for _, body in pairs if all((own, body) in pairs for own in FINGERS)} & {
            *self._ups
        }

    def in_tray(self, name: str) -> bool:
        """Its centre of mass is over the tray, and the robot has let go."""
        over = np.abs(self._data.body(name).xipos - TRAY.center) < np.divide(TRAY.size_m, 2)
        return bool(over[:2].all()) and name not in self.held()

    def nearest(self, point: Array) -> str:
        def gap_m(body: Body) -> float:
            vertices = transform_points(body.world_from_object, body.mesh.vertices)
            return float(np.linalg.norm(vertices - point, axis=1).min())

        return min(self.objects, key=gap_m).name

    def _timed(self, rows: Array, least_s: float) -> Array:
        rows = np.vstack([self._data.ctrl[:7], rows])
        ticks = round(max(_length_rad(rows)[-1] / SPEED_RAD_S, least_s) / STEP_S / TICK_STEPS)
        rows = _between(
            rows,
            np.linspace(-BLEND_TICKS, ticks + BLEND_TICKS, ticks + 2 * BLEND_TICKS).clip(0, ticks)
            / ticks,
        )
        return uniform_filter1d(rows, 2 * BLEND_TICKS, axis=0, mode="nearest")

    def _tick(self) -> None:
        data = self._data
        spring_n = 8000 * (self._opening_m / 2 - data.qpos[7]) if self._opening_m else -GRIP_N
        data.ctrl[7:] = np.clip(spring_n, -GRIP_N, GRIP_N)
        mujoco.mj_step(self._model, data, TICK_STEPS)
        self.time_s += TICK_STEPS * STEP_S
        self.hits |= self._touching(data)
        self.at_limit |= not self.within_limits(data.qpos[:7])
        for name, up in self._ups.items():
            tilt_deg = math.degrees(math.acos(min(data.body(name).xmat[6:] @ up, 1.0)))
            self.tilts_deg[name] = max(self.tilts_deg[name], tilt_deg)
        if self.on_tick:
            self.on_tick()

    def _touching(self, data: mujoco.MjData, depth_m: float = TOUCH_M) -> set[tuple[str, str]]:
        pairs, model = data.contact.geom[data.contact.dist < -depth_m], self._model
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        bodies = {*map(tuple, model.geom_bodyid[pairs[self._robot[pairs[:, 0]]]].tolist())}
        return {(model.body(own).name, model.body(other).name) for own, other in bodies}


def _length_rad(rows: Array) -> Array:
    return np.append(0, np.cumsum(np.abs(np.diff(rows, axis=0)).max(1) + 1e-9))


def _between(rows: Array, shares: Array) -> Array:
    along = _length_rad(rows)
    return np.column_stack([np.interp(shares * along[-1], along, joint) for joint in rows.T])


def _build(
    urdf: str, objects: tuple[Body, ...], parts: Mapping[str, list[Array]]
) -> mujoco.MjModel:
    """The contacts are those of the lift trials."""
    settings = '<mujoco><compiler fusestatic="false" strippath="false"/></mujoco></robot>'
    spec = mujoco.MjSpec.from_string(urdf.replace("</robot>", settings))
    world = mujoco.MjSpec.from_string(physics.WORLD)
    for name in "timestep", "integrator", "cone", "impratio":
        setattr(spec.option, name, getattr(world.option, name))
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    for geom in spec.default.geom, *spec.geoms:
        for name in "friction", "condim", "solref", "solimp":
            setattr(geom, name, getattr(world.default.geom, name))
    (table,) = world.geoms
    spec.worldbody.add_geom(
        type=table.type, size=table.size, condim=table.condim, friction=table.friction, priority=1
    )
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for name, torque_nm in zip(JOINTS, TORQUES_NM, strict=True):
        spec.joint(name).armature = 0.2
        drive = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        # The filter smooths the steps between commands, which would shake a load loose.
        drive.set_to_position(kp=150 * torque_nm, kv=3 * torque_nm, timeconst=0.03)
        drive.forcerange = -torque_nm, torque_nm
    for name in FINGER_JOINTS:
        spec.joint(name).armature = 1.0
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    first, second = FINGER_JOINTS
    spec.add_equality(
        type=mujoco.mjtEq.mjEQ_JOINT, name1=first, name2=second, solref=(2 * STEP_S, 1)
    )
    for one, other in (FINGERS, ("panda_link0", "panda_link1")):
        spec.add_exclude(bodyname1=one, bodyname2=other)
    for item in objects:
        pieces = parts.get(item.name) or physics.convex_parts(item.mesh)
        physics.add_object(spec, item.name, pieces, item.world_from_object)
    for item in furniture():
        low, high = item.world_mesh.vertices.min(0), item.world_mesh.vertices.max(0)
        if item.name == PANEL and high[2] > 0.001:  # The tray's floor is the table's plane.
            spec.worldbody.add_geom(type=physics.BOX, pos=(low + high) / 2, size=(high - low) / 2)
    model = spec.compile()
    model.dof_damping[7:9] = GRIP_N / CLOSING_M_S
    return model


def _mesh_of(model: mujoco.MjModel, n: int) -> Mesh:
    name = model.body(model.geom_bodyid[n]).name
    paint = plain((70, 72, 76) if name in (*FINGERS, CAMERA) else (238, 238, 236))
    if (mesh := model.geom_dataid[n]) < 0:
        return cuboid(2 * model.geom_size[n], [paint]).moved(pose((0, 0, -model.geom_size[n, 2])))
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    corners = vertices[model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, 0)
    triangles, uv = np.arange(len(normals)).reshape(-1, 3), np.full((len(normals), 2), 0.5)
    return Mesh(corners.reshape(-1, 3).astype(float), triangles, normals * 1e4, uv, paint)
