"""The ##request, ##setting and ##storage sections of a job file."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath
from urllib.parse import quote

from fyke import v1
from fyke.languages.locations import LoweredFile, shorten, suggest
from fyke.languages.ruiji.address import template_of
from fyke.languages.ruiji.lines import BRACKETED, SourceLine, sections_of
from fyke.languages.spelling import as_name

REQUEST = (
    "address method headers data contentType cookie useCookie charset ua ip timeout username"
    " password proxy"
).split()
# Those whose value may have several lines.
_LONG = ("address", "headers", "data", "ua", "ip", "proxy", "wildcard", "rule", "feature")

SettingLines = dict[str, list[SourceLine]]


def read_settings(
    lines: list[SourceLine], names: Iterable[str], lowered: LoweredFile
) -> SettingLines:
    """Each setting's lines, by its spelling in `names`. Empty settings are left out."""
    known = {name.lower(): name for name in names}
    settings: SettingLines = {}
    for section in sections_of(lines, BRACKETED):
        place, name = section.heading.place, known.get(section.name)
        if not section.name:
            raise place.error(f"expected a setting's name, as [{next(iter(known.values()))}]")
        if not name:
            hint = suggest(section.name, known.values())
            problem = f"unknown setting {shorten(section.heading.text)}"
            # RuiJi passes over what it does not know, but a misspelt name would change the crawl.
            if hint.endswith("?"):
                raise place.error(problem + hint)
            lowered.warnings.append(place.warning(f"{problem} is passed over{hint}"))
            continue
        if name in settings:
            raise place.error(f"[{name}] is given twice")
        if len(section.lines) > 1 and name not in _LONG:
            raise section.lines[1].place.error(f"[{name}] takes one line")
        settings[name] = section.lines
    return {name: lines for name, lines in settings.items() if lines}


def _number(line: SourceLine, wanted: str) -> int:
    if not re.fullmatch(r"\d{1,9}", line.text):
        raise line.place.error(f"expected {wanted}, not {shorten(line.text)}")
    return int(line.text)


def lower_request(settings: SettingLines, lowered: LoweredFile) -> None:
    for line in (line for lines in settings.values() for line in lines):
        lowered.places.setdefault(line.text, line.place)
    if (options := _options(settings, lowered)).ListFields():
        lowered.job.request.CopyFrom(options)
    template = _template(settings, lowered)
    for line in settings.get("address", ()):
        lowered.places["starts", len(lowered.job.starts)] = line.place
        start = lowered.job.starts.add(request=template)
        start.request.url = template_of(line, start)
        if template.method:
            data = settings.get("data", ())
            start.request.body = "\n".join(template_of(each, start) for each in data)


def _text(settings: SettingLines, name: str) -> str:
    return "\n".join(line.text for line in settings.get(name, ()))


def _template(settings: SettingLines, lowered: LoweredFile) -> v1.RequestTemplate:
    method, data = _text(settings, "method").upper(), _text(settings, "data")
    if method in ("", "GET"):
        if data:
            message = "[data] is not sent with a GET; set [method] to POST"
            lowered.warnings.append(settings["data"][0].place.warning(message))
        return v1.RequestTemplate()
    usual = "json" if data.startswith(("{", "[")) else "x-www-form-urlencoded"
    content_type = _text(settings, "contentType") or (data and f"application/{usual}")
    return v1.RequestTemplate(method=method, content_type=content_type)


def _options(settings: SettingLines, lowered: LoweredFile) -> v1.RequestOptions:
    def given(name: str) -> list[str]:
        return [line.text for line in settings.get(name, ()) if line.text.lower() != "auto"]

    options = v1.RequestOptions(
        user_agents=given("ua"),
        egress=given("ip"),
        charset="".join(given("charset")),
        username=_text(settings, "username"),
        password=_text(settings, "password"),
    )
    for index, line in enumerate(settings.get("proxy", ())):
        lowered.places["request", "proxies", index] = line.place
        options.proxies.append(_proxy(line))
    for line in settings.get("headers", ()):
        name, colon, value = (part.strip() for part in line.text.partition(":"))
        if not colon:
            raise line.place.error("a header is written as Name: value")
        lowered.places["request", "headers", name] = line.place
        options.headers[name] = value
    for line in settings.get("timeout", ()):
        if milliseconds := _number(line, "a number of milliseconds"):
            options.timeout.FromMilliseconds(milliseconds)
            lowered.places["request", "timeout"] = line.place
    use_cookie = _text(settings, "useCookie").lower()
    if use_cookie not in ("", "true", "false", "1", "0"):
        raise settings["useCookie"][0].place.error("expected true or false")
    if use_cookie in ("false", "0"):
        options.cookie_mode = v1.COOKIE_MODE_NONE
    elif "cookie" in settings:
        options.cookie_mode = v1.COOKIE_MODE_CUSTOM
        options.custom_cookies = _text(settings, "cookie")
    return options


def _proxy(line: SourceLine) -> str:
    words = line.text.split()
    if len(words) not in (2, 3, 4, 5) or not words[1].isdigit():
        raise line.place.error("a proxy is written as HOST PORT [SCHEME [USER [PASSWORD]]]")
    host, port, scheme = (*words, "http")[:3]
    user = ":".join(w if w.startswith("{secret.") else quote(w, safe="") for w in words[3:])
    return f"{scheme.lower()}://{user}{'@' * bool(user)}{host}:{port}"


def lower_setting(lines: list[SourceLine], lowered: LoweredFile) -> None:
    settings = read_settings(lines, ("id", "delay", "cron", "corn"), lowered)
    for line in settings.get("id", ()):
        # A rule's id names only itself, not the job that it joins.
        if lowered.job.starts:
            lowered.job.name, lowered.places["name",] = as_name(line.text), line.place
    for line in settings.get("delay", ()):
        if _number(line, "a number of minutes"):
            message = "[delay] has no effect: a feed's links are fetched in the run that finds them"
            lowered.warnings.append(line.place.warning(message))
    for line in [*settings.get("corn", ()), *settings.get("cron", ())]:
        lowered.job.schedule.cron, lowered.places["schedule",] = _cron(line), line.place


def _cron(line: SourceLine) -> str:
    """Translate a Quartz line, which counts weekdays from 1, has ? for *, and may add a year."""
    fields = line.text.replace("?", "*").split()
    if len(fields) not in (6, 7):
        raise line.place.error("expected six fields, seconds first, as 0 0/5 * * * ?")
    if fields[6:] not in ([], ["*"]):
        raise line.place.error("a schedule cannot be limited to a year")

    def weekday(found: re.Match[str]) -> str:
        if found[0] not in list("1234567"):
            raise line.place.error("a weekday is a number from 1 (Sunday) to 7")
        return str(int(found[0]) - 1)

    weekdays = "6" if fields[5].upper() == "L" else re.sub(r"(?<![/#\d])\d+", weekday, fields[5])
    return " ".join([*fields[:5], weekdays])


def lower_storage(lines: list[SourceLine], lowered: LoweredFile) -> None:
    for line in lines:
        kind, target = (*line.text.split(None, 1), "")[:2]
        problem = ""
        if kind.lower() not in ("file", "api"):
            problem = f"the storage {shorten(kind)} is passed over; name a database with -o"
        elif re.match(r"[A-Za-z]:(?:\\|/(?!/)|$)", target):
            problem = f"{shorten(target)} is on a Windows drive, so it is passed over"
        if problem:
            lowered.warnings.append(line.place.warning(problem))
            continue
        if not target:
            raise line.place.error("a path or URL must follow")
        if kind.lower() == "file" and not PureWindowsPath(target).suffix:
            target = target.rstrip("/\\") + "/{table}.jsonl"
        lowered.places["outputs", len(lowered.job.outputs)] = line.place
        lowered.job.outputs.add(to=target)
