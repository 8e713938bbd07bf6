"""How often the finders are right on the public data, for tests, bench and fitting.

A third of the sites are held out: nothing is fitted or tuned on them. The labels in
main_lists.json are model-labelled. For each collection and listing page of WCXB (Murrough Foley,
CC BY 4.0) they give selectors for its main list, several if more than one would do, and none if
the saved page has no list. Pages with no one main list, such as a brand's front page, are left out.
Those in next_pages.json are model-labelled too: the next page of each forum, collection and listing
page that has one. For next pages and kinds of page, half of WCXB's sites are held out.
"""

import gzip
import json
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from fyke import v1
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.pagination import find_next_page
from fyke.web.weburl import as_typed, host_of, normalize, registrable_domain
from fyke_extractor.auto.readers import read_as
from fyke_extractor.scraping.kinds import kind_of
from tests.support.programs import public_data

# A list is right if its F1 against the labelled items is at least this.
RIGHT_LIST = 0.8
# WCXB's types, as `fyke scrape` should tell them. The others are articles.
KINDS = {"product": "product", "collection": "list", "listing": "list"}


@dataclass
class Score:
    cases: int = 0
    wrong: list = field(default_factory=list)
    seconds: float = 0

    def add(self, case, is_right):
        self.cases += 1
        self.wrong += [] if is_right else [case]

    @property
    def share(self):
        return 1 - len(self.wrong) / self.cases

    def timed(self, function, *arguments):
        began = time.thread_time()
        try:
            return function(*arguments)
        finally:
            self.seconds += time.thread_time() - began


def in_part(url, held_out):
    """`held_out` is True, False, or None for every site."""
    host = host_of(as_typed(url))
    site = registrable_domain(host) or host
    return held_out in (None, zlib.crc32(site.encode()) % 3 == 0)


def saved_page(data, name, url):
    body = gzip.decompress((public_data(data) / f"html/{name}.html.gz").read_bytes())
    return v1.Page(url=as_typed(url), body=body, media_type="text/html", charset="utf-8")


def next_pages(held_out=None):
    score = Score()
    for name, truth in json.loads((public_data("pagers") / "truth.json").read_text()).items():
        if in_part(truth["url"], held_out):
            page = ParsedPage(saved_page("pagers", name, truth["url"]))
            right = {normalize(href, page.base) for href in truth["next"]} or {None}
            found = score.timed(find_next_page, page)
            score.add(name, (found and found.url) in right)
    return score


def content_pages(held_out):
    """WCXB's pages, each with its name and type."""
    with gzip.open(public_data("content") / "truth.jsonl.gz") as lines:
        for truth in map(json.loads, lines):
            url = normalize(truth["url"] or "") or "https://x.example/"
            site = (registrable_domain(host_of(url)) or host_of(url)).partition(".")[0]
            if zlib.crc32(site.encode()) % 2 == held_out:
                page = ParsedPage(saved_page("content", truth["id"], url))
                yield truth["id"], truth["type"], page


def next_pages_and_kinds():
    """On held-out sites: the next page of lists, none for articles, and each page's kind."""
    labels = json.loads(Path(__file__).with_name("next_pages.json").read_text())
    lists, articles, kinds = Score(), Score(), Score()
    for name, kind, page in content_pages(held_out=True):
        kinds.add(name, kinds.timed(kind_of, page).name == KINDS.get(kind, "article"))
        if kind in ("article", "forum", "collection", "listing"):
            score = articles if kind == "article" else lists
            found = score.timed(find_next_page, page)
            score.add(name, (found and found.url) in labels.get(name, [None]))
    return lists, articles, kinds


def labelled_lists(held_out=None):
    """Each page's name, the page, and the lists that would be right."""
    labels = json.loads(Path(__file__).with_name("main_lists.json").read_text())
    with gzip.open(public_data("content") / "truth.jsonl.gz") as lines:
        for truth in map(json.loads, lines):
            name, url = truth["id"], normalize(truth["url"] or "") or "https://x.example/"
            if name in labels and in_part(url, held_out):
                page = ParsedPage(saved_page("content", name, url))
                lists = [page.tree.select(css) for css in labels[name]]
                yield name, page, [list(filter(visible_text, each)) for each in lists]


def list_f1(found, labelled):
    """An item matches if it holds one labelled item alone, or is most of one."""
    wanted, holders, matched = set(labelled), {}, set()
    for item in labelled:
        for outer in item.ancestors:
            holders.setdefault(outer, []).append(item)
    for item in found:
        if len(holders.get(item, ())) == 1:
            matched.update(holders[item])
        for outer in wanted.intersection([item, *item.ancestors]):
            if 2 * len(visible_text(item)) >= len(visible_text(outer)):
                matched.add(outer)
    return 2 * len(matched) / (len(found) + len(labelled))


def main_lists(held_out=None):
    """The scores on the pages that have a main list, and on those that have none."""
    listed, unlisted = Score(), Score()
    for name, page, lists in labelled_lists(held_out):
        found = [item.node for item in listed.timed(read_as, "list", page).items]
        if lists:
            listed.add(name, max(list_f1(found, each) for each in lists) >= RIGHT_LIST)
        else:
            unlisted.add(name, not found)
    return listed, unlisted
