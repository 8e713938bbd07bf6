"""A list that can be searched, sorted and paged, and the links that do those things."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from aiohttp import web

from fyke import v1
from fyke.errors import BadInputError
from fyke_console.pages import number_in, text_in

_MAX_PAGE = 10**12
_PAGES_AROUND = 2


@dataclass(frozen=True)
class ListQuery:
    """What a request asks of a list. Its links keep the rest of that, and stay on its run."""

    path: str
    query: list[tuple[str, str]]
    text: str
    sort: str
    descending: bool
    page: int
    size: int

    @classmethod
    def of(cls, request: web.Request, run: v1.Run, size: int) -> "ListQuery":
        given = request.query
        page, sort = number_in(given, "page") or 1, text_in(given, "sort")
        if page > _MAX_PAGE:
            raise BadInputError(f"there is no page {page:,}")
        query = [("run", str(run.ref.number))]
        query += [(name, value) for name, value in given.items() if name not in ("run", "page")]
        text = text_in(given, "q").strip()
        return cls(request.rel_url.raw_path, query, text, sort, "desc" in given, page, size)

    @property
    def arguments(self) -> dict[str, Any]:
        """The fields that SearchRecords and ListUrls share."""
        order = {"sort": self.sort, "descending": self.descending}
        return {"text": self.text, "offset": self.offset, "limit": self.size, **order}

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size

    def without(self, *names: str) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self.query if name not in names]

    def link(self, **changes: object) -> str:
        """The first page, unless one is named. An empty value removes, and a list repeats."""
        query = [*self.without(*changes), *(pair for pair in changes.items() if pair[1])]
        return f"{self.path}?{urlencode(query, doseq=True, errors='replace')}"

    def sorted_by(self, column: str) -> str:
        """Each press gives the next of ascending, descending and unsorted."""
        if column != self.sort:
            return self.link(sort=column, desc=0)
        return self.link(sort="", desc=0) if self.descending else self.link(desc=1)

    def page_numbers(self, total: int) -> list[int]:
        """The first and last pages, and those around this one."""
        last = max(-(-total // self.size), 1)
        near = range(max(self.page - _PAGES_AROUND, 1), min(self.page + _PAGES_AROUND, last) + 1)
        return sorted({1, *near, last})
