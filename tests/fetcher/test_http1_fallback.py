"""Servers that offer HTTP/2 and then refuse or break it, and one that omits a certificate."""

import contextlib
import socketserver
import ssl
import subprocess
import threading

import h2.config
import h2.connection
import h2.events
import pytest
from h2.errors import ErrorCodes

from tests.fetcher.support import fetching, reason
from tests.support.programs import program

HTTP1_REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\nfine"


def cut_short(connection, stream):
    connection.send_headers(stream, [(":status", "200")])
    connection.send_data(stream, b"fi")
    connection.reset_stream(stream, ErrorCodes.INTERNAL_ERROR)


FAULTS = {
    "required": lambda c, stream: c.reset_stream(stream, ErrorCodes.HTTP_1_1_REQUIRED),
    "go away": lambda c, stream: c.close_connection(ErrorCodes.HTTP_1_1_REQUIRED, None, 0),
    "protocol error": lambda c, stream: c.reset_stream(stream, ErrorCodes.PROTOCOL_ERROR),
    "illegal header": lambda c, stream: c.send_headers(
        stream, [(":status", "200"), ("connection", "keep-alive")], end_stream=True
    ),
    "cut short": cut_short,
    "speaks http1": lambda c, stream: HTTP1_REPLY,
    "hangs up": lambda c, stream: b"",
}


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            contextlib.suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as peer,
        ):
            if peer.selected_alpn_protocol() == "h2":
                self.break_http2(peer)
            elif peer.recv(65536):
                self.server.seen.append("http/1.1")
                peer.sendall(HTTP1_REPLY)
                peer.recv(65536)

    def break_http2(self, peer):
        lax = {"validate_outbound_headers": False, "normalize_outbound_headers": False}
        connection = h2.connection.H2Connection(h2.config.H2Configuration(False, **lax))
        connection.initiate_connection()
        while data := peer.recv(65536):
            for event in connection.receive_data(data):
                if isinstance(event, h2.events.StreamEnded):
                    self.server.seen.append("h2")
                    if self.server.spared:
                        self.server.spared -= 1
                        connection.send_headers(event.stream_id, [(":status", "204")], True)
                        peer.sendall(connection.data_to_send())
                        continue
                    raw = self.server.fault(connection, event.stream_id)
                    peer.sendall(connection.data_to_send() if raw is None else raw)
                    if raw != b"":
                        peer.recv(65536)
                        peer.recv(65536)
                    return


@pytest.fixture
def server(authority, trusted):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.seen, server.spared = True, [], 0
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(authority.folder / "site.pem", authority.folder / "site.key")
        server.tls.set_alpn_protocols(["h2", "http/1.1"])
        server.url = f"https://127.0.0.1:{server.server_address[1]}/"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_page_comes_over_http1_and_so_does_the_next(fetch, server, fault):
    server.fault = FAULTS[fault]
    for _ in range(2):
        result = await fetch(server.url)
        assert (result.problem.detail, result.page.body) == ("", b"fine")
    assert server.seen == ["h2", "http/1.1", "http/1.1"]


async def test_a_server_that_wants_http1_for_some_pages_only(fetch, server):
    server.fault, server.spared = FAULTS["required"], 1
    assert (await fetch(server.url)).page.status == 204
    assert (await fetch(server.url)).page.body == b"fine"
    assert server.seen[:2] == ["h2", "h2"]


async def test_a_server_that_never_answers_over_http2(fetch, server):
    server.fault = lambda connection, stream: server.released.wait(60) and b""
    server.released = threading.Event()
    assert reason(await fetch(server.url, timeout=1.5)) == "TIMEOUT"
    server.released.set()
    assert (await fetch(server.url)).page.body == b"fine"


@pytest.mark.parametrize("fault", ["required", "go away"])
async def test_a_post_that_the_server_turned_away_is_sent_again(fetch, server, fault):
    server.fault = FAULTS[fault]
    result = await fetch(server.url, body=b"x")
    assert (result.problem.detail, result.page.body) == ("", b"fine")


@pytest.mark.parametrize("fault", ["protocol error", "cut short", "hangs up"])
async def test_a_post_that_may_have_had_its_effect_is_left_to_the_caller(fetch, server, fault):
    server.fault = FAULTS[fault]
    assert (await fetch(server.url, body=b"x")).problem.reason
    assert server.seen == ["h2"]
    assert (await fetch(server.url, body=b"x")).page.body == b"fine"


async def test_a_missing_intermediate_certificate(
    fetch, site, authority, trusted, tmp_path, monkeypatch
):
    new = [program("openssl"), "req", "-x509", "-nodes", "-days", "2", "-newkey", "ed25519"]
    root = authority.folder / "ca"
    for arguments in (
        f"-subj /CN=middle -keyout middle.key -out middle.pem -CA {root}.pem -CAkey {root}.key",
        "-subj /CN=site -keyout site.key -out site.pem -CA middle.pem -CAkey middle.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run([*new, *arguments.split()], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "site.pem", tmp_path / "site.key")
    www = site({"/": "fine"}, tls=tls)
    result = await fetch(www.url)
    assert reason(result) == "TLS"
    assert "intermediate certificate" in result.problem.detail
    assert "SSL_CERT_FILE" in result.problem.detail
    # The advice works.
    bundle = tmp_path / "bundle.pem"
    bundle.write_text(authority.pem.read_text() + (tmp_path / "middle.pem").read_text())
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    async with fetching() as fetch_anew:
        assert (await fetch_anew(www.url)).page.body == b"fine"
