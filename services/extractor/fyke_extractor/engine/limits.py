"""How much one page of a crawl may hold and give. A page past a limit fails as a whole."""

from fyke import v1
from fyke.steps.page import PageTooLarge, ParsedPage

# What a parser needs grows with these, and not with the page's size.
MAX_ELEMENTS = 700_000
MAX_JSON_MARKS = 4_000_000
# What a coordinator needs to commit a page grows with these.
MAX_RESULTS = 100_000
MAX_RESULT_BYTES = 32 << 20
# For what the rules hold on the way, such as the texts of hundreds of nested elements.
MAX_WORKING_BYTES = 200 << 20
_DEFAULT_BODY_BYTES = 64 << 20
_MOST_SCALE = 4


class PageLimits:
    """A job's limits for one page. They rise in step with a `max_body` above its default."""

    def __init__(self, job: v1.Job) -> None:
        self._scale = min(max(job.request.max_body_bytes / _DEFAULT_BODY_BYTES, 1), _MOST_SCALE)
        self._working_bytes = int(MAX_WORKING_BYTES * self._scale)

    def check_page(self, page: ParsedPage) -> None:
        """Refuse a page that would take too much memory to parse, and watch what its rules take."""
        page.memory_limit, body = self._working_bytes, page.body
        if page.kind == "json":
            if len(body) > MAX_JSON_MARKS:
                marks = sum(map(body.count, b",[{"))
                self._check(marks, MAX_JSON_MARKS, "has more than {} commas and opening brackets")
        elif len(body) > MAX_ELEMENTS * len("<a>") and (tags := body.count(b"<")) > MAX_ELEMENTS:
            self._check(tags - body.count(b"</"), MAX_ELEMENTS, "has more than {} elements")

    def check_result(self, result: v1.PageResult) -> None:
        # Each record or link takes at least a byte, so most pages need no counting.
        if (size := result.ByteSize()) > MAX_RESULTS:
            self._check(size, MAX_RESULT_BYTES, "gives more than {} bytes of records and links")
            count = sum(map(_count, result.extractions))
            self._check(count, MAX_RESULTS, "gives more than {} records and links")

    def _check(self, found: int, limit: int, excess: str) -> None:
        if found > (limit := int(limit * self._scale)):
            advice = "; a larger `max_body` raises this limit" * (self._scale < _MOST_SCALE)
            raise PageTooLarge(f"the page {excess.format(f'{limit:,}')}{advice}")


def _count(extraction: v1.Extraction) -> int:
    children = sum(len(record.holes) for record in (*extraction.records, extraction.value))
    urls = extraction.urls.count("\n") + bool(extraction.urls)
    return len(extraction.records) + len(extraction.links) + urls + children
