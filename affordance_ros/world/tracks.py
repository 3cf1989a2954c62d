"""Every known object: which segment is which, and whether the rest are remembered or gone."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from affordance_ros.types.basic import SECOND_NS, Array
from affordance_ros.types.result import mask_value
from affordance_ros.types.scene import Segment
from affordance_ros.world.appearance import Appearance
from affordance_ros.world.matching import cheapest_first, match
from affordance_ros.world.presence import LEAST_SAMPLES, Presence
from affordance_ros.world.shape import SAMPLES
from affordance_ros.world.track import Newcomer, Track

BRIEF_NS = 2 * SECOND_NS
MAX_REMEMBERED, MAX_GONE = 192, 64
PLAIN_SHARE = 0.35
"""With this much of its surface in sight, an object ought to be found."""
FLICKER_S = 0.25
SHARED_SHARE = 0.15
SAME_SCENE_SHARE = 0.6
PER_NAME, PER_COLOR, PER_SIZE = 0.25, 0.4, 0.15
"""Likeness is the cosine of two embeddings. The overlap of the names' probabilities adds to it, and
a change of colours or of log size takes from it, with these weights."""
SAME_PLACE, ELSEWHERE, TWINS = 0.69, 0.82, 0.05
"""The likeness needed to get an id back. Of 1,000 pairs of different objects, 6 reach the first and
1 the second. If two candidates are within the third of each other, neither is taken."""
ELSEWHERE_COLORS = 0.45
TAKEN_PLACE = 0.35
"""A newcomer within this share of its length of an absent object has taken that one's place."""


class Tracks:
    """A segment continues a track whose remembered surface it shows, or that was at its place a
    moment ago and looked the same. Anything less sure waits for its embedding."""

    def __init__(self, ids: Iterator[int]) -> None:
        self.known: dict[int, Track] = {}
        self.in_view: list[Track] = []
        self.in_place: set[Track] = set()
        """Those in view that show their remembered surface, where it was."""
        self.stamp_ns = 0
        self.lost_one = False
        self._ids = ids

    @property
    def remembered(self) -> list[Track]:
        in_view = set(self.in_view)
        return [own for own in self.known.values() if own not in in_view and not own.gone]

    @property
    def with_shape(self) -> list[Track]:
        return [track for track in self.known.values() if track.shape]

    @property
    def has_suspects(self) -> bool:
        """Whether a newcomer stands where a known object did."""
        return any(track.newcomer and track.newcomer.suspect for track in self.in_view)

    def lose_places(self) -> None:
        """The map has started again, so objects can now be recognised only by their looks."""
        for track in self.remembered:
            track.gone = True
        for track in self.known.values():
            track.reshape(None)

    def update(
        self,
        segments: Sequence[Segment],
        appearances: Sequence[Appearance],
        presence: Presence | None,
        stamp_ns: int,
        lost: bool,
    ) -> None:
        """`presence` has a row for each of `with_shape`. The camera's place may be `lost`."""
        last, shaped = set(self.in_view), self.with_shape
        sure = _by_surface(shaped, presence, last) if presence else {}
        likely = self._by_place(appearances, sure, last, stamp_ns)
        unchanged = sum(not track.differs_from(appearances[i]) for i, track in likely.items())
        is_cut = lost and unchanged < SAME_SCENE_SHARE * max(len(last), len(segments))
        new_ids, self.in_view, self.in_place = self._new_ids(), [], set(sure.values())
        for index, (segment, appearance) in enumerate(zip(segments, appearances, strict=True)):
            track, suspect = sure.get(index), likely.get(index)
            if suspect and not is_cut:
                long_absent = suspect not in last and stamp_ns - suspect.seen_ns > BRIEF_NS
                track = None if _needs_proof(suspect, segment, appearance, long_absent) else suspect
            if track:
                self._continue(track, appearance, stamp_ns, track in last)
            else:
                track = Track(next(new_ids), appearance, stamp_ns, Newcomer(suspect))
                self.known[track.id] = track
            self.in_view.append(track)
        self.stamp_ns = stamp_ns
        for track in last.difference(self.in_view):
            # It may have gone into a hand, where only the networks can tell it from the person.
            self.lost_one |= track.handling.checked_ns is not None
            track.gone = not track.may_be_remembered
        if presence:
            self._check_places(presence, shaped)
        self._judge_newcomers()
        self._forget_oldest()

    def hold(self, stamp_ns: int) -> None:
        """A frame shows just what the last one did."""
        for track in self.in_view:
            track.seconds_seen += (stamp_ns - track.seen_ns) / SECOND_NS
            track.seen_ns = stamp_ns
        self.stamp_ns = stamp_ns

    def notice_swaps(self, described: Sequence[Track]) -> None:
        """An object that looks different after a hand has been at it gets a new id."""
        for track in described:
            before, look = track.before_hands, track.described
            if not (before and look and look.in_peace and self.known.get(track.id) is track):
                continue
            swapped = track.may_be_swapped and _likeness(track, before) < SAME_PLACE
            track.before_hands = None
            if swapped:
                before.gone, self.known[before.id] = True, before
                track.id, track.newcomer = next(self._new_ids()), Newcomer()
                track.seconds_in_use = 0.0
                self.known[track.id] = track

    def recognise(self, described: Sequence[Track]) -> None:
        """Give the newcomers among these the ids that they had before, if any."""
        newcomers = [track for track in described if track.newcomer]
        present = {*self.in_view, *newcomers}
        absent = [own for own in self.known.values() if own.description and own not in present]
        costs = np.full((len(newcomers), len(absent)), np.inf)
        for row, track in enumerate(newcomers):
            if track.description and absent:
                costs[row] = _unlikeness(track, absent)
        for row, column in cheapest_first(costs).items():
            track, earlier = newcomers[row], absent[column]
            del self.known[track.id]
            track.id, track.seconds_in_use = earlier.id, earlier.seconds_in_use
            self.known[track.id] = track
        for track in newcomers:
            suspect, track.newcomer = track.newcomer and track.newcomer.suspect, None
            if suspect and suspect not in self.in_view:
                suspect.gone = True

    def _by_place(
        self, now: Sequence[Appearance], sure: dict[int, Track], last: set[Track], stamp_ns: int
    ) -> dict[int, Track]:
        """A hidden track gets only what the last frame's tracks leave."""
        partners, taken = dict[int, Track](), set(sure.values())
        for was_seen in (True, False):
            left = [i for i in range(len(now)) if i not in sure and i not in partners]
            if not left:
                break
            rivals = [
                track
                for track in self.known.values()
                if (track in last) == was_seen and track not in taken
                if was_seen or not track.gone or stamp_ns - track.seen_ns <= BRIEF_NS
            ]
            before = [track.appearance for track in rivals]
            found = match(before, [now[i] for i in left], may_shift=was_seen and not sure)
            partners |= {left[row]: rivals[column] for row, column in found.items()}
        return partners

    def _continue(self, track: Track, appearance: Appearance, stamp_ns: int, seen: bool) -> None:
        """`seen` says whether the last frame showed it too."""
        if seen:
            step_s = (stamp_ns - self.stamp_ns) / SECOND_NS
            track.seconds_seen += step_s
            track.seconds_in_use += step_s * (track.state == "in_use")
        else:  # anything may have happened while it was hidden
            track.disturb()
        track.see(appearance, stamp_ns)

    def _new_ids(self) -> Iterator[int]:
        """Those whose value in the mask no known object has."""
        taken = set(map(mask_value, self.known))
        yield from (new for new in self._ids if mask_value(new) not in taken)

    def _check_places(self, presence: Presence, shaped: Sequence[Track]) -> None:
        """An absent object is gone if its place is empty or shows something else."""
        in_view = {track: index for index, track in enumerate(self.in_view)}
        in_segments = presence.overlap.sum(1)
        for row, track in enumerate(shaped):
            if track in in_view:
                elsewhere = in_segments[row] - presence.overlap[row, in_view[track]]
                if elsewhere > SHARED_SHARE * presence.there[row] + LEAST_SAMPLES / SAMPLES:
                    track.reshape(None)  # It was two things, taken for one.
            elif presence.empty[row]:
                track.gone = True
            elif presence.there[row] > PLAIN_SHARE:
                overdue = self.stamp_ns - max(track.seen_ns, track.hidden_ns) > BRIEF_NS
                was_a_flicker = overdue and track.seconds_seen < FLICKER_S
                part_of_another = in_segments[row] > presence.there[row] / 2
                track.gone |= was_a_flicker or part_of_another or not presence.alike[row]
            else:
                track.hidden_ns = self.stamp_ns

    def _judge_newcomers(self) -> None:
        """A newcomer that may be a known object is not listed until the encoder has answered."""
        newcomers = {track: track.newcomer for track in self.in_view if track.newcomer}
        if not newcomers:
            return
        in_view, suspects = set(self.in_view), {own.suspect for own in newcomers.values()}
        absent = [own for own in self.known.values() if own.description and own not in in_view]
        for track, newcomer in newcomers.items():
            now = track.appearance
            for earlier in absent:
                if earlier not in suspects and _apart_m(now, earlier) < TAKEN_PLACE * now.size_m:
                    earlier.gone = True
            newcomer.in_doubt = newcomer.suspect is not None or any(
                _may_have_moved(track, earlier) for earlier in absent
            )

    def _forget_oldest(self) -> None:
        in_view = set(self.in_view)
        absent = [track for track in self.known.values() if track not in in_view]
        absent.sort(key=lambda track: track.seen_ns)
        gone = [track for track in absent if track.gone]
        nameless = (t for t in gone if not t.description and self.stamp_ns - t.seen_ns > BRIEF_NS)
        remembered = [track for track in absent if not track.gone]
        for track in {*nameless, *gone[:-MAX_GONE], *remembered[:-MAX_REMEMBERED]}:
            del self.known[track.id]


def _by_surface(tracks: Sequence[Track], presence: Presence, last: set[Track]) -> dict[int, Track]:
    """For each segment, the track whose remembered surface it shows; of two, the larger."""
    shown = presence.overlap >= np.maximum(LEAST_SAMPLES / SAMPLES, presence.there[:, None] / 3)
    shown &= (presence.alike & ~presence.empty)[:, None]
    sizes = np.array([t.appearance.size_m**2 * (1.2 if t in last else 1) for t in tracks])
    pairs = cheapest_first(np.where(shown, -presence.overlap * sizes[:, None], np.inf))
    return {segment: tracks[row] for row, segment in pairs.items()}


def _needs_proof(track: Track, segment: Segment, appearance: Appearance, long_absent: bool) -> bool:
    """A hand changes an object's look too much for its embedding to tell."""
    if track.description is None or segment.contact != "clear" or not appearance.size_m:
        return False
    return long_absent or (track.differs_from(appearance) and not track.is_handled)


def _may_have_moved(track: Track, earlier: Track) -> bool:
    """An object that is only out of view has not moved, and the newcomer may be its twin."""
    assert earlier.described
    alike = track.appearance.color_change(earlier.described.appearance) < ELSEWHERE_COLORS
    return earlier.gone and alike and track.appearance.size_m > 0


def _unlikeness(track: Track, absent: Sequence[Track]) -> Array:
    """Lower for a better fit, and infinite for one that it cannot be."""
    likeness = np.array([_likeness(track, own) for own in absent])
    suspect = track.newcomer and track.newcomer.suspect
    in_place = np.array([own is suspect for own in absent])
    in_place &= likeness > [ELSEWHERE if own.gone else SAME_PLACE for own in absent]
    # An embedding tells little of colour, so it cannot undo what the place has shown.
    in_place &= [not own.gone or _may_have_moved(track, own) for own in absent]
    if in_place.any():
        return np.where(in_place, -1 - likeness, np.inf)
    moved = np.array([_may_have_moved(track, own) for own in absent]) & (likeness > ELSEWHERE)
    best = moved & (likeness > likeness[moved].max(initial=0) - TWINS)
    return np.where(best & (best.sum() == 1), -likeness, np.inf)


def _likeness(track: Track, earlier: Track) -> float:
    assert track.description and earlier.description and earlier.described
    now, then = track.appearance, earlier.described.appearance
    resized = abs(math.log((now.size_m + 0.001) / (then.size_m + 0.001)))
    cosine = float(track.description.embedding @ earlier.description.embedding)
    names = np.sqrt(track.description.attributes.name * earlier.description.attributes.name).sum()
    return (
        cosine + PER_NAME * float(names) - PER_COLOR * now.color_change(then) - PER_SIZE * resized
    )


def _apart_m(now: Appearance, earlier: Track) -> float:
    one, other = now.position_map, earlier.appearance.position_map
    return math.inf if one is None or other is None else math.dist(one, other)
