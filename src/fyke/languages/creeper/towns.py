"""Turns a call of a town into a URL template."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fyke import v1
from fyke.languages.creeper.script import ScriptCall, Town
from fyke.languages.creeper.tokens import Token, own_name
from fyke.languages.locations import shorten, suggest
from fyke.languages.spelling import MAX_NESTING, escape_braces, unused
from fyke.web.weburl import MAX_URL_LENGTH

PAGE = "@page"
_PLACEHOLDER = re.compile(r"\{(@?\w[\w-]*)\}")


@dataclass
class TownUrl:
    """A URL template, with the counter that its @page stands for."""

    url: str = ""
    counter: v1.Counter | None = None


class TownExpander:
    """Expands calls of a script's towns into URL templates."""

    def __init__(self, towns: dict[str, Town], overrides: Mapping[str, str]) -> None:
        self.by_name = towns
        for name in towns.keys() & overrides.keys():
            towns[name].template = towns[name].template._replace(text=overrides[name])

    def address(self, call: ScriptCall, fields: Collection[str], *, counts: bool) -> TownUrl:
        """Expand a call that may use `fields`. Unless it `counts`, @page keeps its first value."""
        expansion = _Expansion(self.by_name, fields, counts)
        expansion.address.url = expansion.town(call, 0)
        return expansion.address

    def constants(self) -> dict[str, str]:
        """The towns that are a plain URL."""
        texts = {
            name: town.template.text for name, town in self.by_name.items() if not town.parameters
        }
        return {
            name: text
            for name, text in texts.items()
            if name.isidentifier() and re.fullmatch(r"https?://[^{}]*", text)
        }


class _Expansion:
    def __init__(self, towns: dict[str, Town], fields: Collection[str], counts: bool) -> None:
        self.address = TownUrl()
        self._towns, self._fields, self._counts = towns, fields, counts
        self._room = 1000

    def town(self, call: ScriptCall, depth: int) -> str:
        town = self._towns[call.name.text]
        self._room -= 1
        if depth > MAX_NESTING or self._room < 0:
            raise call.name.place.error(
                f"the town {shorten(call.name.text)} never ends: it uses itself, or too many others"
            )
        given = town.parameters | self._bind(call, town)
        template = town.template
        url = ""
        for index, piece in enumerate(_PLACEHOLDER.split(template.text)):
            if index % 2 == 0:
                url += escape_braces(piece)
            elif piece == PAGE:
                url += self._page(given.get(PAGE) or Token("number", "1", template.place))
            else:
                name = own_name(piece)
                place = call.name.place if name in given else template.place
                url += self._value(given.get(name) or Token("name", name, place), depth)
            if len(url) > MAX_URL_LENGTH:
                raise template.place.error(f"a URL may have at most {MAX_URL_LENGTH:,} characters")
        return url

    def _bind(self, call: ScriptCall, town: Town) -> dict[str, Token | None]:
        bound: dict[str, Token | None] = {}
        for name, value in call.arguments:
            if name is None and value.kind == "name" and value.text in town.parameters:
                name = value
            if name is None:
                free = (each for each in town.parameters if each != PAGE and each not in bound)
                name = value._replace(text=next(free, value.text))
            if name.text not in town.parameters:
                hint = suggest(name.text, town.parameters)
                raise name.place.error(f"the town has no parameter {shorten(name.text)}{hint}")
            bound[name.text] = value
        return bound

    def _page(self, first: Token) -> str:
        if first.kind == "name" or not re.fullmatch(r"-?\d{1,15}", first.text):
            raise first.place.error("@page starts at a whole number")
        if not self._counts:
            return first.text
        name = unused("page", self._fields)
        self.address.counter = v1.Counter(name=name, start=int(first.text))
        return f"{{{name}}}"

    def _value(self, value: Token, depth: int) -> str:
        if value.kind != "name":
            return escape_braces(value.text)
        if value.text in self._fields:
            # Scripts cut a piece of path from one link to build another.
            return f"{{{value.text}:raw}}"
        if value.text in self._towns:
            return self.town(ScriptCall(value, []), depth + 1)
        hint = suggest(value.text, [*self._fields, *self._towns])
        raise value.place.error(
            f"{shorten(value.text)} has no value: it is no argument, earlier field or town{hint}"
        )
