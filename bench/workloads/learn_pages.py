"""How often a learned rule is right on a second page, on sites that nothing was tuned on."""

from bench.harness import Comparison
from tests.learning import page_pairs


def rows(name, pairs):
    """Rules from one page, and then from both."""
    for given, both in (("one page", False), ("both pages", True)):
        # With both pages given, a pair and its reverse are much the same case.
        results = [
            each for pair in pairs[:: 1 + both] for each in page_pairs.results_of(pair, both)
        ]
        right = [each for each in results if each.outcome == "right"]
        silent = sum(each.outcome == "wrong" and not each.notes for each in results)
        note = (
            f"{len(results)} values; {100 * silent / len(results):.1f}% wrong with no note; "
            f"{100 * sum(bool(each.notes) for each in right) / len(right):.0f}% of the right noted"
        )
        percent = 100 * len(right) / len(results)
        yield Comparison(f"learn: {name}, given {given}", "% right", percent, "floor", 93, 1, note)


def measure():
    yield from rows("recipes", list(page_pairs.recipes(held_out=True)))
    others = [*page_pairs.products(held_out=True), *page_pairs.articles(held_out=True)]
    yield from rows("products and articles", others)
