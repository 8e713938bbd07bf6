"""Checks of the keys that apply to a whole job."""

import itertools
import re
from datetime import UTC, datetime

from fyke import v1
from fyke.languages.checks.findings import Findings, blamed_on, check_locale, check_zone
from fyke.languages.checks.requests import check_options
from fyke.languages.checks.rules import check_paths, check_shown
from fyke.languages.locations import Fault, FieldPath, shorten, suggest
from fyke.model import records
from fyke.templates import unfilled
from fyke.web import secrets, weburl

NO_NAME = "cannot be a name; use up to 100 letters, digits, dots, hyphens and underscores"
_META = ("_fetched_at", "_run")


def is_name(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]{0,99}", text)) and len(text.encode()) <= 200


def check_settings(job: v1.Job, findings: Findings) -> None:
    if not is_name(job.name):
        raise Fault(("name",), f"{shorten(job.name)} {NO_NAME}")
    _check_purpose(job, findings)
    _check_scope(job.scope, findings)
    named = {rule.name for rule in job.rules if rule.name}
    findings.patterns(["*" if each in named else each for each in job.prefer], ("prefer",))
    check_options(job.request, ("request",))
    findings.chains(job.retry.when, ("retry", "when"))
    findings.chains(job.gone.when, ("gone", "when"))
    check_locale(job.locale, ("locale",))
    if job.HasField("schedule"):
        _check_schedule(job.schedule)
    for index, name in enumerate(job.meta):
        if name not in _META:
            raise Fault(("meta", index), f"unknown meta {shorten(name)}{suggest(name, _META)}")
    if job.tolerate.failed_share > 1:
        raise Fault(("tolerate", "failed_share"), "a share is at most 1")
    for index, output in enumerate(job.outputs):
        _check_destination(output.to, ("outputs", index, "to"), findings)
        findings.no_placeholders(getattr(output, "as"), ("outputs", index, "as"))
    if job.rules:
        _check_references(job)


def _check_purpose(job: v1.Job, findings: Findings) -> None:
    if job.rules_from and (job.rules or job.listing):
        raise Fault(("rules_from",), "`rules_from` stands in place of `rules`; keep one")
    if job.rules_from and not is_name(job.rules_from):
        raise Fault(("rules_from",), f"{shorten(job.rules_from)} {NO_NAME}")
    if not (job.rules or job.rules_from or job.listing or job.archive):
        if not job.starts:
            raise Fault((), "a job needs `rules`, and to crawl, a `start`")
        findings.doubt(("starts",), "the job has no `rules`, so it gives no records")


def _check_scope(scope: v1.Scope, findings: Findings) -> None:
    findings.patterns(scope.allow, ("scope", "allow"))
    findings.patterns(scope.deny, ("scope", "deny"))
    for name in ("hosts", "drop_params"):
        for index, pattern in enumerate(getattr(scope, name)):
            path = ("scope", name, index)
            with blamed_on(path):
                weburl.compile_patterns([pattern])
            if weburl.is_regex(pattern):
                continue
            findings.no_placeholders(pattern, path)
            if name == "hosts" and re.search(r"[/\s]|^[^\[:]*:\d+$|^$", pattern):
                raise Fault(path, f"{shorten(pattern)} must be a host alone, as *.example.com")


def _check_destination(to: str, at: FieldPath, findings: Findings) -> None:
    from fyke.sinks.destination import parse_destination

    findings.no_placeholders(to, at, unfilled.IN_OUTPUTS)
    if not secrets.names_in(to):
        with blamed_on(at):
            parse_destination(to)


def _check_schedule(schedule: v1.Schedule) -> None:
    from cronsim import CronSim, CronSimError

    check_zone(schedule.tz, ("schedule", "tz"))
    try:
        if next(CronSim(schedule.cron, datetime.now(UTC)), None) is None:
            raise CronSimError("it never comes due")
    except (CronSimError, ValueError) as error:
        problem = f"{shorten(schedule.cron)} is no schedule ({str(error).lower()})"
        raise Fault(("schedule", "cron"), f"{problem}; write one like '0 6 * * *'") from None


def _check_references(job: v1.Job) -> None:
    """Keys that name a table or a field."""
    tables: dict[str, list[v1.Field]] = {}
    for rule in filter(records.gives_records, job.rules):
        tables.setdefault(records.table_of(job, rule), []).extend(records.fields_of(rule))

    # Any field may turn up in these.
    of_rows = {
        records.table_of(job, rule) for rule in job.rules if records.has_unknown_fields(rule)
    }

    def check_table(name: str, at: FieldPath) -> None:
        if name not in tables and not job.listing:
            raise Fault(at, f"no rule fills a table named {shorten(name)}{suggest(name, tables)}")

    for index, name in enumerate(job.tolerate.empty):
        check_table(name, ("tolerate", "empty", index))
    for index, name in enumerate(job.tolerate.drift):
        if name not in tables:
            table = next((each for each in tables if name.startswith(f"{each}.")), name)
            check_table(table, ("tolerate", "drift", index))
            path = [] if table in of_rows else [name.removeprefix(f"{table}.")]
            check_paths(path, ("tolerate", "drift"), tables.get(table, []))
    for index, output in enumerate(job.outputs):
        if output.table:
            check_table(output.table, ("outputs", index, "table"))
    # Of fields with one name the last counts, so one that any rule shows is shown.
    every_field = sorted(itertools.chain(*tables.values()), key=lambda field: not field.hidden)
    check_paths(() if of_rows else job.changes.watch, ("changes", "watch"), every_field)
    check_shown(job.changes.watch, ("changes", "watch"), every_field)
