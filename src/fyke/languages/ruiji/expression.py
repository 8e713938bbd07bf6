"""Parses an expression into blocks, tiles and metas."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fyke.languages.locations import Location, shorten, suggest
from fyke.languages.ruiji.lines import BRACKETED, Section, SourceLine, sections_of
from fyke.languages.spelling import MAX_NESTING

MAX_PARTS = 10_000
_SECTIONS = ("block", "blocks", "tile", "meta", "paging")


@dataclass(eq=False, repr=False)
class ExpressionPart:
    """A block, a tile or a meta: a name, its selectors, and what lies within them."""

    place: Location
    name: str = ""
    steps: list[SourceLine] = field(default_factory=list)
    metas: list["ExpressionPart"] = field(default_factory=list)
    tile: "ExpressionPart | None" = None
    paging: list[SourceLine] = field(default_factory=list)
    references: list[SourceLine] = field(default_factory=list)
    blocks: list["ExpressionPart"] = field(default_factory=list)


def parse(lines: list[SourceLine], warnings: list[str]) -> ExpressionPart:
    """The root block. What is odd but no mistake is added to `warnings`."""
    blocks: list[ExpressionPart] = []
    tile_indent = 0
    for section in sections_of(lines, BRACKETED):
        name, place = section.name.replace("pagging", "paging"), section.heading.place
        if name in ("", "block"):
            blocks.append(_named(section))
            continue
        if not blocks:
            blocks.append(ExpressionPart(place))
        block = blocks[-1]
        owner = block.tile if block.tile and section.heading.indent > tile_indent else block
        if name == "tile" and block.tile:
            raise place.error("a block has one [tile]; put this one in a [block] of its own")
        if name == "tile":
            block.tile, tile_indent = _named(section), section.heading.indent
        elif name == "blocks":
            block.references += section.lines
        elif name == "meta":
            owner.metas += _metas(section.lines)
        elif name == "paging" and owner.paging:
            raise place.error("this is the second [paging] here; keep one")
        elif name == "paging":
            owner.paging = _named(section).steps
        else:
            raise place.error(f"unknown section [{name[:80]}]{suggest(name, _SECTIONS)}")
    return _link(blocks, warnings)


def _name(line: SourceLine) -> str:
    if not (name := line.text[1:].strip()):
        raise line.place.error("a name must follow #")
    return name


def _named(section: Section) -> ExpressionPart:
    part = ExpressionPart(section.heading.place)
    for line in section.lines:
        if not line.text.startswith("#"):
            part.steps.append(line)
        elif line is section.lines[0]:
            part.name, part.place = _name(line), line.place
        else:
            raise line.place.error("only the first line here may be a name; fields go under [meta]")
    return part


def _metas(lines: list[SourceLine]) -> list[ExpressionPart]:
    metas: list[ExpressionPart] = []
    for line in lines:
        if line.text.startswith("#"):
            metas.append(ExpressionPart(line.place, _name(line)))
        elif metas:
            metas[-1].steps.append(line)
        else:
            raise line.place.error("a field begins with its name, as #title")
    return metas


def _link(blocks: list[ExpressionPart], warnings: list[str]) -> ExpressionPart:
    by_name: dict[str, ExpressionPart] = {}
    for block in blocks:
        if block.tile and not (block.tile.steps or block.tile.metas or block.tile.paging):
            block.tile = None
        if block.name and by_name.setdefault(block.name, block) is not block:
            raise block.place.error(f"two blocks are named {shorten(block.name)}")
    for block in blocks:
        for line in block.references:
            if not line.text.startswith("@"):
                raise line.place.error("each line of [blocks] names a block, as @sidebar")
            if (name := line.text[1:].strip()) not in by_name:
                problem = f"no block is named {shorten(name)}, so it is an empty one"
                warnings.append(line.place.warning(problem + suggest(name, by_name)))
                block.blocks.append(ExpressionPart(line.place, name))
                continue
            block.blocks.append(by_name[name])
    sizes: dict[int, _Size] = {}
    for block in blocks:
        _measure(block, [], sizes)
    nested = {id(inner) for block in blocks for inner in block.blocks}
    root, *others = (block for block in blocks if id(block) not in nested)
    unused = "no [blocks] line names this block, so it is unused"
    warnings += [block.place.warning(unused) for block in others]
    return root


class _Size(NamedTuple):
    parts: int
    height: int


def _measure(block: ExpressionPart, outer: list[ExpressionPart], sizes: dict[int, _Size]) -> _Size:
    """Refuse a cycle, and blocks that multiply each other beyond reason."""
    if id(block) not in sizes:
        path = [*outer, block]
        for line, inner in zip(block.references, block.blocks, strict=True):
            if any(inner is each for each in path):
                raise line.place.error(f"the block {shorten(inner.name)} would contain itself")
        within = [] if len(path) > MAX_NESTING else [_measure(b, path, sizes) for b in block.blocks]
        own = 1 + len(block.metas) + (len(block.tile.metas) if block.tile else 0)
        size = _Size(own + sum(s.parts for s in within), 1 + max([0, *(s.height for s in within)]))
        if max(len(path), size.height) > MAX_NESTING:
            raise block.place.error(f"blocks are nested more than {MAX_NESTING} deep")
        if size.parts > MAX_PARTS:
            raise block.place.error(f"this block would hold more than {MAX_PARTS:,} fields")
        sizes[id(block)] = size
    return sizes[id(block)]
