"""Bare Playwright: playwright_render.py CHROMIUM TABS SELECTOR URL... prints seconds, items."""

import asyncio
import sys
import time

from playwright.async_api import async_playwright

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


async def main(chromium, tabs, selector, *urls):
    left, documents = iter(urls), []

    async def work(context):
        for url in left:
            page = await context.new_page()
            await page.goto(url)
            await page.wait_for_selector(selector)
            documents.append(await page.content())
            await page.close()

    began = time.perf_counter()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=[LOOPBACK_ONLY])
        context = await browser.new_context()
        await asyncio.gather(*(work(context) for _ in range(int(tabs))))
        await browser.close()
    print(time.perf_counter() - began, sum(each.count("<li>") for each in documents))


asyncio.run(main(*sys.argv[1:]))
