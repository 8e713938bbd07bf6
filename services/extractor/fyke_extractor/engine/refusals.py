"""The words in which sites refuse a request or report an outage."""

import re
from urllib.parse import unquote_plus

_PHRASES = (
    # English
    r"try again (later|in a|soon|shortly)|too many requests|rate.limit|access (is |was )?denied",
    r"(been|are|was|request) blocked|unusual (traffic|activity)|you are (a |not a )?(human|robot)",
    r"are you a (human|robot)|captcha|checking your browser|just a moment|internal server error",
    r"(service|temporarily) unavailable|(for|under|scheduled) maintenance|pardon our interruption",
    r"quota.(exceeded|exhausted|reached)|over.(query.limit|quota)|\bthrottled\b|bad gateway",
    r"requested url was rejected|automated (access|requests|queries)|403 forbidden",
    # German, Dutch, Swedish
    r"zugriff (wurde )?verweigert|zu viele anfragen|später (erneut|noch ?(ein)?mal)|kein roboter",
    r"wartungsarbeiten|toegang geweigerd|later (opnieuw|nog eens)|åtkomst nekad|igen senare",
    # French, Spanish, Portuguese, Italian
    r"accès (refusé|interdit|bloqué)|trop de requêtes|réessaye[rz] (plus tard|ultérieurement)",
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
# What the headings of such pages have, and few others do.
_KEYWORDS = frozenset(
    "denied blocked forbidden later moment requests captcha robot human unavailable maintenance"
    " interruption cloudflare verweigert anfragen wartungsarbeiten geweigerd refusé denegado negado"
    " negato dostępu engellendi запрещен запрещён ограничен"
    " 访问被拒绝 拒绝访问 访问过于频繁".split()
)
_HEADING_LENGTH = 100
# A longer text that words a refusal is more likely an article about one.
SHORT_TEXT = 1500


def hints_at_refusal(value: object) -> bool:
    """A test that is quick enough for every page, of whether a value calls for a closer look."""
    if not isinstance(value, str) or len(value) > _HEADING_LENGTH:
        return False
    return not _KEYWORDS.isdisjoint(value.lower().rstrip(".!?…").split())


def words_a_refusal(text: str, url: str) -> bool:
    """A search page that repeats such words from its query does not."""
    if len(text) >= SHORT_TEXT:
        return False
    query = unquote_plus(url.partition("?")[2]).lower()
    # Three times as quick as a pattern that ignores case. A dotted capital I lowers to two marks.
    lowered = text.replace("\u0130", "i").lower()
    return any(found[0] not in query for found in re.finditer(_REFUSAL, lowered))
