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
    return (shares * BINS).clip(0, BINS - 1).astype(np.int64)


def _spans(bins: Array, shares: Array) -> Array:
    low, high = np.ones(BINS), np.zeros(BINS)
    np.minimum.at(low, bins, shares)
    np.maximum.at(high, bins, shares)
    return np.maximum(high - low, 0)


def _end_handle(solid: Solid, kind: HandleKind, positions: Array) -> Parts:
    axis = int(np.argmax(solid.box_size_m))
    across, through = (other for other in range(3) if other != axis)
    scaled_axes = solid.box_axes / solid.box_size_m[:, None]
    shares = scaled_axes @ solid.shell.T + (0.5 - scaled_axes @ solid.box_center)[:, None]
    bins = _bins(shares[axis])
    width, height = _spans(bins, shares[across]), _spans(bins, shares[through])
    end = BINS * 2 // 5
    if kind == "thick_end":
        # A blade may be wider than its handle, but it is never as high.
        bulk = np.sqrt(width) * height
        at_start = bulk[:end].sum() > bulk[-end:].sum()
    else:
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


def side_handle_center(solid: Solid) -> Array | None:
    """Where a person's hand needs room."""
    on_handle = _side_handle(solid, solid.shell).handle
    return solid.shell[on_handle].mean(0) if np.count_nonzero(on_handle) >= 5 else None


def _side_handle(solid: Solid, positions: Array) -> Parts:
    """The handle is what a disc nearly as wide as the body cannot reach from inside."""
    inside = cv2.distanceTransform(solid.footprint, cv2.DIST_L2, 5)
    radius = 0.7 * float(inside.max())
    from_core = cv2.distanceTransform((inside < radius).view(np.uint8), cv2.DIST_L2, 5)
    i, j = (((positions[:, n] - solid.origin[n]) / solid.cell_m).astype(int) for n in range(2))
    at = np.ravel_multi_index((i, j), inside.shape, mode="clip")
    handle = (from_core.take(at) - radius) * solid.cell_m > 0.012
    # The body is spanned through its middle or not at all.
    return Parts(handle, np.zeros(len(positions), bool), inside.take(at) > radius)
