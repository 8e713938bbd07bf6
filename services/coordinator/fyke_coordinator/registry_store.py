"""The registry's versions in the database. A version is never changed once it is written."""

from fyke import v1
from fyke.errors import ConflictError, NotFoundError
from fyke.runtime.db.database import Connection, Row

MIGRATIONS = [
    """
    CREATE TABLE rule_versions (
        revision INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        version INTEGER NOT NULL,
        request_id TEXT UNIQUE,
        body BLOB NOT NULL,
        UNIQUE (name, version)
    )
    """
]


def _versions(rows: list[Row]) -> list[v1.RuleVersion]:
    return [v1.RuleVersion.FromString(bytes(body)) for (body,) in rows]


def _first(db: Connection, condition: str, *parameters: object) -> v1.RuleVersion | None:
    rows = db.rows(f"SELECT body FROM rule_versions WHERE {condition} LIMIT 1", *parameters)
    return next(iter(_versions(rows)), None)


def _newest(db: Connection, name: str) -> v1.RuleVersion:
    if newest := _first(db, "name = ? ORDER BY version DESC", name):
        return newest
    raise NotFoundError(f"the registry has no rules named {name!r}")


def revision(db: Connection) -> int:
    return db.value("SELECT max(revision) FROM rule_versions") or 0


def get(db: Connection, name: str, version: int) -> v1.RuleVersion:
    newest = _newest(db, name)
    found = _first(db, "name = ? AND version = ?", name, version) if version else newest
    if not found:
        raise NotFoundError(f"{name!r} has no version {version}; its newest is {newest.version}")
    if found.deleted:
        raise NotFoundError(f"{name!r} was deleted in version {found.version}")
    return found


def history(db: Connection, name: str) -> list[v1.RuleVersion]:
    _newest(db, name)
    return _versions(
        db.rows("SELECT body FROM rule_versions WHERE name = ? ORDER BY version DESC", name)
    )


def changes(db: Connection, since: int) -> v1.WatchRulesResponse:
    """The newest version of each name that has changed, by name."""
    rows = db.rows(
        "SELECT body FROM rule_versions WHERE revision IN"
        " (SELECT max(revision) FROM rule_versions WHERE revision > ? GROUP BY name)",
        since,
    )
    changed = sorted(_versions(rows), key=lambda rules: rules.name)
    return v1.WatchRulesResponse(changed=changed, revision=revision(db))


def _begin(db: Connection, name: str, request_id: str) -> v1.RuleVersion | None:
    """Gives the result of an earlier call with this ID.

    The lock lasts until the commit, so revisions become visible in their order.
    """
    db.lock("registry")
    earlier = _first(db, "request_id = ?", request_id) if request_id else None
    if earlier and earlier.name != name:
        raise ConflictError(f"request_id was already used for {earlier.name!r}")
    return earlier


def _append(db: Connection, rules: v1.RuleVersion, request_id: str) -> v1.RuleVersion:
    last = db.value("SELECT max(version) FROM rule_versions WHERE name = ?", rules.name)
    rules.version, rules.revision = (last or 0) + 1, revision(db) + 1
    rules.created.GetCurrentTime()
    db.execute(
        "INSERT INTO rule_versions VALUES (?, ?, ?, ?, ?)",
        rules.revision,
        rules.name,
        rules.version,
        request_id or None,
        rules.SerializeToString(),
    )
    return rules


def put(
    db: Connection, rules: v1.RuleVersion, request_id: str, expected: int | None = None
) -> v1.RuleVersion:
    if earlier := _begin(db, rules.name, request_id):
        return earlier
    newest = _first(db, "name = ? ORDER BY version DESC", rules.name)
    current = newest.version if newest and not newest.deleted else 0
    if expected not in (None, current):
        state = f"is at version {current}" if current else "is not published"
        raise ConflictError(f"{rules.name!r} {state}, and expected_version is {expected}")
    return _append(db, rules, request_id)


def roll_back(db: Connection, name: str, version: int, request_id: str) -> v1.RuleVersion:
    if earlier := _begin(db, name, request_id):
        return earlier
    if not version:
        before = (rules for rules in history(db, name)[1:] if not rules.deleted)
        version = next((rules.version for rules in before), 0)
    if not version:
        raise ConflictError(f"{name!r} has no earlier version")
    rules = get(db, name, version)
    rules.comment = f"rolled back to version {version}"
    return _append(db, rules, request_id)


def delete(db: Connection, name: str) -> None:
    _begin(db, name, "")
    if not _newest(db, name).deleted:
        _append(db, v1.RuleVersion(name=name, deleted=True), "")
