"""Repairing the parts of a job that no longer give its old records, and only those."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import check_job
from fyke.model.records import table_of
from fyke.web.weburl import compile_patterns
from fyke_extractor.learning.document import Scope, documents_of, refusing_unreadable_pages
from fyke_extractor.repair import link_chains, replacements
from fyke_extractor.repair.pairing import PairedRecord, Values
from fyke_extractor.repair.proposal import JobPath, Proposal, SamplePage, named_rules
from fyke_extractor.repair.replacements import Steps, is_empty
from fyke_extractor.types.locales import DEFAULT_LOCALE

# A new chain must give at least this share of the old values, and this much more than the old.
LEAST_AGREEMENT = 0.3
LEAST_GAIN = 0.1
_NAMED_ELEMENT = re.compile(r"css .*(?:[.#][\w-]+|=[^\]]+\])(?::text|:html|:\[[\w-]+\])?$")


@refusing_unreadable_pages()
def repair(request: v1.RepairRequest) -> v1.RepairResponse:
    if not request.job.rules:
        raise BadInputError("job: it has no rules to repair")
    if not request.samples:
        raise BadInputError("samples: give at least one page with its old records")
    check_job(request.job)
    documents = documents_of([sample.page for sample in request.samples])
    samples = []
    for document, sample in zip(documents, request.samples, strict=True):
        document.locale = request.job.locale or DEFAULT_LOCALE
        document.params = dict(request.job.params)
        samples.append(SamplePage(document, _old_records(sample), set(sample.links)))
    response = v1.RepairResponse(job=request.job)
    mender = _Repairer(Proposal(response, samples))
    for index in range(len(response.job.rules)):
        mender.repair_rule(index)
    # A lost link is one that no rule finds, so the others must be mended first.
    for index in range(len(response.job.rules)):
        mender.repair_follows(index)
    pages = [each for each in samples if any("_table" in old for old in each.records)]
    response.before, response.after = _lines(pages, request.job), _lines(pages, response.job)
    return response


def _old_records(sample: v1.RepairSample) -> list[Values]:
    try:
        values = [orjson.loads(line) for line in sample.records.splitlines() if line.strip()]
    except orjson.JSONDecodeError as error:
        raise BadInputError(
            f"samples: the records of {sample.page.url} are not JSON: {error}"
        ) from None
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item if isinstance(item, dict) else {"": item} for item in items]


def _lines(samples: list[SamplePage], job: v1.Job) -> bytes:
    found = (sample.document.records(job, named_rules(job, sample)) for sample in samples)
    return b"".join(orjson.dumps(record) + b"\n" for records in found for record in records)


def _names(fields: Iterable[v1.Field]) -> set[str]:
    """The keys that these fields give a record."""
    return {
        name
        for field in fields
        if not field.hidden
        for name in (_names(field.fields) if field.flatten else [field.name])
    }


class _Repairer:
    def __init__(self, proposal: Proposal) -> None:
        self._proposal, self._job, self._samples = proposal, proposal.job, proposal.samples
        self._change, self._note = proposal.change, proposal.note
        # For each rule, the samples that it applies to.
        self._pages: dict[int, list[SamplePage]] = {}

    def _olds(self, rule: v1.Rule, sample: SamplePage) -> list[Values]:
        """The sample's old records that this rule may have given."""
        names, table = _names(rule.fields), table_of(self._job, rule)
        if rule.match and not compile_patterns(rule.match)(sample.document.url):
            return []
        return [old for old in sample.records if old.get("_table") == table and names & old.keys()]

    def _is_source(self, rule: v1.Rule, sample: SamplePage) -> bool:
        """Whether this rule gave the sample's records, of those that share its table."""
        rivals = [each for each in self._job.rules if self._olds(each, sample)]
        scope = sample.document.scope

        def fitness(rival: v1.Rule) -> tuple[bool, int]:
            records = scope.each(tuple(rival.each.steps))[:1]
            plain = [field for field in rival.fields if field.first_of and not field.fields]
            filled = sum(not is_empty(each.value(field)) for each in records for field in plain)
            return all(scope.run(tuple(chain.steps)) for chain in rival.when), filled

        table = table_of(self._job, rule)
        rivals = [each for each in rivals if table_of(self._job, each) == table]
        return rule in rivals and (len(rivals) == 1 or max(rivals, key=fitness) == rule)

    def repair_rule(self, index: int) -> None:
        rule, where = self._job.rules[index], JobPath(index)
        sources = [sample for sample in self._samples if self._is_source(rule, sample)]
        groups = [(sample.document.scope, self._olds(rule, sample)) for sample in sources]
        matches = compile_patterns(rule.match or ["*"])
        matching = [sample for sample in self._samples if matches(sample.document.url)]
        if groups:
            strangers = [sample.document.scope for sample in matching if sample not in sources]
            self._repair_when(rule, where, groups, strangers)
            if rule.each.steps:
                cases = self._repair_each(rule.each, where.at("each", name="(each)"), groups)
            else:
                cases = [PairedRecord(scope, olds[0]) for scope, olds in groups]
            self._repair_fields(rule.fields, where, cases)
        pages = sources if rule.fields else matching
        pages = [
            page
            for page in pages
            if all(page.document.scope.run(tuple(c.steps)) for c in rule.when)
        ]
        if rule.next.link.steps:
            link_chains.repair_next(
                self._proposal, rule.next.link, where.at("next", "link", name="(next)"), pages
            )
        self._pages[index] = pages

    def repair_follows(self, index: int) -> None:
        where, pages = JobPath(index), self._pages[index]
        for position, follow in enumerate(self._job.rules[index].follow):
            link_chains.repair_follow(
                self._proposal,
                follow,
                where.at("follow", position, "steps", name="(follow)"),
                pages,
            )

    def _repair_when(
        self,
        rule: v1.Rule,
        where: JobPath,
        groups: list[tuple[Scope, list[Values]]],
        strangers: list[Scope],
    ) -> None:
        for position, chain in enumerate(rule.when):
            failing = [group for group in groups if not group[0].run(tuple(chain.steps))]
            if not failing:
                continue
            place = where.at("when", position, name="(when)")
            refused = [scope for scope in strangers if not scope.run(tuple(chain.steps))]
            case = PairedRecord(failing[0][0], failing[0][1][0])
            fitting = [
                (sum(bool(scope.select(css)) for scope in refused), css.isalnum(), rank, css)
                for rank, css in enumerate(
                    replacements.marks(case, replacements.hint_of("", chain.steps))
                )
                if all(scope.select(css) for scope, _ in groups)
            ]
            if fitting:
                self._change(place, chain, [f"css {min(fitting)[-1]}"])
                self._note(place, "check that the new steps find nothing on other kinds of page")
            else:
                self._note(place, "it finds nothing, and no replacement was found")

    def _repair_each(
        self, chain: v1.Chain, where: JobPath, groups: list[tuple[Scope, list[Values]]]
    ) -> list[PairedRecord]:
        cases, share, _ = replacements.paired(chain.steps, groups)
        repaired = replacements.repair_each(groups) if share < replacements.ALL_FOUND else None
        if repaired and repaired[1] >= LEAST_AGREEMENT:
            steps = repaired[0] + replacements.later_steps(chain.steps)
            better, new_share, _ = replacements.paired(steps, groups)
            if new_share > share + LEAST_GAIN or len(better) > len(cases):
                self._change(where, chain, steps)
                cases = better
        if not cases:
            self._note(where, "none of the old records was found on the pages")
        elif lost := len(replacements.lost_records(groups, cases)):
            self._note(where, f"{lost} of {lost + len(cases)} old records were not found")
        return cases

    def _repair_fields(
        self, fields: Sequence[v1.Field], where: JobPath, cases: list[PairedRecord]
    ) -> None:
        for position, field in enumerate(fields if cases else ()):
            place = where.at("fields", position, name=field.name)
            if field.flatten:
                known = [PairedRecord(scope, {field.name: old}) for scope, old in cases]
            else:
                known = [case for case in cases if field.name in case.old]
            if field.HasField("from"):
                known = self._child_cases(field, place, cases)
            if field.fields:
                self._repair_object(field, place, known)
            elif known:
                self._repair_value(field, place, known)
            elif field.hidden and all(is_empty(case.scope.value(field)) for case in cases):
                self._note(place, "it finds nothing, and being hidden it has no old values")

    def _child_cases(
        self, field: v1.Field, where: JobPath, cases: list[PairedRecord]
    ) -> list[PairedRecord]:
        """Repair the link of a field that is read on another page, and give those pages."""
        names = _names(field.fields) or {""}
        children = {
            url: olds
            for url, sample in self._proposal.by_url.items()
            if (olds := [o for o in sample.records if "_table" not in o and names <= o.keys()])
        }
        link_chains.repair_from(self._proposal, field, where, cases, set(children))
        if not children:
            self._note(where, "not checked, since none of the pages that it reads was sampled")
        return [
            PairedRecord(
                self._proposal.by_url[url].document.scope, {field.name: _child_value(field, olds)}
            )
            for url, olds in children.items()
        ]

    def _repair_object(self, field: v1.Field, where: JobPath, cases: list[PairedRecord]) -> None:
        cases = [case for case in cases if isinstance(case.old[field.name], dict | list)]
        cases = [case for case in cases if case.old[field.name]]
        if field.first_of and cases:
            cases = self._narrow(field, where, cases)
        if field.each.steps:
            groups = [(scope, old[field.name]) for scope, old in cases]
            place = where.at("each", name="(each)")
            inner = self._repair_each(field.each, place, groups) if groups else []
        else:
            inner = [PairedRecord(scope, old[field.name]) for scope, old in cases]
        self._repair_fields(field.fields, where, inner)

    def _narrow(
        self, field: v1.Field, where: JobPath, cases: list[PairedRecord]
    ) -> list[PairedRecord]:
        """The cases, within the part of the page that an object's own steps choose."""

        def narrowed(chains: list[Steps]) -> list[PairedRecord]:
            inner = [
                (next((s for c in chains for s in scope.each(c)), None), old)
                for scope, old in cases
            ]
            return [PairedRecord(scope, old) for scope, old in inner if scope]

        if found := narrowed([tuple(chain.steps) for chain in field.first_of]):
            return found
        scope, old = cases[0]
        value = old[field.name]
        values = value if isinstance(value, dict) else dict(enumerate(value))
        example = PairedRecord(scope, {str(name): each for name, each in values.items()})
        for css in replacements.marks(
            example, replacements.hint_of(field.name, field.first_of[0].steps)
        ):
            found = narrowed([(f"css {css}",)])
            if len(found) == len(cases) and len(scope.select(css)) == 1:
                self._change(where.at("first_of", 0), field.first_of[0], [f"css {css}"])
                return found
        self._note(where, "it finds nothing, and no replacement was found")
        return []

    def _repair_value(self, field: v1.Field, where: JobPath, cases: list[PairedRecord]) -> None:
        default = orjson.loads(field.default_json or "null")
        valued = [
            c for c in cases if not is_empty(c.old[field.name]) and c.old[field.name] != default
        ]
        chains = [
            i for i, chain in enumerate(field.first_of) if replacements.reads_page(chain.steps)
        ]
        if not valued or not chains:
            return
        now = [case.scope.value(field) for case in valued]
        differ = sum(value != case.old[field.name] for value, case in zip(now, valued, strict=True))
        lost = sum(is_empty(value) or value == default for value in now)
        if not differ:
            return
        named = not lost and _only_values_changed(field, valued)
        repaired = None
        if not named or differ == len(valued):
            repaired = replacements.repair_field(field, chains[-1], cases)
        if repaired:
            new = replacements.with_chain(field, chains[-1], repaired)
            share = replacements.agreement(new, valued)
            gain = replacements.agreement(new, cases) - replacements.agreement(field, cases)
            if named and not (share == 1 and _are_names([c.old[field.name] for c in valued])):
                if share >= LEAST_AGREEMENT:
                    self._note(where, f"left alone, though `{repaired[0]}` has the old values")
            elif share >= LEAST_AGREEMENT and gain > (0 if lost else LEAST_GAIN):
                self._change(where.at("first_of", chains[-1]), field.first_of[chains[-1]], repaired)
                differ, lost = round(len(valued) * (1 - share)), 0
        if lost:
            self._note(
                where,
                f"it is empty in {lost} of {len(valued)} records, and no replacement was found",
            )
        elif differ:
            self._note(where, f"{differ} of {len(valued)} values differ from the old ones")


def _child_value(field: v1.Field, records: list[Values]) -> Any:
    values = records if field.fields else [record[""] for record in records]
    return values if field.each.steps or field.many else values[0]


def _only_values_changed(field: v1.Field, cases: list[PairedRecord]) -> bool:
    """Whether a selector still finds the element that it names, and that has a new value.

    The old value may be on the page still, as a struck-out price is.
    """
    if not any(_NAMED_ELEMENT.match(chain.steps[0]) for chain in field.first_of if chain.steps):
        return False
    if field.many:
        return not any(_overshoots(case.scope.value(field), case.old[field.name]) for case in cases)
    every = v1.Field()
    every.CopyFrom(field)
    every.many = True
    return not any(case.old[field.name] in (case.scope.value(every) or [])[1:] for case in cases)


def _are_names(values: list[Any]) -> bool:
    """Whether these are names, and not amounts or a status, which a page may go on showing."""
    return (
        len({each for each in values if isinstance(each, str) and not re.search(r"\d", each)}) > 2
    )


def _overshoots(now: Any, old: Any) -> bool:
    return (
        isinstance(now, list)
        and isinstance(old, list)
        and len(now) > 2 * len(old)
        and all(each in now for each in old)
    )
