"""A job's rules, compiled once: chains, converters and templates."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fyke import v1
from fyke.errors import BadInputError
from fyke.model.records import table_of, visit_names
from fyke.steps.chain import Chain
from fyke.steps.syntax import Step
from fyke.web import weburl
from fyke_extractor.engine import dependencies
from fyke_extractor.types.conversion import converter, parse_json
from fyke_extractor.types.numbers import DEFAULT_LOCALE

if TYPE_CHECKING:
    from fyke.templates import RequestBuilder

_SETTABLE = ("json.", "query.", "form.", "header.")


class Plan:
    """The whole job."""

    def __init__(self, job: v1.Job) -> None:
        self.job = job
        self.params = dict(job.params)
        self.locale = job.locale or DEFAULT_LOCALE
        self.steps: list[Step] = []
        # What a child visit may ask for, by its Visit.rule.
        self.children: dict[str, FieldPlan] = {}
        self.visit_names = visit_names(job)
        self.rules = [RulePlan(self, rule, index) for index, rule in enumerate(job.rules)]
        self.named = {
            name: rule for rule in self.rules for name in (f"#{rule.index + 1}", rule.visit_name)
        }
        self.general = [rule for rule in self.rules if rule.general]
        self.start_paging = {
            number: PagingPlan(self, start.next, _builder(start.request, start.vars))
            for number, start in enumerate(job.starts, 1)
            if start.HasField("next")
        }
        self.bad_page = [self.chain(each) for each in job.retry.when]
        self.logged_out = [self.chain(each) for each in job.login.expired_when]
        pagings = (*self.start_paging.values(), *(rule.next for rule in self.rules))
        self.counts_pages = any(paging and paging.counter for paging in pagings)

    def chain(self, chain: v1.Chain, keep_blanks: bool = False) -> Chain:
        compiled = Chain(chain.steps, keep_blanks=keep_blanks)
        self.steps += compiled.steps
        return compiled

    def optional(self, chain: v1.Chain) -> Chain | None:
        return self.chain(chain) if chain.steps else None

    def named_chains(self, chains: Iterable[v1.NamedChain]) -> list[tuple[str, Chain]]:
        return [(each.name, self.chain(each.chain)) for each in chains]


def _builder(
    template: v1.RequestTemplate, variables: Iterable[v1.Variable] = ()
) -> "RequestBuilder":
    from fyke.templates import RequestBuilder, formats_of

    return RequestBuilder(template, formats_of(variables))


class FollowPlan:
    def __init__(self, plan: Plan, follow: v1.Follow) -> None:
        self.steps = plan.chain(follow.steps)
        self.rule = follow.rule
        self.carry = plan.named_chains(follow.carry)
        self.values = plan.named_chains(follow.values)
        self.builder = _builder(follow.request) if follow.request.ByteSize() else None
        self.template = follow.request.url
        self.plain = not (self.rule or self.carry or self.builder)
        self.all_links = [step.all_links for step in self.steps.steps] == [True]
        self.reads = dependencies.of_follow(follow)


class PagingPlan:
    def __init__(self, plan: Plan, paging: v1.Paging, builder: "RequestBuilder | None") -> None:
        self.link = plan.optional(paging.link)
        self.set = plan.named_chains(paging.set)
        self.condition = plan.optional(getattr(paging, "while"))
        self.counter = paging.counter if paging.counter.name else None
        # The template that the counter is a placeholder of. None: it is a query parameter.
        self.builder = builder if builder and paging.counter.name in builder.names else None
        for name, _ in self.set:
            if not name.startswith(_SETTABLE):
                raise BadInputError(f"next.set: {name!r} must start with {' '.join(_SETTABLE)}")


class RulePlan:
    def __init__(self, plan: Plan, rule: v1.Rule, index: int) -> None:
        self.index = index
        self.id = rule.name or f"#{index + 1}"
        self.visit_name = plan.visit_names[index]
        self.table = table_of(plan.job, rule)
        self.general = bool(rule.match) or not rule.name
        self.patterns = list(rule.match)
        self.matches = weburl.compile_patterns(rule.match) if rule.match else lambda _: True
        self.group = rule.group
        self.layout_of = rule.layout_of
        self.when = [plan.chain(each) for each in rule.when]
        self.each = plan.optional(rule.each)
        self.key = list(rule.key)
        self.hidden = list(dependencies.hidden_names(rule.fields))
        kept = {name for path in self.key for name in (path, path.partition(".")[0])}
        kept |= {each.name for each in rule.fields if each.required}
        self.fields = _field_plans(plan, self, rule.fields, "", kept)
        follows = [FollowPlan(plan, each) for each in rule.follow]
        names = set(dependencies.names_of(rule.fields))
        self.record_follows = [each for each in follows if each.reads.fields & names]
        self.page_follows = [each for each in follows if each not in self.record_follows]
        self.downloads = [(plan.chain(each.steps), each.to) for each in rule.download]
        self.next = PagingPlan(plan, rule.next, None) if rule.HasField("next") else None
        # Fields that tell pages apart even when their items are the same.
        self.circumstantial = {each.name for each in rule.fields if dependencies.ignores_page(each)}
        # The record's fields that later pages add to, as one flattened field.
        self.merged = None
        if rule.next.merge and rule.fields and not self.each:
            merged = dependencies.merged_field(rule)
            self.merged, self.next = FieldPlan(plan, self, merged, "", set()), None


class FieldPlan:
    def __init__(
        self, plan: Plan, rule: RulePlan, field: v1.Field, prefix: str, kept: set[str]
    ) -> None:
        """`kept` names the hidden fields that the record needs, for its key or to be accepted."""
        self.rule = rule
        self.name = field.name
        self.dotted = prefix + field.name
        self.many = field.many
        self.required = field.required
        self.flatten = field.flatten and bool(field.fields) and not field.each.steps
        self.unwrap_single = field.unwrap_single
        self.key = list(field.key)
        # Objects are taken as they are: arrays stay whole, and nulls stay in.
        self.exact = field.type == v1.FIELD_TYPE_OBJECT and field.many
        self.chains = [plan.chain(each, self.exact) for each in field.first_of or [v1.Chain()]]
        self.convert = converter(field, plan.locale)
        self.untyped = not field.type and not field.map
        self.default = parse_json(field.default_json or "null", f"{self.dotted}.default")
        self.each = plan.optional(field.each)
        self.is_list = bool(self.each) or field.many
        kept = kept if self.flatten or field.name in kept else set()
        inner_prefix = prefix if self.flatten else f"{self.dotted}."
        self.fields: list[FieldPlan] = _field_plans(
            plan, rule, field.fields, inner_prefix, kept if self.flatten else set()
        )
        hidden = dependencies.hidden_names(field.fields)
        self.hidden = [name for name in hidden if not (self.flatten and name in kept)]
        self.source = FollowPlan(plan, getattr(field, "from")) if field.HasField("from") else None
        # A hidden field's page is not worth a request: fields that use it make their own.
        self.fetched = not field.hidden or bool(kept)
        self.link_each = bool(self.fields) and field.many and not (field.first_of or self.each)
        self.next = None
        if field.HasField("next"):
            self.next = PagingPlan(plan, field.next, self.source.builder if self.source else None)
        self.simple = not (self.fields or self.source or self.next or self.each)
        # Most fields of most pages find their value at the first try, and need no explaining.
        self.peeks = self.chains[0].peeks if self.simple and not self.many else []
        self.id = ""
        if self.source or self.next:
            self.reads = dependencies.of_content(field)
            self.id = f"{rule.visit_name}/{self.dotted}"
            while self.id in plan.children:
                self.id += "'"
            plan.children[self.id] = self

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


def _field_plans(
    plan: Plan, rule: RulePlan, fields: Sequence[v1.Field], prefix: str, kept: set[str]
) -> list[FieldPlan]:
    return [FieldPlan(plan, rule, each, prefix, kept) for each in dependencies.deferred(fields)]
