import contextlib
import dataclasses
import subprocess
import time

import pytest

from fyke.runtime.settings import Settings
from tests.console.bench import Bench
from tests.console.client import console_of
from tests.console.pages import book_list
from tests.support.programs import program, running

# Pages of Chromium's own in each window, and a new frame for each navigation.
_COSTLY_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,AimEnabled,"
    "LensOverlay,MediaRouter,OptimizationHints,RenderDocument,PaintHolding"
)
# Screens that update every few seconds do so ten times as often.
_SHORTER_PAUSES = """const later = setTimeout;
window.setTimeout = (call, ms, ...more) => later(call, ms >= 1000 ? ms / 10 : ms, ...more);"""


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
async def bench(make_console):
    async def make(name="rules.yaml", text="", markup=None):
        console = await make_console("console", "extractor", "registry", "coordinator")
        made = Bench(console, name, text)
        await made.paste(markup or book_list())
        return made

    return make


@pytest.fixture(scope="session")
def chromium_address(tmp_path_factory):
    """One Chromium for all these tests. It reaches nothing but loopback."""
    pytest.importorskip("playwright.async_api")
    profile = tmp_path_factory.mktemp("chromium")
    command = [
        program("chromium-headless-shell", "chromium"),
        *("--headless", "--hide-scrollbars", "--no-sandbox", "--disable-dev-shm-usage"),
        *("--no-first-run", "--disable-background-networking", "--disable-component-update"),
        *("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*", "--no-proxy-server"),
        *("--disable-gpu", "--disable-extensions", f"--disable-features={_COSTLY_FEATURES}"),
        *("--disable-component-extensions-with-background-pages", "--renderer-process-limit=1"),
        *("--remote-debugging-port=0", f"--user-data-dir={profile}", "about:blank"),
    ]
    with running(command, stderr=subprocess.DEVNULL) as browser:
        ports, deadline = profile / "DevToolsActivePort", time.monotonic() + 120
        while not (ports.exists() and "\n" in ports.read_text()):
            assert browser.poll() is None, "Chromium ended"
            assert time.monotonic() < deadline, "Chromium did not start"
            time.sleep(0.05)
        yield f"http://127.0.0.1:{ports.read_text().split()[0]}"


@pytest.fixture
async def tab(chromium_address):
    """A page in Chromium. A script error, or a breach of the console's policy, fails the test."""
    playwright = pytest.importorskip("playwright.async_api")
    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.connect_over_cdp(chromium_address)
        page = await browser.new_page()
        page.set_default_timeout(60_000)
        await page.add_init_script(_SHORTER_PAUSES)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda line: "'self'" in line.text and errors.append(line.text))
        # Shown if the test fails: a screen whose script did not load never updates.
        page.on("requestfailed", lambda request: print(request.url, request.failure))
        yield page
        await page.close()
    assert not errors
