"""Textured triangle meshes: building them from swept surfaces, and OBJ files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from affordance_ros.errors import AffordanceError
from affordance_ros.geometry.vectors import unit
from affordance_ros.types.basic import Array


@dataclass(frozen=True, eq=False)
class Mesh:
    """Metres. Triangles wind anticlockwise seen from outside."""

    vertices: Array
    triangles: Array
    normals: Array
    uv: Array
    """(vertices, 2) from 0 to 1, with v counted from the texture's top."""
    texture: Array
    """(height, width, 3) uint8, RGB."""
    gloss: float = 0.2

    def moved(self, new_from_old: Array) -> "Mesh":
        rotation = new_from_old[:3, :3]
        vertices = self.vertices @ rotation.T + new_from_old[:3, 3]
        return replace(self, vertices=vertices, normals=self.normals @ rotation.T)


def plain(rgb: ArrayLike) -> Array:
    return np.full((4, 4, 3), rgb, np.uint8)


def surface(grid: Array, texture: Array) -> Mesh:
    """Mesh a (rows, columns, 3) grid. From outside, rows go up and columns to the right."""
    rows, columns = grid.shape[:2]
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    vertices = grid.reshape(-1, 3).astype(float)
    corners = vertices[triangles]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    # Coincident vertices share a normal, or seams and poles would show.
    _, place = np.unique(np.rint(vertices * 1e7) @ [1.0, np.pi, np.e**2], return_inverse=True)
    sums = np.zeros_like(vertices)
    np.add.at(sums, place[triangles], areas[:, None])
    normals = sums[place] / np.linalg.norm(sums[place], axis=1, keepdims=True).clip(1e-20)
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(1, 0, rows))
    uv = np.stack([u, v], axis=-1).reshape(-1, 2)
    return Mesh(vertices, triangles[np.linalg.norm(areas, axis=1) > 1e-14], normals, uv, texture)


def lathe(profile_rz: ArrayLike, texture: Array, sides: int = 48) -> Mesh:
    """Turn a profile about z. It runs upwards on the outside; the texture's middle faces +x."""
    radius, height = np.asarray(profile_rz, float).T[:, :, None]
    angle = np.linspace(-np.pi, np.pi, sides + 1)
    grid = np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), height)
    return surface(np.stack(grid, axis=-1), texture)


def tube(path: ArrayLike, radii: ArrayLike, texture: Array, side: ArrayLike = (0, 1, 0)) -> Mesh:
    """Sweep a closed ellipse along a path. `radii` are (along `side`, across it) at each point."""
    centres = np.asarray(path, float)
    tangents = np.gradient(centres, axis=0)
    second = unit(np.cross(tangents, np.asarray(side)))
    first = unit(np.cross(second, tangents))
    sizes = np.broadcast_to(radii, (len(centres), 2))
    angle = np.linspace(0, 2 * np.pi, 17)[None, :, None]
    rings = centres[:, None] + np.cos(angle) * (first * sizes[:, :1])[:, None]
    rings = rings + np.sin(angle) * (second * sizes[:, 1:])[:, None]
    ends = np.broadcast_to(centres[[0, -1], None], (2, *rings.shape[1:]))
    return surface(np.concatenate([ends[:1], rings, ends[1:]]), texture)


def cuboid(size_m: ArrayLike, textures: Sequence[Array]) -> Mesh:
    """A box standing on z = 0. Textures repeat over the faces +x, -x, +y, -y, +z, -z."""
    x, y, z = np.eye(3)
    faces = []
    for index, (normal, up) in enumerate([(x, z), (-x, z), (y, z), (-y, z), (z, -x), (-z, x)]):
        right = np.cross(up, normal)
        grid = np.array([[normal + z + a * right + b * up for a in (-1, 1)] for b in (-1, 1)])
        faces.append(surface(grid * np.asarray(size_m) / 2, textures[index % len(textures)]))
    return join(faces)


def rounded(points: ArrayLike, passes: int = 2) -> Array:
    """Cut a polyline's corners (Chaikin), keeping its ends."""
    line = np.asarray(points, float)
    for _ in range(passes):
        cuts = np.stack([3 * line[:-1] + line[1:], line[:-1] + 3 * line[1:]], axis=1) / 4
        line = np.concatenate([line[:1], cuts.reshape(-1, line.shape[1]), line[-1:]])
    return line


def join(parts: Sequence[Mesh], gloss: float = 0.2) -> Mesh:
    """One mesh with the parts' textures stacked, since simulators want one texture each."""
    width = max(part.texture.shape[1] for part in parts)
    heights = [len(part.texture) for part in parts]
    tops = np.cumsum([0, *heights])
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    # Stay a texel inside each band so that interpolation does not reach the next.
    uv = [
        part.uv * [1, (height - 2) / tops[-1]] + [0, (top + 1) / tops[-1]]
        for part, height, top in zip(parts, heights, tops, strict=False)
    ]
    return Mesh(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.triangles + n for part, n in zip(parts, starts, strict=False)]),
        np.concatenate([part.normals for part in parts]),
        np.concatenate(uv),
        np.concatenate([cv2.resize(part.texture, (width, len(part.texture))) for part in parts]),
        gloss,
    )


def read_scans(data: Path, split: str) -> list[tuple[dict[str, Any], Mesh]]:
    """Each row of `meshes/meshes.json` in the split, with its mesh."""
    index = data / "meshes" / "meshes.json"
    if not index.is_file():
        raise AffordanceError(f"{index} is missing; give the folder that holds meshes/")
    rows = json.loads(index.read_bytes())
    return [(row, load_scan(index.parent / row["name"])) for row in rows if row["split"] == split]


def load_scan(folder: Path) -> Mesh:
    """Read `model.obj` (triangles with UVs and normals) and `texture.jpg`."""
    path = folder / "model.obj"
    lines = [line.split() for line in path.read_text().splitlines()]
    try:
        v, vt, vn = (
            np.array([line[1:] for line in lines if line[:1] == [key]], float)
            for key in ("v", "vt", "vn")
        )
        faces = [[word.split("/") for word in line[1:]] for line in lines if line[:1] == ["f"]]
        corners, order = np.unique(np.array(faces, int).reshape(-1, 3), axis=0, return_inverse=True)
        vertices, uv, normals = v[corners[:, 0] - 1], vt[corners[:, 1] - 1], vn[corners[:, 2] - 1]
    except (ValueError, IndexError):
        raise AffordanceError(f"{path} is not triangles with UVs and normals") from None
    texture = np.asarray(Image.open(folder / "texture.jpg").convert("RGB"))
    return Mesh(vertices, order.reshape(-1, 3), normals, uv * [1, -1] + [0, 1], texture)


def save_obj(mesh: Mesh, folder: Path) -> Path:
    """Write `model.obj`, `model.mtl` and `texture.jpg`, and return the first."""
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mesh.texture).save(folder / "texture.jpg", quality=95, subsampling=0)
    (folder / "model.mtl").write_text("newmtl material\nKa 1 1 1\nKd 1 1 1\nmap_Kd texture.jpg\n")
    with (folder / "model.obj").open("w") as file:
        file.write("mtllib model.mtl\nusemtl material\n")
        np.savetxt(file, mesh.vertices, "v %.6f %.6f %.6f")
        np.savetxt(file, mesh.uv * [1, -1] + [0, 1], "vt %.6f %.6f")
        np.savetxt(file, mesh.normals, "vn %.4f %.4f %.4f")
        np.savetxt(file, np.repeat(mesh.triangles + 1, 3, axis=1), "f" + " %d/%d/%d" * 3)
    return folder / "model.obj"
