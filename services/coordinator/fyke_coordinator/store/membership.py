"""Which coordinators are alive, and which partitions of the hosts each one owns.

A coordinator's id is its fencing token. Once its row is gone, it can commit nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

from fyke.runtime.db.database import Connection
from fyke_coordinator.store.schema import PARTITIONS


class MembershipView(NamedTuple):
    """The live coordinators, and one member's partitions, as of its last heartbeat."""

    # Each member's heartbeat count.
    beats: dict[int, int]
    owned: frozenset[int]
    # The owned partitions that are above a fair share.
    surplus: frozenset[int]


def next_number(db: Connection, sequence: str) -> int:
    db.execute(
        "INSERT INTO sequences (name, last) VALUES (?, 1)"
        " ON CONFLICT (name) DO UPDATE SET last = sequences.last + 1",
        sequence,
    )
    number: int = db.value("SELECT last FROM sequences WHERE name = ?", sequence)
    return number


def join(db: Connection, *, alone: bool) -> int:
    """Add a member. `alone`: no other process can have the database, so remove all others."""
    db.lock("membership")
    if alone:
        db.execute("DELETE FROM coordinators")
    member = next_number(db, "coordinators")
    db.execute("INSERT INTO coordinators (id, beat) VALUES (?, 0)", member)
    return member


def is_member(db: Connection, member: int) -> bool:
    return db.row("SELECT 1 FROM coordinators WHERE id = ?", member) is not None


def beat(db: Connection, member: int, silent: Sequence[tuple[int, int]]) -> MembershipView | None:
    """Show life, evict those whose count still stands where it did, and take free partitions."""
    db.lock("membership")
    if not db.execute("UPDATE coordinators SET beat = beat + 1 WHERE id = ?", member):
        return None
    db.execute_many("DELETE FROM coordinators WHERE id = ? AND beat = ?", silent)
    db.execute("DELETE FROM partitions WHERE owner NOT IN (SELECT id FROM coordinators)")
    beats = dict(db.rows("SELECT id, beat FROM coordinators"))
    owners = dict(db.rows("SELECT part, owner FROM partitions"))
    share = -(-PARTITIONS // len(beats))
    owned = sorted(part for part, owner in owners.items() if owner == member)
    free = [part for part in range(PARTITIONS) if part not in owners]
    taken = free[: max(0, share - len(owned))]
    db.insert("partitions (part, owner)", [(part, member) for part in taken])
    return MembershipView(beats, frozenset(owned + taken), frozenset(owned[share:]))


def give_up(db: Connection, member: int, parts: frozenset[int]) -> None:
    db.lock("membership")
    db.rows_in("DELETE FROM partitions WHERE owner = ? AND part IN ?*", list(parts), member)


def leave(db: Connection, member: int) -> None:
    db.lock("membership")
    db.execute("DELETE FROM coordinators WHERE id = ?", member)
