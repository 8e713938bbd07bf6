"""Which of a page's lists gives its records, if any does."""

from typing import NamedTuple

from fyke.steps.page import ParsedPage
from fyke.steps.pagination import find_next_page
from fyke.steps.pagination.page_numbers import is_paged
from fyke.steps.pagination.surroundings import is_post
from fyke_extractor.auto.list_places import ListPlace
from fyke_extractor.auto.results import PLACE_BEFORE
from fyke_extractor.structure import tree
from fyke_extractor.structure.lists import ListFinder, PageList
from fyke_extractor.structure.outline import CAROUSEL, FILTERS, HIDDEN, MAIN, Box, boxes_in
from fyke_extractor.structure.rows import with_rows

# In characters of running text.
_AN_ARTICLE, _A_LONG_ARTICLE = 1000, 2500
_FEW_ITEMS = 3


class ChosenList(NamedTuple):
    """A page's list, and the place at which to look for it on the next page."""

    found: PageList
    place: ListPlace


def choose_list(page: ParsedPage) -> ChosenList | str:
    """The list, or why the page has none."""
    place = ListPlace.read(page.cache.get(PLACE_BEFORE, ""))
    if place and (boxes := _boxes_at(place, page)):
        return ChosenList(PageList(boxes, {}, 0), place)
    found = finder_for(page).likeliest()
    if found is None:
        return "the page has no list of like items outside its menus"
    if place and not _continues(found, place, page):
        return "the page lacks the list that the page before it had"
    if not place and _is_beside_an_article(found, page):
        return "the page is running text, and its lists are only small parts of it"
    return ChosenList(found, ListPlace.of(found.boxes))


def finder_for(page: ParsedPage) -> ListFinder:
    """The page's one finder, which `fyke scrape` also asks."""
    if "list finder" not in page.cache:
        page.cache["list finder"] = ListFinder(page.tree, whole=False)
    finder: ListFinder = page.cache["list finder"]
    return finder


def _boxes_at(place: ListPlace, page: ParsedPage) -> list[Box]:
    """The items where the page before had its own, unless this page's main list takes them in."""
    items = place.items_on(page)
    if len(items) == place.size and not place.has_rows:
        # A full page, as most are. Nothing outside its list needs to be measured.
        wanted = set(items)
        top = tree.common_ancestor([items[0], items[-1]])
        return [box for box in boxes_in(top) if box.element in wanted]
    finder = finder_for(page)
    boxes = [box for box in map(finder.box_of, items) if box]
    main = finder.likeliest()
    if main and any(e.holds(box) or box.holds(e) for e in main.boxes[:50] for box in boxes[:50]):
        size = len(main.boxes)
        if size == place.size or size >= min(len(boxes), place.size) > _FEW_ITEMS:
            return main.boxes
    boxes = [box for box in boxes if not box.regions & HIDDEN] or boxes
    return with_rows(boxes) if boxes and place.has_rows else boxes


def _continues(found: PageList, place: ListPlace, page: ParsedPage) -> bool:
    """Whether a list in another place goes on from the last, as after a blog's front page."""
    return len(found.boxes) == place.size or find_next_page(page) is not None


def _is_beside_an_article(found: PageList, page: ParsedPage) -> bool:
    """Whether the list is a sidebar, a post's related posts, or a few points in a long text."""
    features, own = found.features, sum(box.characters for box in found.boxes)
    if features["price"] > 0.5:
        return False
    before, after = finder_for(page).prose_around(found)
    if before + after < max(own, _AN_ARTICLE):
        return False
    regions = found.boxes[len(found.boxes) // 2].regions & ~MAIN & ~FILTERS
    # A shop may open with a carousel of its departments, and end with a long text.
    if regions & ~CAROUSEL or (regions and before > _AN_ARTICLE):
        is_beside = True
    elif features["table row"] > 0.5:
        is_beside = False
    elif is_post(page):
        is_beside = before > _AN_ARTICLE or features["own link"] < 0.5
    else:
        is_beside = before > max(2 * own, _A_LONG_ARTICLE)
    following = find_next_page(page) if is_beside else None
    return is_beside and not (following and is_paged(following.url))
