"""Whether a page that gives no item is really empty, ends its list, or is suspect."""

from collections.abc import Collection

from fyke import v1
from fyke.web import weburl
from fyke_coordinator.logic import traps
from fyke_coordinator.logic.expectations import (
    amount_of,
    gave_something,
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
    with_cause,
)
from fyke_coordinator.logic.policy import Policy


def judge_empty_page(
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
        is_lone_start(page, policy)
        and not (shortfalls or has_links or spec.paging or any(e.records for e in extractions))
    ):
        return suspect_for("it gives no record", signs)
    emptied = sorted(wanted.intersection(history.lists))
    lost_links = history.links and not has_links
    lacks_list = not has_links or (spec.after_records and bool(shortfalls))
    was_full = bool(emptied or lost_links)
    counted_page = spec.paging == v1.PAGING_ROLE_COUNTED
    asked_for = any(each.targeted or each.kind == v1.SHORTFALL_KIND_VALUE for each in shortfalls)
    meant_to_give = was_full or (not has_links and bool(spec.start or spec.paging or asked_for))
    if (
        (signs.challenge and (was_full or not has_links))
        or (signs.refuses and (meant_to_give or signs.bare or _lost_its_own_links(page)))
        or (was_full and not counted_page and _is_broken(page.outcome, shortfalls))
    ):
        return suspect_for("the rules found nothing on it", signs)
    if spec.paging and lacks_list:
        return judge_next_page(page, with_cause("lacks the list", signs), endings)
    may_be_empty = policy.expectations.may_be_empty
    emptied = [name for name in emptied if not may_be_empty(name)]
    if spec.recalled or (not emptied and any(map(may_be_empty, wanted))):
        return GOOD
    if emptied or lost_links:
        if signs.bare and has_shrunk(page):
            return suspect_for("it has lost the site's layout, and all that it gave", signs)
        return PageJudgement(doubtful=True, mark=mark_of(signs), emptied=emptied)
    # A page that was as empty in the baseline has been taken for real before.
    if signs.bare and meant_to_give and shortfalls and not history.body_bytes:
        if not page.outcome.body_bytes and page.outcome.status != 204:
            return PageJudgement("its body is empty")
        return PageJudgement(doubtful=True, mark=mark_of(signs))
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


def items_of(outcome: v1.Outcome) -> list[bytes]:
    """A list's records, less their page's URL, or else its links."""
    found = outcome.extractions
    records = [r.json.partition(b'"_url"')[0] for each in found for r in each.records]
    return records or [each.urls.encode() for each in found if each.urls]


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
        mark = mark_of(signs_of(page.outcome))
        return PageJudgement(doubtful=True, mark=mark, may_be_a_gap=True, endings=endings)
    return PageJudgement(endings=endings)
