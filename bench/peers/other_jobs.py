"""The other workloads in Scrapy or Scrapling, tuned as on the shop.

other_jobs.py scrapy|scrapling JOB STARTS.txt OUT.jsonl PER_HOST CONNECTIONS
"""

import io
import json
import logging
import sys
from urllib.parse import urljoin

PEER, JOB, STARTS, OUT, PER_HOST, CONNECTIONS = sys.argv[1:]
with open(STARTS) as file:
    START_URLS = file.read().split()
ORIGIN = "/".join(START_URLS[0].split("/")[:3]) + "/"
seen = set(START_URLS)


def new_links(response, hrefs):
    for href in set(hrefs):
        url = urljoin(response.url, href).partition("#")[0]
        if url.startswith(ORIGIN) and url not in seen:
            seen.add(url)
            yield url


def all_hrefs(response):
    if PEER == "scrapy":
        return response.selector.root.xpath("//a/@href", smart_strings=False)
    return response.xpath("//a/@href").getall()


# Each job yields records, and (URL, values for that page) to follow.


def listing(response, values):
    yield {
        "url": response.url,
        "status": response.status,
        "title": response.css("title::text").get(),
    }
    yield from ((url, None) for url in new_links(response, all_hrefs(response)))


def products(response, values):
    if "/p/" in response.url:
        yield {
            "title": response.css("h1::text").get(),
            "brand": response.css("td.brand::text").get(),
        }
    yield from ((url, None) for url in new_links(response, all_hrefs(response)))


def archiving(response, values):
    from warcio.statusandheaders import StatusAndHeaders

    head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
    payload = io.BytesIO(response.body)
    warc.write_record(warc.create_warc_record(response.url, "response", payload, http_headers=head))
    yield from products(response, values)


def headings(response, values):
    yield {"title": response.css("h1::text").get()}


def articles(response, values):
    css = response.css
    yield {
        "title": css("title::text").get(),
        "heading": css("h1::text").get(),
        "description": css("meta[name=description]::attr(content)").get(),
        "canonical": css("link[rel=canonical]::attr(href)").get(),
        "images": css("img::attr(src)").getall(),
    }


def joins(response, values):
    if values:
        yield {**values, "brand": response.css("td.brand::text").get()}
        return
    for card in response.css("article.card"):
        url = urljoin(response.url, card.css("h3 a::attr(href)").get())
        yield url, {"title": card.css("h3 a::text").get()}
    for url in new_links(response, response.css("a.next::attr(href)").getall()):
        yield url, None


def api(response, values):
    reply = json.loads(response.body)
    for item in reply["items"]:
        yield {name: item[name] for name in ("id", "name", "price")} | {
            "city": item["seller"]["city"]
        }
    if reply["next"]:
        yield urljoin(response.url, str(reply["next"])), None


def parse(response, request):
    for found in globals()[JOB](response, response.meta.get("values")):
        yield found if isinstance(found, dict) else request(*found)


def with_scrapy():
    import scrapy
    from scrapy.crawler import CrawlerProcess

    def request(url, values):
        return scrapy.Request(url, meta={"values": values}, dont_filter=True)

    class Tuned(scrapy.Spider):
        name = "tuned"
        start_urls = START_URLS

        def parse(self, response):
            yield from parse(response, request)

    process = CrawlerProcess(
        {
            "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
            "CONCURRENT_REQUESTS": int(CONNECTIONS),
            "CONCURRENT_REQUESTS_PER_DOMAIN": int(PER_HOST),
            "DOWNLOAD_DELAY": 0,
            "FEEDS": {OUT: {"format": "jsonlines", "overwrite": True}},
            "LOG_LEVEL": "ERROR",
            "ROBOTSTXT_OBEY": True,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(Tuned)
    process.start()


def with_scrapling():
    from scrapling.spiders import Request, Spider

    def request(url, values):
        return Request(url, meta={"values": values}, dont_filter=True)

    class Tuned(Spider):
        name = "tuned"
        start_urls = START_URLS
        concurrent_requests = int(CONNECTIONS)
        concurrent_requests_per_domain = int(PER_HOST)
        logging_level = logging.ERROR
        robots_txt_obey = True

        async def parse(self, response):
            for found in parse(response, request):
                yield found

    Tuned().start(use_uvloop=True).items.to_jsonl(OUT)


if JOB == "archiving":
    from warcio.warcwriter import WARCWriter

    warc = WARCWriter(open(OUT + ".warc.gz", "wb"))  # noqa: SIM115
with_scrapy() if PEER == "scrapy" else with_scrapling()
