"""Joining what colour says with the support, the object's long axis and its cavity."""

import numpy as np

from affordance_ros.geometry.planes import level_axes
from affordance_ros.geometry.vectors import unit
from affordance_ros.orient.axes import make_orientation
from affordance_ros.orient.belief import NEAR_COSINE, Belief
from affordance_ros.orient.color import Axes
from affordance_ros.orient.habitats import POSTURES, posture, tilt_deg
from affordance_ros.orient.opening import LEVEL_DIRECTIONS, MIN_POINTS, depth_belief, ring
from affordance_ros.types.basic import UNKNOWN, Array, Vector
from affordance_ros.types.frame import Frame
from affordance_ros.types.pose import Orientation
from affordance_ros.types.scene import Segment, Segmentation
from affordance_ros.types.semantics import POSSIBLE_TRAIT, Identity

COLOR_DOUBT = 0.05
DEPTH_DOUBT = 0.02
"""The share of each source that is spread evenly, so that neither can veto the other."""
UPRIGHT_ODDS = 4.0
"""Most things stand the right way up, and taking a full cup for a fallen one would spill it."""
RULED_OUT = 0.1
DEPTH_ALONE_CONFIDENCE = 0.7
"""The most that depth may claim until colour has looked too: glass and glare mislead it."""
SNAP_COSINE = np.cos(np.radians(15))
MIN_ELONGATION = 2.0
USUAL_UP = np.array([0, -0.8, -0.6])
"""For a photograph with no gravity: most are taken upright, and from somewhat above."""

_AROUND = ring(90, 72)
_HEIGHTS = LEVEL_DIRECTIONS[:, 2].round(3)
_POSTURE_OF = np.array([POSTURES.index(posture(tilt)) for tilt in np.degrees(np.arccos(_HEIGHTS))])
_RESTING_PRIOR = np.select(
    [_HEIGHTS == 1, _HEIGHTS == -1, _HEIGHTS == 0], [0.7, 0.08, 0.2 / 24], 0.0005
)


def fuse(color: Axes, segment: Segment, identity: Identity, gravity: Vector | None) -> Orientation:
    """The orientation from colour and depth together, with only the axes that the object has."""
    has_front = identity.trait("has_front") >= 0.5
    if identity.trait("has_up") < 0.5 and not _is_open(identity):
        if not has_front:
            return Orientation()
        return make_orientation(None, *_lone_front(color.front, segment.points))
    up, confidence, depth_posture = _up(color.up, segment, identity, gravity)
    front = None
    if has_front:
        around = _AROUND @ level_axes(up)
        front, _ = _pick(around, color.front, 1e-9)
    return make_orientation(up, front, confidence, depth_posture)


def check_against_depth(
    frame: Frame,
    segmentation: Segmentation,
    index: int,
    identity: Identity,
    orientation: Orientation,
) -> Orientation:
    """Keep an earlier orientation, unless depth shows that an open container has turned since.

    The comparison is with the earlier posture by depth alone, because colour may have overruled
    that one, as it does for a heaped bowl.
    """
    segment = segmentation.segments[index]
    vertical = _vertical(segment, segmentation.up)
    if vertical is None or orientation.up is None or not _is_open(identity):
        return orientation
    depth = depth_belief(segment.points, vertical, is_open=True)
    shares = _posture_shares(depth)
    published = posture(tilt_deg(orientation.up, tuple(vertical)))
    earlier = published if orientation.depth_posture == UNKNOWN else orientation.depth_posture
    turned = shares[POSTURES.index(earlier)] < RULED_OUT
    if earlier == published == "fallen":
        along = np.abs(depth.directions @ orientation.up) > NEAR_COSINE
        turned = turned or depth.probabilities[along].sum() < RULED_OUT
    if not turned:
        return orientation
    up, confidence = depth.peak()
    up, confidence = _snapped(up, segment, vertical), min(confidence, DEPTH_ALONE_CONFIDENCE)
    return make_orientation(up, None, confidence, POSTURES[shares.argmax()])


def _up(
    color: Belief, segment: Segment, identity: Identity, gravity: Vector | None
) -> tuple[Array, float, str]:
    vertical, is_open = _vertical(segment, gravity), _is_open(identity)
    if vertical is None:
        upright = color.directions @ (USUAL_UP if gravity is None else gravity) > 0.5
        return *color.weighted(np.where(upright, UPRIGHT_ODDS, 1)).peak(), UNKNOWN
    depth_posture = UNKNOWN
    if is_open or identity.shape.label == "cylinder":
        depth = depth_belief(segment.points, vertical, is_open)
        depth_posture = POSTURES[_posture_shares(depth).argmax()]
        odds = depth.probabilities + DEPTH_DOUBT * _RESTING_PRIOR
        odds[0] *= UPRIGHT_ODDS
        prior = Belief(depth.directions, odds)
    else:
        odds = _RESTING_PRIOR if segment.support else _RESTING_PRIOR + 0.02
        prior = Belief(LEVEL_DIRECTIONS @ level_axes(vertical), odds)
    # The head was trained on containers and packs; it knows less of shoes and toys.
    doubt = COLOR_DOUBT if depth_posture != UNKNOWN else 1.0
    up, confidence = prior.weighted(color.density(prior.directions) + doubt).peak()
    return _snapped(up, segment, vertical), confidence, depth_posture


def _lone_front(color: Belief, points: Array) -> tuple[Array, float]:
    """A long tool points along its long axis; colour says which way."""
    if len(points) >= MIN_POINTS:
        offsets = points - np.ones(len(points)) @ points / len(points)
        variances, axes = np.linalg.eigh(offsets.T @ offsets)
        if variances[2] > MIN_ELONGATION**2 * variances[1]:
            ends = np.array([axes[:, 2], -axes[:, 2]])
            return _pick(ends, color, COLOR_DOUBT)
    return color.peak()


def _pick(directions: Array, color: Belief, doubt: float) -> tuple[Array, float]:
    odds = color.density(directions) + doubt
    return Belief(directions, odds / odds.sum()).peak()


def _snapped(up: Array, segment: Segment, vertical: Array) -> Array:
    """On a support, an axis within 15 degrees of the vertical is taken to be vertical."""
    cosine = up @ vertical
    return np.sign(cosine) * vertical if segment.support and abs(cosine) > SNAP_COSINE else up


def _vertical(segment: Segment, gravity: Vector | None) -> Array | None:
    """The support's normal, or else gravity's. None if there is neither, or too little depth."""
    vertical = segment.support.normal if segment.support else gravity
    usable = vertical is not None and len(segment.points) >= MIN_POINTS
    return unit(np.array(vertical, float)) if usable else None


def _posture_shares(depth: Belief) -> Array:
    return np.bincount(_POSTURE_OF, depth.probabilities)


def _is_open(identity: Identity) -> bool:
    return identity.trait("open") >= POSSIBLE_TRAIT
