"""Which fields and variables a part of a rule reads, and what follows from that."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fyke import v1
from fyke.model.page_steps import ignores_page, is_constant, leaf_fields
from fyke.steps.chain import Chain


class Dependencies(NamedTuple):
    """The fields and variables that a part of a rule reads. A placeholder is listed in both."""

    fields: set[str]
    variables: set[str]


def _united(parts: Iterable[Dependencies]) -> Dependencies:
    whole = Dependencies(set(), set())
    for part in parts:
        whole.fields.update(part.fields)
        whole.variables.update(part.variables)
    return whole


def _of_chains(chains: Iterable[v1.Chain]) -> Dependencies:
    steps = [step for chain in chains for step in Chain(chain.steps).steps]
    fields = {name for step in steps for name in (step.field, step.field.partition(".")[0])}
    return Dependencies(fields - {""}, {step.variable for step in steps} - {""})


def of_follow(follow: v1.Follow) -> Dependencies:
    reads = _of_chains([follow.steps, *(each.chain for each in (*follow.carry, *follow.values))])
    if not follow.request.ByteSize():
        return reads
    from fyke.templates import RequestBuilder

    own = {each.name for each in follow.values} | ({"value"} if follow.steps.steps else set())
    names = set(RequestBuilder(follow.request).names) - own
    return _united([reads, Dependencies(names | {name.partition(".")[0] for name in names}, names)])


def of_content(field: v1.Field) -> Dependencies:
    """What the field reads on the page that holds it."""
    paging = [field.next.link, getattr(field.next, "while"), *(s.chain for s in field.next.set)]
    parts = [_of_chains([*field.first_of, field.each, *paging])]
    earlier: set[str] = set()
    for inner in field.fields:
        reads = _of_field(inner)
        outside = {name for name in reads.fields if name.partition(".")[0] not in earlier}
        parts.append(Dependencies(outside, reads.variables))
        earlier.update(names_of([inner]))
    return _united(parts)


def _of_field(field: v1.Field) -> Dependencies:
    return _united([of_follow(getattr(field, "from")), of_content(field)])


def names_of(fields: Iterable[v1.Field]) -> Iterator[str]:
    """The keys that these fields put into their object."""
    return (field.name for field in leaf_fields(fields))


def hidden_names(fields: Iterable[v1.Field]) -> Iterator[str]:
    return (field.name for field in leaf_fields(fields) if field.hidden)


def reads_page(field: v1.Field) -> bool:
    """Whether a value in the field shows that the page's content has one."""
    return not (ignores_page(field) or is_constant(field) or _needs_no_page(field))


def _as_helper(field: v1.Field) -> v1.Field:
    """A copy that only serves other fields."""
    helper = v1.Field()
    helper.CopyFrom(field)
    for leaf in leaf_fields([helper]):
        leaf.hidden, leaf.required = True, False
    return helper


def _needs_no_page(field: v1.Field) -> bool:
    """Whether the field, or its `from`, starts from other values alone."""
    source = getattr(field, "from")
    chains = list(field.first_of)
    if field.HasField("from"):
        chains = [source.steps] if source.steps.steps else []
        chains += [each.chain for each in (*source.values, *source.carry)]
    elif not chains:
        return False
    kinds = [[line.split()[0] for line in chain.steps] for chain in chains]
    return all(
        k and k[0] in ("field", "var", "const") and not {"root", "url"} & set(k) for k in kinds
    )


def deferred(fields: Sequence[v1.Field]) -> list[v1.Field]:
    """The fields, with each one that is made from another page's field moved onto that page."""
    result: list[v1.Field] = []
    remote: dict[str, v1.Field] = {}
    for field in fields:
        names = list(names_of([field]))
        used = sorted(_of_field(field).fields & remote.keys()) if remote else []
        if used and _needs_no_page(field):
            field = _moved(field, remote[used[0]])
        if field.HasField("from"):
            remote.update(dict.fromkeys(names, field))
        result.append(field)
    return result


def _moved(field: v1.Field, needed: v1.Field) -> v1.Field:
    helper = _as_helper(needed)
    helper.ClearField("from")
    helper.ClearField("next")
    moved = v1.Field(name=field.name, flatten=True, hidden=field.hidden)
    moved.fields.extend(helper.fields if helper.flatten and not helper.first_of else [helper])
    moved.fields.append(field)
    getattr(moved, "from").CopyFrom(getattr(needed, "from"))
    return moved


def merged_field(rule: v1.Rule) -> v1.Field:
    """What a later page of a merged rule gives: the merged fields, and what they are made from."""
    wanted, fields = set(rule.next.merge), []
    for field in reversed(rule.fields):
        if wanted.intersection(names_of([field])):
            wanted |= _of_field(field).fields
            copy = _as_helper(field)
            for leaf in leaf_fields([copy]):
                leaf.hidden, leaf.default_json = leaf.name not in rule.next.merge, ""
            fields.append(copy)
    return v1.Field(name="(next)", flatten=True, fields=fields[::-1], next=rule.next)
