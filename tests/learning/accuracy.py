"""How often the finders and the learner are right on the public data, for tests, bench and fitting.

A third of the sites are held out: nothing is fitted or tuned on them. The labels in
main_lists.json are model-labelled. For each collection and listing page of WCXB (Murrough Foley,
CC BY 4.0) they give selectors for its main list, several if more than one would do, and none if
the saved page has no list. Pages with no one main list, such as a brand's front page, are left out.
"""

import gzip
import json
import re
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from fyke import v1
from fyke.content.visibility import visible_text
from fyke.errors import BadInputError
from fyke.steps.page import ParsedPage
from fyke.steps.pagination import find_next_page
from fyke.web.weburl import as_typed, host_of, normalize, registrable_domain
from fyke_extractor.auto.readers import read_as
from fyke_extractor.learning import learn
from tests.learning.references import records_of, request_for
from tests.support.programs import public_data

# A list is right if its F1 against the labelled items is at least this.
RIGHT_LIST = 0.8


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


def _in_part(url, held_out):
    """`held_out` is True, False, or None for every site."""
    host = host_of(as_typed(url))
    site = registrable_domain(host) or host
    return held_out in (None, zlib.crc32(site.encode()) % 3 == 0)


def _page(data, name, url):
    body = gzip.decompress((public_data(data) / f"html/{name}.html.gz").read_bytes())
    return v1.Page(url=as_typed(url), body=body, media_type="text/html", charset="utf-8")


def next_pages(held_out=None):
    score = Score()
    for name, truth in json.loads((public_data("pagers") / "truth.json").read_text()).items():
        if _in_part(truth["url"], held_out):
            page = ParsedPage(_page("pagers", name, truth["url"]))
            right = {normalize(href, page.base) for href in truth["next"]} or {None}
            found = score.timed(find_next_page, page)
            score.add(name, (found and found.url) in right)
    return score


def labelled_lists(held_out=None):
    """Each page's name, the page, and the lists that would be right."""
    labels = json.loads(Path(__file__).with_name("main_lists.json").read_text())
    with gzip.open(public_data("content") / "truth.jsonl.gz") as lines:
        for truth in map(json.loads, lines):
            name, url = truth["id"], normalize(truth["url"] or "") or "https://x.example/"
            if name in labels and _in_part(url, held_out):
                page = ParsedPage(_page("content", name, url))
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


def recipes(held_out=None):
    """Each site, its two pages, and their values."""
    for site, values in json.loads((public_data("recipes") / "truth.json").read_text()).items():
        if _in_part(site, held_out) and values[0]:
            yield site, [_page("recipes", f"{site}-{n}", f"{site}/{n}") for n in (1, 2)], values


def same_value(found, right):
    """Without regard to case, spaces and punctuation, as the recipes' source asks."""

    def plain(value):
        parts = value if isinstance(value, list) else [value]
        return [re.sub(r"[\W_]", "", str(each)).casefold() for each in parts]

    return found is not None and plain(found) == plain(right)


def second_pages(held_out=None, both_pages=False):
    """Scores for the second page's values: right at all, and right or warned of by a note."""
    right, warned = Score(), Score()
    for site, pages, (example, truth) in recipes(held_out):
        try:
            response = right.timed(learn, request_for(pages[: 1 + both_pages], example))
            record, notes = (records_of(response.job, pages[1]) or [{}])[0], response.notes
        except BadInputError as error:
            record, notes = {}, [f"{name} {error}" for name in truth]
        for name, value in truth.items():
            is_right = same_value(record.get(name), value)
            right.add((site, name), is_right)
            # An empty value is no wrong one: a run reports it.
            is_empty = record.get(name) in (None, [])
            has_note = any(note.startswith(f"{name} ") for note in notes)
            warned.add((site, name), is_right or is_empty or has_note)
    return right, warned
