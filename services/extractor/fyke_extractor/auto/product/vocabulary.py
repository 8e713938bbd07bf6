"""What shops write, in many languages, and what they call the parts of their pages.

Patterns for text expect it in lower case. Patterns for names expect `names_of`'s words.
"""

from fyke_extractor.structure.prices.words import any_phrase, any_word

# Names: classes, ids and test ids.

ELSEWHERE_NAME = any_word(
    r"related|recommend\w*|(?<!price )recos?|upsells?|crosss?ells?|cross|similar|suggest\w*"
    r"|recently|viewed|together|also|sponsored|minicart|cart block|drawer|megamenu|announcement"
    r"|newsletter|modal|popup|^review$|review (?:item|text|body|content)"
)
# The product's own part may be named so too, but then it has no links.
LINKS_NAME = any_word(
    r"carousel|slider|swiper|slick|owl|accessor\w+|bundle|mini|menu|navigation|footer|reviews"
    r"|tile"
)
SKU_NAME = any_phrase(
    r"\bsku\b|(?:product|prod|article|item|goods) ?(?:code|reference|ref|number|identifier)\b"
    r"|artikelnummer|\barti[ck]ul\b|\bordernumber|\bart ?n[ro]\b|product article\b"
)
# A buy button in one of these repeats the main one, or buys a set.
SECOND_BUTTON_NAME = any_word(r"sticky\w*|floating|fixed|bundles?|combo|upsell")
STORE_NAME = any_word("stores?|pick ?up")
# A size, colour or variant may also be that of the letters, or of a button.
VARIANT_NAME = any_word(
    r"swatch\w*|variations?|options?|(?<!\ba )(?<!font )(?<!text )(?<!bg )(?<!btn )(?<!button )"
    r"(?:variants?|sizes?|colou?rs?)"
    r"(?! (?:scheme|background|primary|secondary|red|error|success|base|default|sm|md|lg)\b)"
)

# Text.

# The heading of a section that offers something else.
OTHER_OFFERS = any_phrase(
    r"alternat[iy]|similar|related|accessor|(?:other|more) (?:offer|seller|buying)|you m\w+ "
    r"(?:also|like|be)|also (?:bought|viewed|like)|bought together|recommended (?:for|prod|item)"
    r"|complete the look|spare parts|newer model|ersatzteile|pièces détachées|repuestos|ricambi"
    r"|ähnlich|zubehör|zusammen gekauft|kauften auch|interessieren|accessoires"
    r"|(?:andere|weitere) (?:angebote|anbieter|verkäufer)|similaires|autres (?:offres|vendeurs)"
    r"|intéresser|aimerez|achetés ensemble|accesorios|acessórios|relacionad|semelhantes|juntos"
    r"|compre junto|interesar|otras (?:ofertas|opciones)|simili\b|correlati|interessar|insieme"
    r"|altri venditori|otros vendedores|outros vendedores|vergelijkba|gerelateerd|bekeken ook"
    r"|samen gekocht|podobn|akcesoria|příslušenství|benzer|birlikte al|diğer satıcı|alte oferte"
    r"|похожие|аналоги|аксессуары|также покупают|схожі|с этим товаром|関連商品|こんな商品"
    r"|おすすめ商品|相似|相[关關]商品|猜你喜[欢歡]|관련 ?상품",
    r"(?<![a-zа-я])",
)
# With the words that name a price's element, these call an amount the price.
PRICE_LABEL = any_phrase(
    r"pre[çțţ]|cen[ayę]|cijena|\bár|kaina|hind|verð|giá|цен|ціна|стоимость|τιμή|سعر|قیمت|מחיר|ราคา"
    r"|[价價価]|가격|판매가|\b(?:total|buy|bid|tarif|vista|sepette)\b"
)
LEADS_TO_PRICE = any_word(
    "only|now|just|starting|starts|nur|jetzt|seulement|partir|s[oó]lo|ahora|apenas|por|ora|partire"
    "|voor|nu|teraz|sadece|всего"
)
# A control that may stand in place of both the price and the buy button.
QUOTE = any_phrase(
    r"(?:request|get|ask for|add to) (?:a )?(?:free )?quot|(?:angebot|preis) an(?:ford|frag)"
    r"|demande[rz]? (?:de |un )?devis|(?:solicit|ped|pid)\w+ (?:una? |um )?(?:presupuesto|cotiza"
    r"|orçamento)|richiedi (?:un )?preventivo|offerte aanvragen|vraag (?:een )?offerte"
    r"|begär offert|pyydä tarjous|cere (?:o )?ofert|teklif (?:al|iste)|(?:запросить|узнать) (?:цену"
    r"|стоимость)|お?見積|询价|詢價"
)
# These stand where the price would.
PRICE_WITHHELD = any_phrase(
    r"(?:price|pricing) (?:is )?(?:available )?(?:up)?on (?:request|application)|^p\.?o\.?a\W*$"
    r"|(?:call|ask|contact|e-?mail|[ei]nquire)(?: us)? for (?:a |the )?pric|price (?:un|not )avail"
    r"|(?:(?:log|sign)[ -]?in|register)\b.{0,20} (?:see|view|for|voor) (?:the |our )?pri[cj]"
    r"|to (?:see|view) (?:the |our )?price|request (?:a )?price\W*$|(?:цену|стоимость) уточняйте"
    r"|オープン価格"
    r"|price in (?:cart|basket|bag)|preise? auf anfrage|preis\w* .{0,25}nach (?:\w+ )?(?:anmeld"
    r"|login)|(?:anmelden|einloggen|melden sie sich an),? .{0,12}preise? |prix sur (?:demande"
    r"|devis)|connectez-vous pour (?:voir|afficher) l\w+ (?:prix|tarif)|consult(?:ar|e) (?:el "
    r"|o )?pre[cç]i?o|pre[cç]i?o (?:a consultar|bajo (?:consulta|petición))|sob consulta"
    r"|para (?:ver|visualizar) (?:el|los|os?) pre[cç]|prezzo su richiesta|per (?:vedere"
    r"|visualizzare) il? prezz|prijs op aanvraag|om (?:de )?prij\w+ te|cena (?:na (?:zapytanie"
    r"|telefon|dotaz|vyžádání)|po zalogowaniu)|zapytaj o cenę|aby zobaczyć cen|pre[țţt] la cerere"
    r"|pris på (?:förfrågan|forespørs)|fiyat\w* (?:sorunuz|için (?:ara|giriş|iletişim))"
    r"|fiyat\w* görmek için|цен[аыу] (?:по запросу|уточняйте|договорная)|уточняйте (?:цену"
    r"|у менеджер)|ціна за запитом|чтобы увидеть цен|価格.{0,4}(?:お問い?合わ?せ|ログイン)"
    r"|登[录錄入].{0,4}[价價]格|面[议議]|暂无报价|가격 ?문의|giá:? liên hệ"
)
DESCRIPTION = any_phrase(
    r"descri(?:ption|pción|ção|zione|ere)|(?:produkt|artikel)?beschreibung|(?:om|be)schrijving"
    r"|opis|popis|beskriv(?:ning|else)|kuvaus|leírás|açıklama|описание|опис|περιγραφή|商品説明",
    "(?:product |item )?",
    r"\W*",
)
SKU_LABEL = (
    r"sku(?: ?(?:id|code|no|number))?|(?:item|product|article|stock|catalog(?:ue)?|web|listing"
    r"|post|ad|order|shop|store) ?(?:code|number|num|no|nr|id|ref|(?=#))"
    r"|art(?:ikel)?[. -]*(?:nummer|numer|nr|no|n°)|art\.|item(?= ?\d{4})|bestell?[. -]*(?:nummer"
    r"|nr)|(?:produkt|vare|varu|tuote)[ .-]?(?:nummer|nr|nro|numero|koodi)|asin|r[ée]f(?:\."
    r"|[ée]rence|er[eê]ncia|erenza|erentie)?(?: (?:du |do |de )?(?:produit|produto|article))?"
    r"|(?:c[oó]d(?:\.|igo|ice|e)?|id|n[°º]|num[eé]ro)(?: (?:de |do |del |du "
    r"|d.))? ?(?:produ[ck]?t[ou]?|produit|produs|prodotto|item|art[ií]c[ou]lo|article|artigo"
    r"|an[uú]ncio|art\.)|c[oó]d(?:\.|igo|ice|(?= ?:))|κωδ\.|productcode|k[oó]d(?: (?:produktu"
    r"|zboží|tovaru|towaru))?|(?:nr|numer) (?:katalogowy|artykułu|produktu)|cikkszám"
    r"|šifra(?: (?:artikla|proizvoda|izdelka))?|(?:ürün|stok) kodu|κωδικ[όο]ς(?: προ[ϊι][όο]ντος)?"
    r"|артикул|арт\.|код(?: товар[ау]| продукта)?|mã sản phẩm|מק.ט|رمز المنتج|商品(?:编号|編號"
    r"|番号|コード)|[货貨][号號]|品番|상품 ?(?:코드|번호)|รหัสสินค้า|cat\.? ?no|(?:artikel|produkt"
    r"|bestel)[ -]?(?:code|kod|id|nr)|(?:anzeigen?|inserat)-?(?:id|nr|nummer)|tuotenro|indeks"
    r"|symbol(?= ?:)|(?:katalogov[éá]|objednac[íi]e?) číslo|číslo (?:produktu|zboží)"
    r"|kataloški broj|termékkód|(?:prekės|produkto) kodas|(?:preces|produkta) kods|tootekood"
    r"|artikuls|(?:ürün|ilan) no|(?:id|nr) ogłoszenia|номер (?:объявления|товара|оголошення)"
    r"|каталожен номер|kode produk|кат\. ?(?=№)|кат\.? номер|mã(?: sp| hàng)?|کد (?:کالا|محصول)"
    r"|شناسه محصول|رقم المنتج|商品(?:货号|貨號|管理番号|编码)|注文コード|品[号號]|(?:nr"
    r"|numer) oferty"
)
# Alone these are a product's code, but after another word they may be anything's.
ANY_CODE = any_phrase(
    r"c[oó]d(?:\.|igo|ice)?|k[oó]d|код|κωδ\S*|mã|indeks|symbol|šifra|(?:order|shop|store|post"
    r"|ad) ?\w*"
)
MAKERS = any_phrase(
    "manufacturer|mf[rg]|maker|supplier|vendor|hersteller|fabrikant", after=r"\W*s?\W*$"
)
# The maker's number, which stands in where a shop has none of its own.
MODEL_LABEL = (
    r"(?:model|style|part|mfr|mpn)(?: ?(?:number|no|code|#))?|modell?o?|modèle|item|code|id"
    r"|(?:manufacturer|mf[rg]\.?) (?:part|model|item) ?(?:number|no|code|(?=#))"
    r"|модель|رقم الموديل|型番|型[号號]"
)
GTIN_LABEL = (
    r"(?:ean|gtin|upc|isbn|jan)(?:[- ]?(?:8|1[234]))?(?:[- ]code)?|barcode|c[oó]digo de barras"
)
BRAND_LABEL = (
    r"brand(?: name)?|manufacturer|marke|hersteller|marque|marca|merk|marka|značka|márka"
    r"|producent|výrobce|proizvajalec|proizvođač|varumärke|бренд|производитель|品牌|ブランド"
    r"|브랜드"
)
