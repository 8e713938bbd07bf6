"""Jars in a database.

One counter gives every jar its versions, so they never fall, even for a jar that was removed. A
row holds the version that last changed it, and a deleted cookie stays for a while as an expired
row: the changes since a version are then one query.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass

from fyke import v1
from fyke.runtime.db.database import Connection
from fyke.web.jar.cookie import DELETED, Cookie, from_message, set_time
from fyke.web.jar.jar import MAX_PER_JAR, Jar
from fyke.web.jar.parse import is_within

MIGRATIONS = (
    """
    CREATE TABLE cookie_clock (version INTEGER NOT NULL, cleared INTEGER NOT NULL);
    INSERT INTO cookie_clock VALUES (0, 0);
    CREATE TABLE cookie_jars (
        name TEXT PRIMARY KEY, version INTEGER NOT NULL, oldest_version INTEGER NOT NULL,
        keep_after INTEGER NOT NULL, swept_version INTEGER NOT NULL, added INTEGER NOT NULL
    );
    CREATE TABLE cookies (
        session TEXT NOT NULL, domain TEXT NOT NULL, id BLOB NOT NULL, version INTEGER NOT NULL,
        expires INTEGER NOT NULL, changed INTEGER NOT NULL, cookie BLOB NOT NULL,
        PRIMARY KEY (session, domain, id)
    );
    CREATE INDEX cookies_by_version ON cookies (session, version)
    """,
    "CREATE TABLE cookie_edits (name TEXT PRIMARY KEY, version INTEGER NOT NULL, at REAL NOT NULL)",
)
# New rows in a jar between two sweeps of its expired and surplus ones.
SWEEP_AFTER = 5000
# By then, no request that was sent before an import or a clear is still in flight.
EDIT_SECONDS = 24 * 3600


@dataclass
class _JarRow:
    name: str
    version: int
    # A copy from before this version has missed deletions that left no row, and must start again.
    # It may keep what was changed after `keep_after`.
    oldest_version: int
    keep_after: int
    swept_version: int = 0
    added: int = 0


def _jar_row(db: Connection, session: str) -> _JarRow:
    """Read a jar's row. A jar that is not stored is empty as of the latest version."""
    row = db.row("SELECT * FROM cookie_jars WHERE name = ?", session)
    if row:
        return _JarRow(*row)
    version, cleared = db.rows("SELECT version, cleared FROM cookie_clock")[0]
    return _JarRow(session, version, version, cleared)


def _next_version(db: Connection) -> int:
    db.execute("UPDATE cookie_clock SET version = version + 1")
    return int(db.value("SELECT version FROM cookie_clock"))


def _id(cookie: Cookie) -> bytes:
    # A name and a path together may be too long for PostgreSQL's index.
    identity = b"%b;%d;%b" % (cookie.name, cookie.host_only, cookie.path.encode())
    return hashlib.blake2b(identity, digest_size=16).digest()


def _parse(blob: bytes) -> Cookie:
    return from_message(v1.Cookie.FromString(blob))


def _stored(db: Connection, session: str, domains: Iterable[str]) -> dict[Cookie, int]:
    """The cookies of these domains, each with its version."""
    sql = "SELECT cookie, version FROM cookies WHERE session = ? AND domain IN ?*"
    return {_parse(blob): version for blob, version in db.rows_in(sql, list(domains), session)}


def load(db: Connection, session: str, domains: Iterable[str]) -> Jar:
    return Jar(_stored(db, session, domains))


def cookies_of(db: Connection, session: str, domain: str, now: int) -> list[Cookie]:
    """The unexpired cookies at or under a domain, if one is given; oldest first."""
    sql = "SELECT domain, cookie FROM cookies WHERE session = ? AND expires > ?"
    rows = db.rows(sql, session, now)
    cookies = (_parse(blob) for own, blob in rows if not domain or is_within(own, domain))
    return sorted(cookies, key=lambda cookie: (cookie.domain, cookie.created))


def sessions(db: Connection, now: int) -> list[v1.Session]:
    rows = db.rows(
        "SELECT name, count(*), cookie_jars.version FROM cookie_jars JOIN cookies ON session = name"
        " WHERE expires > ? GROUP BY name, cookie_jars.version",
        now,
    )
    return [v1.Session(name=name, cookies=n, version=version) for name, n, version in sorted(rows)]


def change(
    db: Connection,
    session: str,
    domains: Iterable[str],
    make: Callable[[Jar], list[Cookie]],
    now: int,
) -> tuple[int, int]:
    """Let `make` change these domains of a jar. Gives the number of changes, and the version."""
    db.lock("cookies")
    before = _stored(db, session, domains)
    old, jar = Jar(before), Jar(before)
    changes = make(jar)
    state = _jar_row(db, session)
    # Copies need to hear of a cookie if the store, or the copy that sent a change, had it wrong.
    news = {
        winner
        for each in changes
        if (winner := jar.find(each))
        and not all(other and winner.says_the_same(other) for other in (each, old.find(each)))
    }
    if news:
        state.version = _next_version(db)
    rows = []
    for cookie in jar:
        if cookie in news or cookie not in before:
            earlier = old.find(cookie)
            state.added += earlier is None
            version = before[earlier] if earlier and cookie not in news else state.version
            place = (session, cookie.domain, _id(cookie))
            blob = cookie.to_message().SerializeToString()
            rows.append((*place, version, cookie.expires, cookie.changed, blob))
    db.insert(
        "cookies (session, domain, id, version, expires, changed, cookie)",
        rows,
        "ON CONFLICT (session, domain, id) DO UPDATE SET version = excluded.version,"
        " expires = excluded.expires, changed = excluded.changed, cookie = excluded.cookie",
    )
    _delete(db, [(session, each.domain, _id(each)) for each in before if not jar.find(each)])
    if state.added >= SWEEP_AFTER:
        _sweep(db, state, now)
    if news:
        db.execute("DELETE FROM cookie_jars WHERE name = ?", session)
        db.execute("INSERT INTO cookie_jars VALUES (?, ?, ?, ?, ?, ?)", *astuple(state))
    return len(changes), state.version


def _delete(db: Connection, places: Sequence[Sequence[object]]) -> None:
    db.execute_many("DELETE FROM cookies WHERE session = ? AND domain = ? AND id = ?", places)


def _sweep(db: Connection, state: _JarRow, now: int) -> None:
    # Rows since the last sweep are spared, so that copies in use need not start again.
    expired = "FROM cookies WHERE session = ? AND version <= ? AND expires <= ?"
    parameters = (state.name, state.swept_version, now)
    version, changed = db.rows(f"SELECT max(version), max(changed) {expired}", *parameters)[0]
    if db.execute(f"DELETE {expired}", *parameters):
        state.oldest_version = max(state.oldest_version, version)
        state.keep_after = max(state.keep_after, changed)
    surplus = db.value("SELECT count(*) FROM cookies WHERE session = ?", state.name) - MAX_PER_JAR
    if surplus > 0:
        stalest = "SELECT session, domain, id FROM cookies WHERE session = ? ORDER BY changed"
        _delete(db, db.rows(f"{stalest} LIMIT ?", state.name, surplus))
    state.swept_version, state.added = state.version, 0


def put(db: Connection, session: str, cookies: Sequence[Cookie], now: int) -> int:
    """Store changes; one with no time of its own is made now. Gives the version."""

    def make(jar: Jar) -> list[Cookie]:
        for cookie in cookies:
            (jar.merge if cookie.changed else jar.set)(cookie, now)
        return list(cookies)

    return change(db, session, {cookie.domain for cookie in cookies}, make, now)[1]


def _note_edit(db: Connection, session: str) -> None:
    db.execute(
        "DELETE FROM cookie_edits WHERE name = ? OR at < ?", session, db.now() - EDIT_SECONDS
    )
    version = _jar_row(db, session).version
    db.execute("INSERT INTO cookie_edits VALUES (?, ?, ?)", session, version, db.now())


def _edited(db: Connection, session: str) -> int:
    return db.value("SELECT version FROM cookie_edits WHERE name = ?", session) or 0


def put_edit(db: Connection, session: str, cookies: Sequence[Cookie], now: int) -> None:
    put(db, session, cookies, now)
    if cookies:
        _note_edit(db, session)


def put_received(
    db: Connection, jars: Mapping[str, Sequence[tuple[Cookie, float]]], now: int
) -> dict[str, int]:
    """Store replies' cookies, each with the jar's version when its request was sent.

    A site that renews its cookie with every reply must not undo an import or a clear.
    """
    db.lock("cookies")
    current = {}
    for session, cookies in jars.items():
        edited = _edited(db, session)
        current[session] = [cookie for cookie, sent_with in cookies if sent_with >= edited]
    return put_all(db, current, now)


def put_all(db: Connection, jars: Mapping[str, Sequence[Cookie]], now: int) -> dict[str, int]:
    return {
        session: put(db, session, cookies, now) if cookies else _jar_row(db, session).version
        for session, cookies in jars.items()
    }


def clear(db: Connection, session: str, domain: str, name: bytes, now: int) -> int:
    db.lock("cookies")
    if domain or name:
        found = [each for each in cookies_of(db, session, domain, now) if name in (b"", each.name)]
        deletions = [each._replace(value=b"", expires=DELETED, changed=0) for each in found]
        put_edit(db, session, deletions, now)
        return len(found)
    rows = "FROM cookies WHERE session = ?"
    removed = int(db.value(f"SELECT count(*) {rows} AND expires > ?", session, now))
    cleared = max(now, db.value(f"SELECT max(changed) {rows}", session) or 0)
    db.execute(f"DELETE {rows}", session)
    if db.execute("DELETE FROM cookie_jars WHERE name = ?", session):
        _next_version(db)
        db.execute("UPDATE cookie_clock SET cleared = ? WHERE cleared < ?", cleared, cleared)
        _note_edit(db, session)
    return removed


def changes_since(db: Connection, versions: Mapping[str, int], now: int) -> list[v1.JarChanges]:
    found = []
    for session, version in versions.items():
        state = _jar_row(db, session)
        changes = v1.JarChanges(session=session, version=state.version, edited=_edited(db, session))
        if not max(state.oldest_version, changes.edited) <= version <= state.version:
            changes.reset = True
            # A copy that is ahead came from another database.
            set_time(changes.keep_after, now if version > state.version else state.keep_after)
        sql = "SELECT cookie FROM cookies WHERE session = ? AND version > ? ORDER BY version"
        for (blob,) in db.rows(sql, session, 0 if changes.reset else version):
            changes.cookies.add().MergeFromString(blob)
        found.append(changes)
    return found
