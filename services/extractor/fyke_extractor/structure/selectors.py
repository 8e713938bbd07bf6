"""The CSS selectors that a person might write for an element, each with a cost."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fyke.content.dom import Element, Node
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import (
    IDENTIFIER,
    is_meaningful,
    lasting_stem,
    name_cost,
    tag_cost,
    words,
)
from fyke_extractor.structure.weights import COST

MAX_ANCESTORS = 10
_NAMING_ATTRIBUTES = {
    **dict.fromkeys(
        ("itemprop", "property", "data-testid", "data-test", "data-qa"), "attribute: semantic"
    ),
    **dict.fromkeys(
        ("name", "rel", "data-field", "data-label", "data-th", "data-cy"), "attribute: naming"
    ),
    **dict.fromkeys(
        ("data-role", "data-type", "data-hook", "role", "headers", "slot"), "attribute: role"
    ),
}
_SUBHEADINGS = ("h2", "h3", "h4", "h5", "h6")
_SIMPLE_VALUE = re.compile(r"[\w :.-]{1,40}")
_LINK_START = re.compile(r"mailto:|tel:|/?[A-Za-z_-]{1,20}[/?]")
_LINK_END = re.compile(r"(?<=\w)[/.#][a-z]{3,12}$")


class Selector(NamedTuple):
    """A CSS selector and its cost, which is lower the more likely it is to last."""

    cost: float
    css: str


@dataclass(frozen=True)
class Label:
    """Words that say what the value after them is."""

    text: str
    # With its colon.
    written: str
    # None where they are loose text.
    element: Element | None
    # The sibling that follows them: the value's element or an ancestor of it.
    labelled: Element
    # Marked up or punctuated as a label, rather than just standing before the value.
    certain: bool

    @property
    def names_property(self) -> bool:
        """Whether it is a property's name. A heading is not, since it may be a record's title."""
        return self.certain and not (self.element and self.element.tag[0] == "h")


def quoted(text: str) -> str:
    if IDENTIFIER.fullmatch(text):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def tag_of(element: Element) -> str:
    return element.tag if IDENTIFIER.fullmatch(element.tag) else "*"


def own_selectors(element: Element, hint: str = "") -> list[Selector]:
    """Selectors that need no other element, best first. Names that echo `hint` are preferred."""
    tag = tag_of(element)
    hints = words(hint)

    def cost(name: str) -> float:
        return name_cost(name) - (COST["name: like the field's"] if hints & words(name) else 0)

    found = [Selector(tag_cost(tag), tag)]
    names = sorted(filter(IDENTIFIER.fullmatch, tree.classes(element)), key=cost)[:4]
    for name in names:
        # Authors choose the level of a heading such as .recipe-card-name, which needs no tag.
        is_free = tag in _SUBHEADINGS and len(words(name)) > 2 and bool(hints & words(name))
        found += [
            Selector(cost(name) + COST["class: with no tag"] * is_free, f"{tag}.{name}"),
            Selector(cost(name) + COST["class: with no tag"] * (not is_free), f".{name}"),
        ]
        if stem := lasting_stem(name):
            found.append(
                Selector(cost(stem) + COST["class: stem of a hash"], f"{tag}[class*={stem}]")
            )
    for one, other in itertools.combinations(names[:3], 2):
        found.append(
            Selector(max(cost(one), cost(other)) + COST["class: two"], f"{tag}.{one}.{other}")
        )
    if IDENTIFIER.fullmatch(identity := element.attr("id") or ""):
        found.append(
            Selector(
                cost(identity) + (COST["id: in capitals"] if identity.isupper() else 0),
                f"#{identity}",
            )
        )
        if numbered := re.fullmatch(r"(\D{3,})\d+", identity):
            found.append(
                Selector(
                    cost(numbered[1]) + COST["id: stem of a number"], f"{tag}[id^={numbered[1]}]"
                )
            )
    for attribute in element.attrs:
        value = element.attr(attribute) or ""
        base = COST[_NAMING_ATTRIBUTES[attribute]] if attribute in _NAMING_ATTRIBUTES else None
        if base is None and attribute.startswith("data-") and IDENTIFIER.fullmatch(attribute):
            if attribute.count("-") <= 2 and is_meaningful(attribute):
                found.append(Selector(COST["attribute: present"], f"{tag}[{attribute}]"))
            base = COST["attribute: other data"] if IDENTIFIER.fullmatch(value) else None
        # A tooltip is mostly the record's own text, unless it is the field's name and no more.
        if attribute in ("title", "aria-label") and value.isalpha() and words(value) <= hints:
            base = COST["attribute: naming"]
        if base is not None and _SIMPLE_VALUE.fullmatch(value):
            extra = cost(re.sub(r"[ :.]", "-", value)) - COST["name: meaningful"]
            found.append(Selector(base + extra, f"{tag}[{attribute}={quoted(value)}]"))
    if end := _LINK_END.search(href := element.attr("href") or ""):
        found.append(
            Selector(
                COST["link: telling end"] if hints & words(end[0]) else COST["link: end"],
                f"{tag}[href$={quoted(end[0])}]",
            )
        )
    if start := _LINK_START.match(href):
        found.append(Selector(COST["link: start"], f"{tag}[href^={quoted(start[0])}]"))
    return sorted(found)


def _placed(element: Element, hint: str = "") -> list[Selector]:
    """Selectors that tell an element from its siblings by its place."""
    tag = tag_of(element)
    earlier, later = list(tree.before(element)), list(tree.after(element))
    if not any(other.tag == element.tag for other in earlier + later):
        return []
    place = sum(other.tag == element.tag for other in earlier) + 1
    found = [Selector(COST["place: nth of type"], f"{tag}:nth-of-type({place})")]
    if earlier:
        found.append(Selector(COST["place: nth child"], f"{tag}:nth-child({len(earlier) + 1})"))
        neighbour = own_selectors(earlier[0], hint)[0]
        found.append(
            Selector(neighbour.cost + COST["place: after a sibling"], f"{neighbour.css} + {tag}")
        )
    else:
        found.append(Selector(COST["place: first"], f"{tag}:first-child"))
    if not later:
        found.append(Selector(COST["place: last"], f"{tag}:last-child"))
    else:
        cost = (
            COST["place: near the end"]
            if len(later) < len(earlier)
            else COST["place: from the end"]
        )
        found.append(Selector(cost, f"{tag}:nth-last-child({len(later) + 1})"))
    return found


def _contrasted(element: Element) -> Iterator[Selector]:
    """Selectors that tell an element from others of its tag by having no class, or an icon."""
    tag = tag_of(element)
    if not tree.classes(element):
        yield Selector(COST["class: none"], f"{tag}:not([class])")
    for icon in element.select("i[class], svg[class]")[:1]:
        for name in filter(IDENTIFIER.fullmatch, tree.classes(icon)[:3]):
            yield Selector(COST["class: of an icon"], f"{tag}:has(.{name})")


def _by_label(element: Element, label: Label, hint: str) -> Iterator[Selector]:
    cost = (
        COST["label: like the field's"]
        if words(hint) & words(label.text)
        else COST["label: marked"]
        if label.certain
        else COST["label: unmarked"]
    )
    contains = f":contains({quoted(label.written)})"
    inner = [Selector(0, "")]
    if label.labelled is not element:
        inner = [
            Selector(COST["label: share of the value's"] * own.cost, f" {own.css}")
            for own in own_selectors(element)[:3]
        ]
    outer = []
    if label.element:
        adjacent = next(tree.after(label.element)) is label.labelled
        step = f"{contains} {'+' if adjacent else '~'} {tag_of(label.labelled)}"
        outer += [
            Selector(COST["label: share of its own"] * own.cost, own.css + step)
            for own in own_selectors(label.element)[:2]
        ]
        outer.append(Selector(0, tag_of(label.element) + step))
    if isinstance(parent := label.labelled.parent, Element):
        outer += [
            Selector(
                COST["label: in the parent"] + COST["label: share of its own"] * own.cost,
                f"{own.css}{contains} > {tag_of(label.labelled)}",
            )
            for own in own_selectors(parent)[:2]
        ]
    for first, second in itertools.product(outer, inner):
        yield Selector(cost + first.cost + second.cost, first.css + second.css)


def by_exact_label(element: Element, label: Label, hint: str) -> Selector | None:
    """An XPath, for a label such as Tax that is also part of another label."""
    if not label.element or "'" in label.written or "*" in (tag_of(label.element), tag_of(element)):
        return None
    way = "" if label.labelled is element else f"//{element.tag}"
    test = f"{label.element.tag}[normalize-space()='{label.written}']"
    return Selector(
        COST["label: exact and marked"]
        if label.certain or words(hint) & words(label.text)
        else COST["label: exact"],
        f"//{test}/following-sibling::*[1]{way}",
    )


def full_path(element: Element, top: Node) -> Selector:
    """The last resort, which always finds the element."""
    steps = [
        f"{tag_of(each)}:nth-child({len(list(tree.before(each))) + 1})"
        if _placed(each)
        else tag_of(each)
        for each in reversed(tree.lineage(element, top))
    ]
    start = "> " if isinstance(top, Element) else ""
    return Selector(COST["path: full"] + len(steps), start + " > ".join(steps))


def selectors(
    element: Element,
    top: Node,
    hint: str = "",
    label: Label | None = None,
    also: tuple[Selector, ...] = (),
) -> list[Selector]:
    """Selectors for an element under `top`, best first. `also` adds to its own selectors."""
    own = sorted([*own_selectors(element, hint)[:7], *also])
    if element is top:
        return own
    bare = Selector(tag_cost(element.tag), tag_of(element))
    leaves = list(
        dict.fromkeys([*own[:4], bare, *also, *_contrasted(element), *_placed(element, hint)])
    )
    found = [*own, *leaves]
    ancestors = tree.lineage(element, top)[1:]
    if not ancestors and isinstance(top, Element):
        found += [
            Selector(leaf.cost + COST["path: from the record"], f"> {leaf.css}") for leaf in leaves
        ]
    # The nearest ancestor that only its place tells from its siblings.
    middle: list[Selector] = []
    for height, ancestor in enumerate(ancestors[:MAX_ANCESTORS]):
        anchors = [each for each in own_selectors(ancestor, hint) if each.css[0] != "."][:3]
        placed = _placed(ancestor)
        for anchor, leaf in itertools.product(anchors + placed, leaves):
            cost = (
                anchor.cost + leaf.cost - COST["path: discount"] + COST["path: per level"] * height
            )
            found.append(Selector(cost, f"{anchor.css} {leaf.css}"))
            if height == 0:
                found.append(Selector(cost + COST["path: child"], f"{anchor.css} > {leaf.css}"))
        for anchor, rest in itertools.product(anchors[:2], middle):
            cost = (
                anchor.cost + rest.cost - COST["path: discount"] + COST["path: per level"] * height
            )
            found.append(Selector(cost, f"{anchor.css} {rest.css}"))
        if height < 3:
            joint = " " if height else " > "
            middle += [
                Selector(
                    step.cost + leaf.cost - COST["path: discount"], step.css + joint + leaf.css
                )
                for step in [anchors[0], *placed[:3]]
                for leaf in dict.fromkeys([own[0], *also[:1]])
            ]
    if label:
        labelled = list(_by_label(element, label, hint))
        found += labelled
        for ancestor in tree.lineage(label.labelled, top)[2:6]:
            anchor = own_selectors(ancestor)[0]
            found += [Selector(anchor.cost + s.cost, f"{anchor.css} {s.css}") for s in labelled]
    return [*sorted(set(found)), full_path(element, top)]
