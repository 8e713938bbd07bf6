"""Finds steps that give the values which `auto` found for one field."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from fyke import v1
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.learning.document import Scope
from fyke_extractor.scraping.candidates import ANY_IN_STOCK, FIRST_STATE, Steps, candidate_chains

_MAX_CHAINS = 3
# Of a list's items, this share must come out as `auto` read them.
_LEAST_SHARE = 0.9
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_WRITING_TIME = timedelta(minutes=2)


def write_field(
    field: v1.Field, values: list[AutoValue | None], scopes: list[Scope]
) -> v1.Field | None:
    """The field, with chains that give each scope's value; None if none do.

    A list's items may be built in several ways, as when some are on sale, and so need several.
    """
    wanted = [each and each.value for each in values]
    chosen: list[_Attempt] = []
    for _ in range(_MAX_CHAINS):
        given = _first_values(chosen, len(wanted))
        missed = [at for at, e in enumerate(wanted) if e is not None and not likeness(given[at], e)]
        if not missed or (example := values[missed[0]]) is None:
            break
        best = chosen
        for attempt in _attempts(field, example, scopes[missed[0]], scopes):
            orders = (best, [*chosen, attempt], [attempt, *chosen])
            best = max(orders, key=lambda order: _merit(order, wanted))
            if _merit(best, wanted) == len(wanted):
                break
        if best is chosen:
            break
        chosen = best
    if not chosen or _merit(chosen, wanted) < _LEAST_SHARE * len(wanted):
        return None
    chains = [each.steps for each in chosen]
    if field.name == "availability" and chains[0][-1] == ANY_IN_STOCK:
        chains.append((*chains[0][:-1], FIRST_STATE))
    elif field.name == "availability" and chains[0][-1] == FIRST_STATE:
        # A product is in stock while any of its sizes is, not just while the first is.
        both = [(*chains[0][:-1], ANY_IN_STOCK), *chains]
        chains = both if scopes[0].value(_field_with(field, both)) == wanted[0] else chains
    return _field_with(field, chains)


def left_out_notes(reasons: Sequence[tuple[list[str], str]]) -> list[str]:
    """A note for each reason that has fields' names with it."""
    return [
        f"the job leaves out {', '.join(names)}, which {why}" for names, why in reasons if names
    ]


class _Attempt(NamedTuple):
    """A chain, and what it gives in each scope."""

    steps: Steps
    values: list[Any]


def _attempts(
    field: v1.Field, example: AutoValue, own: Scope, scopes: list[Scope]
) -> Iterator[_Attempt]:
    for steps in candidate_chains(field, example, own):
        written = _field_with(field, [steps])
        if likeness(own.value(written), example.value):
            yield _Attempt(steps, [scope.value(written) for scope in scopes])


def _field_with(field: v1.Field, chains: list[Steps]) -> v1.Field:
    is_text = all(_is_text(field, steps) for steps in chains)
    kind = v1.FIELD_TYPE_UNSPECIFIED if is_text else field.type
    first_of = [v1.Chain(steps=steps) for steps in chains]
    return v1.Field(name=field.name, many=field.many, type=kind, first_of=first_of)


def _first_values(attempts: list[_Attempt], count: int) -> list[Any]:
    """What `first_of` gives with these chains."""
    columns = ([each.values[at] for each in attempts] for at in range(count))
    return [next((value for value in each if value is not None), None) for each in columns]


def _merit(attempts: list[_Attempt], wanted: list[Any]) -> float:
    """A wrong value costs more than a missing one."""
    pairs = zip(_first_values(attempts, len(wanted)), wanted, strict=True)
    return sum(likeness(got, right) or -(got is not None) / 2 for got, right in pairs)


def _is_text(field: v1.Field, steps: Steps) -> bool:
    """Whether the steps give text anyway, so that the job need not say so."""
    return field.type == v1.FIELD_TYPE_STRING and not steps[-1].startswith("jpath")


def likeness(got: Any, wanted: Any) -> float:
    """1 for the same value. A price that lacks only its currency is the next best."""
    if isinstance(got, dict) and isinstance(wanted, dict) and got != wanted:
        return _LEAST_SHARE * (got == wanted | {"currency": None})
    if got != wanted and all(isinstance(e, str) and _MOMENT.fullmatch(e) for e in (got, wanted)):
        # "3 days ago" moves on while the job is written.
        return abs(datetime.fromisoformat(got) - datetime.fromisoformat(wanted)) < _WRITING_TIME
    return got == wanted or (got == [] and wanted is None)
