"""Puts together the record of an article."""

from fyke.content import media
from fyke.content.article.main_content import find_main_content
from fyke.content.article.notices import notice_kind
from fyke.content.markdown import to_markdown
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke_extractor.auto.article.byline import find_author
from fyke_extractor.auto.article.declared import Declared
from fyke_extractor.auto.article.opening import Opening
from fyke_extractor.auto.article.published import find_published
from fyke_extractor.auto.article.title import find_title
from fyke_extractor.auto.results import AutoItem, AutoResult, AutoValue
from fyke_extractor.types.locales import page_locale


def read(page: ParsedPage, locale: str) -> AutoResult:
    if page.kind != "html":
        return AutoResult([], f"the page is {page.kind.upper()}, not HTML")
    if other := media.type_unless_html(page.message.media_type, page.message.body):
        return AutoResult([], f"the page is {other}, not HTML")
    tree = page.tree
    content = find_main_content(tree, page.url)
    if content is None:
        return AutoResult([], "the page shows no text outside its menus")
    if notice := notice_kind(tree, content.text, page.url):
        return AutoResult([], f"the page is {notice}")
    declared = Declared(tree)
    title = find_title(tree, declared, page.url)
    opening = Opening(tree, title)
    language = page_locale(page)
    locales = [each for each in (locale, language) if each]
    markdown = to_markdown(content.tree, page.base)
    values = {
        "title": title,
        "author": find_author(declared, opening),
        "published": find_published(declared, opening, page.url, locales),
        "language": AutoValue(language, "the page's declared language")
        if language
        else AutoValue(None, "the page does not declare its language"),
        "canonical": _canonical(page, declared),
        "text": AutoValue(content.text, content.source, steps=("article",)),
        "markdown": AutoValue(markdown, content.source, steps=("article", "markdown")),
    }
    return AutoResult([AutoItem(values)], content.source)


def _canonical(page: ParsedPage, declared: Declared) -> AutoValue:
    found = list(declared.metas("og:url"))
    if link := page.tree.select_one("link[rel~=canonical i][href]"):
        steps = ("css link[rel~=canonical i]:[href]",)
        found.insert(0, AutoValue(link.attr("href") or "", "the canonical link", link, steps))
    for each in found:
        if each.value.strip() and (url := absolute_url(each.value, page)):
            return each._replace(value=url)
    return AutoValue(None, "the page has no canonical link")
