"""Escapes the braces in a job's requests that only look like placeholders, as GraphQL's do."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress

from fyke import v1
from fyke.languages.checks.findings import is_among
from fyke.model.records import all_fields
from fyke.templates.request import change_json_strings
from fyke.templates.text import escape_lookalikes

IsKnown = Callable[[str], bool]


def escape_in_requests(job: v1.Job) -> None:
    """`{id name}` and `{first:10}` become text, unless the job has a value of that name."""
    for start in job.starts:
        escape_in_start(start, job.files)
    saved = {each.name for step in job.login.steps for each in step.save}
    for step in job.login.steps:
        _escape(step.request, _among(saved))
    fields = [field for rule in job.rules for field in all_fields(rule.fields)]
    follows = [follow for rule in job.rules for follow in rule.follow]
    follows += [getattr(field, "from") for field in fields if field.HasField("from")]
    names = {"value", *_names(fields), *(field.next.counter.name for field in fields)}
    names |= _names(pair for start in job.starts for pair in start.carry)
    names |= _names(each for follow in follows for each in (*follow.carry, *follow.values))
    for follow in follows:
        _escape(follow.request, _among(names))


def _names(named: Iterable[v1.Field | v1.Pair | v1.NamedChain | v1.Variable]) -> set[str]:
    return {each.name for each in named}


def _among(names: Collection[str]) -> IsKnown:
    return lambda name: is_among(name, names)


def escape_in_start(start: v1.Start, files: Mapping[str, bytes]) -> None:
    """The same for one start, whose values are its variables and its file's columns."""
    names = {*_names(start.vars), start.next.counter.name, *(["value"] if start.list else [])}

    def is_column(name: str) -> bool:
        from fyke.templates.input_files import has_column

        return start.csv in files and has_column(start.csv, files[start.csv], name)

    _escape(start.request, lambda name: name in names or is_column(name))


def _escape(request: v1.RequestTemplate, is_known: IsKnown) -> None:
    def escaped(text: str) -> str:
        return escape_lookalikes(text, is_known)

    # Assigning even an unchanged value would mark an absent request as present.
    if request.url:
        request.url = escaped(request.url)
    if request.body:
        request.body = escaped(request.body)
    if request.json:
        # The checks say what is wrong with it.
        with suppress(ValueError):
            request.json = change_json_strings(request.json, escaped)
    for pair in request.form:
        pair.value = escaped(pair.value)
    for name, value in list(request.options.headers.items()):
        request.options.headers[name] = escaped(value)
