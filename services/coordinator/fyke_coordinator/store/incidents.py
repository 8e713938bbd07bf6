"""Which pages are behind a run's counts, such as those of rejected records and of retries."""

from collections.abc import Iterable

from fyke import v1
from fyke.runtime.db.database import Connection

FAILURE_KINDS = {
    v1.URL_INCIDENT_REJECTED: (v1.FAILURE_KIND_REQUIRED,),
    v1.URL_INCIDENT_FIELD_ERROR: (v1.FAILURE_KIND_CONVERSION, v1.FAILURE_KIND_ERROR),
}


def note(db: Connection, task: int, incident: v1.UrlIncident.ValueType) -> None:
    note_all(db, [task], incident)


def note_all(db: Connection, tasks: Iterable[int], incident: v1.UrlIncident.ValueType) -> None:
    rows = [(task, incident) for task in tasks]
    db.insert("incidents (id, kind)", rows, "ON CONFLICT (id, kind) DO NOTHING")


def forget(db: Connection, task: int, incident: v1.UrlIncident.ValueType) -> None:
    db.execute("DELETE FROM incidents WHERE id = ? AND kind = ?", task, incident)
