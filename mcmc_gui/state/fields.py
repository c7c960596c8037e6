"""Settings as text: which fields a form shows, and how what was typed becomes a value."""

from dataclasses import MISSING, Field, fields
from typing import Any

import core


def form_fields(settings: Any) -> list[Field[Any]]:
    """The fields of a dataclass, or of an instance of one, that are meant for forms."""
    return [field for field in fields(settings) if "type" in field.metadata]


def default_of(field: Field[Any]) -> Any:
    return None if field.default is MISSING else field.default


def as_text(value: Any) -> str:
    """Text that `parse` turns back into this value, to six digits."""
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(f"{each:g}" for each in value)
    if isinstance(value, float):
        return f"{value:g}"
    return f"{value:,}" if type(value) is int else str(value)


def parse(name: str, kind: type, text: str) -> Any:
    """Convert typed text to `kind`, or to None if it is blank. Ranges are checked by core."""
    text = text.strip()
    if not text:
        return None
    if kind in (str, bool):
        return text if kind is str else text == as_text(True)
    if kind is list:
        return [parse(name, float, each) for each in text.replace(",", " ").split()]
    head, *groups = text.split(",")
    # Accept commas only as thousands separators: "0,5" may mean 0.5, and must not become 5.
    if kind is int and all(len(group) == 3 for group in groups):
        text = head + "".join(groups)
    for convert in (int, float) if kind is int else (float,):
        try:
            return convert(text)
        except ValueError:
            continue
    example = "a whole number such as 20" if kind is int else "a number such as 0.5"
    raise core.InputError(f"{name} must be {example}, not {text!r}")
