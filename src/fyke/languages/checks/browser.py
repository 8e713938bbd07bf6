"""Checks of what a browser is asked to do."""

import re

from fyke import v1
from fyke.languages.checks.findings import blamed_on
from fyke.languages.locations import Fault, FieldPath, shorten
from fyke.web import browser_actions, weburl

_TEXT_TEST = re.compile(r":(?:contains|has-text)\(.*\)$", re.IGNORECASE)


def check_selector(selector: str, at: FieldPath) -> None:
    """A browser takes standard CSS, and Fyke adds a test of the text at its end."""
    from fyke.content import dom

    try:
        dom.check_selector(_TEXT_TEST.sub(":not(html)", selector.strip()))
    except ValueError:
        fix = "write it as a.next or button:contains(More)"
        raise Fault(at, f"{shorten(selector)} is no CSS selector; {fix}", selector) from None
    if selector.startswith("css "):
        raise Fault(at, "this takes a CSS selector and no step; leave out `css`", selector)


def check_browser_options(options: v1.RequestOptions, at: FieldPath) -> None:
    for index, action in enumerate(options.actions):
        path = (*at, "actions", index)
        if fault := browser_actions.fault_of(action):
            raise Fault((*path, fault[0]) if fault[0] else path, fault[1])
        for name in ("click", "fill", "select", "wait", "container"):
            if selector := getattr(action, name):
                if action.wait and re.fullmatch(r"[\d.]+\s*m?s?", selector):
                    problem = "`wait` takes a CSS selector; Fyke itself waits until a page is idle"
                    raise Fault((*path, name), problem)
                check_selector(selector, (*path, name))
    for index, pattern in enumerate(options.capture):
        with blamed_on((*at, "capture", index), pattern):
            weburl.compile_patterns([pattern])
        if not (weburl.is_regex(pattern) or pattern.startswith(("*", "http://", "https://"))):
            problem = f"a pattern must match the whole URL; write {shorten(f'*{pattern}*')}"
            raise Fault((*at, "capture", index), problem, pattern)
    for name in ("actions", "capture"):
        if getattr(options, name) and options.HasField("render") and not options.render:
            raise Fault((*at, name), f"`{name}` needs a browser; remove `render: false`")


def check_click_paging(paging: v1.Paging, at: FieldPath, job: v1.Job) -> None:
    if not paging.click:
        if paging.limit:
            raise Fault((*at, "limit"), "`limit` is for `click`; `limits.pages` bounds a crawl")
        return
    check_selector(paging.click, (*at, "click"))
    if paging.merge or "fields" in at:
        problem = "`click` gives each page's own records; for one value, use a `repeat` action"
        raise Fault((*at, "click"), problem)
    if job.request.HasField("render") and not job.request.render and at[0] != "starts":
        raise Fault((*at, "click"), "`click` needs a browser; remove `render: false`")
