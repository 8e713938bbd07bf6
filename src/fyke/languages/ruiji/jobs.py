"""Lowers a .ruiji, .feed or .rule file: a bare expression, or ## sections."""

import re

from fyke import v1
from fyke.languages.locations import Location, LoweredFile, suggest
from fyke.languages.ruiji import expression, loose_steps, settings
from fyke.languages.ruiji.lines import SourceLine, lines_of, sections_of
from fyke.languages.ruiji.rules import RuleWriter
from fyke.languages.spelling import chain, name_of_file

_HEADING = re.compile(r"##\s*(\w*)")
_SECTIONS = ("request", "extract", "rule", "setting", "storage")
_REQUEST = (*settings.REQUEST, "rule", "expression", "feature")
_FIRST_SETTING = re.compile(r"\[(?:address|expression)\]", re.IGNORECASE)
_EXPRESSION_START = re.compile(r"\[(?:blocks?|tile|meta)\]", re.IGNORECASE)
_HOST = re.compile(r"[\w*]+://([\w*-]+(?:\.[\w*-]+)+)(?:[:/]|$)")
# Marks the pages that a feed has handed over, so that rules leave the feed's own pages alone.
_HANDED_OVER = "feed"


def lower(file: str, text: str, ending: str, *, handing_over: bool) -> LoweredFile:
    """Translate one file. `handing_over` says that the job has both .feed and .rule files."""
    lowered = LoweredFile(file)
    sections = _sections(lines_of(file, text))
    request = settings.read_settings(sections.get("request", []), _REQUEST, lowered)
    settings.lower_request(request, lowered)
    settings.lower_setting(sections.get("setting", []), lowered)
    settings.lower_storage(sections.get("storage", []), lowered)
    if not sections.get("extract"):
        raise Location(file).error(
            "there is no expression; write one, under ##extract in a job file"
        )
    lines = [loose_steps.respelt(line, lowered.warnings) for line in sections["extract"]]
    root = expression.parse(lines, lowered.warnings)
    lowered.places["rules", 0] = root.place
    writer = RuleWriter(lowered)
    if handing_over and ending == ".feed":
        rule = _feed_rule(writer, root, lowered)
    else:
        rule = writer.records(root)
        rule.table = name_of_file(file) if handing_over or lowered.job.name else ""
        # Older files give a rule's wildcard as [rule] or [expression], beside the address.
        wildcards = [*request.get("rule", ()), *request.get("expression", ())]
        chosen = {"wildcard": wildcards, "feature": request.get("feature", [])}
        chosen |= settings.read_settings(sections.get("rule", []), ("wildcard", "feature"), lowered)
        if "rule" in sections or ending == ".rule" or any(chosen.values()):
            _choose_pages(rule, chosen, writer, lowered)
        if handing_over and ending == ".rule":
            rule.when.add(steps=[f"var {_HANDED_OVER}"])
    lowered.job.rules.append(rule)
    return lowered


def _sections(lines: list[SourceLine]) -> dict[str, list[SourceLine]]:
    sections: dict[str, list[SourceLine]] = {}
    for section in sections_of(lines, _HEADING):
        name = section.name or "extract" * (section.heading in section.lines[:1])
        if name not in _SECTIONS:
            raise section.heading.place.error(
                f"unknown section ##{name[:80]}{suggest(name, _SECTIONS)}"
            )
        if name in sections:
            raise section.heading.place.error(
                f"##{name} is given twice, or has lines above every ##"
            )
        sections[name] = section.lines
    if lines and list(sections) == ["extract"] and _FIRST_SETTING.fullmatch(lines[0].text):
        return _oldest_sections(lines)
    return sections


def _oldest_sections(lines: list[SourceLine]) -> dict[str, list[SourceLine]]:
    """The oldest files have no ##. Their settings end where the expression begins."""
    starts = (place for place, line in enumerate(lines) if _EXPRESSION_START.fullmatch(line.text))
    end = next(starts, len(lines))
    return {"request": lines[:end], "extract": lines[end:]}


def _feed_rule(
    writer: RuleWriter, root: expression.ExpressionPart, lowered: LoweredFile
) -> v1.Rule:
    rule = writer.links(root)
    rule.name = name_of_file(lowered.file)
    for follow in rule.follow:
        follow.carry.add(name=_HANDED_OVER, chain=chain(f"const {rule.name}"))
    for start in lowered.job.starts:
        start.rules.append(rule.name)
    return rule


def _choose_pages(
    rule: v1.Rule, chosen: settings.SettingLines, writer: RuleWriter, lowered: LoweredFile
) -> None:
    rule.group = "ruiji"
    for line in chosen.get("wildcard", ()):
        # Unlike ours, RuiJi's wildcards have ? and ignore case.
        escaped = re.sub(r"[\\.^$+()\[\]{}|]", r"\\\g<0>", line.text)
        rule.match.append(f"/(?i)^{re.sub(r'[*]+', '.*', escaped.replace('?', '.'))}$/")
        if host := _HOST.match(line.text):
            lowered.job.scope.hosts.append(host[1].lower())
    rule.when.extend(filter(None, (writer.chain([line]) for line in chosen.get("feature", ()))))
