"""What `fyke scrape --explain` prints."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fyke import v1
from fyke.model.labels import counted

_MOST_RECORDS = 5
_VALUE_LENGTH = 100


def explain_pages(pages: Sequence[v1.ScrapedPage], file_name: str = "") -> Iterator[str]:
    """Lines on each page's kind and values. Of records that were read alike, one is shown."""
    shown: set[tuple[tuple[str, str], ...]] = set()
    for number, page in enumerate(pages):
        yield file_name or page.url
        about_page = {each.field: each.steps[0] for each in page.traces if each.field[0] == "("}
        if number == 0 and (kind := about_page.get("(kind)")):
            yield f"  kind: {kind.step}, because {kind.samples[0]}"
        if (found := about_page.get("(auto)")) and found.samples:
            yield f"  read: {found.samples[0]}"
        left = page.records
        fields = (each for each in page.traces if each.field not in about_page)
        for position, group in groupby(fields, key=lambda each: each.position):
            traces = list(group)
            origins = tuple((each.field, _origin(each)) for each in traces)
            if origins not in shown and len(shown) < _MOST_RECORDS:
                shown.add(origins)
                left -= 1
                yield from _record_lines(position, traces)
        if left > 0:
            yield f"  {counted(left, 'record')} not shown"


def _record_lines(position: int, traces: Sequence[v1.Trace]) -> Iterator[str]:
    yield f"  record {position + 1}"
    for trace in traces:
        value = trace.value_json
        if len(value) > _VALUE_LENGTH:
            value = value[: _VALUE_LENGTH - 1] + "…"
        yield f"    {trace.field} = {value or 'null'}"
        yield f"      {_origin(trace)}"


def _origin(trace: v1.Trace) -> str:
    """Where the value came from, or why there is none."""
    return "; ".join(step.error or step.step for step in trace.steps)
