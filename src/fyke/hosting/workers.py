"""Starts the worker processes, and restarts those that die."""

import asyncio
import contextlib
import dataclasses
import json
import os
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from fyke.errors import FykeError
from fyke.hosting import processes
from fyke.hosting.processes import WorkerProcess
from fyke.runtime.peers import Instance, Peers
from fyke.runtime.scratch import scratch_folder
from fyke.runtime.settings import Settings

_MAX_FAILED_STARTS = 5
_MAX_SOCKET_FOLDER = 70


def socket_folder() -> contextlib.AbstractContextManager[Path]:
    """A private folder whose name leaves room for a socket's, within the system's 107 bytes."""
    short = len(os.fsencode(tempfile.gettempdir())) <= _MAX_SOCKET_FOLDER
    return scratch_folder(None if short else "/tmp")


class WorkerPool:
    """Keeps the worker processes running. Each hosts a fetcher and an extractor."""

    def __init__(
        self,
        settings: Settings,
        peers: Peers,
        services: str,
        folder: Path,
        reporting: dict[str, object],
    ) -> None:
        self._peers = peers
        self._folder = folder
        self._egress = settings.egress
        self.services_address = services or f"unix:{folder / 'services'}"
        self._config = {
            "settings": dataclasses.asdict(settings),
            "services": self.services_address,
            **reporting,
        }
        self._ready: list[str] = []
        self._started = 0
        self._processes: set[WorkerProcess] = set()
        # Started before anything else, so that they load while this process does.
        first = [self._spawn() for _ in range(processes.worker_count())]
        self._keepers = [asyncio.create_task(self._keep(process)) for process in first]

    def _spawn(self) -> WorkerProcess:
        self._started += 1
        process = processes.start()
        assert process.stdin
        config = {**self._config, "socket": self._folder / str(self._started)}
        with contextlib.suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), json.dumps(config, default=str).encode() + b"\n")
        self._processes.add(process)
        return process

    async def _keep(self, process: WorkerProcess) -> None:
        failed_starts = 0
        while True:
            first_line = await self._follow(process)
            process.kill()
            status = self._reap(process)
            if first_line.startswith("unix:"):
                failed_starts = 0
            elif first_line:
                raise FykeError(json.loads(first_line))
            elif (failed_starts := failed_starts + 1) == _MAX_FAILED_STARTS:
                raise FykeError(f"a worker process cannot start (status {status})")
            process = self._spawn()

    async def _follow(self, process: WorkerProcess) -> str:
        """List the worker among the peers while it lives. Return its address, or its error."""
        output = asyncio.StreamReader()
        assert process.stdout
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(output), process.stdout
        )
        try:
            line = (await output.readline()).decode().strip()
            if line.startswith("unix:"):
                self._offer([*self._ready, line])
                await output.read()
                self._offer([address for address in self._ready if address != line])
            return line
        finally:
            transport.close()

    def _offer(self, addresses: list[str]) -> None:
        self._ready = addresses
        self._peers.set_instances("fetcher", [Instance(each, self._egress) for each in addresses])
        self._peers.set_instances("extractor", [Instance(each) for each in addresses])

    def _reap(self, process: WorkerProcess) -> int:
        assert process.stdin
        process.stdin.close()
        self._processes.remove(process)
        return process.wait()

    async def failure(self) -> None:
        """Wait until the workers cannot be kept running, and raise the reason."""
        done, _ = await asyncio.wait(self._keepers, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()

    async def stop(self) -> None:
        """Kill the workers, and do not wait for them to end."""
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)
        # A worker keeps nothing, and may still be starting.
        for process in self._processes:
            process.kill()

    async def close(self) -> None:
        await self.stop()
        for process in list(self._processes):
            self._reap(process)


@contextlib.asynccontextmanager
async def worker_pool(
    settings: Settings,
    peers: Peers,
    services_address: str = "",
    *,
    log: tuple[str, str] | None = None,
    metrics_folder: Path | None = None,
) -> AsyncIterator[WorkerPool]:
    """Run workers as the fetchers and extractors of `peers`.

    They reach the other services at `services_address`. Those of a served process log with the
    format and level in `log`, and leave their metrics in `metrics_folder`.
    """
    with socket_folder() as folder:
        pool = WorkerPool(
            settings, peers, services_address, folder, {"log": log, "metrics": metrics_folder}
        )
        try:
            yield pool
        finally:
            await pool.close()
