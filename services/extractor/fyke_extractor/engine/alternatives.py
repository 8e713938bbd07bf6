"""Rules that are alternatives, as for a site's old and new layouts: one that fits is enough."""

from fyke import v1
from fyke_extractor.engine.compiled import CompiledRule
from fyke_extractor.engine.context import RuleOutput


def report_failures(
    output: RuleOutput, by_visit: list[list[RuleOutput]], extraction: v1.Extraction
) -> None:
    """Add a rule's failures, unless it found nothing where an alternative rule gave records."""
    failures = list(output.failures.values())
    rule = output.rule
    served = [each.rule for outputs in by_visit for each in outputs if each.records]
    if not (
        rule
        and rule.gives_records
        and any(each and rule.is_alternative_to(each) for each in served)
    ):
        extraction.rejected += output.rejected
    elif not output.records and not output.visit.child:
        failures = [each for each in failures if each.kind == v1.FAILURE_KIND_ERROR]
    extraction.failures.extend(failures)
    for failure in failures:
        if failure.field == "(next)" and failure.kind == v1.FAILURE_KIND_ERROR:
            extraction.unusable_next = failure.detail


def keep_best_fit(
    partial: list[tuple[CompiledRule, RuleOutput]], outputs: list[RuleOutput]
) -> None:
    """Drop the incomplete records of `best_fit` rules, but for the fullest where none is whole."""
    served = [each.rule for each in outputs if each.records and not each.rejected]
    for rule, output in sorted(partial, key=lambda each: -_required_found(*each)):
        is_served = any(each and rule.is_alternative_to(each) for each in served)
        if is_served or not _required_found(rule, output):
            output.records = []
            continue
        served.append(rule)
        output.rejected = 0
        for failure in output.failures.values():
            if failure.kind == v1.FAILURE_KIND_REQUIRED:
                failure.kind = v1.FAILURE_KIND_EMPTY


def _required_found(rule: CompiledRule, output: RuleOutput) -> int:
    missing = {field for kind, field, _ in output.failures if kind == v1.FAILURE_KIND_REQUIRED}
    return sum(field.required and field.dotted not in missing for field in rule.fields)
