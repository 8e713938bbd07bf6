"""Advice for the user about how a page could be read, or read faster."""

import re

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
            origin = weburl.origin_of(reply.url)
            path, mark, query = reply.url[reply.url.index("/", 8) :].partition("?")
            # One sentence serves all the site's pages, and a query may hold a token.
            pattern = re.sub(r"(?<=[/-])\d+", "*", path) + mark + re.sub("=[^&]*", "=*", query)
            return (
                f"these records came from the JSON request {origin}{pattern[:200]};"
                " asking for it directly, with `jpath` and no browser, is far faster"
            )
    return ""
