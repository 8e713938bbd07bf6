"""Reading a run while it is being written."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator

from fyke import v1
from fyke.errors import ConflictError, HeldError
from fyke.runtime.db.database import Connection, Database
from fyke_coordinator.store import ledger, records, results, unnumbered

FOLLOW_SECONDS = 0.1
_ARCHIVE_PAGES = 50


class Streams:
    """Follows a run's state, records or archive in the store, for any number of readers."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._milestone = asyncio.Event()
        # Why this process has given up on a run, for those who wait for it.
        self.halted: dict[int, Exception] = {}

    def announce(self) -> None:
        """A run has changed state: wake the readers early."""
        self._milestone.set()
        self._milestone = asyncio.Event()

    async def _pause(self, run: int, milestone: asyncio.Event, seconds: float) -> None:
        if run in self.halted:
            raise self.halted[run]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await milestone.wait()

    async def states(self, run: int) -> AsyncGenerator[v1.Run, None]:
        while True:
            milestone = self._milestone
            state = (await self._database.read(ledger.read, run)).run
            yield state
            if state.state not in ledger.UNFINISHED:
                return
            await self._pause(run, milestone, 2.5 * FOLLOW_SECONDS)

    async def records(
        self,
        run: int,
        cursor: int,
        table: str,
        *,
        events: bool,
        wait: bool = True,
        unless_held: bool = False,
    ) -> AsyncGenerator[v1.RecordBatch, None]:
        def read(db: Connection) -> tuple[v1.Ledger, list[v1.RecordBatch]]:
            accounts = ledger.read(db, run)
            batches = records.read(db, run, cursor, table, events=events)
            # Records that were numbered after the ledger was read may belong to a held run.
            numbered = accounts.events if events else accounts.records
            if batches and batches[-1].cursor > numbered:
                accounts = ledger.read(db, run)
            return accounts, batches

        def check(db: Connection) -> None:
            records.check_count(db, run, ledger.read(db, run), events=events)

        if not cursor:
            await self._database.read(check)
        while True:
            milestone = self._milestone
            accounts, batches = await self._database.read(read)
            if wait and accounts.run.state == v1.RUN_STATE_CANCELLED:
                raise ConflictError(f"the run of {accounts.run.ref.job} was cancelled")
            if accounts.run.held and unless_held:
                ref = accounts.run.ref
                raise HeldError(f"run {ref.number} of {ref.job} is held")
            if accounts.run.held and events:
                return
            for batch in batches:
                yield batch
            stored = accounts.events if events else accounts.records
            cursor = batches[-1].cursor if batches else max(cursor, stored)
            if cursor >= stored:
                if accounts.phase == v1.PHASE_CRAWLED or not wait:
                    break
                await self._pause(run, milestone, FOLLOW_SECONDS)
        if accounts.run.state == v1.RUN_STATE_CANCELLED and not events:
            async for batch in self._left_by_cancel(run, accounts, cursor, table):
                yield batch

    async def _left_by_cancel(
        self, run: int, accounts: v1.Ledger, cursor: int, table: str
    ) -> AsyncGenerator[v1.RecordBatch, None]:
        """Keyed records that were never numbered. They cannot change now, so they come last."""
        before = accounts.records
        for part in await self._database.read(unnumbered.of_run, run, accounts):
            if table in ("", part.table) and cursor < before + part.records:
                skip = max(cursor - before, 0)
                for batch in await self._database.read(part.batches, before, skip):
                    yield batch
            before += part.records

    async def archive(self, run: int, name: str, url: str = "") -> AsyncGenerator[bytes, None]:
        from fyke.web import warc

        yield warc.warcinfo(name)
        after = b""
        while pages := await self._database.read(
            results.read_pages, run, after, _ARCHIVE_PAGES, url
        ):
            after = pages[-1][0]
            for start in range(0, len(pages), 4):
                yield b"".join(record for _, record in pages[start : start + 4])
