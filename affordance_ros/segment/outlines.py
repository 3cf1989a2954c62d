"""Outlines on the grid, checked against the present frame: they may be a little off, or stale."""

from typing import NamedTuple

import cv2
import numpy as np

from affordance_ros.geometry.jit import kernel
from affordance_ros.segment.grid import Grid
from affordance_ros.types.basic import Array
from affordance_ros.types.scene import Outlines

# Columns of `Outlines.looks`, after the three tones.
MEASURED, DEPTH, ROW, COLUMN, LOOKS = range(3, 8)
SAME_LOOK = np.array([0.25, 0.12, 0.12, 0.35, np.inf, np.inf, np.inf])
"""An outline is stale once one of its looks has changed by this much."""
SLACK = np.ones((5, 5), np.uint8)
"""An outline's rim may be this far off."""
OWN_SHARE = 0.25
BIN_M, BINS = 0.02, 256


class GridOutlines(NamedTuple):
    owner: Array
    """(rows, columns) uint16: the outline that each cell is in, 0 for none."""
    is_object: Array
    """By the value in `owner`."""
    lacks_depth: Array
    glass: tuple[int, ...] = ()
    from_user: bool = False
    """They are a user's, and may be loose: they divide what depth finds, and add nothing."""

    @property
    def things(self) -> Array:
        return self.is_object.take(self.owner)

    @property
    def inner(self) -> Array:
        return cv2.erode(self.owner, SLACK) == cv2.dilate(self.owner, SLACK)


def fit_to_grid(outlines: Outlines, grid: Grid) -> GridOutlines:
    size, count = grid.depth_m.shape[::-1], len(outlines.is_object)
    owner = cv2.resize(outlines.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    owner *= grid.allowed & (owner <= count)
    change = np.abs(measure_looks(owner, count, grid) - outlines.looks[:count])
    fresh = (change < SAME_LOOK).all(axis=1)
    is_object, lacks_depth = np.pad([outlines.is_object, outlines.lacks_depth], ((0, 0), (1, 0)))
    _trim(owner, np.append(False, fresh), is_object & ~lacks_depth, grid)
    return GridOutlines(owner, is_object, lacks_depth, outlines.glass)


@kernel
def measure_looks(owner: Array, count: int, grid: Grid) -> Array:
    """As `Outlines.looks`; NaN for an outline without cells."""
    sums, sizes = np.zeros((count + 1, LOOKS), np.float32), np.zeros(count + 1, np.float32)
    tone, depth_m = grid.tone, grid.depth_m
    for row in range(owner.shape[0]):
        for column in range(row % 2, owner.shape[1], 2):
            own = owner[row, column]
            if own:
                for channel in range(3):
                    sums[own, channel] += tone[channel, row, column]
                sums[own, MEASURED] += depth_m[row, column] > 0
                sums[own, DEPTH] += depth_m[row, column]
                sums[own, ROW] += row
                sums[own, COLUMN] += column
                sizes[own] += 1
    for own in range(count + 1):
        sums[own, DEPTH] /= max(sums[own, MEASURED], 1)
        for look in range(LOOKS):
            sums[own, look] /= 1 if look == DEPTH else sizes[own]
    return sums[1:]


@kernel
def _trim(owner: Array, fresh: Array, solid: Array, grid: Grid) -> None:
    """Erase stale outlines, and what shows far behind or before a solid thing within its own."""
    counts, depth_m = np.zeros((len(fresh), BINS), np.int32), grid.depth_m
    flat, flat_m = owner.ravel(), depth_m.ravel()
    for place, own in enumerate(flat):
        if solid[own]:
            counts[own, min(int(flat_m[place] / BIN_M + 0.99), BINS - 1)] += 1
    median_m, reach_m = np.zeros(len(fresh)), np.zeros(len(fresh))
    for own in range(len(fresh)):
        left, step = counts[own, 1:].sum() // 2, 1
        while left > counts[own, step]:
            left, step = left - counts[own, step], step + 1
        median_m[own] = (step - 0.5) * BIN_M
        reach_m[own] = 0.05 + 1.2 * np.sqrt(counts[own].sum()) * median_m[own] / grid.focal
    for place, own in enumerate(flat):
        far = abs(flat_m[place] - median_m[own]) > reach_m[own]
        stray = solid[own] & (flat_m[place] > 0) & far
        flat[place] = own if fresh[own] & (not stray) else 0


def missed_cells(outlines: GridOutlines, found: Array) -> Array:
    """What the outlines add to the cells that depth has `found`: all of a flat thing, but of any
    other not its rim, which may lie on the table."""
    things, count = outlines.things, len(outlines.is_object)
    sizes, seen = (
        np.bincount(outlines.owner[own], None, count) for own in (things, things & found)
    )
    whole = (seen < sizes / 2) | outlines.lacks_depth
    return things & (outlines.inner | whole.take(outlines.owner))


def regroup(patch: Array, places: Array, outlines: GridOutlines) -> tuple[Array, Array]:
    """Make each outline one patch. Returns each cell's new patch, and each patch's outline."""
    owner, inner = outlines.owner.take(places), outlines.inner.take(places)
    return _regroup(patch, owner, inner, len(outlines.is_object))


@kernel
def _regroup(patch: Array, owner: Array, inner: Array, count: int) -> tuple[Array, Array]:
    """A sliver of a patch that a rim cuts off goes with the patch's largest part."""
    patches = patch.max() + 1 if len(patch) else 0
    shared, sizes = np.zeros((patches, count), np.int32), np.zeros(count + patches, np.int32)
    largest = np.zeros(patches, np.int32)
    for cell, p in enumerate(patch):
        if p >= 0:
            own = owner[cell]
            shared[p, own] += 1
            sizes[own] += 1
            sizes[count + p] += 1
            largest[p] = own if shared[p, own] > shared[p, largest[p]] else largest[p]
    numbers, owners = np.zeros(count + patches, np.int32), np.zeros(count + patches, np.int32)
    regrouped, used = patch.copy(), 0
    for cell, p in enumerate(patch):
        own = np.int32(owner[cell])
        if p >= 0:
            least = OWN_SHARE * min(sizes[count + p], sizes[own] if own else len(patch))
            own = own if inner[cell] or shared[p, own] >= least else largest[p]
        if p >= 0 or (own and inner[cell]):
            key = own if own else count + p
            if not numbers[key]:
                owners[used], used = own, used + 1
                numbers[key] = used
            regrouped[cell] = numbers[key] - 1
    return regrouped, owners[:used]
