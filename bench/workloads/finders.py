"""How often next pages, kinds of page and main lists are right, on sites not fitted on."""

from bench.harness import Comparison
from tests.learning import accuracy


def row(name, score, goal, cases="pages"):
    note = f"{score.cases} {cases}"
    if score.seconds:
        note += f", at {1000 * score.seconds / score.cases:.1f} CPU ms each"
    return Comparison(name, "% right", 100 * score.share, "floor", goal, 1, note)


def measure():
    yield row("next page: held-out sites", accuracy.next_pages(held_out=True), 95)
    yield row("next page: all sites", accuracy.next_pages(), 95)
    lists, articles, kinds = accuracy.next_pages_and_kinds()
    yield row("next page: WCXB's lists and forums", lists, 95)
    yield row("next page: none on WCXB's articles", articles, 95)
    yield row("kind of page: held-out sites", kinds, 90)
    yield row("main list: held-out sites", accuracy.main_lists(held_out=True)[0], 85)
