"""A formula's text as trees, by recursive descent. Nothing in it is ever run as Python.

formula = sum ("~" | "=") sum
sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed}
signed  = ("+" | "-") signed | atom ["^" signed]
atom    = number | name | `column` | name "(" sum {"," sum} ")" | "(" sum ")"
"""

import difflib
import math
import re
import unicodedata
from collections.abc import Collection
from typing import NoReturn

from core.diagnostics.text import listed
from core.formula.expression import FUNCTIONS, Node
from core.formula.tokens import Token, error_at, quoted, tokens_of

MAX_DEPTH, MAX_PARAMETERS = 40, 50

_ALIASES = {"ln": "log", "expit": "logistic", "sigmoid": "logistic", "heaviside": "step"} | {
    f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2")
}
# Functions whose names are also natural for a parameter.
_ALSO_PARAMETERS = ("gamma", "step", "min", "max", "sign", "pow")
_HINTS = {
    "[]{}": "use round brackets, and backticks for a column's name",
    "<>": "for a comparison use step, as in step(t - t0)",
    "|": "for a magnitude use abs(x)",
    "'\"‘’“”´": "quote a column's name with backticks, as in `time (s)`",
    "`": "this backtick is never closed",
    ",": "write decimals with a point",
    "~=": "a formula has one ~",
    ")": "no bracket is open here",
    "√": "write sqrt(x)",
}


def parse_formula(
    text: str, columns: Collection[str], declared: Collection[str] | None = ()
) -> tuple[Node, Node]:
    """Its two sides. Names in `declared`, or all if None, may look like a column and be none."""
    parser = _Parser(text, columns)
    if not any(token.text in ("~", "=") for token in parser.tokens):
        parser.fail("it needs the measured column and ~ first, as in y ~ a + b * x", parser.next)
    left = parser.measured_side()
    if not parser.take("~", "="):
        parser.unexpected("~")
    right = parser.whole()
    declared = right.parameters if declared is None else declared
    parser.check_parameters(right, {*left.columns, *right.columns}, declared)
    if len(left.columns) == 1 and left.columns[0] in right.columns:
        name = left.columns[0]
        parser.fail(f"{name} is what is fitted, so it cannot be on the right", parser.seen[name])
    return left, right


def parse_data(text: str, columns: Collection[str]) -> Node:
    """An expression of columns and numbers, or a column's name as it is."""
    if text in columns:
        return Node("column", name=text)
    parser = _Parser(text, columns)
    node = parser.whole()
    for name in node.parameters:
        parser.no_such_column(parser.seen[name])
    return node


def left_side(text: str) -> str:
    end = next(token for token in tokens_of(text) if token.text in ("~", "="))
    return text[: end.position].replace("`", "").strip()


def _normal(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split())


def _stems(name: str) -> set[str]:
    """What someone may type for a column: without its case, its spaces or its unit."""
    name = _normal(name).casefold()
    return {re.sub(r"[\W_]", "", each) for each in (name, re.split(r"[(\[/,]| in ", name)[0])}


class _Parser:
    def __init__(self, text: str, columns: Collection[str]) -> None:
        self.tokens = tokens_of(text)
        self.text, self.at, self.depth = text, 0, 0
        self.columns = {_normal(name): name for name in columns} | {name: name for name in columns}
        self.seen: dict[str, Token] = {}  # where each name was last written

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self, *symbols: str) -> str:
        if self.next.kind != "symbol" or self.next.text not in symbols:
            return ""
        self.at += 1
        return self.tokens[self.at - 1].text

    def fail(self, cause: str, token: Token) -> NoReturn:
        raise error_at(self.text, token.position, cause)

    def unexpected(self, expected: str) -> NoReturn:
        token = self.next
        if token.kind == "end":
            self.fail(f"it ends where {expected} is expected", token)
        if token.kind != "symbol" or token.text == "(":
            self.fail(
                f"an operator is missing before {token.text}: write 2 * x for a product, and put "
                "backticks round a column's name that has spaces",
                token,
            )
        hint = next((f": {hint}" for marks, hint in _HINTS.items() if token.text in marks), "")
        self.fail(f"found {token.text} where {expected} is expected{hint}", token)

    def no_such_column(self, token: Token) -> NoReturn:
        name, names = token.text.strip("`"), [*dict.fromkeys(self.columns.values())]
        near = [each for each in names if _stems(each) & _stems(name)]
        near = near or difflib.get_close_matches(name, names, n=1)
        hint = f" (did you mean {quoted(near[0])}?)" if near else ""
        have = ", ".join(map(quoted, names[:20])) + ", ..." * (len(names) > 20)
        self.fail(f"{name} is not a column{hint}. The columns are {have or 'none'}", token)

    def whole(self) -> Node:
        node = self.sum()
        if self.next.kind != "end":
            self.unexpected("an operator")
        return node

    def measured_side(self) -> Node:
        node = self.sum()
        if self.next.text in ("~", "="):
            for name in node.parameters:
                self.no_such_column(self.seen[name])
            if not node.columns:
                self.fail("the left side must name the measured column", self.tokens[0])
        return node

    def sum(self) -> Node:
        terms, signs = [self.product()], [1]
        while symbol := self.take("+", "-"):
            terms.append(self.product())
            signs.append(1 if symbol == "+" else -1)
        return Node("sum", tuple(terms), tuple(signs)) if len(terms) > 1 else terms[0]

    def product(self) -> Node:
        factors, signs = [self.signed()], [1]
        while symbol := self.take("*", "/"):
            factors.append(self.signed())
            signs.append(1 if symbol == "*" else -1)
        return Node("product", tuple(factors), tuple(signs)) if len(factors) > 1 else factors[0]

    def signed(self) -> Node:
        self.depth += 1
        first = self.next
        if self.depth > MAX_DEPTH:
            self.fail(f"it is nested more than {MAX_DEPTH} deep", first)
        if symbol := self.take("+", "-"):
            node = self.signed()
            node = Node("sum", (node,), (-1,)) if symbol == "-" else node
        else:
            node = self.atom()
            if self.take("^"):
                node = Node("pow", (node, self.signed()))
                if first.text == "e" and node.children[1].kind != "number":
                    self.fail("write exp(x) for e^x", first)
        self.depth -= 1
        return node

    def atom(self) -> Node:
        token = self.next
        if self.take("("):
            node = self.sum()
            self.close(token)
            return node
        if token.kind in ("symbol", "end"):
            self.unexpected("a number, a name or a bracket")
        self.at += 1
        if token.kind == "number":
            if not math.isfinite(float(token.text)):
                self.fail("this number is too large", token)
            return Node("number", number=float(token.text))
        if token.kind == "name" and self.next.text == "(":
            return self.call(token)
        return self.name(token)

    def close(self, opening: Token) -> None:
        if self.next.kind == "end":
            self.fail("this bracket is never closed", opening)
        if not self.take(")"):
            self.unexpected("an operator or )")

    def call(self, token: Token) -> Node:
        name = _ALIASES.get(token.text.lower(), token.text.lower())
        if name not in FUNCTIONS:
            if any(_stems(token.text) & _stems(each) and "(" in each for each in self.columns):
                self.no_such_column(token)
            near = difflib.get_close_matches(name.rpartition(".")[2], FUNCTIONS, n=1, cutoff=0.65)
            hint = f"did you mean {near[0]}?" if near else f"for a product write {token.text} * ("
            if any(each.text in ("~", "=") for each in self.tokens[self.at :]) and not near:
                hint = "on the left give only the measured column, as in y ~"
            self.fail(f"{token.text} is not a function: {hint}", token)
        opening = self.next
        self.take("(")
        arguments = [self.sum()]
        while self.take(","):
            arguments.append(self.sum())
        self.close(opening)
        if len(arguments) != (count := len(FUNCTIONS[name].slopes)):
            takes = "one argument" if count == 1 else f"{count} arguments"
            self.fail(f"{token.text} takes {takes}, not {len(arguments)}", token)
        return Node(name, tuple(arguments))

    def name(self, token: Token) -> Node:
        name = token.text.strip("`")
        if column := self.columns.get(name) or self.columns.get(_normal(name)):
            self.seen[column] = token
            return Node("column", name=column)
        if token.kind == "column" or "." in name:
            self.no_such_column(token)
        if name.lower() in ("pi", "π"):
            return Node("number", number=math.pi)
        if _ALIASES.get(name, name) in FUNCTIONS and name not in _ALSO_PARAMETERS:
            self.fail(f"{name} is a function: write {name}(x)", token)
        self.seen[name] = token
        return Node("parameter", name=name)

    def check_parameters(self, right: Node, used: set[str], declared: Collection[str]) -> None:
        """A mistyped column would otherwise become a parameter in silence."""
        if len(names := right.parameters) > MAX_PARAMETERS:
            self.fail(f"it has over {MAX_PARAMETERS} parameters", self.seen[names[MAX_PARAMETERS]])
        unused = [column for column in dict.fromkeys(self.columns.values()) if column not in used]
        for name in (name for name in names if name not in declared):
            for column in (column for column in unused if _stems(name) & _stems(column)):
                self.fail(
                    f"{name} is not a column, but {quoted(column)} is. Write that, or if {name} "
                    "is a parameter, rename it or give it bounds",
                    self.seen[name],
                )
        if "noise" in names:
            self.fail(
                "noise is the scatter about the curve, and is added for you: leave it out, or "
                "rename this parameter",
                self.seen["noise"],
            )
        if not right.columns and len(names) > 1:
            have = f"The others are {listed(map(quoted, unused))}" if unused else "Give one name"
            self.fail(f"the right side names no column. {have}", self.seen[names[0]])
