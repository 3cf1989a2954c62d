"""An object's handle, body and working end, found from its shape and the kind of handle."""

from dataclasses import dataclass

import cv2
import numpy as np

from affordance_ros.grasp.reconstruct import Solid
from affordance_ros.grasp.rules import HandleKind
from affordance_ros.types.basic import Array

BINS = 20
HANDLE_FROM = 0.62
WORKING_END_TO = 0.3
"""Shares of a tool's length from its working end. What lies between may be either part."""


@dataclass(frozen=True, eq=False)
class Parts:
    """Masks over the positions that were asked about."""

    handle: Array
    working_end: Array
    body: Array
    handle_center: Array | None = None
    """Of a handle at the side, which a hand on the body could still cover."""


def find_parts(solid: Solid, kind: HandleKind | None, positions: Array) -> Parts:
    if kind == "side":
        return _side_handle(solid, positions)
    if kind == "waist":
        return _waist_handle(solid, positions)
    if kind is not None:
        return _end_handle(solid, kind, positions)
    nothing = np.zeros(len(positions), bool)
    return Parts(nothing, nothing, ~nothing)


def _along(solid: Solid, axis: int, points: Array) -> Array:
    """From 0 to 1 along one axis of the box."""
    return (points - solid.box_center) @ solid.box_axes[axis] / solid.box_size_m[axis] + 0.5


def _bins(shares: Array) -> Array:
    return np.clip((shares * BINS).astype(int), 0, BINS - 1)


def _end_handle(solid: Solid, kind: HandleKind, positions: Array) -> Parts:
    axis = int(np.argmax(solid.box_size_m))
    across, through = (other for other in range(3) if other != axis)
    bins = _bins(_along(solid, axis, solid.shell))

    def spans(side: int) -> Array:
        shares = _along(solid, side, solid.shell)
        low, high = np.ones(BINS), np.zeros(BINS)
        np.minimum.at(low, bins, shares)
        np.maximum.at(high, bins, shares)
        return np.maximum(high - low, 0)

    end = BINS * 2 // 5
    if kind == "thick_end":
        # A blade may be wider than its handle, but it is never as high.
        bulk = np.sqrt(spans(across)) * spans(through)
        at_start = bulk[:end].sum() > bulk[-end:].sum()
    else:
        width = spans(across)
        start_is_wider = np.sort(width[:end])[-3:].sum() > np.sort(width[-end:])[-3:].sum()
        at_start = start_is_wider == (kind == "wide_end")
    share = _along(solid, axis, positions)
    share = 1 - share if at_start else share
    working_end = share < WORKING_END_TO
    return Parts(share > HANDLE_FROM, working_end, working_end)


def _waist_handle(solid: Solid, positions: Array) -> Parts:
    """A pistol grip: the thinnest stretch between two bulky ends, standing or lying."""
    centers = solid.centers()
    waists = []
    for axis in np.argsort(solid.box_size_m, kind="stable")[1:]:
        volume = np.bincount(_bins(_along(solid, axis, centers)), minlength=BINS)
        volume = np.convolve(volume, np.ones(3), "same") + 1
        ends = np.minimum(np.maximum.accumulate(volume), np.maximum.accumulate(volume[::-1])[::-1])
        hollow = 1 - volume / ends
        waists.append((float(hollow.sum()), int(axis), hollow))
    _, axis, hollow = max(waists, key=lambda waist: waist[0])
    at = hollow[_bins(_along(solid, axis, positions))]
    body = at <= 0.2 * hollow.max()
    return Parts(at > max(0.7 * hollow.max(), 0.1), body, body)


def _side_handle(solid: Solid, positions: Array) -> Parts:
    """The handle is what a disc nearly as wide as the body cannot reach from inside."""
    footprint = solid.occupied.max(2)
    inside = cv2.distanceTransform(footprint, cv2.DIST_L2, 5)
    radius = 0.7 * float(inside.max())
    from_core = cv2.distanceTransform((inside < radius).astype(np.uint8), cv2.DIST_L2, 5)
    beyond_m = (from_core - radius) * solid.cell_m

    def cells(points: Array) -> tuple[Array, Array]:
        i, j = ((points[:, :2] - solid.origin[:2]) / solid.cell_m).astype(int).T
        return i.clip(0, footprint.shape[0] - 1), j.clip(0, footprint.shape[1] - 1)

    handle_points = solid.shell[beyond_m[cells(solid.shell)] > 0.012]
    center = handle_points.mean(0) if len(handle_points) >= 5 else None
    at = cells(positions)
    # The body is spanned through its middle or not at all.
    return Parts(beyond_m[at] > 0.012, np.zeros(len(positions), bool), inside[at] > radius, center)
