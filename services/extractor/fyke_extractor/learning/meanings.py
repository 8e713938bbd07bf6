"""What a field's name says of the places that hold its value, and of those that only seem to."""

import functools

from fyke_extractor.structure.naming import FORMER_PRICE_WORDS, words

# For each kind of field: the words that sites use for it, and the words for its near misses, which
# are other values that are often equal to it.
_KINDS = {
    "title name headline": "tagline audio video breadcrumb",
    "author byline by creator autor auteur": "credit photo caption comment quote bookmark logo",
    "description summary excerpt": "",
    "date published created dateline": "modified updated edited comment answer",
    "image photo picture": "",
    "brand manufacturer vendor marca marque marke": "",
    "ingredient zutaten": "equipment",
    "step instruction direction method preparation": "",
    "stock availability": "",
    "sku mpn": "category",
    "price cost precio prezzo preis prix": (
        f"{FORMER_PRICE_WORDS} original regular list low high min max integer whole"
    ),
}
# A word of this length is still itself inside a longer one, as in postauthor or ingrediente.
_LONG_WORD = 5
_TEXTUAL = words(
    "title name sku zip postcode postal phone tel isbn upc ean gtin code version model label"
)


@functools.lru_cache(maxsize=256)
def _kinds_of(name: str) -> list[str]:
    # In a field's name, these words are too loose to say what it is.
    return [kind for kind in _KINDS if words(name) & (words(kind) - words("by creator created"))]


def with_synonyms(name: str) -> str:
    """A field's name, and the words that sites use for the same thing."""
    return " ".join([name, *_kinds_of(name)])


def is_title(name: str) -> bool:
    own = words(name) - {"product"}
    return bool(own) and own <= words("title name headline")


def is_price(name: str) -> bool:
    """Whether the field is what a buyer pays now."""
    return any(kind.startswith("price") for kind in _kinds_of(name)) and not (
        words(name) & words(f"{FORMER_PRICE_WORDS} original regular list")
    )


def is_near_miss(name: str, markup: str) -> bool:
    """Whether these classes or keys speak of another value, as dateModified does for `date`."""
    misses = words(" ".join(_KINDS[kind] for kind in _kinds_of(name)))
    if words(name).isdisjoint(misses):
        return not words(markup).isdisjoint(misses)
    # For a field such as date_modified, it is the other way round.
    return words(markup).isdisjoint(misses) and names(with_synonyms(name), markup)


def names(hint: str, markup: str) -> bool:
    """Whether these classes or keys have a word of the hint."""
    wanted = words(hint)
    return not wanted.isdisjoint(words(markup)) or any(
        len(word) >= _LONG_WORD and word in markup.lower() for word in wanted
    )


def is_plural(name: str) -> bool:
    return name.endswith("s") and not name.endswith(("ss", "us", "is", "series", "species", "news"))


def is_textual(name: str) -> bool:
    """A version is text even if it is all digits, but "versions" is a count."""
    return bool(words(name) & _TEXTUAL) and not is_plural(name)
