"""Keeps document.cookie and the jar in step. The jar alone decides what is sent."""

import asyncio
import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

from playwright.async_api import BrowserContext, Error

from fyke import v1
from fyke_fetcher.http.cookies import RequestCookies

_Key = tuple[str, str, str]
_LONG_AGO = 1


def _key(cookie: v1.Cookie) -> _Key:
    domain = cookie.domain if cookie.host_only else f".{cookie.domain}"
    return cookie.name.decode(errors="replace"), domain, cookie.path


def _from_browser(cookie: Mapping[str, Any]) -> v1.Cookie:
    message = v1.Cookie(
        name=cookie["name"].encode(),
        value=cookie["value"].encode(),
        domain=cookie["domain"].removeprefix("."),
        host_only=not cookie["domain"].startswith("."),
        path=cookie["path"],
        secure=cookie["secure"],
    )
    if cookie["expires"] > 0:
        message.expires.seconds = int(cookie["expires"])
    return message


def _for_browser(cookie: v1.Cookie) -> Any:
    name, domain, path = _key(cookie)
    return {
        "name": name,
        "value": cookie.value.decode(errors="replace"),
        "domain": domain,
        "path": path,
        "secure": cookie.secure,
        "expires": max(cookie.expires.seconds, _LONG_AGO) if cookie.HasField("expires") else -1,
    }


class ScriptCookies:
    """Copies cookies between a request's jar and the browser, in both directions."""

    def __init__(self, context: BrowserContext, cookies: RequestCookies) -> None:
        self._context = context
        self._cookies = cookies
        self._known: dict[_Key, v1.Cookie] = {}
        self._http_only: set[_Key] = set()
        self._lock = asyncio.Lock()

    async def _read(self) -> dict[_Key, v1.Cookie]:
        return {_key(each): each for each in map(_from_browser, await self._context.cookies())}

    async def show(self, cookies: Iterable[v1.Cookie]) -> None:
        """Let the page's scripts see these, unless they are HttpOnly."""
        visible = []
        for cookie in cookies:
            if cookie.http_only:
                self._http_only.add(_key(cookie))
            else:
                visible.append(cookie)
        if not visible:
            return
        async with self._lock:
            for cookie in visible:
                # Chromium refuses some that the jar takes. They are sent all the same.
                with contextlib.suppress(Error):
                    await self._context.add_cookies([_for_browser(cookie)])
            present = await self._read()
            for key in map(_key, visible):
                self._known.pop(key, None)
                if key in present:
                    self._known[key] = present[key]

    async def collect(self) -> None:
        """Put what the scripts have set or deleted into the jar."""
        async with self._lock:
            known, self._known = self._known, await self._read()
            changes = [each for key, each in self._known.items() if known.get(key) != each]
            for key in known.keys() - self._known.keys():
                known[key].expires.seconds = _LONG_AGO
                changes.append(known[key])
            self._cookies.put(each for each in changes if _key(each) not in self._http_only)
