"""The chains that give a field's value from a page's JSON, and their costs."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from fyke import v1
from fyke_extractor.learning.document import Scope, evenly_spaced
from fyke_extractor.learning.fields.candidates import FieldCandidate
from fyke_extractor.learning.fields.chain_search import MAX_OTHERS, evidence_of
from fyke_extractor.learning.meanings import is_near_miss, is_title
from fyke_extractor.learning.values import json_values
from fyke_extractor.learning.values.examples import FieldExample
from fyke_extractor.learning.values.occurrences import TargetValue
from fyke_extractor.structure.weights import COST


def in_json(
    example: FieldExample, scope: Scope, others: list[Scope], hint: str
) -> Iterator[FieldCandidate]:
    wanted, others = example.values, evenly_spaced(others, MAX_OTHERS)
    for place in example.places[0]:
        reading = place.reading
        for cost, path in json_values.chains(place, hint):
            steps = path + (reading.steps if reading else ())
            found = scope.run(steps)
            # An array of one is a list still.
            many = len(wanted) > 1 or (
                example.may_be_many and len(found) == 1 and "[*]" in path[-1]
            )
            given = found if many else found[:1]
            if not (reading and given == [reading.text] and len(wanted) == 1) and not all(
                any(json_values.is_wanted(each, value) for each in given) for value in wanted
            ):
                continue
            results = [other.run(steps) for other in others]
            cost += COST["json: several"] * (len(set(map(str, found))) > len(wanted))
            cost += COST["json: a title"] * (is_title(example.name) and bool(place.source))
            cost += COST["setting: named for another value"] * is_near_miss(example.name, path[-1])
            if results:
                weight = COST["others: unlike"] * evidence_of(scope, others)
                cost += weight * fmean(0 if each else COST["others: missing"] for each in results)
                is_constant = all(each[:1] == found[:1] for each in results if each)
                cost += COST["json: all the same"] * is_constant
            values = [value for each in (found, *results) for value in each[: len(given)]]
            kind = reading.type if reading else _type_of(found[0], wanted[0])
            yield FieldCandidate(cost, steps, kind, many, list(map(str, values)))


def _type_of(found: Any, wanted: TargetValue) -> v1.FieldType.ValueType:
    if json_values.is_relative_link(found, wanted):
        return v1.FIELD_TYPE_URL
    if json_values.is_on_day(found, wanted):
        return v1.FIELD_TYPE_DATE
    is_number = wanted.number is not None and isinstance(found, str)
    return v1.FIELD_TYPE_FLOAT if is_number else v1.FIELD_TYPE_UNSPECIFIED
