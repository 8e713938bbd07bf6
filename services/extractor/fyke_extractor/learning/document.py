"""A page to learn from. Every text, match and value comes from the engine's own steps."""

import contextlib
import functools
import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from fyke import v1
from fyke.content import dom
from fyke.content.dom import Element, Node
from fyke.content.visibility import visible_text
from fyke.errors import BadInputError
from fyke.steps.chain import Chain
from fyke.steps.links import LinkResolver
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.steps.values import Inner, Labelled, address_of
from fyke_extractor.engine.compiled import CompiledJob
from fyke_extractor.engine.context import PageContext, RuleOutput
from fyke_extractor.engine.engine import Engine
from fyke_extractor.engine.fields import RecordBuilder
from fyke_extractor.structure.lists import ListFinder
from fyke_extractor.structure.rows import rows_of
from fyke_extractor.types.base import Convert
from fyke_extractor.types.conversion import converter
from fyke_extractor.types.locales import DEFAULT_LOCALE, page_locale

MAX_PAGES = 200
MAX_PAGE_BYTES = 16 << 20
# CPU time for one call.
MAX_SECONDS = 60
_MAX_ATTRIBUTE_LENGTH = 4096
_OTHER_LOCALES = ("en-GB", "de-DE", "de-CH", "fr-FR", "es-ES", "it-IT", "pt-BR", "nl-NL", "ru-RU")
_READS_SCRIPTS = re.compile(r"js |jsonld\b")

Attribute = tuple[dom.Element, str, str]


@functools.lru_cache(maxsize=4096)
def _chain(steps: tuple[str, ...]) -> Chain | None:
    """None for steps that a page's odd names have made unwritable."""
    try:
        return Chain(steps)
    except BadInputError:
        return None


@functools.lru_cache(maxsize=64)
def _converter(kind: v1.FieldType.ValueType, locale: str) -> Convert:
    return converter(v1.Field(type=kind), locale)


@functools.lru_cache(maxsize=256)
def _plan_of(packed_field: bytes, locale: str) -> CompiledJob | None:
    field = v1.Field.FromString(packed_field)
    field.name, field.required, field.hidden = "value", False, False
    field.ClearField("from")
    field.ClearField("next")
    try:
        return CompiledJob(v1.Job(rules=[v1.Rule(fields=[field])], locale=locale))
    except BadInputError:
        return None


class Document(ParsedPage):
    """A parsed page that candidate steps are tried on, with caches and a limit on CPU time."""

    def __init__(self, page: v1.Page, number: int = 1) -> None:
        super().__init__(page)
        self.name = page.url or f"page {number}"
        self.locale = DEFAULT_LOCALE
        # The example's values, which a selector must not rest on.
        self.example_texts: list[str] = []
        self.params: dict[str, str] = {}
        self._stop_at = time.thread_time() + MAX_SECONDS
        self._watch_from = time.monotonic() + MAX_SECONDS
        self._from_page: dict[tuple[str, ...], list[Any]] = {}
        self._selected: dict[tuple[str, dom.Node], list[dom.Element]] = {}
        self._numbers: dict[tuple[str, str], float | None] = {}
        self._texts: dict[dom.Node, str] = {}
        self._attributes: dict[dom.Node, list[Attribute]] = {}
        self._cuts: dict[tuple[tuple[str, ...], str | dom.Element], list[str]] = {}
        if len(page.body) > MAX_PAGE_BYTES:
            raise BadInputError(f"{self.name} is over the limit of {MAX_PAGE_BYTES >> 20} MiB")
        self.root = dom.parse_html("") if self.kind == "json" else self.tree
        self.scope = Scope(self, self.root)

    def check_time(self) -> None:
        # Reading the CPU clock is a system call, and it cannot run ahead of the wall clock.
        if time.monotonic() > self._watch_from and time.thread_time() > self._stop_at:
            raise UnreadablePage(f"gave up after {MAX_SECONDS} s; give fewer or smaller pages")

    @property
    def has_address(self) -> bool:
        """Whether its relative links lead to the web, as a saved file's do not."""
        return self.base.startswith(("http://", "https://"))

    @functools.cached_property
    def elements(self) -> list[dom.Element]:
        return self.root.select("*")

    @functools.cached_property
    def lists(self) -> ListFinder:
        return ListFinder(self.root)

    @functools.cached_property
    def _positions(self) -> dict[dom.Node, int]:
        return {element: position for position, element in enumerate(self.elements)}

    def position(self, node: dom.Node) -> int:
        return self._positions.get(node, 0)

    def text_in(self, node: dom.Node) -> str:
        if node not in self._texts:
            self.check_time()
            self._texts[node] = visible_text(node)
        return self._texts[node]

    def attributes(self, top: dom.Node) -> list[Attribute]:
        """Those of this node and of all elements in it."""
        if top not in self._attributes:
            self._attributes[top] = [
                (element, name, value)
                for element in top.iter_elements(include_self=True)
                for name in element.attrs
                if 0 < len(value := element.attr(name) or "") <= _MAX_ATTRIBUTE_LENGTH
            ]
        return self._attributes[top]

    def run(self, steps: tuple[str, ...], start: Any) -> list[Any]:
        if steps and _READS_SCRIPTS.match(steps[0]) and isinstance(start, Document):
            # A script's data is parsed once, however many paths are tried in it.
            if steps[:1] not in self._from_page:
                reader = _chain(steps[:1])
                self._from_page[steps[:1]] = reader.run(self, self) if reader else []
            tops = self._from_page[steps[:1]]
            if len(tops) == 1 and isinstance(tops[0], dict):
                steps, start = steps[1:], tops[0]
        return self._items(steps, start)

    def _items(self, steps: tuple[str, ...], start: Any) -> list[Any]:
        chain = _chain(steps)
        return chain.items(start, self) if chain else []

    def select(self, css: str, node: dom.Node) -> list[dom.Element]:
        """By a CSS selector, or by an XPath, which starts with a slash."""
        if (css, node) not in self._selected:
            step = f"xpath {css}" if css[0] == "/" else f"css {css}:ohtml"
            self._selected[css, node] = self._items((step,), node)
        return self._selected[css, node]

    def cut(self, steps: tuple[str, ...], source: str | dom.Element) -> list[str]:
        if (steps, source) not in self._cuts:
            is_blank = isinstance(source, str) and not source.strip()
            self._cuts[steps, source] = [] if is_blank else self.run(steps, source)
        return self._cuts[steps, source]

    def _convert(self, kind: v1.FieldType.ValueType, text: str | dom.Element) -> Any:
        try:
            return _converter(kind, self.locale)(text, self)
        except ValueError:
            return None

    def number(self, text: str) -> float | None:
        if (key := (text, self.locale)) not in self._numbers:
            self._numbers[key] = self._convert(v1.FIELD_TYPE_FLOAT, text)
        return self._numbers[key]

    def amount(self, element: dom.Element) -> float | None:
        price = self._convert(v1.FIELD_TYPE_PRICE, element)
        return orjson.loads(orjson.dumps(price))["amount"] if price else None

    def moment(self, text: str) -> datetime | None:
        written = self._convert(v1.FIELD_TYPE_DATETIME, text)
        return datetime.fromisoformat(written) if written else None

    def likely_locales(self) -> list[str]:
        """The default, the page's own, and some for other ways of writing numbers and dates."""
        own = page_locale(self) or DEFAULT_LOCALE
        return list(dict.fromkeys([DEFAULT_LOCALE, own, *_OTHER_LOCALES]))

    def extraction(self, job: v1.Job, named: Sequence[str] = ()) -> v1.Extraction:
        response = Engine(job).extract(self.message, rules=named)
        if response.problem.reason:
            raise BadInputError(f"{self.name}: {response.problem.detail}")
        return response.extraction

    def records(self, job: v1.Job, named: Sequence[str] = ()) -> list[dict[str, Any]]:
        return [orjson.loads(record.json) for record in self.extraction(job, named).records]


@dataclass(frozen=True)
class Scope:
    """What a field's chain starts from: the page, a record's element, or an item of JSON."""

    document: Document
    node: dom.Node
    item: Any = None

    @property
    def is_record(self) -> bool:
        return self.node is not self.document.root

    @property
    def _start(self) -> Any:
        if self.item is not None:
            return self.item
        return self.node if self.is_record else self.document

    def select(self, css: str) -> list[dom.Element]:
        return self.document.select(css, self.node)

    def run(self, steps: tuple[str, ...]) -> list[Any]:
        return self.document.run(steps, self._start)

    def addresses(self, steps: tuple[str, ...]) -> list[str]:
        return list(map(address_of, self.run(steps)))

    def each(self, steps: tuple[str, ...]) -> list["Scope"]:
        document = self.document
        found = self.run(steps) if steps else [self._start]
        nodes = (each.node if isinstance(each, Inner | Labelled) else each for each in found)
        return [
            Scope(document, each)
            if isinstance(each, dom.Node)
            else Scope(document, document.root, None if each is document else each)
            for each in nodes
        ]

    def value(self, field: v1.Field) -> Any:
        """What the engine gives for a field here, as if it were read on this page."""
        document = self.document
        if not (plan := _plan_of(field.SerializeToString(), document.locale)):
            return None
        context = PageContext(plan, LinkResolver(), v1.Page())
        context.page = document
        output = RuleOutput(context, plan.rules[0], v1.Visit())
        document.variables = document.params
        RecordBuilder(output).add_record(plan.rules[0], self._start)
        return orjson.loads(output.records[0].json)["value"]


@contextlib.contextmanager
def refusing_unreadable_pages() -> Iterator[None]:
    try:
        yield
    except UnreadablePage as error:
        raise BadInputError(f"pages: {error}") from None


def documents_of(pages: Sequence[v1.Page]) -> list[Document]:
    if len(pages) > MAX_PAGES:
        raise BadInputError(f"pages: give at most {MAX_PAGES}")
    return [Document(page, number) for number, page in enumerate(pages, 1)]


def evenly_spaced(items: list[Any], most: int) -> list[Any]:
    """At most so many of the items, taken evenly from all of them."""
    return items[:: math.ceil(len(items) / most)] if items else items


def parts_of(scope: Scope) -> list[Node]:
    """The nodes that hold a scope's values: its own, and a record's later rows."""
    return list(rows_of(scope.node)) if isinstance(scope.node, Element) else [scope.node]
