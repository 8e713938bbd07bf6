"""Whether the site really gave a page, judged by what the rules found on it.

A suspect page is a failure. A doubtful one gave little, and is judged beside the others when the
crawl ends.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import orjson

from fyke import v1
from fyke.model.labels import counted
from fyke.model.records import checksum, lacks_most
from fyke_coordinator.logic.empty_pages import judge_empty_page, judge_next_page
from fyke_coordinator.logic.expectations import (
    amount_of,
    gave_something,
    has_only_headings,
    is_thin,
)
from fyke_coordinator.logic.identity import digest
from fyke_coordinator.logic.page_evidence import (
    GOOD,
    PageEvidence,
    PageJudgement,
    has_shrunk,
    is_lone_start,
    is_not_found,
    mark_of,
    signs_of,
    suspect_for,
)
from fyke_coordinator.logic.policy import Policy

# This many doubtful pages that look the same are suspect.
ALIKE_PAGES = 5
# So are this many that had headings of their own, and now have the same one.
RETITLED_PAGES = 3
# A page that is suspect in this many runs in a row is gone, if few of its host's pages are suspect.
RUNS_UNTIL_GONE = 3
FEW_SUSPECTS = 0.1

_SINGLE = v1.SHORTFALL_KIND_UNSPECIFIED


def needs_judging(spec: v1.TaskSpec, extractions: Sequence[v1.Extraction], redirect: str) -> bool:
    """False for most pages: the extractor adds signs only to those that gave little."""
    if extractions:
        return extractions[0].HasField("signs") or bool(extractions[0].truncation)
    return not spec.kind and bool(redirect or spec.paging)


def judge(page: PageEvidence, policy: Policy, endings: Collection[bytes]) -> PageJudgement:
    """`endings` are the ways in which the baseline's lists ended."""
    outcome = page.outcome
    if outcome.redirect:
        return _judge_redirect(page, policy)
    if is_not_found(outcome):
        how = outcome.problem.detail or f"HTTP {outcome.status}"
        return judge_next_page(page, f"is not found: {how}", endings)
    if not outcome.extractions:
        return GOOD
    first = outcome.extractions[0]
    if first.truncation and not policy.replay and _is_cut_short(page, first.truncation):
        return PageJudgement("its HTML is cut short")
    judgement = _judge_findings(page, policy, endings) if first.HasField("signs") else GOOD
    return judgement if judgement != GOOD else _judge_by_history(page, policy)


def _judge_by_history(page: PageEvidence, policy: Policy) -> PageJudgement:
    """Judge a page that looks whole, and may be another page than it was."""
    history, outcome, headings = page.history, page.outcome, policy.expectations.headings
    if page.spec.gone_check:
        return GOOD
    if history.heading and (now := headings.of(page.visits, outcome)) != history.heading:
        kept = headings.kept(page.visits, outcome, history.values)
        if has_shrunk(page) and not kept and (now or history.singles):
            return PageJudgement("it has lost its heading, and most of its size")
        if now:
            mark = digest(now, repr(kept).encode())
            return PageJudgement(doubtful=True, mark=mark, old_heading=history.heading)
    if page.spec.paging == v1.PAGING_ROLE_NAMED and gave_something(history):
        links = (link for each in outcome.extractions for link in each.links if link.paging)
        if next(links, v1.Link()).request.url != history.next.request.url:
            return PageJudgement(doubtful=True, may_repeat=True)
    return GOOD


def _is_cut_short(page: PageEvidence, truncation: v1.Truncation.ValueType) -> bool:
    """Some sites never close their pages, so it takes a loss or an abrupt end to tell."""
    amount = amount_of(page.outcome)
    if page.history.truncated:
        return False
    return amount < page.history.amount or (truncation == v1.TRUNCATION_ABRUPT and amount > 0)


def _is_retitled(page: PageEvidence, policy: Policy) -> bool:
    before = page.history.heading
    return bool(before) and policy.expectations.headings.of(page.visits, page.outcome) != before


def _judge_findings(
    page: PageEvidence, policy: Policy, endings: Collection[bytes]
) -> PageJudgement:
    """Judge a page on which the rules found little."""
    outcome = page.outcome
    signs = signs_of(outcome)
    shortfalls = [each for extraction in outcome.extractions for each in extraction.shortfalls]
    if _is_real(outcome, shortfalls, policy):
        return _judge_values(page, shortfalls, signs)
    singles = [each for each in shortfalls if each.kind == _SINGLE]
    doubt = GOOD
    for shortfall in singles:
        judgement = _judge_record(page, shortfall, signs, policy)
        if judgement.suspicion:
            empty = not shortfall.found or lacks_most(shortfall)
            mark = mark_of(signs) if empty and signs.excerpt else b""
            return PageJudgement(judgement.suspicion + _empty_fields(outcome, signs), mark=mark)
        doubt = judgement if judgement.doubtful else doubt
    if doubt.doubtful or any(each.found or not each.only_nulls for each in singles):
        return doubt
    judgement = judge_empty_page(page, shortfalls, signs, policy, endings)
    if judgement.suspicion and (step := _step_that_never_found(page, signs)):
        blame = f"`each` finds nothing at `{step}`, and the page before gave no record either"
        return judgement._replace(suspicion=blame)
    return judgement


def _step_that_never_found(page: PageEvidence, signs: v1.PageSigns) -> str:
    """The step of an `each` that is likelier at fault than this next page, if there is one."""
    spec, extractions = page.spec, page.outcome.extractions
    was_full = spec.after_records or gave_something(page.history)
    if not spec.paging or was_full or signs.challenge or signs.refuses:
        return ""
    failures = (each for extraction in extractions for each in extraction.failures)
    return next((each.step for each in failures if each.field == "(each)"), "")


def _empty_fields(outcome: v1.Outcome, signs: v1.PageSigns) -> str:
    """The first few, which is what to mend if the site was redesigned."""
    if signs.challenge or signs.refuses or not signs.excerpt:
        return ""
    failures = (each for extraction in outcome.extractions for each in extraction.failures)
    names = list(dict.fromkeys(f"{each.table}.{each.field}" for each in failures))
    return f"; empty: {', '.join(names[:3])}{', ...' * (len(names) > 3)}" if names else ""


def _is_real(outcome: v1.Outcome, shortfalls: list[v1.Shortfall], policy: Policy) -> bool:
    """Whether another rule or field found so much that the site must have given the page."""
    short = {each.name for each in shortfalls}
    own_record_is_short = any(each.kind == _SINGLE and each.targeted for each in shortfalls)
    for extraction in outcome.extractions:
        if extraction.value.json and not (extraction.shortfalls or own_record_is_short):
            return True
        for record in extraction.records:
            if record.table not in short and policy.expectations.shows_a_real_page(record):
                return True
    return False


def _judge_values(
    page: PageEvidence, shortfalls: list[v1.Shortfall], signs: v1.PageSigns
) -> PageJudgement:
    """Judge a page that several `from` fields read, if they found only its headings."""
    extractions = page.outcome.extractions
    empty = {each.name for each in shortfalls if each.kind == v1.SHORTFALL_KIND_VALUE}
    if not empty or any(each.records for each in extractions):
        return GOOD
    filled = [each.value.json for each in extractions if each.value.json and not each.shortfalls]
    values = {checksum(orjson.loads(each)) for each in filled}
    if not values.issubset(signs.headings):
        return GOOD
    lost = not empty.isdisjoint(page.history.lists)
    if signs.challenge or (lost and not values.issubset(page.history.values)):
        return suspect_for("it has only a heading, which is not the one expected", signs)
    if signs.refuses or len(empty) > len(values):
        return PageJudgement(doubtful=True, mark=mark_of(signs))
    return GOOD


def _judge_record(
    page: PageEvidence, shortfall: v1.Shortfall, signs: v1.PageSigns, policy: Policy
) -> PageJudgement:
    """Judge a page by a record, or a child's object, that lacks much."""
    history, name = page.history, shortfall.name
    is_child = any(visit.child and visit.rule == name for visit in page.visits)
    had = name in history.singles
    expected = had or shortfall.targeted or (not is_child and is_lone_start(page, policy))
    thin, refused = is_thin(shortfall, signs), signs.refuses or _is_blank(signs)
    if expected and not shortfall.found and (shortfall.only_nulls or shortfall.fields > 1):
        return suspect_for("the rules found nothing on it", signs)
    if had and shortfall.rejected:
        return suspect_for("it has lost a required field", signs)
    if shortfall.lacks_key and name in history.keyed:
        return suspect_for("it has lost its key", signs)
    if not thin:
        wanted = expected or is_child
        return _judge_full_record(page, shortfall, signs, policy) if wanted else GOOD
    if signs.challenge or (expected and refused and not shortfall.found):
        return suspect_for("it lacks most fields", signs)
    headings = has_only_headings(shortfall, signs) and not shortfall.key_values
    nameless = expected and headings and shortfall.lacks_key and lacks_most(shortfall)
    if nameless and signs.refuses:
        return suspect_for("it has a heading and no key", signs)
    new = set(shortfall.values).difference(history.values)
    if name in history.whole and new:
        if headings:
            return suspect_for("it has only a heading, which is not the one that it had", signs)
        # Of a child's two values, one may rightly go as the other changes: a price, and "Sold out".
        telling = not is_child or lacks_most(shortfall) or signs.refuses
        if telling and new.issuperset(shortfall.values):
            return suspect_for("it has lost most fields, and no value is as it was", signs)
    if nameless:
        # The heading tells more than the text, which may hold offers that change with each request.
        mark = digest(repr(list(shortfall.values)).encode())
        return PageJudgement(doubtful=True, mark=mark, text_mark=mark_of(signs))
    if not (expected or is_child or (page.spec.chain and shortfall.found)):
        return GOOD
    # Pages with keys of their own differ, however alike their texts. So do those with half of
    # their fields, unless the values too are the same.
    if lacks_most(shortfall):
        return PageJudgement(doubtful=True, mark=mark_of(signs, shortfall.key_values))
    if signs.refuses or (headings and new) or (name in history.whole and name not in history.keyed):
        return PageJudgement(doubtful=True, mark=mark_of(signs, shortfall.values))
    return GOOD


def _judge_full_record(
    page: PageEvidence, shortfall: v1.Shortfall, signs: v1.PageSigns, policy: Policy
) -> PageJudgement:
    """Judge a page that fills most of a rule's fields, and may word a refusal in them."""
    history, values = page.history, set(shortfall.values)
    if not (signs.refuses or signs.challenge or signs.not_found) or values.issubset(history.values):
        return GOOD
    all_new = shortfall.name in history.whole and values.isdisjoint(history.values)
    if signs.challenge or all_new or _is_retitled(page, policy):
        return suspect_for("its values have given way to a refusal", signs)
    if values.issubset(signs.headings):
        return PageJudgement(doubtful=True, mark=digest(repr(list(shortfall.values)).encode()))
    return PageJudgement(doubtful=True, mark=mark_of(signs, shortfall.key_values))


def _is_blank(signs: v1.PageSigns) -> bool:
    return bool(signs.text_digest) and not signs.excerpt


def _judge_redirect(page: PageEvidence, policy: Policy) -> PageJudgement:
    """A redirect is doubtful where a record was expected, unless the target will answer for it."""
    history, rules = page.history, policy.expectations
    if history.redirected:
        return GOOD
    if gave_something(history) or page.spec.paging == v1.PAGING_ROLE_NAMED:
        return PageJudgement(doubtful=True, emptied=list(history.lists))
    expected = rules.targets(page.url, page.visits)
    return PageJudgement(
        doubtful=expected and not rules.targets(page.outcome.redirect, page.visits)
    )


class AlikePages(NamedTuple):
    """The doubtful pages that share a mark."""

    pages: int = 0
    # Those whose text has their own id.
    named: int = 0
    # How many different headings they had in the baseline, if they are doubtful for a new one.
    old_headings: int = 0


def judge_among_others(
    alike: AlikePages, emptied: Sequence[str], ledger: v1.Ledger, policy: Policy
) -> str:
    """Why a doubtful page is suspect when the crawl has ended, or "" if it is good.

    `emptied` names what it no longer gives.
    """
    pages = counted(alike.pages, "page")
    if alike.old_headings >= RETITLED_PAGES:
        return f"{pages} that had headings of their own now have one and the same"
    # A block page's numbers match a URL's only by chance.
    if not alike.old_headings and alike.pages >= ALIKE_PAGES and 2 * alike.named <= alike.pages:
        return f"{pages} gave the same answer, with little or nothing in it"
    for name in emptied:
        empty, filled = ledger.emptied_pages.get(name, 0), ledger.filled_pages.get(name, 0)
        # One empty page is no alarm, unless its table has nothing else.
        alone = name in policy.expectations.list_tables and not any(
            table.records for table in ledger.run.tables if table.name == name
        )
        if empty > filled and (empty > 1 or alone):
            return f"it is now empty, as {empty:,} of the {empty + filled:,} pages of its kind are"
    return ""
