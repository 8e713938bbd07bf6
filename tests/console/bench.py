"""The workbench as its script sees it."""

import base64

import turbohtml

from tests.console.client import Screen

URL = "http://books.test/list"


class Bench:
    """Asks what the workbench's script asks."""

    def __init__(self, console, name, text):
        self.console, self.state = console, {"name": name, "text": text}

    async def ask(self, question, **values):
        return await self.console.ask(question, **{**self.state, **values})

    async def paste(self, markup, url=URL):
        content = base64.b64encode(markup.encode()).decode()
        opened = await self.ask("page", content=content, pasted=True, url=url)
        self.state["page"], self.view = opened["page"], turbohtml.parse(opened["body"])

    def positions(self, selector):
        return [int(element.attr("data-position")) for element in self.view.select(selector)]

    async def add(self, selector, field, **choices):
        added = await self.ask("add", position=self.positions(selector)[0], field=field, **choices)
        assert "error" not in added
        self.state |= added

    async def preview(self):
        return Screen(200, "", {}, (await self.ask("preview"))["html"].encode())
