import contextlib
import dataclasses

import pytest

from fyke.runtime.settings import Settings
from tests.console.client import console_of
from tests.support.programs import program


@pytest.fixture
async def make_console(tmp_path):
    """Starts the console in this process, with all the other services or those named."""
    async with contextlib.AsyncExitStack() as stack:

        async def make(*services, **settings):
            base = Settings(state=tmp_path / "state", allow_net=("127.0.0.0/8",))
            started = console_of(services, dataclasses.replace(base, **settings))
            return await stack.enter_async_context(started)

        yield make


@pytest.fixture
async def console(make_console):
    return await make_console()


@pytest.fixture
async def tab():
    """A page in Chromium. A script error, or a breach of the console's policy, fails the test."""
    playwright = pytest.importorskip("playwright.async_api")
    chromium = program("chromium")
    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.launch(
            executable_path=chromium,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*", "--no-proxy-server"],
        )
        page = await browser.new_page()
        page.set_default_timeout(60_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda line: "'self'" in line.text and errors.append(line.text))
        # Shown if the test fails: a screen whose script did not load never updates.
        page.on("requestfailed", lambda request: print(request.url, request.failure))
        yield page
        await browser.close()
    assert not errors
