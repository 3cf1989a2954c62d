"""The one place where an object's state is decided. docs/people.md has the same table."""

from dataclasses import dataclass

from affordance_ros.types.people import Contact, State

HANDLED_SCORE = 0.5
TELIC_SCORE = 0.25


@dataclass(frozen=True)
class Evidence:
    """What is known of one object in one frame."""

    checked: bool
    """A recent body mask has shown that it is no part of a person."""
    contact: Contact
    rests: bool | None
    """None where depth does not show it."""
    still: bool = True
    unchanged: bool = True
    """Since that mask was made, nothing new has come near it and it has not been swapped."""
    gibsonian: float = 0.0
    telic: float = 0.0


def decide_state(seen: Evidence) -> State:
    """The first row that fits decides. `free` comes last, since it needs all the evidence."""
    handled = seen.gibsonian + seen.telic >= HANDLED_SCORE
    if not seen.checked:
        return "unknown"
    if seen.contact == "touched" or (handled and not seen.rests):
        return "in_use" if seen.telic > max(seen.gibsonian, TELIC_SCORE) else "held"
    if seen.contact == "near" or handled:
        return "unknown"
    if seen.rests is False or not seen.still or not seen.unchanged:
        return "unknown"
    return "free"
