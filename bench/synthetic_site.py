"""A fast site with as many pages as are asked for, on loopback: synthetic_site.py PORT HOSTS DELAY

It listens on 127.0.0.1 and, for more hosts, from 127.1.0.1 up, and answers after DELAY seconds.
  /p/ANY            a small page with a heading
  /tree/N           the same, with links to /tree/2N and /tree/2N+1, without end
  /hub/N            5,000 links to pages of its own
  /api/FEED/PAGE    100 JSON items, and the next page's cursor, up to 40 pages
  /stats            the requests so far, and the most that one host, and all, had at once
"""

import asyncio
import json
import resource
import sys
from collections import Counter

import uvloop

HUB_LINKS = 5000
API_ITEMS = 100
API_PAGES = 40
FILLER = "<p>Some words that a reader might find on a page like this one.</p>" * 30


def address(number):
    return f"127.1.{number // 250}.{number % 250 + 1}"


def content(path):
    kind, _, rest = path[1:].partition("/")
    if kind == "api":
        feed, page = map(int, rest.split("/"))
        first = (feed * API_PAGES + page) * API_ITEMS
        item = '{"id":%d,"name":"Item %d","price":%d.5,"tags":["a","b"],"seller":{"city":"Ely"}}'
        items = ",".join(item % (n, n, n % 997) for n in range(first, first + API_ITEMS))
        cursor = page + 1 if page + 1 < API_PAGES else "null"
        return "application/json", f'{{"items":[{items}],"next":{cursor}}}'
    if kind == "stats":
        return "application/json", json.dumps(Site.stats)
    links = []
    if kind == "hub":
        links = (f"/p/{rest}-{n}" for n in range(HUB_LINKS))
    elif kind == "tree":
        links = (f"/tree/{2 * int(rest) + n}" for n in (0, 1))
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return "text/html", f"<title>{rest}</title><h1>Page {rest}</h1>{FILLER}{anchors}"


class Site(asyncio.Protocol):
    stats = Counter()  # noqa: RUF012
    busy = Counter()  # noqa: RUF012
    delay = 0

    def connection_made(self, transport):
        self.transport, self.received = transport, b""
        self.host = transport.get_extra_info("sockname")[0]

    def data_received(self, data):
        self.received += data
        if not self.received.endswith(b"\r\n\r\n"):
            return
        path, self.received = self.received.split(b" ", 2)[1].decode(), b""
        self.busy[self.host] += 1
        if path != "/stats":
            self.stats["requests"] += path != "/robots.txt"
            self.stats["most_on_a_host"] = max(self.stats["most_on_a_host"], self.busy[self.host])
            self.stats["most_hosts"] = max(self.stats["most_hosts"], len(self.busy))
        if self.delay:
            asyncio.get_running_loop().call_later(self.delay, self.answer, path)
        else:
            self.answer(path)

    def answer(self, path):
        self.busy[self.host] -= 1
        if not self.busy[self.host]:
            del self.busy[self.host]
        media_type, text = ("text/plain", "") if path == "/robots.txt" else content(path)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\nContent-Length: {len(text)}"
        if not self.transport.is_closing():
            self.transport.write(f"{head}\r\n\r\n{text}".encode())


async def main(port, hosts, delay):
    Site.delay = delay
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for host in (*map(address, range(hosts)), "127.0.0.1"):
        await asyncio.get_running_loop().create_server(Site, host, port, backlog=1024)
    # Longer than any workload, so that a forgotten server ends by itself.
    await asyncio.sleep(3600)


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))
