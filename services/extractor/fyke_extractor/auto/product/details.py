"""A product's name, pictures and description."""

from itertools import islice, takewhile

from fyke.content import dom
from fyke.content.images import image_url
from fyke.content.visibility import visible_text
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke_extractor.auto.product import vocabulary
from fyke_extractor.auto.product.heading import likeness, words_of
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, listed, text_of
from fyke_extractor.auto.results import AutoValue

_MAX_IMAGES = 50
_HEADINGS = ("h2", "h3", "h4", "summary")
_DIALOG = "dialog, [role$=dialog], [id*=cookie i], [id*=consent i], [class*=consent i]"


def choose_name(layout: ProductLayout, products: list[DeclaredProduct]) -> AutoValue:
    heading = layout.heading
    written = " ".join(heading.stripped_strings) if heading is not None else ""
    for product in products:
        name = product.text("name")
        # Open Graph's title is written for sharing, and often has the shop's name in it.
        trusted = (
            product.syntax != "Open Graph" and likeness(words_of(name), [words_of(written)]) > 0.3
        )
        if name and (trusted or not written):
            is_shown = name == " ".join(written.split())
            return AutoValue(name, f"{product.syntax} (name)", heading if is_shown else None)
    shown = visible_text(heading) if heading is not None else ""
    return AutoValue(
        shown or None, "the main heading" if shown else "the page has no heading", heading
    )


def choose_images(
    page: ParsedPage, layout: ProductLayout, products: list[DeclaredProduct]
) -> AutoValue:
    for product in products:
        written = (
            text_of(each.get("url") or each.get("contentUrl") if isinstance(each, dict) else each)
            for each in listed(product.item.get("image"))[:_MAX_IMAGES]
        )
        if urls := [url for each in written if each and (url := absolute_url(each, page))]:
            return AutoValue(list(dict.fromkeys(urls)), f"{product.syntax} (image)")
    urls = [
        url
        for image in layout.own_pictures()
        if (url := absolute_url(image_url(image), page))
        if not url.startswith("data:")
    ]
    if urls:
        return AutoValue(
            list(dict.fromkeys(urls))[:_MAX_IMAGES], "pictures named as the product is"
        )
    return AutoValue(None, "no picture is declared, or named as the product is")


def choose_description(layout: ProductLayout, products: list[DeclaredProduct]) -> AutoValue:
    declared = [
        AutoValue(visible_text(dom.parse_piece(text)), f"{product.syntax} (description)")
        for product in products
        if (text := product.text("description"))
    ]
    # Open Graph's is cut short, or is about the shop.
    if declared and not declared[0].source.startswith("Open Graph"):
        return declared[0]
    for element in layout.tree.select("[class*=description i], [id*=description i]")[:10]:
        is_own = not layout.holds_heading(element) and not layout.is_elsewhere(element)
        # A cookie banner describes itself, and each kind of cookie.
        if is_own and not _in_a_dialog(element, layout) and len(text := visible_text(element)) > 40:
            return AutoValue(text, "shown in an element named description", element)
    missing = AutoValue(None, "no description is declared, or named or headed as one")
    return _under_its_heading(layout) or next(iter(declared), missing)


def _in_a_dialog(element: dom.Element, layout: ProductLayout) -> bool:
    dialog = element.closest(_DIALOG)
    return dialog is not None and not layout.holds_heading(dialog)


def _under_its_heading(layout: ProductLayout) -> AutoValue | None:
    for heading in layout.tree.select(", ".join(_HEADINGS))[:60]:
        if vocabulary.DESCRIPTION.fullmatch(title := heading.text[:200].strip().lower()):
            following = (each for each in heading.next_siblings if type(each) is dom.Element)
            section = takewhile(lambda each: each.tag not in _HEADINGS, following)
            text = " ".join(map(visible_text, islice(section, 30))).strip()
            if text and not layout.is_elsewhere(heading):
                return AutoValue(text, f'shown under the heading "{title}"')
    return None
