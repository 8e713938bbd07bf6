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
from fyke.web import weburl
from fyke_coordinator.logic import traps
from fyke_coordinator.logic.expectations import (
    amount_of,
    gave_something,
    has_only_headings,
    is_thin,
)
from fyke_coordinator.logic.identity import digest
from fyke_coordinator.logic.policy import Policy

# This many doubtful pages that look the same are suspect.
ALIKE_PAGES = 5
# So are this many that had headings of their own, and now have the same one.
RETITLED_PAGES = 3
# A page that is suspect in this many runs in a row is gone, if few of its host's pages are suspect.
RUNS_UNTIL_GONE = 3
FEW_SUSPECTS = 0.1

# A page that is this many times smaller than it was has lost more than its items.
_SHRUNK = 4

_SINGLE = v1.SHORTFALL_KIND_UNSPECIFIED


class PageEvidence(NamedTuple):
    """A page's answer, and what is known of the page."""

    url: str
    spec: v1.TaskSpec
    # Those that the outcome's extractions answer.
    visits: Sequence[v1.Visit]
    outcome: v1.Outcome
    history: v1.PageHistory
    # The rules' `when` tests are those of the run that the history comes from.
    same_tests: bool = True


class PageJudgement(NamedTuple):
    """What to make of a page. With nothing set, it is good."""

    # Why it is suspect.
    suspicion: str = ""
    doubtful: bool = False
    # For a doubtful or suspect page: what it shares with the pages that look the same.
    mark: bytes = b""
    # For a doubtful page whose `mark` is not that of its text: the one that is.
    text_mark: bytes = b""
    # The tables and child visits for which it gave something in the baseline, and now does not.
    emptied: Sequence[str] = ()
    # It may end its list: that depends on whether the page that used to follow is still there.
    may_be_a_gap: bool = False
    # For a page that is doubtful for its new heading: the one that it had.
    old_heading: bytes = b""
    # How its list ended, for the next run to recognize.
    endings: Sequence[bytes] = ()


GOOD = PageJudgement()


def is_not_found(outcome: v1.Outcome) -> bool:
    return outcome.status in (404, 410) or outcome.problem.reason == v1.REASON_NOT_FOUND


def needs_judging(spec: v1.TaskSpec, outcome: v1.Outcome) -> bool:
    """False for most pages: the extractor adds signs only to those that gave little."""
    if extractions := outcome.extractions:
        first = extractions[0]
        return first.HasField("signs") or bool(first.truncation)
    return not spec.kind and bool(outcome.redirect or spec.paging)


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
    if judgement != GOOD or not _is_retitled(page, policy):
        return judgement
    headings = policy.expectations.headings
    kept = headings.kept(page.visits, outcome, page.history.values)
    mark = digest(headings.of(page.visits, outcome), repr(kept).encode())
    return PageJudgement(doubtful=True, mark=mark, old_heading=page.history.heading)


def _is_cut_short(page: PageEvidence, truncation: v1.Truncation.ValueType) -> bool:
    """Some sites never close their pages, so it takes a loss or an abrupt end to tell."""
    amount = amount_of(page.outcome)
    if page.history.truncated:
        return False
    return amount < page.history.amount or (truncation == v1.TRUNCATION_ABRUPT and amount > 0)


def _is_retitled(page: PageEvidence, policy: Policy) -> bool:
    if not (before := page.history.heading) or page.spec.gone_check:
        return False
    return policy.expectations.headings.of(page.visits, page.outcome) not in (b"", before)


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
            mark = _mark(signs) if empty and signs.excerpt else b""
            return PageJudgement(judgement.suspicion + _empty_fields(outcome, signs), mark=mark)
        doubt = judgement if judgement.doubtful else doubt
    if doubt.doubtful or any(each.found or not each.only_nulls for each in singles):
        return doubt
    return _judge_empty_page(page, shortfalls, signs, policy, endings)


def signs_of(outcome: v1.Outcome) -> v1.PageSigns:
    return outcome.extractions[0].signs if outcome.extractions else v1.PageSigns()


def with_cause(finding: str, signs: v1.PageSigns) -> str:
    """The finding, with what the page is or says."""
    if signs.challenge:
        return f"{finding}; it is a block page from {signs.challenge}"
    if signs.excerpt:
        return f"{finding}; it says {signs.excerpt!r}"
    return f"{finding}; it has no text" if signs.text_digest else finding


def _suspect(finding: str, signs: v1.PageSigns) -> PageJudgement:
    return PageJudgement(with_cause(finding, signs))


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
        return _suspect("it has only a heading, which is not the one expected", signs)
    if signs.refuses or len(empty) > len(values):
        return PageJudgement(doubtful=True, mark=_mark(signs))
    return GOOD


def _is_lone_start(page: PageEvidence, policy: Policy) -> bool:
    """Whether the page is a start that can only be there for its own record."""
    rules = policy.expectations
    lone = page.spec.start and rules.has_single_rules and not rules.follows_links
    return lone and not policy.replay


def _judge_record(
    page: PageEvidence, shortfall: v1.Shortfall, signs: v1.PageSigns, policy: Policy
) -> PageJudgement:
    """Judge a page by a record, or a child's object, that lacks much."""
    history, name = page.history, shortfall.name
    is_child = any(visit.child and visit.rule == name for visit in page.visits)
    had = name in history.singles
    expected = had or shortfall.targeted or (not is_child and _is_lone_start(page, policy))
    thin, refused = is_thin(shortfall, signs), signs.refuses or _is_blank(signs)
    if expected and not shortfall.found and (shortfall.only_nulls or shortfall.fields > 1):
        return _suspect("the rules found nothing on it", signs)
    if had and shortfall.rejected:
        return _suspect("it has lost a required field", signs)
    if shortfall.lacks_key and name in history.keyed:
        return _suspect("it has lost its key", signs)
    if not thin:
        wanted = expected or is_child
        return _judge_full_record(page, shortfall, signs, policy) if wanted else GOOD
    if signs.challenge or (expected and refused and not shortfall.found):
        return _suspect("it lacks most fields", signs)
    headings = has_only_headings(shortfall, signs) and not shortfall.key_values
    nameless = expected and headings and shortfall.lacks_key and lacks_most(shortfall)
    if nameless and signs.refuses:
        return _suspect("it has a heading and no key", signs)
    new = set(shortfall.values).difference(history.values)
    if name in history.whole and new:
        if headings:
            return _suspect("it has only a heading, which is not the one that it had", signs)
        # Of a child's two values, one may rightly go as the other changes: a price, and "Sold out".
        telling = not is_child or lacks_most(shortfall) or signs.refuses
        if telling and new.issuperset(shortfall.values):
            return _suspect("it has lost most fields, and no value is as it was", signs)
    if nameless:
        # The heading tells more than the text, which may hold offers that change with each request.
        mark = digest(repr(list(shortfall.values)).encode())
        return PageJudgement(doubtful=True, mark=mark, text_mark=_mark(signs))
    if not (expected or is_child or (page.spec.chain and shortfall.found)):
        return GOOD
    # Pages with keys of their own differ, however alike their texts. So do those with half of
    # their fields, unless the values too are the same.
    if lacks_most(shortfall):
        return PageJudgement(doubtful=True, mark=_mark(signs, shortfall.key_values))
    if signs.refuses or (headings and new) or (name in history.whole and name not in history.keyed):
        return PageJudgement(doubtful=True, mark=_mark(signs, shortfall.values))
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
        return _suspect("its values have given way to a refusal", signs)
    if values.issubset(signs.headings):
        return PageJudgement(doubtful=True, mark=digest(repr(list(shortfall.values)).encode()))
    return PageJudgement(doubtful=True, mark=_mark(signs, shortfall.key_values))


def _is_blank(signs: v1.PageSigns) -> bool:
    return bool(signs.text_digest) and not signs.excerpt


def _mark(signs: v1.PageSigns, values: Sequence[int] = ()) -> bytes:
    return signs.text_digest and digest(signs.text_digest, repr(list(values)).encode())


def _judge_empty_page(
    page: PageEvidence,
    shortfalls: list[v1.Shortfall],
    signs: v1.PageSigns,
    policy: Policy,
    endings: Collection[bytes],
) -> PageJudgement:
    """Judge a page on which no list has items and no rule found a record."""
    spec, history, extractions = page.spec, page.history, page.outcome.extractions
    if signs.ends_list and not signs.repeats and history.lists and history.HasField("next"):
        # An empty array ends the list, unless the page after it still has items.
        return PageJudgement(doubtful=True, may_be_a_gap=True)
    if signs.ends_list or any(each.rejected for each in extractions):
        return GOOD
    wanted = {each.name for each in shortfalls}
    wanted.update(visit.rule for visit in page.visits if visit.child)
    if page.same_tests:
        wanted |= policy.expectations.tables_for(page.url, page.visits)
    wanted -= {record.table for each in extractions for record in each.records}
    has_links = _has_links(page.url, page.outcome)
    if wanted.intersection(history.singles) or (
        _is_lone_start(page, policy)
        and not (shortfalls or has_links or spec.paging or any(e.records for e in extractions))
    ):
        return _suspect("it gives no record", signs)
    emptied = sorted(wanted.intersection(history.lists))
    lost_links = history.links and not has_links
    lacks_list = not has_links or (spec.after_records and bool(shortfalls))
    was_full = bool(emptied or lost_links)
    counted_page = spec.paging == v1.PAGING_ROLE_COUNTED
    asked_for = any(each.targeted or each.kind == v1.SHORTFALL_KIND_VALUE for each in shortfalls)
    meant_to_give = was_full or (not has_links and bool(spec.start or spec.paging or asked_for))
    if (
        (signs.challenge and (was_full or not has_links))
        or (signs.refuses and (meant_to_give or _lost_its_own_links(page)))
        or (was_full and not counted_page and _is_broken(page.outcome, shortfalls))
    ):
        return _suspect("the rules found nothing on it", signs)
    if spec.paging and lacks_list:
        return judge_next_page(page, with_cause("lacks the list", signs), endings)
    may_be_empty = policy.expectations.may_be_empty
    emptied = [name for name in emptied if not may_be_empty(name)]
    if spec.recalled or (not emptied and any(map(may_be_empty, wanted))):
        return GOOD
    if emptied or lost_links:
        if signs.bare and history.body_bytes > _SHRUNK * max(page.outcome.body_bytes, 100):
            return _suspect("it has lost the site's layout, and all that it gave", signs)
        return PageJudgement(doubtful=True, mark=_mark(signs), emptied=emptied)
    # A page that was as empty in the baseline has been taken for real before.
    if signs.bare and meant_to_give and shortfalls and not history.body_bytes:
        if not page.outcome.body_bytes and page.outcome.status != 204:
            return PageJudgement("its body is empty")
        return PageJudgement(doubtful=True, mark=_mark(signs))
    return GOOD


def _lost_its_own_links(page: PageEvidence) -> bool:
    """Whether a page of links may have only those of the site's menus left."""
    named = page.spec.paging == v1.PAGING_ROLE_NAMED
    return page.history.amount > amount_of(page.outcome) or (named and not page.history.links)


def _is_broken(outcome: v1.Outcome, shortfalls: list[v1.Shortfall]) -> bool:
    """Whether the body is empty, or not of the type that the rules read."""
    empty = not outcome.body_bytes and outcome.status != 204
    return empty or any(each.error for each in shortfalls)


def has_items(url: str, outcome: v1.Outcome) -> bool:
    """Whether a list's page gave records or, if its rules only follow links, any of those."""
    if any(each.records for each in outcome.extractions):
        return True
    lacks_list = any(each.shortfalls for each in outcome.extractions)
    return not (lacks_list or signs_of(outcome).ends_list) and _has_links(url, outcome)


def _has_links(url: str, outcome: v1.Outcome) -> bool:
    """Whether the page leads to others of its site, other than by `next`."""
    host = weburl.host_of(url)
    return any(
        f"//{host}" in each.urls or not all(link.paging for link in each.links)
        for each in outcome.extractions
    )


def judge_next_page(page: PageEvidence, finding: str, known: Collection[bytes]) -> PageJudgement:
    """Judge a `next` page that is not found, or lacks the list."""
    if not page.spec.paging:
        return GOOD
    look = b"404" if is_not_found(page.outcome) else signs_of(page.outcome).text_digest
    status = b"%d" % page.outcome.status
    endings = [digest(traps.list_shape(page.url), look), digest(page.url.encode(), status)]
    was_full = gave_something(page.history)
    if page.spec.paging == v1.PAGING_ROLE_COUNTED:
        endings = []
    elif not any(each in known for each in endings):
        suspicion = f"the page before names it as the next, but it {finding}"
        return PageJudgement(suspicion, endings=() if was_full else endings)
    is_child = any(visit.child for visit in page.visits)
    if (was_full and page.history.HasField("next")) or not (is_child or is_not_found(page.outcome)):
        mark = _mark(signs_of(page.outcome))
        return PageJudgement(doubtful=True, mark=mark, may_be_a_gap=True, endings=endings)
    return PageJudgement(endings=endings)


def _judge_redirect(page: PageEvidence, policy: Policy) -> PageJudgement:
    """A redirect is doubtful where a record was expected, unless the target will answer for it."""
    history, rules = page.history, policy.expectations
    if history.redirected:
        return GOOD
    named = page.spec.paging == v1.PAGING_ROLE_NAMED
    if history.singles or history.lists or (history.links and page.spec.paging) or named:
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
