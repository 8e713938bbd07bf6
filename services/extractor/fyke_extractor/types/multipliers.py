"""Amounts with a word for their thousands or millions: 1,5 Mio. €, ₹2.5 lakh, 1万2800円."""

import re
from decimal import Decimal

# Only words with one meaning everywhere. A billion, a mil and an M each have two.
_WORDS = {
    3: "thousand tsd tys tis тыс тис ribu rb nghìn ngàn ezer",
    5: "lakhs? lacs? लाख",
    6: "millions? millionen mio mln млн millones milioni milhões milioane miljoen milyon juta jt"
    " triệu ล้าน",
    7: "crores? करोड़",
    9: "bn mrd mld млрд tỷ",
}
_ANY_WORD = "|".join(f"(?P<e{power}>{'|'.join(words.split())})" for power, words in _WORDS.items())
# Three digits after a mark may be a fraction or a group, so they do not match.
_WITH_WORD = re.compile(
    rf"(\D*?)(?<![.,])(\d{{1,4}}(?:[.,]\d\d?)?) ?(?:{_ANY_WORD})(?:\.|(?![^\W\d])|(?=บาท))(\D*)",
    re.IGNORECASE,
)
_MYRIADS = dict.fromkeys("千천", 3) | dict.fromkeys("万萬만", 4) | dict.fromkeys("億亿억", 8)
_COUNT = r"\d,\d{3}|\d{1,4}(?:\.\d{1,2})?"
_PART = re.compile(rf"({_COUNT})([{''.join(_MYRIADS)}]?)")
_WITH_MYRIADS = re.compile(
    rf"(\D*?)(?<![.,])((?:(?:{_COUNT})[{''.join(_MYRIADS)}] ?){{1,3}}(?:{_COUNT})?)"
    r"(?![^\W円元원])(\D*)"
)


def written_out(text: str) -> str:
    """The text with its one amount in digits alone, if it has such a word; else as it is."""
    if found := _WITH_WORD.fullmatch(text):
        power = next(power for power in _WORDS if found[f"e{power}"])
        amount = Decimal(found[2].replace(",", ".")).scaleb(power)
        return f"{found[1]}{amount:.0f} {found.groups()[-1].lstrip()}".rstrip()
    if not text.isascii() and (found := _WITH_MYRIADS.fullmatch(text)):
        parts = _PART.findall(found[2])
        powers = [_MYRIADS.get(mark, 0) for _, mark in parts]
        # In speech 1万2 is 12,000, and 3千万 multiplies twice.
        is_clipped = not powers[-1] and (len(parts[-1][0]) < 3 or "." in parts[-1][0])
        if powers == sorted(set(powers), reverse=True) and not is_clipped:
            amounts = (Decimal(count.replace(",", "")) for count, _ in parts)
            return f"{found[1]}{sum(map(Decimal.scaleb, amounts, powers)):.0f}{found[3]}"
    return text
