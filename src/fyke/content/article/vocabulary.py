"""The words by which the model knows an element's name and a block's text."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from math import sqrt
from string import ascii_lowercase

from fyke.content.article.outline import Label, Outline


def _table(keep: str) -> bytes:
    """Lowers letters, makes every digit 0, and makes a space of what is not in `keep`."""
    plain = bytes(range(256)).lower().translate(bytes.maketrans(b"123456789", b"0" * 9))
    return bytes(
        byte if byte > 127 or chr(byte) in ascii_lowercase + keep else 32 for byte in plain
    )


# Translating bytes cuts words several times faster than a pattern does.
_NAME_LETTERS = _table("")
_TEXT_LETTERS = _table("0$%?:|@#")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A block's opening says what it is, and reading no further keeps long pages quick.
_OPENING = 36

# Parts of a page whose worth depends on its kind: replies are content only in a thread.
PARTS = (
    "<main> main",
    "<article> article",
    "<aside> aside complementary sidebar",
    "<header> header banner",
    "<table> table",
    "<figure> figure caption",
    "comment comments reply replies answer message",
    "review reviews testimonial testimonials rating",
    "related recommended recommendations similar upsell recent popular trending",
    "card tile teaser item",
    "description desc details specs features",
    "faq faqs accordion",
    "modal dialog popup drawer cookie consent cart",
    "carousel slider swiper slick slide",
    "author user byline meta signature",
    "filter filters facet facets toc menu",
)
KINDS = ("article", "forum", "product", "collection", "service")
_PART_OF = {word: place for place, words in enumerate(PARTS) for word in words.split()}
_PART_WORDS = frozenset(_PART_OF)


@lru_cache(maxsize=8192)
def label_words(label: Label) -> frozenset[str]:
    """The tag, and the words in the other names: `postBody` and `post-body` are alike."""
    tag, classes, identifier, role = label
    names = f"{(classes or '')[:100]} {(identifier or '')[:40]} {role or ''}"
    if not names.islower():
        names = _CAPITAL.sub(" ", names)
    return frozenset((f"<{tag}>", *_cut(names, _NAME_LETTERS)))


def page_words(outline: Outline, url: str) -> set[str]:
    """The words of all a page's names, and those of its address."""
    labels = {box.label for box in outline.boxes}
    address = (f"/{word}" for word in _cut(url, _NAME_LETTERS))
    return set(address).union(*map(label_words, labels))


def text_words(text: str) -> list[str]:
    """The words of its opening, and its first and last characters."""
    return [*_cut(text[:_OPENING], _TEXT_LETTERS), "^" + text[0], text[-1] + "^"]


def _cut(text: str, table: bytes) -> list[str]:
    return text.encode(errors="replace").translate(table).decode().split()


class Vocabulary:
    """Scores names and texts by their words. A score above zero speaks for content."""

    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        self._names, self._texts = weights["names"], weights["texts"]
        self._kinds = [weights[kind] for kind in KINDS]
        self._kind_words = frozenset[str]().union(*self._kinds)
        # A site uses the same names on every page.
        self.read_label = lru_cache(maxsize=8192)(self._read_label)

    def _read_label(self, label: Label) -> tuple[float, list[int]]:
        """A label's score, and the places in PARTS of what it names."""
        words = label_words(label)
        return _score(self._names, words), [_PART_OF[word] for word in words & _PART_WORDS]

    def score_text(self, text: str) -> float:
        return _score(self._texts, text_words(text))

    def score_kinds(self, words: Collection[str]) -> list[float]:
        """How much a page with these words looks like each of KINDS."""
        known, scale = self._kind_words.intersection(words), sqrt(len(words) or 1)
        return [sum(filter(None, map(weights.get, known))) / scale for weights in self._kinds]


def _score(weights: Mapping[str, float], words: Collection[str]) -> float:
    return sum(filter(None, map(weights.get, words)), 0.0) / sqrt(len(words) or 1)
