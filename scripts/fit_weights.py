"""Fit the weights of the finder of lists and of the learner: python -m scripts.fit_weights [MODEL]

Each model scores a candidate by a weighted sum of named features. The weights are those that make
a right candidate most likely on the sites that are not held out, drawn towards the starting
weights, which say what a person would expect. With --check, the learner's fit is cross-validated.
"""

import json
import sys
import zlib
from collections import defaultdict

import numpy as np

from fyke import v1
from fyke.errors import BadInputError
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.fields.choice import candidates_for
from fyke_extractor.learning.meanings import with_synonyms
from fyke_extractor.learning.values.context import in_context
from fyke_extractor.learning.values.examples import find_examples, given_values
from fyke_extractor.learning.values.occurrences import DATE_TYPES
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
FOLDS = 5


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
    return (choice for _, choice in learner_by_site(start, held_out=False))


def learner_by_site(start, held_out):
    COST.update({name: Traced(value, {name: 1}) for name, value in start.items()})
    for pair in page_pairs.every_kind(held_out):
        request = request_for([pair.first], pair.example)
        try:
            document, examples = find_examples([Document(pair.first)], given_values(request))
        except BadInputError:
            continue
        second = Document(pair.second)
        second.locale = document.locale
        for example in in_context(examples, document):
            hint, right = with_synonyms(example.name), pair.right[example.name]
            found = candidates_for(example, document.scope, [], hint, margin=2, slack=1.5)
            # An element with many selectors is no likelier for that.
            kept = defaultdict(list)
            for each in found:
                kept[each.locator and each.locator.occurrence].append(each)
            found = [each for group in kept.values() for each in group[:6]]
            yield pair.site, [_chain_candidate(each, start, second.scope, right) for each in found]


def _chain_candidate(candidate, start, scope, right):
    parts = getattr(candidate.cost, "parts", {})
    fixed = float(candidate.cost) - sum(start[name] * share for name, share in parts.items())
    kind = candidate.type if isinstance(right[0], float) or candidate.type in DATE_TYPES else None
    chains = [v1.Chain(steps=candidate.steps)]
    value = scope.value(v1.Field(first_of=chains, many=candidate.many, type=kind))
    features = {name: -SHARPNESS * share for name, share in (parts | {FIXED: fixed}).items()}
    return features, any(page_pairs.same_value(value, each) for each in right)


def cross_validate(by_site, start, stiffness):
    """The share of values whose cheapest chain is right, with weights fitted on the other sites."""
    right = 0
    for fold in range(FOLDS):
        parts = defaultdict(list)
        for site, choice in by_site:
            parts[zlib.crc32(site.encode()) % FOLDS == fold].append(choice)
        fitted = fit(parts[False], start, stiffness, LEAST["learner"]) if stiffness else start
        weights = fitted | {FIXED: 1}
        for choice in filter(None, parts[True]):
            scores = [sum(weights[name] * x for name, x in each.items()) for each, _ in choice]
            right += choice[np.argmax(scores)][1]
    return right / len(by_site)


def fit(choices, starting, stiffness, least):
    """Maximize the softmax probability of the right candidates, by gradient ascent."""
    names, prior = [*starting, FIXED], np.array([*starting.values(), 1], float)
    choices = [each for each in choices if any(is_right for _, is_right in each)]
    rows = [row for each in choices for row in each]
    table = np.array([[features.get(name, 0) for name in names] for features, _ in rows], float)
    right = np.array([is_right for _, is_right in rows], float)
    sizes = [len(each) for each in choices]
    starts = np.cumsum([0, *sizes[:-1]])

    def per_choice(combine, values):
        return np.repeat(combine.reduceat(values, starts), sizes)

    weights, squares = prior.copy(), np.full(len(names), 1e-6)
    for _ in range(400):
        scores = table @ weights
        odds = np.exp(np.maximum(scores - per_choice(np.maximum, scores), -60))
        wanted = odds * right / per_choice(np.add, odds * right)
        slope = stiffness * (prior - weights) + (wanted - odds / per_choice(np.add, odds)) @ table
        slope[-1] = 0
        squares += slope**2
        weights += 0.2 * slope / np.sqrt(squares)
        weights = np.maximum(weights, least)
    return {name: round(weight, 2) for name, weight in zip(starting, weights, strict=False)}


def starting_weights(model):
    table = json.loads((FOLDER / f"{model}.json").read_text())
    return {name: each["start"] for name, each in table.items()}


def check():
    """Whether fitting the learner helps on sites that the fit has not seen. It writes nothing."""
    start = starting_weights("learner")
    by_site = list(learner_by_site(start, held_out=None))
    for stiffness in (None, 300, 100, 30, 10):
        name = f"stiffness {stiffness}" if stiffness else "starting weights"
        print(f"{name}: {cross_validate(by_site, start, stiffness):.1%} of {len(by_site)} values")


def main():
    for model in sys.argv[1:] or STIFFNESS:
        path = FOLDER / f"{model}.json"
        start = starting_weights(model)
        fitted = fit(list(globals()[model](start)), start, STIFFNESS[model], LEAST[model])
        rows = ({name: {"start": start[name], "fitted": fitted[name]}} for name in start)
        path.write_text("{\n" + ",\n".join(f"  {json.dumps(row)[1:-1]}" for row in rows) + "\n}\n")


if __name__ == "__main__":
    check() if sys.argv[1:] == ["--check"] else main()
