"""What a page declares of itself for machines, in its JSON-LD and its meta tags."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fyke.content import dom
from fyke.content.structured import jsonld_items
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.structure.selectors import quoted

_WRITINGS = ("article", "posting", "question", "recipe", "report", "review", "howto")
_JOIN = 'join ", "'


class Declared:
    """A page's JSON-LD items and meta tags, read once."""

    def __init__(self, tree: dom.Document) -> None:
        self._tree = tree
        self._metas: dict[str, list[dom.Element]] = {}
        for meta in tree.select("meta[content]"):
            name = meta.attr("property") or meta.attr("name") or meta.attr("itemprop") or ""
            if (meta.attr("content") or "").strip():
                self._metas.setdefault(name.lower(), []).append(meta)
        items: list[dict[str, Any]] = []
        # The page itself shows all of these values, so a broken block loses little.
        with suppress(ValueError):
            items = list(_top_items(jsonld_items(tree)))
        self._by_id = {each["@id"]: each for each in items if isinstance(each.get("@id"), str)}
        self._writings = [each for each in items if _type_of(each).lower().endswith(_WRITINGS)]
        self._pages = [each for each in items if _type_of(each).endswith("Page")]
        self._sites = [each for each in items if _type_of(each) in ("WebSite", "Organization")]

    def metas(self, *names: str) -> Iterator[AutoValue]:
        for name in names:
            if metas := self._metas.get(name):
                # Papers have a tag for each author.
                used = metas if name in ("citation_author", "dc.creator") else metas[:1]
                texts = (" ".join((meta.attr("content") or "").split()) for meta in used)
                steps = _meta_steps(metas[0]) + (_JOIN,) * (len(used) > 1)
                yield AutoValue(", ".join(texts), f"meta {name}", metas[0], steps)

    def metas_like(self, name: re.Pattern[str]) -> Iterator[AutoValue]:
        return self.metas(*filter(name.search, self._metas))

    @property
    def is_writing(self) -> bool:
        """Whether the page calls itself an article or a post."""
        return bool(self._writings) or any(e.value == "article" for e in self.metas("og:type"))

    def of_writing(self, *keys: str) -> Iterator[AutoValue]:
        """Properties of the article, post or recipe that the page is."""
        return self._properties(self._writings, keys)

    def of_page(self, *keys: str) -> Iterator[AutoValue]:
        return self._properties(self._pages, keys)

    def scripts(self) -> str:
        """The page's scripts, which may hold JSON-LD that is broken, or that they would write."""
        return "\n".join(each.text for each in self._tree.iter_elements("script"))

    def site_names(self) -> list[str]:
        metas = self.metas("og:site_name", "application-name")
        return [each.value for each in (*metas, *self._properties(self._sites, ("name",)))]

    def organizations(self) -> list[str]:
        """Those that the article names as its publisher, or as an author that is no person."""
        found = [each.get(key) for each in self._writings for key in ("author", "publisher")]
        items = [each for each in found if isinstance(each, dict)]
        return [self._name_of(each) for each in items if _type_of(each).endswith("Organization")]

    def _properties(
        self, items: list[dict[str, Any]], keys: tuple[str, ...]
    ) -> Iterator[AutoValue]:
        for item in items:
            for key in keys:
                value = item.get(key)
                names = map(self._name_of, value if isinstance(value, list) else [value])
                if text := ", ".join(dict.fromkeys(filter(None, names))):
                    source = f"JSON-LD {_type_of(item)}.{key}"
                    yield AutoValue(text, source, steps=_jsonld_steps(item, key))

    def _name_of(self, value: Any) -> str:
        """A text, or the name of an item, which may be given elsewhere under its @id."""
        if isinstance(value, dict):
            value = value.get("name") or self._by_id.get(str(value.get("@id")), {}).get("name")
        return " ".join(value.split()) if isinstance(value, str) else ""


def _meta_steps(meta: dom.Element) -> tuple[str, ...]:
    key = next(each for each in ("property", "name", "itemprop") if meta.attr(each))
    return (f"css meta[{key}={quoted(meta.attr(key) or '')}]:[content]",)


def _jsonld_steps(item: dict[str, Any], key: str) -> tuple[str, ...]:
    """They read every name of a list, since the site's next article may have more authors."""
    name = _type_of(item)
    items = f"jsonld {'Article' if name in ('NewsArticle', 'BlogPosting') else name}"
    if isinstance(item[key], str):
        return items, f"jpath {key}"
    return items, f"jpath {key}..name", _JOIN


def _top_items(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for each in value:
            yield from _top_items(each)
    elif isinstance(value, dict):
        yield value
        yield from _top_items(value.get("@graph"))
        # A page of questions and answers lists them, and is none of them.
        if _type_of(value) != "FAQPage":
            yield from _top_items(value.get("mainEntity"))


def _type_of(item: dict[str, Any]) -> str:
    names = item.get("@type")
    return str(names[0] if isinstance(names, list) and names else names).rpartition("/")[2]
