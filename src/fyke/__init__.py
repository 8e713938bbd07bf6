"""Fyke turns websites into typed records from declarative rules.

    for record in fyke.run("shop.yaml"): ...

`fyke.aio` has the same calls for asyncio.
"""

import importlib

from fyke.model.version import __version__ as __version__

# Not typing's: importing that would slow down every command.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from fyke.api.blocking import Client, Run, connect, extract, fetch, run, run_tests, scrape
    from fyke.api.pages import Response
    from fyke.api.runs import LossError, LossWarning
    from fyke.api.urls import urls
    from fyke.errors import FykeError

__all__ = [
    "Client",
    "FykeError",
    "LossError",
    "LossWarning",
    "Response",
    "Run",
    "connect",
    "extract",
    "fetch",
    "run",
    "run_tests",
    "scrape",
    "urls",
]

_HOMES = {
    "FykeError": "errors",
    "LossError": "api.runs",
    "LossWarning": "api.runs",
    "Response": "api.pages",
    "urls": "api.urls",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "aio":
            return importlib.import_module("fyke.aio")
        if name not in __all__:
            raise AttributeError(f"module 'fyke' has no attribute {name!r}")
        value = getattr(importlib.import_module(f"fyke.{_HOMES.get(name, 'api.blocking')}"), name)
        globals()[name] = value
        return value
