"""Steps that cut a value out of longer text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fyke_extractor.structure.weights import COST

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|/]")
_LAST_WORD = re.compile(r"(?:[^\W\d]+|[^\w\s])[^\w\s]{0,2}\s*$")
_FIRST_WORD = re.compile(r"\s*(?:[^\w\s]|[^\W\d]{1,12})")
_LAST_MARK = re.compile(r"[^\w\s]\s*$")
_SEPARATORS = (", ", ",", "; ", ";", " | ", "|", " / ", "/", " · ", " • ", "、", " ")
MAX_MARKER_LENGTH = 24


class TextCut(NamedTuple):
    """Steps that take a value out of the text around it, and their cost."""

    cost: float
    steps: tuple[str, ...]


def _literal(text: str) -> str:
    return re.sub(r"[^\S ]+", r"\\s+", _SPECIAL.sub(r"\\\g<0>", text))


def _number_patterns(value: str) -> list[tuple[float, str]]:
    """Patterns for a number. Each takes all of it, so that 1,051.77 is never read as 1."""
    sign = "[-−]?" if value[0] in "-−" else ""
    if re.search(r"\d\s\d|\d['’]\d", value):
        return [(0, sign + r"\d(?:[\d\s,.'’]*\d)?")]
    return [
        (0, sign + r"[\d,.]*\d"),
        (COST["cut: from a digit"], sign + r"\d(?:[\d,.]*\d)?"),
        (COST["cut: signed"], r"[-−]?\d(?:[\d,.]*\d)?"),
        (COST["cut: spaced number"], sign + r"\d(?:[\d\s,.'’]*\d)?"),
    ]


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
        stem = re.sub(r"(?<=\w\w)s$", "", word[0])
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


def cuts(text: str, start: int, end: int, number: bool, any_shape: bool = False) -> list[TextCut]:
    """Ways to cut text[start:end] out of texts like this one, best first. Some may not work."""
    before, value, after = text[:start], text[start:end], text[end:]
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
        bodies = _number_patterns(value)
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
            found.append(TextCut(COST["cut: by pattern"] + cost + crowded, (f"reg /{body}/",)))
        found += [
            TextCut(COST["cut: by neighbours"] + cost + c, _group(f"{o}({body})"))
            for c, o in openings
        ]
        found += [
            TextCut(COST["cut: by neighbours"] + cost + c, _group(f"({body}){o}"))
            for c, o in closings
        ]
    if not number and " " in text and " " not in value:
        found.append(TextCut(COST["cut: by word count"], (f"regS / / {len(before.split())}",)))
    return sorted(set(found))


def splits(text: str, start: int) -> Iterator[TextCut]:
    """Ways to get several values out of one text that lists them; one of them is at `start`."""
    label = "".join(text[:start].partition(":")[:2]).strip()
    lead = (f"ex /{_literal(label)}\\s*/ -b",) if label.endswith(":") else ()
    for separator in _SEPARATORS:
        if separator in text:
            pattern = rf"\s*{_literal(separator.strip())}\s*" if separator.strip() else r"\s+"
            yield TextCut(COST["cut: split"], (*lead, f"exp * /{pattern}/"))
