"""Calls to a Consul agent."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

import consul

from fyke.errors import BadInputError, ForbiddenError, UnavailableError

_TIMEOUT_SECONDS = 10


def consul_name(service: str) -> str:
    return f"fyke-{service}"


class ConsulClient:
    """Calls a Consul agent's HTTP API without blocking the event loop."""

    def __init__(self, url: str, token: str) -> None:
        # Kubernetes fills in no variable, such as the node's IP, in a ConfigMap's values.
        url = os.path.expandvars(url)
        if "$" in url:
            raise BadInputError("--consul names a variable that is not set")
        try:
            parts = urlsplit(url if "//" in url else f"http://{url}")
            port = parts.port or 8500
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError
        except ValueError:
            raise BadInputError("--consul must be a URL, as http://127.0.0.1:8500") from None
        certificate = os.environ.get("CONSUL_CLIENT_CERT")
        self._client: Any = consul.Consul(
            host=f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname,
            port=port,
            scheme=parts.scheme,
            verify=os.environ.get("CONSUL_CACERT") or True,
            cert=certificate and (certificate, os.environ.get("CONSUL_CLIENT_KEY")),
            connections_timeout=_TIMEOUT_SECONDS,
        )
        self._client.token = token or self._client.token
        # A proxy meant for the web must not see the ACL token.
        self._client.http.session.trust_env = False
        self.url = self._client.http.base_uri

    async def ask(self, request: Callable[[Any], Any]) -> Any:
        """Run `request(client)`. Its thread is a daemon: a blocking query must not delay exit."""
        answer: Future[Any] = Future()
        answer.set_running_or_notify_cancel()

        def run() -> None:
            with contextlib.suppress(RuntimeError):  # The event loop has closed.
                try:
                    answer.set_result(request(self._client))
                except Exception as error:
                    answer.set_exception(error)

        threading.Thread(target=run, name="consul", daemon=True).start()
        try:
            return await asyncio.wrap_future(answer)
        except consul.ACLPermissionDenied as error:
            raise ForbiddenError(f"Consul refuses FYKE_CONSUL_TOKEN: {error}") from None
        except (consul.ConsulException, OSError) as error:
            raise UnavailableError(f"Consul at {self.url} is unavailable: {error}") from None
