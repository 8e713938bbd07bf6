"""A job's rules, compiled once: chains, converters and templates."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fyke import v1
from fyke.errors import BadInputError
from fyke.model.auto import KINDS, automatic_fields
from fyke.model.headings import heading_fields, reads_heading
from fyke.model.page_steps import child_steps, ignores_page, is_constant, page_steps
from fyke.model.records import (
    fields_of,
    gives_list,
    gives_records,
    is_targeted,
    keeps_rows,
    table_of,
    visit_names,
)
from fyke.steps.chain import Chain
from fyke.steps.syntax import Step
from fyke.web import weburl
from fyke_extractor.engine import dependencies
from fyke_extractor.types.conversion import converter, parse_json

if TYPE_CHECKING:
    from fyke.templates import RequestBuilder

_TEXT_TYPES = (v1.FIELD_TYPE_UNSPECIFIED, v1.FIELD_TYPE_STRING, v1.FIELD_TYPE_OBJECT)
_SETTABLE = ("json.", "query.", "form.", "header.")


class CompiledJob:
    """A job's rules, compiled and indexed by the names that visits call them."""

    def __init__(self, job: v1.Job) -> None:
        self.message = job
        self.params = dict(job.params)
        self.locale = job.locale
        self.steps: list[Step] = []
        # What a child visit may ask for, by its Visit.rule.
        self.children: dict[str, CompiledField] = {}
        self.visit_names = visit_names(job)
        self.rules = [CompiledRule(self, rule, index) for index, rule in enumerate(job.rules)]
        self.named = {
            name: rule for rule in self.rules for name in (f"#{rule.index + 1}", rule.visit_name)
        }
        self.general = [rule for rule in self.rules if rule.general]
        self.start_paging = {
            number: CompiledPaging(self, start.next, _builder(start.request, start.vars))
            for number, start in enumerate(job.starts, 1)
            if start.HasField("next")
        }
        login = job.login
        has_signs = login.expired_statuses or login.expired_urls or login.expired_when
        # With no signs given, a page that shows a form for these means that the session has ended.
        self.login_fields = set() if has_signs else _field_names(login)
        self.logged_in = self.optional(login.ok) if self.login_fields else None
        # The tests by which a 2xx page is something else, in order.
        self.non_pages = [
            (reason, [self.chain(each) for each in tests])
            for reason, tests in (
                (v1.REASON_LOGIN, job.login.expired_when),
                (v1.REASON_BAD_PAGE, job.retry.when),
                (v1.REASON_NOT_FOUND, job.gone.when),
            )
            if tests
        ]
        pagings = (*self.start_paging.values(), *(rule.next for rule in self.rules))
        self.counts_pages = any(paging and paging.counter for paging in pagings)

    def chain(
        self,
        chain: v1.Chain,
        keep_blanks: bool = False,
        keep_empty: bool = False,
        controls: bool = False,
    ) -> Chain:
        compiled = Chain(
            chain.steps, keep_blanks=keep_blanks, keep_empty_text=keep_empty, keep_controls=controls
        )
        self.steps += compiled.steps
        return compiled

    def optional(self, chain: v1.Chain, controls: bool = False) -> Chain | None:
        return self.chain(chain, controls=controls) if chain.steps else None

    def named_chains(self, chains: Iterable[v1.NamedChain]) -> list[tuple[str, Chain]]:
        return [(each.name, self.chain(each.chain)) for each in chains]


def telling_fields(fields: Sequence[v1.Field], auto: str = "") -> list[str]:
    """The fields in which a block page would word a refusal: the headings, or a rule's few."""
    read = [each.name for each in fields if dependencies.reads_page(each)]
    return heading_fields(fields, auto) or (read if len(read) <= 2 and not auto else [])


def _field_names(login: v1.Login) -> set[str]:
    names = {pair.name for step in login.steps for pair in step.request.form}
    for step in login.steps:
        names.update(re.findall(r'"([^"]+)"\s*:', step.request.json))
    return names


def _builder(
    template: v1.RequestTemplate, variables: Iterable[v1.Variable] = ()
) -> "RequestBuilder":
    from fyke.templates import RequestBuilder, formats_of

    return RequestBuilder(template, formats_of(variables))


class CompiledFollow:
    """A `follow` or a `from`: the steps that find links, and the template for their requests."""

    def __init__(self, job: CompiledJob, follow: v1.Follow) -> None:
        self.steps = job.chain(follow.steps)
        self.rule = follow.rule
        self.carry = job.named_chains(follow.carry)
        self.values = job.named_chains(follow.values)
        self.builder = _builder(follow.request) if follow.request.ByteSize() else None
        self.template = follow.request.url
        self.plain = not (self.rule or self.carry or self.builder)
        self.all_links = [step.all_links for step in self.steps.steps] == [True]
        self.reads = dependencies.of_follow(follow)


class CompiledPaging:
    """A `next`: how a page leads to the following one, by link, cursor or counter."""

    def __init__(
        self, job: CompiledJob, paging: v1.Paging, builder: "RequestBuilder | None"
    ) -> None:
        self.link = job.optional(paging.link, controls=True)
        self.fallback = job.optional(paging.fallback, controls=True)
        self.set = job.named_chains(paging.set)
        self.condition = job.optional(getattr(paging, "while"))
        click = v1.BrowserAction(click=paging.click, limit=paging.limit)
        self.click = click if paging.click else None
        self.counter = paging.counter if paging.counter.name else None
        # The template that the counter is a placeholder of. None: it is a query parameter.
        self.builder = builder if builder and paging.counter.name in builder.names else None
        for name, _ in self.set:
            if not name.startswith(_SETTABLE):
                raise BadInputError(f"next.set: {name!r} must start with {' '.join(_SETTABLE)}")


class CompiledRule:
    """A rule: which pages it takes, and the fields and links that it reads from them."""

    def __init__(self, job: CompiledJob, rule: v1.Rule, index: int) -> None:
        self.index = index
        self.id = rule.name or f"#{index + 1}"
        self.visit_name = job.visit_names[index]
        self.table = table_of(job.message, rule)
        self.general = bool(rule.match) or not rule.name
        self.targeted = is_targeted(rule)
        self.patterns = list(rule.match)
        self.matches = weburl.compile_patterns(rule.match) if rule.match else lambda _: True
        self.group = rule.group
        self.layout_of = rule.layout_of
        self.best_fit = rule.best_fit
        self.when = [job.chain(each) for each in rule.when]
        self.each = job.optional(rule.each)
        if rule.auto and rule.auto not in KINDS:
            raise BadInputError(f"auto: {rule.auto[:60]!r} is not one of {', '.join(KINDS)}")
        self.auto, self.auto_fields = rule.auto, automatic_fields(rule)
        self.gives_records, self.gives_list = gives_records(rule), gives_list(rule)
        self.keeps_rows = keeps_rows(rule)
        self.reads_pdf = "pdf" in page_steps(rule)
        self.key = list(rule.key)
        self.hidden = list(dependencies.hidden_names(rule.fields))
        kept = {name for path in self.key for name in (path, path.partition(".")[0])}
        kept |= {each.name for each in rule.fields if each.required}
        self.fields = _compiled_fields(job, self, rule.fields, "", kept)
        self.telling_fields = [] if self.gives_list else telling_fields(rule.fields, rule.auto)
        # A block page fills no number or date, so a rule that found one needs no closer look.
        self.may_fill_wrongly = all(each.type in _TEXT_TYPES for each in rule.fields)
        follows = [CompiledFollow(job, each) for each in rule.follow]
        names = set(dependencies.names_of(fields_of(rule)))
        self.record_follows = [each for each in follows if each.reads.fields & names]
        self.page_follows = [each for each in follows if each not in self.record_follows]
        self.downloads = [(job.chain(each.steps), each.to) for each in rule.download]
        self.next = CompiledPaging(job, rule.next, None) if rule.HasField("next") else None
        # Fields that tell pages apart even when their items are the same.
        self.off_page_fields = {each.name for each in rule.fields if ignores_page(each)}
        # The record's fields that later pages add to, as one flattened field.
        self.merged = None
        if rule.next.merge and rule.fields and not self.each:
            merged = dependencies.merged_field(rule)
            self.merged, self.next = CompiledField(job, self, merged, "", set()), None

    def is_alternative_to(self, other: "CompiledRule") -> bool:
        """Whether a record from the other rule excuses this one's lack of any."""
        return self.table == other.table or "" != self.layout_of == other.layout_of


class CompiledField:
    """A field: its chains, its type's converter, and the fields inside it."""

    def __init__(
        self, job: CompiledJob, rule: CompiledRule, field: v1.Field, prefix: str, kept: set[str]
    ) -> None:
        """`kept` names the hidden fields that the record needs, for its key or to be accepted."""
        self.rule = rule
        self.name = field.name
        self.dotted = prefix + field.name
        self.many = field.many
        self.required = field.required
        self.reads_page = dependencies.reads_page(field)
        self.constant = is_constant(field)
        self.telling_fields = [self.name] if reads_heading(field) else telling_fields(field.fields)
        self.flatten = field.flatten and bool(field.fields) and not field.each.steps
        self.unwrap_single = field.unwrap_single
        self.key = list(field.key)
        # Objects are taken as they are: arrays stay whole, and nulls stay in.
        self.exact = field.type == v1.FIELD_TYPE_OBJECT and field.many
        # Whether JSON's "" is a value of this field.
        takes_text = field.type in _TEXT_TYPES and not (field.fields or field.each.steps)
        keep_empty = "" in field.map if field.map else takes_text
        self.chains = [
            job.chain(each, self.exact, keep_empty) for each in field.first_of or [v1.Chain()]
        ]
        self.takes_urls = field.type == v1.FIELD_TYPE_URL
        self.convert = converter(field, job.locale)
        self.untyped = not field.type and not field.map
        self.default = parse_json(field.default_json or "null", f"{self.dotted}.default")
        self.each = job.optional(field.each)
        self.is_list = bool(self.each) or field.many
        kept = kept if self.flatten or field.name in kept else set()
        inner_prefix = prefix if self.flatten else f"{self.dotted}."
        self.fields: list[CompiledField] = _compiled_fields(
            job, rule, _inner_fields(field), inner_prefix, kept if self.flatten else set()
        )
        hidden = dependencies.hidden_names(field.fields)
        self.hidden = [name for name in hidden if not (self.flatten and name in kept)]
        self.source = (
            CompiledFollow(job, getattr(field, "from")) if field.HasField("from") else None
        )
        # A hidden field's page is not worth a request: fields that use it make their own.
        self.fetched = not field.hidden or bool(kept)
        self.link_each = bool(self.fields) and field.many and not (field.first_of or self.each)
        self.next = None
        if field.HasField("next"):
            self.next = CompiledPaging(
                job, field.next, self.source.builder if self.source else None
            )
        self.download_to = field.download_to
        self.simple = not (self.fields or self.source or self.next or self.each or self.download_to)
        # The names of the steps with which it begins to read the page that it is `from`.
        self.page_steps = child_steps(field)
        # Most fields of most pages find their value at the first try, and need no explaining.
        self.peeks = self.chains[0].peeks if self.simple and not self.many else []
        self.id = ""
        if self.source or self.next:
            self.reads = dependencies.of_content(field)
            self.id = f"{rule.visit_name}/{self.dotted}"
            while self.id in job.children:
                self.id += "'"
            job.children[self.id] = self

    def must_be_found(self) -> bool:
        inner = not self.is_list and any(each.must_be_found() for each in self.fields)
        return (self.required or inner) and self.default is None

    def empty(self) -> Any:
        """The value of this field when it has none."""
        if self.default is not None:
            return self.default
        if self.is_list:
            return None if self.unwrap_single else []
        return self.nulls() if self.flatten or (self.fields and self.source) else None

    def nulls(self) -> dict[str, Any]:
        return {name: value for name, value in self._nulls() if name not in self.hidden}

    def _nulls(self) -> Iterator[tuple[str, Any]]:
        for each in self.fields:
            yield from each.nulls().items() if each.flatten else [(each.name, each.empty())]


def _inner_fields(field: v1.Field) -> Sequence[v1.Field]:
    """A field's `fields`, each with its `locale` unless it has its own."""
    if not field.locale:
        return field.fields
    copy = v1.Field(fields=field.fields)
    for inner in copy.fields:
        inner.locale = inner.locale or field.locale
    return copy.fields


def _compiled_fields(
    job: CompiledJob, rule: CompiledRule, fields: Sequence[v1.Field], prefix: str, kept: set[str]
) -> list[CompiledField]:
    return [CompiledField(job, rule, each, prefix, kept) for each in dependencies.deferred(fields)]
