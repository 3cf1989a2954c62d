"""A ray-cast RGB-D camera that needs no display or GL."""

from dataclasses import dataclass

import cv2
import numpy as np
import open3d as o3d
from numpy.typing import ArrayLike

from affordance_ros.geometry.pinhole import organised_cloud
from affordance_ros.geometry.planes import as_vector
from affordance_ros.geometry.vectors import unit
from affordance_ros.simulation.mesh import Mesh
from affordance_ros.simulation.noise import sensor_depth
from affordance_ros.simulation.scene import Scene
from affordance_ros.types.basic import Array, BoxXyxy, Vector
from affordance_ros.types.frame import Frame, Intrinsics, depth_to_metres

PATTERN_PX = 5
"""Neighbouring pixels test different light directions; averaging the pattern softens shadows."""


@dataclass(frozen=True, eq=False)
class Camera:
    intrinsics: Intrinsics
    world_from_camera: Array


def look_at(
    eye: ArrayLike = (0.56, 0.0, 0.44),
    target: ArrayLike = (-0.03, 0.0, 0.04),
    width: int = 640,
    height: int = 480,
    fov_deg: float = 56.0,
    roll_deg: float = 0.0,
) -> Camera:
    """A camera with the given horizontal field of view. The defaults frame the built-in scene."""
    forward = unit(np.subtract(target, eye, dtype=float))
    heading, roll = np.arctan2(forward[1], forward[0]), np.radians(roll_deg)
    level = np.array([np.sin(heading), -np.cos(heading), 0])
    right = np.cos(roll) * level + np.sin(roll) * np.cross(forward, level)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([right, np.cross(forward, right), forward, np.asarray(eye)])
    focal = float(width / 2 / np.tan(np.radians(fov_deg) / 2))
    return Camera(
        Intrinsics(width, height, focal, focal, width / 2 - 0.5, height / 2 - 0.5), matrix
    )


@dataclass(frozen=True, eq=False)
class Rendering:
    frame: Frame
    """Without `up` or a camera pose, like a bare camera; the true ones are below."""
    labels: Array
    """(height, width) uint16: the object's index in the scene plus one, 0 for none."""
    camera_from_object: dict[str, Array]
    world_from_camera: Array
    up: Vector

    def box(self, label: int) -> BoxXyxy:
        x, y, width, height = cv2.boundingRect((self.labels == label).astype(np.uint8))
        return (x, y, x + width, y + height)


def render(
    scene: Scene,
    camera: Camera | None = None,
    *,
    noise_seed: int | None = None,
    light: ArrayLike = (0.5, -0.5, 0.9),
    stamp_ns: int = 0,
) -> Rendering:
    """Depth is exact unless `noise_seed` is given. `light` points from the scene to the lamp."""
    camera = camera or look_at()
    meshes = [body.world_mesh for body in scene.objects + scene.furniture]
    caster, rays, hits, bodies = _cast(meshes, camera)
    depth_m = hits["t_hit"]
    view = -unit(rays[..., 3:])
    albedo, normals, gloss = _materials(meshes, bodies, hits, view)
    points = rays[..., :3] + rays[..., 3:] * np.where(bodies, depth_m, 0)[..., None]
    lamp = unit(np.asarray(light, np.float32))
    lit, sky = _visibility(caster, points, normals, lamp, bodies)
    color = _shade(albedo, normals, gloss, view, lamp, lit, sky)
    color[bodies == 0] = 200
    if noise_seed is not None:
        facing = np.einsum("...i,...i", normals, view)
        depth_m = sensor_depth(depth_m, facing, np.random.default_rng(noise_seed))

    camera_from_world = np.linalg.inv(camera.world_from_camera)
    return Rendering(
        Frame(color, depth_to_metres(depth_m), camera.intrinsics, stamp_ns),
        np.where(bodies <= len(scene.objects), bodies, np.uint16(0)),
        {body.name: camera_from_world @ body.world_from_object for body in scene.objects},
        camera.world_from_camera,
        as_vector(camera.world_from_camera[2]),
    )


def render_depth(scene: Scene, camera: Camera, rng: np.random.Generator) -> tuple[Array, Array]:
    """Noisy depth and true labels, at a fraction of the cost of colour."""
    meshes = [body.world_mesh for body in scene.objects + scene.furniture]
    _, rays, hits, bodies = _cast(meshes, camera)
    facing = np.abs(np.einsum("...i,...i", hits["primitive_normals"], unit(rays[..., 3:])))
    return sensor_depth(hits["t_hit"], facing, rng), bodies * (bodies <= len(scene.objects))


def _cast(
    meshes: list[Mesh], camera: Camera
) -> tuple[o3d.t.geometry.RaycastingScene, Array, dict[str, Array], Array]:
    """The caster, each pixel's ray, its hit, and the hit mesh's index plus one."""
    caster = o3d.t.geometry.RaycastingScene(nthreads=1)
    for mesh in meshes:
        vertices, triangles = mesh.vertices.astype(np.float32), mesh.triangles.astype(np.uint32)
        caster.add_triangles(_tensor(vertices), _tensor(triangles))
    k = camera.intrinsics
    # Directions have unit depth, so the distance along a ray is the depth.
    directions = organised_cloud(np.ones((k.height, k.width), np.float32), k)
    rays = np.empty((k.height, k.width, 6), np.float32)
    rays[..., :3] = camera.world_from_camera[:3, 3]
    rays[..., 3:] = directions @ camera.world_from_camera[:3, :3].T
    hits = {
        key: value.numpy() for key, value in caster.cast_rays(_tensor(rays), nthreads=1).items()
    }
    bodies = np.where(np.isfinite(hits["t_hit"]), hits["geometry_ids"] + 1, 0)
    return caster, rays, hits, bodies.astype(np.uint16)


def _tensor(array: Array) -> o3d.core.Tensor:
    return o3d.core.Tensor.from_numpy(np.ascontiguousarray(array))


def _materials(
    meshes: list[Mesh], bodies: Array, hits: dict[str, Array], view: Array
) -> tuple[Array, Array, Array]:
    """Each pixel's colour, smooth normal and gloss."""
    albedo, normals = np.zeros(view.shape, np.uint8), view.copy()
    for number, mesh in enumerate(meshes, 1):
        seen = bodies == number
        if not seen.any():
            continue
        corners = mesh.triangles[hits["primitive_ids"][seen]]
        u, v = hits["primitive_uvs"][seen].T
        table = np.hstack([mesh.normals, mesh.uv * mesh.texture.shape[1::-1] - 0.5])
        weights = np.column_stack([1 - u - v, u, v])
        values = np.einsum("nc,nck->nk", weights, table.astype(np.float32)[corners])
        normals[seen] = values[:, :3]
        texels = np.zeros((*seen.shape, 2), np.float32)
        texels[seen] = values[:, 3:]
        paint = cv2.remap(mesh.texture, texels, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        albedo[seen] = paint[seen]
    # Scans have holes, through which the back of a surface shows.
    normals[np.einsum("...i,...i", hits["primitive_normals"], view) < 0] *= -1
    gloss = np.array([0, *(mesh.gloss for mesh in meshes)], np.float32)[bodies]
    return albedo, unit(normals), gloss


def _visibility(
    caster: o3d.t.geometry.RaycastingScene,
    points: Array,
    normals: Array,
    lamp: Array,
    bodies: Array,
) -> tuple[Array, Array]:
    """The shares of a wide lamp and of the nearby sky that each pixel sees."""
    count = PATTERN_PX**2
    height, turn = np.linspace(-0.96, 0.96, count), 2.39996 * np.arange(count)
    ring = np.sqrt(1 - height**2)
    sphere = np.column_stack([ring * np.cos(turn), ring * np.sin(turn), height]).astype(np.float32)
    rows, columns = np.indices(bodies.shape) % PATTERN_PX
    spread = sphere[rows * PATTERN_PX + columns]
    shares = np.empty((*bodies.shape, 2), np.float32)
    for channel, (directions, reach_m) in enumerate(
        [(lamp + 0.2 * spread, 0.6), (unit(normals + 0.95 * spread), 0.12)]
    ):
        rays = np.concatenate([points + 5e-4 * normals, directions], axis=-1)
        blocked = caster.test_occlusions(_tensor(rays), tfar=reach_m, nthreads=1)
        shares[..., channel] = ~blocked.numpy()
    window = (PATTERN_PX, PATTERN_PX)
    for number in np.unique(bodies):
        own = (bodies == number).astype(np.float32)
        total = cv2.blur(shares * own[..., None], window)
        shares[own > 0] = total[own > 0] / cv2.blur(own, window)[own > 0, None]
    lit, sky = cv2.split(cv2.GaussianBlur(shares, (3, 3), 0))
    return lit, sky


def _shade(
    albedo: Array, normals: Array, gloss: Array, view: Array, lamp: Array, lit: Array, sky: Array
) -> Array:
    facing = np.einsum("...i,...i", normals, view).clip(0, 1)
    ambient = (0.36 + 0.1 * normals[..., 2] + 0.16 * facing) * (0.3 + 0.7 * sky)
    diffuse = ambient + 0.58 * lit * (normals @ lamp).clip(0)
    mirror = np.einsum("...i,...i", normals, unit(view + lamp)).clip(0.5, 1)
    shine = gloss * (0.7 * lit * mirror**90 + 0.25 * sky * (1 - facing) ** 4)
    linear = (albedo / np.float32(255)) ** 2 * diffuse[..., None] + shine[..., None]
    # A lens is never pixel-sharp; this also hides the jagged edges of one ray a pixel.
    return (255 * np.sqrt(cv2.GaussianBlur(linear, (3, 3), 0.55).clip(0, 1))).astype(np.uint8)
