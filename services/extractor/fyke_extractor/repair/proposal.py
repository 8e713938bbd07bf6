"""A repair in the making: the job, the pages to judge it by, and the changes so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fyke import v1
from fyke.model.records import table_of
from fyke_extractor.learning.document import Document
from fyke_extractor.repair.pairing import Values


@dataclass
class SamplePage:
    """A page as it is now, with the records and links that it gave when the job worked."""

    document: Document
    records: list[Values]
    links: set[str]


@dataclass(frozen=True)
class JobPath:
    """The path to a chain in the job, and its name in notes."""

    rule: int
    path: tuple[str, ...] = ()
    name: str = ""

    def at(self, *path: str | int, name: str = "") -> "JobPath":
        dotted = ".".join(filter(None, (self.name, name)))
        return replace(self, path=(*self.path, *map(str, path)), name=dotted)


def named_rules(job: v1.Job, sample: SamplePage) -> list[str]:
    """The rules that run only where they are asked for, and must have been for this page."""
    tables = {old.get("_table") for old in sample.records}
    asked = (rule for rule in job.rules if rule.name and rule.fields and not rule.match)
    return [rule.name for rule in asked if table_of(job, rule) in tables]


class Proposal:
    """Collects a repair's changes and notes, and applies each change to a copy of the job."""

    def __init__(self, response: v1.RepairResponse, samples: list[SamplePage]) -> None:
        self._response, self.job, self.samples = response, response.job, samples
        self.by_url = {sample.document.url: sample for sample in samples}

    def change(self, where: JobPath, chain: v1.Chain, steps: Sequence[str]) -> None:
        if list(chain.steps) != list(steps):
            self._response.changes.add(
                rule=where.rule, field=where.name, path=where.path, before=chain
            ).after.steps.extend(steps)
            chain.steps[:] = steps

    def note(self, where: JobPath, text: str) -> None:
        rule = self.job.rules[where.rule].name or f"#{where.rule + 1}"
        self._response.notes.append(f"rule {rule}, {where.name}: {text}")
