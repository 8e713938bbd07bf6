"""Learns which pages with missing values a browser can complete. No I/O."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from fyke import v1

# A kind of page is fetched plainly after this many renderings that added nothing,
TRIALS = 3
# but one in this many is still rendered, in case that has changed.
RECHECK_EVERY = 50
_KINDS_REMEMBERED = 20_000
# A value that a script is about to replace.
_PLACEHOLDER = re.compile(
    r'"([^"]*)":"(?:(?:loading|please wait)[^"]{0,20}|\{\{[^"]*\}\}|\.\.\.|…)"'.encode(), re.I
)


def gaps_of(result: v1.PageResult) -> frozenset[tuple[str, str]]:
    """The rules and fields that lack a value."""
    failures = (failure for each in result.extractions for failure in each.failures)
    missing = [(failure.rule, failure.field) for failure in failures]
    return frozenset(missing + [("", name.decode()) for name in _placeholders(result)])


def _placeholders(result: v1.PageResult) -> list[bytes]:
    records = (record for each in result.extractions for record in (*each.records, each.value))
    return [name for record in records for name in _PLACEHOLDER.findall(record.json)]


def gain_of(result: v1.PageResult) -> tuple[int, int, int]:
    """How much the rules found: records, then fields that are not missing, then links."""
    found = result.extractions
    return (
        sum(len(each.records) + each.HasField("value") for each in found),
        -sum(failure.count for each in found for failure in each.failures)
        - len(_placeholders(result)),
        sum(len(each.links) + len(each.urls.split()) for each in found),
    )


@dataclass(slots=True)
class _History:
    helped: bool = False
    in_vain: int = 0
    passed_over: int = 0


class RenderTrials:
    """Many pages lack a value because they have none, as with an old price. This tells them apart.

    A kind of page is one host's pages that have the same scripts and lack the same fields.
    """

    def __init__(self) -> None:
        self._kinds: dict[Hashable, _History] = {}

    def should_render(self, kind: Hashable) -> bool:
        history = self._kinds.get(kind)
        if history is None or history.helped or history.in_vain < TRIALS:
            return True
        history.passed_over += 1
        return history.passed_over % RECHECK_EVERY == 0

    def note(self, kind: Hashable, *, helped: bool) -> None:
        if len(self._kinds) >= _KINDS_REMEMBERED:
            self._kinds.clear()
        history = self._kinds.setdefault(kind, _History())
        history.helped |= helped
        history.in_vain += not helped
