"""Notes the rules that took a page of a crawl and found little on it. The coordinator judges."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fyke import v1
from fyke.content.refusals import hints_at_refusal, says_nothing_was_found
from fyke.model.records import checksum, is_blank, key_of, lacks_most
from fyke_extractor.engine.compiled import CompiledField, CompiledRule
from fyke_extractor.engine.context import PageContext, RuleOutput

# A page with this many links, that no rule singled out, is not worth describing.
_MANY_LINKS = 20
_NO_ITEMS = ("(each)", "(auto)")
# An amount, a date or a short code. It tells a page from others that have the same words.
_NUMBER = re.compile(r"\W{0,2}(?:[A-Z]{1,4}-?)?\d[\d\W]{0,15}[A-Za-z]{0,3}")


def note_shortfalls(
    context: PageContext, by_visit: list[list[RuleOutput]], extractions: list[v1.Extraction]
) -> None:
    """Add shortfalls and signs to the extractions, and drop the records that have only nulls."""
    outputs = [output for each in by_visit for output in each]
    found = {output: shortfall for output in outputs if (shortfall := _shortfall(output))}
    whole = [each for each in outputs if each not in found and (each.records or each.value)]
    if whole and not found:
        return
    served = [each.rule for each in whole if each.rule and each.records]
    shortfalls = []
    for its_outputs, extraction in zip(by_visit, extractions, strict=True):
        for output in its_outputs:
            if not (shortfall := found.get(output)):
                continue
            if shortfall.only_nulls and not output.visit.child:
                extraction.dropped += len(output.records) + output.rejected
                output.records, output.rejected = [], 0
            rule = output.rule
            if output.visit.child or not (rule and any(map(rule.is_alternative_to, served))):
                extraction.shortfalls.append(shortfall)
                shortfalls.append(shortfall)
    if shortfalls or not whole:
        signs = _signs(context, outputs, shortfalls, gave=bool(whole))
        for extraction in extractions:
            extraction.signs.SetInParent()
            extraction.signs.MergeFrom(signs)


def _signs(
    context: PageContext, outputs: list[RuleOutput], shortfalls: list[v1.Shortfall], *, gave: bool
) -> v1.PageSigns:
    from fyke_extractor.engine import page_signs

    repeats = any(each.repeats for each in outputs)
    signs = v1.PageSigns(ends_list=repeats, repeats=repeats)
    links = sum(len(each.links) + sum(map(len, each.urls)) for each in outputs)
    singled_out = any(each.targeted or each.found for each in shortfalls)
    if gave and not (singled_out or any(_children(outputs))):
        return signs
    if singled_out or links < _MANY_LINKS or page_signs.heading_hints_at_refusal(context.page):
        values = {value for each in shortfalls for value in each.values}
        page_signs.describe(context.page, signs, values)
        steps = " ".join(step.line for step in context.job.steps)
        signs.ends_list |= not signs.refuses and page_signs.has_empty_array(context.page, steps)
        if signs.excerpt and outputs and all(map(_wants_data, outputs)):
            is_page = context.page.body.lstrip().startswith(b"<")
            signs.refuses |= is_page and not says_nothing_was_found(signs.excerpt)
    return signs


def _wants_data(output: RuleOutput) -> bool:
    """Whether the output is that of a list or a `from` value that reads the body as JSON or CSV."""
    chain = output.rule.each if output.rule else None
    if output.visit.child:
        field = output.context.job.children[output.visit.rule]
        chain = field.each or field.chains[0]
    return bool(chain and chain.steps and chain.steps[0].reads_data)


def _children(outputs: Iterable[RuleOutput]) -> Iterator[RuleOutput]:
    return (each for each in outputs if each.visit.child)


def _shortfall(output: RuleOutput) -> v1.Shortfall | None:
    rule = output.rule
    if output.visit.child:
        return _of_child(output, output.context.job.children[output.visit.rule])
    if rule and output.draft is not None and not rule.gives_list:
        return _of_record(output, rule)
    if not (rule and output.failures):
        return None
    if output.records or output.rejected or not any(key[1] in _NO_ITEMS for key in output.failures):
        return None
    kind = v1.SHORTFALL_KIND_LIST if rule.gives_list else v1.SHORTFALL_KIND_UNSPECIFIED
    return v1.Shortfall(
        kind=kind, name=rule.table, targeted=rule.targeted, only_nulls=True, error=_raised(output)
    )


def _of_record(output: RuleOutput, rule: CompiledRule) -> v1.Shortfall | None:
    values = output.draft
    waits = bool(output.draft_holes)
    lacks_key = bool(rule.key) and not waits and not key_of(values, rule.key)
    odd = lacks_key or output.rejected or _hints(values, rule.telling_fields)
    if not (odd or rule.auto or _may_be_thin(values, rule.fields)):
        return None
    shortfall = v1.Shortfall(
        name=rule.table, targeted=rule.targeted, lacks_key=lacks_key, rejected=bool(output.rejected)
    )
    if rule.auto:
        # Its reader has seen that the page is of its kind, however few fields that gave.
        shortfall.fields = shortfall.found = 1
        shortfall.values.extend(checksum(values.get(name)) for name in rule.telling_fields)
    else:
        _count_fields(shortfall, output, rule.fields, rule.key)
    return shortfall if odd or _is_thin(shortfall, output) else None


def _may_be_thin(values: dict[str, Any], fields: list[CompiledField]) -> bool:
    """A count alone, which spares most records the checksums that `_is_thin` needs."""
    read = [field for field in _leaves(fields) if field.reads_page]
    filled = sum([_is_filled(field, values.get(field.name)) for field in read])
    count = v1.Shortfall(fields=len(read), found=filled)
    return lacks_most(count, half=True) or _may_be_headings(count)


def _may_be_headings(shortfall: v1.Shortfall) -> bool:
    """Whether what was found could be just a title and a heading."""
    return shortfall.found == 2 < shortfall.fields


def _is_filled(field: CompiledField, value: Any) -> bool:
    return not is_blank(value) and value != field.default


def _hints(values: Any, names: list[str]) -> bool:
    """Whether one of these fields, or a lone value, may word a refusal."""
    if not (names and isinstance(values, dict)):
        return bool(names) and hints_at_refusal(values)
    return any(map(hints_at_refusal, map(values.get, names)))


def _is_thin(shortfall: v1.Shortfall, output: RuleOutput) -> bool:
    """Whether half of the fields are empty, or all but the title and the heading."""
    if lacks_most(shortfall, half=True):
        return True
    waits = len(shortfall.values) < shortfall.found
    if shortfall.key_values or waits or not _may_be_headings(shortfall):
        return False
    from fyke_extractor.engine import page_signs

    return set(shortfall.values).issubset(page_signs.headings_of(output.page))


def _of_child(output: RuleOutput, field: CompiledField) -> v1.Shortfall | None:
    name, value = output.visit.rule, output.draft
    odd = not output.visit.state and _hints(value, field.telling_fields)
    if odd and not field.fields:
        return v1.Shortfall(name=name, fields=1, found=1, values=[checksum(value)])
    if field.fields and not (field.is_list or output.visit.state) and (output.failures or odd):
        shortfall = v1.Shortfall(name=name, rejected=output.value is None)
        _count_fields(shortfall, output, field.fields, ())
        if shortfall.fields > 1 or odd:
            return shortfall if odd or shortfall.rejected or _is_thin(shortfall, output) else None
    if is_blank(value) and all(hole.link.paging for hole in output.draft_holes):
        return v1.Shortfall(
            kind=v1.SHORTFALL_KIND_VALUE, name=name, only_nulls=True, error=_raised(output)
        )
    return None


def _count_fields(
    shortfall: v1.Shortfall, output: RuleOutput, fields: list[CompiledField], key: Sequence[str]
) -> None:
    values: dict[str, Any] = output.draft if isinstance(output.draft, dict) else {}
    waiting = [f"{hole.field}." for hole in output.draft_holes if not hole.link.paging]
    key_names = {path.partition(".")[0] for path in key}
    has_other_values, all_have_defaults = False, True
    for field in _leaves(fields):
        value = values.get(field.name)
        filled = _is_filled(field, value)
        waits = any(each.startswith(f"{field.dotted}.") for each in waiting)
        if not field.reads_page:
            has_other_values |= (filled and not field.constant) or waits
            continue
        shortfall.fields += 1
        shortfall.found += filled or waits
        all_have_defaults &= field.default is not None
        if filled and not waits:
            shortfall.values.append(checksum(value))
            if field.name in key_names or _is_a_number(value):
                shortfall.key_values.append(shortfall.values[-1])
    shortfall.only_nulls = not (shortfall.found or has_other_values or all_have_defaults)
    shortfall.error = _raised(output)


def _is_a_number(value: Any) -> bool:
    if isinstance(value, dict):
        return "amount" in value
    return type(value) in (int, float) or (type(value) is str and bool(_NUMBER.fullmatch(value)))


def _leaves(fields: Iterable[CompiledField]) -> Iterator[CompiledField]:
    """The fields that a record has at its top. Those from one other page count as one."""
    for field in fields:
        yield from _leaves(field.fields) if field.flatten and not field.source else [field]


def _raised(output: RuleOutput) -> bool:
    return any(kind == v1.FAILURE_KIND_ERROR for kind, _, _ in output.failures)
