"""The port that Prometheus scrapes."""

import copy
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    MetricsHandler,
    disable_created_metrics,
    write_to_textfile,
)
from prometheus_client.metrics_core import Metric
from prometheus_client.parser import text_string_to_metric_families

from fyke.errors import FykeError
from fyke.runtime import metrics
from fyke.runtime.rpc.addresses import Address
from fyke.runtime.rpc.credentials import Credentials

log = logging.getLogger(__name__)

_SHARE_SECONDS = 2
_WORKER_GONE_SECONDS = 30


def _enable() -> None:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    metrics.enable()


def share_metrics(folder: str) -> None:
    """In a worker: keep leaving the metrics where the parent's port picks them up."""

    def share() -> None:
        while True:
            with suppress(OSError):
                write_to_textfile(f"{folder}/{os.getpid()}.prom", REGISTRY)
            time.sleep(_SHARE_SECONDS)

    _enable()
    threading.Thread(target=share, name="metrics", daemon=True).start()


class _WithWorkers:
    """This process's metrics, and those of its workers under the label `worker`."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def collect(self) -> list[Metric]:
        families = {family.name: family for family in REGISTRY.collect()}
        for file in self._folder.glob("*.prom") if self._folder else ():
            if time.time() - file.stat().st_mtime > _WORKER_GONE_SECONDS:
                continue
            for family in text_string_to_metric_families(file.read_text()):
                for sample in family.samples:
                    sample.labels["worker"] = file.stem
                if (known := families.setdefault(family.name, family)) is not family:
                    families[family.name] = merged = copy.copy(known)
                    merged.samples = known.samples + family.samples
        return list(families.values())


@contextmanager
def export_metrics(
    address: Address, credentials: Credentials, workers: Path | None
) -> Iterator[Address]:
    """Serve the metrics to callers with the credentials. Gives the address that was bound."""

    class _Handler(MetricsHandler):
        timeout = 10
        registry = CollectorRegistry()

        def do_GET(self) -> None:
            if credentials.accepts(self.headers.get("Authorization", "")):
                super().do_GET()
            else:
                self.send_error(HTTPStatus.UNAUTHORIZED)

    class _Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        allow_reuse_address = True
        daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            log.debug("a scrape from %s failed", client_address[0], exc_info=True)

    _enable()
    _Handler.registry.register(_WithWorkers(workers))
    try:
        server = _Server(address, _Handler)
    except OSError as error:
        raise FykeError(f"cannot listen on {address}: {error.strerror}") from None
    if credentials.tls:
        server.socket = credentials.server_context().wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
    with server:
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        try:
            yield Address(address.host, server.server_address[1])
        finally:
            server.shutdown()
