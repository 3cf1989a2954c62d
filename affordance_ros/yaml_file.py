"""Reading the YAML and JSON files that users edit."""

import json
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from affordance_ros.errors import AffordanceError

Location: TypeAlias = tuple[int | str, ...]

MAX_BYTES = 1_000_000
MAX_NESTING = 20
UNITS = {"m": "metres", "rad": "radians", "deg": "degrees", "n": "newtons"}
"""By the last word of a key."""
CURLY_QUOTED = re.compile("[\u2018\u201c\u201e](.*)[\u2019\u201c\u201d]")


class Schema(BaseModel):
    """Base of every file's schema. A mistyped key is an error, never silently a default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if as_name(key) not in cls.model_fields:
                raise invalid_at((key,), f"unknown key; use one of {', '.join(cls.model_fields)}")
        return {as_name(key): value for key, value in given.items()}


Parsed = TypeVar("Parsed", bound=Schema)


def read_yaml(path: Path, schema: type[Parsed], context: object = None) -> Parsed:
    """Parse and validate. Errors name the file and the line."""
    if (content := read_untyped(path)) is None:
        raise AffordanceError(f"{path} is empty; give {', '.join(schema.model_fields)}")
    try:
        return schema.model_validate(content, context=context)
    except ValidationError as error:
        first = error.errors()[0]
        location = (*first["loc"], *first.get("ctx", {}).get("location", ()))
        raise mistake_in(path, location, _value_problem(first)) from None


def read_untyped(path: Path) -> Any:
    """Dicts, lists and text, or None for an empty file. A key that stands twice is an error."""
    text = _read_text(path)
    try:
        _check_events(text)
        root = yaml.compose(text, yaml.CBaseLoader)
        return None if root is None else _plain(root)
    except yaml.MarkedYAMLError as error:
        raise AffordanceError(f"{path}, {_syntax_problem(error, text)}") from None


def read_json(path: Path) -> Any:
    """Errors do not name the file, so call this within `errors.reading`."""
    try:
        return parse_json(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise AffordanceError(f"not valid JSON ({error})") from None


def parse_json(content: str | bytes) -> Any:
    """As `json.loads`, which would silently keep the last value of a key that stands twice."""
    return json.loads(content, object_pairs_hook=_without_repeats)


def invalid_at(location: Location, problem: str) -> PydanticCustomError:
    """For a schema's own check to raise, so that the error names the line of one of its keys."""
    return PydanticCustomError("invalid", "{problem}", {"problem": problem, "location": location})


def mistake_in(path: Path, location: Location, problem: str) -> AffordanceError:
    """An error that names the line on which these keys and indices lead to a value."""
    node, line, steps = yaml.compose(_read_text(path), yaml.CBaseLoader), 0, []
    for step in location:
        if isinstance(node, yaml.MappingNode) and isinstance(step, str):
            found = (pair for pair in node.value if as_name(_plain(pair[0])) == as_name(step))
            key, node = next(found, (None, None))
            line = key.start_mark.line if key else line
            steps += [step] * (step != "[key]")
        elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
            node = node.value[step]
            line = node.start_mark.line
    return AffordanceError(f"{path}, line {line + 1}: {'.'.join(steps) or 'the file'}: {problem}")


def as_name(text: object) -> object:
    """`Living room` and `living_room` are one name."""
    if not isinstance(text, str):
        return text
    return "_".join(unicodedata.normalize("NFKC", text).lower().replace("-", " ").split())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise AffordanceError(f"the key {key[:60]!r} stands twice; keep one")
    return mapping


def _read_text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise AffordanceError(f"{path} is not a file of at most {MAX_BYTES:,} bytes")
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), "replace")
    if bad := re.search("[\0-\b\v\f\x0e-\x1f\x7f-\x9f\ufffd-\uffff]", text):
        line = text.count("\n", 0, bad.start()) + 1
        raise AffordanceError(f"{path}, line {line}: a character is unreadable; save it as UTF-8")
    return text.replace("\N{NO-BREAK SPACE}", " ")  # pasted from a web page


def _check_events(text: str) -> None:
    """Aliases and deep nesting would let a small file cost unbounded time."""
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > MAX_NESTING:
            problem = f"write the value out, without aliases and at most {MAX_NESTING} levels deep"
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _plain(node: yaml.Node) -> Any:
    """Scalars stay text and the schema types them, so an object named `no` is not a boolean."""
    if isinstance(node, yaml.ScalarNode):
        quoted = CURLY_QUOTED.fullmatch(node.value)  # by a word processor
        return quoted[1] if quoted else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    mapping, names = {}, set()
    for key_node, value in node.value:
        key = _plain(key_node)
        if not isinstance(key, str) or as_name(key) in names:
            problem = f"the key {key!r} must be plain text that stands only once"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key_node.start_mark)
        mapping[key] = _plain(value)
        names.add(as_name(key))
    return mapping


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    written = "".join(text.splitlines()[line : line + 1])
    if re.match(" *\t", written):
        return f"line {line + 1}: indent with spaces, not tabs"
    start = error.context_mark
    within = f" ({error.context} from line {start.line + 1})" if start and start.line < line else ""
    return f"line {line + 1}: {error.problem}{within}: {written.strip()[:60]!r}"


def _value_problem(error: ErrorDetails) -> str:
    if error["type"] in ("model_type", "dict_type"):
        problem = "give `key: value` pairs here, with a space after each colon"
    else:
        problem = error["msg"].removeprefix("Value error, ")
    if not isinstance(error["input"], str):
        return problem
    key = next((step for step in reversed(error["loc"]) if isinstance(step, str)), "")
    unit = UNITS.get(key.rpartition("_")[2])
    hint = f"; write {unit} as a bare number with a decimal point" if unit else ""
    return f"{problem} (got {error['input'][:60]!r}){hint}"
