"""Advice for the user about how a page could be read, or read faster."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import orjson

from fyke import v1
from fyke.content import shells
from fyke.model.records import texts_of
from fyke.web import weburl
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.streams.page_states import is_empty

_RECORDS_SAMPLED = 5
_SHORTEST_TELLING = 4


def shell_hint(page: Reply, result: v1.PageResult) -> str:
    """For a page that was not rendered: say so if the rules found nothing for want of scripts."""
    if is_empty(result) and page.is_html_page and shells.is_shell(page.body):
        return (
            f"a page of {weburl.host_of(page.url)} is only a script's shell, in which the rules"
            " found nothing; `request: {render: auto}` runs its scripts"
        )
    return ""


def json_hint(page: Reply, result: v1.PageResult) -> str:
    """For a rendered page: name the JSON request that holds most of its records' values."""
    records = [record for each in result.extractions for record in each.records]
    sample = (value for record in records[:_RECORDS_SAMPLED] for value in texts_of(record))
    values = {value for value in sample if len(value) >= _SHORTEST_TELLING}
    for reply in page.json_replies if values else ():
        try:
            # Written again, so that every character has one spelling.
            text = orjson.dumps(orjson.loads(reply.body))
        except ValueError:
            continue
        if 2 * sum(orjson.dumps(value)[1:-1] in text for value in values) >= len(values):
            return (
                f"these records came from the JSON request {request_pattern(reply.url, page.url)};"
                " asking for it directly, with `jpath` and no browser, is far faster"
            )
    return ""


def request_pattern(url: str, page_url: str) -> str:
    """The URL with * for what differs from page to page. Its query may also hold a token."""
    path, mark, query = url[url.index("/", 8) :].partition("?")
    slug = PurePosixPath(urlsplit(page_url).path).stem
    path = re.sub(rf"(?<=/){re.escape(slug)}(?=[/.]|$)", "*", path) if "-" in slug else path
    # The digits of /v2 are a version.
    path = re.sub(r"(?<!/v)(?<!\d)\d+", "*", path)
    return weburl.origin_of(url) + (path + mark + re.sub("=[^&]*", "=*", query))[:200]
