"""The words in which sites refuse a request or report an outage."""

import re
from urllib.parse import unquote_plus

_PHRASES = (
    # English
    r"try (later|again (later|in a|soon|shortly))",
    r"too many requests|rate.limit|access (is |was )?denied",
    r"(been|are|was|request) blocked|unusual (traffic|activity)|you are (a |not a )?(human|robot)",
    r"are you a (human|robot)|checking your browser|just a moment|internal server error",
    # A footer that says "protected by reCAPTCHA", and an item that is unavailable, are no refusals.
    r"captcha(?<!recaptcha)(?<!hcaptcha)|(for|under|scheduled) maintenance|pardon our interruption",
    r"(service|site|server|page|shop|store) (is )?(currently |temporarily )?unavailable",
    r"you.re (not )?a (ro)?bot|human verification|attention required|security check\b",
    r"you are (now )?in (line|(the|a) queue)|(place|number|position) in (line|(the )?queue)",
    r"be (right )?back (soon|shortly)|we.ll be right back|before you continue to|went wrong",
    r"(available|accessible) (in|from) your (country|region|location)|fatal error: ",
    r"too many connections|establishing a database connection|gateway time.?out",
    r"quota.(exceeded|exhausted|reached)|over.(query.limit|quota)|\bthrottled\b|bad gateway",
    r"requested url was rejected|automated (access|requests|queries)|403 forbidden",
    # German, Dutch, Swedish
    r"zugriff (wurde )?verweigert|zu viele anfragen|später (erneut|noch ?(ein)?mal)|kein roboter",
    r"warteschlange|in ihrem land nicht|fehler ist aufgetreten",
    r"wartungsarbeiten|toegang geweigerd|later (opnieuw|nog eens)|åtkomst nekad|igen senare",
    # French, Spanish, Portuguese, Italian
    r"accès (refusé|interdit|bloqué)|trop de requêtes|réessaye[rz] (plus tard|ultérieurement)",
    r"file d.attente|une erreur est survenue|sala de espera",
    r"en maintenance|acceso denegado|demasiadas (solicitudes|peticiones)|de nuevo más tarde",
    r"en mantenimiento|acesso negado|novamente mais tarde|em manutenção|accesso negato",
    r"troppe richieste|riprova più tardi|in manutenzione",
    # Polish, Turkish, Russian
    r"odmowa dostępu|ponownie później|erişim (engellendi|reddedildi)|daha sonra tekrar",
    r"доступ (запрещ|ограничен)|слишком много запросов|(попробуйте|попытку) позже|вы не робот",
    # Chinese, Japanese, Korean
    r"访问被拒绝|拒绝访问|过于频繁|稍[后後](再|重)[试試]|人机验证|系统维护中",
    r"アクセスが(拒否|集中|制限)|しばらく(して|経って|たって)から|メンテナンス中",
    r"접근이 (거부|차단)|잠시 후 다시",
)
_REFUSAL = "|".join(_PHRASES)
_NOT_FOUND = (
    r"page (was |could |can)?(not|n.t) (be )?found|(404|error)\W+(not found|404)|^(404|not found)$"
    r"|seite (wurde )?nicht gefunden|page (introuvable|non trouvée)|página (no|não) encontrada"
    r"|pagina (non trovata|niet gevonden)|страница не найдена|页面不存在|ページが見つかりません"
)
# How a real page says that it has nothing to list.
_NOTHING = (
    r"\b(no|none|nothing|not found|empty|0|n/a|results?|match\w*|yet|sold out|out of \w+|end"
    r"|any|anything|find|search\w*|suche|recherche|coming soon|on request|the first|discontinued"
    r"|unavailable|invalid page|kein\w*|nichts|geen|ing(a|en|et)|aucune?|rien|ning[uú]n\w*|sin"
    r"|nenhum\w*|sem|nessun\w*|brak|yok|bulunamadı|нет|ничего)\b|没有|暂无|ありません|없습니다"
)
_NO_RESULTS = r"\bno[ _](more|result|data|match|item|record)|not.found|out of range|invalid page"
# What the headings of such pages have, and few others do.
_KEYWORDS = frozenset(
    "denied blocked forbidden later moment requests captcha robot human unavailable maintenance"
    " interruption cloudflare bot line queue soon shortly continue wrong country region error"
    " gateway security found 404 verweigert anfragen wartungsarbeiten warteschlange gefunden"
    " geweigerd gevonden refusé introuvable denegado encontrada negado negato trovata dostępu"
    " engellendi запрещен запрещён ограничен найдена 访问被拒绝 拒绝访问 访问过于频繁".split()
)
_HEADING_LENGTH = 100
# A longer text that words a refusal is more likely an article about one.
SHORT_TEXT = 1500


def hints_at_refusal(value: object) -> bool:
    """A test that is quick enough for every page, of whether a value calls for a closer look."""
    if not isinstance(value, str) or len(value) > _HEADING_LENGTH:
        return False
    if " " not in value and "." in value:
        # Challenge pages have the site's name for a heading.
        return value.islower() and value.rpartition(".")[2].isalpha()
    if _KEYWORDS.isdisjoint(value.lower().rstrip(".!?…").split()):
        return False
    return words_a_refusal(value, "") or says_not_found(value)


def says_not_found(heading: str) -> bool:
    return bool(re.search(_NOT_FOUND, heading[:_HEADING_LENGTH].lower()))


def says_nothing_was_found(text: str) -> bool:
    return bool(re.search(_NOTHING, text.lower()))


def json_refuses(document: object, url: str) -> bool:
    """Whether an API's answer is an error, and not one that only means "no results"."""
    if not isinstance(document, dict):
        return False
    said = [
        document.get(name) for name in ("error", "errors", "message", "detail", "msg", "status")
    ]
    text = " ".join(str(each) for each in said if each)
    failed = (
        any(said[:2])
        or str(said[-1]).lower() in ("error", "fail", "failed")
        or any(document.get(name) is False for name in ("success", "ok"))
    )
    return words_a_refusal(text, url) or (failed and not re.search(_NO_RESULTS, text.lower()))


def words_a_refusal(text: str, url: str) -> bool:
    """A search page that repeats such words from its query does not."""
    if len(text) >= SHORT_TEXT:
        return False
    query = unquote_plus(url.partition("?")[2]).lower()
    # Three times as quick as a pattern that ignores case. A dotted capital I lowers to two marks.
    lowered = text.replace("\u0130", "i").lower()
    return any(found[0] not in query for found in re.finditer(_REFUSAL, lowered))
