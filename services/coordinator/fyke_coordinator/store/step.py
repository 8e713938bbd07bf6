"""A crawl's one transaction: commit what has come back, lease more, and see if it has ended."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from fyke import v1
from fyke.errors import UnavailableError
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import finishing, leasing, ledger, membership, rescoping
from fyke_coordinator.store.commit import Commit, Finished
from fyke_coordinator.store.leads import Seen
from fyke_coordinator.store.transaction import changing


@dataclass
class Step:
    """What a coordinator brings to the transaction."""

    owner: int
    finished: Sequence[Finished] = ()
    # For each host, the tasks leased and not yet sent. None: lease nothing.
    held: dict[str, int] | None = None
    # The leases of coordinators that are gone return to the queue, and with `own`, this one's.
    release_orphans: bool = False
    release_own: bool = False
    jar_versions: dict[str, int] = field(default_factory=dict)
    session_egress: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    # None: as it is.
    obstacle: str | None = None


def take(
    db: Connection, run: int, policy: Policy, seen: Seen, step: Step
) -> tuple[v1.Ledger, leasing.Grant]:
    now, grant = time.time(), leasing.Grant()
    with changing(db, run, policy, seen) as tx:
        if not membership.is_member(db, step.owner):
            raise UnavailableError("this coordinator's lease has expired")
        if tx.ledger.run.state not in ledger.UNFINISHED:
            return tx.ledger, grant
        if step.finished:
            Commit(tx, now).apply(step.finished, step.owner)
            tx.flush()
            finishing.list_pages(tx)
        if step.release_own:
            leasing.release(tx.tasks, run, "AND owner = ?", step.owner)
        if step.release_orphans:
            leasing.release(tx.tasks, run, "AND owner NOT IN (SELECT id FROM coordinators)")
        _note(tx.ledger, step)
        importing = tx.ledger.run.replay and tx.ledger.await_input
        if step.held is None or tx.ledger.run.state != v1.RUN_STATE_RUNNING or importing:
            return tx.ledger, grant
        if tx.ledger.rescope_from:
            rescoping.judge_again(tx)
            grant.again = True
        else:
            leasing.wake_delayed(tx, now)
            grant = leasing.lease(tx, step.owner, step.held, now)
            tx.flush()
            grant.again |= leasing.skip_past_limit(tx)
            grant.again |= finishing.advance(tx)
    return tx.ledger, grant


def _note(accounts: v1.Ledger, step: Step) -> None:
    for jar, version in step.jar_versions.items():
        accounts.jar_versions[jar] = max(accounts.jar_versions[jar], version)
    for session, egress in step.session_egress.items():
        accounts.session_egress.setdefault(session, egress)
    for notice in step.notices:
        ledger.add_notice(accounts, notice)
    if step.obstacle is not None:
        accounts.run.obstacle = step.obstacle
