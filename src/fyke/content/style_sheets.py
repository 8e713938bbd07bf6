"""Finds the rules in a page's <style> elements that hide or strike through."""

import functools
import re

from fyke.content import dom

COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)

# Each starts with a literal, which is what makes a search of a large sheet quick.
_SHEET_HIDES = (re.compile(r"display\s*:\s*none"), re.compile(r"visibility\s*:\s*hidden"))
# What these hold applies as if it stood outside them.
_ALWAYS = re.compile(r"@(?:layer[\s\w.-]*|media\s+(?:only\s+)?(?:screen|all)\s*)\{")
_BLOCK_MARK = re.compile(rf"({_ALWAYS.pattern})|[{{}}]")
_SHEET_SHOWS = (re.compile(r"display\s*:\s*+(?!none)"), re.compile(r"visibility\s*:\s*visible"))
_CLASS_OR_ID = re.compile(r"[.#][\w-]+")
_SHEET_STRIKES = (re.compile("line-through"),)
_TAG, _NAME = r"[a-z][a-z\d]*+", r"[.#]-?[A-Za-z_][\w-]*+"
# Classes or an id, perhaps under up to three ancestors: "td .price > span.key".
_PLAIN_SELECTOR = re.compile(
    rf"\s*((?:(?=[\w.#])(?:{_TAG})?(?:{_NAME})*+(?:\s*>\s*|\s+)){{0,3}}"
    rf"((?:{_TAG})?{_NAME})(?:{_NAME})*+)\s*",
    re.ASCII,
)
# Scripts take these classes off an ancestor, or a reader's click does.
_PASSING_STATE = re.compile(r"js\b|load|collaps|closed|inactive|hid(?:e|den)", re.IGNORECASE)
_ALL_SCREENS = (None, "", "all", "screen")
_LONGEST_KEPT = 500_000


class StyleRules:
    """The rules of a page's <style> elements that end in classes or an id, and always apply.

    `hidden` and `struck` map the first name in the last part of a selector to the whole selectors.
    """

    def __init__(self, css: str) -> None:
        self._css = (COMMENT.sub("", css) if "/*" in css else css).lstrip().removeprefix("<!--")

    @functools.cached_property
    def hidden(self) -> dict[str, set[str]]:
        return self._selectors(_SHEET_HIDES)

    @functools.cached_property
    def struck(self) -> dict[str, set[str]]:
        return self._selectors(_SHEET_STRIKES)

    @functools.cached_property
    def _unwrapped(self) -> str:
        """The sheet without the blocks that set no condition, but with their rules."""
        css, kept, position = self._css, [], 0
        while opening := _ALWAYS.search(css, position):
            kept.append(css[position : opening.start()])
            position, is_dropped = opening.end(), [True]
            for mark in _BLOCK_MARK.finditer(css, position):
                if mark[0] != "}":
                    is_dropped.append(bool(mark[1]))
                if mark[1] or (mark[0] == "}" and is_dropped.pop()):
                    kept.append(css[position : mark.start()])
                    position = mark.end()
                if not is_dropped:
                    break
            else:
                break
        return "".join([*kept, css[position:]])

    def _selectors(self, declarations: tuple[re.Pattern[str], ...]) -> dict[str, set[str]]:
        css, names = self._unwrapped, dict[str, set[str]]()
        for declaration in declarations:
            depth = position = 0
            for found in declaration.finditer(css):
                opening = css.rfind("{", position, found.start())
                if opening < 0:
                    continue
                start = max(css.rfind(mark, position, opening) for mark in "{};") + 1
                depth += css.count("{", position, opening) - css.count("}", position, opening)
                # Deeper, it is inside @media or the like, and may not apply.
                if depth <= 0:
                    plain = map(_PLAIN_SELECTOR.fullmatch, css[start:opening].split(","))
                    for whole, last in (each.groups() for each in plain if each):
                        if not _PASSING_STATE.search(whole, 0, whole.rfind(last)):
                            names.setdefault(last, set()).add(whole)
                depth, position = max(depth, 0) + 1, opening + 1
        return names

    @functools.cached_property
    def shown(self) -> set[str]:
        """The classes and ids that some rule displays, on whatever condition."""
        names: set[str] = set()
        for declaration in _SHEET_SHOWS:
            position = 0
            for found in declaration.finditer(css := self._css):
                if (opening := css.rfind("{", position, found.start())) >= 0:
                    start = max(css.rfind("}", position, opening), position)
                    names.update(_CLASS_OR_ID.findall(css, start, opening))
                position = found.end()
        return names


# A site's pages mostly have the same sheets.
_kept_rules = functools.lru_cache(maxsize=4)(StyleRules)


class PageSheets:
    """The CSS of one page, which is searched until it pays to read it all."""

    def __init__(self, css: str) -> None:
        self._css = css
        # Reading a whole sheet costs about as much as this many searches for one name.
        self._searches_left = 40

    @functools.cached_property
    def rules(self) -> StyleRules:
        return (StyleRules if len(self._css) > _LONGEST_KEPT else _kept_rules)(self._css)

    @functools.cached_property
    def _before_strikes(self) -> str:
        """The rules that strike through, each up to that word."""
        parts = self._css.split("line-through")[:-1]
        return "".join(each[each.rfind("}") + 1 :] for each in parts)

    def may_strike(self, names: list[str]) -> bool:
        """False if no rule that names one of these strikes through, found without reading all."""
        return any(name in self._before_strikes for name in names)

    def may_hide(self, names: list[str]) -> bool:
        """False if no rule that names one of these hides anything, found without reading all."""
        # Once all has been read, there is nothing to save.
        return "rules" in vars(self) or self._may_declare(names, _SHEET_HIDES)

    def shows(self, names: list[str]) -> bool:
        """Whether some rule displays one of these, on whatever condition."""
        if "shown" not in vars(self.rules) and not self._may_declare(names, _SHEET_SHOWS):
            return False
        return not self.rules.shown.isdisjoint(names)

    def _may_declare(self, names: list[str], declarations: tuple[re.Pattern[str], ...]) -> bool:
        css = self._css
        for name in names:
            position = 0
            while position >= 0:
                self._searches_left -= 1
                if self._searches_left < 0:
                    return True
                if (start := css.find(name, position)) < 0:
                    break
                position = css.find("}", start)
                if any(
                    each.search(css, start, position if position >= 0 else len(css))
                    for each in declarations
                ):
                    return True
        return False


@functools.lru_cache(maxsize=1)
def sheets_of(root: dom.Element) -> PageSheets | None:
    styles = (each for each in root.select("style") if each.attr("media") in _ALL_SCREENS)
    css = "\n".join(each.text for each in styles if not each.closest("noscript, template"))
    return PageSheets(css) if css else None
