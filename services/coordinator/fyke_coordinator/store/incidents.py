"""Which pages are behind a run's counts of rejected records, field errors and retries."""

from fyke import v1
from fyke.runtime.db.database import Connection

FAILURE_KINDS = {
    v1.URL_INCIDENT_REJECTED: (v1.FAILURE_KIND_REQUIRED,),
    v1.URL_INCIDENT_FIELD_ERROR: (v1.FAILURE_KIND_CONVERSION, v1.FAILURE_KIND_ERROR),
}


def note(db: Connection, task: int, incident: v1.UrlIncident.ValueType) -> None:
    db.insert("incidents (id, kind)", [(task, incident)], "ON CONFLICT (id, kind) DO NOTHING")
