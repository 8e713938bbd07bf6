"""The cookie store's RPCs."""

import asyncio
import math
from pathlib import Path

from fyke import v1
from fyke.errors import BadInputError
from fyke.runtime import metrics
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke.runtime.services import Service
from fyke.runtime.settings import Settings
from fyke.web import weburl
from fyke.web.jar.cookie import Cookie, current_time, from_message
from fyke.web.jar.jar import domains_of, header_of
from fyke_cookies import formats, store

MAX_SESSION_LENGTH = 256
MAX_FILE_BYTES = 64 << 20

_CHANGES = metrics.Counter("cookie_changes", "Cookies set or deleted, by source.", "source")
_SYNCS = metrics.Counter("cookie_syncs", "Cached jars brought up to date, by how.", "kind")


def _session(name: str) -> str:
    if not 0 < len(name) <= MAX_SESSION_LENGTH or not name.isprintable():
        raise BadInputError(f"session must be a name of 1 to {MAX_SESSION_LENGTH} characters")
    return name


def _url(text: str) -> str:
    url = weburl.normalize(text)
    if not url:
        raise BadInputError(f"url must be an absolute http or https URL, not {text[:200]!r}")
    return url


def _domain(text: str) -> str:
    if not text:
        return ""
    url = weburl.normalize(text if "://" in text else f"http://{text.lstrip('.')}")
    if not url:
        raise BadInputError(f"domain must be a host name, not {text[:200]!r}")
    return weburl.host_of(url)


class CookiesService(Service):
    """Serves fyke.v1.CookiesService: stores cookie jars, and imports and exports them."""

    def __init__(self, settings: Settings, peers: Peers) -> None:
        super().__init__(settings, peers)
        self._location = settings.database_for("cookies")
        self._database: Database | None = None
        self._opening = asyncio.Lock()

    async def close(self) -> None:
        if self._database:
            await self._database.close()

    async def _open(self) -> Database:
        async with self._opening:
            if self._database is None:
                database = Database(self._location, read_only=self.settings.read_only)
                try:
                    await database.migrate("cookies", store.MIGRATIONS)
                except BaseException:
                    await database.close()
                    raise
                self._database = database
            return self._database

    async def _open_if_any(self) -> Database | None:
        """Open the database only if it exists, so that a job with no cookies makes no file."""
        if not self._database and isinstance(self._location, Path) and not self._location.exists():
            return None
        return await self._open()

    async def get_cookies(self, request: v1.GetCookiesRequest) -> v1.GetCookiesResponse:
        session, url = _session(request.session), _url(request.url)
        cookies = []
        if database := await self._open_if_any():
            jar = await database.read(store.load, session, domains_of(weburl.origin_of(url)))
            cookies = jar.cookies_for(url, current_time())
        messages = [cookie.to_message() for cookie in cookies]
        return v1.GetCookiesResponse(cookies=messages, header=header_of(cookies))

    async def set_cookies(self, request: v1.SetCookiesRequest) -> v1.SetCookiesResponse:
        session, url, now = _session(request.session), _url(request.url), current_time()
        lines = [line.encode() for line in request.set_cookie]
        domains = domains_of(weburl.origin_of(url))
        accepted, version = await (await self._open()).write(
            store.change, session, domains, lambda jar: jar.receive(url, lines, now), now
        )
        _CHANGES.add(accepted, "set")
        return v1.SetCookiesResponse(accepted=accepted, version=version)

    async def _list(self, session: str, domain: str) -> list[Cookie]:
        arguments = _session(session), _domain(domain), current_time()
        database = await self._open_if_any()
        return await database.read(store.cookies_of, *arguments) if database else []

    async def list_cookies(self, request: v1.ListCookiesRequest) -> v1.ListCookiesResponse:
        cookies = await self._list(request.session, request.domain)
        if request.hide_values:
            cookies = [cookie._replace(value=b"") for cookie in cookies]
        return v1.ListCookiesResponse(cookies=[cookie.to_message() for cookie in cookies])

    async def list_sessions(self, request: v1.ListSessionsRequest) -> v1.ListSessionsResponse:
        database = await self._open_if_any()
        sessions = await database.read(store.sessions, current_time()) if database else []
        return v1.ListSessionsResponse(sessions=sessions)

    async def clear_cookies(self, request: v1.ClearCookiesRequest) -> v1.ClearCookiesResponse:
        arguments = _session(request.session), _domain(request.domain), request.name.encode()
        database = await self._open_if_any()
        removed = await database.write(store.clear, *arguments, current_time()) if database else 0
        return v1.ClearCookiesResponse(removed=removed)

    async def import_cookies(self, request: v1.ImportCookiesRequest) -> v1.ImportCookiesResponse:
        session, name, now = _session(request.session), request.name or "content", current_time()
        if len(request.content) > MAX_FILE_BYTES:
            raise BadInputError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        found = await asyncio.to_thread(formats.read, name, request.content)
        cookies = [cookie for cookie in found if cookie.name and cookie.expires > now]
        await (await self._open()).write(store.put_edit, session, cookies, now)
        _CHANGES.add(len(cookies), "import")
        return v1.ImportCookiesResponse(imported=len(cookies), skipped=len(found) - len(cookies))

    async def export_cookies(self, request: v1.ExportCookiesRequest) -> v1.ExportCookiesResponse:
        write = (
            formats.write_json if request.format == v1.COOKIE_FORMAT_JSON else formats.write_text
        )
        return v1.ExportCookiesResponse(content=write(await self._list(request.session, "")))

    async def apply_changes(self, request: v1.ApplyChangesRequest) -> v1.ApplyChangesResponse:
        jars: dict[str, list[tuple[Cookie, float]]] = {}
        for changes in request.changes:
            received = jars.setdefault(_session(changes.session), [])
            for message in changes.cookies:
                if fault := (cookie := from_message(message)).fault():
                    raise BadInputError(f"changes holds a cookie that cannot be stored: {fault}")
                sent_with = message.sent_with if message.HasField("sent_with") else math.inf
                received.append((cookie, sent_with))
        if count := sum(map(len, jars.values())):
            versions = await (await self._open()).write(store.put_received, jars, current_time())
            _CHANGES.add(count, "fetch")
        elif database := await self._open_if_any():
            versions = await database.read(store.put_all, dict.fromkeys(jars, ()), current_time())
        else:
            versions = dict.fromkeys(jars, 0)
        return v1.ApplyChangesResponse(versions=versions)

    async def sync_jars(self, request: v1.SyncJarsRequest) -> v1.SyncJarsResponse:
        versions = {_session(name): version for name, version in request.versions.items()}
        database = await self._open_if_any()
        if not database:
            return v1.SyncJarsResponse(changes=[v1.JarChanges(session=name) for name in versions])
        changes = await database.read(store.changes_since, versions, current_time())
        for each in changes:
            _SYNCS.add(1, "whole" if each.reset else "changes")
        return v1.SyncJarsResponse(changes=changes)
