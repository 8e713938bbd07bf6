"""What the words and the markup around an amount say of it. Each sign is a key of WEIGHTS."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from fyke.content import dom
from fyke.content.styles import is_struck
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import IDENTIFIER
from fyke_extractor.structure.prices import words
from fyke_extractor.structure.prices.texts import LINK, ShownTexts, name_words
from fyke_extractor.structure.prices.written import (
    MAX_TEXT,
    SYMBOL,
    WrittenAmount,
    amount_spans,
    is_named_price,
    may_hold_amount,
)
from fyke_extractor.structure.selectors import quoted

# A class says that it is old, which counts only beside a lower amount.
NAMED_FORMER = "named former"

_BY_NAME = (
    (NAMED_FORMER, words.FORMER_NAME),
    ("usual", words.USUAL_NAME),
    ("current", words.CURRENT_NAME),
    ("another amount", words.OTHER_AMOUNT_NAME),
    ("before tax", words.BEFORE_TAX_NAME),
    ("named a price", words.PRICE_NAME),
)
# As in 8ft, or 2 pounds.
_MAY_BE_MEASURE = re.compile(r"\d{1,3} ?[A-Za-z][a-z]+|[\d.,]+ ?(?:ft|pounds?)")
# Currencies whose codes are also words, with no cents to bear them out: AMD 5600, Q1.
_CODES = "(?:ALL|AMD|BOB|CUP|DIN|GEL|MAD|MOP|PEN|PHP|RUB|SOS|TOP|TRY)"
_MAY_BE_WORD = re.compile(rf"^{_CODES} ?\d+$|^\d+ ?{_CODES}$|^[QR]\d+$")
_PER_SOMETHING = re.compile(r"[\s*]*/ ?\d* ?[^\W\d]")
_LABELLED_AMOUNT = re.compile(r"(\D{2,30}?)\W*\d[\d.,]*\W*$")
_LEVELS = 4


def signs_in_text(shown: ShownTexts, amount: WrittenAmount) -> Iterator[str]:
    is_bare = words.FROM.fullmatch(amount.before.strip().lower())
    before = _beside(shown, amount.element, amount.position - 1) if is_bare else amount.before
    after = amount.after or _beside(shown, amount.element, amount.end)
    before, after = before[-70:].lower(), after[:40].lower()
    if former := words.FORMER.search(before[-40:]):
        # A maker's list price may be the only one, and "de" or "van" may start a range.
        is_sure = not former[0].startswith("list ") and former[0].strip() not in ("de", "van")
        yield "former" if is_sure else NAMED_FORMER
    elif words.RATE.match(after) or (
        words.OTHER_AMOUNT_BEFORE.search(before) and not words.FREE.search(before)
    ):
        yield "another amount"
    elif words.TAX_BEFORE.search(before[-24:]) or words.TAX_AFTER.match(after):
        yield "before tax"
    elif words.USUAL.search(before[-30:]):
        yield "usual"
    if words.WITH_TAX.search(f"{before[-16:]}|{after[:12]}"):
        yield "with tax"
    if words.CONDITION.match(after):
        yield "on a condition"
    if _PER_SOMETHING.match(after):
        yield "for a unit"
    if words.OTHER_AMOUNT_AFTER.match(amount.after.lower()):
        yield "another amount"
    beside = len(amount.before) + len(amount.after)
    if beside > (25 if len(amount.before) > 12 else 40):
        yield "in a sentence"
    elif beside > 12:
        yield "among words"
    if beside > 6 and _MAY_BE_WORD.search(amount.text):
        yield "another amount"
    if amount.is_bare:
        yield "perhaps a measure"
    elif _MAY_BE_MEASURE.fullmatch(amount.text) and not is_named_price(shown, amount.element):
        yield "in a sentence" if beside > 14 else "perhaps a measure"


def _beside(shown: ShownTexts, box: dom.Element, position: int) -> str:
    """The words next to an amount, if they are its label or share a small element with it."""
    if not 0 <= position < len(shown.texts):
        return ""
    text, other = shown.texts[position], shown.holders[position]
    if len(text) > MAX_TEXT or text == "-":
        return ""
    # A script may write one line in several texts, and a line may end in "from".
    if other == box or _leads_to(text, other, box):
        return text
    near = (other, *islice(other.ancestors, 2))
    for shared in (box, *islice(box.ancestors, 2)):
        if shared in near:
            is_label = text[-1] in ":：" or other.tag in ("dt", "th")
            is_small = not any(islice(shared.stripped_strings, 8, 9))
            is_idle = shown.is_hidden(other) and not shown.is_hidden(box)
            is_taken = shared not in (other, other.parent) and _labels_another(other)
            return text if (is_label or is_small) and not (is_idle or is_taken) else ""
    return ""


def _labels_another(label: dom.Element) -> bool:
    """Whether the label has a box of its own with another amount."""
    texts = [] if label.parent is None else list(islice(label.parent.stripped_strings, 4))
    return len(texts) < 4 and any(map(SYMBOL.search, texts[1:])) and texts[0] in label.text


def _leads_to(text: str, holder: dom.Element, box: dom.Element) -> bool:
    last = text.rpartition(" ")[2].lower()
    return bool(words.FROM.fullmatch(last)) and holder.parent in list(islice(box.ancestors, 5))


def signs_in_markup(shown: ShownTexts, amount: WrittenAmount) -> Iterator[str]:
    element = amount.element
    line = list(islice(shown.branch(element), _LEVELS))
    inner = dict.fromkeys(e for e in shown.holders[amount.position : amount.end] if e != element)
    if any(map(is_struck, [*inner, *(line or [element])])):
        yield "former"
    for each in (*inner, *line):
        signs = _signs_in_name(each.tag, shown.names_of(each))
        # A name that is shared with another amount says nothing of this one.
        if signs and (signs == ("named a price",) or _holds_one_amount(each)):
            yield from signs
    if is_named_price(shown, element):
        yield "named a price"
    if shown.is_hidden(element):
        yield "hidden"
    if (control := element.closest(f"{LINK}, option, label")) is None or control in shown.around:
        return
    if control.tag != "label":
        yield "in a link"
    elif control.select_one("[type=checkbox]") is not None:
        yield "another amount"
    elif control.select_one("[type=radio]:not([checked])") is not None:
        yield "another choice"


@lru_cache(maxsize=512)
def _signs_in_name(tag: str, names: str) -> tuple[str, ...]:
    names = words.WIDER_NAME.sub("", names)
    return tuple(sign for sign, pattern in _BY_NAME if pattern.search(f"{tag} {names}"))


def _holds_one_amount(element: dom.Element) -> bool:
    texts = (each for each in islice(element.stripped_strings, 12) if len(each) <= MAX_TEXT)
    signs = {e for e in texts if SYMBOL.search(e) or (may_hold_amount(e) and amount_spans(e))}
    return len(signs) < 2


def is_struck_out(element: dom.Element) -> bool:
    """Whether the element, or one close around it, is struck through."""
    return any(map(is_struck, tree.lineage(element)[:_LEVELS]))


def former_selector(element: dom.Element) -> str | None:
    """A selector for elements that are marked as this one is, if it is marked as an old price."""
    if element.tag in ("del", "s", "strike"):
        return element.tag
    if "line-through" in (element.attr("style") or ""):
        return "[style*=line-through]"
    names = list(filter(IDENTIFIER.fullmatch, tree.classes(element)))
    for name in names:
        if words.FORMER_NAME.search(said := name_words(name)) or "original" in said.split():
            return f".{name}"
    is_small = (
        names and len(element) < 5 and next(islice(element.iter_elements(), 6, 7), None) is None
    )
    if not is_small or not may_hold_amount(element.text.strip()):
        return None
    own = " ".join("".join(tree.own_texts(element)).split())
    labelled = len(own) <= MAX_TEXT and _LABELLED_AMOUNT.match(own)
    if labelled and words.FORMER.search(labelled[1].lower()):
        return f".{names[0]}:contains({quoted(labelled[1])})"
    return "".join(f".{name}" for name in names) if is_struck(element) else None
