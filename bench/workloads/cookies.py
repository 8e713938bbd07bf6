"""A fetcher's work on cookies for each page, beside aiohttp's jar: send five, and take one."""

import asyncio
import time

from aiohttp import CookieJar
from yarl import URL

from bench.harness import Comparison
from fyke.web.jar.cache import CachedJar

PAGES = 30_000
FIRST = [f"c{number}=value{number}; Path=/; HttpOnly" for number in range(4)]


def _pages(hosts):
    return [
        (f"https://www.site{number % hosts}.com/p/{number}", f"seen={number}; Path=/; Max-Age=3600")
        for number in range(PAGES)
    ]


def _ours(pages, hosts):
    jar, pages = CachedJar(), [(url, [line.encode()]) for url, line in pages]
    for url, _ in pages[:hosts]:
        jar.receive(url, [line.encode() for line in FIRST])
    began = time.process_time()
    for url, lines in pages:
        header = jar.header(url)
        jar.receive(url, lines)
    return time.process_time() - began, header.decode()


async def _theirs(pages, hosts):
    jar, pages = CookieJar(), [(URL(url), [line]) for url, line in pages]
    for url, _ in pages[:hosts]:
        jar.update_cookies_from_headers(FIRST, url)
    began = time.process_time()
    for url, lines in pages:
        header = "; ".join(f"{name}={each.value}" for name, each in jar.filter_cookies(url).items())
        jar.update_cookies_from_headers(lines, url)
    return time.process_time() - began, header


def measure():
    for hosts in (1, 500):
        pages = _pages(hosts)
        ours, our_header = _ours(pages, hosts)
        theirs, their_header = asyncio.run(_theirs(pages, hosts))
        expected = {line.partition(";")[0] for line in FIRST} | {f"seen={PAGES - 1 - hosts}"}
        assert set(our_header.split("; ")) == set(their_header.split("; ")) == expected
        name = f"cookies on every page, hosts: {hosts}"
        yield Comparison(name, "pages/s", PAGES / ours, "aiohttp", PAGES / theirs, 2, "CPU time")
