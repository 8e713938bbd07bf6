"""The pauses that hosts have asked for, kept for whichever process asks those hosts next."""

from collections.abc import Mapping, Sequence

from fyke.runtime.db.database import Connection
from fyke_coordinator.logic.politeness import HostPause


def save(db: Connection, pauses: Mapping[str, HostPause]) -> None:
    now = db.now()
    # Every run writes here, and two that took these rows in different orders would deadlock.
    db.lock("host pauses")
    db.execute("DELETE FROM host_pauses WHERE until < ?", now)
    db.insert(
        "host_pauses (host, until, noted, refusal)",
        [(host, now + pause.seconds, now, pause.refusal) for host, pause in pauses.items()],
        "ON CONFLICT (host) DO UPDATE SET until = excluded.until, noted = excluded.noted,"
        " refusal = excluded.refusal WHERE host_pauses.until < excluded.until"
        " OR host_pauses.noted > excluded.noted",
    )


def in_force(db: Connection, hosts: Sequence[str]) -> dict[str, HostPause]:
    """What is left of these hosts' pauses."""
    rows = db.rows_in("SELECT host, until, noted, refusal FROM host_pauses WHERE host IN ?*", hosts)
    now = db.now() if rows else 0
    left = {
        host: HostPause(until - max(now, noted), refusal)
        for host, until, noted, refusal in rows
        if until > now
    }
    # One that was noted under a fast clock counts from now.
    if early := {host: left[host] for host, _, noted, _ in rows if noted > now}:
        save(db, early)
    return left
