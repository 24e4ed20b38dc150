"""Reads a formula as a person means it. The rules run from the loosest binding to the tightest."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

from engine.data.formula.operations import COMPARISONS, CONSTANTS, FUNCTIONS
from engine.data.formula.series import DOTS, MAX_NODES, written_out
from engine.data.formula.tokens import KEY, Token, mistake, tokens_of
from engine.data.formula.tree import Expression, Formula
from engine.errors import InputError
from engine.scene.limits import MAX_FEATURES

MAX_LENGTH = 10_000
MAX_DEPTH = 40

_SYMBOLS = {"feature", *CONSTANTS}
_CONDITIONS = {"and", "or", "not", *COMPARISONS}
_DIVISIONS = {"/": "/", "//": "//", "%": "mod", "mod": "mod"}


@functools.lru_cache(maxsize=16)
def read_formula(text: str) -> Formula:
    """Raises InputError, with the cause and the place, if `text` is not a formula."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula is longer than the limit of {MAX_LENGTH:,} characters.", KEY)
    tokens = tokens_of(text)
    if len(tokens) == 1:
        raise InputError("The formula is empty. Try 3sin(x) + x.", KEY)
    root = _Parser(text, tokens).whole()
    features = max((int(node.value) for node in root.walk() if node.kind == "feature"), default=1)
    numbered = any(token.kind == "feature" and token.value > 0 for token in tokens)
    return Formula(text, root, features, numbered)


class _Parser:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self._text = text
        self._tokens = tokens
        self._at = 0
        self._depth = 0
        self._room = MAX_NODES
        self._in_bars = False

    def whole(self) -> Expression:
        root = self._choice()
        if self._next.kind != "end":
            raise self._unexpected()
        return root

    def _choice(self) -> Expression:
        value = self._either()
        if not self._take("if"):
            return value
        condition = self._either()
        self._expect("else")
        return self._node("where", value.start, condition, value, self._nested(self._choice))

    def _either(self) -> Expression:
        return self._chain("or", lambda: self._chain("and", self._comparison))

    def _chain(self, word: str, rule: Callable[[], Expression]) -> Expression:
        node = rule()
        while self._take(word):
            node = self._node(word, node.start, node, rule())
        return node

    def _comparison(self) -> Expression:
        if word := self._take("not"):
            return self._node("not", word.start, self._nested(self._comparison))
        left = self._sum()
        if not (sign := self._take(*COMPARISONS)):
            return left
        middle = self._sum()
        node = self._node(sign.kind, left.start, left, middle)
        while sign := self._take(*COMPARISONS):
            self._spend(middle)
            right = self._sum()
            link = self._node(sign.kind, middle.start, middle, right)
            node, middle = self._node("and", left.start, node, link), right
        return node

    def _sum(self) -> Expression:
        terms = [self._product()]
        while sign := self._take("+", "-"):
            if dots := self._dots():
                terms.append(replace(dots, value=-1.0) if sign.kind == "-" else dots)
            elif sign.kind == "-":
                terms.append(self._node("-", sign.start, self._product()))
            else:
                terms.append(self._product())
        return self._series("sum", terms)

    def _product(self) -> Expression:
        factors = [self._signed()]
        while True:
            if self._take("*"):
                factors.append(self._dots() or self._signed())
            elif sign := self._take(*_DIVISIONS):
                top, bottom = self._series("*", factors), self._signed()
                # 1/2x is half of x, but x/2π could be meant either way.
                if self._touches_factor() and (top.varies() or bottom.kind != "number"):
                    raise self._ambiguous("divisor", "x/(2pi) or (x/2)pi")
                factors = [self._node(_DIVISIONS[sign.kind], top.start, top, bottom)]
            elif self._starts_factor():
                if self._next.kind == "|" and factors[-1].kind in _CONDITIONS:
                    raise mistake('Write "or", or "*" before the bar,', self._next.start)
                factors.append(self._power())
            else:
                return self._series("*", factors)

    def _signed(self) -> Expression:
        if not (sign := self._take("+", "-")):
            return self._power()
        value = self._nested(self._signed)
        return self._node("-", sign.start, value) if sign.kind == "-" else value

    def _power(self) -> Expression:
        base = self._atom()
        if not self._take("^"):
            return base
        exponent = self._nested(self._signed)
        bare = self._tokens[self._at - 1].kind != ")"
        if bare and not base.varies() and self._touches_factor():
            raise self._ambiguous("exponent", "e^(2x) or (e^2)x")
        return self._node("pow", base.start, base, exponent)

    def _atom(self) -> Expression:
        token = self._take("number", "(", "|", "√", "if", *_SYMBOLS, *FUNCTIONS)
        if token is None:
            raise self._unexpected()
        kind, start = token.kind, token.start
        if kind == "number" or kind in CONSTANTS:
            return Expression(kind, start, token.end, value=CONSTANTS.get(kind, token.value))
        if kind == "feature":
            if token.value < 1 or token.value > MAX_FEATURES:
                raise mistake("No such feature", start, f"They run from x1 to x{MAX_FEATURES}.")
            number = 1.0 if math.isnan(token.value) else token.value
            return Expression(kind, start, token.end, value=number)
        if kind == "(":
            inner = self._enclosed(token, ")", several=False)[0]
            return replace(inner, start=start, end=self._tokens[self._at - 1].end)
        if kind == "|":
            return self._node("abs", start, *self._enclosed(token, "|", several=False))
        if kind == "√":
            return self._node("sqrt", start, self._nested(self._signed))
        return self._nested(lambda: self._if(token) if kind == "if" else self._call(token))

    def _if(self, word: Token) -> Expression:
        """if(a, b, c), or if a then b else c."""
        if self._lists_values():
            return self._call(replace(word, kind="where"))
        condition = self._either()
        self._expect("then")
        value = self._choice()
        self._expect("else")
        return self._node("where", word.start, condition, value, self._choice())

    def _call(self, name: Token) -> Expression:
        exponent = None
        if self._take("^"):
            exponent = self._signed() if self._next.kind == "-" else self._atom()
        if exponent is not None and exponent.kind != "number":
            raise mistake("Unclear power of a function", name.start, "Write sin(x)^2 or asin(x).")
        if bracket := self._take("("):
            arguments = self._written_out(self._enclosed(bracket, ")", several=True))
        else:
            factors = [self._signed()]
            while self._next.kind in _SYMBOLS:
                factors.append(self._power())
            arguments = [self._series("*", factors)]
        node = self._applied(name, arguments)
        return node if exponent is None else self._node("pow", name.start, node, exponent)

    def _applied(self, name: Token, arguments: list[Expression]) -> Expression:
        if name.kind == "log" and len(arguments) == 2:
            logarithms = (self._node("log", name.start, argument) for argument in arguments)
            return self._node("/", name.start, *logarithms)
        wanted = FUNCTIONS[name.kind].arguments
        if len(arguments) != (wanted or max(2, len(arguments))):
            count = {1: "one value", 2: "two values", 3: "three values", None: "two values or more"}
            called = self._text[name.start : name.end]
            raise mistake(f'"{called}" takes {count[wanted]}, not {len(arguments)},', name.start)
        return self._node(name.kind, name.start, *arguments)

    def _enclosed(self, opening: Token, closing: str, several: bool) -> list[Expression]:
        was_in_bars, self._in_bars = self._in_bars, closing == "|"
        inner = []
        if self._next.kind != "end":
            inner.append(self._nested(self._choice))
        while several and self._take(","):
            inner.append(self._dots() or self._nested(self._choice))
        if self._next.kind == "end":
            sign = self._text[opening.start : opening.end]
            advice = 'For either of two conditions, write "or".' if closing == "|" else ""
            raise mistake(f'Nothing closes the "{sign}"', opening.start, advice)
        if not self._take(closing):
            raise self._unexpected()
        self._in_bars = was_in_bars
        return inner

    def _dots(self) -> Expression | None:
        token = self._take(DOTS)
        return Expression(DOTS, token.start, token.end) if token else None

    def _series(self, kind: str, terms: list[Expression]) -> Expression:
        terms = self._written_out(terms)
        return terms[0] if len(terms) == 1 else self._node(kind, terms[0].start, *terms)

    def _written_out(self, terms: list[Expression]) -> list[Expression]:
        written = written_out(terms, self._room)
        for term in set(written) - set(terms):
            self._spend(term)
        return written

    def _spend(self, repeated: Expression) -> None:
        """Count work that the length of the text does not show."""
        self._room -= sum(1 for _ in repeated.walk())
        if self._room < 0:
            raise mistake("The formula has too many terms", repeated.start)

    def _node(self, kind: str, start: int, *parts: Expression) -> Expression:
        node = Expression(kind, start, self._tokens[self._at - 1].end, parts)
        self._check_depth(node.depth)
        return node

    def _nested(self, rule: Callable[[], Expression]) -> Expression:
        self._depth += 1
        self._check_depth(self._depth)
        node = rule()
        self._depth -= 1
        return node

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise mistake(f"The formula is nested more than {MAX_DEPTH} deep", self._next.start)

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _take(self, *kinds: str) -> Token | None:
        token = self._next
        if token.kind not in kinds:
            return None
        self._at += 1
        return token

    def _expect(self, word: str) -> None:
        if not self._take(word):
            raise mistake(f'Expected "{word}"', self._next.start)

    def _starts_factor(self) -> bool:
        """Whether what comes next multiplies what came before, with no sign between them."""
        kind = self._next.kind
        if kind == "|":
            return not self._in_bars
        return kind in _SYMBOLS or kind in ("(", "√") or (kind in FUNCTIONS and kind != "mod")

    def _lists_values(self) -> bool:
        """Whether what comes next is brackets with a comma in them."""
        depth = 0
        for token in self._tokens[self._at :]:
            depth += (token.kind == "(") - (token.kind == ")")
            if depth <= 0 or (depth == 1 and token.kind == ","):
                break
        return depth == 1 and token.kind == ","

    def _touches_factor(self) -> bool:
        return self._starts_factor() and self._tokens[self._at - 1].end == self._next.start

    def _ambiguous(self, part: str, examples: str) -> InputError:
        advice = f"Add brackets, as in {examples}."
        return mistake(f"It is unclear whether the {part} ends", self._next.start, advice)

    def _unexpected(self) -> InputError:
        token = self._next
        if token.kind == "end":
            last = self._tokens[self._at - 1]
            return mistake(f'A value must follow "{self._text[last.start : last.end]}"', last.start)
        advice = {
            ",": "Decimals take a point, as in 0.5.",
            "number": "A sign such as * or + must come before it.",
            DOTS: "Write a series as x1 + ... + x9.",
        }
        shown = self._text[token.start : max(token.end, token.start + 1)][:40]
        return mistake(f'Unexpected "{shown}"', token.start, advice.get(token.kind, ""))
