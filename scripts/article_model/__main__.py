"""Rebuilds src/fyke/content/article/weights.json from WCXB, in about a minute on one core.

    pip install -e '.[train]'
    OMP_NUM_THREADS=1 python -m scripts.article_model WCXB_FOLDER

A fifth of the sites is held out, and never read here: `make bench` scores the model on it.
Each stage learns from what the stages before made of sites that they had not seen.
"""

import gc
import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import lightgbm
import numpy as np
from scipy.special import expit

from fyke.content import article, dom
from fyke.content.article.choice import choose
from fyke.content.article.cleaning import cleaned_copy
from fyke.content.article.features import Features
from fyke.content.article.hints import page_hints
from fyke.content.article.model import doubtful_places, starting_odds
from fyke.content.article.outline import Outline
from fyke.content.article.vocabulary import Vocabulary
from scripts.article_model.labels import matched_shares
from scripts.article_model.variants import PROSE, variants_of
from scripts.article_model.words import fit_vocabularies
from tests.support import wcxb

CREDIT = (
    "Trained on the development split of the Web Content Extraction Benchmark (WCXB), by Murrough "
    "Foley, 2026, CC BY 4.0: https://github.com/Murrough-Foley/web-content-extraction-benchmark"
)
FOLDS = [fold for fold in range(wcxb.FOLDS) if fold != wcxb.HELD_OUT]
# Each stage's number of trees, learning rate, and leaves in a tree. More does no better.
STAGES = ((18, 0.42, 48), (32, 0.19, 40))
BOOSTING = {
    "objective": "cross_entropy",
    "max_depth": 7,
    "extra_trees": True,
    "feature_fraction_bynode": 0.5,
    "min_sum_hessian_in_leaf": 25,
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

    def __init__(self, case, body, alter=None, chance=None):
        tree = dom.parse_html(body, "utf-8")
        self.case, self.fold = case, case["fold"]
        self.is_real, self.truth, content = not alter, case["main_content"], cleaned_copy(tree)
        if alter:
            self.truth = alter(content, self.truth, chance)
        self.outline = Outline(content)
        # An altered page declares nothing, as small sites do not.
        self.hints = page_hints(content if alter else tree, case["url"])
        self.texts = [block.text for block in self.outline.blocks]
        self.labels = np.array(matched_shares(self.texts, self.truth))
        words = np.array([len(wcxb.WORD.findall(text)) for text in self.texts])
        wanted = len(wcxb.WORD.findall(self.truth))
        # The true text of some pages is empty, or comes from a script.
        self.teaches = (words * self.labels).sum() > wanted / 2 > 0
        self.weights = np.minimum((words + 2) / (wanted + (40 if alter else 150)), 0.15)
        # However much else a page has, it can lose no more than its own score.
        others = (self.weights * (1 - self.labels)).sum()
        self.weights[self.labels < 0.5] *= 3 / max(3, others)
        self.chances = np.zeros(len(self.texts))

    def score(self):
        kept = choose(self.outline, self.chances.tolist(), self.hints)
        text = "\n".join(text for text, keep in zip(self.texts, kept, strict=True) if keep)
        return wcxb.f1(text, self.truth)


def fit_stage(pages, trees, rate, leaves):
    """Leaves each page with the chances of a model that has not seen it; gives the whole model."""
    teaching = [page for page in pages if page.teaches]
    rows = np.vstack([page.rows for page in teaching])
    labels = np.concatenate([page.labels[page.places] for page in teaching])
    weights = np.concatenate([page.weights[page.places] * page.worth for page in teaching])
    odds = np.concatenate([page.odds for page in teaching])
    fold_of = np.concatenate([np.full(len(page.places), page.fold) for page in teaching])
    drawn = np.random.default_rng(0).random(len(weights)) < weights / LIGHT
    weights = np.maximum(weights, LIGHT) * 125
    for fold in (*FOLDS, None):
        used = drawn & (fold_of != fold)
        data = lightgbm.Dataset(
            rows[used], labels[used], weight=weights[used], init_score=odds[used]
        )
        options = {**BOOSTING, "learning_rate": rate, "num_leaves": leaves}
        model = lightgbm.train(options, data, trees)
        for page in pages:
            if page.fold == fold:
                found = model.predict(page.rows, num_threads=1, raw_score=True)
                page.chances[page.places] = expit(page.odds + found)
    trees = [as_lists(tree["tree_structure"]) for tree in model.dump_model()["tree_info"]]
    return {"width": rows.shape[1], "trees": trees}


def as_lists(node):
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    branches = (as_lists(node["left_child"]), as_lists(node["right_child"]))
    return [node["split_feature"], float(f"{node['threshold']:.5g}"), *branches]


def report(pages):
    scores = defaultdict(list)
    for page in (each for each in pages if each.is_real):
        score = page.score()
        scores["all"].append(score)
        scores[page.case["type"]].append(score)
    print("F1 across folds:", *(f"{kind} {mean(each):.3f}" for kind, each in scores.items()))


def main(folder):
    gc.disable()
    cases = [case for case in wcxb.cases(folder) if case["fold"] in FOLDS]
    chance = random.Random(0)
    pages = [
        LabelledPage(case, wcxb.body_of(folder, case), alter, chance)
        for case in cases
        for alter in (None, *variants_of(case, chance))
    ]
    pages = [page for page in pages if page.texts]
    words = fit_vocabularies([page for page in pages if page.teaches and page.is_real], FOLDS)
    vocabularies = {fold: Vocabulary(words[fold]) for fold in FOLDS}
    per_site = Counter(case["site"] for case in cases)
    for page in pages:
        # A site's pages teach much the same, and half of all pages are articles, which are easy.
        worth = 1.3 if page.case["type"] in PROSE else 1.7
        page.worth = worth / per_site[page.case["site"]] ** 0.5
        page.odds = np.zeros(len(page.texts))
        page.features = Features(page.outline, page.hints, vocabularies[page.fold])
        page.places = np.arange(len(page.texts))
        page.rows = np.array(page.features.own, dtype="f4")
    fit_stage(pages, *STAGES[0])
    for page in pages:
        # A page that goes against all the others mostly has a true text that was cut short.
        page.teaches = page.teaches and (not page.is_real or page.score() >= 0.5)
    alone = fit_stage(pages, *STAGES[0])
    report(pages)
    for page in pages:
        page.places = np.array(doubtful_places(page.chances), dtype=int)
        rows = page.features.in_context(page.chances.tolist(), page.places.tolist())
        page.rows = np.array(rows, dtype="f4")
        page.odds = np.array([starting_odds(each) for each in page.chances[page.places]])
    in_context = fit_stage([page for page in pages if len(page.places)], *STAGES[1])
    report(pages)
    weights = {"credit": CREDIT, "words": words[None], "stages": [alone, in_context]}
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    Path(article.__file__).with_name("weights.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
