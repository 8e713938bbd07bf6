"""Fits the vocabulary: a logistic regression each for names, for texts and for kinds of page."""

from collections import defaultdict
from itertools import accumulate
from math import sqrt

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from fyke.content.article.vocabulary import KINDS, label_words, page_words, text_words


def fit_vocabularies(pages, folds):
    """For each fold, the weights from the pages outside it. For None, those from all pages."""
    # A word needs this many sites, so that none is about one site; and the inverse of its penalty.
    fits = {
        "names": _fit([each for page in pages for each in _names(page)], folds, 5, 3),
        "texts": _fit([each for page in pages for each in _texts(page)], folds, 8, 3),
    }
    names = (label_words({box.label for box in page.outline.boxes}) for page in pages)
    words = [page_words(own, page.hints.url) for own, page in zip(names, pages, strict=True)]
    for kind in KINDS:
        examples = [
            (page, own, page.case["type"].replace("listing", "collection") == kind, 1)
            for page, own in zip(pages, words, strict=True)
        ]
        fits[kind] = _fit(examples, folds, 12, 10)
    return {fold: {name: fit[fold] for name, fit in fits.items()} for fold in (*folds, None)}


def _names(page):
    """Each name on the page, as content and as not, weighted by the text under it."""
    totals = list(accumulate(page.weights.tolist(), initial=0))
    contents = list(accumulate((page.weights * page.labels).tolist(), initial=0))
    spans = [(box.label, box.start, box.end) for box in page.outline.boxes[1:]]
    total, content = defaultdict(float), defaultdict(float)
    names = map(frozenset, label_words([label for label, _, _ in spans]))
    for words, (_, start, end) in zip(names, spans, strict=True):
        total[words] += totals[end] - totals[start]
        content[words] += contents[end] - contents[start]
    for words, weight in total.items():
        share = content[words] / weight
        for is_content, part in ((True, share), (False, 1 - share)):
            if part > 0.05:
                yield page, words, is_content, sqrt(min(weight, 0.3)) * part


def _texts(page):
    seen = set()
    blocks = zip(page.texts, text_words(page.texts), page.labels, page.weights, strict=True)
    for text, words, label, weight in blocks:
        if text not in seen:
            seen.add(text)
            yield page, words, label > 0.5, sqrt(weight)


def _fit(examples, folds, least_sites, freedom):
    sites = defaultdict(set)
    for page, words, _, _ in examples:
        for word in words:
            sites[word].add(page.case["site"])
    known = sorted(word for word, using in sites.items() if len(using) >= least_sites)
    columns = {word: column for column, word in enumerate(known)}
    values, indices, ends = [], [], [0]
    for _, words, _, _ in examples:
        row = sorted(columns[word] for word in words if word in columns)
        indices += row
        values += [1 / sqrt(len(words) or 1)] * len(row)
        ends.append(len(indices))
    matrix = csr_matrix((values, indices, ends), shape=(len(examples), len(known)))
    fold_of, labels, weights = (
        np.array(column)
        for column in zip(*((page.fold, *rest) for page, _, *rest in examples), strict=True)
    )
    fits = {}
    for fold in (*folds, None):
        rows = fold_of != fold
        model = LogisticRegression(C=freedom, solver="liblinear", tol=0.01, random_state=0)
        model.fit(matrix[rows], labels[rows], weights[rows])
        fitted = zip(known, model.coef_[0].round(2).tolist(), strict=True)
        fits[fold] = {word: weight for word, weight in fitted if abs(weight) >= 0.05}
    return fits
