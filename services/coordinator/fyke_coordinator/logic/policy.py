"""A job with its defaults filled in and its patterns compiled."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import unquote_plus

import orjson

from fyke import __version__, v1
from fyke.model import records
from fyke.sinks.schema import tables_of
from fyke.web import request_options, weburl
from fyke.web.request_options import RenderMode
from fyke_coordinator.logic.expectations import Expectations
from fyke_coordinator.logic.identity import digest, digest_of

DEFAULT_PER_HOST = 4
DEFAULT_RATE = 5.0
DEFAULT_CONNECTIONS = 256
DEFAULT_ATTEMPTS = 3
REPLAY_CONCURRENCY = 128

# A task's rank orders its host's queue. One that has been charged to the page limits comes first.
RANK_PAID = -1
RANK_CHILD = 0
RANK_PREFERRED = 1
RANK_ORDINARY = 1 << 32
_PATH_PARAMETER = re.compile(r";([^;/?&=]+)=[^;/?&]*")
# Raise it when the same rules come to give other values, and the version number stays.
_EXTRACTION_REVISION = b"2"


class Policy:
    """Answers what a job allows and prefers, from its settings and their defaults."""

    def __init__(self, job: v1.Job, *, replay: bool = False) -> None:
        self.job = job
        self.replay = replay
        self._options = request_options.of_job(job)
        limits = job.limits
        self.states_rate = limits.HasField("rate")
        rate = limits.rate if self.states_rate else DEFAULT_RATE
        self.per_host = REPLAY_CONCURRENCY if replay else limits.per_host or DEFAULT_PER_HOST
        self.interval = 1 / rate if rate and not replay else 0.0
        self.connections = limits.connections or max(DEFAULT_CONNECTIONS, self.per_host)
        self.max_depth = limits.depth if limits.HasField("depth") else None
        self.attempts = 1 if replay else job.retry.attempts or DEFAULT_ATTEMPTS
        self.obeys_robots = not (job.ignore_robots or replay)
        self.logs_in = bool(job.login.steps) and not replay
        self.has_budget = bool(limits.pages or limits.pages_per_start)
        # Tasks leased ahead keep a fast host busy between commits, but are chosen too early for
        # `prefer` and the page limits to be exact.
        ahead = 1 if self.has_budget or job.prefer else 2 if self.interval else 6
        self.leased_ahead = ahead * min(self.per_host, self.connections)
        self.rules_digest = _rules_digest(job)
        self.fields = _fields(job)
        self.expectations = Expectations(job)
        self.is_login_page = weburl.compile_patterns(job.login.expired_urls)
        self._has_general_rules = not job.rules or any(r.match or not r.name for r in job.rules)
        self._preferred = weburl.compile_patterns(job.prefer) if job.prefer else None
        self._preferred_rules = {rule.name for rule in job.rules}.intersection(job.prefer)
        self._denied = weburl.compile_patterns(job.scope.deny) if job.scope.deny else None
        self._allowed = weburl.compile_patterns(job.scope.allow) if job.scope.allow else None
        self._dropped = [_in_any_case(pattern) for pattern in job.scope.drop_params]
        self._drops_params = bool(job.scope.drop_params)
        self._named_hosts = weburl.compile_patterns(map(_host_pattern, job.scope.hosts))
        self._revisits = [
            (rule, weburl.compile_patterns(rule.match or ["*"]))
            for rule in job.rules
            if rule.HasField("revisit")
        ]

    def rank(self, url: str, depth: int, spec: v1.TaskSpec) -> int:
        matches = self._preferred
        preferred = matches and (
            matches(url) or any(visit.rule in self._preferred_rules for visit in spec.visits)
        )
        return (RANK_PREFERRED if preferred else RANK_ORDINARY) + depth

    def renders(self, spec: v1.TaskSpec) -> bool:
        """Whether a browser may run this request's page, and so follow a hash route."""
        options = request_options.merged(self._options, spec.request.options)
        return not spec.kind and request_options.render_mode(options) is not RenderMode.NEVER

    def denies(self, url: str) -> bool:
        return bool(self._denied and self._denied(url))

    def allows(self, url: str) -> bool:
        return not self._allowed or self._allowed(url)

    def without_dropped_params(self, url: str) -> str:
        """The URL without the query and ;name=value parameters that `drop_params` names."""
        if not self._drops_params:
            return url
        if "#" in url:
            return weburl.with_route_only("#".join(map(self._without_in_part, url.split("#", 1))))
        if ";" in url:
            start = url.index("/", 8)
            url = url[:start] + _PATH_PARAMETER.sub(self._kept_parameter, url[start:])
        return self._without_in_part(url)

    def _without_in_part(self, url: str) -> str:
        """Drop them from the query of an address, or of a hash route."""
        if "?" not in url:
            return url
        path, _, query = url.partition("?")
        kept = [part for part in query.split("&") if not self._drops(part.partition("=")[0])]
        return f"{path}?{'&'.join(kept)}" if kept else path

    def _drops(self, name: str) -> bool:
        return any(matches(unquote_plus(name)) for matches in self._dropped)

    def _kept_parameter(self, found: re.Match[str]) -> str:
        return "" if self._drops(found[1]) else found[0]

    def names_host(self, host: str) -> bool:
        return self._named_hosts(host) or self._named_hosts(www_twin(host))

    def site_of(self, host: str) -> str:
        return (self.job.scope.per_start and weburl.registrable_domain(host)) or host

    def start_visits(self, seed: v1.Seed, start: v1.Start) -> list[v1.Visit]:
        names = [""] if self._has_general_rules or not start.rules else []
        visits = [v1.Visit(rule=name, carried=seed.carried) for name in (*names, *start.rules)]
        if start.HasField("next"):
            paging = v1.Visit(paged_start=seed.start + 1, carried=seed.carried, values=seed.values)
            visits.append(paging)
        return visits

    def has_rule(self, name: str) -> bool:
        """Whether a visit's rule exists; the empty name stands for all that match."""
        return not name or name in records.visit_names(self.job)

    def revisit_seconds(self, url: str, visits: Iterable[v1.Visit]) -> float:
        """How old a result for this page may be and still spare the request."""
        asked = {visit.rule for visit in visits}
        periods = (
            rule.revisit.seconds + rule.revisit.nanos / 1e9
            for rule, matches in self._revisits
            if (rule.name and rule.name in asked)
            or ("" in asked and (rule.match or not rule.name) and matches(url))
        )
        return min(periods, default=0)

    @functools.cached_property
    def sources(self) -> list[bytes]:
        """`source_of` each start."""
        return list(map(source_of, self.job.starts))

    def merged_fields(self, record: v1.Record) -> list[str]:
        """The fields that other pages give straight to the record, and those made from others."""
        rules = self.job.rules[record.rule : record.rule + 1]
        return [name for rule in rules for name in (*rule.next.merge, *_flattened(rule.fields))]

    @property
    def tables(self) -> list[str]:
        """The tables that the job is meant to fill."""
        return [] if self.job.listing else list(tables_of(self.job))


def www_twin(host: str) -> str:
    """The same site's other name: www.shop.example for shop.example, and the other way round."""
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"


def _in_any_case(pattern: str) -> Callable[[str], bool]:
    if weburl.is_regex(pattern):
        return weburl.compile_patterns([f"/(?i){pattern[1:]}"])
    matches = weburl.compile_patterns([pattern.lower()])
    return lambda name: matches(name.lower())


def is_written_out(start: v1.Start) -> bool:
    return not (start.vars or start.csv or start.list)


def source_of(start: v1.Start) -> bytes:
    """A name for a template as it is written. Any other start is known by its request."""
    if not start.vars or start.csv or start.list:
        return b""
    return digest_of(v1.Start(request=v1.RequestTemplate(url=start.request.url), vars=start.vars))


def limits_digest(job: v1.Job) -> bytes:
    """A digest of the scope and the limits on a crawl's extent."""
    return coverage_digest(v1.Job(scope=job.scope, limits=job.limits))


def coverage_digest(job: v1.Job) -> bytes:
    """A digest of the starts, scope and limits. Runs that share it should be of a size."""
    limits = v1.Limits(
        depth=job.limits.depth if job.limits.HasField("depth") else None,
        pages=job.limits.pages,
        pages_per_start=job.limits.pages_per_start,
    )
    return digest_of(v1.Job(starts=job.starts, files=job.files, scope=job.scope, limits=limits))


def _rules_digest(job: v1.Job) -> bytes:
    """A digest of all that decides an unchanged page's result."""
    options = job.request
    part = v1.Job(
        rules=job.rules,
        name=job.name,
        params=job.params,
        locale=job.locale,
        retry=v1.Retry(when=job.retry.when),
        gone=job.gone if job.gone.when else None,
        archive=job.archive,
        starts=[start for start in job.starts if start.HasField("next")],
        request=v1.RequestOptions(
            headers=options.headers,
            charset=options.charset,
            render=options.render,
            render_auto=options.render_auto,
            actions=options.actions,
            capture=options.capture,
        ),
    )
    return digest(digest_of(part), __version__.encode(), _EXTRACTION_REVISION)


def _fields(job: v1.Job) -> dict[str, dict[str, Any]]:
    """For each table, the dotted names of the fields whose fill is tracked, with their defaults."""

    def paths(fields: Iterable[v1.Field], prefix: str) -> Iterator[tuple[str, Any]]:
        for field in (field for field in fields if not field.hidden):
            if field.flatten:
                yield from paths(field.fields, prefix)
                continue
            yield prefix + field.name, orjson.loads(field.default_json or "null")
            if not (field.HasField("each") or field.many):
                yield from paths(field.fields, f"{prefix}{field.name}.")

    tables: dict[str, dict[str, Any]] = {}
    for rule in job.rules:
        tables.setdefault(records.table_of(job, rule), {}).update(
            paths(records.fields_of(rule), "")
        )
    return tables


def _flattened(fields: Iterable[v1.Field], *, remote: bool = False) -> Iterator[str]:
    for field in fields:
        if field.flatten and field.fields:
            yield from _flattened(field.fields, remote=remote or field.HasField("from"))
        elif remote or any(
            chain.steps[0].startswith("field") for chain in field.first_of if chain.steps
        ):
            yield field.name


def _host_pattern(pattern: str) -> str:
    if pattern.startswith("/"):
        return pattern
    url = weburl.normalize("http://" + re.sub(r"^https?://", "", pattern))
    return weburl.host_of(url).replace("%2A", "*") if url else pattern.lower()
