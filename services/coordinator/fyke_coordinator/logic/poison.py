"""What to do about a page whose worker died while it had the page."""

from fyke import v1
from fyke_coordinator.logic.verdict import Fate, Verdict

# Most workers that die were killed from outside, so one death proves nothing about a page.
DEATHS_BEFORE_ALONE = 2
DEATHS_BEFORE_FAILING = 4


def runs_alone(deaths: int) -> bool:
    """Whether the page gets a worker to itself, so that another death is surely its fault."""
    return deaths >= DEATHS_BEFORE_ALONE


def verdict_after(deaths: int) -> Verdict | None:
    """The page's failure, or None while it may be tried again."""
    if deaths < DEATHS_BEFORE_FAILING:
        return None
    return Verdict(Fate.FAIL, v1.REASON_POISON, "it killed each worker that took it")
