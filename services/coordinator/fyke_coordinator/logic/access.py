"""What a job's own text entitles its requests to: secrets, credentials and private hosts."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from fyke import v1
from fyke.model.records import all_fields
from fyke.web import secrets, weburl
from fyke_coordinator.logic.policy import www_twin

_MAX_ORIGINS_OF_A_TEMPLATE = 65_536
_ORIGIN = re.compile(r"(?:[^/]*//)?[^/?#]*")
_PLACEHOLDER = re.compile(r"\{(\w+)(?::[^{}]*)?\}")


def secret_names(job: v1.Job) -> set[str]:
    """The secrets that requests use. Those of outputs never go to a fetcher."""
    requests = v1.Job(starts=job.starts, rules=job.rules, request=job.request, login=job.login)
    return secrets.names_in(requests.SerializeToString().decode("latin-1"))


def after_login(job: v1.Job, given: v1.Access, gained: v1.Access) -> v1.Access:
    """`given`, with a login's unstored cookies, and those of its values that the job uses."""
    used = secret_names(job).intersection(gained.secrets)
    access = v1.Access(secrets={name: gained.secrets[name] for name in used})
    if gained.HasField("login_jar"):
        access.login_jar.CopyFrom(gained.login_jar)
    access.MergeFrom(given)
    return access


def templates(job: v1.Job) -> Iterator[v1.RequestTemplate]:
    yield from (start.request for start in job.starts)
    yield from (step.request for step in job.login.steps)
    for rule in job.rules:
        yield from (follow.request for follow in rule.follow)
        yield from (getattr(field, "from").request for field in all_fields(rule.fields))


def all_options(job: v1.Job) -> list[v1.RequestOptions]:
    return [job.request, *(template.options for template in templates(job))]


def has_credentials(job: v1.Job) -> bool:
    given = (each.headers or each.username or each.custom_cookies for each in all_options(job))
    return any(given) or bool(secret_names(job))


def access_for(job: v1.Job, more_origins: Iterable[str] = ()) -> v1.Access:
    starts = {origin for start in job.starts for origin in _origins(start.request.url, start.vars)}
    starts.update(origin for step in job.login.steps for origin in _origins(step.request.url))
    written = starts | {origin for each in templates(job) for origin in _origins(each.url)}
    written.update(o for host in job.scope.hosts if "*" not in host for o in _origins(host))
    values = secrets.from_environment(secret_names(job))
    for proxy in (proxy for options in all_options(job) for proxy in options.proxies):
        written.update(_origins(secrets.fill(proxy, values).rpartition("@")[2].split("//")[-1]))
    starts.update(more_origins)
    # A start's move from http to https stays with the same owner.
    starts.update([origin.replace("http://", "https://", 1) for origin in starts])
    hosts = {weburl.host_of(origin + "/") for origin in written}
    # A site's www twin is in scope, and has the same owner. It still gets no credentials.
    twins = {www_twin(host) for host in hosts if not weburl.is_address(host)}
    return v1.Access(
        secrets=values,
        origins=sorted(starts),
        written_hosts=sorted(hosts | {twin for twin in twins if "." in twin}),
    )


def _origins(template: str, variables: Sequence[v1.Variable] = ()) -> Iterator[str]:
    """The origins that the template can have with the job's own values."""
    found = _ORIGIN.match(template)
    text = (found[0] if found else "").replace("{{", "").replace("}}", "")
    names = list(dict.fromkeys(_PLACEHOLDER.findall(text)))
    choices = {variable.name: _values(variable) for variable in variables}
    combinations = itertools.product(*(choices.get(name, ()) for name in names))
    for values in itertools.islice(combinations, _MAX_ORIGINS_OF_A_TEMPLATE):
        url = text
        for name, value in zip(names, values, strict=True):
            url = re.sub(rf"\{{{name}(?::[^{{}}]*)?\}}", str(value).replace("\\", "/"), url)
        if normalized := weburl.as_typed(url):
            yield weburl.origin_of(normalized)


def _values(variable: v1.Variable) -> Sequence[object]:
    if not variable.HasField("numbers"):
        return variable.list.values
    numbers = variable.numbers
    step = numbers.step or 1
    every = range(numbers.start, numbers.end + (1 if step > 0 else -1), step)
    return every[:_MAX_ORIGINS_OF_A_TEMPLATE]
