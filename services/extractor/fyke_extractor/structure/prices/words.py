"""What shops write around an amount, in many languages, and what they call its element.

Patterns for text expect it in lower case. Patterns for names expect `names_of`'s words.
"""

import re

from fyke_extractor.structure.naming import FORMER_PRICE_WORDS


def any_phrase(choices: str, before: str = "", after: str = "") -> re.Pattern[str]:
    return re.compile(f"{before}(?:{choices}){after}")


def any_word(choices: str) -> re.Pattern[str]:
    return any_phrase(choices, r"\b", r"\b")


# Names: classes, ids and test ids.

PRICE_NAME = any_phrase(
    "price|preis|prix|prezz|precio|preco|prijs|pris|cena|pret|fiyat|hinta|harga|money|amount|cost"
)
CURRENT_NAME = any_word(
    r"(?<!non )sale|special|final|current|now|our|actual|promo|new|main|reduced|discounted|pay"
    r"|selling|saleprice|pricenew|newprice|ourprice|dealprice|ins|sales|best|por|nova|neu|atual"
    r"|oferta"
)
FORMER_NAME = any_word(
    FORMER_PRICE_WORDS.replace(" ", "|") + r"|streichpreis|stattpreis|pseudo|star[ay]|eski"
    r"|preis alt|alt(?:er)? preis|oude|vechi"
    r"|vecchio|barrato|antigo|riscado|pre[cz]o de|non sale|mrp|slashed|linethrough"
)
USUAL_NAME = any_word(
    "regular|normal|original|orig|origin|list|standard|retail|base|initial|market|ordinary"
)
BEFORE_TAX_NAME = any_word("excl|excluding|exvat|ex vat|netto|net|ht")
OTHER_AMOUNT_NAME = any_word(
    r"shipping|delivery|freight|versand|instal+ments?|monthly|month|financ\w+|klarna|afterpay"
    r"|affirm|cuotas?|parcel\w*|taksit|saving|savings|save|saved|economy|ppu|eco|ecotax"
    r"|deposit|coupon|points|member|loyalty|warranty|protection|subtotal|estimate|omnibus"
    r"|regulation|grundpreis|tier|cashback|boleto|pix|per(?! (?:item|piece|each|sellable))"
)
# These words name no amount: a box for "price and shipping" holds the price too, and WooCommerce
# calls a whole product "shipping taxable".
WIDER_NAME = any_word(r"(?<=price )and \w+|\w+ and(?= price)|shipping taxable")

# These stand before an amount.
FROM = any_phrase("|from|ab|de la|desde|dès|à partir de|da|vanaf|fra|från|od|от", after=":?")
FORMER = any_phrase(
    r"\b(?:was|rrp|msrp|srp|m\.?r\.?p|list(?: price)?|original(?:ly| price)?|old price|compare at"
    r"|comp\. value|previous\w*|uvp|statt|vorher|bisher|ursprünglich\w*|avant|au lieu de"
    r"|prix (?:conseillé|initial|barré)|ancien prix|antes|anterior|pvpr|precio de lista|^de"
    r"|anziché|invece di|listino|copertina|adviesprijs|^van|prp|pre[țţt] vechi|původn\w+"
    r"|(?:cena (?:katalogowa|poprzednia)|star[aá] ci?j?ena)|eredeti ár|før(?:pris)?|tidigare pris"
    r"|(?:piyasa|eski|liste) fiyat\w*|giá (?:niêm yết|gốc|thị trường)|стара(?:я цена| ціна| цена)"
    r"|αρχική(?: τιμή)?)\b|原价|原價|市[场場][价價]|建議售價|定價|定価|(?:小売|参考)価格|정가"
    r"|소비자가|시중가",
    after=r"(?: price)?\W*$",
)
USUAL = any_phrase(
    r"regul[aä]r|normal|standard|retail|habitual|redn[aá]|redovna|běžná|\bord(?:\.|inarie)|通常"
)
OTHER_AMOUNT_BEFORE = any_phrase(
    r"(?:\b(?:sav(?:e|ings?)|shipping|delivery|postage|over|above|spend|orders? of|payments? of"
    r"|instal+ments? of|as low as|deposit|coupon|voucher|estimate|earn|spar\w*|ersparnis|emi"
    r"|versand\w*|zzgl\.|pfand|grundpreis|monatlich\w*|[ée]conomi\w+|livraison|dont|remise"
    r"|(?:offerte?|gratuite?) dès|éco-?part\w*|ahorr\w+|env[ií]o|cuotas?|descuento|desconto"
    r"|risparmi\w*|sconto(?=\W*$)|spedizione|rate (?:da|lunare)|frete|portes|poup\w+|bespaar"
    r"|verzend\w+|frakt|fragt|dostawa|wysyłka|oszczędz\w+|rata|doprava|ušetříte|prihran\w+|ušteda"
    r"|livrare|szállítás|kargo|havale|taksit|tiết kiệm|доставка|экономия|скидка|выгода|рассрочк\w+"
    r"|(?:club|members?|prime|loyalty|vip|subscri\w+|unit|trade)(?: card)? price|protection"
    r"|(?:precio|preço|prezzo|prix|cena|цена) (?:(?:para|pour|dla|для|по|con) )?(?:s[oó]cios?|soci"
    r"|club|clube|adhérents?|membres?|klubow\w+|карте|tarjeta)|(?:mitglieder|club|leden|medlems)-?"
    r"(?:preis|prijs|pris)|members? (?:get|earn)|open.box|b-stock|b-ware|tweedekans|garant(?:ie|ía"
    r"|ia)(?= ?(?:ext|est|verl))|\w+garantie|garanzia estesa|insurance|versicherung|assurance"
    r"|seguro|leasing|лизинг|mindestbestell\w+|minimum (?:order|de commande)|pedido mínimo"
    r"|ordine minimo|warranty|trade-in|\d+ or more|\d+ ?x|\d+ for(?= ?$))(?!\w)|送料"
    r"|会[员員][价價価]|會員價|[运運][费費]|배송비|적립금?)[^\d.]{0,24}$|^\(?[+-]$|[\s(]\+ ?$"
    r"|\d ?\w{1,5} ?= ?$"
    # The lowest price of the last 30 days, which shops in the EU must state.
    r"|\b30[- ](?:da[yg]|tage|jours|derniers|d[ií]as|giorni|dn|dana|zile|nap|päiv|ημερ|gün)"
    r"(?!.*(?:return|guarantee|back|rück|retour|zwrot|devol|reso))[^\d.]{0,40}$"
)
# An offer of something free, which names no amount, may stand right above the price.
FREE = any_phrase(
    r"free|gratis|gratuit[ae]?|grátis|offerte?|kostenlos|frei|zdarma|bedava|бесплатн\w+|無料|免费"
    r"|무료",
    after=r"(?:\W+(?:shipping|delivery|versand))?\W*$",
)
# These stand after an amount.
RATE = any_phrase(
    r"(?:/|per |pro |par |por |al |a |je |в |за )\s?\d*\s?(?:mo\b|mon|mois|mes|mês|mies|maand|mån"
    r"|week|wk|kg|g\b|l\b|lit|ml|oz|fl|lb|count|serving|meal|day|мес|кг|月)|monthly\W*$|mtl\b"
    r"|off\W*$|[x×] ?\d+ ?(?:rat|taksit|mes|mo[ni]|maand|мес|期)"
    # A sum to reach, or one with delivery.
    r"|in total|(?:ve )?üzeri|(?:税込\W*)?以上|or more|z dostawą",
    r"^[\s*(]*",
)
CONDITION = any_phrase(
    r"with (?:code|coupon)|mit (?:code|gutschein)|(?:no|via|com) (?:pix|boleto)", r"^[\s*(]*"
)
OTHER_AMOUNT_AFTER = any_phrase(
    r"off\b|(?:shipping|delivery|postage|versand)\W*$|rabatt|de (?:réduction|remise|descuento"
    r"|desconto)|d.éco|di sconto|cash ?back|coupon|gift card|gespart|korting|indirim|pfand"
    r"|bestellwert|gutschein|voucher|en bons? d.achat|in omaggio",
    r"^[\s*(]*",
)
_BEFORE_TAX = (
    r"ex(?:cl\w*|c|kl)?\.? ?(?:vat|tax|gst|btw|mwst|moms)|(?:without|before|\+) ?(?:vat|tax|iva"
    r"|kdv|áfa)|nett[oó]|(?:ohne|zzgl\.) mwst|ht\b|hors taxes?|(?:sin|sem|senza) iva|iva escl\w*"
    r"|bre?z (?:ddv|dph|pdv|vat)|f[ăa]r[ăa] tva|без (?:ндс|ддс|пдв)|χωρίς φπα|税抜|税別"
)
TAX_BEFORE = re.compile(rf"\b(?:{_BEFORE_TAX})[^\w(]*[:：]\W*$|価格 ?[(（]税[抜別]\W*$")
TAX_AFTER = any_phrase(_BEFORE_TAX, r"^[\s*(]*", r"(?!\W*[:：])")
# In the words before an amount, a |, and the words after it.
WITH_TAX = any_phrase(
    r"(?:in[ck]l?(?:uding)?\.? ?(?:vat|tax|gst|btw|mwst|moms)|brutt[oó]|ttc|co[mn] iva"
    r"|[sz] d[pd][hv]|kdv dahil|с ндс|税込)(?:[:： ]*\||(?<=\w)\W*$)"
)
# Between the two ends of a range, of which the lower is the price.
UP_TO = frozenset("- – — ~ ～ to bis à a tot до".split())
