"""What shops write about buying and stock, in many languages, and what they call those parts.

Patterns for text expect it in lower case. Patterns for names expect `names_of`'s words.
"""

import re

from fyke_extractor.structure.prices.words import any_phrase, any_word


def _from_word_start(choices: str) -> re.Pattern[str]:
    """Several times quicker than a search from every letter."""
    return any_phrase(choices, r"(?<![a-zа-я])")


BUY_NAME = any_phrase(
    r"add ?(?:to|2)? ?(?:cart|basket|bag)|(?:cart|basket) add|buy ?(?:now|button|btn)|btn buy"
    r"|(?:button|btn) cart|\batc\b|to ?(?:cart|basket)\b|buy ?link|product form submit"
)
BUY_ACTION = re.compile(
    r"add[-_]?(?:to|2)[-_]?(?:cart|basket|bag)|(?:cart|basket)[/._-]add|line-item/add",
    re.IGNORECASE,
)
SOLD_OUT_NAME = any_word("(?:stock|product) unavailable|out ?of ?stock|sold ?out|no stock")
SOLD_OUT_BOX = ".outofstock, .out-of-stock, .sold-out, .soldout, [class*='product--sold-out']"
NOTIFY_NAME = any_word(
    r"back ?in ?stock|(?:stock|availability) (?:alert|notif\w+)|(?<!price )notify ?me|wait ?list"
)
# Selects each element that SOLD_OUT_NAME may fit, or that may hold an icon which it fits.
MAY_BE_SOLD_OUT = "[class*=stock i], [class*=sold i], [class*=availab i], [id*=availab i]"

BUY = _from_word_start(
    r"add to (?:my |shopping )?(?:cart|bag|basket|trolley|order)|buy (?:it )?now|^buy$|pre-?order"
    r"|place bid|bid now|in (?:den|die) (?:warenkorb|einkaufs|tasche)|jetzt kaufen|^kaufen"
    r"|au panier|^acheter|j.achète|al carrello|^acquista|^compra|al carr(?:it)?o|a la (?:cesta"
    r"|bolsa)|ao (?:carrinho|cesto)|à (?:sacola|cesta)|winkel(?:wagen|mand)|^bestel(?:len)?\b"
    r"|do koszyka|kup teraz|do košíku|do košíka|^kupi\b|^koupit|^kúpiť|kosárba|[îi]n co[șşs]"
    r"|^cumpără|v košarico|u (?:košaricu|korpu)|i (?:varu|kund|handle)?(?:korg|vagn|kurv)|^köp"
    r"|^kjøp|^køb|ostoskoriin|sepete ekle|satın al|στο καλάθι|в корзину|^купит|до кошика|в кошик"
    r"|количката|į krepšelį|grozam|ostukorvi|keranjang|vào giỏ|mua ngay|[أا]ضف? ?[إا]لى|للسلة"
    r"|הוספה לסל|הוסף לסל|加入购物车|加入購物車|立即[购購][买買]|カートに|장바구니|구매하기|ตะกร้า"
    r"|รถเข็น|añadir|adicionar$|^do kos[ií]k|^купув|^придбати|^заказать|^pirkti|^osta\b"
    r"|^lisa korvi|hemen al|beli sekarang|سبد خرید|カゴに|かごに|購入手続き|放入購物車|바로 ?구매"
    r"|^in warenkorb|a la cistella|orgara|به سبد|lisää kori|კალათაში|添加[至到]购物车|^agregar"
    r"|^aggiungi(?:$| alla)|lägg (?:i|till)\b|legg i |læg i |^kosárba|^megvesz|^dodaj (?:v|u|do) "
    r"|^adaug[ăa] [îi]n|αγορά$|^order now|^jetzt bestellen|^commander|^(?:buy|get) tickets?"
    r"|add to (?:shopping )?tote|バスケットに|直接購買"
)
# A button that says "add" may add to one of these.
WISH_LIST = any_phrase(
    r"wish|favou?ri|compar|\blist[ae]\b|deseos|desideri|desejos|preferiti|önske|ønske|ulubion"
    r"|schowka|porówn|želja"
)
# "Not", any words of time or being, and "available" or "in stock".
_NOT_AVAILABLE = (
    r"(?:nicht|non|n[ãa]?o|niet|nooit|nie|není|nije|ni|nem|ikke|inte|ej|ei|не|δεν) (?:(?:mehr"
    r"|online|länger|è|più|al momento|attualmente|está|se encuentra|se encontra|mais|actualmente"
    r"|meer|langer|jest|już|je|momentálně|trenutno|više|več|lenger|længere|längre|er|är|ole|enää"
    r"|είναι|πλέον) ){0,3}(?:verfügbar|lieferbar|bestellbar|erhältlich|auf lager|lagernd|vorrätig"
    r"|dispon[ií][bv]|ordinabile|acquistabile|op voorraad|voorradig|leverbaar|beschikbaar"
    r"|te bestellen|verkrijgbaar|dost[ęu]p[ane]|skladem|skladom|na sklade|k dispozici|raspoloživ"
    r"|dobavljiv|na zalogi|na voljo|elérhető|rendelhető|kapható|(?:på|i) (?:nett|web+)?lager"
    r"|til+g[jä]?[eæ]?n?ge?lig|varastossa|saatavilla|доступ[ен]|наличен|в наличии|διαθέσιμ)"
)
SOLD_OUT = _from_word_start(
    f"{_NOT_AVAILABLE}|"
    r"^0 (?:left|in stock)|\(0 available|^(?:stock|availab\w+): 0\b|out[ -]of[ -]stock"
    r"|sold[ -]?out|^sold\W*$|(?:currently|temporarily) (?:un|not )available|^unavailable"
    r"|no longer available|(?:item|product) is (?:un|not )available|^not available\W*$"
    r"|not in stock|(?:listing|ad|auction|sale) (?:has|is) (?:ended|expired)|ausverkauft"
    r"|vergriffen|rupture de stock"
    r"|épuisé|indispon[ií][bv]|plus disponible|esaurit[oa]"
    r"|agotad[oa]|se agotó|sin (?:stock|existencias)|esgotad[oa]|fora de estoque"
    r"|sem stock|uitverkocht|niedostępny|wyprzedan"
    r"|brak w magazynie|vyprodáno|vypredané|nedostupn|elfogyott|nincs készleten"
    r"|stoc epuizat|razprodano|rasprodano|nema na (?:stanju|zalihi)|slutsåld"
    r"|slut i lager|utsolgt|udsolgt|loppuunmyyty|tükendi|stokta yok|εξαντλ[ήη]|μη διαθέσιμο"
    r"|нет в наличии|немає в наявності|изчерпан|распродан|stok habis|hết hàng|نفد|نفذت|غير متوفر"
    r"|אזל|售罄|售完|缺[货貨]|已下架|在庫(?:切れ|なし|[がは](?:ござい|あり)ません)|売り切れ|품절"
    r"|สินค้าหมด|(?:listing|ad) (?:was )?(?:ended|sold)\b|bidding (?:has )?ended|^(?:discontinued"
    r"|ended)\W*$|nicht (?:mehr )?zur verfügung|plus en stock|hors stock|fuera de stock"
    r"|sem estoque|brak (?:towaru|na stanie)"
    r"|tillfälligt slut|išparduota|nav pieejams|нет на складе"
    r"|снят с (?:производства|продажи)|товар закончился|няма наличност|ناموجود|品切れ|完売|无货"
    r"|補貨中|お取り扱いできません|en rupture|victime de son succès|no hay stock"
    r"|sin disponibilidad|publicación (?:pausada|finalizada)|anúncio (?:pausado|finalizado)"
    r"|нет в продаже|^(?:verkauft|vendu|vendido|venduto|verkocht|продано?)\W*$"
    r"|n.est pas disponible|n.est plus en vente|mitte saadaval|loppu varastosta"
    r"|לא זמין|nincs raktáron|tidak tersedia|재고 ?없음|nepasiekiama|недоступ(?:но|ен"
    r"|ний)|(?:товар|временно) отсутствует|нет в наличие"
    r"|không sẵn có|[库庫]存不足|[无無][库庫]存|販売終了"
    r"|nu mai (?:face parte din|este (?:disponibil|[îi]n stoc))|ya no está activ[oa]"
    r"|stokta (?:kalmad|bulunma|değil)|nicht mehr aktiv|produkt wycofany|prodej (?:byl )?ukončen"
    r"|no longer (?:sold|stocked|for sale|in stock)|has been (?:sold\W*$"
    r"|discontinued)|n.est plus (?:vendu|commercialisé|proposé)|plus proposé à la vente"
    r"|não temos (?:em )?estoque|nicht mehr (?:im|in unserem) sortiment|uit (?:het"
    r"|ons) assortiment|descatalogado|fuori (?:produzione|catalogo)|produto acabou|temin edilem"
    r"|販売を終了|販売休止|已下柜|已抢光|^rupture\W*$|wycofany ze sprzedaży"
    r"|(?:run|ran) out of th|^no stock|(?:schon|bereits) (?:weg|verkauft)|prodej skončil"
    r"|(?:sin|no quedan) unidades|^(?:prodotto |articolo )?terminat[oa]|закінчи(?:в|л)|^закончил"
    r"|poistunut (?:valikoima|myynni)|utgått|udgået|neturime|nėra sandėlyje|nav noliktavā"
    r"|läbi müüdud|laost otsas|slut (?:online|på lager)|är slut|^habis|stok kosong|ngừng kinh doanh"
    r"|^all gone|kein (?:lager)?bestand|nem vásárolható"
)
# Words about stock that come with these are about a service, a size or what might be.
NOT_OF_THE_PRODUCT = any_word(
    r"if|when|may|in-store|stores?|pick ?-?up|collect(?:ion)?|delivery|options?|service|sizes?"
    r"|some|reviews?|video|imagen?|immagine|bild|foto|wenn|falls|filialen?|markt|abholung"
    r"|größe|magasins?|retrait|taille"
    r"|tiendas?|talla|negozio|taglia|lojas?|tamanho|(?:before|until) (?:\w+ ){0,3}sold|almost"
    r"|nearly|soon|international|shipping|fast|bald|\w*versand|lieferung|bientôt|presque|livraison"
    r"|casi|quasi|quase|bijna|env[ií]o|entrega|consegna|доставка|магазин\w*|размер"
    r"|payments?|financing|gift|wrapping|pago|pagamento|paiement|\w*zahlung|оплата|last time"
    r"|salon\w*|prodejn\w+|butik\w*|winkels|mağazada"
)
SERVICE = _from_word_start(
    r"pick ?-?up|collect|in.store|filiale|markt |abholung|retrait|en magasin|en tienda|recogida"
    r"|retiro|in negozio|самовывоз"
)
# A control that stands in place of the buy button.
NOTIFY = any_phrase(
    r"(?:notify|e-?mail|tell) me when (?:.* )?(?:available|in stock|back)|^notify me$|avise-me"
    r"|av[ií]same cuando|prévenez-moi|être (?:alerté|prévenu) (?:de la dispo|du retour)"
    r"|avvisami quando|powiadom o dostępności|gelince haber ver|(?:сообщить|уведомить"
    r"|узнать) о (?:поступлении|наличии)|到货通知|貨到通知|(?:benachrichtig"
    r"|informier)\w+ (?:sie )?mich,? (?:sobald|wenn)|bei verfügbarkeit|(?:get|be) notified when"
    r"|(?:^|\W)join (?:the )?wait ?list|m.(?:alerter|avertir) (?:quand|lors|d)"
    r"|повідомити,? (?:коли|про наявність)|hlídat dostupnost|入荷(?:お知らせ|通知)|재입고 ?알림"
    r"|^(?:av[ií]s[ae]me|avvisami|benachrichtige(?:n| mich)|gi meg beskjed|bevaka(?: produkt\w*)?"
    r"|houd mij op de hoogte|me prévenir|m.avertir|powiadom mnie|уведомить(?: меня)?)\W*$"
)
IN_STOCK = any_phrase(
    r"in stock|auf lager|sofort (?:lieferbar|verfügbar)|en stock|em (?:stock|estoque)|disponibile"
    r"|op voorraad|w magazynie|skladem|[îi]n stoc|na zalogi|raktáron|[ip]å? lager|varastossa"
    r"|stokta(?! (?:bulunma|değil))|в наличии|в наявності|有[货貨]|在庫あり|σε απόθεμα"
    r"|en existencia|hay existencias|laos\b|موجود در انبار|متوفر|במלאי|na zalihi|készleten"
    r"|yra sandėlyje|на складе|na sklade|na lageru|còn hàng|库存充足|現貨|vorrätig|lieferbar"
)
# These say that there is none, after a STOCK_LABEL.
NONE = frozenset("0 no none nein non não nee nie nej ne brak нет ні няма yok".split())
STOCK_LABEL = any_phrase(
    r"availab(?:le|ility)|(?:in )?stock(?: status)?|verfügbarkeit|disponibili\w+|beschikbaarheid"
    r"|dostępność|dostupnost|наличие|наличност|наявність|stok durumu|διαθεσιμότητα",
    after=r" ?[:：]",
)
