"""Checks of whatever makes a request: starts, links, paging and logins."""

import ipaddress
import re
from collections.abc import Collection
from datetime import datetime

from fyke import templates, v1
from fyke.languages.checks.browser import check_browser_options, check_click_paging
from fyke.languages.checks.credentials import check_signing
from fyke.languages.checks.findings import Findings, blamed_on, check_unique, is_among
from fyke.languages.locations import Fault, FieldPath, shorten, suggest
from fyke.model.page_steps import job_steps
from fyke.steps import compile_step
from fyke.templates import unfilled
from fyke.web import weburl

_HTTP_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PROXY = re.compile(r"(https?|socks5h?)://\S+|\{secret\.\w+\}", re.IGNORECASE)
_SETTABLE = re.compile(r"(json|query|form|header)\..+")


def check_options(options: v1.RequestOptions, at: FieldPath) -> None:
    for name, value in options.headers.items():
        if not _HTTP_TOKEN.fullmatch(name):
            raise Fault((*at, "headers", name), f"{shorten(name)} cannot be a header's name")
        if re.search(r"[\r\n\0]", value):
            raise Fault((*at, "headers", name), "a header's value must be one line")
    for index, proxy in enumerate(options.proxies):
        if not _PROXY.fullmatch(proxy):
            raise Fault(
                (*at, "proxies", index), "a proxy begins with http://, https:// or socks5://"
            )
    for index, address in enumerate(options.egress):
        try:
            ipaddress.ip_address(address)
        except ValueError:
            raise Fault(
                (*at, "egress", index), f"{shorten(address)} is no IP address", address
            ) from None
    if options.charset:
        from fyke.content.dom import is_charset

        if not is_charset(options.charset):
            problem = f"unknown charset {shorten(options.charset)}; write one like utf-8 or gbk"
            raise Fault((*at, "charset"), problem, options.charset)
    if options.HasField("sign"):
        check_signing(options.sign, (*at, "sign"))
    check_browser_options(options, at)
    if options.wait_for:
        with blamed_on((*at, "wait_for")):
            compile_step(f"css {options.wait_for}")


def _placeholders(request: v1.RequestTemplate, at: FieldPath) -> dict[str, Fault]:
    """Each placeholder, with the fault that it is if nothing fills it."""
    if request.method and not _HTTP_TOKEN.fullmatch(request.method):
        raise Fault(
            (*at, "method"),
            f"{shorten(request.method)} is no method; write GET or POST",
            request.method,
        )
    if re.match(r'"\s*(?:\{\s*\\"|\[\s*(?:\{|\\"))', request.json):
        raise Fault((*at, "json"), "this would be sent as one string; remove the quotes around it")
    check_options(request.options, (*at, "options"))
    with blamed_on(at, request.url):
        names = templates.RequestBuilder(request).names
    texts: dict[FieldPath, str] = {(key,): getattr(request, key) for key in ("url", "json", "body")}
    for index, pair in enumerate(request.form):
        texts["form", index, "value"] = pair.value
    if found := unfilled.first_unfilled(request.content_type):
        raise Fault(
            (*at, "content_type"), f"nothing gives {found[0]} a value", request.content_type
        )
    for index, action in enumerate(request.options.actions):
        for name in ("text", "value"):
            texts["options", "actions", index, name] = getattr(action, name)
    return {name: _unfilled(name, texts, at) for name in names}


def _unfilled(name: str, texts: dict[FieldPath, str], at: FieldPath) -> Fault:
    path = next((path for path, text in texts.items() if f"{{{name}" in text), ())
    fault = Fault((*at, *path), f"nothing gives {{{name}}} a value", texts.get(path, ""))
    if path != ("url",) or "{" in fault.text.partition(f"{{{name}")[0]:
        fault.afterword = f"; to send the braces, write {{{{{name}}}}}"
    return fault


def _require_filled(names: dict[str, Fault], known: Collection[str], job: v1.Job, fix: str) -> None:
    for name, fault in names.items():
        if not is_among(name, known):
            hint = suggest(name, [*known, *job.params])
            fault.message += hint if hint.endswith("?") else f"; {fix}"
            fault.message += fault.afterword
            raise fault


def check_start(start: v1.Start, at: FieldPath, findings: Findings) -> None:
    url = start.request.url
    if start.csv and not url:
        raise Fault(at, "a `csv` needs a `url` that names a column, as '{website}'")
    if not url:
        raise Fault(at, "a start needs a `url`, a `sitemap`, a `feed` or a `list`")
    names = _placeholders(start.request, (*at, "request"))
    for index, pair in enumerate(start.carry):
        with blamed_on((*at, "carry", index, "value")):
            for name in templates.placeholders(pair.value):
                names.setdefault(name, _unfilled(name, {("carry", index, "value"): pair.value}, at))
    findings.carried.update(check_unique(start.carry, (*at, "carry")))
    if start.kind == v1.START_KIND_FEED:
        findings.carried.update(("title", "date"))
    if start.kind and start.HasField("next"):
        problem = "a sitemap or a feed takes no paging; name its pages by a range with an `end`"
        raise Fault((*at, "next"), problem)
    if start.HasField("next"):
        check_paging(start.next, (*at, "next"), findings, placeholders=names)
        # Its paging may read the template's values with `var`.
        findings.carried.update(names)
    variables = [*_check_variables(start, at, names, findings), start.next.counter.name]
    if start.csv or start.list:
        _check_input(start, at, [name for name in names if name not in variables], findings.job)
    else:
        _require_filled(
            names, variables, findings.job, "add it under `params` or this start's `vars`"
        )
    _check_address(url, (*at, "request", "url"))
    _check_since(start, (*at, "since"))
    for index, name in enumerate(start.rules):
        findings.ask_for_rule(name, (*at, "rules", index))


def _check_address(url: str, at: FieldPath) -> None:
    if re.search(r"\shttps?://", url.strip(), re.IGNORECASE):
        raise Fault(at, "this holds several URLs; write each on a line that starts with '- '", url)
    if url.startswith("{"):
        return
    if not re.match(r"\s*https?://", url, re.IGNORECASE):
        raise Fault(at, f"{shorten(url)} must begin with http:// or https://", url)
    if "{" not in url and not weburl.normalize(url):
        raise Fault(at, f"{shorten(url)} is not a valid URL", url)


def _check_variables(
    start: v1.Start, at: FieldPath, placeholders: Collection[str], findings: Findings
) -> list[str]:
    for index, variable in enumerate(start.vars):
        from fyke.templates import ranges, series

        path = (*at, "vars", index)
        if variable.name not in placeholders:
            problem = f"this start has no {{{variable.name}}} to fill, or a param has that name too"
            raise Fault((*path, "name"), problem)
        if variable.HasField("times") and not variable.times.end:
            raise Fault(path, "a date range needs an `end`, such as today")
        if _are_days(variable.numbers.start, variable.numbers.end):
            findings.doubt(
                path, "these count as numbers; for days, add `period: 1d` and a `format`"
            )
        with blamed_on(path):
            axis = ranges.axis_of(variable, series.current_time())
            formats = templates.formats_of([variable])
            if axis.size:
                templates.render_text("{v}", {"v": axis.at(0)}, {"v": formats.get(axis.name, "")})
        if not axis.size:
            raise Fault(path, "this variable has no values")
    return check_unique(start.vars, (*at, "vars"))


def _are_days(first: int, last: int) -> bool:
    """Whether both numbers read as yyyymmdd, in different months."""
    return first // 100 != last // 100 and all(
        1970_00_00 < end < 2100_00_00 and 1 <= end // 100 % 100 <= 12 and 1 <= end % 100 <= 31
        for end in (first, last)
    )


def _check_input(start: v1.Start, at: FieldPath, columns: list[str], job: v1.Job) -> None:
    from fyke.templates import input_files

    name, path = start.csv or start.list, (*at, "csv" if start.csv else "list")
    if start.csv and start.list:
        raise Fault(path, "a start has a `csv` or a `list`, not both")
    if name not in job.files:
        raise Fault(path, f"job.files lacks {shorten(name)}")
    if not columns or (start.list and len(columns) > 1):
        wanted = "a column, as {website}" if start.csv else "its line once, as {value}"
        raise Fault(path, f"the start's `url` must name {wanted}")
    with blamed_on(path):
        if start.csv:
            input_files.read_csv(name, job.files[name], columns)
        else:
            input_files.read_list(name, job.files[name])


def _check_since(start: v1.Start, at: FieldPath) -> None:
    if start.since and not start.kind:
        raise Fault(at, "`since` is for a `sitemap` or a `feed`")
    if start.since not in ("", "last_run"):
        try:
            datetime.fromisoformat(start.since)
        except ValueError:
            raise Fault(
                at, f"expected last_run or a time like 2022-06-01, not {shorten(start.since)}"
            ) from None


def check_paging(
    paging: v1.Paging,
    at: FieldPath,
    findings: Findings,
    fields: Collection[str] = (),
    placeholders: Collection[str] | None = None,
) -> None:
    """Check a `next`. `placeholders` are those of the request that a counter repeats."""
    ways = paging.HasField("link") + bool(paging.set) + paging.HasField("counter")
    check_click_paging(paging, at, findings.job)
    if ways + bool(paging.click) != 1:
        raise Fault(
            at,
            "`next` needs one of `link`, `click`, `set` and `counter` (a range with no end is one)",
        )
    if paging.HasField("fallback") and not paging.HasField("link"):
        raise Fault((*at, "fallback"), "`fallback` needs a `link` beside it")
    if paging.merge and at[0] == "starts":
        raise Fault((*at, "merge"), "`merge` belongs in the `next` of the rule that has the fields")
    for name in ("link", "fallback", "while"):
        if paging.HasField(name):
            findings.chain(getattr(paging, name), (*at, name), fields)
    for index, name in enumerate(findings.named_chains(paging.set, (*at, "set"), fields)):
        if not _SETTABLE.fullmatch(name):
            problem = f"{shorten(name)} must begin with json., query., form. or header."
            raise Fault((*at, "set", index, "name"), problem)
    name = paging.counter.name
    if paging.HasField("counter") and not name:
        raise Fault((*at, "counter"), "a counter needs a `name`")
    if name and placeholders is not None and name not in placeholders:
        raise Fault((*at, "counter"), f"the request has no {{{name}}} to count in")


def check_follow(
    follow: v1.Follow, at: FieldPath, findings: Findings, fields: Collection[str], counter: str = ""
) -> Collection[str]:
    """Check a link to follow, and return its request's placeholders."""
    if follow.HasField("steps") or not follow.request.url:
        findings.chain(follow.steps, (*at, "steps"), fields)
    if follow.rule:
        findings.ask_for_rule(follow.rule, (*at, "rule"))
    findings.carried.update(findings.named_chains(follow.carry, (*at, "carry"), fields))
    own = {"value", counter, *findings.named_chains(follow.values, (*at, "values"), fields)}
    names = _placeholders(follow.request, (*at, "request"))
    for name, fault in names.items():
        if not is_among(name, own) and not is_among(name, fields):
            findings.want_carried(name.partition(".")[0], fault, [*sorted(own - {""}), *fields])
    return names


def check_login(login: v1.Login, at: FieldPath, findings: Findings) -> None:
    if not login.steps:
        raise Fault(at, "a login needs `steps`")
    saved: list[str] = []
    for index, step in enumerate(login.steps):
        path = (*at, "steps", index)
        if step.HasField("submit") and not index:
            raise Fault(
                path, "the first step has no page to submit a form from; begin with a `url`"
            )
        if step.HasField("submit"):
            findings.chain(step.submit, (*path, "submit"))
        elif not step.request.url:
            raise Fault(path, "a login step needs a `url` or a `submit`")
        elif not index:
            _check_address(step.request.url, (*path, "request", "url"))
        names = _placeholders(step.request, (*path, "request"))
        _require_filled(
            names, saved, findings.job, "add it under `params` or an earlier step's `save`"
        )
        saved += findings.named_chains(step.save, (*path, "save"))
    if login.HasField("ok"):
        findings.chain(login.ok, (*at, "ok"))
    findings.patterns(login.expired_urls, (*at, "expired_urls"))
    findings.chains(login.expired_when, (*at, "expired_when"))
    is_api = job_steps(findings.job) == {"jpath"}
    if not (is_api or findings.job.scope.deny):
        findings.doubt(
            at,
            "the crawl may follow a link that logs out or changes something;"
            ' list such links, as scope: {deny: ["*/logout*"]}',
        )
