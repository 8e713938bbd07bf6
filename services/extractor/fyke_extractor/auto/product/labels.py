"""The codes and the brand that a page shows after a label, such as "Item no."."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from fyke.content import dom
from fyke_extractor.auto.product import vocabulary
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.results import AutoValue

_KINDS = ("gtin", "sku", "model", "brand")
_WORDS = (
    rf"(?:(?P<gtin>{vocabulary.GTIN_LABEL})|(?P<sku>{vocabulary.SKU_LABEL})"
    rf"|(?P<model>{vocabulary.MODEL_LABEL})|(?P<brand>{vocabulary.BRAND_LABEL}))"
)
_MARK = r"(?![^\W\d])[\s.\u200e\u200f]*(?P<mark>(?:[:：#№]|[-–] )[\s:#\u200e\u200f]*)?"
LABEL = re.compile(rf"\(?{_WORDS}{_MARK}")
# Within a text, a label has a mark after it.
_INNER_LABEL = re.compile(rf"(?<![^\W\d]){_WORDS}(?=[\s.\u200e\u200f]*[:：#№]){_MARK}")
_INNER_MARK = re.compile(r"[:：#№][\s#]*(?:[^\s\d]{0,8}\d|$)|[:：] ?[^\s:]{1,20}$")
_SEPARATED = re.compile(r"(?:[|(•·,;/.-]|^) ?$")
_LETTER = "A-Za-zÀ-ÖØ-öø-žΑ-ΩА-Яа-я"
CODE = re.compile(
    rf"(?=[^\s,;|]*\d)[{_LETTER}0-9][{_LETTER}0-9._/+-]{{0,38}}[{_LETTER}0-9](?: \d{{2,4}}\b)*"
)
# After a sure label, a code may also have spaces, or no digit.
_LOOSE_CODE = re.compile(
    r"(?!N/A)(?:(?:[A-Z\d][A-Z\d./_-]* ){0,4}[A-Z\d][A-Z\d./_-]+[A-Z\d]|[A-Z][a-z]+ \d{1,6}"
    r"|[A-Za-z]+(?:[_-][A-Za-z]+)+)"
)
_YEAR = re.compile(r"19[5-9]\d|20[0-3]\d")
_MAX_COLUMNS = 20
_MAX_UNMARKED, _MAX_PARAGRAPH, _MAX_LABEL = 45, 600, 28


class LabelledValue(NamedTuple):
    """Text that follows a label."""

    # sku, model, gtin or brand.
    kind: str
    label: str
    text: str
    element: dom.Element

    @property
    def value(self) -> AutoValue:
        return AutoValue(self.text, f'shown after "{self.label}"', self.element)


def lower(text: str) -> str:
    """As long as the text, which `lower` alone is not in Turkish."""
    return text.replace("İ", "i").lower()


def labelled_values(layout: ProductLayout) -> list[LabelledValue]:
    """In reading order, but for those that are hidden, which come last."""
    found = []
    for position, label in _labels(layout):
        text = layout.texts[position]
        kind = next(name for name in _KINDS if label[name])
        name, lead = text[slice(*label.span(kind))], label.string[: label.start()]
        # "Promo code" and "Tax ID" only end as labels do.
        is_vague = kind == "model" or vocabulary.ANY_CODE.fullmatch(label[kind])
        if is_vague and not _SEPARATED.search(lead):
            continue
        if kind == "sku" and vocabulary.MAKERS.search(lead[-20:]):
            kind = "model"
        value, at = _value(layout, position, label, kind)
        if value and not layout.is_elsewhere(layout.holders[at]):
            found.append(LabelledValue(kind, name, value, layout.holders[at]))
    return sorted(found, key=lambda each: layout.is_hidden(each.element))


def _labels(layout: ProductLayout) -> Iterator[tuple[int, re.Match[str]]]:
    near = layout.near(50, 900)
    for position, text in enumerate(layout.texts[near.start : near.stop], near.start):
        if ":" in text or "#" in text or "：" in text:
            if len(text) < _MAX_PARAGRAPH:
                yield from ((position, each) for each in _marked_labels(lower(text)))
        # Most texts are the links of menus.
        elif len(text) < _MAX_UNMARKED and layout.holders[position].tag not in ("a", "option"):
            label = LABEL.match(text.lower() if text.isascii() else lower(text))
            if label:
                yield position, label


def _marked_labels(text: str) -> Iterator[re.Match[str]]:
    if first := LABEL.match(text):
        yield first
    for mark in islice(_INNER_MARK.finditer(text, first.end() if first else 0), 6):
        start = max(first.end() if first else 0, mark.start() - _MAX_LABEL)
        label = _INNER_LABEL.search(text, start, mark.start() + 3)
        if label and label.end() > mark.start():
            yield label


def _value(
    layout: ProductLayout, position: int, label: re.Match[str], kind: str
) -> tuple[str, int]:
    """What follows the label, and its position."""
    texts, at = layout.texts, position
    rest = texts[position][label.end() :].lstrip(" #")
    if not rest and (below := _in_cell_below(layout, position)) is not None:
        rest, at = texts[below], below
    while not rest and at < min(position + 2, len(texts) - 1):
        at += 1
        rest = texts[at].lstrip(":：# \u200e\u200f")
    if kind == "brand":
        return rest if len(rest) < 60 and (label["mark"] or at > position) else "", at
    # The parts of a code may each have an element.
    if texts[at + 1 : at + 2] in (["-"], ["_"]) and _is_alone_with(layout, position, 4):
        rest += "".join(texts[at + 1 : at + 3])
    rest = unicodedata.normalize("NFKC", rest[:100])
    tags = layout.holders[position].tag, layout.holders[at].tag
    is_paired = at == position or tags in (("dt", "dd"), ("th", "td"))
    if kind == "sku" and len(rest) <= 30 and (is_paired or _is_alone_with(layout, position, 3)):
        is_named = "sku" in layout.names_of(layout.holders[at]).split() and at > position
        is_code = _LOOSE_CODE.fullmatch(rest) or (is_named and rest.isalpha())
        # An empty field is followed by the next label.
        if is_code and not LABEL.fullmatch(lower(rest)):
            return rest, at
    if not (code := CODE.match(rest)) or (kind == "model" and _YEAR.fullmatch(code[0])):
        return "", at
    is_alone = label["mark"] or re.match(r".{0,2}$| ?[|•·(]", rest[code.end() :])
    # It may be only the first word of a name: P1 Retro.
    is_cut = code.end() < 4 and re.match(r" \w", rest[code.end() :])
    return code[0] if is_alone and not is_cut else "", at


def _is_alone_with(layout: ProductLayout, label: int, texts: int) -> bool:
    """Whether the label's element, or the one around it, has no more than so many texts."""
    holder = layout.holders[label]
    box = holder if holder.select_one("*") is not None else holder.parent
    return box is not None and not any(islice(box.stripped_strings, texts, texts + 1))


def _in_cell_below(layout: ProductLayout, position: int) -> int | None:
    """Where the label heads a column of a table that has one row of values."""
    cell = layout.holders[position]
    if cell.tag != "th" or (row := cell.closest("tr")) is None:
        return None
    rows = [row, *islice(_elements(row.next_siblings), 2)]
    if len(rows) == 1 and row.parent is not None:
        # The row may be in a <thead>.
        for body in islice(_elements(row.parent.next_siblings), 1):
            rows += islice(_elements(body.children), 2)
    cells = [list(islice(_elements(each.children), _MAX_COLUMNS)) for each in rows]
    if len(cells) != 2 or cell not in cells[0] or any(each.tag != "th" for each in cells[0]):
        return None
    below = cells[1][cells[0].index(cell) :][:1]
    return layout.position_of(below[0]) if below else None


def _elements(nodes: Iterable[dom.Node]) -> Iterator[dom.Element]:
    return (each for each in nodes if type(each) is dom.Element)
