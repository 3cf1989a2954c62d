"""The actions that crops are compared with, by group of object classes."""

from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field

from affordance_ros.yaml_file import Schema, read_yaml

ACTIONS_FILE = Path(__file__).parents[1] / "data" / "knowledge" / "actions.yaml"

Captions = Annotated[tuple[str, ...], Field(min_length=1)]


class Group(Schema):
    objects: tuple[str, ...]
    in_hand: bool = False
    neither: Captions
    gibsonian: Captions
    telic: Captions


class Actions(Schema):
    version: Annotated[int, Field(ge=1, le=1)]
    idle: Captions
    groups: tuple[Group, ...]
    other: Group


@cache
def read_actions() -> Actions:
    return read_yaml(ACTIONS_FILE, Actions)


@cache
def in_hand(label: str | None) -> bool:
    """Whether people take such a thing in the hand. An unnamed thing counts as one."""
    return label is None or any(g.in_hand and label in g.objects for g in read_actions().groups)
