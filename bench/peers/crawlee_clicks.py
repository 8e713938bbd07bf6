"""Crawlee's Playwright crawler: crawlee_clicks.py CHROMIUM TABS OUT.jsonl URL..."""

import asyncio
import json
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


async def main(chromium, tabs, out, urls):
    crawler = PlaywrightCrawler(
        storage_client=MemoryStorageClient(),
        configure_logging=False,
        fingerprint_generator=None,
        browser_launch_options={
            "executable_path": chromium,
            "args": [LOOPBACK_ONLY],
            "chromium_sandbox": False,
        },
        concurrency_settings=ConcurrencySettings(
            min_concurrency=tabs, desired_concurrency=tabs, max_concurrency=tabs
        ),
    )

    @crawler.router.default_handler
    async def handle(context):
        page = context.page
        for clicks in (1, 2, 3):
            await page.click("button.more")
            await page.wait_for_selector(f"li.part{clicks}")
        for name in await page.locator("li").all_text_contents():
            out.write(json.dumps({"name": name, "_url": context.request.url}) + "\n")

    await crawler.run(urls)


with open(sys.argv[3], "w", encoding="utf-8") as file:
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), file, sys.argv[4:]))
