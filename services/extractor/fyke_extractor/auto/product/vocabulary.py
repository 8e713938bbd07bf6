"""What shops write, in many languages, and what they call the parts of their pages.

Patterns for text expect it in lower case. Patterns for names expect `names_of`'s words.
"""

import re

from fyke_extractor.structure.naming import FORMER_PRICE_WORDS


def _phrases(choices: str, before: str = "", after: str = "") -> re.Pattern[str]:
    return re.compile(f"{before}(?:{choices}){after}")


def _from_word_start(choices: str) -> re.Pattern[str]:
    """Several times quicker than a search from every letter."""
    return _phrases(choices, r"(?<![a-z])")


def _words(choices: str) -> re.Pattern[str]:
    return _phrases(choices, r"\b", r"\b")


# Names: classes, ids and test ids.

PRICE_NAME = _phrases("price|preis|prix|prezz|precio|preco|prijs|pris|cena|pret|fiyat|money|amount")
CURRENT_NAME = _words(
    r"sale|special|final|current|now|our|actual|promo|new|main|reduced|discounted|pay|selling"
    r"|saleprice|pricenew|newprice|ourprice|dealprice|ins"
)
FORMER_NAME = _words(FORMER_PRICE_WORDS.replace(" ", "|"))
USUAL_NAME = _words("regular|normal|original|list|standard|retail|base|initial")
BEFORE_TAX_NAME = _words("excl|excluding|exvat|netto|net|ht")
# These say what an element is not, or only how its letters look.
IDLE_NAME = re.compile(r"\b(?:no|not|non|has|with|without|font|text|leading|tracking) \w+")
OTHER_AMOUNT_NAME = _words(
    r"shipping|delivery|freight|versand|instal+ments?|monthly|month|financ\w+|klarna|afterpay"
    r"|affirm|cuotas?|parcel\w*|saving|savings|save|saved|per|ppu|eco|ecotax|deposit|coupon"
    r"|points|member|loyalty|warranty|protection|subtotal|estimate"
)
ELSEWHERE_NAME = _words(
    r"related|recommend\w*|recos?|upsells?|crosss?ells?|cross|similar|suggest\w*|recently|viewed"
    r"|together|also|sponsored|minicart|drawer|megamenu|announcement|newsletter|modal|popup"
)
# The product's own part may be named so too, but then it has no links.
LINKS_NAME = _words(
    r"carousel|slider|swiper|slick|owl|accessor\w+|bundle|mini|menu|navigation|footer|reviews"
    r"|tile"
)
SKU_NAME = _phrases(
    r"\bsku\b|(?:product|prod|article|item|goods) ?(?:code|reference|ref|number|identifier)\b"
    r"|artikelnummer|\barti[ck]ul\b|\bordernumber|\bart ?n[ro]\b|product article\b"
)
SOLD_OUT_NAME = _words("stock (?:unavailable|out of stock)")
# A size or colour may also be that of the letters.
VARIANT_NAME = _words(
    r"swatch\w*|variants?|variations?|options?|stores?|pickup|(?<!\ba )(?<!font )(?<!text )(?<!bg )"
    r"(?:sizes?|colou?rs?)(?! (?:scheme|background|primary|secondary|red|error|success|base)\b)"
)
BUY_NAME = _phrases(
    r"add ?(?:to|2)? ?(?:cart|basket|bag)|(?:cart|basket) add|buy ?(?:now|button|btn)|btn buy"
    r"|(?:button|btn) cart|\batc\b"
)

# Text.

BUY = _from_word_start(
    r"add to (?:my |shopping )?(?:cart|bag|basket|trolley|order)|buy (?:it )?now|^buy$|pre-?order"
    r"|place bid|bid now|in (?:den|die) (?:warenkorb|einkaufs|tasche)|jetzt kaufen|^kaufen"
    r"|au panier|^acheter|j.achète|al carrello|^acquista|^compra|al carr(?:it)?o|a la (?:cesta"
    r"|bolsa)|ao (?:carrinho|cesto)|à (?:sacola|cesta)|winkel(?:wagen|mand)|^bestel|do koszyka"
    r"|kup teraz|do košíku|do košíka|^kupi\b|^koupit|^kúpiť|kosárba|[îi]n co[șşs]|^cumpără"
    r"|v košarico|u (?:košaricu|korpu)|i (?:varu|kund|handle)?(?:korg|vagn|kurv)|^köp|^kjøp|^køb"
    r"|ostoskoriin|sepete ekle|satın al|στο καλάθι|в корзину|^купит|до кошика|в кошик|количката"
    r"|į krepšelį|grozam|ostukorvi|keranjang|vào giỏ|mua ngay|[أا]ضف? ?[إا]لى|للسلة|הוספה לסל"
    r"|הוסף לסל|加入购物车|加入購物車|立即[购購][买買]|カートに|장바구니|구매하기|ตะกร้า|รถเข็น"
    r"|añadir|adicionar$|^do kos[ií]k|^купув|^придбати|^заказать|^pirkti|^osta\b|^lisa korvi"
    r"|hemen al|beli sekarang|سبد خرید|カゴに|かごに|購入手続き|放入購物車|바로 ?구매"
)
SOLD_OUT = _from_word_start(
    r"^0 (?:left|in stock)|\(0 available|"
    r"out of stock|sold ?out|^sold\W*$|(?:currently|temporarily) (?:un|not )available"
    r"|^unavailable|no longer available|(?:item|product) is (?:un|not )available"
    r"|^not available\W*$|not in stock|(?:listing|ad|auction|sale) (?:has|is) (?:ended|expired)"
    r"|ausverkauft|vergriffen|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)"
    r"|rupture de stock|épuisé|indispon[ií][bv]|plus disponible|non (?:è )?(?:più )?disponibile"
    r"|esaurit[oa]|agotad[oa]|sin (?:stock|existencias)|no (?:está )?disponible|esgotad[oa]"
    r"|fora de estoque|sem stock|uitverkocht|niet (?:meer )?(?:op voorraad|leverbaar)|niedostępny"
    r"|wyprzedan|brak w magazynie|vyprodáno|vypredané|není skladem|nedostupn|elfogyott"
    r"|nincs készleten|stoc epuizat|ni na zalogi|razprodano|rasprodano|nema na (?:stanju|zalihi)"
    r"|slutsåld|slut i lager|utsolgt|udsolgt|loppuunmyyty|tükendi|stokta yok|εξαντλή|μη διαθέσιμο"
    r"|нет в наличии|немає в наявності|изчерпан|распродан|stok habis|hết hàng|نفد|نفذت|غير متوفر"
    r"|אזל|售罄|售完|缺[货貨]|已下架|在庫切れ|在庫なし|売り切れ|품절|สินค้าหมด"
    r"|(?:listing|ad) (?:was )?(?:ended|sold)\b|bidding (?:has )?ended|^(?:discontinued|ended)\W*$"
    r"|nicht (?:mehr )?zur verfügung|plus en stock|hors stock|fuera de stock|sem estoque"
    r"|niet (?:meer )?beschikbaar|brak (?:towaru|na stanie)|nie je skladom|nem rendelhető"
    r"|ikke på lager|ej i lager|tillfälligt slut|ei varastossa|išparduota|nav pieejams"
    r"|нет на складе|снят с (?:производства|продажи)|товар закончился|няма наличност|ناموجود"
    r"|品切れ|完売|无货|補貨中|お取り扱いできません|en rupture|victime de son succès|no hay stock"
    r"|sin disponibilidad|publicación (?:pausada|finalizada)|anúncio (?:pausado|finalizado)"
    r"|нет в продаже|^(?:verkauft|vendu|vendido|venduto|verkocht|продано?)\W*$"
)
# Words about stock that come with these are about a service, a size or what might be.
NOT_OF_THE_PRODUCT = _words(
    r"if|when|may|in-store|stores?|pick ?-?up|collect(?:ion)?|delivery|options?|service|sizes?|some"
    r"|reviews?|video|image|wenn|falls|filiale|abholung|größe|magasins?|retrait|taille|tiendas?"
    r"|talla|negozio|taglia|lojas?|tamanho"
)
# A control that stands in place of the buy button.
NOTIFY = _phrases(
    r"(?:notify|e-?mail|tell) me when (?:.* )?(?:available|in stock)|^notify me$|avise-me"
    r"|av[ií]same cuando|prévenez-moi|avvisami quando|powiadom o dostępności|gelince haber ver"
    r"|(?:сообщить|уведомить) о (?:поступлении|наличии)|到货通知|貨到通知"
)
IN_STOCK = _phrases(
    r"in stock|auf lager|sofort (?:lieferbar|verfügbar)|en stock|em (?:stock|estoque)|disponibile"
    r"|op voorraad|w magazynie|skladem|[îi]n stoc|na zalogi|raktáron|[ip]å? lager|varastossa"
    r"|stokta|в наличии|в наявності|有[货貨]|在庫あり"
)
DESCRIPTION = _phrases(
    r"descri(?:ption|pción|ção|zione|ere)|(?:produkt|artikel)?beschreibung|(?:om|be)schrijving"
    r"|opis|popis|beskriv(?:ning|else)|kuvaus|leírás|açıklama|описание|опис|περιγραφή|商品説明",
    "(?:product |item )?",
    r"\W*",
)
STOCK_LABEL = _phrases(
    r"availability|stock(?: status)?|verfügbarkeit|disponibili\w+|beschikbaarheid|dostępność"
    r"|dostupnost|наличие|наличност|наявність|stok durumu|διαθεσιμότητα",
    after=r" ?[:：]",
)
# These stand before an amount.
FORMER = _phrases(
    r"\b(?:was|rrp|msrp|srp|list(?: price)?|original(?:ly| price)?|old price|compare at"
    r"|previous\w*|uvp|statt|vorher|bisher|avant|au lieu de|prix conseillé|antes|anterior|pvpr"
    r"|anziché|invece di|listino|adviesprijs|prp|pre[țt] vechi|původn\w+|старая цена)\b|原价|原價"
    r"|定価|정가",
    after=r"(?: price)?\W*$",
)
USUAL = _phrases(r"regul[aä]r|normal|standard|retail|habitual|redn[aá]|běžná")
OTHER_AMOUNT_BEFORE = _phrases(
    r"\b(?:sav(?:e|ings?)|shipping|delivery|postage|over|above|spend|orders? of|payments? of"
    r"|instal+ments? of|as low as|deposit|coupon|voucher|estimate|earn|spar\w+|ersparnis"
    r"|versand\w*|[ée]conomi\w+|livraison|dont|(?:offerte?|gratuite?) dès|éco-?part\w*|ahorr\w+"
    r"|env[ií]o|cuotas?|risparmi\w*|spedizione|rate da|frete|portes|poup\w+|bespaar|verzend\w+"
    r"|dostawa|oszczędz\w+|doprava|ušetříte|livrare|доставка|экономия|скидка"
    r"|(?:club|members?|prime|loyalty|vip|subscri\w+|unit|trade)(?: card)? price"
    r"|protection|warranty|\d+ or more|\d+ ?x)\b[^\d.]{0,24}$|^\(?[+-]$|\s\+ ?$"
)
# An offer of something free, which names no amount, may stand right above the price.
FREE = _phrases(
    r"free|gratis|gratuit|offert|kostenlos|frei",
    after=r"(?:\W+(?:shipping|delivery"
    r"|versand))?\W*$",
)
# These stand after an amount.
RATE = _phrases(
    r"(?:/|per |pro |par |por |al |a |je )\s?\d*\s?(?:mo\b|mon|mois|mes|mês|mies|maand|week|wk|kg"
    r"|g\b|l\b|lit|ml|oz|fl|lb|count|serving|meal|day|мес|кг|月)|monthly\W*$|mtl\b|off\W*$",
    r"^[\s*(]*",
)
OTHER_AMOUNT_AFTER = _phrases(
    r"off\b|(?:shipping|delivery|postage|versand)\W*$|rabatt|de (?:réduction|remise|descuento"
    r"|desconto)|d.éco|di sconto|cash ?back|coupon|gift card",
    r"^[\s*(]*",
)
_BEFORE_TAX = (
    r"ex(?:cl\w*|c|kl)?\.? ?(?:vat|tax|gst|btw|mwst|moms)|(?:without|before|\+) ?(?:vat|tax|iva)"
    r"|netto|(?:ohne|zzgl\.) mwst|ht\b|hors taxes?|(?:sin|sem|senza) iva|bre?z (?:ddv|dph|pdv"
    r"|vat)|f[ăa]r[ăa] tva|без ндс|税抜"
)
TAX_BEFORE = _phrases(_BEFORE_TAX, r"\b", r"[^\w(]*[:：][^\w]*$")
TAX_AFTER = _phrases(_BEFORE_TAX, r"^[\s*(]*", r"(?!\W*[:：])")

SKU_LABEL = (
    r"sku(?: ?(?:id|code|no|number))?|(?:item|product|article|stock|catalog(?:ue)?|web|listing"
    r"|post|ad|order|shop|store) ?(?:code|number|num|no|nr|id|ref|(?=#))"
    r"|art(?:ikel)?[. -]*(?:nummer|numer|nr|no"
    r"|n°)|art\.|bestell?[. -]*(?:nummer|nr)|(?:produkt|vare|varu|tuote)(?:nummer|nr|numero"
    r"|koodi)|asin|r[ée]f(?:\.|[ée]rence|er[eê]ncia|erenza)?(?: (?:du |do |de )?(?:produit"
    r"|produto|article))?|(?:c[oó]d(?:\.|igo|ice|e)?|id|n[°º]|num[eé]ro)(?: (?:de |do |del |du "
    r"|d.))? ?(?:produ[ck]?t[ou]?|produit|produs|prodotto|item|art[ií]c[ou]lo|article|artigo"
    r"|an[uú]ncio)|c[oó]d(?:\.|igo|ice)|productcode|k[oó]d(?: (?:produktu|zboží|tovaru|towaru))?"
    r"|(?:nr|numer) (?:katalogowy|artykułu|produktu)|cikkszám|šifra(?: (?:artikla|proizvoda"
    r"|izdelka))?|(?:ürün|stok) kodu|κωδικ[όο]ς(?: προ[ϊι][όο]ντος)?|артикул|арт\.|код(?: товар[ау]"
    r"| продукта)?|mã sản phẩm|מק.ט|رمز المنتج|商品(?:编号|編號|番号|コード)|[货貨][号號]|品番"
    r"|상품 ?(?:코드|번호)|รหัสสินค้า|cat\.? ?no|(?:artikel|produkt|bestel)"
    r"[ -]?(?:code|kod|id|nr)|anzeigen?-?(?:id|nr|nummer)|tuotenro|indeks|symbol(?= ?:)"
    r"|(?:katalogov[éá]|objednac[íi]e?) číslo|číslo (?:produktu|zboží)|kataloški broj|termékkód"
    r"|(?:prekės|produkto) kodas|(?:preces|produkta) kods|tootekood|artikuls|(?:ürün|ilan) no"
    r"|(?:id|nr) ogłoszenia|номер (?:объявления|товара|оголошення)|каталожен номер|kode produk"
    r"|кат\. ?(?=№)|кат\.? номер|mã(?: sp| hàng)?"
    r"|کد (?:کالا|محصول)|شناسه محصول|رقم المنتج|商品(?:货号|貨號|管理番号)"
)
# The maker's number, which stands in where a shop has none of its own.
MODEL_LABEL = (
    r"(?:model|style|part|mfr|mpn)(?: ?(?:number|no|code|#))?|modell?o?|modèle|item|code|id"
    r"|модель|型番|型[号號]"
)
GTIN_LABEL = (
    r"(?:ean|gtin|upc|isbn|jan)(?:[- ]?(?:8|1[234]))?(?:[- ]code)?|barcode|c[oó]digo de barras"
)
BRAND_LABEL = (
    r"brand(?: name)?|manufacturer|marke|hersteller|marque|marca|merk|marka|značka|márka"
    r"|producent|výrobce|proizvajalec|proizvođač|varumärke|бренд|производитель|品牌|ブランド"
    r"|브랜드"
)
