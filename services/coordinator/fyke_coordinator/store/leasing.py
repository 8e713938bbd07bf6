"""Hands pending tasks to a coordinator, host by host in turn, within the page limits."""

from collections import Counter
from dataclasses import dataclass, field

from fyke import v1
from fyke_coordinator.logic.policy import RANK_PAID
from fyke_coordinator.logic.politeness import HostPause
from fyke_coordinator.logic.verdict import MAX_BACKOFF_SECONDS
from fyke_coordinator.store import host_pauses, results
from fyke_coordinator.store.tasks import DELAYED, LEASED, PENDING, SKIPPED, Task, Tasks
from fyke_coordinator.store.transaction import Transaction

# Leased and not yet sent, in one run at one coordinator.
MAX_HELD = 20_000
_CHUNK = 5000


@dataclass
class LeaseGrant:
    """The tasks that one cycle has leased, and whether more can be had."""

    leased: list[Task] = field(default_factory=list)
    # By task: the last run's result, which stands if the page has not changed.
    earlier: dict[int, v1.StoredResult] = field(default_factory=dict)
    # By task, in a replay: the page.
    archived: dict[int, bytes] = field(default_factory=dict)
    # The hosts that have more to give.
    backlogged: set[str] = field(default_factory=set)
    # Of the hosts that are new to the coordinator, those that have asked for a pause.
    pauses: dict[str, HostPause] = field(default_factory=dict)
    # Tasks were ended instead of leased, so asking again at once may give more.
    again: bool = False


def release(tasks: Tasks, run: int, where: str = "", *parameters: int) -> None:
    """Queue leased tasks again, at no charge."""
    for task in tasks.select(f"run = ? AND state = {LEASED} {where}", run, *parameters):
        task.state, task.owner = PENDING, 0
    tasks.flush()


def wake_delayed(tx: Transaction, now: float) -> None:
    # No retry waits this long, so a later time was set under a fast clock.
    latest = now + 2 * MAX_BACKOFF_SECONDS
    if not tx.ledger.next_due or now < tx.ledger.next_due <= latest:
        return
    delayed = f"run = ? AND state = {DELAYED}"
    due, bound = ("due > ?", latest) if tx.ledger.next_due > latest else ("due <= ?", now)
    for task in tx.tasks.select(f"{delayed} AND {due} LIMIT {_CHUNK}", tx.run, bound):
        task.state = PENDING
    tx.tasks.flush()
    tx.ledger.next_due = tx.db.value(f"SELECT MIN(due) FROM tasks WHERE {delayed}", tx.run) or 0


def pages_left(tx: Transaction) -> int:
    limit = tx.policy.job.limits.pages
    return max(0, limit - tx.ledger.pages) if limit else 1 << 62


def refund(tx: Transaction, task: Task) -> None:
    """Give back what the page limits were charged for a task that gave no page."""
    if tx.policy.has_budget and not task.spec.kind:
        tx.ledger.pages -= 1
        tx.db.execute("UPDATE budgets SET pages = pages - 1 WHERE id = ?", task.start)


def lease(tx: Transaction, owner: int, held: dict[str, int], now: float) -> LeaseGrant:
    """Top up the hosts that `owner` is responsible for. `held` is what it has yet to send."""
    grant, ahead = LeaseGrant(), tx.policy.leased_ahead
    room = MAX_HELD - sum(held.values())
    most = len(held) + min(max(room, 0), 2 * tx.policy.connections)
    hosts = tx.db.rows(
        "SELECT host, pending FROM hosts WHERE run = ? AND pending > 0"
        " AND part IN (SELECT part FROM partitions WHERE owner = ?) ORDER BY turn LIMIT ?",
        tx.run,
        owner,
        most,
    )
    # Paid tasks come first in a host's queue, and are all that may go once the limit is reached.
    only_paid = "" if pages_left(tx) else f"AND rank = {RANK_PAID}"
    where = f"run = ? AND host = ? AND state = {PENDING} {only_paid} ORDER BY rank, id LIMIT ?"
    chosen, served = [], []
    for host, pending in hosts:
        wanted = ahead - held.get(host, 0)
        if 2 * wanted >= ahead and room > 0:
            tasks = tx.tasks.select(where, tx.run, host, min(wanted, room))
            chosen += tasks
            served.append(host)
            room, pending = room - len(tasks), pending - len(tasks)
        if pending:
            grant.backlogged.add(host)
    sql = "UPDATE hosts SET turn = ? WHERE run = ? AND host IN ?*"
    tx.db.rows_in(sql, served, now, tx.run)
    if not tx.policy.replay:
        grant.pauses = host_pauses.in_force(tx.db, [host for host in served if host not in held])
    tasks = _charge(tx, chosen) if tx.policy.has_budget else chosen
    skipped = len(tasks) < len(chosen) and any(task.state == SKIPPED for task in chosen)
    grant.again = skipped or (bool(tasks) and len(hosts) == most)
    for task in tasks:
        task.state, task.owner, task.rank = LEASED, owner, RANK_PAID
    grant.leased = tasks
    _add_pages(tx, grant)
    return grant


def _charge(tx: Transaction, tasks: list[Task]) -> list[Task]:
    """Charge the page limits, and give the tasks within them. Sitemaps and files are free."""
    per_start = tx.policy.job.limits.pages_per_start
    starts = list({task.start for task in tasks}) if per_start else []
    spent = Counter(dict(tx.db.rows_in("SELECT id, pages FROM budgets WHERE id IN ?*", starts)))
    allowed = []
    for task in tasks:
        if not (task.paid or task.frozen.kind):
            if per_start and spent[task.start] >= per_start:
                tx.end(task, SKIPPED, v1.REASON_PAGE_LIMIT, f"pages_per_start is {per_start}")
                continue
            if not pages_left(tx):
                continue
            spent[task.start] += 1
            tx.ledger.pages += 1
        allowed.append(task)
    tx.db.insert(
        "budgets (id, pages)",
        [(start, spent[start]) for start in starts],
        "ON CONFLICT (id) DO UPDATE SET pages = excluded.pages",
    )
    return allowed


def _add_pages(tx: Transaction, grant: LeaseGrant) -> None:
    ledger = tx.ledger
    if ledger.run.replay:
        grant.archived = results.archived(tx.db, ledger.archive, grant.leased)
    elif ledger.baseline:
        # A page that was suspect is fetched whole, in case a 304 or `revisit` brought its answer.
        fresh = [task for task in grant.leased if not _was_suspect(task)]
        grant.earlier = results.earlier(tx.db, results.kept_from(ledger), fresh, tx.policy)


def _was_suspect(task: Task) -> bool:
    return any(each.problem.reason == v1.REASON_SUSPECT for each in task.frozen.message.attempts)


def skip_past_limit(tx: Transaction) -> bool:
    """With the page limit reached and nothing paid for left, skip some of the rest."""
    ledger = tx.ledger
    if pages_left(tx) or ledger.run.counts.leased or ledger.next_due:
        return False
    pending = f"run = ? AND state = {PENDING}"
    if tx.db.value(
        "SELECT 1 FROM hosts h WHERE run = ? AND pending > 0 AND EXISTS (SELECT 1 FROM tasks"
        f" WHERE run = h.run AND host = h.host AND state = {PENDING} AND rank = {RANK_PAID})",
        tx.run,
    ):
        return False
    ledger.sources_done, ledger.await_input, ledger.recall = True, False, False
    tasks = tx.tasks.select(f"{pending} LIMIT {_CHUNK}", tx.run)
    for task in tasks:
        tx.end(task, SKIPPED, v1.REASON_PAGE_LIMIT)
    tx.flush()
    return bool(tasks)
