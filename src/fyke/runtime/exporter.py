"""The port that Prometheus scrapes."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import MetricsHandler, disable_created_metrics

from fyke.errors import FykeError
from fyke.runtime.addresses import Address
from fyke.runtime.credentials import Credentials

log = logging.getLogger(__name__)


@contextmanager
def export_metrics(address: Address, credentials: Credentials) -> Iterator[Address]:
    """Serve the metrics to callers with the credentials. Gives the address that was bound."""

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            if credentials.accepts(self.headers.get("Authorization", "")):
                super().do_GET()
            else:
                self.send_error(HTTPStatus.UNAUTHORIZED)

    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        allow_reuse_address = True
        daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            log.debug("a scrape from %s failed", client_address[0], exc_info=True)

    disable_created_metrics()  # type: ignore[no-untyped-call]
    try:
        server = Server(address, Handler)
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
