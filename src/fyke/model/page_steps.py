"""The steps with which rules begin to read a page. They show what kind of page a job expects."""

from collections.abc import Iterable, Iterator

from fyke import v1

_READ_NO_BODY = {"", "url", "header", "var", "field", "const"}


def first_steps(chains: Iterable[v1.Chain]) -> Iterator[str]:
    """The name of the step with which each chain begins, if that reads the body."""
    for chain in chains:
        names = (name for step in chain.steps for name in step.split()[:1])
        yield from {next((name for name in names if name != "root"), "")} - _READ_NO_BODY


def page_steps(rule: v1.Rule, *, with_children: bool = False) -> set[str]:
    """Their names. `with_children` adds those that read the pages of `from` fields."""
    chains = [rule.each, *rule.when, *(each.steps for each in rule.follow)]
    chains += [each.steps for each in rule.download]
    names = {*first_steps(chains), *(["auto"] if rule.auto else [])}
    for field in rule.fields:
        names.update(_steps_of(field, not rule.each.steps, with_children))
    return names


def job_steps(job: v1.Job) -> set[str]:
    """The names of the steps with which the job begins to read any page."""
    return {name for rule in job.rules for name in page_steps(rule, with_children=True)}


def child_steps(field: v1.Field) -> set[str]:
    """The names of the steps with which a `from` field begins to read its own page."""
    return set(_content_steps(field, True, False))


def leaf_fields(fields: Iterable[v1.Field]) -> Iterator[v1.Field]:
    """The fields that give an object its keys: a flattened one stands for those inside it."""
    for field in fields:
        yield from leaf_fields(field.fields) if field.flatten and field.fields else [field]


def ignores_page(field: v1.Field) -> bool:
    """Whether the field may get its value from the URL, a variable or a header."""
    return not _starts(field).isdisjoint(("url", "var", "header"))


def is_constant(field: v1.Field) -> bool:
    """Whether the field may end as a text that the job gives."""
    return "const" in _starts(field)


def _starts(field: v1.Field) -> set[str]:
    return {chain.steps[0].split()[0] for chain in field.first_of if chain.steps}


def _steps_of(field: v1.Field, on_page: bool, with_children: bool) -> Iterator[str]:
    if not field.HasField("from"):
        yield from _content_steps(field, on_page, with_children)
        return
    yield from first_steps([getattr(field, "from").steps] if on_page else [])
    if with_children:
        yield from _content_steps(field, True, True)


def _content_steps(field: v1.Field, on_page: bool, with_children: bool) -> Iterator[str]:
    chains = list(field.first_of) or [field.each]
    yield from first_steps(chains if on_page else [])
    for inner in field.fields:
        yield from _steps_of(inner, on_page and not chains[0].steps, with_children)
