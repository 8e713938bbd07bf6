"""The standard gRPC health service, on the main port and on a plain port of its own."""

import asyncio
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from fyke.runtime.rpc.admission import shows_token
from fyke.runtime.rpc.credentials import Credentials
from fyke.runtime.rpc.protocol import GRPC_SERVICES, full_name
from fyke.runtime.rpc.server import EXCLUSIVE_PORT

# A Watch tells a caller that has the token which egress IP this process has, in this header.
EGRESS_HEADER = "fyke-egress"
# An event loop that has not turned for so long is stuck, not busy.
STUCK_SECONDS = 60

_Reply = health_pb2.HealthCheckResponse


class HealthService:
    """Answers gRPC health checks: serving, unless the process is draining or stuck."""

    def __init__(self, services: Iterable[str], credentials: Credentials, egress: str) -> None:
        self._names = {"", *(full_name(name) for name in services if name in GRPC_SERVICES)}
        self._credentials = credentials
        self._egress = egress
        self._turned = time.monotonic()
        self.draining = asyncio.Event()

    def answer_to(self, names: Iterable[str]) -> None:
        self._names.update(names)

    async def beat(self) -> None:
        while True:
            self._turned = time.monotonic()
            await asyncio.sleep(1)

    def _reply(self, service: str) -> Any:
        if service not in self._names:
            return _Reply(status=_Reply.SERVICE_UNKNOWN)
        unwell = self.draining.is_set() or time.monotonic() - self._turned > STUCK_SECONDS
        return _Reply(status=_Reply.NOT_SERVING if unwell else _Reply.SERVING)

    def _check(self, request: Any, context: Any) -> Any:
        if request.service not in self._names:
            context.set_code(grpc.StatusCode.NOT_FOUND)
        return self._reply(request.service)

    def add_to(self, server: grpc.aio.Server) -> None:
        async def check(request: Any, context: Any) -> Any:
            return self._check(request, context)

        async def watch(request: Any, context: Any) -> None:
            if shows_token(self._credentials, context.invocation_metadata()):
                await context.send_initial_metadata([(EGRESS_HEADER, self._egress)])
            await context.write(self._reply(request.service))
            await self.draining.wait()
            await context.write(self._reply(request.service))

        _add(server, Check=check, Watch=watch)

    def probe_server(self) -> grpc.Server:
        """Make a server for Consul and the kubelet. It answers while the event loop is busy."""
        server = grpc.server(ThreadPoolExecutor(2, "health"), options=[EXCLUSIVE_PORT])
        _add(server, Check=self._check)
        return server


def _add(server: Any, **methods: Any) -> None:
    servicer = health_pb2_grpc.HealthServicer()
    vars(servicer).update(methods)
    health_pb2_grpc.add_HealthServicer_to_server(servicer, server)
