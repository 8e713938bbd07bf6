"""Lowers a parsed expression to a rule."""

import re
from collections.abc import Iterator
from typing import TypeVar

from fyke import v1
from fyke.languages.locations import LoweredFile
from fyke.languages.ruiji import white_space
from fyke.languages.ruiji.expression import ExpressionPart
from fyke.languages.ruiji.lines import SourceLine
from fyke.languages.spelling import chain

Listed = TypeVar("Listed", v1.Rule, v1.Field)

MAX_STEPS = 100
TYPE_ENDINGS = {
    "s": v1.FIELD_TYPE_STRING,
    "i": v1.FIELD_TYPE_INT,
    "l": v1.FIELD_TYPE_INT,
    "f": v1.FIELD_TYPE_FLOAT,
    "d": v1.FIELD_TYPE_FLOAT,
    "b": v1.FIELD_TYPE_BOOL,
    "dt": v1.FIELD_TYPE_DATETIME,
}
_GIVES_ELEMENTS = re.compile(r"css .*(?<!\])(?<!:text)(?<! -r)")
_NAMES_A_LINK = re.compile(r"url|link|href|address", re.IGNORECASE)


def _name_and_type(name: str) -> tuple[str, "v1.FieldType.ValueType"]:
    stem, _, ending = name.rpartition("_")
    if stem and ending in TYPE_ENDINGS:
        return stem, TYPE_ENDINGS[ending]
    return name, v1.FIELD_TYPE_UNSPECIFIED


def _within(
    block: ExpressionPart, scope: list[SourceLine]
) -> Iterator[tuple[ExpressionPart, list[SourceLine]]]:
    """This block or tile and all those inside it, each with the steps that reach it."""
    scope = scope + block.steps
    yield block, scope
    for inner in [block.tile, *block.blocks]:
        if inner:
            yield from _within(inner, scope)


class RuleWriter:
    """Turns a parsed expression into a rule.

    A block's selectors go in front of each chain inside it, so that all its matches count.
    """

    def __init__(self, lowered: LoweredFile) -> None:
        self._places = lowered.places
        self._warnings = lowered.warnings

    def chain(self, lines: list[SourceLine], *, goes_on: bool = False) -> v1.Chain | None:
        if len(lines) > MAX_STEPS:
            raise lines[MAX_STEPS].place.error(f"a chain may have at most {MAX_STEPS} steps")
        lines = white_space.with_raw_text(lines, goes_on=goes_on)
        for line in lines:
            self._places.setdefault(line.text, line.place)
        return chain(*(line.text for line in lines))

    def records(self, root: ExpressionPart) -> v1.Rule:
        rule = v1.Rule(next=self._paging(root))
        if root.metas or root.blocks:
            rule.fields.extend(self._members(root, []))
            if rule.HasField("next") and any(field.name == "content" for field in rule.fields):
                rule.next.merge.append("content")
        elif root.tile:
            rule.MergeFrom(self._listed(v1.Rule, root.tile, root.steps))
        elif root.steps:
            rule.MergeFrom(self._listed(v1.Rule, root, []))
        else:
            raise root.place.error("this expression extracts nothing; add a [tile] or a [meta]")
        return rule

    def links(self, root: ExpressionPart) -> v1.Rule:
        """The rule of a feed, which follows its bare tiles and chains and its link metas."""
        chains = []
        for part, scope in _within(root, []):
            if scope and not (part.metas or part.tile or part.blocks):
                chains.append(scope)
            for meta in part.metas:
                reads_link = any("href" in line.text for line in meta.steps)
                if meta.steps and (
                    reads_link or _NAMES_A_LINK.fullmatch(_name_and_type(meta.name)[0])
                ):
                    chains.append(scope + meta.steps)
        if not chains:
            raise root.place.error("this feed extracts no links; add a [tile] such as css a[href]")
        for index, lines in enumerate(chains):
            if _GIVES_ELEMENTS.fullmatch(lines[-1].text) and "::" not in lines[-1].text:
                chains[index] = [*lines, SourceLine("css a:[href]", lines[-1].place)]
        follow = [v1.Follow(steps=self.chain(lines)) for lines in chains]
        return v1.Rule(follow=follow, next=self._paging(root))

    def _paging(self, root: ExpressionPart) -> v1.Paging | None:
        """A tile's [paging] wins over its block's, and a block's over those of the blocks in it."""
        paging, parts = None, list(_within(root, []))
        tiles = {block.tile for block, _ in parts}
        for block, scope in parts:
            tile = block.tile if block.tile and block.tile.paging else None
            lines = (tile or block).paging
            if not lines or block in tiles:
                continue
            if paging:
                self._warnings.append(lines[0].place.warning("an earlier [paging] wins over this"))
            elif tile and tile.steps:
                # A pager is seldom inside an item, so the rest of the block is searched next.
                link, fallback = self.chain(scope + tile.steps + lines), self.chain(scope + lines)
                paging = v1.Paging(link=link, fallback=fallback)
            else:
                paging = v1.Paging(link=self.chain(scope + lines))
        return paging

    def _listed(self, kind: type[Listed], part: ExpressionPart, scope: list[SourceLine]) -> Listed:
        """One object for each value of a tile, or of a block that is only a chain."""
        steps = scope + part.steps
        gives_text = bool(part.metas) and white_space.ends_in_text(steps)
        fields = [self._meta(meta, [], on_raw_text=gives_text) for meta in part.metas]
        return kind(
            each=self.chain(steps, goes_on=gives_text) or chain("root"),
            fields=fields or [v1.Field(name="value", type=_name_and_type(part.name)[1])],
        )

    def _members(self, block: ExpressionPart, scope: list[SourceLine]) -> list[v1.Field]:
        scope = scope + block.steps
        fields = [self._meta(meta, scope) for meta in block.metas]
        if block.tile:
            fields.append(self._named(block.tile, self._listed(v1.Field, block.tile, scope)))
        for inner in block.blocks:
            if inner.metas or inner.tile or inner.blocks:
                fields.append(self._named(inner, v1.Field(fields=self._members(inner, scope))))
            else:
                fields.append(self._named(inner, self._listed(v1.Field, inner, scope)))
        return fields

    def _meta(
        self, meta: ExpressionPart, scope: list[SourceLine], *, on_raw_text: bool = False
    ) -> v1.Field:
        if not meta.steps:
            raise meta.place.error("a selector must follow this name, as css h1:text")
        steps = white_space.on_raw_text(meta.steps) if on_raw_text else scope + meta.steps
        field = v1.Field(
            first_of=[self.chain(steps) or v1.Chain()],
            type=_name_and_type(meta.name)[1],
        )
        return self._named(meta, field)

    def _named(self, part: ExpressionPart, field: v1.Field) -> v1.Field:
        field.name = _name_and_type(part.name)[0] or "tiles"
        self._places[field.name] = part.place
        return field
