"""Named, posed meshes. In the world, z is up and the table's top is z = 0."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from affordance_ros.errors import AffordanceError
from affordance_ros.simulation import shapes, textures
from affordance_ros.simulation.mesh import Mesh, cuboid, plain
from affordance_ros.types.basic import Array

TABLE_SIZE_M = (0.8, 1.3, 0.04)
TABLE_HEIGHT_M = 0.74


def pose(position: ArrayLike = (0, 0, 0), yaw_deg: float = 0, tilt_deg: float = 0) -> Array:
    """4x4: tilt about the object's x, then turn about the world's z, then move."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xz", [tilt_deg, yaw_deg], degrees=True).as_matrix()
    matrix[:3, 3] = position
    return matrix


@dataclass(frozen=True, eq=False)
class Body:
    name: str
    mesh: Mesh
    world_from_object: Array

    @property
    def world_mesh(self) -> Mesh:
        return self.mesh.moved(self.world_from_object)


def rest(name: str, mesh: Mesh, xy: ArrayLike, yaw_deg: float = 0, tilt_deg: float = 0) -> Body:
    """Put a mesh on the table, its mid-height over `xy`. Tilt 90 is fallen, 180 turned over."""
    matrix = pose(yaw_deg=yaw_deg, tilt_deg=tilt_deg)
    matrix[:2, 3] = np.asarray(xy) - matrix[:2, 2] * mesh.vertices[:, 2].max() / 2
    matrix[2, 3] = -(mesh.vertices @ matrix[2, :3]).min()
    return Body(name, mesh, matrix)


@dataclass(frozen=True, eq=False)
class Scene:
    objects: tuple[Body, ...]
    """Rendered with labels 1, 2, ... in this order."""
    furniture: tuple[Body, ...] = ()
    """Rendered with label 0."""

    def label(self, name: str) -> int:
        names = [body.name for body in self.objects]
        if name not in names:
            raise AffordanceError(f"the scene has no {name!r}; use one of {', '.join(names)}")
        return names.index(name) + 1

    def __getitem__(self, name: str) -> Body:
        return self.objects[self.label(name) - 1]

    def only(self, *names: str) -> "Scene":
        return replace(self, objects=tuple(self[name] for name in names))

    def add(self, *bodies: Body) -> "Scene":
        return replace(self, objects=self.objects + bodies)

    def move(self, name: str, xy: ArrayLike, yaw_deg: float = 0, tilt_deg: float = 0) -> "Scene":
        """Set an object down elsewhere, as `rest` does."""
        moved = rest(name, self[name].mesh, xy, yaw_deg, tilt_deg)
        return replace(self, objects=tuple(moved if b.name == name else b for b in self.objects))


@cache
def empty_table() -> Scene:
    """A table centred on the origin, 0.8 m deep in x and 1.3 m wide, with a wall behind at -x."""
    floor_z = -TABLE_HEIGHT_M
    top = cuboid(TABLE_SIZE_M, [plain(textures.DARK_WOOD)] * 4 + [textures.wood().swapaxes(0, 1)])
    wall = cuboid((0.02, 4, 1.5), [textures.tiles(), *[plain((228, 233, 232))] * 5])
    leg = cuboid((0.05, 0.05, TABLE_HEIGHT_M - TABLE_SIZE_M[2]), [plain(textures.DARK_WOOD)])
    furniture = (
        Body("table", top, pose((0, 0, -TABLE_SIZE_M[2]))),
        Body("wall", wall, pose((-0.42, 0, floor_z))),
        Body("floor", cuboid((6, 6, 0.02), [plain((120, 118, 116))]), pose((0, 0, floor_z - 0.02))),
        *(Body("leg", leg, pose((x, y, floor_z))) for x in (-0.35, 0.35) for y in (-0.6, 0.6)),
    )
    return Scene((), furniture)


@cache
def builtin_scene() -> Scene:
    """Six objects on the table, apart from each other. The default camera looks from +x."""
    return empty_table().add(
        rest("mug", shapes.mug(), (0.07, -0.19), yaw_deg=-100),
        rest("bowl", shapes.bowl(), (-0.05, 0.0)),
        rest("bottle", shapes.bottle(), (-0.12, 0.2), yaw_deg=-10),
        rest("box", shapes.box(), (-0.19, -0.17), yaw_deg=35),
        rest("knife", shapes.knife(), (0.17, 0.02), yaw_deg=75),
        rest("apple", shapes.apple(), (0.06, 0.2)),
    )
