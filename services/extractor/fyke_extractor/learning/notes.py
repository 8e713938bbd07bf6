"""What a person should check in a learned job."""

from collections.abc import Iterable, Iterator

from fyke import v1
from fyke.content.dom import Element
from fyke.errors import command_hint
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.fields.candidates import FieldCandidate, anchors
from fyke_extractor.learning.fields.locators import Locator
from fyke_extractor.learning.fields.subheadings import is_subheading_text
from fyke_extractor.learning.meanings import is_near_miss, names, with_synonyms
from fyke_extractor.learning.values.examples import FieldExample, shown
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds, words
from fyke_extractor.structure.selectors import own_selectors, tag_of

# A selector that costs more than this rests on positions or generated names.
FRAGILE = 5.5
_FEW = 2
_FURNITURE = "nav, body > footer, [class*=breadcrumb i]:not(body, html)"


def on_extent(record: Scope, each: tuple[str, ...]) -> Iterator[str]:
    """A note, if the class of the records or of their box matches more than `each` takes."""
    node, page = record.node, record.document.scope
    line = tree.lineage(node)[:3] if isinstance(node, Element) else []
    for named in [outer for outer in line if good_kinds(outer)][:1]:
        own = [selector.css for selector in own_selectors(named)]
        css = next((css for css in own if "." in css), own[0])
        css += "" if named is node else f" {tag_of(line[0])}"
        taken, every = len(page.each(each)), len(page.select(css))
        if every > taken:
            yield f"each takes {taken} records; `css {css}` would take {every}"


def on_field(
    example: FieldExample, field: v1.Field, candidate: FieldCandidate, document: Document
) -> Iterator[str]:
    name, wanted = example.name, example.values[0]
    is_checked = len(candidate.texts) > len(example.values)
    # A page or two cannot show that a value is always cut out of its text in the right way.
    is_cut = len(candidate.steps) > 1 and candidate.type == v1.FIELD_TYPE_UNSPECIFIED
    is_unproven = not is_checked or (is_cut and not field.many and len(candidate.texts) <= _FEW)
    if field.many and len(example.values) == 1:
        yield f"{name} is a list, since a record may have several"
    if (
        field.type == v1.FIELD_TYPE_URL
        and not document.has_address
        and "://" not in candidate.texts[0]
    ):
        hint = command_hint("--url")
        yield f"{name} is a relative link; it needs the saved page's URL to come out right{hint}"
    if field.type == v1.FIELD_TYPE_PRICE:
        yield f"{name} has raised cents, so it is read as a price, with an amount and a currency"
    as_given = wanted.text in (" ".join(text.split()) for text in candidate.texts)
    if candidate.type == v1.FIELD_TYPE_UNSPECIFIED and candidate.locator and not as_given:
        yield f"{name} is written {shown(candidate.texts[0])} on the page"
    if candidate.locator and candidate.locator.from_root:
        yield f"{name} is outside the record, so all of a page's records get the same value"
    elif candidate.locator and _is_fragile(candidate.locator, is_checked):
        yield f"{name} rests on positions or generated names, which are likely to change"
    elif candidate.locator and _is_the_sites_own(candidate.locator, name):
        yield f"{name} is read from the site's name or menus, so every page may get this value"
    elif is_unproven and not candidate.rival and not _is_anchored(candidate, name):
        yield (
            f"{name} is read by `{_telling_step(candidate)}`, which"
            " does not name it and may find something else on another page"
        )
    if candidate.subheading:
        heading = shown(candidate.subheading)
        yield f"{name} has {heading}, which looks like a subheading; such items are left out"
    if rival := candidate.rival:
        yield (
            f"{name} is ambiguous: `{_telling_step(rival)}` gives the example's value too, "
            + (
                "and other values in other records; give an example in which the two differ"
                if is_checked
                else "and no other record tells them apart; check the choice on a second page"
            )
        )


def _telling_step(candidate: FieldCandidate) -> str:
    return candidate.steps[0 if candidate.locator else -1]


def _is_anchored(candidate: FieldCandidate, name: str) -> bool:
    if candidate.locator:
        return anchors(name, candidate.locator.occurrence, candidate.steps)
    path = candidate.steps[-1]
    is_named = names(with_synonyms(name), path) and not is_near_miss(name, path)
    # A JSON reply keeps each value under one key, whatever that is called.
    return is_named or candidate.steps[0].startswith("jpath")


def _is_fragile(locator: Locator, is_checked: bool) -> bool:
    """A position that no other record has borne out may hold anything on the next page."""
    return locator.selector_cost > FRAGILE or (not is_checked and ":nth-" in locator.css)


def _is_the_sites_own(locator: Locator, name: str) -> bool:
    element = locator.occurrence.element
    if words(name) & words("site category breadcrumb section") or locator.css.count("last-child"):
        return False
    return element.attr("property") == "og:site_name" or element.closest(_FURNITURE) is not None


def _subheadings(values: Iterable[object]) -> Iterator[str]:
    """The few short items of a list that end in a colon."""
    for items in (each for each in values if isinstance(each, list)):
        found = [each for each in map(str, items) if is_subheading_text(each)]
        if 2 * len(found) < len(items):
            yield from found


def on_results(
    rule: v1.Rule, documents: list[Document], found: list[list[dict[str, object]]]
) -> Iterator[str]:
    """What the job misses on the given pages."""
    for document, records in zip(documents, found, strict=True):
        if not any(
            record[field.name] not in (None, []) for record in records for field in rule.fields
        ):
            yield f"nothing was found on {document.name}"
    records = [record for page in found for record in page]
    for field in rule.fields:
        if empty := sum(record[field.name] in (None, []) for record in records):
            yield f"{field.name} is empty in {empty} of {len(records)} records"
        if heading := next(_subheadings(record[field.name] for record in records), None):
            yield f"{field.name} has {shown(heading)}, which looks like a subheading and no item"
    if len(records) == 1:
        yield "there was no second record to check against; give more pages of this kind"
