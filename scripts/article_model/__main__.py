"""Rebuilds src/fyke/content/article/weights.json from WCXB, in about a minute on one core.

    pip install -e '.[train]'
    OMP_NUM_THREADS=1 python -m scripts.article_model WCXB_FOLDER

A fifth of the sites is held out, and never read here: `make bench` scores the model on it.
Each stage learns from what the stages before made of sites that they had not seen.
"""

import gc
import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import lightgbm
import numpy as np

from fyke.content import article, dom
from fyke.content.article.choice import choose
from fyke.content.article.cleaning import cleaned_copy
from fyke.content.article.features import Features
from fyke.content.article.hints import page_hints
from fyke.content.article.model import HOPELESS
from fyke.content.article.outline import Outline
from fyke.content.article.vocabulary import Vocabulary
from scripts.article_model.labels import matched_shares
from scripts.article_model.words import fit_vocabularies
from tests.support import wcxb

CREDIT = (
    "Trained on the development split of the Web Content Extraction Benchmark (WCXB), by Murrough "
    "Foley, 2026, CC BY 4.0: https://github.com/Murrough-Foley/web-content-extraction-benchmark"
)
FOLDS = [fold for fold in range(wcxb.FOLDS) if fold != wcxb.HELD_OUT]
# Each stage's number of trees and learning rate.
STAGES = ((32, 0.3), (70, 0.14))
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": 32,
    "max_depth": 7,
    "extra_trees": True,
    "feature_fraction_bynode": 0.3,
    "min_sum_hessian_in_leaf": 40,
    "lambda_l2": 100,
    "max_bin": 63,
    "use_missing": False,
    "num_threads": 1,
    "verbose": -1,
}
# Lighter blocks are sampled, and those drawn count as this heavy.
LIGHT = 0.012


class LabelledPage:
    """A page's blocks, with the truth about each and its weight in the page's F1."""

    def __init__(self, case, body):
        tree = dom.parse_html(body, "utf-8")
        self.case, self.fold = case, case["fold"]
        self.outline, self.hints = Outline(cleaned_copy(tree)), page_hints(tree, case["url"])
        self.texts = [block.text for block in self.outline.blocks]
        self.labels = np.array(matched_shares(self.texts, case["main_content"]))
        words = np.array([len(wcxb.WORD.findall(text)) for text in self.texts])
        wanted = len(wcxb.WORD.findall(case["main_content"]))
        # The true text of some pages is empty, or comes from a script.
        self.teaches = (words * self.labels).sum() > wanted / 2 > 0
        self.weights = np.minimum((words + 2) / (wanted + 150), 0.15)
        # However much else a page has, it can lose no more than its own score.
        others = (self.weights * (1 - self.labels)).sum()
        self.weights[self.labels < 0.5] *= 3 / max(3, others)
        self.chances = np.zeros(len(self.texts))

    def score(self):
        kept = choose(self.outline, self.chances.tolist())
        text = "\n".join(text for text, keep in zip(self.texts, kept, strict=True) if keep)
        return wcxb.f1(text, self.case["main_content"])


def fit_stage(pages, trees, rate):
    """Leaves each page with the chances of a model that has not seen it; gives the whole model."""
    teaching = [page for page in pages if page.teaches]
    rows = np.vstack([page.rows for page in teaching])
    labels = np.concatenate([page.labels[page.places] for page in teaching])
    weights = np.concatenate([page.weights[page.places] for page in teaching])
    fold_of = np.concatenate([np.full(len(page.places), page.fold) for page in teaching])
    drawn = np.random.default_rng(0).random(len(weights)) < weights / LIGHT
    weights = np.maximum(weights, LIGHT) * 125
    for fold in (*FOLDS, None):
        used = drawn & (fold_of != fold)
        data = lightgbm.Dataset(rows[used], labels[used], weight=weights[used])
        model = lightgbm.train({**BOOSTING, "learning_rate": rate}, data, trees)
        for page in pages:
            if page.fold == fold:
                page.chances[page.places] = model.predict(page.rows, num_threads=1)
    trees = [as_lists(tree["tree_structure"]) for tree in model.dump_model()["tree_info"]]
    return {"width": rows.shape[1], "trees": trees}


def as_lists(node):
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    branches = (as_lists(node["left_child"]), as_lists(node["right_child"]))
    return [node["split_feature"], float(f"{node['threshold']:.5g}"), *branches]


def report(pages):
    scores = defaultdict(list)
    for page in pages:
        score = page.score()
        scores["all"].append(score)
        scores[page.case["type"]].append(score)
    print("F1 across folds:", *(f"{kind} {mean(each):.3f}" for kind, each in scores.items()))


def main(folder):
    gc.disable()
    cases = [case for case in wcxb.cases(folder) if case["fold"] in FOLDS]
    pages = [LabelledPage(case, wcxb.body_of(folder, case)) for case in cases]
    pages = [page for page in pages if page.texts]
    words = fit_vocabularies([page for page in pages if page.teaches], FOLDS)
    vocabularies = {fold: Vocabulary(words[fold]) for fold in FOLDS}
    for page in pages:
        page.features = Features(page.outline, page.hints, vocabularies[page.fold])
        page.places = np.arange(len(page.texts))
        page.rows = np.array(page.features.own, dtype="f4")
    fit_stage(pages, *STAGES[0])
    for page in pages:
        # A page that goes against all the others mostly has a true text that was cut short.
        page.teaches = page.teaches and page.score() >= 0.5
    alone = fit_stage(pages, *STAGES[0])
    report(pages)
    for page in pages:
        page.places = np.flatnonzero(page.chances > HOPELESS)
        rows = page.features.in_context(page.chances.tolist(), page.places.tolist())
        page.rows = np.array(rows, dtype="f4")
    in_context = fit_stage([page for page in pages if len(page.places)], *STAGES[1])
    report(pages)
    weights = {"credit": CREDIT, "words": words[None], "stages": [alone, in_context]}
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    Path(article.__file__).with_name("weights.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
