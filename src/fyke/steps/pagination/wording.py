"""What the words on a pager's link mean, in the languages of the web."""

import enum
import functools
import re
import unicodedata


class Meaning(enum.Enum):
    """What a link's label says of where it leads."""

    NEXT_PAGE = enum.auto()
    NEXT = enum.auto()
    OLDER = enum.auto()
    LOAD_MORE = enum.auto()
    MORE = enum.auto()
    # "Next post", "Next slide", "Next month".
    NEXT_OTHER = enum.auto()
    ARROW = enum.auto()
    DOUBLE_ARROW = enum.auto()
    BACK = enum.auto()
    LAST = enum.auto()


def _plain(text: str) -> str:
    """Without case and accents, which sites write or leave out as they like."""
    letters = unicodedata.normalize("NFKD", text.lower())
    return "".join(each for each in letters if not unicodedata.combining(each))


def _any_of(words: str) -> str:
    return "(?:" + "|".join(_plain(words).split()).replace("_", " ") + ")"


_NEXT = _any_of(
    r"""next forward weiter vor vorwärts nächste[rns]? naechste suivante?s? suiv siguientes? sig
    próxim[ao]s? seguinte avançar següent seguente successiv[aoei] succ avanti prossim[ao] volgende
    verder nästa neste næste næsta seuraava\w* järgmine nākamā kitas toliau następn[aey] dalej
    další ďalš[ií]a? nasledujúc\w+ následující következő tovább următo\w+ înainte sljedeć[ae]
    sledeć[ae] naslednja naprej sonraki ileri növbəti selanjutnya berikut(?:nya)? seterusnya lanjut
    susunod tiếp(?:_theo)? sau kế_tiếp далее дальше след(?:ующ\w+)? вперёд далі наступн\w+ напред
    следващ\w+ следећа келесі επόμεν\w+ הבא التالية? بعدی? اگلا अगला आगे পরবর্তী পরের அடுத்து ถัดไป
    ต่อไป hurrengoa nesaf tjet(?:ra|ër) sekantis pirmyn nākošā tālāk edasi ďalej dále vpřed dalje
    iduća fram(?:åt)? frem adelante seguintes előre следна следно sonrakı kế weiterblättern 進む
    შემდეგი հաջորդ 次へ? 次の 다음 下一? 后一? 後一?"""
)
_PAGE = _any_of(
    r"""pages? results? seite ergebnisse páginas? resultados résultats risultati sidan? side sivu
    strona stran[ai]?\w* oldal sayfa halaman trang страниц\w+ стр сторінка σελίδα עמוד לעמוד الصفحة
    صفحه पृष्ठ পাতা หน้า ページへ? 페이지 页 頁 件へ? 件を表示 結果"""
)
_ITEMS = _any_of(
    r"""posts entries articles stories items products news topics threads reviews comments jobs
    listings beiträge einträge artikel produkte entradas artículos productos produits articoli
    prodotti berichten artikelen postagens mensagens produtos inlägg wpisy записи товары
    postingan yazılar kayıtlar сообщения новости nachrichten noticias notícias 投稿 記事 文章"""
)
_FILLER = _any_of(
    r"go to the of zur la a à de di ir aller vai alla al naar na в к на set view show \d+(?!\d)"
)
_OLDER = _any_of(
    r"""older earlier ältere\w* (?:plus_)?ancien(?:ne)?s? (?:m[áa]i?s_)?anti[gq]u?[ao]s
    (?:più_)?vecchi meno_recenti oudere? äldre eldre ældre vanhemmat starsze starší régebbi старые
    ранее раньше lama cũ_hơn (?:daha_)?eski starij[ei] παλαιότερ\w+ أقدم
    過去の 古い 较旧的? 較舊的?"""
)
_MORE = _any_of(
    r"""more mehr weitere plus más mais altri altro meer fler[ae]? mer[e]? lisää więcej více több
    daha_fazla lainnya thêm ещё больше більше ще περισσότερα المزيد بیشتر もっと さらに
    更多 더"""
)
_LOAD = _any_of(
    r"""load laden charger cargar carregar carica laad ladda załaduj načíst yükle muat загрузить
    加载 載入 読み込む"""
)
_SHOW = _any_of(
    r"""show see view anzeigen voir afficher ver mostrar mostra toon visa vis näytä pokaż zobrazit
    göster lihat xem показать показати 見る 表示 查看 보기"""
)
_BACK = _any_of(
    r"""prev(?:ious)? back newer first zurück vorherige\w* neuere\w* précédente?s? anterior(?:es)?
    precedent[ei] indietro vorige föregående forrige edellinen poprzedni\w* předchozí előző önceki
    sebelumnya trước назад пред\w* попередн\w+ السابق قبلی 前へ 前の 이전 上一"""
)
_LAST = _any_of(
    r"""last end letzte ende derni\w+ fin últim[ao] fine laatste sista ostatnia poslední son
    последняя конец 最後 마지막 末页 尾页"""
)


def _phrase(needed: str, *others: str) -> re.Pattern[str]:
    """A label with the needed word, and otherwise only these."""
    # Some languages have no spaces, but "Sigla" is not "sig" and "la".
    filler = f"(?<![a-z]){_FILLER}(?![a-z])"
    rest = f"(?:(?:{'|'.join((*others, filler))}) ?){{0,4}}"
    return re.compile(f"{rest}{needed} ?{rest}")


_PHRASES = (
    (Meaning.NEXT, re.compile(_NEXT + r"(?: \d+)?")),
    (Meaning.NEXT_PAGE, _phrase(_NEXT, _PAGE, _ITEMS)),
    (Meaning.NEXT_PAGE, re.compile(rf"{_NEXT} \d+ (?!days|hours|weeks|months|years)\w+")),
    (Meaning.OLDER, _phrase(_OLDER, _PAGE, _ITEMS)),
    (Meaning.MORE, _phrase(_MORE, _SHOW, _ITEMS)),
    (Meaning.LOAD_MORE, _phrase(_MORE, _LOAD, _SHOW, _PAGE, _ITEMS)),
    (Meaning.LOAD_MORE, re.compile(rf"{_LOAD} {_MORE}(?: \w+){{1,2}}")),
    (Meaning.BACK, _phrase(_BACK, _PAGE, _ITEMS)),
    (Meaning.LAST, _phrase(_LAST, _PAGE)),
    (Meaning.NEXT_OTHER, re.compile(rf"(?:\w+ )?{_NEXT} .*")),
)
_ARROWS = {
    **dict.fromkeys(">›→❯▶►▸⟩〉➔➜➝⇒⟶˃", Meaning.ARROW),
    **dict.fromkeys(("->", "-->", "=>", "chevron_right", "navigate_next"), Meaning.ARROW),
    **dict.fromkeys(("»", ">>", "››", "≫", "》", ">>>", "»»"), Meaning.DOUBLE_ARROW),
    **dict.fromkeys((">|", "»|", ">>|", "›|", "⇥"), Meaning.LAST),
    **dict.fromkeys(("<", "‹", "←", "❮", "◀", "◄", "«", "<<"), Meaning.BACK),
}
MAX_LABEL_LENGTH = 48
_DIGIT = re.compile(r"\d")
_THOUSANDS = re.compile(r"(?<=\d)[,.](?=\d{3}\b)")
_NUMBER = re.compile(r"\W{0,2}(\d{1,6})(?: ?[-–] ?(\d{1,6}))?(?: ?\([^\W\d]+\)|\W{0,2})")
# "Go to page 2", "Page 2 of 9"; but not "Category 2".
_NUMBER_IN_WORDS = re.compile(r"\D{0,32}(\d{1,6})(?:\D{1,6}\d{1,6})?\D{0,8}")
_PAGE_WORD = re.compile(rf"(?<![a-z])(?:{_PAGE}|pa?g?)(?![a-z])")
_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-¿\u2000-\u2bff\u3000-\u3011\ue000-\uf8ff]+")


@functools.lru_cache(maxsize=4096)
def _meaning_of_short(label: str) -> Meaning | None:
    if arrow := _ARROWS.get(label.replace(" ", "").replace("＞", ">").strip("[]()")):
        return arrow
    words = _PUNCTUATION.sub(" ", label.lower() if label.isascii() else _plain(label)).strip()
    return next((meaning for meaning, phrase in _PHRASES if phrase.fullmatch(words)), None)


def numbers_in(label: str) -> tuple[int, int] | None:
    """The page number that a label shows, twice; or the ends of a range such as 21-40."""
    if len(label) > MAX_LABEL_LENGTH or not _DIGIT.search(label):
        return None
    label = _THOUSANDS.sub("", label)
    if found := _NUMBER.fullmatch(label):
        return int(found[1]), int(found[2] or found[1])
    found = _NUMBER_IN_WORDS.fullmatch(label)
    return (int(found[1]),) * 2 if found and _PAGE_WORD.search(_plain(label)) else None


def meaning_of(label: str) -> Meaning | None:
    if label[-1:] == ")" and _meaning_of_short(label.partition(" (")[0][:20]) is Meaning.NEXT_PAGE:
        return Meaning.NEXT_PAGE
    return _meaning_of_short(label) if 0 < len(label) <= MAX_LABEL_LENGTH else None
