"""A formula's numbers, names and symbols, and errors that point at one of them."""

import re
from typing import NamedTuple

from core.diagnostics.text import printable
from core.errors import InputError

MAX_LENGTH = 2000
# Characters shown on each side of a fault.
CONTEXT = 40

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+\-−]?[0-9]+)?)"
    rf"|(?P<raised>⁻?[{_RAISED}]+)"
    rf"|(?P<name>[^\W\d{_RAISED}](?:[^\W{_RAISED}]|[\u0300-\u036f]|\.(?=\w))*)"
    r"|(?P<column>`[^`]*`)|(?P<symbol>\*\*|\S)"
)
_PLAIN = str.maketrans(f"−–—×·⋅∗÷∕∼˜＝⁻{_RAISED}", "---****//~~=-0123456789")


class FormulaError(InputError):
    """A formula cannot be used. `position` is the index of the character at fault."""

    position = 0


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def tokens_of(text: str) -> list[Token]:
    """Typeset symbols, such as × and ², become plain ones."""
    if not isinstance(text, str):
        raise InputError(f"a formula is text, such as 'y ~ a + b * x', not {text!r:.60}")
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"a formula has at most {MAX_LENGTH:,} characters: shorten it")
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), match[0]
        word = word if kind in ("name", "column") else word.translate(_PLAIN)
        if kind == "raised":
            tokens.append(Token("symbol", "^", match.start()))
            kind = "number"
        tokens.append(Token(kind, "^" if word == "**" else word, match.start()))
    tokens.append(Token("end", "", len(text.rstrip())))
    return tokens


def quoted(column: str) -> str:
    """As a formula would name it."""
    token = _TOKEN.fullmatch(column)
    return column if token and token.lastgroup == "name" else f"`{column}`"


def error_at(text: str, at: int, cause: str) -> FormulaError:
    text = re.sub(r"\s", " ", text)
    before = printable("…" * (at > CONTEXT) + text[max(at - CONTEXT, 0) : at])
    after = printable(text[at : at + CONTEXT] + "…" * (len(text) > at + CONTEXT))
    place = f"  {before}{after}\n  {' ' * len(before)}^"
    error = FormulaError(f"in the formula, at character {at + 1}: {printable(cause)}\n{place}")
    error.position = at
    return error
