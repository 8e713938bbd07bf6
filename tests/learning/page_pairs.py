"""Pairs of pages of one site with their true values, to learn from one and read the other.

They come from the tests of recipe-scrapers (MIT), Zyte's product benchmark (MIT) and WCXB (Murrough
Foley, CC BY 4.0). A value counts only if both pages show it.
"""

import gzip
import itertools
import json
import re
from collections import defaultdict
from datetime import date
from typing import NamedTuple

from fyke import v1
from fyke.content.visibility import visible_text
from fyke.errors import BadInputError
from fyke.steps.page import ParsedPage
from fyke.web.weburl import as_typed, host_of
from fyke_extractor.learning import learn
from tests.learning.accuracy import in_part, saved_page
from tests.learning.references import records_of, request_for
from tests.support.programs import public_data

# So that no site weighs much more than another.
MOST_PAGES = 4


class Pair(NamedTuple):
    name: str
    first: v1.Page
    example: dict
    second: v1.Page
    # For each field, the values that count as right on the second page.
    right: dict

    @property
    def site(self):
        return self.name.split()[0]


class Result(NamedTuple):
    pair: str
    field: str
    # right, empty or wrong
    outcome: str
    notes: list
    value: object
    chains: list


def _pairs(site, pages):
    """Each page with the next. `pages` has a page and its fields' right values."""
    pages = [each for each in pages if each[1]][:MOST_PAGES]
    for number, (first, own) in enumerate(pages if pages[1:] else []):
        second, right = pages[(number + 1) % len(pages)]
        if example := {name: values[0] for name, values in own.items() if name in right}:
            yield Pair(f"{site} {number}", first, example, second, {n: right[n] for n in example})


def recipes(held_out=None):
    for site, records in json.loads((public_data("recipes") / "truth.json").read_text()).items():
        if in_part(site, held_out):
            pages = [saved_page("recipes", f"{site}-{n}", f"{site}/{n}") for n in (1, 2)]
            values = [{name: [value] for name, value in each.items()} for each in records]
            yield from _pairs(site, zip(pages, values, strict=True))


def products(held_out=None):
    shops = defaultdict(list)
    for name, truth in json.loads((public_data("products") / "truth.json").read_text()).items():
        if in_part(truth["url"], held_out):
            page = saved_page("products", name, truth["url"])
            text = visible_text(ParsedPage(page).tree)
            values = {
                "price": [float(e) for e in truth.get("price", []) if _shows_amount(text, e)],
                "sku": [each for each in truth.get("sku", []) if each.encode() in page.body],
                "brand": [each for each in truth.get("brand", []) if each in text],
            }
            shops[host_of(truth["url"])].append((page, {k: v for k, v in values.items() if v}))
    for site, pages in shops.items():
        yield from _pairs(site, pages)


def _shows_amount(text, amount):
    return re.sub(r"\D", "", f"{float(amount):g}") in re.sub(r"[\s.,]", "", text)


def articles(held_out=None):
    """WCXB's pages of one site and one type, which are also threads, manuals and products."""
    sites = defaultdict(list)
    with gzip.open(public_data("content") / "truth.jsonl.gz") as lines:
        for truth in map(json.loads, lines):
            if truth["url"] and in_part(truth["url"], held_out):
                sites[host_of(as_typed(truth["url"])), truth["type"]].append(truth)
    for (site, kind), truths in sites.items():
        if truths[1:]:
            yield from _pairs(f"{site} {kind}", map(_article, truths[:MOST_PAGES]))


def every_kind(held_out=None):
    return itertools.chain(recipes(held_out), products(held_out), articles(held_out))


def _article(truth):
    page = saved_page("content", truth["id"], truth["url"])
    tree, values = ParsedPage(page).tree, {}
    text = visible_text(tree)
    headings = {_plain(each): each for each in map(visible_text, tree.select("h1, h2, h3"))}
    if title := headings.get(_plain(truth["title"] or "?")):
        values["title"] = [title]
    if truth["author"] and truth["author"] in text:
        values["author"] = [truth["author"]]
    if found := re.match(r"\d{4}-\d\d-\d\d", truth["publish_date"] or ""):
        day = date.fromisoformat(found[0])
        if re.search(rf"{day:%b}\w* 0?{day.day},? {day.year}|{day}", page.body.decode()):
            values["date"] = [found[0]]
    return page, values


def _plain(value):
    return re.sub(r"[\W_]", "", str(value)).casefold()


def same_value(found, right):
    """Without regard to case, spaces and punctuation, as the recipes' source asks."""
    if isinstance(right, float):
        return found == right
    if isinstance(right, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", right):
        return str(found).startswith(right)
    parts = [each if isinstance(each, list) else [each] for each in (found, right)]
    return found is not None and list(map(_plain, parts[0])) == list(map(_plain, parts[1]))


def results_of(pair, both_pages=False):
    """How each field of the learned rule does on the second page."""
    pages = [pair.first, pair.second][: 1 + both_pages]
    try:
        response = learn(request_for(pages, pair.example))
    except BadInputError as error:
        return [Result(pair.name, name, "empty", [str(error)], None, []) for name in pair.right]
    record, results = (records_of(response.job, pair.second) or [{}])[0], []
    rule = response.job.rules[0]
    for field in rule.fields:
        value = record.get(field.name)
        is_right = any(same_value(value, each) for each in pair.right[field.name])
        # An empty value is no wrong one: a run reports it.
        outcome = "right" if is_right else "empty" if value in (None, []) else "wrong"
        notes = [note for note in response.notes if note.startswith(f"{field.name} ")]
        chains = [[*rule.each.steps, *chain.steps] for chain in field.first_of]
        results.append(Result(pair.name, field.name, outcome, notes, value, chains))
    return results
