"""The one finder of next pages, and the next_page step. Learning, repair and `auto` use it too."""

import re
from typing import Any, NamedTuple

from fyke.content import dom
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke.steps.pagination import json_replies, pagers
from fyke.steps.pagination.controls import href_of
from fyke.steps.syntax import Arguments, Step
from fyke.steps.values import MARKUP, node_of

_HEADER_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^,<"])*)')
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')


class NextPage(NamedTuple):
    """A page's next page, and what names it."""

    # Absolute, unless the page has no address of its own.
    url: str
    # The link, on a page of markup.
    element: dom.Element | None = None
    # The keys that lead to the URL, in a JSON reply that spells it out.
    path: tuple[str | int, ...] = ()


def find_next_page(page: ParsedPage, within: dom.Node | None = None) -> NextPage | None:
    """The next page by the Link header, the JSON reply or the pager; or by the pager `within`.

    Raises StepFailure if a reply says that there is more, and not how to ask for it.
    """
    if within is None and (href := _in_link_header(page)):
        return NextPage(_absolute(href, page))
    if within is None and page.kind == "json":
        try:
            found = json_replies.next_of(page.json, page.url, _headers(page))
        except ValueError:
            return None
        return NextPage(_absolute(found.href, page), path=found.path) if found else None
    link = pagers.PagerReader(page, page.tree if within is None else within).next_link()
    return None if link is None else NextPage(_absolute(href_of(link), page), link)


def next_page_near(page: ParsedPage, clicked: dom.Element) -> NextPage | None:
    """The next page by the pager that a person has clicked, on whichever of its parts."""
    link = clicked.closest("a[href]")
    around = [clicked, *clicked.ancestors][:5]
    found = next(filter(None, (find_next_page(page, each) for each in around)), None)
    if (
        link is not None
        and href_of(link)
        and not (found and pagers.share_pager(link, found.element))
    ):
        # The person knows better than the finder, whose words and signs are not all there are.
        return NextPage(_absolute(href_of(link), page), link)
    return found


def _absolute(href: str, page: ParsedPage) -> str:
    return (absolute_url(href, page) or href).partition("#")[0]


def _headers(page: ParsedPage) -> dict[str, str]:
    return {each.name.lower(): each.value.decode(errors="replace") for each in page.message.headers}


def _in_link_header(page: ParsedPage) -> str | None:
    values = (each.value for each in page.message.headers if each.name.lower() == "link")
    for href, parameters in _HEADER_LINK.findall(b",".join(values).decode(errors="replace")):
        for name, quoted, bare in _PARAMETER.findall(parameters):
            if name.lower() == "rel" and "next" in (quoted or bare).lower().split():
                return str(href).strip()
    return None


def next_page(_: Arguments) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        for value in page.in_time(values):
            is_part = value is not page and isinstance(value, MARKUP)
            if found := find_next_page(page, node_of(value)[0] if is_part else None):
                return [found.url]
        page.note = "no Link header, pager or JSON key names a next page"
        return []

    def run_for_controls(values: list[Any], page: ParsedPage) -> list[Any]:
        if (found := run(values, page)) or page.kind != "html":
            return found
        tops = (node_of(value)[0] for value in values if isinstance(value, MARKUP))
        controls = (pagers.PagerReader(page, top).scripted_control() for top in tops)
        return [control for control in controls if control is not None][:1]

    return Step(run, run_for_controls=run_for_controls)
