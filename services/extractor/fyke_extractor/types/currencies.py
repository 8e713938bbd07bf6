"""Currencies: their signs and names, in CLDR's data and as shops write them."""

import functools
import re
import unicodedata

from fyke_extractor.types.locales import locale_data, separators

# What shops write, in lower case with no dots. Where a sign is shared, the reader's own currency
# wins, and then the first; after "?" the sign alone names none of them.
_SIGNS = {
    "$": "USD CAD AUD NZD MXN ARS CLP COP UYU SGD HKD TWD BRL DOP CUP JMD TTD BBD BSD BZD FJD NAD",
    "dollar dollars": "USD CAD AUD NZD SGD HKD TWD",
    "peso pesos": "? MXN ARS CLP COP UYU DOP CUP PHP",
    "£ ₤ pound pounds": "GBP EGP GIP LBP SYP SDG",
    "¥": "JPY CNY",
    "元": "CNY TWD HKD MOP",
    "kr kronor kroner krona krónur": "? SEK NOK DKK ISK",
    "rs ₨ rupee rupees": "? INR PKR LKR NPR MUR SCR",
    "रु रू": "INR NPR",
    "fr frs franc francs franken": "CHF XOF XAF XPF BIF RWF DJF GNF CDF",
    "cfa fcfa": "? XOF XAF",
    "lei leu": "RON MDL",
    "руб р рублей рубля рубль pуб": "RUB BYN",
    "ریال ريال ﷼": "? IRR SAR QAR OMR YER",
    "درهم dh dhs": "? AED MAD",
    "دينار din dinara дин динара": "? RSD KWD JOD BHD IQD DZD TND LYD",
    "bs": "? BOB VES",
    "sh shs": "? KES TZS UGX",
    "c$": "CAD NIO",
    "€ euro euros eur евро eura": "EUR",
    "us$ $us u$s u$d": "USD",
    "cdn$ can$ $can": "CAD",
    "au$ $au": "AUD",
    "s$ sg$": "SGD",
    "mex$": "MXN",
    "col$": "COP",
    "rd$": "DOP",
    "j$": "JMD",
    "tt$": "TTD",
    "n$": "NAD",
    "$u": "UYU",
    "$b": "BOB",
    "reais": "BRL",
    "s/ soles": "PEN",
    "b/": "PAB",
    "₲ gs": "PYG",
    "₡": "CRC",
    "rmb yuan 人民币": "CNY",
    "円 yen": "JPY",
    "원 won": "KRW",
    "₽": "RUB",
    "₴ грн гривень гривні гривен uah": "UAH",
    "₸ тг тенге теңге": "KZT",
    "₺ tl try": "TRY",
    "zł zl pln złotych": "PLN",
    "kč kc czk": "CZK",
    "ft huf forint": "HUF",
    "лв лева": "BGN",
    "ден": "MKD",
    "kn": "HRK",
    "lekë lek": "ALL",
    "sfr chf": "CHF",
    "dkr dkk": "DKK",
    "skr sek": "SEK",
    "nkr nok": "NOK",
    "₾": "GEL",
    "֏ դր": "AMD",
    "₼": "AZN",
    "сум so'm": "UZS",
    "сом": "KGS",
    "₮": "MNT",
    "฿ บาท baht": "THB",
    "₫ đ vnđ vnd đồng": "VND",
    "rp": "IDR",
    "rm": "MYR",
    "php": "PHP",
    "र": "INR",
    "৳ tk": "BDT",
    "₦": "NGN",
    "₵ gh₵ gh¢": "GHS",
    "ksh kshs": "KES",
    'nis ש"ח ש״ח': "ILS",
    "kd دك": "KWD",
    "bd دب": "BHD",
    "jd دأ": "JOD",
    "رع": "OMR",
    "dt دت": "TND",
    "sr رس": "SAR",
    "qr رق": "QAR",
    "دإ": "AED",
    "e£ جم جنيه": "EGP",
    "تومان": "?",
    "usd": "USD",
    "gbp": "GBP",
}
# Signs that are also letters or units, and count only in this case and before the amount.
_PREFIXES = {"R": "ZAR", "Q": "GTQ"}
# CLDR gives these cents, which no shop shows.
_WHOLE_IN_PRACTICE = frozenset("HUF IDR COP TWD UZS TZS MNT AMD KZT PKR CRC".split())


def _folded(sign: str) -> str:
    return unicodedata.normalize("NFKC", sign).replace(".", "").strip().lower()


@functools.cache
def _by_sign() -> dict[str, list[str]]:
    return {_folded(sign): codes.split() for key, codes in _SIGNS.items() for sign in key.split()}


@functools.cache
def _territories() -> dict[str, list[str]]:
    """The currencies in use in each territory, the oldest first."""
    from babel.core import get_global

    return {
        territory: [code for code, _, end, is_tender in used if is_tender and not end]
        for territory, used in get_global("territory_currencies").items()
    }


@functools.cache
def codes() -> frozenset[str]:
    return frozenset(locale_data("en").currencies)


def _likely(subtag: str) -> list[str]:
    from babel.core import get_global

    return str(get_global("likely_subtags").get(subtag, "")).split("_")


@functools.cache
def local_currency(locale: str) -> str:
    """The currency of a locale's territory; of a language alone, that of its likeliest one."""
    if not locale:
        return ""
    data = locale_data(locale)
    territory = data.territory or _likely(f"{data.language}_{data.script}")[-1]
    return next(iter(_territories().get(territory or _likely(data.language)[-1], [])), "")


@functools.cache
def home_locale(code: str) -> str:
    """The main locale of the territory that issues a currency; empty for one like the euro."""
    language = _likely(f"und_{code[:2]}")[0] if code[:2] in _territories() else None
    if language is None or code == "EUR":
        return ""
    from babel.localedata import exists

    names = (f"{language}_{code[:2]}", f"en_{code[:2]}", language)
    return next((each for each in names if each and exists(each)), "en")


def written_like(several: list[str]) -> str | None:
    """The first of these currencies, if the likeliest few all have one decimal mark."""
    marks = {separators(home_locale(each) or "en").decimal for each in several[:4] if each != "?"}
    return several[0] if len(marks) == 1 else None


def of_host(host: str) -> str:
    """The currency of a host's country, by its top-level domain."""
    country = host.rpartition(".")[2]
    # Colombia's domain is sold the world over.
    if len(country) != 2 or (country == "co" and not host.endswith(".com.co")):
        return ""
    return next(iter(_territories().get(country.upper(), [])), "")


@functools.cache
def decimals_of(code: str) -> int:
    from babel.numbers import get_currency_precision

    return 0 if code in _WHOLE_IN_PRACTICE else get_currency_precision(code)


@functools.cache
def _symbols(locale: str) -> dict[str, str]:
    """A locale's symbols. Of two currencies with one symbol, its own has it."""
    symbols = locale_data(locale).currency_symbols
    ordered = sorted(symbols, key=lambda code: code == local_currency(locale))
    return {unicodedata.normalize("NFKC", symbols[code]).rstrip("."): code for code in ordered}


@functools.cache
def _own_names(locale: str) -> set[str]:
    """The noun in the name of a locale's currency, in each of its forms: рубль, рубля, рублей."""
    from babel.numbers import get_currency_name

    code, data = local_currency(locale), locale_data(locale)
    names = [get_currency_name(code, count, data).lower() for count in (1, 2, 5, 1.5, 100)]
    return {word for name in names for word in name.split() if len(word) > 2 or not word.isascii()}


def candidates(sign: str, locale: str, is_before: bool) -> list[str] | None:
    """The currencies that a sign may stand for, the likeliest first; None if it is no sign.

    "?" comes first if none is likelier than the others.
    """
    exact, folded = unicodedata.normalize("NFKC", sign).rstrip("."), _folded(sign)
    if exact in codes():
        return [exact]
    known, own = _by_sign().get(folded), local_currency(locale)
    symbol = _symbols(locale).get(exact) if locale else None
    if known:
        first = own if own in known else symbol if symbol and (symbol == own or known[1:]) else None
        if exact == "$" and locale == "es":
            # A dozen countries that share the language have a $ of their own.
            first = "?"
        return [first, *known] if first else known
    if code := symbol or _symbols("en").get(exact) or (is_before and _PREFIXES.get(exact)):
        return [code]
    if (found := re.fullmatch(r"([A-Z]{3})[$£¥]|[$£¥]([A-Z]{3})", exact)) and (
        code := found[1] or found[2]
    ) in codes():
        return [code]
    # With a Latin letter in place of the Cyrillic one that looks the same.
    if folded == "p" and own in ("RUB", "BYN"):
        return [own]
    if own and (folded == own.lower() or folded in _own_names(locale)):
        return [own]
    return ["?"] if len(exact) == 1 and unicodedata.category(exact) == "Sc" else None
