"""A formula as someone types it beside chosen columns, for which x and y may stand."""

from collections.abc import Collection, Mapping

from core.formula.tokens import quoted, tokens_of


def written_out(text: str, y: str, x: str, columns: Collection[str]) -> tuple[str, list[int]]:
    """The whole formula, and for each of its characters and its end the index in `text`.

    `x` and `y` stand for those columns unless they are columns, and the left side may be left off.
    """
    short = {name: column for name, column in (("x", x), ("y", y)) if name not in columns}
    whole, origins = _replaced(text, {name: column for name, column in short.items() if column})
    has_sides = any(token.text in ("~", "=") for token in tokens_of(text))
    left = "" if has_sides else f"{quoted(y)} ~ "
    return left + whole, [0] * len(left) + origins


def quoted_column(name: str) -> str:
    """As a formula must write it: in backticks, if it has spaces or a unit."""
    return quoted(name)


def with_column(text: str, old: str, new: str) -> str:
    """With one column in place of another, unless the formula has both."""
    names = {token.text.strip("`") for token in tokens_of(text)}
    return text if new in names else _replaced(text, {old: new})[0]


def _replaced(text: str, columns: Mapping[str, str]) -> tuple[str, list[int]]:
    whole, origins, done = "", list[int](), 0
    for token in tokens_of(text):
        if token.kind in ("name", "column") and (name := token.text.strip("`")) in columns:
            word = quoted(columns[name])
            whole += text[done : token.position] + word
            origins += [*range(done, token.position), *[token.position] * len(word)]
            done = token.position + len(token.text)
    return whole + text[done:], [*origins, *range(done, len(text) + 1)]
