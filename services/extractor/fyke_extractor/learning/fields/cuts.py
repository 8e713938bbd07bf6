"""Steps that cut a value out of longer text."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fyke import v1
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.fields import sales
from fyke_extractor.learning.meanings import is_price, is_textual
from fyke_extractor.learning.values.occurrences import Occurrence
from fyke_extractor.structure.weights import COST
from fyke_extractor.types.locales import page_locale, separators

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|/]")
_LAST_WORD = re.compile(r"(?:[^\W\d]+|[^\w\s])[^\w\s]{0,2}\s*$")
_FIRST_WORD = re.compile(r"\s*(?:[^\w\s]|[^\W\d]{1,12})")
_LAST_MARK = re.compile(r"[^\w\s]\s*$")
_SEPARATORS = (", ", ",", "; ", ";", " | ", "|", " / ", "/", " · ", " • ", "、", " ")
_SIGN = "[-−]?"
_NUMBER = r"[\d,.]*\d"
_SPACED_NUMBER = r"\d+(?:[.,'’]\d+|\s\d{3}(?!\d))*"
_UNIT = re.compile(r"\s?([A-Za-z]{1,3}|[a-z]+s)\b")
MAX_MARKER_LENGTH = 24
MAX_CUTS = 10


class TextCut(NamedTuple):
    """Steps that take a value out of the text around it, and their cost."""

    cost: float
    steps: tuple[str, ...]


def _literal(text: str) -> str:
    return re.sub(r"[^\S ]+", r"\\s+", _SPECIAL.sub(r"\\\g<0>", text))


def _number_patterns(
    occurrence: Occurrence, may_group: bool, signed: bool
) -> list[tuple[float, str]]:
    """Patterns for a number. Each takes all of it, so that 1,051.77 is never read as 1.

    A small example does not show that other values have a sign, or spaces between thousands.
    """
    value, before = occurrence.text, occurrence.source[: occurrence.start]
    sign = _SIGN * (value[0] in "-−" or (signed and before[-1:] in " (+"))
    if re.search(r"\d[\s'’]\d", value):
        return [(0, sign + _SPACED_NUMBER)]
    usual, other = (_SPACED_NUMBER, _NUMBER) if may_group else (_NUMBER, _SPACED_NUMBER)
    return [
        (0, sign + usual),
        (COST["cut: from a digit"], sign + r"\d(?:[\d,.]*\d)?"),
        (COST["cut: other sign"], _SIGN * (not sign) + usual),
        (COST["cut: other grouping"], sign + other),
    ]


def stem_of(word: str) -> str:
    """What a plural has in common with its singular."""
    return re.sub(r"(?<=\w\w)(?:ie)?s$", "", word)


def unit_after(text: str) -> str:
    """The unit that a text starts with, such as kg, or the plural of what a number counts."""
    found = _UNIT.match(text)
    return found[1] if found else ""


def _shape(value: str) -> str | None:
    """A pattern for values with digits, such as dates and times, that are built like this one."""
    pieces = re.findall(r"\d+|[^\W\d]+|\W", value)
    if len(pieces) > 14 or len(pieces) < 2 or not any(map(str.isdigit, pieces)):
        return None
    return "".join(
        r"\d+" if piece.isdigit() else r"\w+" if piece.isalpha() else _literal(piece)
        for piece in pieces
    )


def _openings(before: str) -> Iterator[tuple[float, str]]:
    if not before.strip():
        yield 0, "^"
        return
    mark = _LAST_MARK.search(before)
    if mark and mark[0].strip() in "—–-|·•›»(（[":
        # What stands before a separator is likely to be another value.
        spaced = before[: mark.start()].endswith(" ") and mark[0].endswith(" ")
        yield COST["cut: after a separator"], " " * spaced + _literal(mark[0])
    elif mark:
        yield COST["cut: after a mark"], _literal(mark[0])
    if (word := _LAST_WORD.search(before[-200:])) and len(word[0]) <= MAX_MARKER_LENGTH:
        yield COST["cut: after a word"], _literal(word[0])
    if len(before) <= 2 * MAX_MARKER_LENGTH:
        yield COST["cut: after all"], r"\d+".join(map(_literal, re.split(r"\d+", before)))


def _closings(after: str) -> Iterator[tuple[float, str]]:
    if not after.strip():
        yield 0, "$"
        return
    # A word in capitals is more likely the record's own than the site's.
    own = COST["cut: before a name"] * after.lstrip()[:1].isupper()
    if word := _FIRST_WORD.match(after):
        spaced = after[0] == " " and after[word.end() :][:1] == " " and not word[0][-1].isalpha()
        # There will be "1 comment" too; and a sign may belong to whatever comes next.
        stem = stem_of(word[0])
        yield (
            COST["cut: before a word"] + own if stem[-1].isalpha() else COST["cut: before a mark"],
            _literal(stem) + " " * spaced,
        )
    if digits := re.match(r"(\s*)\d", after):
        yield COST["cut: before a digit"], _literal(digits[1]) + r"\d"
    if len(after) <= 2 * MAX_MARKER_LENGTH:
        yield (
            COST["cut: before all"] + own,
            r"\d+".join(map(_literal, re.split(r"\d+", after))) + "$",
        )


def _group(pattern: str) -> tuple[str, ...]:
    # A space at the pattern's edge is easy to overlook.
    return ("reg /" + re.sub(r"^ | $", r"\\s", pattern) + "/ 1",)


def cuts_for(occurrence: Occurrence, document: Document, name: str, many: bool) -> list[TextCut]:
    """Ways to cut a field's value out of texts like the occurrence's, best first."""
    # The next product's code may have letters where this one has digits.
    is_code = is_textual(name)
    numbers = []
    if occurrence.type == v1.FIELD_TYPE_FLOAT and not is_code:
        may_group = separators(page_locale(document) or document.locale).group != ","
        numbers = _number_patterns(occurrence, may_group, signed=not is_price(name))
    found = _cuts(occurrence, numbers, is_code, has_unit=not is_price(name))
    if numbers and sales.is_ready(occurrence):
        # It gives nothing where a second amount is left, which may be an unmarked old price.
        found.insert(0, TextCut(0, _group(rf"^\D*({numbers[0][1]})\D*$")))
    value = [occurrence.text.strip()]
    exact = (
        c for c in found if [*map(str.strip, document.cut(c.steps, occurrence.source)[:1])] == value
    )
    return [
        *islice(exact, MAX_CUTS),
        *(_splits(occurrence.source, occurrence.start) if many else ()),
    ]


def _cuts(
    occurrence: Occurrence, numbers: list[tuple[float, str]], any_shape: bool, has_unit: bool
) -> list[TextCut]:
    """Some may not work. `numbers` are the patterns for the value, if it is a number."""
    text, number = occurrence.source, bool(numbers)
    before, value, after = text[: occurrence.start], occurrence.text, text[occurrence.end :]
    # With its unit in the pattern, "2 kg" among grams, or "2K views", is not taken for 2.
    unitless = COST["cut: without its unit"] * bool(number and has_unit and unit_after(after))
    found = []
    if not (before + after).strip():
        found.append(
            TextCut(COST["cut: trim"], (r"ex /^\s+|\s+$/",))
            if before + after and not number
            else TextCut(0, ())
        )
    if found and not number:
        return found
    openings, closings = list(_openings(before)), list(_closings(after))
    if number:
        bodies = numbers
    else:
        # Codes vary in shape, so a label is a better guide, but not a word of the record's own.
        doubt = COST["cut: by shape"] * (
            any_shape and len(before) <= MAX_MARKER_LENGTH and bool(before)
        )
        shape = _shape(value) or (r"\d+" if value.isdecimal() else None)
        bodies = [(COST["cut: by shape"] + doubt, shape)] if shape else []
        if re.fullmatch(r"\w+", value):
            bodies.append((COST["cut: one word"], r"\w+"))
        elif " " not in value:
            bodies.append((COST["cut: one word"], r"\S+"))
        for first, opening in openings:
            for second, closing in closings:
                # Text that is not an element's whole text keeps its white space.
                lead = r"\s*" if opening == "^" and before else ""
                body = ("(.*\\S)" if after else "(.+)") if closing == "$" else f"(.+?){closing}"
                pattern = opening + lead + body
                found.append(TextCut(COST["cut: by neighbours"] + first + second, _group(pattern)))
    for cost, body in bodies:
        if number or r"\d" in body:
            # With other numbers beside it, only its neighbours say which one it is.
            crowded = COST["cut: among other numbers"] * bool(re.search(r"\d", before + after))
            found.append(
                TextCut(COST["cut: by pattern"] + cost + crowded + unitless, (f"reg /{body}/",))
            )
        found += [
            TextCut(COST["cut: by neighbours"] + cost + c + unitless, _group(f"{o}({body})"))
            for c, o in openings
        ]
        found += [
            TextCut(COST["cut: by neighbours"] + cost + c, _group(f"({body}){o}"))
            for c, o in closings
        ]
    if not number and " " in text and " " not in value:
        found.append(TextCut(COST["cut: by word count"], (f"regS / / {len(before.split())}",)))
    return sorted(set(found))


def _splits(text: str, start: int) -> Iterator[TextCut]:
    """Ways to get several values out of one text that lists them; one of them is at `start`."""
    label = "".join(text[:start].partition(":")[:2]).strip()
    lead = (f"ex /{_literal(label)}\\s*/ -b",) if label.endswith(":") else ()
    for separator in _SEPARATORS:
        if separator in text:
            pattern = rf"\s*{_literal(separator.strip())}\s*" if separator.strip() else r"\s+"
            yield TextCut(COST["cut: split"], (*lead, f"exp * /{pattern}/"))
