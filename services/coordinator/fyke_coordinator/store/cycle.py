"""A crawl's one transaction: commit what has come back, lease more, and see if it has ended."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from fyke import v1
from fyke.errors import UnavailableError
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.politeness import HostPause
from fyke_coordinator.logic.seen_links import SeenLinks
from fyke_coordinator.store import finishing, host_pauses, leasing, ledger, membership, rescoping
from fyke_coordinator.store.commit import Commit, FinishedTask
from fyke_coordinator.store.transaction import changing


@dataclass
class CycleInput:
    """What a crawl loop has gathered since its last cycle, and what it asks of this one."""

    owner: int
    finished: Sequence[FinishedTask] = ()
    # For each host, the tasks leased and not yet sent. None: lease nothing.
    held: dict[str, int] | None = None
    # The leases of coordinators that are gone return to the queue, and with `own`, this one's.
    release_orphans: bool = False
    release_own: bool = False
    jar_versions: dict[str, int] = field(default_factory=dict)
    session_egress: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    pauses: dict[str, HostPause] = field(default_factory=dict)
    # None: as it is.
    obstacle: str | None = None


def commit_and_lease(
    db: Connection, run: int, policy: Policy, seen: SeenLinks, given: CycleInput
) -> tuple[v1.Ledger, leasing.LeaseGrant]:
    now, grant = time.time(), leasing.LeaseGrant()
    with changing(db, run, policy, seen) as tx:
        if not membership.is_member(db, given.owner):
            raise UnavailableError("this coordinator's lease has expired")
        if given.pauses:
            host_pauses.save(db, given.pauses)
        if tx.ledger.run.state not in ledger.UNFINISHED:
            return tx.ledger, grant
        if given.finished:
            Commit(tx).apply(given.finished, given.owner)
            tx.flush()
            finishing.list_pages(tx)
        if given.release_own:
            leasing.release(tx.tasks, run, "AND owner = ?", given.owner)
        if given.release_orphans:
            leasing.release(tx.tasks, run, "AND owner NOT IN (SELECT id FROM coordinators)")
        _note(tx.ledger, given)
        importing = tx.ledger.run.replay and tx.ledger.await_input
        if given.held is None or tx.ledger.run.state != v1.RUN_STATE_RUNNING or importing:
            return tx.ledger, grant
        if tx.ledger.rescope_from:
            rescoping.judge_again(tx)
            grant.again = True
        else:
            leasing.wake_delayed(tx, now)
            grant = leasing.lease(tx, given.owner, given.held, now)
            tx.flush()
            grant.again |= leasing.skip_past_limit(tx)
            grant.again |= finishing.advance(tx)
    return tx.ledger, grant


def _note(accounts: v1.Ledger, given: CycleInput) -> None:
    for jar, version in given.jar_versions.items():
        accounts.jar_versions[jar] = max(accounts.jar_versions[jar], version)
    for session, egress in given.session_egress.items():
        accounts.session_egress.setdefault(session, egress)
    for finished in given.finished:
        if finished.index and (result := finished.result()) and not result.spared:
            ahead = result.outcome.clock_ahead_seconds
            accounts.clock_ahead_seconds = max(accounts.clock_ahead_seconds, ahead)
    for notice in given.notices:
        ledger.add_notice(accounts, notice)
    if given.obstacle is not None:
        accounts.run.obstacle = given.obstacle
