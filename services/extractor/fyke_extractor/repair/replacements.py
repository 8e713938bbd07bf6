"""New chains for a field, or for a list's `each`, that no longer gives its old values."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from fyke import v1
from fyke.content.dom import Element, Node
from fyke_extractor.learning.document import Scope, evenly_spaced, parts_of
from fyke_extractor.learning.fields.chain_search import MAX_OCCURRENCES
from fyke_extractor.learning.fields.cuts import cuts_for
from fyke_extractor.learning.fields.locators import locators
from fyke_extractor.learning.fields.sales import past_old_prices
from fyke_extractor.learning.records.listings import each_selectors, find_listing
from fyke_extractor.learning.records.patterns import Listing
from fyke_extractor.learning.values import json_values
from fyke_extractor.learning.values.occurrences import ROUNDABOUT, Occurrence, TargetValue, find
from fyke_extractor.repair.pairing import MAX_PAIRED, PairedRecord, Values, leaves, pair
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds, kinds
from fyke_extractor.structure.selectors import selectors
from fyke_extractor.structure.weights import COST

Steps = tuple[str, ...]

MAX_CASES = 60
# How many old records new chains are drawn from, and how many chains from each.
MAX_DRAWN = 3
MAX_CHAINS = 120
# With this share of the old values, a list counts as whole.
ALL_FOUND = 0.97
# No chain is tried that costs this much more than the best, however many old values it may give.
_MARGIN = 8
_LOCATING = re.compile(r"(css|xpath|jpath|js|jsonld|root|pairs|table|next_page)\b")
_ENDING = re.compile(r"(:text|:html|:ohtml|::text|:\[[^\]]+\]|::attr\(.+\))$")
_REWRITTEN = (v1.FIELD_TYPE_DATETIME, v1.FIELD_TYPE_BOOL)


class _Candidate(NamedTuple):
    total: float
    cost: float
    steps: Steps
    # Of the old values, how many it gives.
    share: float


def is_empty(value: Any) -> bool:
    return value is None or value == []


def reads_page(steps: Sequence[str]) -> bool:
    return bool(steps and _LOCATING.match(steps[0]))


def later_steps(steps: Sequence[str]) -> Steps:
    """The steps after those that say where the value is."""
    return tuple(itertools.dropwhile(_LOCATING.match, steps))


def hint_of(name: str, steps: Sequence[str]) -> str:
    """Words that a new selector may well share with the old one."""
    return " ".join([name, *re.findall(r"[.#]([\w-]+)", " ".join(steps[:1]))])


def with_chain(field: v1.Field, index: int, steps: Sequence[str]) -> v1.Field:
    changed = v1.Field()
    changed.CopyFrom(field)
    changed.first_of[index].steps[:] = steps
    return changed


def agreement(field: v1.Field, cases: list[PairedRecord]) -> float:
    return fmean(case.scope.value(field) == case.old[field.name] for case in cases)


def _wanted(value: str | float, scope: Scope) -> TargetValue:
    if isinstance(value, str):
        return TargetValue.of(value, scope.document)
    return TargetValue(str(value), number=value)


def _by_trial(field: v1.Field, index: int, case: PairedRecord) -> list[Occurrence]:
    """Where the old later steps give the old value, which need not be written on the page."""
    document, old = case.scope.document, case.old[field.name]
    trial = with_chain(field, index, later_steps(field.first_of[index].steps))
    del trial.first_of[index + 1 :], trial.first_of[:index]
    trial.many = False
    wanted = old[0] if field.many and isinstance(old, list) else old
    texts = []
    for part in parts_of(case.scope):
        texts += [
            (each, "", document.text_in(each)) for each in part.iter_elements(include_self=True)
        ]
        texts += document.attributes(part)
    found = [
        Occurrence(
            element,
            attribute,
            text,
            0,
            len(text),
            COST["repair: per letter tried"] * len(text)
            + COST["value: other attribute"] * bool(attribute),
        )
        for element, attribute, text in texts
        if 0 < len(text) < 1000 and Scope(document, element, text).value(trial) == wanted
    ]
    return sorted(found, key=lambda each: each.cost)


def _chains(
    field: v1.Field, index: int, case: PairedRecord, limit: Callable[[], float]
) -> Iterator[tuple[float, Steps]]:
    """Chains that may give this case's old value. Keeping the later steps costs least."""
    scope, old = case.scope, field.first_of[index].steps
    later, hint = later_steps(old), hint_of(field.name, old)
    first = next(leaves(case.old[field.name]), None)
    wanted = None if first is None else _wanted(first, scope)
    for place in json_values.places(scope, wanted) if wanted else ():
        for cost, steps in json_values.chains(place, hint):
            own = place.reading.steps if place.reading else ()
            yield from (
                (cost, steps + later),
                (cost + COST["repair: json drops steps"], steps + own),
            )
    if scope.item is not None:
        return
    tops: list[Node] = [scope.document.root] if old[0] == "root" else parts_of(scope)
    seen = find(scope.document, wanted, tops) if wanted and not field.map else []
    seen = seen[:MAX_OCCURRENCES]
    # A chain that took out old prices should go on doing so.
    unstruck, is_blind = past_old_prices(seen, [scope], any(e.endswith(" -r") for e in old))
    blind = COST["page: blind to a sale"] * is_blind
    seen = [replace(each, cost=each.cost + blind) for each in seen] + unstruck
    tried = (
        _by_trial(field, index, case)
        if field.map or (later and not seen) or field.type in _REWRITTEN
        else []
    )
    ending = _ENDING.search(old[len(old) - len(later) - 1])
    markup = not ending or ending[0] in (":html", ":ohtml")
    if markup and isinstance(first, str) and not seen:
        text = scope.document.cut(("css *:text",), first)[:1] if "<" in first else []
        words = text[0] if text else " ".join(first.split()[1:6])
        seen = find(scope.document, TargetValue(words), tops) if words else []
        seen += [
            Occurrence(outer, "", "", 0, 0, 1)
            for each in seen[:2]
            for outer in tree.lineage(each.element)[1:4]
        ]
    for occurrences in (tried, seen):
        for locator in itertools.islice(locators(scope, occurrences, hint, limit), MAX_CHAINS):
            if markup:
                bare = f"css {locator.css}{ending[0] if ending else ''}"
                yield (
                    locator.cost - COST["repair: keeps markup"],
                    (*locator.steps[:-1], bare, *later),
                )
            spelled = any(f".{text}" in locator.css for text in field.map)
            yield locator.cost + COST["selector: spells the value"] * spelled, locator.steps + later
            if occurrences is seen:
                for cut in cuts_for(locator.occurrence, scope.document, field.name, field.many):
                    yield (
                        locator.cost + cut.cost + COST["repair: drops steps"] * bool(later),
                        locator.steps + cut.steps,
                    )


def _either(old: Sequence[str], new: Steps) -> Steps | None:
    """One chain for a site that now has both layouts."""
    if old[0].startswith("css ") and new[0].startswith("css ") and tuple(old[1:]) == new[1:]:
        return (f"{old[0]}, {new[0].removeprefix('css ')}", *new[1:])
    return None


def repair_field(field: v1.Field, index: int, cases: list[PairedRecord]) -> Steps | None:
    """The best replacement for one of a field's chains."""
    cases = evenly_spaced(cases, MAX_CASES)
    failing = [
        case
        for case in cases
        if not is_empty(case.old[field.name]) and case.scope.value(field) != case.old[field.name]
    ]
    still_works = len(failing) < sum(not is_empty(case.old[field.name]) for case in cases)
    best: _Candidate | None = None
    tried: set[Steps] = set()
    drawn = 0

    def limit() -> float:
        """The cost past which no chain can beat the best so far."""
        return min(best.total, best.cost + _MARGIN) if best else math.inf

    for case in evenly_spaced(failing, 4 * MAX_DRAWN):
        for cost, steps in _chains(field, index, case, limit):
            if cost >= limit() or steps in tried:
                continue
            if case.scope.value(with_chain(field, index, steps)) != case.old[field.name]:
                continue
            tried.add(steps)
            either = _either(field.first_of[index].steps, steps) if still_works else None
            for extra, each in [
                (0, steps),
                *([(COST["repair: both layouts"], either)] if either else []),
            ]:
                candidate = _judged(with_chain(field, index, each), each, cost + extra, cases)
                best = min(best or candidate, candidate)
        drawn += bool(best)
        if drawn == MAX_DRAWN or (best and best.share == 1):
            break
    return best.steps if best else None


def _judged(field: v1.Field, steps: Steps, cost: float, cases: list[PairedRecord]) -> _Candidate:
    share = agreement(field, cases)
    total = cost + COST["records: wrong"] * (1 - share) * min(len(cases), 20) / 5
    if not field.many:
        total += COST["repair: several matches"] * fmean(
            len(set(map(str, each.scope.run(steps)))) > 1 for each in cases[:5]
        )
    return _Candidate(total, cost, steps, share)


def _occurrences(scope: Scope, old: Values) -> list[tuple[str, list[Occurrence]]]:
    found = [
        (name, find(scope.document, _wanted(value, scope), parts_of(scope)))
        for name in old
        for value in itertools.islice(leaves({name: old[name]}), 1)
    ]
    # A value that has changed may still be on the page by chance, in a roundabout way.
    plain = [(name, seen) for name, seen in found if seen and seen[0].cost < ROUNDABOUT]
    return plain or [(name, seen) for name, seen in found if seen]


def paired(
    steps: Sequence[str], groups: list[tuple[Scope, list[Values]]]
) -> tuple[list[PairedRecord], float, int]:
    """The cases that `each` gives, the share of old values in them, and its record count."""
    found = [(scope.each(tuple(steps)), olds) for scope, olds in groups]
    results = [pair(records, olds) for records, olds in found]
    cases = [case for each, _ in results for case in each]
    return cases, fmean(share for _, share in results), sum(len(records) for records, _ in found)


def _with_known_units(listing: Listing, scope: Scope, olds: list[Values]) -> list[Listing]:
    """The list; and if it has other things besides all the old records, the list without them."""
    cases, _ = pair([Scope(scope.document, unit) for unit in listing.units], olds)
    known = {case.scope.node for case in cases}
    units = [unit for unit in listing.units if unit in known]
    if len(olds) == len(units) < len(listing.units) and listing.levels[-1] in known:
        # One with the class of the old records is a new record.
        names = good_kinds(listing.levels[-1])
        units = [unit for unit in listing.units if unit in known or names & kinds(unit)]
        return [listing, replace(listing, units=units)]
    return [listing]


def repair_each(groups: list[tuple[Scope, list[Values]]]) -> tuple[Steps, float] | None:
    """The best `each` for these scopes and their old records, and the share of values it holds."""
    candidates: dict[Steps, float] = {}
    largest = sorted(groups, key=lambda group: -len(group[1]))
    for scope, olds in largest[:MAX_DRAWN]:
        for old in evenly_spaced(olds, 2):
            placed = [json_values.places(scope, _wanted(value, scope)) for value in leaves(old)]
            if any(placed) and (
                listed := json_values.list_chain([each for each in placed if each])
            ):
                candidates[listed[0]] = COST["repair: json list"]
            seen = _occurrences(scope, old) if scope.item is None else []
            listing = find_listing(scope.document, seen, surely=True) if seen else None
            if listing and tree.contains(scope.node, listing.levels[-1]):
                for each in _with_known_units(listing, scope, olds):
                    for selector, _ in each_selectors(scope, each, [])[:4]:
                        candidates.setdefault((f"css {selector.css}",), selector.cost)
    groups = largest[:12]
    expected = sum(len(olds) for _, olds in groups)
    ranked = []
    for steps, cost in sorted(candidates.items(), key=lambda each: each[1])[:16]:
        _, share, count = paired(steps, groups)
        # Where every old value is still there, the page is unlikely to have new records.
        surplus = abs(count - expected) / max(count, expected)
        ranked.append(
            (
                cost
                + COST["repair: old values lost"] * (1 - share)
                + COST["repair: new records" if share > ALL_FOUND else "repair: other count"]
                * surplus,
                steps,
                share,
            )
        )
    return _with_missed_records(*min(ranked)[1:], groups) if ranked else None


def _with_missed_records(
    steps: Steps, share: float, groups: list[tuple[Scope, list[Values]]]
) -> tuple[Steps, float]:
    """With a second selector, if some old records, such as a lead story, now look different."""
    cases, _, count = paired(steps, groups)
    for scope, olds in groups[:MAX_DRAWN] if steps[0].startswith("css ") and not steps[1:] else ():
        for old in lost_records([(scope, olds)], cases)[:1]:
            for css in marks(PairedRecord(scope, old), "")[:20]:
                wider = (f"{steps[0]}, {css}",)
                more, new_share, new_count = paired(wider, groups)
                if new_share > share and len(more) - len(cases) == new_count - count > 0:
                    return wider, new_share
    return steps, share


def lost_records(
    groups: list[tuple[Scope, list[Values]]], cases: list[PairedRecord]
) -> list[Values]:
    """Of the old records that were looked for, those in no case."""
    found = [case.old for case in cases]
    return [
        old for _, olds in groups for old in evenly_spaced(olds, MAX_PAIRED) if old not in found
    ]


def marks(case: PairedRecord, hint: str) -> list[str]:
    """Selectors for the elements around a case's old values, the plainest first."""
    seen = [each[0].element for _, each in _occurrences(case.scope, case.old)]
    document = case.scope.document
    shown = [each for each in seen if "body" in {outer.tag for outer in tree.lineage(each)}]
    if not shown:
        return []
    container: Element = tree.common_ancestor(shown)
    found = [
        (cost + COST["repair: mark per level"] * height, css)
        for height, element in enumerate(tree.lineage(container, case.scope.node)[:4])
        for cost, css in selectors(element, case.scope.node, hint)[:30]
    ]
    found += [
        (cost + COST["repair: mark on a value"], css)
        for cost, css in selectors(shown[0], document.root, hint)[:30]
    ]
    return [css for _, css in sorted(found)]
