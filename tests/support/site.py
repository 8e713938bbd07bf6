"""A scriptable web site on loopback, which logs what it is asked."""

import contextlib
import mimetypes
import socket
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    # A dict, or pairs where a name repeats.
    headers: dict | list = field(default_factory=dict)
    delay: float = 0


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


@dataclass
class Hit:
    method: str
    path: str
    headers: Message
    body: bytes
    client: str
    time: float
    # A route that writes its own bytes here returns None, and the connection is closed.
    socket: socket.socket


class Site:
    """Routes map a path, with or without its query, to text, a Reply, or a function of the Hit.

    `default` answers other paths; without it they come from `folder`, or are 404.
    """

    def __init__(self, routes=None, *, host="127.0.0.1", folder=None, default=None, tls=None):
        self.routes = dict(routes or {})
        self.folder = folder
        self.default = default
        self.hits = []
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def counts(self):
        """How often each path was asked for, robots.txt aside."""
        return Counter(hit.path for hit in self.hits if hit.path != "/robots.txt")

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, hit):
        route = self.routes.get(hit.path, self.routes.get(hit.path.partition("?")[0]))
        if route is None:
            route = (hit.path != "/robots.txt" and self.default) or self._file
        reply = route(hit) if callable(route) else route
        return Reply(reply) if isinstance(reply, str | bytes) else reply

    def _file(self, hit):
        file = self.folder and Path(self.folder, hit.path.partition("?")[0].lstrip("/"))
        if not file or not file.is_file():
            return Reply("not found", 404)
        media_type = mimetypes.guess_type(file)[0] or "application/octet-stream"
        return Reply(file.read_bytes(), headers={"Content-Type": media_type})


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_bind(self):
        # The base class also looks the address up in DNS.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        client = self.client_address[0]
        hit = Hit(self.command, self.path, self.headers, body, client, time.time(), self.connection)
        self.server.site.hits.append(hit)
        reply = self.server.site.answer(hit)
        if reply is None:
            self.close_connection = True
            return
        time.sleep(reply.delay)
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = list(reply.headers.items() if isinstance(reply.headers, dict) else reply.headers)
        if not any(name.lower() == "content-type" for name, _ in headers):
            headers.append(("Content-Type", "text/html; charset=utf-8"))
        self.send_response(reply.status)
        for name, value in [*headers, ("Content-Length", len(content))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def log_message(self, *arguments):
        pass
