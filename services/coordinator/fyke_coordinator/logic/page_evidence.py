"""What is known of a page that is judged, and the forms that a judgement takes."""

from collections.abc import Sequence
from typing import NamedTuple

from fyke import v1
from fyke_coordinator.logic.identity import digest
from fyke_coordinator.logic.policy import Policy

# A page that is this many times smaller than it was has lost more than its items.
_SHRUNK = 4
_SMALL_BYTES = 100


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
    # Its `next` has changed, as it would if the site had given an earlier page of the list.
    may_repeat: bool = False
    # For a page that is doubtful for its new heading: the one that it had.
    old_heading: bytes = b""
    # How its list ended, for the next run to recognize.
    endings: Sequence[bytes] = ()


GOOD = PageJudgement()


def is_not_found(outcome: v1.Outcome) -> bool:
    return outcome.status in (404, 410) or outcome.problem.reason == v1.REASON_NOT_FOUND


def signs_of(outcome: v1.Outcome) -> v1.PageSigns:
    return outcome.extractions[0].signs if outcome.extractions else v1.PageSigns()


def with_cause(finding: str, signs: v1.PageSigns) -> str:
    """The finding, with what the page is or says."""
    if signs.challenge:
        return f"{finding}; it is a block page from {signs.challenge}"
    if signs.excerpt:
        return f"{finding}; it says {signs.excerpt!r}"
    return f"{finding}; it has no text" if signs.text_digest else finding


def suspect_for(finding: str, signs: v1.PageSigns) -> PageJudgement:
    return PageJudgement(with_cause(finding, signs))


def is_lone_start(page: PageEvidence, policy: Policy) -> bool:
    """Whether the page is a start that can only be there for its own record."""
    rules = policy.expectations
    lone = page.spec.start and rules.has_single_rules and not rules.follows_links
    return lone and not policy.replay


def mark_of(signs: v1.PageSigns, values: Sequence[int] = ()) -> bytes:
    return signs.text_digest and digest(signs.text_digest, repr(list(values)).encode())


def has_shrunk(page: PageEvidence) -> bool:
    return page.history.body_bytes > _SHRUNK * max(page.outcome.body_bytes, _SMALL_BYTES)
