"""A task's result, as the store's steps read it."""

from fyke import v1
from fyke_coordinator.store.tasks import Task


class TaskAnswer:
    """A result that answers a task's visits from `first` on, with its parts read only once."""

    __slots__ = ("extractions", "first", "outcome", "redirect", "result", "task")

    def __init__(self, task: Task, result: v1.StoredResult, first: int = 0) -> None:
        self.task = task
        self.result = result
        self.first = first
        self.outcome = outcome = result.outcome
        self.redirect = outcome.redirect
        self.extractions = outcome.extractions[:]
