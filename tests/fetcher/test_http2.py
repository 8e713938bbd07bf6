"""Against nginx, which ends each connection after a few requests."""

import asyncio
from collections import Counter

import pytest

from tests.fetcher.support import reason
from tests.support.programs import free_port, program, running

SETTINGS = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors; events {{}}
http {{
  access_log off; keepalive_requests 25;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port} ssl http2;
    ssl_certificate {keys}/site.pem; ssl_certificate_key {keys}/site.key;
    return 200 "$server_protocol $request_method $request_uri";
  }}
}}
"""


@pytest.fixture
def base(authority, trusted, tmp_path):
    port, file = free_port(), tmp_path / "nginx.conf"
    file.write_text(SETTINGS.format(folder=tmp_path, port=port, keys=authority.folder))
    with running([program("nginx"), "-e", tmp_path / "errors", "-c", file], port):
        yield f"https://127.0.0.1:{port}"


async def test_requests_over_http2(fetch, base):
    assert (await fetch(base + "/a%2fb?c")).page.body == b"HTTP/2.0 GET /a%2fb?c"
    assert (await fetch(base, body=b"x")).page.body == b"HTTP/2.0 POST /"


async def test_a_server_that_retires_its_connections_costs_no_page(fetch, base):
    numbers = iter(range(400))

    async def work():
        return [reason(await fetch(f"{base}/{number}")) for number in numbers]

    results = await asyncio.gather(*(work() for _ in range(8)))
    assert Counter(each for some in results for each in some) == {"UNSPECIFIED": 400}
