"""TLS servers that hang up without saying so."""

import pytest

from tests.fetcher.support import reason


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (b"", "UNSPECIFIED"),
        (b"Content-Length: 50\r\n", "BROKEN_REPLY"),
        (b"Transfer-Encoding: chunked\r\n", "BROKEN_REPLY"),
    ],
)
async def test_the_close_ends_only_a_body_with_no_stated_end(fetch, site, trusted, head, expected):
    sent = b"HTTP/1.1 200 OK\r\n%b\r\n4\r\nbody\r\n" % head
    response = await fetch(site({"/": lambda hit: hit.socket.sendall(sent)}, tls=trusted).url)
    assert reason(response) == expected
    assert response.page.body == (b"" if head else b"4\r\nbody\r\n")
