"""The life of a served process: listen, join the cluster, serve until a signal, and drain."""

import asyncio
import logging
import signal
from collections.abc import Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import grpc
from grpc_reflection.v1alpha import reflection

from fyke.errors import FykeError
from fyke.hosting.workers import socket_folder, worker_pool
from fyke.model.version import __version__
from fyke.runtime import logs, metrics
from fyke.runtime.db.lock import hold
from fyke.runtime.fixed_peers import FixedPeers
from fyke.runtime.memory import tune_collector
from fyke.runtime.peers import Peers
from fyke.runtime.rpc.addresses import Address
from fyke.runtime.rpc.admission import AdmissionControl
from fyke.runtime.rpc.batches import Batcher
from fyke.runtime.rpc.credentials import Credentials
from fyke.runtime.rpc.health import HealthService
from fyke.runtime.rpc.protocol import GRPC_SERVICES, full_name
from fyke.runtime.rpc.server import make_server
from fyke.runtime.scratch import keep_temporary_files_in
from fyke.runtime.services import host
from fyke.runtime.settings import Settings

if TYPE_CHECKING:
    from fyke.runtime.consul.membership import Membership

log = logging.getLogger(__name__)

DISCOVERED = ("coordinator", "fetcher", "extractor", "urlgen", "cookies")
_CALLS = {
    "coordinator": DISCOVERED,
    "console": DISCOVERED,
    "fetcher": ("extractor", "cookies"),
    "extractor": ("coordinator",),
}
_PACE_SECONDS = 0.015

_SERVING = metrics.Gauge("serving", "1 while the service takes work.", "service", "version")
_PEERS = metrics.Gauge("peers", "Instances known to this process.", "service", "state")


@dataclass(frozen=True, kw_only=True)
class ServeOptions:
    """What `fyke serve` was asked to host, and where."""

    services: tuple[str, ...]
    settings: Settings
    credentials: Credentials
    # None where the console is the only service.
    listen: Address | None
    health: Address | None
    metrics: Address | None
    metrics_token: str
    # The host under which peers reach this process.
    advertise: str
    consul: str
    consul_token: str
    fixed_peers: Mapping[str, list[str]]
    # Fetch and extract in a pool of processes, to use every core.
    workers: bool
    # The format and the level.
    log: tuple[str, str]
    drain_seconds: float


class ServedProcess:
    """Hosts services until a signal comes, and then lets them finish their work."""

    def __init__(self, options: ServeOptions) -> None:
        self._options = options
        self._services = {*options.services}
        if "coordinator" in self._services:
            self._services.add("registry")
        self._called = {peer for name in options.services for peer in _CALLS.get(name, ())}
        lone_console = options.services == ("console",)
        self._peers = Peers(options.credentials, through_coordinator=lone_console)
        self._admission = AdmissionControl(options.credentials, options.settings.max_calls)
        self._health = HealthService(self._services, options.credentials, options.settings.egress)
        self._stack = AsyncExitStack()
        self._signalled = asyncio.Event()
        self._tasks: list[asyncio.Task[Any]] = []

    async def run(self) -> None:
        logs.configure(*self._options.log)
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._signalled.set)
        async with self._stack:
            membership = await self._start()
            tune_collector()
            self._in_background(self._signalled.wait())
            ended, _ = await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            self._signalled.clear()
            draining = self._in_background(self._drain(membership))
            second_signal = self._in_background(self._signalled.wait())
            await asyncio.wait([draining, second_signal], return_when=asyncio.FIRST_COMPLETED)
        for task in ended:
            task.result()
        log.info("stopped")

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.append(task)
        self._stack.callback(task.cancel)
        return task

    async def _start(self) -> "Membership | None":
        options, settings = self._options, self._options.settings
        folder = self._stack.enter_context(socket_folder()) if options.workers else None
        if "fetcher" in self._services:
            # Only rendering needs a temporary folder, and a container may have none.
            with suppress(OSError):
                keep_temporary_files_in(self._stack.enter_context(socket_folder()))
        scraped = self._export_metrics(options.metrics, folder) if options.metrics else None
        if self._services & {"coordinator", "cookies"} and not settings.database_url:
            self._stack.enter_context(hold(settings.state))
        if options.consul or options.fixed_peers:
            Batcher.pace_seconds = _PACE_SECONDS
        fixed = [FixedPeers(self._peers, *entry) for entry in options.fixed_peers.items()]
        await self._stack.enter_async_context(host(self._services, settings, self._peers))
        for service in fixed:
            self._in_background(service.follow())
        self._in_background(self._health.beat())
        self._in_background(self._count_peers())
        if folder:
            await self._start_workers(folder)
        addresses = {}
        if options.listen:
            listening = await self._listen(options.listen)
            addresses = dict.fromkeys(options.services, listening)
        if "console" in self._services:
            addresses["console"] = Address.parse(settings.console)
        probed = self._answer_probes(options.health) if options.health else None
        for name, address in addresses.items():
            _SERVING.set(1, name, __version__)
            log.info("%s is on %s%s", name, "http://" * (name == "console"), address)
        return self._join_consul(addresses, probed, scraped) if options.consul and probed else None

    def _export_metrics(self, address: Address, folder: Path | None) -> Address:
        from fyke.runtime.exporter import export_metrics

        credentials = replace(self._options.credentials, token=self._options.metrics_token)
        bound = self._stack.enter_context(export_metrics(address, credentials, folder))
        log.info("metrics are on %s", bound)
        return bound

    async def _count_peers(self) -> None:
        while True:
            for name in self._called:
                healthy = [each.healthy for each in self._peers.instances(name)]
                _PEERS.set(healthy.count(True), name, "healthy")
                _PEERS.set(healthy.count(False), name, "unhealthy")
            await self._peers.changed()

    async def _start_workers(self, folder: Path) -> None:
        address = f"unix:{folder}/services"
        server = make_server(self._peers.local)
        server.add_insecure_port(address)
        await server.start()
        self._stack.push_async_callback(server.stop, None)
        options = self._options
        workers = worker_pool(
            options.settings,
            self._peers,
            address,
            log=options.log,
            metrics_folder=folder if options.metrics else None,
        )
        pool = await self._stack.enter_async_context(workers)
        self._in_background(pool.failure())

    def _offered(self) -> dict[str, Any]:
        """The services on the port. A coordinator adds its peers', so clients need one address."""
        options = self._options
        known = DISCOVERED if options.consul else options.fixed_peers
        passed_on = known if "coordinator" in self._services else ()
        return {name: getattr(self._peers, name) for name in passed_on} | self._peers.local

    async def _listen(self, address: Address) -> Address:
        offered = self._offered()
        server = make_server(offered, self._admission)
        self._health.add_to(server)
        names = [full_name(name) for name in GRPC_SERVICES if name in offered]
        reflection.enable_server_reflection(
            [*names, "grpc.health.v1.Health", reflection.SERVICE_NAME], server
        )
        bound = _bind(server, address, self._options.credentials)
        await server.start()
        self._stack.push_async_callback(server.stop, 0.5)
        return bound

    def _answer_probes(self, address: Address) -> Address:
        server = self._health.probe_server()
        bound = _bind(server, address, Credentials())
        server.start()
        self._stack.callback(lambda: server.stop(None).wait())
        return bound

    def _join_consul(
        self, addresses: Mapping[str, Address], probed: Address, scraped: Address | None
    ) -> "Membership":
        from fyke.runtime.consul import discovery
        from fyke.runtime.consul.agent import ConsulClient
        from fyke.runtime.consul.membership import Membership

        options = self._options

        def advertised(address: Address) -> Address:
            return Address(options.advertise, address.port) if address.is_wildcard else address

        agent = ConsulClient(options.consul, options.consul_token)
        membership = Membership(
            agent,
            {name: Address(options.advertise, each.port) for name, each in addresses.items()},
            health=advertised(probed),
            scraped=advertised(scraped) if scraped else None,
            egress=options.settings.egress,
        )
        self._health.answer_to(map(membership.check_name, addresses))
        self._in_background(membership.keep())
        for name in self._called - options.fixed_peers.keys():
            self._in_background(discovery.follow(agent, self._peers, name))
        return membership

    async def _drain(self, membership: "Membership | None") -> None:
        log.info("draining")
        self._health.draining.set()
        for name in self._options.services:
            _SERVING.set(0, name, __version__)
        # Alongside, so that a Consul that is down does not hold up the drain.
        leaving = self._in_background(membership.leave()) if membership else None
        try:
            async with asyncio.timeout(self._options.drain_seconds):
                # Those that hand out work stop before those that do it.
                for service in reversed(self._peers.local.values()):
                    await service.drain()
                await self._admission.calls_finished()
                if leaving:
                    await leaving
        except TimeoutError:
            log.warning("work is still in hand after %g seconds", self._options.drain_seconds)


def _bind(server: Any, address: Address, credentials: Credentials) -> Address:
    try:
        if not credentials.tls:
            return Address(address.host, server.add_insecure_port(str(address)))
        paths = (credentials.tls_key, credentials.tls_cert, credentials.tls_ca)
        key, certificate, authority = (Path(path).read_bytes() for path in paths)
        tls = grpc.ssl_server_credentials([(key, certificate)], authority, require_client_auth=True)
        return Address(address.host, server.add_secure_port(str(address), tls))
    except RuntimeError:
        cause = "the port is taken, or the address is not this machine's"
        raise FykeError(f"cannot listen on {address}: {cause}") from None
