"""What amounts that stand together say of each other. Their figures say it in any language."""

import re
from dataclasses import dataclass, field
from itertools import combinations, pairwise

from fyke.content import dom
from fyke_extractor.structure.prices import words
from fyke_extractor.structure.prices.marks import NAMED_FORMER
from fyke_extractor.structure.prices.reading import Money
from fyke_extractor.structure.prices.texts import ShownTexts
from fyke_extractor.structure.prices.written import WrittenAmount

# Amounts within this many texts of each other are one group, such as an old price and a new one.
GROUP = 8

# Common rates of VAT. 25 needs a word about tax, since a fifth off gives the same two amounts.
_TAX_RATES = (5.5, 7, 7.7, 8.1, 9, 9.5, 10, 13, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25.5, 27)
_NOT_REDUCED = frozenset(
    {"former", "another amount", "another choice", "in a sentence"}
    | {"before tax", "for a unit", "on a condition", "for something else"}
)
# The cents that a seller would choose.
_ROUND = (0, 0.5, 0.9, 0.95, 0.99)
_PERCENT = re.compile(r"(\d\d?)(?:[.,]\d\d?)?\s?%|%(\d\d?)")
_COUNT = re.compile(r"(?<![\d.,])\d\d?(?![\d.,%]| %)")
_CONDITION = re.compile(r"[^\W\d]{4,}\W+[^\W\d]+\W+[^\W\d]")


@dataclass(eq=False)
class ShownPrice:
    """An amount in the page's text, with the signs that it is, or is not, the price to pay."""

    price: Money
    written: WrittenAmount
    # Keys of `finder.WEIGHTS`.
    signs: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.amount = float(self.price["amount"])
        self.position = self.written.position
        self.element: dom.Element = self.written.element

    def gap_to(self, other: "ShownPrice") -> int:
        """The number of texts between the two."""
        return max(0, other.position - self.written.end, self.position - other.written.end)


def mark_groups(shown: ShownTexts, found: list[ShownPrice]) -> None:
    """Add the signs that amounts, in reading order, get from their neighbours."""
    _mark_ranges(shown, found)
    _mark_prices_before_tax(found)
    _mark_instalments(shown, found)
    _mark_savings(shown, found)
    for old in (each for each in found if NAMED_FORMER in each.signs):
        old.signs.remove(NAMED_FORMER)
        # Templates keep the name where there is no sale, and so no lower price.
        if any(
            each.amount < old.amount and not each.signs & {"before tax", "another amount"}
            for each in found
            if old.gap_to(each) <= 3 * GROUP
        ):
            old.signs.add("former")


def _mark_ranges(shown: ShownTexts, found: list[ShownPrice]) -> None:
    for low, high in pairwise(found):
        if low.amount >= high.amount or low.gap_to(high) > 1:
            continue
        if low.position == high.position:
            between = high.written.before[len(low.written.before) + len(low.written.text) :]
        else:
            middle = shown.texts[low.written.end : high.position]
            between = "".join([low.written.after, *middle, high.written.before])
        if between.strip() in words.UP_TO:
            high.signs.add("another amount")


def adds_tax(net: float, gross: float) -> bool:
    """Whether two amounts differ by a rate of VAT, to the cent."""
    return any(abs(gross / (1 + rate / 100) - net) < 0.0076 for rate in _TAX_RATES)


def _mark_prices_before_tax(found: list[ShownPrice]) -> None:
    own = [each for each in found if not each.signs & {"former", "usual", "hidden"}]
    for pair in pairwise(own):
        net, gross = sorted(pair, key=lambda each: each.amount)
        is_odd = net.amount > 3 and any(round(each.amount % 1, 2) not in _ROUND for each in pair)
        is_said = "before tax" in net.signs or "with tax" in gross.signs - net.signs
        fits = adds_tax(net.amount, gross.amount) and (is_odd or is_said)
        is_a_quarter = is_said and abs(gross.amount / 1.25 - net.amount) < 0.51
        if (fits or is_a_quarter) and net.gap_to(gross) < GROUP:
            net.signs |= {"before tax", "the same before tax"}


def _mark_instalments(shown: ShownTexts, found: list[ShownPrice]) -> None:
    """An amount is a part of another if the number beside it, times the amount, gives that."""
    for part in found if len(found) > 1 else ():
        written = part.written
        lead = shown.texts[max(0, part.position - 2) : part.position]
        beside = f"{written.before or ' '.join(lead)} | {written.after}"[-70:]
        for count in map(int, _COUNT.findall(beside)):
            for whole in found if count > 1 else ():
                is_one_line = whole.position == part.position
                if (
                    abs(count * part.amount - whole.amount) <= 0.011 * count
                    and part.gap_to(whole) <= 2 * GROUP
                    and not whole.signs & {"former", "usual", NAMED_FORMER}
                    and (is_one_line or "another amount" not in whole.signs)
                    # The number may be the end of the other amount itself.
                    and not (0 <= part.position - whole.written.end < 2 and count == whole.amount)
                ):
                    part.signs.add("another amount")
                    if is_one_line and whole.written.before in part.written.before[:8]:
                        # In "$120 in 12 parts of $10", the rest of the line is about the parts.
                        whole.signs -= {"in a sentence", "another amount"}


def _percents_around(shown: ShownTexts, one: ShownPrice) -> list[int]:
    around = shown.texts[max(0, one.position - GROUP) : one.position + GROUP]
    texts = " | ".join(each for each in around if "%" in each)
    return [int(before or after) for before, after in _PERCENT.findall(texts)]


def _mark_savings(shown: ShownTexts, found: list[ShownPrice]) -> None:
    """Of three amounts, two of which add up to the third, one is what a buyer saves."""
    for three in zip(found, found[1:], found[2:], strict=False):
        small, large, old = sorted(three, key=lambda each: each.amount)
        if abs(small.amount + large.amount - old.amount) > 0.011 or small.amount == large.amount:
            continue
        is_old = old.signs & {"former", "usual", NAMED_FORMER}
        # A total follows its parts.
        is_sum = old is three[2] or old.signs & {"current", "another amount"}
        if (is_sum and not is_old) or any(a.gap_to(b) > GROUP for a, b in combinations(three, 2)):
            continue
        if not is_old and adds_tax(large.amount, old.amount):
            continue
        shares = _percents_around(shown, old)
        is_most = any(abs(100 * large.amount / old.amount - each) <= 1 for each in shares)
        if is_most or "another amount" in large.signs or "current" in small.signs - large.signs:
            large.signs.add("another amount")
        elif is_old or shares or small.written.before or not small.signs - large.signs:
            small.signs.add("another amount")
        else:
            continue
        old.signs.add("former")


def group_of(one: ShownPrice, found: list[ShownPrice]) -> list[ShownPrice]:
    """The amounts that stand with this one, the nearest first."""
    apart = {"hidden", "in a link"} - one.signs
    near = (each for each in found if one.gap_to(each) < GROUP and not each.signs & apart)
    return sorted(near, key=one.gap_to)


def reduced_price(
    shown: ShownTexts, best: ShownPrice, found: list[ShownPrice], is_declared: bool = False
) -> ShownPrice | None:
    """A lower amount beside the best one, if that is an old price with no mark of one."""
    group = group_of(best, found)
    if any("former" in each.signs and each.amount > best.amount for each in group):
        return None
    for other in group:
        if other.amount >= best.amount or other.signs & _NOT_REDUCED:
            continue
        cut, gap = 100 * (1 - other.amount / best.amount), best.gap_to(other)
        first, last = sorted((other, best), key=lambda each: each.position)
        # Words between the two name a condition, such as a subscription.
        between = " ".join(shown.texts[first.written.end : last.position])
        if is_declared and _CONDITION.search(between):
            continue
        adds_up = gap <= 3 and any(abs(cut - each) <= 1 for each in _percents_around(shown, best))
        is_named = "current" in other.signs - best.signs or "usual" in best.signs - other.signs
        is_twin = (
            gap <= (0 if is_declared else 1)
            # The rows of a table of prices by quantity have a count between them.
            and not _COUNT.search(between)
            and len(other.written.before + other.written.after) <= (2 if is_declared else 12)
            and not (best.signs - other.signs) & {"current", "named a price"}
        )
        if adds_up or (cut < 80 and is_named) or (cut < 60 and is_twin):
            return other
    return None


def former_price(best: ShownPrice, found: list[ShownPrice]) -> ShownPrice | None:
    higher = [each for each in group_of(best, found) if each.amount > best.amount]
    higher = [each for each in higher if "in a sentence" not in each.signs]
    if old := next((each for each in higher if each.signs & {"former", "usual"}), None):
        return old
    # Two amounts with nothing between them, and nothing said of the higher.
    plain = (e for e in higher if best.gap_to(e) == 0 and e.signs <= best.signs)
    return next((e for e in plain if not e.written.before + e.written.after), None)
