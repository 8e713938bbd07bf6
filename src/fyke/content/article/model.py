"""Gives each block its chance of being main content, in two stages of boosted decision trees.

The first stage sees a block alone. The second also sees what the first made of its surroundings.
scripts/article_model writes the weights, and their file carries the training data's credit.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from math import exp, log
from typing import Any

import orjson

from fyke.content.article.features import Features
from fyke.content.article.hints import PageHints
from fyke.content.article.outline import Outline
from fyke.content.article.vocabulary import Vocabulary

# Only a block whose chance is between these is worth the second stage's time.
_DOUBTFUL = (0.15, 0.97)

# A leaf's value, or [feature, threshold, the tree for values up to it, the tree for the rest].
Tree = float | list[Any]


class ContentModel:
    """The trained model, ready to score pages."""

    def __init__(self, weights: dict[str, Any]) -> None:
        self._vocabulary = Vocabulary(weights["words"])
        self._alone, self._in_context = (_compile(**stage) for stage in weights["stages"])

    def chances(self, outline: Outline, hints: PageHints) -> list[float]:
        features = Features(outline, hints, self._vocabulary)
        chances = list(map(self._alone, features.own))
        places = doubtful_places(chances)
        for place, row in zip(places, features.in_context(chances, places), strict=True):
            chances[place] = self._in_context(row, starting_odds(chances[place]))
        return chances


def starting_odds(chance: float) -> float:
    """The second stage corrects the first, and starts from a part of its log odds."""
    return 0.45 * log(chance / (1 - chance))


def doubtful_places(chances: Sequence[float]) -> list[int]:
    low, high = _DOUBTFUL
    return [place for place, chance in enumerate(chances) if low < chance < high]


@cache
def shipped_model() -> ContentModel:
    return ContentModel(orjson.loads((files(__package__) / "weights.json").read_bytes()))


def _compile(width: int, trees: Sequence[Tree]) -> Callable[..., float]:
    """The trees as one Python function, which is several times quicker than walking them."""
    names = ", ".join(f"x{feature}" for feature in range(width))
    total = " + ".join(map(_expression, trees))
    scope: dict[str, Any] = {"exp": exp}
    body = f" {names} = row\n return 1 / (1 + exp(-(odds + {total})))"
    exec(f"def chance(row, odds=0.0):\n{body}", scope)
    chance: Callable[..., float] = scope["chance"]
    return chance


def _expression(tree: Tree) -> str:
    if not isinstance(tree, list):
        return repr(float(tree))
    feature, threshold, low, high = tree
    return f"({_expression(low)} if x{feature:d} <= {float(threshold)!r} else {_expression(high)})"
