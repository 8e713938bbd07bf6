"""The steps that work with regular expressions and wildcards."""

import fnmatch
import math
import re
from collections.abc import Callable
from typing import Any

import regex

from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step, StepFailure, unquote
from fyke.steps.values import MAX_TEXT_LENGTH, on_each_text, text_of, without_blanks

Pattern = regex.Pattern[str]
Match = regex.Match[str]

# CPU time for one regular expression on one value.
PATTERN_SECONDS = 1.0
# The engine writes out counted repeats, so (a{999}){999} fills memory before it sees any text.
MAX_REPEATS = 100_000

_COUNTS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(|\)|\{(\d+)", re.DOTALL)
_REFERENCE = re.compile(r"\$(?:(\d{1,9})|\{(\w{1,99})\}|([$&]))", re.ASCII)


def compile_pattern(source: str, arguments: Arguments) -> Pattern:
    if _repeats(source) > MAX_REPEATS:
        raise arguments.error(f"the regular expression repeats more than {MAX_REPEATS:,} times")
    try:
        return regex.compile(source)
    except regex.error as error:
        reason, position = getattr(error, "msg", error), getattr(error, "pos", None)
        raise arguments.error(f"bad regular expression: {reason}", position or 0) from None
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError) as error:
        raise arguments.error(f"bad regular expression: {error}") from None


def _repeats(source: str) -> float:
    """About how many items the pattern has once its counted repeats are written out."""
    sizes, last = [1.0], 1.0
    for found in _COUNTS.finditer(source):
        if found[0] == "(":
            sizes.append(1.0)
        elif found[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
            sizes[-1] += last
        elif found[1]:
            repeated = last if source[found.start() - 1] == ")" else 1.0
            sizes[-1] += repeated * max(1.0, float(found[1]))
    return math.fsum(sizes)


def _pattern(arguments: Arguments) -> Pattern:
    return compile_pattern(arguments.slashed(), arguments)


def _timed(work: Callable[[str], Any]) -> Callable[[str, ParsedPage], Any]:
    def attempt(text: str, page: ParsedPage) -> Any:
        if work not in page.timed_out:
            try:
                return work(text)
            except TimeoutError:
                page.timed_out.add(work)
        raise StepFailure(f"the regular expression ran for over {PATTERN_SECONDS:g} s")

    return attempt


def _text_step(change: Callable[[str], str | None]) -> Step:
    attempt = _timed(change)

    def peek(value: Any, page: ParsedPage) -> str | None:
        text = attempt(value, page) if type(value) is str else None
        return text if text and not text.isspace() and len(text) <= MAX_TEXT_LENGTH else None

    return Step(on_each_text(attempt), peek=peek)


def _group(word: str, pattern: Pattern, arguments: Arguments) -> int:
    number = int(word) if re.fullmatch("[0-9]{1,9}", word) else pattern.groupindex.get(word)
    if number is None or number > pattern.groups:
        raise arguments.error(f"the regular expression has no group {word}")
    return number


def _groups_step(pattern: Pattern, groups: list[int], inverse: bool) -> Step:
    def keep(text: str) -> str | None:
        if not (found := pattern.search(text, timeout=PATTERN_SECONDS)):
            return None
        return (
            found[groups[0]] if len(groups) == 1 else " ".join(filter(None, found.group(*groups)))
        )

    def remove(text: str) -> str:
        found = pattern.search(text, timeout=PATTERN_SECONDS)
        kept, position = [], 0
        for start, end in sorted(found.span(group) for group in groups) if found else ():
            kept.append(text[position : max(start, position)])
            position = max(end, position)
        return "".join(kept) + text[position:]

    return _text_step(remove if inverse else keep)


def first_match(arguments: Arguments) -> Step:
    pattern, groups = _pattern(arguments), []
    while arguments.ahead:
        groups.append(_group(arguments.word("a group"), pattern, arguments))
    return _groups_step(pattern, groups or [0], arguments.inverse)


def first_group(arguments: Arguments) -> Step:
    pattern = _pattern(arguments)
    return _groups_step(pattern, [min(pattern.groups, 1)], arguments.inverse)


def _pieces(pattern: Pattern, text: str) -> list[str]:
    # The split also gives what the pattern's groups hold.
    return without_blanks(pattern.split(text, timeout=PATTERN_SECONDS)[:: pattern.groups + 1])


def split(arguments: Arguments) -> Step:
    pattern, numbers = _pattern(arguments), []
    while arguments.ahead:
        numbers.append(arguments.number("the numbers of the pieces to keep"))

    def keep(text: str) -> str:
        pieces = _pieces(pattern, text)
        count = len(pieces)
        places = [each % count for each in numbers or range(count) if -count <= each < count]
        if arguments.inverse:
            places = sorted(set(range(count)).difference(places))
        return " ".join([pieces[place] for place in places])

    return _text_step(keep)


def _template(target: str, pattern: Pattern, arguments: Arguments) -> Callable[[Match], str]:
    """Writes a match into the target: $1 and ${name} are groups, $& is all of it, $$ is $."""
    slip = re.search(r"\\([1-9])", target)
    if slip and int(slip[1]) <= pattern.groups and not _REFERENCE.search(target):
        raise arguments.error(f"a group is written ${slip[1]}, not {slip[0]}")
    parts: list[str | int] = []
    position = 0
    for found in _REFERENCE.finditer(target):
        group = found[1] or found[2] or "0"
        parts.append(target[position : found.start()])
        parts.append("$" if found[3] == "$" else _group(group, pattern, arguments))
        position = found.end()
    parts.append(target[position:])
    return lambda match: "".join([p if isinstance(p, str) else match[p] or "" for p in parts])


def replace(arguments: Arguments) -> Step:
    pattern, target = _pattern(arguments), arguments.rest()
    # RuiJi has no quoting, so quotes count only where they are needed to keep white space,
    # or hold nothing.
    if not unquote(target) or unquote(target) != unquote(target).strip():
        target = unquote(target)
    write = _template(target, pattern, arguments)
    return _text_step(lambda text: pattern.sub(write, text, timeout=PATTERN_SECONDS))


def expand(arguments: Arguments) -> Step:
    pattern = _pattern(arguments)
    write = _template(arguments.text("a target, as in $1/16"), pattern, arguments)

    def change(text: str) -> str | None:
        found = pattern.search(text, timeout=PATTERN_SECONDS)
        return write(found) if found else None

    return _text_step(change)


def exclude(arguments: Arguments) -> Step:
    if arguments.has_slashed():
        source = arguments.slashed()
    else:
        source = arguments.take(len(re.sub(r"(?:^|\s+)-[bea]$", "", arguments.ahead)))
    if not source:
        raise arguments.error("ex needs a regular expression")
    if source in ("$", "^", "|"):
        raise arguments.error(f"as a regular expression, {source} is no text; write \\{source}")
    pattern = compile_pattern(source, arguments)
    where = arguments.word("") or "-a"
    if where not in ("-a", "-b", "-e"):
        raise arguments.error(f"ex takes -b, -e or -a, not {where!r}")
    if where != "-a":
        # White space around the text does not hide its beginning or its end.
        anchored = rf"\A\s*?\K(?:{source})" if where == "-b" else rf"(?:{source})(?=\s*+\Z)"
        pattern = compile_pattern(anchored, arguments)

    def deleted(text: str) -> str:
        return "".join([found[0] for found in pattern.finditer(text, timeout=PATTERN_SECONDS)])

    if arguments.inverse:
        return _text_step(deleted)
    return _text_step(lambda text: pattern.sub("", text, timeout=PATTERN_SECONDS))


def between(arguments: Arguments) -> Step:
    begin, end = _pattern(arguments), _pattern(arguments)

    def change(text: str) -> str | None:
        stop = None
        if first := begin.search(text, timeout=PATTERN_SECONDS):
            for last in end.finditer(text, first.end(), timeout=PATTERN_SECONDS):
                stop = last.start()
        if not first or stop is None:
            return text if arguments.inverse else None
        return text[: first.end()] + text[stop:] if arguments.inverse else text[first.end() : stop]

    return _text_step(change)


def wildcard(arguments: Arguments) -> Step:
    separator = re.search(r"\s+(?=/.+/$)", arguments.ahead)
    written = arguments.take(separator.start()) if separator else arguments.rest("a wildcard")
    # fnmatch's translation never backtracks.
    matches = re.compile(fnmatch.translate(written.replace("[", "[[]")), re.IGNORECASE).match
    pattern = _pattern(arguments) if separator else None
    pieces = pattern and _timed(lambda text: _pieces(pattern, text))

    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        if pieces:
            values = [
                piece.strip()
                for value in page.in_time(values)
                for piece in pieces(text_of(value), page)
            ]
        return [
            each
            for each in page.in_time(values)
            if bool(matches(text_of(each).strip())) != arguments.inverse
        ]

    return Step(run)
