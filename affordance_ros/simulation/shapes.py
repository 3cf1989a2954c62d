"""Household objects of known geometry. Each stands on z = 0, with z up and x to its front."""

import numpy as np
from numpy.typing import ArrayLike

from affordance_ros.geometry.vectors import unit
from affordance_ros.simulation import textures
from affordance_ros.simulation.mesh import Mesh, cuboid, join, lathe, plain, rounded, tube
from affordance_ros.types.basic import Array

SKIN = (222, 168, 138)


def vessel(wall_rz: ArrayLike, thickness_m: float, outside: Array, inside: Array) -> Mesh:
    """An open container whose outer wall runs from the base's edge up to the rim."""
    wall = np.asarray(wall_rz, float)
    slope = unit(np.gradient(wall, axis=0))
    inner = wall + thickness_m * slope[:, ::-1] * [-1, 1]
    inner[:, 1] = inner[:, 1].clip(thickness_m, wall[-1, 1])
    lip = (wall[-1] + inner[-1]) / 2 + slope[-1] * thickness_m / 4
    base = [(0, 0), (0.95 * wall[0, 0], 0), wall[0]]
    cavity = [wall[-1], lip, *inner[::-1], inner[0] * [0.9, 1], (0, inner[0, 1])]
    return join([lathe(base, outside[-4:]), lathe(wall, outside), lathe(cavity, inside)])


def side_handle(radius_m: float, low_m: float, high_m: float, reach_m: float, paint: Array) -> Mesh:
    """A loop on the +x side of a wall."""
    far = radius_m + reach_m
    corners = [(radius_m, low_m), (far, low_m + 0.008), (far, high_m + 0.004), (radius_m, high_m)]
    return tube(np.insert(rounded(corners, 3), 1, 0, axis=1), (0.007, 0.0045), paint)


def mug(radius_m: float = 0.037, height_m: float = 0.095, rgb: ArrayLike = (30, 96, 176)) -> Mesh:
    """The wall is 4 mm thick. The handle is on +x and reaches 3.5 cm out."""
    wall = [(radius_m - 0.004, 0), (radius_m - 0.001, 0.002), (radius_m, 0.006)]
    wall += [(radius_m, z) for z in np.linspace(0.012, height_m - 0.001, 4)]
    body = vessel(wall, 0.004, plain(rgb), plain((244, 242, 236)))
    handle = side_handle(radius_m - 0.002, 0.22 * height_m, 0.8 * height_m, 0.034, plain(rgb))
    return join([body, handle], gloss=0.6)


def bowl(radius_m: float = 0.075, height_m: float = 0.062, rgb: ArrayLike = (44, 140, 130)) -> Mesh:
    """The wall is 4 mm thick."""
    wall = rounded([(0.45, 0), (0.45, 0.07), (0.9, 0.35), (1, 1)]) * [radius_m, height_m - 0.001]
    return join([vessel(wall, 0.004, plain(rgb), plain((244, 242, 236)))], gloss=0.6)


def bottle(radius_m: float = 0.031, height_m: float = 0.21) -> Mesh:
    """Capped, with a label round its middle."""
    plastic, size = plain((150, 200, 226)), np.array([radius_m, height_m])
    foot = [(0, 0), (0.8, 0), (0.95, 0.008), (1, 0.03)]
    foot += [(0.96 if rib % 2 else 1, 0.06 + 0.024 * rib) for rib in range(11)]
    neck = rounded([(1, 0.6), (1, 0.74), (0.42, 0.87), (0.42, 0.92)])
    cap = [(0.42, 0.92), (0.52, 0.92), (0.52, 0.925), (0.52, 0.995), (0.48, 1), (0, 1)]
    parts = [
        lathe(foot * size, plastic),
        lathe([(1, 0.3), (1, 0.6)] * size, textures.bottle_label()),
        lathe(neck * size, plastic),
        lathe(cap * size, plain((20, 70, 170))),
    ]
    return join(parts, gloss=0.7)


def box(size_m: ArrayLike = (0.05, 0.13, 0.18)) -> Mesh:
    """A printed cereal box."""
    front, side, lid = textures.box_front(), textures.box_side(), plain((200, 32, 36))
    return cuboid(size_m, [front, front, side, side, lid, lid])


def knife() -> Mesh:
    """Lying flat, 24 cm long: the blade from x = -0.13 to 0, the handle from 0 to 0.11."""
    along = np.linspace(0, 1, 16)
    half_width = 0.0005 + 0.017 * np.sqrt(1 - (1 - along) ** 2.4)
    spine = np.column_stack([0.13 * (along - 1), half_width - 0.011, np.full(16, 0.009)])
    blade = tube(spine, np.column_stack([half_width, np.full(16, 0.001)]), textures.steel())
    grip = rounded([(0, 0.011), (0.01, 0.0125), (0.03, 0.009), (0.1, 0.014), (0.11, 0.008)])
    axis = np.column_stack([grip[:, 0], np.zeros(len(grip)), np.full(len(grip), 0.009)])
    handle = tube(axis, np.column_stack([grip[:, 1], axis[:, 2]]), plain((38, 30, 28)))
    rivets = [
        tube([(x, 0, 0.01), (x, 0, 0.0182)], 0.0026, plain((215, 215, 220)))
        for x in (0.022, 0.055, 0.088)
    ]
    return join([blade, handle, *rivets], gloss=0.5)


def apple(radius_m: float = 0.037) -> Mesh:
    outline = [(0, 0.12), (0.2, 0), (0.6, 0), (1, 0.7), (1.03, 1.4), (0.6, 1.92), (0.2, 1.85)]
    body = lathe(rounded([*outline, (0, 1.58)]) * radius_m, textures.apple_skin(), sides=32)
    stalk = np.array([(0, 0, 1.55), (0.02, 0, 1.9), (0.12, 0, 2.15)]) * radius_m
    return join([body, tube(stalk, 0.0015, plain((84, 58, 30)))], gloss=0.5)


def arm(curl_rad: float = 0.5, skin: ArrayLike = SKIN) -> Mesh:
    """A right arm, palm down, with the palm's centre at the origin and the elbow at x = -0.32.

    The fingers point along +x and curl towards -z, by `curl_rad` at each of three joints.
    """
    stations = [(-0.6, 0.047, 0.047), (-0.32, 0.043, 0.042), (-0.22, 0.043, 0.038)]
    stations += [(-0.07, 0.026, 0.018), (-0.02, 0.044, 0.017), (0.04, 0.043, 0.013)]
    limb = rounded([*stations, (0.05, 0.036, 0.008)])
    parts = [tube(limb[:, :1] * [1, 0, 0], limb[:, 1:], plain(skin))]
    bends = curl_rad * np.arange(4)
    steps = np.column_stack([np.cos(bends), np.zeros(4), -np.sin(bends)])
    steps *= np.array([0.02, 0.04, 0.026, 0.022])[:, None]
    fingers = [
        np.cumsum([(0.022, y, 0), *(steps * length)], axis=0)
        for y, length in [(0.031, 0.95), (0.0105, 1.0), (-0.0105, 0.95), (-0.031, 0.78)]
    ]
    thumb = np.array([(-0.045, 0.015, 0), (-0.012, 0.052, -0.01), (0.035, 0.066, -0.028)])
    for joints in [*fingers, thumb]:
        path = rounded(joints)
        radii = np.linspace(0.0105, 0.008, len(path))
        radii[-1] = 0.005
        parts.append(tube(path, radii[:, None], plain(skin)))
    return join(parts, gloss=0.1)
