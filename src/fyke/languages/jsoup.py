"""Translates jsoup's selectors, which HtmlExtractor's templates use, to those of the css step."""

import contextlib
import re

from fyke.steps import StepError
from fyke.steps.selectors import SelectorToken, split_arms

# jsoup counts from 0 among an element's siblings, where jQuery counts among the matches.
_BY_INDEX = {"eq": "{next}", "lt": "-n+{index}", "gt": "n+{after_next}"}
_BY_TEXT = {"contains": "matches", "containsown": "matchesOwn"}
_ATTRIBUTE_TEST = re.compile(r"\[\s*([^\s=~|^$*!]+)\s*([~^$*!]?)=\s*(.*?)\s*\]", re.DOTALL)
# Names that jsoup takes and CSS does not, as #123.
_NUMERIC_NAME = re.compile(r"(?<!\\)([#.])(-?\d[\w-]*)")


def to_css(selector: str, prefix: str = "") -> str:
    """`prefix` goes before each selector of a list. A malformed one is left as it is."""
    with contextlib.suppress(StepError, RecursionError):
        return _translated(selector, prefix)
    return selector


def _translated(selector: str, prefix: str = "") -> str:
    return ", ".join(prefix + "".join(map(_token, arm)).strip() for arm in split_arms(selector, 0))


def _token(token: SelectorToken) -> str:
    text = token.text
    if token.combines:
        return text if text == " " else f" {text} "
    if text.startswith("["):
        return _attribute_test(text)
    if text.startswith(":"):
        return _pseudo_class(text)
    return _NUMERIC_NAME.sub(
        lambda found: f'[{"id" if found[1] == "#" else "class~"}="{found[2]}"]',
        text.removeprefix("*|"),
    )


def _attribute_test(text: str) -> str:
    if text.startswith("[^"):
        return f":matchesAttr({text[2:-1].strip().lower()}*)"
    if not (found := _ATTRIBUTE_TEST.fullmatch(text)):
        return text
    name, operator, value = found.groups()
    if operator == "~":
        return f":matchesAttr({name.lower()} {value})"
    # Values are compared without regard to case.
    value = _unquoted(value).replace("\\", "\\\\").replace('"', '\\"')
    return f'[{name}{operator}="{value}" i]'


def _pseudo_class(text: str) -> str:
    name, _, argument = text[1:].partition("(")
    name, argument = name.lower(), argument[:-1].strip()
    if name in _BY_INDEX and re.fullmatch(r"[0-9]{1,9}", argument):
        index = int(argument)
        formula = _BY_INDEX[name].format(index=index, next=index + 1, after_next=index + 2)
        return f":nth-child({formula})"
    if name in _BY_TEXT and argument:
        wanted = " ".join(re.sub(r"\\(.)", r"\1", _unquoted(argument)).split())
        return f":{_BY_TEXT[name]}((?i){_escaped(wanted)})"
    if name == "containsdata" and argument:
        wanted = re.sub(r"\\(.)", r"\1", argument)
        return f":is(script, style):matches((?i){_escaped(wanted)})"
    return f":{name}({_translated(argument)})" if name in ("not", "has", "is") else text


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _escaped(text: str) -> str:
    return re.sub(r"""[\\.^$*+?()\[\]{}|'"]""", r"\\\g<0>", text)
