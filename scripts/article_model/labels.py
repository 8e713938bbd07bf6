"""Turns a page's true text into a label for each of its blocks."""

from collections import defaultdict
from itertools import accumulate, pairwise

from tests.support.wcxb import WORD


def matched_shares(texts, truth):
    """For each block, the share of its words that the true text took from it."""
    blocks = [WORD.findall(text.lower()) for text in texts]
    page = [word for block in blocks for word in block]
    lines = [WORD.findall(line.lower()) for line in truth.splitlines()]
    wanted = [word for line in lines for word in line]
    taken, source = _match_runs(page, wanted)
    # A line of a word or two is the equal block nearest to where the line before it was found.
    starts = [0, *accumulate(map(len, blocks))]
    equal = defaultdict(list)
    for at, block in zip(starts, blocks, strict=False):
        equal[tuple(block)].append(at)
    start, last = 0, next((at for at in source if at is not None), 0)
    for line in filter(None, lines):
        found = [at for at in source[start : start + len(line)] if at is not None]
        if found:
            last = found[-1]
        elif free := [at for at in equal.get(tuple(line), ()) if not taken[at]]:
            last = min(free, key=lambda at: abs(at - last))
            taken[last : last + len(line)] = [True] * len(line)
        start += len(line)
    return [sum(taken[a:b]) / max(1, b - a) for a, b in pairwise(starts)]


def _match_runs(page, wanted):
    """Whether each word of the page is used, and the place that each wanted word came from."""
    places = defaultdict(list)
    for at, three in enumerate(zip(page, page[1:], page[2:], strict=False)):
        places[three].append(at)
    runs = []
    for start, three in enumerate(zip(wanted, wanted[1:], wanted[2:], strict=False)):
        for at in places.get(three, ())[:40]:
            if not (at and start and page[at - 1] == wanted[start - 1]):
                size, most = 3, min(len(page) - at, len(wanted) - start)
                while size < most and page[at + size] == wanted[start + size]:
                    size += 1
                runs.append((-size, at, start))
    # The longest runs first, and no word of either text is used twice.
    taken, source = [False] * len(page), [None] * len(wanted)
    for size, at, start in sorted(runs):
        free = [n for n in range(-size) if not taken[at + n] and source[start + n] is None]
        if len(free) >= 3:
            for n in free:
                taken[at + n], source[start + n] = True, at + n
    return taken, source
