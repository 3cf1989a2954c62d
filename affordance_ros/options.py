"""Command-line options made from a settings dataclass."""

import argparse
from dataclasses import fields
from typing import Any, TypeVar

Settings = TypeVar("Settings")


def add_settings(parser: argparse.ArgumentParser, settings_type: Any) -> None:
    for spec in fields(settings_type):
        kind: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if isinstance(spec.default, bool)
            else {"type": type(spec.default), "choices": spec.metadata["choices"] or None}
        )
        default = f" (default: {spec.default})" if spec.default != "" else ""
        parser.add_argument(
            "--" + spec.name.replace("_", "-"),
            default=spec.default,
            help=spec.metadata["description"] + default,
            **kind,
        )


def read_settings(arguments: argparse.Namespace, settings_type: type[Settings]) -> Settings:
    specs = fields(settings_type)  # type: ignore[arg-type]
    return settings_type(**{spec.name: getattr(arguments, spec.name) for spec in specs})
