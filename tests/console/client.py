"""The console as a browser without script sees it."""

import asyncio
import contextlib
import dataclasses
import time
from dataclasses import dataclass

import aiohttp
import turbohtml

from fyke import v1
from fyke.runtime.services import IMPLEMENTATIONS, host
from tests.support.programs import free_port


@dataclass
class Screen:
    status: int
    url: str
    headers: dict
    body: bytes

    def __post_init__(self):
        self.tree = turbohtml.parse(self.body.decode(errors="replace"))

    def texts(self, selector):
        return [" ".join(element.text.split()) for element in self.tree.select(selector)]

    @property
    def text(self):
        return self.texts("main")[0]

    def rows(self, selector="table"):
        rows = self.tree.select(f"{selector} tbody tr")
        return [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in rows]

    def link(self, label):
        links = self.tree.select("main a")
        return next((a.attr("href") for a in links if a.text.strip().startswith(label)), None)

    def form(self, button):
        """The address and the values that pressing a button sends."""
        pressed = next(b for b in self.tree.select("main button") if b.text.strip() == button)
        owner = pressed.attr("form")
        form = self.tree.select_one(f"#{owner}") if owner else pressed.closest("form")
        values = {}
        for name, value in form.form_data():
            values.setdefault(name, []).append(value)
        values = {name: each if each[1:] else each[0] for name, each in values.items()}
        if pressed.attr("name"):
            values[pressed.attr("name")] = pressed.attr("value")
        return form.attr("action") or self.url, values


class Console:
    def __init__(self, url, session, peers):
        self.url, self.session, self.peers = url, session, peers

    async def send(self, method, path, **options):
        async with self.session.request(method, self.url + path, **options) as reply:
            assert reply.status != 500, path
            return Screen(reply.status, reply.url.raw_path_qs, reply.headers, await reply.read())

    async def get(self, path, **options):
        return await self.send("GET", path, **options)

    async def post(self, path, **values):
        form = aiohttp.FormData(default_to_multipart=True)
        for name, value in values.items():
            if name == "files":
                for file, content in value.items():
                    form.add_field(name, content, filename=file)
            else:
                for each in value if isinstance(value, list) else [value]:
                    form.add_field(name, each)
        return await self.send("POST", path, data=form if values else None)

    async def press(self, screen, button, **typed):
        path, values = screen.form(button)
        return await self.post(path, **{**values, **typed})

    async def ask(self, question, **values):
        """A question of the workbench's script."""
        async with self.session.post(f"{self.url}/workbench/{question}", json=values) as reply:
            assert reply.status != 500, question
            return await reply.json()

    async def finished(self, job, number=0):
        asked = v1.GetRunRequest(run=v1.RunRef(job=job, number=number))
        get_run, deadline = self.peers.coordinator.get_run, time.monotonic() + 120
        while (run := (await get_run(asked)).run).state != v1.RUN_STATE_FINISHED:
            assert time.monotonic() < deadline, f"the run did not finish: {run}"
            await asyncio.sleep(0.02)

    async def until(self, path, wanted):
        """The screen, once it shows these words or passes this test."""
        passes = wanted if callable(wanted) else lambda screen: wanted in screen.text
        deadline = time.monotonic() + 60
        while not passes(screen := await self.get(path)):
            assert time.monotonic() < deadline, screen.body
            await asyncio.sleep(0.05)
        return screen

    async def run(self, text, name="job", **values):
        """Submit a job through the form, and wait for its end."""
        screen = await self.post("/new", name=f"{name}.yaml", text=text, **values)
        assert screen.url == f"/jobs/{name}", screen.text
        await self.finished(name)
        return await self.get(screen.url)


@contextlib.asynccontextmanager
async def console_of(services, settings):
    address = f"127.0.0.1:{free_port()}"
    settings = dataclasses.replace(settings, console=address)
    async with (
        host(services or IMPLEMENTATIONS, settings) as peers,
        aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session,
    ):
        yield Console(f"http://{address}", session, peers)
