"""Checking what ROS passes over in silence: parameters with a wrong name, or under a wrong node."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

from affordance_ros.errors import AffordanceError
from affordance_ros.ros.layout import NAME, NODE_NAMES
from affordance_ros.yaml_file import as_name, mistake_in, read_untyped

PARAMETERS_KEY = "ros__parameters"
ROS_OWN = ("use_sim_time", "start_type_description_service")
GUARDS = ("hand", "workspace", "self_filter", "urdf")
"""Safety depends on these, so any unknown key that contains one is refused as a misspelling."""

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Section:
    """What a file has under one node's name, or under a wildcard."""

    path: Path
    keys: Keys
    parameters: dict[str, Keys]
    """The dotted name of each parameter, and the keys that lead to it."""

    @property
    def node(self) -> str:
        return "/".join(key.strip("/") for key in self.keys)

    @property
    def node_name(self) -> str:
        return self.node.rpartition("/")[2]

    def reaches(self, full_name: str) -> bool:
        """As rclpy matches: `/*` is one part of a name, and `/**` any number."""
        parts = {"*": r"/\w+", "**": r"(/\w+)*"}
        pattern = "".join(parts.get(part, "/" + re.escape(part)) for part in self.node.split("/"))
        return bool(re.fullmatch(pattern, full_name))


def read_sections(arguments: Sequence[str]) -> list[Section]:
    """Of every `--params-file` among ROS's arguments. A key that stands twice is refused."""
    paths = [Path(word) for flag, word in pairwise(arguments) if flag == "--params-file"]
    return [section for path in paths for section in _sections(path, (), read_untyped(path))]


def check_names(
    sections: Sequence[Section],
    given: Collection[str],
    known: Collection[str],
    nodes: Sequence[str],
) -> list[str]:
    """Refuse parameters that are plainly meant for these nodes but would have no effect.

    Returns warnings for those that may be meant for other nodes.
    `given` are the parameters that reached the node; `nodes` the full names that it answers to.
    """
    reaching = [section for section in sections if any(map(section.reaches, nodes))]
    for section in reaching:
        for name, keys in section.parameters.items():
            own = "*" not in section.node_name
            if name not in (*known, *ROS_OWN) and (own or _resembled(name, known)):
                raise mistake_in(section.path, keys, _no_such(name, known))
    unknown = sorted({*given} - {*known, *ROS_OWN})
    for name in unknown:
        if _resembled(name, known):
            raise AffordanceError(_no_such(name, known))
    notes = [f"these are not our parameters, and have no effect here: {', '.join(unknown)}"]
    served = any(name in known for section in reaching for name in section.parameters)
    others = (section for section in sections if section not in reaching)
    strays = [_check_stray(section, known, nodes[0], served) for section in others]
    return [*(notes if unknown else ()), *filter(None, strays)]


def _check_stray(section: Section, known: Collection[str], node: str, served: bool) -> str:
    """A section for another node. Two cameras' nodes, for one, may share a file."""
    ours = [name for name in section.parameters if name in known]
    problem = f"this node is {node}, so nothing here reaches it; put it under `/**`"
    if section.node_name in (*NODE_NAMES, "*", "**") and (ours or "*" not in section.node_name):
        beside = "/" in section.node or section.node_name != NAME
        mistaken = not (served and beside)
    else:
        named_alike = NAME[:6] in section.node.lower() or get_close_matches(section.node, [NAME])
        mistaken = bool(named_alike) or 2 * len(ours) > len(section.parameters)
    if mistaken:
        raise mistake_in(section.path, section.keys, problem)
    if ours and section.node_name not in NODE_NAMES:
        return f"{section.path} sets {', '.join(ours)} for {section.node}, and not for {node}"
    return ""


def _resembled(name: str, known: Collection[str]) -> str:
    """The parameter that a wrong name was probably meant to be."""
    plain = str(as_name(name))
    nested = [part for part in plain.split(".") if part in known]
    guards = [word for word in GUARDS if f"_{word}_" in f"_{plain.replace('.', '_')}_"]
    return next(iter(nested + get_close_matches(plain, known, n=1, cutoff=0.75) + guards), "")


def _no_such(name: str, known: Collection[str]) -> str:
    near = _resembled(name, known)
    if near and "." in name:
        return (
            f"there is no parameter {name!r}; give {near} as one value, with no keys under or above"
        )
    fix = f"did you mean {near!r}?" if near else "`affordance up --help` lists them"
    return f"there is no parameter {name!r}; {fix}"


def _sections(path: Path, keys: Keys, content: Any) -> Iterator[Section]:
    for key, value in content.items() if isinstance(content, dict) else ():
        if key == PARAMETERS_KEY:
            leaves = {".".join(leaf): (*keys, key, *leaf) for leaf in _leaves(value) if leaf}
            yield Section(path, keys, leaves)
        else:
            yield from _sections(path, (*keys, key), value)


def _leaves(content: Any) -> Iterator[Keys]:
    if not (isinstance(content, dict) and content):
        yield ()
        return
    for key, value in content.items():
        yield from ((key, *rest) for rest in _leaves(value))
