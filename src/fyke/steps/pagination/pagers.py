"""The link to the next page, among all the links of an HTML page or a feed."""

import re
from collections import Counter
from collections.abc import Iterator

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.pagination import page_numbers, surroundings
from fyke.steps.pagination.controls import (
    CONTROLS,
    NEXT_ATTRIBUTES,
    SCRIPTED_CONTROLS,
    href_of,
    is_disabled,
    meanings_of,
)
from fyke.steps.pagination.numbered import NumberedLink, NumberRow, rows_of
from fyke.steps.pagination.wording import MAX_LABEL_LENGTH, Meaning, meaning_of, numbers_in
from fyke.web.weburl import host_of, normalize

Signs = set[str | Meaning]

# What each sign adds to the case for a URL. Signs of all the links to one URL count, each once.
WEIGHTS: dict[str | Meaning, float] = {
    # One of these makes a link a candidate.
    "rel=next": 4,
    Meaning.NEXT_PAGE: 5,
    Meaning.NEXT: 3.5,
    Meaning.OLDER: 2.5,
    Meaning.LOAD_MORE: 2.5,
    Meaning.MORE: 1,
    Meaning.ARROW: 1.5,
    Meaning.DOUBLE_ARROW: 1,
    "named next": 2.5,
    "after the current number": 2.5,
    # These bear it out.
    "in a pager": 1,
    "has a page number": 1,
    "continues this URL": 1,
    "one page ahead": 1.5,
    # These speak against it.
    Meaning.NEXT_OTHER: -4,
    Meaning.BACK: -2,
    Meaning.LAST: -3,
    "has a title": -5,
    "several pages ahead": -2.5,
    "past the next number": -5,
    "leads aside": -2.5,
    "one of many alike": -4,
    "leads back": -6,
    "in another control": -4,
    "between posts": -4,
    "on another site": -4,
    "hidden, and of another list": -8,
    "another post": -12,
}
ENOUGH = 3.0

_SAYS_NEXT = {Meaning.NEXT, Meaning.NEXT_PAGE, Meaning.OLDER, "rel=next"}
_OF_A_SERIES = {"has a page number", "continues this URL", "after the current number"}
_OF_A_PAGER = {
    "has a page number",
    "in a pager",
    "rel=next",
    "after the current number",
    Meaning.NEXT_PAGE,
}
_MOST_SCRIPTED = 12
_ADDRESS_OF_FILE = "http://file.invalid/"
_ENDS_IN_A_NUMBER = re.compile(r"/\d\d?/?$")
_TITLE_IN_URL = re.compile(r"(?:[a-z']+-){4}")


class PagerReader:
    """Weighs the controls under `top`, or `top` itself, as the way to a page's next page."""

    def __init__(self, page: ParsedPage, top: dom.Node) -> None:
        self._page, self._top = page, top
        self._here = normalize(page.url) or _ADDRESS_OF_FILE
        self._base = normalize(page.base) or _ADDRESS_OF_FILE
        self._named = surroundings.named_next(page.tree)

    def next_link(self) -> dom.Element | None:
        """The link with the best case, if that is good enough."""
        controls = self._controls(CONTROLS)
        own, rows = self._read(controls)
        links: dict[str, list[dom.Element]] = {}
        for link in own:
            url = self._url_of(link)
            if url and url.rstrip("?") != self._here:
                links.setdefault(url, []).append(link)
        # "Weiter" and "далее" also mean "read more", and then each item has its own.
        looks = {url: _look_of(each[0]) for url, each in links.items()}
        counts = Counter(looks.values())
        for url in (url for url in links if counts[looks[url]] > 2):
            own[links[url][0]].add("one of many alike")
        signs = {
            url: self._case_for(url, {link: own[link] for link in links[url]}, rows)
            for url in self._page.in_time(links)
        }
        good = [url for url in signs if _weigh(signs[url]) >= ENOUGH]
        if not good:
            return self._by_address_alone(controls, rows)
        # A page may also show the pager of its comments, or of the list that it is in.
        best = max(good, key=lambda u: _weigh(signs[u]) + 5 * ("one page ahead" in signs[u]))
        # A link that people see outlasts one in the head, and says more in a selector.
        return max(links[best], key=lambda link: _weigh(own[link]) - 3 * (link.tag == "link"))

    def scripted_control(self) -> dom.Element | None:
        """The control for the next page in a pager that has only scripts or a form."""
        controls = [each for each in self._controls(SCRIPTED_CONTROLS) if not href_of(each)]
        own, _ = self._read(controls)
        likeliest = sorted(own, key=lambda control: -_weigh(own[control]))[:_MOST_SCRIPTED]
        return next((each for each in likeliest if self._is_scripted_next(each, own[each])), None)

    def _controls(self, selector: str) -> list[dom.Element]:
        top = self._top
        is_one = isinstance(top, dom.Element) and top.matches(selector)
        return [top] if is_one and isinstance(top, dom.Element) else top.select(selector)

    def _resolve(self, href: str) -> str:
        return (normalize(href, self._base) or "") if href else ""

    def _url_of(self, control: dom.Element) -> str:
        return self._resolve(href_of(control))

    def _read(
        self, controls: list[dom.Element]
    ) -> tuple[dict[dom.Element, Signs], list[NumberRow]]:
        """The controls that have a sign of their own, with their signs; and the rows of numbers."""
        own: dict[dom.Element, Signs] = {}
        numbered = []
        for control in self._page.in_time(controls):
            text = " ".join(control.text.split())
            signs: Signs = {*meanings_of(control, text)}
            if "next" in (control.attr("rel") or "").lower().split():
                signs.add("rel=next")
            if control in self._named or (
                control.tag != "a" and any(map(control.attr, NEXT_ATTRIBUTES))
            ):
                signs.add("named next")
            if signs:
                own[control] = signs
            if numbers := numbers_in(text):
                numbered.append(NumberedLink(control, *numbers, self._url_of(control)))
        rows = rows_of(numbered, self._here, self._resolve)
        for row in self._page.in_time(rows):
            for control in () if row.counts_down else row.following(self._url_of):
                own.setdefault(control, set()).add("after the current number")
                if row.is_surely_a_pager:
                    own[control].add("in a pager")
        return {e: _in_context(e, signs) for e, signs in own.items() if not is_disabled(e)}, rows

    def _case_for(self, url: str, links: dict[dom.Element, Signs], rows: list[NumberRow]) -> Signs:
        signs: Signs = {*_url_signs(self._here, url)}.union(*links.values())
        for row in rows:
            if (ahead := row.pages_ahead(url)) is None:
                continue
            if ahead == 1 or (row.counts_down and ahead == -1):
                # Of a row that counts down, only the words tell which way is forwards.
                if not row.counts_down or signs & _SAYS_NEXT:
                    signs.add("after the current number")
                elif Meaning.BACK in signs:
                    signs.add("leads back")
            else:
                signs.add("past the next number" if ahead > 0 else "leads back")
        if signs & _OF_A_PAGER:
            signs.discard("one of many alike")
        if "in another control" in signs:
            signs.discard("after the current number")
        if "has a page number" in signs or Meaning.NEXT in signs:
            signs.discard("has a title")
        if "has a page number" in signs:
            signs.discard("between posts")
        if signs >= {Meaning.ARROW, "in a pager"} and not page_numbers.is_paged(self._here):
            # This may be a later page, whose URL hides its number.
            signs.discard("several pages ahead")
        if "after the current number" in signs:
            # The pager knows which page this is, even if the URL does not show it.
            signs -= {Meaning.LAST, Meaning.BACK, "several pages ahead", "past the next number"}
            if signs & _SAYS_NEXT:
                signs.discard("leads back")
        if "several pages ahead" in signs or "after the current number" in signs:
            is_apart = "continues this URL" not in signs and self._here != _ADDRESS_OF_FILE
            if is_apart and all(map(surroundings.is_hidden, links)):
                signs.add("hidden, and of another list")
        if not signs & _OF_A_SERIES and _weigh(signs) >= ENOUGH and self._is_another_post(url):
            signs.add("another post")
        return signs

    def _is_another_post(self, url: str) -> bool:
        path, own = url.partition("?")[0], self._here.partition("?")[0]
        if path.startswith(own) or _ENDS_IN_A_NUMBER.search(path):
            return False
        are_titles = _TITLE_IN_URL.search(path.rstrip("/").rpartition("/")[2]) is not None
        is_new = not page_numbers.shares_title(own, path)
        return is_new and (are_titles or surroundings.is_one_item(self._page))

    def _by_address_alone(
        self, controls: list[dom.Element], rows: list[NumberRow]
    ) -> dom.Element | None:
        """A link to this URL with the next page number or offset, whatever its words say.

        A blog calls that page "Previous entries", and a crawl that starts at page 1 needs it.
        """
        found = []
        for link in self._page.in_time(controls):
            href = href_of(link)
            url = self._resolve(href) if page_numbers.is_paged(href) else ""
            if not url or not (position := page_numbers.later_position(self._here, url)):
                continue
            places = {(row.pages_ahead(url), row.counts_down) for row in rows}
            if is_disabled(link) or any(e[0] is not None and e != (1, False) for e in places):
                continue
            text = " ".join(link.text.split())
            around, meanings = set(surroundings.signs_around(link)), meanings_of(link, text)
            # Where pages count from 0, the link to page=2 reads 3, and is not the next.
            shown = numbers_in(text)
            if shown and shown[0] != position.number and not page_numbers.is_paged(self._here):
                continue
            is_plain = position.is_page and not page_numbers.may_be_an_id(url)
            is_borne_out = "in a pager" in around or (meanings and not position.is_page)
            is_last = Meaning.LAST in meanings and not position.is_page
            if (is_plain or is_borne_out) and "in another control" not in around and not is_last:
                found.append((position.number, link))
        return min(found, key=lambda each: each[0])[1] if found else None

    def _is_scripted_next(self, control: dom.Element, signs: Signs) -> bool:
        """Such controls mostly turn a carousel, so this asks for more than a link needs."""
        around = set(surroundings.signs_around(control, reach=8))
        if around - {"in a pager"} or signs & {Meaning.BACK, Meaning.LAST, Meaning.NEXT_OTHER}:
            return False
        posts_back = "PostBack" in f"{control.attr('href')}{control.attr('onclick')}"
        holder = [control, *control.ancestors][:4][-1]
        # Beside real links to other pages, it is the last page's dead control.
        links = (link for link in holder.select("a[href]") if href_of(link))
        labels = ((link, " ".join(link.text.split())) for link in links)
        if surroundings.is_hidden(control) or any(
            page_numbers.is_paged(self._url_of(link))
            and (numbers_in(text) or Meaning.BACK in meanings_of(link, text))
            for link, text in labels
        ):
            return False
        if Meaning.LOAD_MORE in signs:
            return not surroundings.is_beside_the_content(control)
        says_so = meaning_of(visible_text(control)) is Meaning.NEXT_PAGE
        is_pager = posts_back or says_so or "in a pager" in around
        return is_pager and _weigh(signs - around) >= WEIGHTS[Meaning.DOUBLE_ARROW]


def share_pager(one: dom.Element, other: dom.Element | None) -> bool:
    """Whether two links are parts of one pager: close together, and `one` a number or a sign."""
    label = visible_text(one)
    is_control = not label or meaning_of(label) or numbers_in(label)
    near = set(list(one.ancestors)[:3])
    return other is not None and bool(is_control) and not near.isdisjoint(other.ancestors)


def _weigh(signs: Signs) -> float:
    return sum(WEIGHTS[sign] for sign in signs)


def _look_of(link: dom.Element) -> tuple[str, ...]:
    line = (each for each in (link, link.parent) if isinstance(each, dom.Element))
    return link.text.strip(), *(f"{each.tag} {each.attr('class')}" for each in line)


def _in_context(control: dom.Element, own: Signs) -> Signs:
    label = " ".join(control.text.split()) or control.attr("title") or ""
    is_long = " " in label or len(label) > MAX_LABEL_LENGTH // 4
    if is_long and not own & set(Meaning) and not numbers_in(label):
        own.add("has a title")
    if Meaning.NEXT_PAGE in own:
        own.discard(Meaning.NEXT)
    return own.union(surroundings.signs_around(control))


def _url_signs(here: str, url: str) -> Iterator[str]:
    if page_numbers.is_paged(url):
        yield "has a page number"
    if here == _ADDRESS_OF_FILE:
        return
    if host_of(here).split(".")[-2:] != host_of(url).split(".")[-2:]:
        yield "on another site"
    if page_numbers.leads_aside(here, url):
        yield "leads aside"
    if same_series := page_numbers.continues(here, url):
        yield "continues this URL"
    ahead = page_numbers.pages_ahead(here, url)
    if ahead == 1 and same_series:
        yield "one page ahead"
    elif ahead and ahead != 1:
        yield "leads back" if ahead < 0 else "several pages ahead"
