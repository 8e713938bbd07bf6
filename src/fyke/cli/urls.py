"""fyke urls: the URLs of a template, a file of values, a sitemap or a feed, one a line."""

import argparse
import sys
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from fyke import v1
from fyke.cli import options
from fyke.cli.main import LOSSES
from fyke.cli.progress import say
from fyke.content import textfile
from fyke.errors import BadInputError, FykeError
from fyke.runtime.peers import Peers
from fyke.templates import ranges, series
from fyke.templates.url import sitemap_address
from fyke.web import weburl
from fyke.web.fetch_requests import user_request

MAX_SITEMAPS = 50_000
_RANGE_OPTIONS = ("start", "end", "format", "period", "values", "cursor")

Batches = AsyncGenerator[Sequence[str], None]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "template",
        nargs="?",
        default="",
        metavar="TEMPLATE",
        help="a URL with {index}, {date}, {datetime} or {iterator}, or with a CSV file's {columns}",
    )
    add("--start", default="", metavar="A", help="the first number or date")
    add("--end", default="", metavar="B", help="the last number or date, included")
    add("--format", default="", metavar="F", help="how A and B are written (default: yyyymmdd)")
    add("--period", default="", help="the step between dates, as 6h or 1d12h (default: 1d)")
    add("--values", action="append", default=[], metavar="A,B", help="the values of {iterator}")
    add("--cursor", default="", metavar="N", help="go on after the first N URLs of a template")
    sources = parser.add_mutually_exclusive_group()
    sources.add_argument("--csv", metavar="FILE", help="one URL for each row")
    sources.add_argument("--list", metavar="FILE", help="one URL for each line")
    sources.add_argument(
        "--sitemap",
        "--feed",
        metavar="FILE|URL",
        help="the entries of a sitemap, RSS or Atom; a site's address finds its sitemaps",
    )
    add("--since", metavar="TIME", help="leave out older entries, as 2022-06-01 or today-7d")
    add("--count", action="store_true", help="print the number of URLs instead")
    options.add_allow_net(parser)
    options.add_server(parser)


def _check(arguments: argparse.Namespace) -> None:
    given = [name for name in _RANGE_OPTIONS if getattr(arguments, name)]
    if arguments.csv or arguments.list or arguments.sitemap:
        if given:
            raise BadInputError(f"--{given[0]} does not go with a file, a sitemap or a feed")
    elif not arguments.template:
        raise BadInputError("give a TEMPLATE, --csv, --list, --sitemap or --feed")
    if arguments.sitemap and arguments.template:
        raise BadInputError("a sitemap or a feed takes no TEMPLATE")
    if arguments.since and not arguments.sitemap:
        raise BadInputError("--since needs --sitemap or --feed")
    texts = "".join([arguments.template, *("".join(getattr(arguments, name)) for name in given)])
    if textfile.sendable(texts) != texts:
        raise BadInputError("the arguments are not UTF-8 text")


def _template(arguments: argparse.Namespace) -> v1.UrlTemplate:
    values = (value.strip() for listed in arguments.values for value in listed.split(","))
    return v1.UrlTemplate(
        template=arguments.template,
        start=arguments.start,
        end=arguments.end,
        format=arguments.format,
        period=arguments.period,
        values=filter(None, values),
    )


class _Lister:
    def __init__(self, peers: Peers, arguments: argparse.Namespace) -> None:
        self._peers = peers
        self._arguments = arguments
        self.losses = 0

    def _lose(self, message: str) -> None:
        say(f"fyke: {message}")
        self.losses += 1

    def _urls_of(self, entries: Sequence[v1.IndexEntry]) -> list[str]:
        urls = []
        for entry in entries:
            if weburl.normalize(entry.url):
                urls.append(entry.url)
            else:
                self._lose(f"the entry {entry.url[:200]!r} is not an http or https URL")
        return urls

    async def of_template(self) -> Batches:
        template, cursor = _template(self._arguments), self._arguments.cursor
        request = v1.GenerateStreamRequest(template=template, cursor=cursor)
        async with aclosing(self._peers.urlgen.generate_stream(request)) as batches:
            async for batch in batches:
                yield batch.urls

    async def of_rows(self) -> Batches:
        from fyke.languages.checks.literal_braces import escape_in_start

        path = self._arguments.csv or self._arguments.list
        name = textfile.sendable(path)
        start = v1.Start(csv=name) if self._arguments.csv else v1.Start(list=name)
        start.request.url = self._arguments.template
        files = {name: textfile.read_bytes(path)}
        escape_in_start(start, files)
        request = v1.ExpandStartsRequest(starts=[start], files=files)
        async with aclosing(self._peers.urlgen.expand_starts(request)) as batches:
            async for batch in batches:
                urls = []
                for seed in batch.seeds:
                    if weburl.normalize(url := seed.request.url):
                        urls.append(url)
                    else:
                        self._lose(f"{seed.place}: {seed.problem or f'{url!r} is not a URL'}")
                yield urls

    async def _read_index(self, source: str, url: str, body: bytes) -> v1.ReadIndexResponse:
        request = v1.ReadIndexRequest(url=url, body=body)
        if self._arguments.since:
            since = ranges.parse_time(self._arguments.since, series.current_time())
            request.since.FromDatetime(since)
        try:
            return await self._peers.urlgen.read_index(request)
        except BadInputError as error:
            raise BadInputError(f"{source}: {error}") from None

    async def of_index_file(self) -> Batches:
        name = self._arguments.sitemap
        index = await self._read_index(name, "", textfile.read_bytes(name))
        yield self._urls_of([*index.sitemaps, *index.pages])

    async def _fetch_index(self, url: str, site: str) -> v1.ReadIndexResponse:
        reply = await self._peers.fetcher.fetch(user_request(v1.Request(url=url), site=site))
        if reply.HasField("problem"):
            raise FykeError(f"{url}: {reply.problem.detail}")
        if 400 <= reply.page.status < 500 and url.endswith("/robots.txt"):
            return await self._read_index(url, url, b"")
        if not 200 <= reply.page.status < 300:
            raise FykeError(f"{url}: HTTP status {reply.page.status}")
        return await self._read_index(url, reply.page.url, reply.page.body)

    async def of_index_url(self, first: str) -> Batches:
        waiting = deque([sitemap_address(first)])
        seen = set(waiting)
        while waiting:
            try:
                index = await self._fetch_index(waiting.popleft(), first)
            except FykeError as error:
                if len(seen) == 1:
                    raise
                self._lose(str(error))
                continue
            yield self._urls_of(index.pages)
            fresh = [url for url in dict.fromkeys(self._urls_of(index.sitemaps)) if url not in seen]
            seen.update(fresh)
            waiting += fresh
            if len(seen) > MAX_SITEMAPS:
                raise FykeError(f"{first} leads to more than {MAX_SITEMAPS:,} sitemaps")

    def batches(self) -> Batches:
        if source := self._arguments.sitemap:
            url = weburl.normalize(source)
            return self.of_index_url(url) if url else self.of_index_file()
        return self.of_rows() if self._arguments.csv or self._arguments.list else self.of_template()


async def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    names = ["urlgen", "fetcher"] if weburl.normalize(arguments.sitemap or "") else ["urlgen"]
    async with options.open_services(arguments, names) as peers:
        if arguments.count and not (arguments.csv or arguments.list or arguments.sitemap):
            print((await peers.urlgen.count(v1.CountRequest(template=_template(arguments)))).count)
            return 0
        lister, count = _Lister(peers, arguments), 0
        async with aclosing(lister.batches()) as batches:
            async for urls in batches:
                count += len(urls)
                if urls and not arguments.count:
                    sys.stdout.buffer.write("\n".join([*urls, ""]).encode())
    if arguments.count:
        print(count)
    return LOSSES if lister.losses else 0
