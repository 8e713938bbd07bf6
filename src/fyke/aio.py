"""The Python API for asyncio.

async for record in fyke.aio.run("shop.yaml"): ...
"""

from fyke.api.client import Client, connect, extract, fetch, run_tests, scrape
from fyke.api.runs import Run, run

__all__ = ["Client", "Run", "connect", "extract", "fetch", "run", "run_tests", "scrape"]
