"""A bare aiohttp loop: aiohttp_fetch.py URL_FILE CONNECTIONS prints its seconds and bytes."""

import asyncio
import sys
import time

import aiohttp
import uvloop


async def main(urls, connections):
    total = 0

    async def work(session):
        nonlocal total
        for url in urls:
            async with session.get(url) as response:
                body = await response.read()
                total += len(body)

    async with aiohttp.ClientSession() as session:
        began = time.perf_counter()
        await asyncio.gather(*(work(session) for _ in range(connections)))
        print(time.perf_counter() - began, total)


with open(sys.argv[1]) as file:
    uvloop.run(main(iter(file.read().split()), int(sys.argv[2])))
