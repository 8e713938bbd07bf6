"""One Chromium process, shut off from the network and watched for size."""

import asyncio
import contextlib
import functools
import logging
import os
import shutil
import signal
from pathlib import Path
from typing import Self

from playwright.async_api import Browser, Error, Playwright, async_playwright

from fyke import v1
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.transports.browser.window import BrowserWindow

log = logging.getLogger(__name__)

PAGE_MEMORY_BYTES = 1 << 30
_WATCH_SECONDS = 0.25
_ANSWER_SECONDS = 10
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_FEATURES_OFF = (
    # A new frame for each navigation, and an address bar that is itself a page in each window.
    "RenderDocument,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,"
    # Chromium reads only the last such list, so these are Playwright's own.
    "AvoidUnnecessaryBeforeUnloadCheckSync,AvoidCorsURLLoaderRestartOnRedirect,AimEnabled,"
    "DestroyProfileOnBrowserClose,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "ThirdPartyStoragePartitioning"
)
_ARGUMENTS = (
    # Whatever is not intercepted, such as a WebSocket, goes to a proxy that cannot be found.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # Sites still get processes of their own, but no spare one is started at each navigation.
    "--renderer-process-limit=1",
    f"--disable-features={_FEATURES_OFF}",
    "--disable-quic",
    "--disable-gpu",
    "--mute-audio",
)


def _executable(playwright: Playwright) -> str:
    chosen = os.environ.get("FYKE_CHROMIUM")
    names = [chosen] if chosen else [*_NAMES, playwright.chromium.executable_path]
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    if chosen:
        raise FetchError(v1.REASON_RENDER, f"FYKE_CHROMIUM names {chosen}, which is no program")
    raise FetchError(v1.REASON_RENDER, "render needs Chromium: install it, or set FYKE_CHROMIUM")


def _private_bytes(process: int) -> int:
    _, resident, shared, *_ = Path(f"/proc/{process}/statm").read_text().split()
    return (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE")


async def _start(playwright: Playwright) -> Browser:
    start = functools.partial(
        playwright.chromium.launch,
        executable_path=_executable(playwright),
        args=_ARGUMENTS,
        # The pages' scripts are strangers' code, and the environment holds the secrets.
        env={name: value for name, value in os.environ.items() if not name.startswith("FYKE_")},
        # Ctrl-C reaches the driver too, but the pages in hand are to be finished.
        handle_sigint=False,
    )
    # The sandbox is not to be had as root, nor in most containers.
    if os.geteuid() != 0:
        try:
            return await start(chromium_sandbox=True)
        except Error:
            log.warning("Chromium's sandbox is not available here; rendering without it")
    return await start(chromium_sandbox=False)


class Chromium:
    """A running browser and its driver. When the driver dies, calls raise a bare Exception."""

    def __init__(self, playwright: Playwright, browser: Browser) -> None:
        self._playwright = playwright
        self.browser = browser
        self.open_pages = 0
        self.pages_opened = 0
        self.spare_windows: list[BrowserWindow] = []
        self._watcher = asyncio.create_task(self._watch_memory())

    @classmethod
    async def launch(cls) -> Self:
        playwright = await async_playwright().start()
        try:
            return cls(playwright, await _start(playwright))
        except BaseException:
            await playwright.stop()
            raise

    @property
    def alive(self) -> bool:
        return not (self._watcher.done() or self._watcher.cancelling())

    async def check(self) -> None:
        """Raise FetchError if the browser has died, in which case the page may not be to blame."""
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                await (await self.browser.new_browser_cdp_session()).detach()
        except Exception:
            self._watcher.cancel()
            raise FetchError(v1.REASON_POISON, "Chromium died with this page in hand") from None

    async def _watch_memory(self) -> None:
        with contextlib.suppress(Exception):
            session = await self.browser.new_browser_cdp_session()
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
                for process in (each["id"] for each in processes if each["type"] == "renderer"):
                    with contextlib.suppress(OSError):
                        if _private_bytes(process) > PAGE_MEMORY_BYTES:
                            os.kill(process, signal.SIGKILL)

    async def close(self) -> None:
        self._watcher.cancel()
        with contextlib.suppress(Exception):
            await self.browser.close()
        await self._playwright.stop()
