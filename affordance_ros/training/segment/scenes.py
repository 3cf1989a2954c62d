"""Random heaps of objects seen by random cameras, with true masks, to teach merging."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from affordance_ros.simulation import shapes, textures
from affordance_ros.simulation.mesh import Mesh, cuboid, join, lathe, plain, rounded, tube
from affordance_ros.simulation.render import look_at, render
from affordance_ros.simulation.scene import Body, Scene, pose
from affordance_ros.types.basic import Array
from affordance_ros.types.frame import Frame, depth_to_metres

MAP_CELL_M = 0.006
MAP_CELLS = 300


def random_color(rng: Generator) -> Array:
    saturation = rng.uniform(0, 40) if rng.random() < 0.35 else rng.uniform(60, 240)
    hsv = [rng.uniform(0, 180), saturation, 20 + 235 * rng.random() ** 0.5]
    return cv2.cvtColor(np.array([[hsv]], np.uint8), cv2.COLOR_HSV2RGB)[0, 0]


def random_print(rng: Generator, palette: Array) -> Array:
    """Packaging: bands, pictures and words in a few colours."""
    image = np.full((96, 96, 3), palette[0], np.uint8)
    for _ in range(rng.integers(0, 10)):
        ink = palette[rng.integers(len(palette))].tolist()
        x, y, size, kind = rng.integers((0, 0, 4, 0), (96, 96, 34, 4)).tolist()
        if kind == 0:
            image[y : y + size] = ink
        elif kind == 1:
            window = image[y // 2 : y // 2 + size, x // 2 : x // 2 + 2 * size]
            window[:] = cv2.resize(rng.choice(palette, (5, 5)), window.shape[1::-1])
        elif kind == 2:
            cv2.ellipse(image, (x, y), (size, size // 2), x * 4, 0, 360, ink, -1)
        else:
            cv2.putText(image, "Wax42", (x // 3, y), 0, size / 34, ink, 2)
    return image


def random_thing(rng: Generator, scans: Sequence[Mesh], boxes_share: float) -> tuple[Mesh, float]:
    """A mesh, and a tilt in which it may rest."""
    palette = np.array([random_color(rng) for _ in range(5)])
    u, paint, label = rng.uniform, plain(palette[0]), random_print(rng, palette)
    if rng.random() < boxes_share:
        size = rng.permutation([u(0.02, 0.08), u(0.05, 0.19), u(0.08, 0.28)])
        faces = [random_print(rng, palette if u() < 0.8 else palette[::-1]) for _ in range(6)]
        return cuboid(size, faces if u() < 0.9 else [paint]), 0
    kind = rng.choice(8, p=[0.17, 0.14, 0.12, 0.1, 0.09, 0.13, 0.2, 0.05])
    inside = paint if u() < 0.7 else plain(palette[1] if u() < 0.4 else (235, 235, 230))
    if kind == 0:  # a can or a tin
        r, h = (u(0.025, 0.055), u(0.04, 0.25)) if u() < 0.75 else (u(0.05, 0.11), u(0.03, 0.1))
        lid, seam = label if u() < 0.3 else plain(palette[rng.integers(2)]), h - u(0.002, 0.015)
        lip = r + u(0, 0.003)
        top = [(r, seam), (lip, seam), (lip, h), (lip - 0.002, h), (0, h - u(0, 0.004))]
        parts = [lathe([(0, 0), (r, 0)], lid, 20), lathe([(r, 0), (r, seam)], label, 20)]
        return join([*parts, lathe(top, lid, 20)]), rng.choice([0, 0, 90])
    if kind == 1:  # a cup or a mug
        r, h = u(0.03, 0.055), u(0.06, 0.14)
        wall = np.linspace((r * min(u(0.65, 1.2), 1), 0), (r, h), 4)
        parts = [shapes.vessel(wall, u(0.002, 0.006), label if u() < 0.4 else paint, inside)]
        if u() < 0.7:
            parts.append(shapes.side_handle(0.9 * r, 0.2 * h, 0.8 * h, u(0.028, 0.045), paint))
        return join(parts, u(0, 0.7)), rng.choice([0, 0, 0, 0, 90, 180])
    if kind == 2:  # a bowl, a pot or a plate
        foot = u(0.35, 0.9)
        wall = rounded([(foot, 0), (u(foot + 0.05, 1), u(0.2, 0.5)), (1, 1)])
        wall *= u(0.055, 0.12), u(0.025, 0.1)
        parts = [shapes.vessel(wall, 0.004, label if u() < 0.2 else paint, inside)]
        if u() < 0.25:
            lug = cuboid((0.03, 0.05, 0.008), [paint])
            r, h = wall[-1] + (0.01, -0.008)
            parts += [lug.moved(pose((side * r, 0, h))) for side in (-1, 1)]
        return join(parts, u(0, 0.7)), rng.choice([0, 0, 0, 180])
    if kind == 3:  # a bottle
        r, h, neck, shoulder = u(0.022, 0.048), u(0.11, 0.3), u(0.3, 0.75), u(0.5, 0.8)
        body = [(0, 0), (1, 0), *rounded([(1, 0.02), (1, shoulder), (neck, 0.86), (neck, 0.9)])]
        cap = np.array([(neck, 0.9), (neck + 0.06, 0.9), (neck + 0.06, 1), (0, 1)]) * (r, h)
        bottle = join(
            [lathe(np.array(body) * (r, h), label, 20), lathe(cap, plain(palette[1]), 20)]
        )
        return stretched(bottle, (1, min(u(0.55, 1.5), 1), 1)), rng.choice([0, 0, 0, 90])
    if kind == 4:  # fruit, a bag or a toy
        angles = np.linspace(0, np.pi, 12)
        profile = np.column_stack([np.sin(angles), 1 - np.cos(angles)]) ** u(0.7, 1)
        ball = lathe(profile * u(0.025, 0.05), paint if u() < 0.6 else label, 20)
        if u() < 0.5:
            return stretched(ball, (u(1, 2.5), u(1, 1.3), 1)), 0
        lumps = [
            stretched(ball, rng.uniform(0.3, 0.8, 3)).moved(pose(rng.normal(0.0, 0.015, 3)))
            for _ in range(5)
        ]
        return join([stretched(ball, (1, 0.7, 0.7)), *lumps]), 0
    if kind == 5:  # a pen, a brush or a tool
        along = np.linspace(0, u(0.1, 0.25), 7)
        path = np.column_stack([along, u(-1, 1) * along**2, 0 * along])
        radii = rng.uniform(0.003, u(0.007, 0.018), (7, 1)) * (1, u(0.5, 1))
        return tube(path, radii, label), 0
    if kind == 6:
        scan = scans[int(rng.integers(len(scans)))]
        scan = replace(scan, texture=np.ascontiguousarray(scan.texture[..., rng.permutation(3)]))
        return stretched(scan, rng.uniform(0.8, 1.2, 3)), rng.choice([0, 0, 0, 0, 90])
    # A tool with a pistol grip, in two colours.
    h, dark = u(0.11, 0.18), plain(palette[1])
    grip = tube([(0, 0, 0.02), (0.02, 0, h)], (0.016, 0.021), paint)
    barrel = tube([(-0.04, 0, h), (0.08, 0, h)], u(0.022, 0.03), label)
    chuck = tube([(0.08, 0, h), (0.13, 0, h)], 0.017, dark)
    battery = cuboid((u(0.06, 0.1), 0.055, u(0.025, 0.05)), [dark if u() < 0.5 else paint])
    return join([grip, barrel, chuck, battery]), rng.choice([0, 90])


def stretched(mesh: Mesh, scale: Sequence[float] | Array) -> Mesh:
    return replace(mesh, vertices=mesh.vertices * scale)


def surface_samples(mesh: Mesh, rng: Generator) -> Array:
    corners = mesh.vertices[mesh.triangles]
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    count = int(areas.sum() / MAP_CELL_M**2) + 200
    chosen = corners[rng.choice(len(areas), count, p=areas / areas.sum())]
    return np.einsum("nc,nck->nk", rng.dirichlet((1, 1, 1), count), chosen)


def random_heap(rng: Generator, scans: Sequence[Mesh], alike: bool) -> list[Body]:
    """Lower each object onto a height map: on top of another, against the rest, or apart."""
    heights = np.zeros((MAP_CELLS, MAP_CELLS))
    boxes_share = rng.choice([0.1, 0.25, 0.4, 0.85])
    stacking, loose = rng.uniform(0, (0.4, 0.7))
    heading, bodies = rng.uniform(0, 360), list[Body]()
    kinds = [
        random_thing(rng, scans, boxes_share / 2) for _ in range(rng.integers(1, 4) if alike else 0)
    ]
    for number in range(rng.integers(3, 15)):
        mesh, tilt = kinds[number % len(kinds)] if alike else random_thing(rng, scans, boxes_share)
        stacked = bool(bodies) and rng.random() < stacking * (0.4 if alike else 1)
        tilt += rng.uniform(10, 45) if stacked and rng.random() < 0.25 else 0
        yaw = heading + 90 * rng.integers(4) + rng.normal(0, rng.choice([3, 60]))
        matrix = pose(yaw_deg=yaw, tilt_deg=tilt)
        points = surface_samples(mesh, rng) @ matrix[:3, :3].T
        shift = -np.array([*points[:, :2].mean(axis=0), points[:, 2].min()])
        points += shift
        cells = np.rint(points[:, :2] / MAP_CELL_M).astype(int) + MAP_CELLS // 2
        start = bodies[rng.integers(len(bodies))].world_from_object[:2, 3] if bodies else (0, 0)
        way = rng.normal(size=2)
        way /= np.linalg.norm(way)
        gap = rng.integers(2, 14) if rng.random() < loose else 0
        for step in range(rng.integers(6), 50):
            place = np.rint(np.divide(start, MAP_CELL_M) + step * way).astype(int).clip(-60, 60)
            lift = max((heights[tuple((cells + place).T)] - points[:, 2]).max(), 0)
            if lift == 0:
                place += np.rint(gap * way).astype(int)
                lift = max((heights[tuple((cells + place).T)] - points[:, 2]).max(), 0)
            if lift == 0 or (stacked and lift < 0.14):
                np.maximum.at(heights, tuple((cells + place).T), points[:, 2] + lift)
                matrix[:3, 3] = shift + np.array([*place * MAP_CELL_M, lift])
                bodies.append(Body(str(number), mesh, matrix))
                break
    return bodies


def _arm(rng: Generator, target: Body) -> Body:
    """An arm whose hand is on an object."""
    skin = (
        np.array(shapes.SKIN) * rng.uniform(0.35, 1.1) if rng.random() < 0.8 else random_color(rng)
    )
    vertices = target.world_mesh.vertices
    palm = [*vertices[:, :2].mean(axis=0), vertices[:, 2].max() + 0.015]
    matrix = pose(palm, rng.uniform(0, 360), rng.uniform(-60, 60))
    matrix[:3, 3] -= matrix[:3, 0] * rng.uniform(0.02, 0.09)
    return Body("arm", shapes.arm(rng.uniform(0.1, 0.8), skin), matrix)


def random_view(seed: int, scans: Sequence[Mesh], alike: bool = False) -> tuple[Frame, Array]:
    """A 320x240 frame with exact depth, and its labels. `alike` repeats a few objects, or a
    network would learn that one colour means one object."""
    rng = np.random.default_rng(seed)
    bodies = random_heap(rng, scans, alike)
    if rng.random() < 0.12:
        bodies.append(_arm(rng, bodies[-1]))
    cloth = plain(random_color(rng)) if rng.random() < 0.5 else textures.wood()
    table = Body("table", cuboid((2.4, 2.4, 0.02), [cloth]), pose((0, 0, -0.02)))
    centre = np.mean([body.world_from_object[:3, 3] for body in bodies], axis=0)
    elevation, fov_deg = (
        np.radians(rng.triangular(15, 75 if alike else 42, 90)),
        rng.uniform(42, 72),
    )
    distance_m = rng.uniform(0.45, 1.2) * (60 / fov_deg) ** 0.7
    eye = centre + distance_m * np.array([np.cos(elevation), 0, np.sin(elevation)])
    camera = look_at(eye, centre + rng.normal(0, 0.03, 3), 320, 240, fov_deg, rng.normal(0, 8))
    light = (rng.normal(0.3, 0.5), rng.normal(0, 0.6), 1)
    view = render(Scene(tuple(bodies), (table,)), camera, light=light)
    return view.frame, view.labels


def spoil(frame: Frame, labels: Array, rng: Generator) -> Frame:
    """Add a random camera's faults, from crisp edges with holes to edges that melt together."""
    assert frame.depth_m is not None and frame.intrinsics is not None
    size, u = frame.depth_m.shape, rng.uniform
    field = partial(textures.grain, rng, size)
    rows, columns = np.indices(size, np.float32)
    ragged, stereo = u(0, 0.7), u() < 0.4
    lookup = np.dstack([columns + ragged * field(2), rows + ragged * field(2)])
    inverse: Array = np.nan_to_num(1 / frame.depth_m, nan=0.2)
    inverse = cv2.remap(inverse, lookup, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    if u() < 0.5:  # Block matching fattens whatever is nearer.
        fattened = cv2.dilate(inverse, np.ones((3, 3), np.uint8), iterations=1 + stereo)
        step = fattened > 1.03 * inverse
        inverse = np.where(step & (field(8) > u(-0.5, 1)), fattened, inverse)
    slope = cv2.morphologyEx(inverse, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) / inverse
    missing = (slope > u(0.02, 0.05)) & (field(3) > (u(1, 3) if stereo else u(-1, 1.5)))
    missing |= field(int(rng.integers(3, 10))) > u(1.8, 3.5)
    # The projector, beside the lens, cannot light what a nearer object hides from it.
    side = rng.choice([-1, 1])
    lit_from = columns + (u(-0.06, 0.06) * frame.intrinsics.fx * inverse[:, ::side]).astype("f4")
    missing |= (np.maximum.accumulate(lit_from, axis=1) > lit_from + 1)[:, ::side]
    melt_per_m, blur = (u(0.03, 0.25), u(1.2, 3.5)) if stereo else (u(0.005, 0.04), u(0.4, 1.3))
    inverse = cv2.bilateralFilter(inverse, 11 if stereo else 5, melt_per_m, blur)
    waves = (u(0.0005, 0.004) * field(7) + u(0, 0.0016) * field(18) ** 3) * (1 if stereo else 0.3)
    inverse += waves + u(0, 0.005) * field(110) + u(0.0002, 0.002) * field(2)
    depth_m = np.where(missing, np.nan, 1 / inverse).round(3)

    shift = np.array([[1, 0, rng.normal(0, 0.8)], [0, 1, rng.normal(0, 0.8)]])
    color = frame.color
    if u() < 0.3:  # A patterned cloth.
        pattern = (field(int(rng.integers(2, 25))) > u(0, 1.5)) & (labels == 0)
        color = np.where(pattern[..., None], (color * u(0.3, 1) * u(0.7, 1, 3)).astype("u1"), color)
    color = cv2.warpAffine(color, shift, size[::-1], borderMode=cv2.BORDER_REPLICATE)
    color = cv2.GaussianBlur(color, (3, 3), u(0.2, 0.8)) / np.float32(255)
    grey = color.mean(axis=2, keepdims=True)
    color = (grey + (color - grey) * u(0.5, 1.2)).clip(0) ** u(0.8, 1.6) * u(0.55, 1.25)
    color += u(0, 0.012) * rng.standard_normal(color.shape, np.float32)
    color = (255 * color).clip(0, 255).astype(np.uint8)
    return replace(frame, color=color, depth_m=depth_to_metres(depth_m))
