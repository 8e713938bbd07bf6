"""Which start a page descends from, and whether another run has that start too."""

from collections.abc import Sequence

from fyke import v1
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic.policy import source_of
from fyke_coordinator.store import schema, tasks
from fyke_coordinator.store.tasks import Task


def sources_of(db: Connection, pages: Sequence[Task]) -> list[list[bytes]]:
    """For each page, the names of its start: its template's, if it has one, and its request's."""
    ids = list({task.start for task in pages if task.start != task.id})
    roots = {task.id: task for task in (*pages, *tasks.select_in(db, "id", ids))}
    return [
        [root.spec.source, root.page] if root.spec.source else [root.page]
        for root in (roots.get(task.start, task) for task in pages)
    ]


def are_shared(
    db: Connection, sources: Sequence[Sequence[bytes]], run: int, job: v1.Job
) -> list[bool]:
    """Whether that run, of that job, has each of these starts."""
    known = {source_of(start) for start in job.starts} - {b""}
    prefix = schema.key_prefix(run)
    unknown = {prefix + name for names in sources for name in names if name not in known}
    known.update(task.page for task in tasks.select_in(db, "key", [*unknown]) if task.spec.start)
    return [not known.isdisjoint(names) for names in sources]
