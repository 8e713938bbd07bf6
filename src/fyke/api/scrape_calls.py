"""`fyke.scrape`: a scrape as a Python program asks for it, and reads it."""

import os
import warnings
from pathlib import Path
from typing import TypedDict

import orjson

from fyke import v1
from fyke.api.pages import Response
from fyke.api.runs import LossWarning, Record
from fyke.api.saved_pages import file_content, saved_page
from fyke.content import textfile
from fyke.errors import BadInputError, FykeError
from fyke.runtime.peers import Peers

# A URL, a saved page's path, a page's bytes, or a fetched page.
ScrapeSource = str | os.PathLike[str] | bytes | Response | v1.Page


class ScrapeOptions(TypedDict, total=False):
    """The keywords of `fyke.scrape`. Each is the option of `fyke scrape` that has the same name."""

    kind: str | None
    pages: int
    save: str | os.PathLike[str] | None
    ignore_robots: bool
    charset: str


async def scrape_records(
    peers: Peers, source: ScrapeSource, options: ScrapeOptions
) -> list[Record]:
    """Raises FykeError if the first page cannot be had, and warns if a later one cannot."""
    from fyke.api.scraping import Scraper, name_for

    if unknown := options.keys() - ScrapeOptions.__optional_keys__:
        raise TypeError(f"scrape has no option {min(unknown)}")
    saved = Path(path) if (path := options.get("save")) else None
    request = v1.ScrapeRequest(
        kind=options.get("kind") or "",
        pages=options.get("pages", 1),
        write_job=saved is not None,
        name=name_for(saved),
        ignore_robots=options.get("ignore_robots", False),
        charset=options.get("charset", ""),
    )
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        request.url = source
    else:
        request.page.CopyFrom(_page(source))
        request.page.charset = request.charset or request.page.charset
    response = await Scraper(peers).scrape(request)
    if response.problem.reason and not response.records:
        raise FykeError(response.problem.detail)
    if response.problem.reason:
        warnings.warn(
            f"the list is cut short: {response.problem.detail}", LossWarning, stacklevel=2
        )
    if saved and response.yaml:
        textfile.write_bytes(saved, response.yaml.encode())
    return [orjson.loads(line) for line in response.records.splitlines()]


def _page(source: ScrapeSource) -> v1.Page:
    if isinstance(source, Response):
        if not source.ok:
            cause = source.problem.detail if source.problem else f"its status is {source.status}"
            raise BadInputError(f"there is no page: {cause}")
        return source.page
    if isinstance(source, bytes | v1.Page):
        return v1.Page(body=source) if isinstance(source, bytes) else source
    path = Path(source)
    try:
        return saved_page(str(path), file_content(path), path.absolute().as_uri(), "")
    except OSError as error:
        hint = "a URL starts with http:// or https://"
        raise BadInputError(f"cannot read {str(path)[:200]}: {error.strerror}; {hint}") from None
