"""Pages that show a notice or a form in the place of content: a login, an error, an empty shell."""

import re

from fyke.content import dom, refusals
from fyke.content.visibility import visible_text

_SIGN_IN = re.compile(
    r"(?:(?:please|user|member|customer|account|admin|\w+ \w+ to) )?"
    r"(?:(?:log|sign)[ -]?(?:in|on|up)|register|create (?:an |your )?account|my account"
    r"|welcome back|(?:reset|forgot) (?:your )?password|password reset"
    r"|anmeld\w+|einloggen|inloggen|logga in"
    r"|(?:se )?conne(?:xion|cter|ctez-vous)|inicia(?:r)? sesión|entrar|accedi|zaloguj(?: się)?"
    r"|giriş(?: yap)?|вход|войти|登录|登入|ログイン|로그인)"
    r"(?: (?:to|or|with|required|page)\b.{0,40})?"
)
_ASKS_TO_SIGN_IN = re.compile(
    r"(?:must|need to|have to) (?:be )?(?:log|sign)g?(?:ed)?[ -]?in to (?:view|see|access|read|do)"
    r"|(?:log|sign)[ -]?in to (?:continue|view|see|access)|login (?:is )?required"
    r"|session (?:has )?(?:expired|timed out)|is password.protected"
)
_ERROR = re.compile(
    r"(?:(?:server|http|application) )?error(?: \W?[45]\d\d\W?| page| response)?|forbidden"
    r"|unauthori[sz]ed|(?:permission|access) (?:denied|error)|[45]0\d(?: error)?|bad request"
    r"|bad title|no such \w* ?page"
    r"|.{0,30}page (?:can.?n?.t be found|does ?n.t exist|does not exist|is no longer available)"
)
_NOT_THERE = re.compile(
    r"page (?:that )?you(?: are| were|.re)? (?:looking for|requested)\b.{0,30}"
    r"(?:not|n.t|moved|removed|no longer)|(?:could|can) ?(?:not|n.t|.t) find (?:that|the|this) page"
)
_NO_RESULTS = re.compile(
    r"\b(?:no|0|zero) (?:search |matching )?(?:results|matches|posts|products|items|documents)\b"
    r"|nothing (?:was )?(?:found|matched)|(?:did not|didn.t) (?:match|find|return) any"
    r"|keine (?:such)?(?:ergebnisse|treffer)|nichts gefunden|aucun résultat|geen resultaten"
    r"|(?:sin|no se (?:han )?encontra\w+) resultados|nenhum resultado|nessun risultato"
    r"|brak wyników|ничего не найдено|没有找到|見つかりませんでした"
)
_SEARCH = re.compile(r"search|suche|recherche|busca|[?&](?:q|s|query|keywords?)=|nothing found")
_ABOUT_CONSENT = re.compile(
    r"cookie|consent|tracking|personali[sz]|privacy|partners|accept|reject|einwillig|datenschutz"
    r"|akzeptier|zustimm|werbung|acept"
)
_USES_COOKIES = re.compile(
    r"\b(?:uses?|using|verwende[nt]|nutz(?:en|t)|utili[sz]\w+|usamos|gebruik\w*)\b.{0,30}cookies"
    r"|(?:store|access) (?:and/or access )?information on (?:a|your) device"
)
_AGREES = re.compile(r"accept|agree|allow|akzeptier|zustimm|einverstanden|acept|accett|akkoord")
_WAITS_FOR_SCRIPTS = re.compile(
    r"^(?:(?:loading|please wait|redirecting|wird geladen|chargement|cargando)\W*)+$"
    r"|(?:enable|turn on|requires?|without|needs?) java.?script|java.?script (?:is|must be) "
    r"(?:disabled|required|enabled|not)"
)
_EMPTY_MOUNT = ":is(div#root, div#app, div#__next, div#__nuxt, section#main, app-root):not(:has(*))"
_FORM_ELSEWHERE = (
    "nav, header, footer, aside, dialog, [class*=sidebar], [class*=modal], [id*=hidden]"
)
_TITLE_PARTS = re.compile(r"\s[-|–—·»:‹]\s")
# A notice in small print is no longer than this, and a line or two no longer than that.
_LONGEST, _BRIEF = 3000, 300
_HEADING_WORDS = 6
_BARE_PAGE = 60
_MOST_FIELDS = 7


def notice_kind(tree: dom.Document, text: str, url: str) -> str:
    """What the page is, in words, if its main `text` is a notice. Otherwise, nothing."""
    if len(text) > _LONGEST:
        return ""
    text, headings = text.lower(), _headings(tree)
    if _is_consent_wall(tree, text, headings):
        return "a request for consent to cookies"
    if len(text) > refusals.SHORT_TEXT:
        return ""
    if _is_login(tree, text, headings):
        return "a request to sign in"
    if said := _error(tree, text, headings, url):
        return f'an error or a refusal ("{said[:60]}")'
    is_search = len(text) < 2 * _BRIEF and _SEARCH.search(" ".join((url.lower(), *headings)))
    if is_search and _NO_RESULTS.search(_around_heading(tree, text)):
        return "a search with no results"
    if len(text) < _BRIEF and _is_shell(tree, text):
        return "an empty shell, which a script would fill"
    return ""


def _headings(tree: dom.Document) -> list[str]:
    """The first main heading, and the first part of the title."""
    found = (tree.select_one(each) for each in ("h1", "head > title"))
    texts = (_TITLE_PARTS.split(visible_text(each).lower())[0] for each in found if each)
    return [each.strip(" .!?…") for each in texts if each]


def _around_heading(tree: dom.Document, text: str) -> str:
    """A line that says only "No results" is easily taken for furniture, so more is read."""
    main = tree.select_one("main, [role=main], #content")
    return f"{text} {visible_text(main)[:_BRIEF].lower()}" if main else text


def _is_login(tree: dom.Document, text: str, headings: list[str]) -> bool:
    if any(map(_SIGN_IN.fullmatch, headings)) and tree.select_one(
        "input[type=password], input[type=email], form[action*=log i], input[name*=user i]"
    ):
        # Some logins ask for the address first.
        return tree.select_one("input[type=password]") is not None or len(text) < _BRIEF
    if len(text) >= _BRIEF:
        return False
    if _ASKS_TO_SIGN_IN.search(text):
        return True
    # With any other heading, it is a login if the form is all that the page has to show.
    for field in tree.select("input[type=password]"):
        form = None if field.closest(_FORM_ELSEWHERE) else field.closest("form")
        if form and len(form.select("input:not([type=hidden])")) <= _MOST_FIELDS:
            own = visible_text(form).lower()
            rest = [line for line in text.splitlines() if line not in own and line not in headings]
            if not any(map(_is_sentence, rest)):
                return True
    return False


def _is_sentence(line: str) -> bool:
    return (len(line) > 60 or line[-1:] in ".。") and not re.search("password|account|©", line)


def _error(tree: dom.Document, text: str, headings: list[str], url: str) -> str:
    """The words in which the page reports an error. A story about one is dated, or longer."""
    if tree.select_one("meta[property='article:published_time'], article time, pre > code"):
        return ""
    for heading in headings:
        if _ERROR.fullmatch(heading) and len(text) < 2 * _BRIEF:
            return heading
        if len(heading.split()) <= _HEADING_WORDS and (
            refusals.says_not_found(heading)
            or (len(text) < 2 * _BRIEF and refusals.words_a_refusal(heading, url))
        ):
            return heading
    if len(text) < _BRIEF:
        for element in tree.select("h2, h3, p")[:_BARE_PAGE]:
            if len(line := element.text.strip()) < 30 and refusals.says_not_found(line):
                return line.lower()
        for line in text.splitlines():
            if _NOT_THERE.search(line) or refusals.words_a_refusal(line, url):
                return line
    return ""


def _is_consent_wall(tree: dom.Document, text: str, headings: list[str]) -> bool:
    """A banner is all that there is to read. A page about the site's cookies is content."""
    if not _USES_COOKIES.search(text) or any("polic" in each for each in headings):
        return False
    about = sum(len(line) for line in text.splitlines() if _ABOUT_CONSENT.search(line))
    if tree.select_one("h1") and len(tree.select("p, li, td")) > _BARE_PAGE:
        # The banner lies over a whole page, whose text was missed.
        return False
    buttons = tree.select("button, input[type=submit], [role=button], a[class*=btn]")
    labels = " ".join(each.attr("value") or each.text for each in buttons)
    return about > 0.6 * len(text) and _AGREES.search(labels.lower()) is not None


def _is_shell(tree: dom.Document, text: str) -> bool:
    if any(map(_WAITS_FOR_SCRIPTS.search, text.splitlines())):
        return True
    mount = tree.select_one(_EMPTY_MOUNT)
    return mount is not None and not mount.text.strip() and not tree.select_one("h1, article")
