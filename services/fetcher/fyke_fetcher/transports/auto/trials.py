"""Learns which pages with missing values a browser can complete. No I/O."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from fyke import v1

# A kind of page is fetched plainly after this many renderings that added nothing,
TRIALS = 3
# but one in this many is still rendered, in case that has changed.
RECHECK_EVERY = 50
_KINDS_REMEMBERED = 1000
# A value that a script is about to replace.
_PLACEHOLDER = re.compile(
    r'":"(?:(?:loading|please wait)[^"]{0,20}|\{\{[^"]*\}\}|\.\.\.|…)"'.encode(), re.I
)


def gaps_of(result: v1.PageResult) -> frozenset[tuple[str, str]]:
    """The rules and fields that lack a value."""
    failures = (failure for each in result.extractions for failure in each.failures)
    return frozenset((failure.rule, failure.field) for failure in failures)


def count_placeholders(result: v1.PageResult) -> int:
    records = (record for each in result.extractions for record in (*each.records, each.value))
    return sum(len(_PLACEHOLDER.findall(record.json)) for record in records)


def gain_of(result: v1.PageResult) -> tuple[int, int, int]:
    """How much the rules found: records, then fields that are not missing, then links."""
    found = result.extractions
    return (
        sum(len(each.records) + each.HasField("value") for each in found),
        -sum(failure.count for each in found for failure in each.failures)
        - count_placeholders(result),
        sum(len(each.links) + len(each.urls.split()) for each in found),
    )


@dataclass(slots=True)
class _KindHistory:
    in_vain: int = 0
    passed_over: int = 0
    # The URLs of the JSON that the last rendering loaded.
    data_urls: frozenset[str] | None = None


class HostTrials:
    """Learns whether a host's missing values need the browser, or are simply not there.

    Once a rendering has helped, the host needs the browser. Until then, each kind of page gets its
    own trials. A kind is the pages that have the same scripts and lack the same fields.
    """

    def __init__(self) -> None:
        self.needs_browser = False
        self.has_passed_over = False
        self._kinds: dict[int, _KindHistory] = {}

    def should_render(self, kind: Hashable) -> bool:
        history = self._kinds.get(hash(kind))
        if self.needs_browser or history is None or history.in_vain < TRIALS:
            return True
        history.passed_over += 1
        self.has_passed_over = True
        return history.passed_over % RECHECK_EVERY == 0

    def note(self, kind: Hashable, data_urls: frozenset[str], *, helped: bool) -> None:
        self.needs_browser |= helped
        if len(self._kinds) >= _KINDS_REMEMBERED:
            self._kinds.clear()
        history = self._kinds.setdefault(hash(kind), _KindHistory())
        # Where each page loads data of its own, one page says nothing about the next.
        has_own_data = history.data_urls is not None and not data_urls <= history.data_urls
        history.in_vain = 0 if has_own_data else history.in_vain + 1
        history.data_urls = data_urls
