"""From a field to the elements that the engine reads for it."""

import asyncio
import itertools
import re
from collections.abc import Iterable, Sequence

import orjson

from fyke import v1
from fyke_console import sandbox
from fyke_console.workbench_request import WorkbenchRequest

_NODE_STEP = re.compile(r"(?:css|xpath) |root$")
_ENDING = re.compile(r"(::?(text|o?html|o?xml)|:\[[^\]]+\]|::attr\(.+\))$")


def _positions(steps: Iterable[str]) -> v1.Chain:
    """The steps as far as they select elements, made to give their positions."""
    selecting = [_ENDING.sub("", step) for step in itertools.takewhile(_NODE_STEP.match, steps)]
    # `css :text` reads the element that it is given, and `-r` only takes parts out of it.
    selecting = [step for step in selecting if step.split()[1:] != [] or step == "root"]
    selecting = [step for step in selecting if not step.endswith(" -r")]
    return v1.Chain(steps=[*selecting, f"xpath self::*:[{sandbox.POSITION}]"])


async def highlights_of(
    workbench: WorkbenchRequest, page: v1.Page, each: Sequence[str], field: v1.Field
) -> dict[str, list[int]]:
    """The elements that the engine reads for a field, and those that are its records."""
    chains = [_positions(chain.steps) for chain in field.first_of or [field.each]]
    probes = [
        v1.Field(name="matches", first_of=chains, many=field.many or not field.first_of),
        v1.Field(name="records", first_of=[_positions([])]),
    ]
    rule = v1.Rule(each=v1.Chain(steps=each) if each else None, fields=probes)
    page = await asyncio.to_thread(sandbox.numbered, page)
    extracted = await workbench.extract(v1.Job(name="lit", rules=[rule]), page)
    highlights: dict[str, list[int]] = {"matches": [], "records": []}
    for record in extracted.extraction.records:
        values = orjson.loads(record.json)
        for name, positions in highlights.items():
            found = values[name] if isinstance(values[name], list) else [values[name]]
            positions.extend(int(position) for position in found if position)
    return highlights
