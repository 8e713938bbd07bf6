"""The requests that seeds, links, redirects and sitemap entries stand for."""

from collections.abc import Iterable, Iterator

import orjson

from fyke import v1
from fyke.content.media import names_a_file
from fyke.web import weburl
from fyke.web.request_options import method_of
from fyke_coordinator.logic import identity, traps
from fyke_coordinator.logic.policy import Policy, is_written_out
from fyke_coordinator.logic.seen_links import SeenLinks
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.tasks import Task


def _spec(request: v1.Request, visits: Iterable[v1.Visit], parent: Task | None) -> v1.TaskSpec:
    spec = v1.TaskSpec(visits=visits, session=request.options.session)
    if parent:
        inherited = parent.frozen.message
        spec.realm, spec.session = inherited.realm, spec.session or inherited.session
    spec.request.CopyFrom(request)
    spec.request.url = ""
    if not spec.request.options.ByteSize():
        spec.request.ClearField("options")
    if method_of(request) == "GET":
        spec.request.method = ""
    if not spec.request.ByteSize():
        spec.ClearField("request")
    return spec


def of_seeds(
    seeds: Iterable[tuple[v1.Seed, v1.Start]], policy: Policy
) -> Iterator[CandidateRequest]:
    """The request for each start URL. Its URL is empty if the seed's is not valid."""
    per_start, last = policy.job.scope.per_start, None
    for seed, start in seeds:
        url = weburl.normalize(seed.request.url, routes=True) or ""
        # Most seeds differ from the one before only in their URL, and share its spec.
        rest = v1.Seed()
        rest.CopyFrom(seed)
        rest.request.url = rest.place = ""
        if rest != last or per_start:
            last, spec = rest, _start_spec(seed, start, url, policy)
            variant = identity.variant(spec)
        yield CandidateRequest(policy.without_dropped_params(url), spec, variant, opens_site=True)


def _start_spec(seed: v1.Seed, start: v1.Start, url: str, policy: Policy) -> v1.TaskSpec:
    spec = _spec(seed.request, policy.start_visits(seed, start), None)
    spec.start, spec.written, spec.since = True, is_written_out(start), start.since
    if start.vars:
        spec.source = policy.sources[seed.start]
    if start.kind:
        spec.kind = v1.TASK_KIND_BODY
    if policy.job.scope.per_start:
        spec.realm = identity.digest(url.encode(), seed.carried, seed.request.body)
    return spec


def of_link(link: v1.Link, parent: Task, policy: Policy) -> CandidateRequest:
    spec = _spec(link.request, link.visits or [v1.Visit()], parent)
    if link.download_to:
        spec.kind, spec.download_to = v1.TASK_KIND_DOWNLOAD, link.download_to
    if link.paging and parent.frozen.message.recalled:
        # An old page of a list may well lead nowhere.
        spec.recalled = True
    elif link.paging:
        spec.paging = v1.PAGING_ROLE_COUNTED if link.counted else v1.PAGING_ROLE_NAMED
    url = policy.without_dropped_params(link.request.url)
    if "#" in url and not policy.renders(spec):
        # A route of this page is skipped. Another page is fetched, as its server gives it.
        address = weburl.split_route(url)[0]
        url = url if address == parent.url else address
    return CandidateRequest(
        url, spec, identity.variant(spec), parent.depth + (not link.paging), parent
    )


def of_extraction(
    extraction: v1.Extraction, visit: v1.Visit, task: Task, policy: Policy, seen: SeenLinks
) -> Iterator[CandidateRequest]:
    for link in extraction.links[:]:
        yield of_link(link, task, policy)
    packed, spec = extraction.urls, task.frozen
    if not packed:
        return
    realm, session, depth = spec.realm, spec.session, task.depth + 1
    variant = (
        identity.variant(v1.TaskSpec(realm=realm, session=session)) if realm or session else b""
    )
    if "#" in packed and not policy.renders(v1.TaskSpec()):
        # The routes will be skipped, but the pages that they are on can be fetched.
        urls = packed.split()
        packed = "\n".join([*urls, *(weburl.split_route(url)[0] for url in urls if "#" in url)])
    new = seen.nearer(variant, packed, depth)
    if not new:
        return
    plain = v1.TaskSpec(realm=realm, session=session)
    plain.visits.add(carried=visit.carried)
    own_shape, in_series = b"", plain
    if policy.job.listing or not (extraction.records or extraction.links):
        own_shape = traps.shape(task.url)
        # A page that leads somewhere new ends any series, which spares looking at all its links.
        if not any(traps.others(own_shape, new)):
            in_series = _in_series(plain, task, traps.mark(own_shape, packed.split()))
    for url in new:
        chosen = in_series if in_series is not plain and traps.shape(url) == own_shape else plain
        yield CandidateRequest(policy.without_dropped_params(url), chosen, variant, depth, task)


def _in_series(plain: v1.TaskSpec, task: Task, mark: int) -> v1.TaskSpec:
    length = task.spec.series + 1 if mark == task.spec.series_mark else 1
    spec = v1.TaskSpec(series=length, series_mark=mark)
    spec.MergeFrom(plain)
    return spec


def of_redirect(
    result: v1.StoredResult, visits: Iterable[v1.Visit], task: Task, policy: Policy
) -> CandidateRequest:
    """The request for a redirect's target: the same task at another URL."""
    outcome, spec = result.outcome, v1.TaskSpec()
    spec.CopyFrom(task.spec)
    for name in ("visits", "visited", "attempts", "detail", "withheld"):
        spec.ClearField(name)
    spec.visits.extend(visits)
    spec.egress = result.egress
    spec.expects_file |= spec.kind == v1.TASK_KIND_DOWNLOAD and names_a_file(task.url)
    spec.chain.append(identity.url_key(task.url) + identity.variant(task.spec))
    method = method_of(spec.request)
    keeps_method = outcome.status in (307, 308) or (
        outcome.status in (301, 302) and method != "POST"
    )
    if method != "GET" and not keeps_method:
        spec.request.method, spec.request.body, spec.request.content_type = "", b"", ""
    if outcome.redirect_has_secrets:
        spec.request.has_secrets = True
    variant = identity.variant(spec)
    url = policy.without_dropped_params(outcome.redirect)
    if identity.url_key(url) + variant in spec.chain:
        url = outcome.redirect
    if result.comes_back or identity.url_key(url) + variant in spec.chain:
        # Back to where it came from, as after a cookie check: that is no duplicate.
        variant += bytes([len(spec.chain)])
    return CandidateRequest(url, spec, variant, task.depth, task, paid=True, opens_site=spec.start)


def of_index(index: v1.ReadIndexResponse, task: Task, policy: Policy) -> Iterator[CandidateRequest]:
    """A sitemap's or feed's entries, with the options and visits that its start gave it."""
    request, unchanged = v1.Request(options=task.spec.request.options), set(index.unchanged)
    routes = policy.renders(v1.TaskSpec(request=request))
    for entries, are_sitemaps in ((index.sitemaps, True), (index.pages, False)):
        for entry in entries:
            if not (url := weburl.normalize(entry.url, routes=routes)):
                continue
            spec = _spec(request, task.spec.visits, task)
            if are_sitemaps:
                spec.kind, spec.since = v1.TASK_KIND_BODY, task.spec.since
            elif index.is_feed:
                spec.feed = True
                _carry_entry(spec, entry)
            url = policy.without_dropped_params(url)
            candidate = CandidateRequest(
                url, spec, identity.variant(spec), task.depth, task, opens_site=True
            )
            # What the last run missed is fetched, however old it is.
            if entry.url in unchanged and task.spec.since == "last_run":
                spec.unchanged = True
            elif entry.url in unchanged:
                candidate.refusal = v1.REASON_UNCHANGED
            yield candidate


def _carry_entry(spec: v1.TaskSpec, entry: v1.IndexEntry) -> None:
    date = entry.modified.ToJsonString() if entry.HasField("modified") else None
    for visit in spec.visits:
        carried = orjson.loads(visit.carried or b"{}")
        visit.carried = orjson.dumps({"title": entry.title or None, "date": date, **carried})
