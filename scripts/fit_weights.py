"""Fit the weights of the finder of lists and of the learner: python -m scripts.fit_weights [MODEL]

Each model scores a candidate by a weighted sum of named features. The weights are those that make
a right candidate most likely on the sites that are not held out, drawn towards the starting
weights, which say what a person would expect.
"""

import json
import sys
from collections import defaultdict

import numpy as np

from fyke import v1
from fyke_extractor.learning.context import in_context
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.examples import find_examples, given_values
from fyke_extractor.learning.fields import candidates_for
from fyke_extractor.learning.meanings import with_synonyms
from fyke_extractor.structure.lists import ListFinder
from fyke_extractor.structure.weights import COST, FOLDER, load_weights
from tests.learning import accuracy, page_pairs
from tests.learning.references import request_for

# The part of a score that no weight changes.
FIXED = "fixed"
# One unit of the learner's cost, in log-odds.
SHARPNESS = 3
# How strongly each model's weights are held to where they start.
STIFFNESS = {"lists": 0.5, "learner": 100}
# The learner's search relies on no cost being negative.
LEAST = {"lists": -np.inf, "learner": 0}


def lists(start):
    """For each page, each candidate's features and whether it is right. {} is "no list"."""
    load_weights("lists").update(start)
    for _, page, labelled in accuracy.labelled_lists(held_out=False):
        yield _list_candidates(page.tree, labelled)


def _list_candidates(tree, labelled):
    candidates = [({}, not labelled)]
    for found in ListFinder(tree, whole=False).ranked(most=60):
        best = max((accuracy.list_f1(found.items, each) for each in labelled), default=0)
        candidates.append((found.features, best >= accuracy.RIGHT_LIST))
    return candidates


class Traced(float):
    """A cost that knows how much of each weight is in it, so the learner can run as it is."""

    def __new__(cls, value, parts):
        self = super().__new__(cls, value)
        self.parts = parts
        return self

    def _with(self, value, own, other, theirs):
        parts = {name: own * share for name, share in self.parts.items()}
        for name, share in getattr(other, "parts", {}).items():
            parts[name] = parts.get(name, 0) + theirs * share
        return Traced(value, parts)

    def __add__(self, other):
        return self._with(float(self) + float(other), 1, other, 1)

    def __sub__(self, other):
        return self._with(float(self) - float(other), 1, other, -1)

    def __rsub__(self, other):
        return self._with(float(other) - float(self), -1, other, 1)

    def __mul__(self, other):
        return self._with(float(self) * float(other), float(other), other, float(self))

    __radd__, __rmul__ = __add__, __mul__


def learner(start):
    """For each value of a page, each candidate chain and whether it is right on a second."""
    COST.update({name: Traced(value, {name: 1}) for name, value in start.items()})
    for pair in page_pairs.recipes(held_out=False):
        request = request_for([pair.first], pair.example)
        document, examples = find_examples([Document(pair.first)], given_values(request))
        second = Document(pair.second).scope
        for example in in_context(examples, document):
            hint, right = with_synonyms(example.name), pair.right[example.name][0]
            found = candidates_for(example, document.scope, [], hint, margin=2.5, slack=2.5)
            # An element with many selectors is no likelier for that.
            kept = defaultdict(list)
            for each in found:
                kept[each.locator and each.locator.occurrence].append(each)
            found = [each for group in kept.values() for each in group[:6]]
            yield [_chain_candidate(each, start, second, right) for each in found]


def _chain_candidate(candidate, start, scope, right):
    parts = getattr(candidate.cost, "parts", {})
    fixed = float(candidate.cost) - sum(start[name] * share for name, share in parts.items())
    field = v1.Field(first_of=[v1.Chain(steps=candidate.steps)], many=candidate.many)
    features = {name: -SHARPNESS * share for name, share in (parts | {FIXED: fixed}).items()}
    return features, page_pairs.same_value(scope.value(field), right)


def fit(choices, starting, stiffness, least):
    """Maximize the softmax probability of the right candidates, by gradient ascent."""
    names, prior = [*starting, FIXED], np.array([*starting.values(), 1], float)
    tables = [
        (
            np.array([[features.get(name, 0) for name in names] for features, _ in each], float),
            np.array([is_right for _, is_right in each], float),
        )
        for each in choices
        if any(is_right for _, is_right in each)
    ]
    weights, squares = prior.copy(), np.full(len(names), 1e-6)
    for _ in range(400):
        slope = stiffness * (prior - weights)
        for table, right in tables:
            scores = table @ weights
            odds = np.exp(np.maximum(scores - scores.max(), -60))
            slope += (odds * right / (odds @ right) - odds / odds.sum()) @ table
        slope[-1] = 0
        squares += slope**2
        weights += 0.2 * slope / np.sqrt(squares)
        weights = np.maximum(weights, least)
    return {name: round(weight, 2) for name, weight in zip(starting, weights, strict=False)}


def main():
    for model in sys.argv[1:] or STIFFNESS:
        path = FOLDER / f"{model}.json"
        start = {name: each["start"] for name, each in json.loads(path.read_text()).items()}
        fitted = fit(list(globals()[model](start)), start, STIFFNESS[model], LEAST[model])
        rows = ({name: {"start": start[name], "fitted": fitted[name]}} for name in start)
        path.write_text("{\n" + ",\n".join(f"  {json.dumps(row)[1:-1]}" for row in rows) + "\n}\n")


if __name__ == "__main__":
    main()
