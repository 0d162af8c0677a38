"""A parser for MaltParser's feature expressions, such as `InputColumn(POSTAG, head(Stack[0]))`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, NoReturn

from transparse.core.errors import InputError, format_unknown_name_message
from transparse.features.address_steps import STEPS, TREE_DEP, TREE_STEPS

SIDES = ("ldeps", "rdeps", "deps")
COLUMNS = ("FORM", "LEMMA", "POSTAG", "CPOSTAG", "UPOSTAG", "XPOSTAG", "UPOS", "XPOS", "FEATS")
FORM_DERIVED_COLUMNS = ("SPELLING", "SHAPE", "TAGS", "KIN")
GUIDE_COLUMNS = ("PHEAD", "PDEPREL")  # the tree that another parser predicted
TREE_FUNCTIONS = ("TreePath", "TreeBranch", "TreeShape")  # read the tree of an earlier stage

# The argument types of each function. `single` is any feature but a Split, which has several
# values; `input` is an InputColumn.
_SINGLE_VALUED_FUNCTIONS = {
    "InputColumn": ("column", "address"),
    "OutputColumn": ("deprel", "address"),
    "OutputArc": ("output", "address", "address"),
    "InputArc": ("guide", "address", "address"),
    "InputArcDir": ("guide", "address"),
    "Prefix": ("input", "number"),
    "Suffix": ("input", "number"),
    "Distance": ("address", "address", "bins"),
    "Between": ("input", "address", "bins"),
    "Across": ("input", "address"),
    "TreePath": ("input", "address"),
    "TreeBranch": ("input", "address"),
    "TreeShape": ("address", "address"),
    "NumOf": ("address", "side", "bins"),
    "Exists": ("address",),
    "Merge": ("single", "single"),
    "Merge3": ("single", "single", "single"),
}
LABEL_ONLY = "LabelOnly"  # its argument is a feature that scores labels, but no moves
_FUNCTIONS = {**_SINGLE_VALUED_FUNCTIONS, "Split": ("input", "pattern"), LABEL_ONLY: ("single",)}
# MaltParser's data structures that only some of its algorithms have, each with advice.
_MALTPARSER_SEQUENCES = {
    "Lookahead": "stackproj, stackeager and stacklazy; use --system swap",
    **dict.fromkeys(
        ("Left", "Right", "LeftContext", "RightContext"),
        "covproj and covnonproj; use --system covington",
    ),
    **dict.fromkeys(("ActiveStack", "InactiveStack"), "2planar; use --system two-planar"),
}
_MAX_EXPRESSION_LENGTH = 1000  # characters; this also bounds the depth of recursion
_MAX_PATTERN_LENGTH, _MAX_REPEATS, _MAX_BRANCHES = 100, 2, 8  # of a regular expression
_LABELS = r"[^\s,()|]+(\s*\|\s*[^\s,()|]+)*"
_SINGLE_CHARACTER = re.compile(r"\\.|\[\^?\]?(\\.|[^]\\])*\]")  # an escape, or a character class


class Expression(NamedTuple):
    """A function and its arguments. The address `Stack[0]` is `Expression("Stack", (0,))`."""

    name: str
    arguments: tuple["Expression | str | int", ...]

    def __str__(self) -> str:
        arguments = ", ".join(map(str, self.arguments))
        is_call = self.name in _FUNCTIONS or self.name in STEPS
        return f"{self.name}({arguments})" if is_call else f"{self.name}[{arguments}]"

    @property
    def subexpressions(self) -> list["Expression"]:
        return [argument for argument in self.arguments if isinstance(argument, Expression)]

    def mentions(self, name: str) -> bool:
        """Whether it or any nested expression is the function or sequence `name`."""
        return self.name == name or any(inner.mentions(name) for inner in self.subexpressions)

    @property
    def follows_tree(self) -> bool:
        """Whether it follows an arc of the tree that an earlier stage predicted."""
        return any(map(self.mentions, (*TREE_STEPS, *TREE_FUNCTIONS)))


def parse_expression(
    expression: str,
    sequences: Sequence[str],
    location: str = "feature",
    system_columns: Sequence[str] = (),
) -> Expression:
    """Parse one feature, which may address `sequences`. Error messages start with `location`.

    `system_columns` are a system's own input and output columns, if it has numeric ones.
    """
    parser = _ExpressionParser(
        _validate_length(expression.strip(), location), sequences, location, system_columns
    )
    feature = parser.parse_function(_FUNCTIONS)
    parser.consume_token(r"$", "the end of the line")
    _validate_length(str(feature), location)  # the spelling that a model file stores
    return feature


def _validate_length(text: str, location: str) -> str:
    if len(text) > _MAX_EXPRESSION_LENGTH:
        raise InputError(
            f"{location}: a feature may have at most {_MAX_EXPRESSION_LENGTH:,} characters"
        )
    return text


def _is_backtracking_risk(pattern: str) -> bool:
    """Whether matching `pattern` could take exponential or high polynomial time."""
    if re.search(r"\(\?(#|\w*x)", pattern):  # a comment could hide the operators counted here
        return True
    operators = _SINGLE_CHARACTER.sub("a", pattern)
    branch_count = operators.count("?") + (operators.count("|") if "(" in operators else 0)
    is_nested = re.search(r"\)[*+{]", operators) is not None
    return (
        is_nested or sum(map(operators.count, "*+{")) > _MAX_REPEATS or branch_count > _MAX_BRANCHES
    )


class _ExpressionParser:
    """A recursive-descent parser. Its errors point at the start of the current token."""

    def __init__(
        self, text: str, sequences: Sequence[str], location: str, system_columns: Sequence[str]
    ) -> None:
        self.text, self.sequences, self.location = text, sequences, location
        self.system_columns = system_columns
        self.offset = self.token_start = 0

    def parse_function(self, allowed_names: Iterable[str]) -> Expression:
        name = self.parse_name("function", _FUNCTIONS)
        if name not in allowed_names:
            self.raise_error(f"{name} is not allowed here; expected {', '.join(allowed_names)}")
        arguments = []
        for index, argument_type in enumerate(_FUNCTIONS[name]):
            self.consume_symbol("," if index else "(")
            arguments.append(self.parse_argument(argument_type))
        self.consume_symbol(")")
        expression = Expression(name, tuple(arguments))
        # In MaltParser, an affix of length 0 is the whole value.
        is_whole_value = name in ("Prefix", "Suffix") and arguments[1] == 0
        return expression.subexpressions[0] if is_whole_value else expression

    def parse_argument(self, argument_type: str) -> Expression | str | int:
        match argument_type:
            case "single":
                return self.parse_function(_SINGLE_VALUED_FUNCTIONS)
            case "input":
                return self.parse_function(["InputColumn"])
            case "address":
                return self.parse_address()
            case "column" | "deprel" if self.system_columns:
                return self.parse_name("column", self.system_columns)
            case "column":
                return self.parse_name(
                    "column", (*COLUMNS, *FORM_DERIVED_COLUMNS, *GUIDE_COLUMNS, "DEPREL")
                )
            case "deprel":
                return self.parse_name("column", ["DEPREL", "UPOS", "FEATS"])
            case "output":
                return self.parse_name("column", ["HEAD", "DEPREL"])
            case "guide":
                return self.parse_name("column", ["PHEAD"])
            case "side":
                return self.parse_name("side", SIDES)
            case "number":
                return int(self.consume_token(r"\d{1,4}\b", "a number from 0 to 9999"))
            case "bins":
                return self.parse_bins()
        return self.parse_pattern()

    def parse_address(self) -> Expression:
        name = self.consume_token(r"\w+", "the address's name")
        if name not in (*self.sequences, *STEPS):
            self.raise_error(self.describe_unknown_address(name))
        is_step = name in STEPS
        self.consume_symbol("(" if is_step else "[")
        arguments: list[Expression | str | int] = [
            self.parse_address()
            if is_step
            else int(self.consume_token(r"\d{1,4}\b", "a number up to 9999"))
        ]
        if name == TREE_DEP:
            self.consume_symbol(",")
            labels = self.consume_token(_LABELS, "labels, such as case|mark")
            arguments.append("".join(labels.split()))
        self.consume_symbol(")" if is_step else "]")
        return Expression(name, tuple(arguments))

    def describe_unknown_address(self, name: str) -> str:
        if name in _MALTPARSER_SEQUENCES:
            return (
                f"this system has only {', '.join(self.sequences)}; "
                f"{name} belongs to MaltParser's {_MALTPARSER_SEQUENCES[name]}"
            )
        is_indexed = self.text[self.offset :].lstrip().startswith("[")  # so it cannot be a step
        return format_unknown_name_message(
            "address", name, [*self.sequences, *(() if is_indexed else STEPS)]
        )

    def parse_bins(self) -> str:
        expected = "numbers that ascend from 0, such as 0|1|2|5"
        text = self.consume_token(r"0(\s*\|\s*\d{1,4}\b)*", expected)
        bins = list(map(int, re.findall(r"\d+", text)))
        if bins != sorted(set(bins)):
            self.raise_error(f"expected {expected}")
        return "|".join(map(str, bins))

    def parse_pattern(self) -> str:
        pattern = self.consume_token(r".*\S(?=\s*\)$)", "a regular expression and ')'")
        if len(pattern) > _MAX_PATTERN_LENGTH or _is_backtracking_risk(pattern):
            self.raise_error(
                f"this could backtrack excessively; use at most {_MAX_PATTERN_LENGTH} characters, "
                f"{_MAX_REPEATS} repeats and {_MAX_BRANCHES} choices, and repeat no group"
            )
        try:
            re.compile(pattern)
        except (re.error, OverflowError, ValueError) as error:
            self.raise_error(f"bad regular expression: {getattr(error, 'msg', error)}")
        return pattern

    def parse_name(self, category: str, valid_names: Iterable[str]) -> str:
        name = self.consume_token(r"\w+", f"the {category}'s name")
        if name not in valid_names:
            self.raise_error(format_unknown_name_message(category, name, valid_names))
        return name

    def consume_symbol(self, symbol: str) -> None:
        self.consume_token(re.escape(symbol), repr(symbol))

    def consume_token(self, pattern: str, expected: str) -> str:
        self.token_start = len(self.text) - len(self.text[self.offset :].lstrip())
        match = re.compile(pattern).match(self.text, self.token_start)
        if not match:
            self.raise_error(f"expected {expected}")
        self.offset = match.end()
        return match[0]

    def raise_error(self, message: str) -> NoReturn:
        raise InputError(f"{self.location}: {message}\n  {self.text}\n  {' ' * self.token_start}^")
