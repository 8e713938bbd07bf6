"""Fit the weights of the finder of lists and of the learner: python -m scripts.fit_weights [MODEL]

Each model scores a candidate by a weighted sum of named features. The weights are those that make
a right candidate most likely on the sites that are not held out, drawn towards the starting
weights, which say what a person would expect.
"""

import json
import sys

import numpy as np

from fyke_extractor.structure.lists import find_lists
from fyke_extractor.structure.weights import FOLDER, load_weights
from tests.learning import accuracy

# How strongly each model's weights are held to where they start.
STIFFNESS = {"lists": 0.5}


def lists(start):
    """For each page, each candidate's features and whether it is right. {} is "no list"."""
    load_weights("lists").update(start)
    for _, page, labelled in accuracy.labelled_lists(held_out=False):
        yield _list_candidates(page.tree, labelled)


def _list_candidates(tree, labelled):
    candidates = [({}, not labelled)]
    for found in find_lists(tree)[:60]:
        best = max((accuracy.list_f1(found.items, each) for each in labelled), default=0)
        candidates.append((found.features, best >= accuracy.RIGHT_LIST))
    return candidates


def fit(choices, starting, stiffness):
    """Maximize the softmax probability of the right candidates, by gradient ascent."""
    names, prior = list(starting), np.array(list(starting.values()), float)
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
        squares += slope**2
        weights += 0.3 * slope / np.sqrt(squares)
    return {name: round(weight, 2) for name, weight in zip(names, weights, strict=True)}


def main():
    for model in sys.argv[1:] or STIFFNESS:
        path = FOLDER / f"{model}.json"
        start = {name: each["start"] for name, each in json.loads(path.read_text()).items()}
        fitted = fit(list(globals()[model](start)), start, STIFFNESS[model])
        rows = ({name: {"start": start[name], "fitted": fitted[name]}} for name in start)
        path.write_text("{\n" + ",\n".join(f"  {json.dumps(row)[1:-1]}" for row in rows) + "\n}\n")


if __name__ == "__main__":
    main()
