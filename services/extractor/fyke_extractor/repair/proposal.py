"""A repair in the making: the job, the pages to judge it by, and the changes so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fyke import v1
from fyke.model.records import table_of
from fyke_extractor.learning.document import Document
from fyke_extractor.repair.pairing import Values


@dataclass
class Sample:
    document: Document
    records: list[Values]
    links: set[str]


@dataclass(frozen=True)
class Where:
    """A place in the job."""

    rule: int
    path: tuple[str, ...] = ()
    name: str = ""

    def at(self, *path: str | int, name: str = "") -> "Where":
        dotted = ".".join(filter(None, (self.name, name)))
        return replace(self, path=(*self.path, *map(str, path)), name=dotted)


def named_rules(job: v1.Job, sample: Sample) -> list[str]:
    """The rules that run only where they are asked for, and must have been for this page."""
    tables = {old.get("_table") for old in sample.records}
    asked = (rule for rule in job.rules if rule.name and rule.fields and not rule.match)
    return [rule.name for rule in asked if table_of(job, rule) in tables]


class Proposal:
    def __init__(self, response: v1.RepairResponse, samples: list[Sample]) -> None:
        self._response, self.job, self.samples = response, response.job, samples
        self.by_url = {sample.document.url: sample for sample in samples}

    def change(self, where: Where, chain: v1.Chain, steps: Sequence[str]) -> None:
        if list(chain.steps) != list(steps):
            self._response.changes.add(
                rule=where.rule, field=where.name, path=where.path, before=chain
            ).after.steps.extend(steps)
            chain.steps[:] = steps

    def note(self, where: Where, text: str) -> None:
        rule = self.job.rules[where.rule].name or f"#{where.rule + 1}"
        self._response.notes.append(f"rule {rule}, {where.name}: {text}")
