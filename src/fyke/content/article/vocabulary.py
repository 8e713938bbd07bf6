"""The words by which the model knows an element's name and a block's text."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from math import sqrt
from string import ascii_lowercase

from fyke.content.article.outline import Label


def _table(keep: str) -> bytes:
    """Lowers letters, makes every digit 0, and makes a space of what is not in `keep`."""
    plain = bytes(range(256)).lower().translate(bytes.maketrans(b"123456789", b"0" * 9))
    return bytes(
        byte if byte > 127 or chr(byte) in ascii_lowercase + keep + "\0" else 32 for byte in plain
    )


# Translating bytes cuts words several times faster than a pattern does.
_NAME_LETTERS = _table("")
_TEXT_LETTERS = _table("0$%?:|@#")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A block's opening says what it is, and reading no further keeps long pages quick.
_OPENING = 36
_ZEROS = repeat(0.0)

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


def label_words(labels: Collection[Label]) -> list[set[str]]:
    """Each one's tag, and the words in its other names: `postBody` and `post-body` are alike."""
    names = [
        f"{(classes or '')[:100]} {(identifier or '')[:40]} {role or ''}"
        for _, classes, identifier, role in labels
    ]
    names = [each if each.islower() else _CAPITAL.sub(" ", each) for each in names]
    cut = _cut(names, _NAME_LETTERS)
    return [{f"<{label[0]}>", *words} for label, words in zip(labels, cut, strict=False)]


def page_words(names: Iterable[set[str]], url: str) -> set[str]:
    """The words of all a page's names, and those of its address."""
    return {f"/{word}" for word in next(_cut([url], _NAME_LETTERS))}.union(*names)


def text_words(texts: Sequence[str]) -> Iterator[list[str]]:
    """The words of each one's opening, and its first and last characters."""
    openings = _cut([text[:_OPENING] for text in texts], _TEXT_LETTERS)
    for text, words in zip(texts, openings, strict=False):
        words += ("^" + text[0], text[-1] + "^")
        yield words


def _cut(texts: list[str], table: bytes) -> Iterator[list[str]]:
    """The words of each text. The parser leaves no NUL in one, so all can be cut at once."""
    joined = "\0".join(texts).encode(errors="replace").translate(table).decode()
    return map(str.split, joined.split("\0"))


class Vocabulary:
    """Scores names and texts by their words. A score above zero speaks for content."""

    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        self._names, self._texts = weights["names"], weights["texts"]
        kinds = [weights[kind] for kind in KINDS]
        self._kinds = {
            word: tuple(each.get(word, 0.0) for each in kinds) for word in set[str]().union(*kinds)
        }

    def read_names(self, names: Iterable[set[str]]) -> list[tuple[float, list[int]]]:
        """For each label's words: their score, and the places in PARTS of what they name."""
        get, place_of = self._names.get, _PART_OF.__getitem__
        return [
            (sum(map(get, words, _ZEROS)) / sqrt(len(words)), [*map(place_of, words & _PART_WORDS)])
            for words in names
        ]

    def score_texts(self, texts: Sequence[str]) -> list[float]:
        get = self._texts.get
        return [sum(map(get, words, _ZEROS)) / sqrt(len(words)) for words in text_words(texts)]

    def score_kinds(self, words: Collection[str]) -> list[float]:
        """How much a page with these words looks like each of KINDS."""
        known, scale = filter(None, map(self._kinds.get, words)), sqrt(len(words) or 1)
        return [sum(each) / scale for each in zip([0.0] * len(KINDS), *known, strict=True)]
