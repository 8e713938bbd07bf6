"""A field's second chain, for pages of the site on which the first finds nothing."""

import re
from collections.abc import Iterator

from fyke import v1
from fyke_extractor.learning.candidates import FieldCandidate, FieldExample, are_apart, is_named
from fyke_extractor.learning.document import Scope
from fyke_extractor.structure.naming import with_synonyms, words
from fyke_extractor.types.locales import DEFAULT_LOCALE

_FREE_TEXT = re.compile(r"(.*[.#].*?)(?: [ou]l)?(?: >)? (p|li)")


def fallback(
    example: FieldExample, candidates: list[FieldCandidate], page: Scope, others: list[Scope]
) -> tuple[str, ...] | None:
    """The first candidate is the field's chain. With other pages, one of them must need this."""
    lacking = [other for other in others if not other.run(candidates[0].steps)]
    if others and not lacking:
        return None
    found = _fallbacks(example, candidates, page)
    return next((s for s in found if not others or any(each.run(s) for each in lacking)), None)


def _fallbacks(
    example: FieldExample, candidates: list[FieldCandidate], page: Scope
) -> Iterator[tuple[str, ...]]:
    best, *rest = candidates
    names = words(with_synonyms(example.name))
    if best.many:
        # In text that its authors format themselves, one writes paragraphs and another a list.
        found = best.locator and _FREE_TEXT.fullmatch(best.locator.css)
        is_plain = found and best.steps == (f"css {found[0]}:text",)
        if found and is_plain and not {"ul", "ol"} & {each.tag for each in page.select(found[1])}:
            yield (f"css {found[1]} {'li' if found[2] == 'p' else 'p'}:text",)
        return
    is_number = best.type == v1.FIELD_TYPE_FLOAT
    # JSON writes its numbers in one way, whatever the page's language.
    if is_named(best, names) and not (is_number and page.document.locale != DEFAULT_LOCALE):
        for other in rest:
            is_same_type = other.type == best.type or (is_number and not other.locator)
            is_data_and_markup = bool(other.locator) != bool(best.locator)
            # Two places on the page may hold one number by chance.
            is_elsewhere = are_apart(best, other) and not any(map(str.isdigit, best.texts[0]))
            if is_same_type and is_named(other, names) and (is_data_and_markup or is_elsewhere):
                yield other.steps
    heading = ("css h1:text",)
    if "headline" in names and best.steps != heading and page.run(heading) == best.texts[:1]:
        yield heading
