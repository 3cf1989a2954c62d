"""Reading the YAML files that users edit."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import PydanticCustomError

from affordance_ros.errors import AffordanceError

MAX_BYTES = 1_000_000
MAX_NESTING = 20


class Schema(BaseModel):
    """Base of every file's schema. A mistyped key is an error, never silently a default."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True
    )


def invalid_at(location: tuple[str, ...], problem: str) -> PydanticCustomError:
    """For a check across several fields to raise, so that the error still names a line."""
    return PydanticCustomError("invalid", "{problem}", {"problem": problem, "location": location})


Parsed = TypeVar("Parsed", bound=Schema)


def read_yaml(path: Path, schema: type[Parsed], context: object = None) -> Parsed:
    """Parse and validate. Errors name the file and the line."""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise AffordanceError(f"{path} is not a file of at most {MAX_BYTES:,} bytes")
    content = path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" ")  # pasted from pages
    try:
        _check_events(content)
        root = yaml.compose(content, yaml.BaseLoader)
        return schema.model_validate({} if root is None else _plain(root), context=context)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise AffordanceError(f"{path}, line {line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise AffordanceError(f"{path}: {error.reason}; save it as UTF-8 text") from None
    except ValidationError as error:
        # A mistyped key also leaves one missing; the mistyped one has the useful line.
        first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        location = first.get("ctx", {}).get("location", first["loc"])
        where = ".".join(str(key) for key in location) or "the file"
        problem = "unknown key" if first["type"] == "extra_forbidden" else first["msg"]
        problem = problem.removeprefix("Value error, ")
        value = f" (got {first['input']!r})" if isinstance(first["input"], str) else ""
        line = _line_of(root, location)
        raise AffordanceError(f"{path}, line {line}: {where}: {problem}{value}") from None


def _check_events(content: bytes) -> None:
    """Aliases and deep nesting would let a small file cost unbounded time."""
    depth = 0
    for event in yaml.parse(content, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > MAX_NESTING:
            problem = f"write the value out, without aliases and at most {MAX_NESTING} levels deep"
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _plain(node: yaml.Node) -> Any:
    """Scalars stay text and the schema types them, so an object named `no` is not a boolean."""
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    mapping, names = {}, set()
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or as_name(key.value) in names:
            problem = f"the key {key.value!r} must be plain text that stands only once"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        mapping[key.value] = _plain(value)
        names.add(as_name(key.value))
    return mapping


def _line_of(node: yaml.Node | None, location: tuple[int | str, ...]) -> int:
    line = 0
    for step in location:
        if isinstance(node, yaml.MappingNode):
            found = (pair for pair in node.value if as_name(pair[0].value) == as_name(step))
            key, node = next(found, (None, None))
            line = key.start_mark.line if key else line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step] if step < len(node.value) else None
            line = node.start_mark.line if node else line
    return line + 1


def as_name(text: object) -> object:
    """`Living room` and `living_room` are one name."""
    return "_".join(text.lower().replace("-", " ").split()) if isinstance(text, str) else text
