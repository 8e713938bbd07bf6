"""A field's later chains, for pages of the site on which the first finds nothing."""

import re
from collections.abc import Iterator

from fyke import v1
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.fields.candidates import FieldCandidate, are_apart, is_named
from fyke_extractor.learning.meanings import is_near_miss, is_title, with_synonyms
from fyke_extractor.learning.values.examples import FieldExample
from fyke_extractor.learning.values.matchers import letters_of
from fyke_extractor.types.locales import DEFAULT_LOCALE

_BY_PLACE = re.compile(r":nth-|-child|~")
_FREE_TEXT = re.compile(r"(.*[.#].*?)(?: [ou]l)?(?: >)? (p|li)")


def fallbacks(
    example: FieldExample, candidates: list[FieldCandidate], page: Scope, others: list[Scope]
) -> list[tuple[str, ...]]:
    """The first candidate is the field's chain. With other pages, one of them must need each."""
    lacking = [other for other in others if not other.run(candidates[0].steps)]
    found: list[tuple[str, ...]] = []
    for steps in _fallbacks(example, candidates, page):
        if others and any(each.run(steps) for each in lacking):
            lacking = [each for each in lacking if not each.run(steps)]
            found.append(steps)
        elif not others and not found and steps != candidates[0].steps:
            found.append(steps)
    return found


def _is_plain(candidate: FieldCandidate) -> bool:
    """Whether it reads a whole value from a place that every page is likely to keep for it."""
    if not (locator := candidate.locator):
        return not re.search(r"\[\d|itemListElement", candidate.steps[-1])
    is_cut = candidate.steps != locator.steps and candidate.type == v1.FIELD_TYPE_UNSPECIFIED
    return not is_cut and not _BY_PLACE.search(locator.css)


def _fallbacks(
    example: FieldExample, candidates: list[FieldCandidate], page: Scope
) -> Iterator[tuple[str, ...]]:
    best, *rest = candidates
    hint = with_synonyms(example.name)
    if best.many:
        # In text that its authors format themselves, one writes paragraphs and another a list.
        found = best.locator and _FREE_TEXT.fullmatch(best.locator.css)
        is_plain = found and best.steps == (f"css {found[0]}:text",)
        if found and is_plain and not {"ul", "ol"} & {each.tag for each in page.select(found[1])}:
            yield (f"css {found[1]} {'li' if found[2] == 'p' else 'p'}:text",)
        return
    heading = ("css h1:text",)
    is_headline = [*map(letters_of, page.run(heading)[:1])] == [letters_of(best.texts[0])]
    if is_title(example.name) and is_headline and best.steps != heading:
        yield heading
    is_number = best.type == v1.FIELD_TYPE_FLOAT
    # JSON writes its numbers in one way, whatever the page's language.
    if is_number and page.document.locale != DEFAULT_LOCALE:
        return
    for other in rest:
        is_same_type = other.type == best.type or (is_number and not other.locator)
        is_data_and_markup = bool(other.locator) != bool(best.locator)
        # Two places on the page may hold one number by chance.
        is_elsewhere = are_apart(best, other) and not any(map(str.isdigit, best.texts[0]))
        if (
            is_same_type
            and _is_plain(other)
            and is_named(other, hint)
            and not is_near_miss(example.name, " ".join(other.steps))
            and (is_data_and_markup or is_elsewhere)
        ):
            yield other.steps
