"""Real pages with reference rules, and a score for what is learned from one of their records.

The reference rules are model-labelled.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from fyke import v1
from fyke_extractor.learning import learn
from fyke_extractor.learning.document import Document
from tests.support.programs import missing, public_data

NUMBER = r"reg /[\d,]*\d/"


def page_of(content, url="https://site.example/"):
    body = content if isinstance(content, bytes) else content.encode()
    return v1.Page(url=url, body=body, charset="utf-8")


def records_of(job, page):
    records = Document(page).records(job)
    return [{k: v for k, v in record.items() if not k.startswith("_")} for record in records]


def request_for(pages, record, **more):
    examples = [
        v1.Pair(name=name, value=each if isinstance(each, str) else json.dumps(each))
        for name, value in record.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return v1.LearnRequest(pages=pages, examples=examples, **more)


def job_of(each, **fields):
    """A field is its steps; `int`, `url` or `many` may come last."""
    rule = v1.Rule(each=v1.Chain(steps=[f"css {each}"]) if each else None)
    for name, written in fields.items():
        steps = [written] if isinstance(written, str) else list(written)
        mark = steps.pop() if steps[-1] in ("int", "url", "many") else None
        kind = {"int": v1.FIELD_TYPE_INT, "url": v1.FIELD_TYPE_URL}.get(mark)
        steps[0] = f"css {steps[0]}"
        rule.fields.add(
            name=name, first_of=[v1.Chain(steps=steps)], type=kind, many=bool(mark == "many")
        )
    return v1.Job(name="reference", rules=[rule])


def link(css):
    return f"{css}:[href]", "url"


def share_right(found, expected):
    """Each value of a missing or an extra record is wrong."""
    left = list(found)
    right = 0
    for record in expected:
        scores = [sum(other[name] == value for name, value in record.items()) for other in left]
        if scores and max(scores) * 2 >= len(record):
            right += max(scores)
            del left[scores.index(max(scores))]
    return right / (max(len(found), len(expected)) * len(expected[0]))


@dataclass
class Reference:
    path: str
    job: v1.Job

    @property
    def page(self):
        return page_of((public_data("sites") / self.path).read_bytes())

    def complete_records(self):
        records = records_of(self.job, self.page)
        return [each for each in records if all(v not in (None, []) for v in each.values())]

    def score(self, example):
        page = self.page
        learned = learn(request_for([page], example))
        return share_right(records_of(learned.job, page), records_of(self.job, page)), learned


def front_page(name, each, /, **fields):
    return Reference(f"front-pages/{name}.html", job_of(each, **fields))


LISTS = {
    "hacker-news": Reference(
        "hacker-news/hn.html",
        job_of(
            "tr.athing",
            rank=("span.rank:text", NUMBER, "int"),
            title="span.titleline > a:text",
            link=link("span.titleline > a"),
            site="span.sitestr:text",
            points=("+ tr span.score:text", NUMBER, "int"),
            user="+ tr a.hnuser:text",
            age="+ tr span.age:text",
            comments=("+ tr a:contains(comment):text", NUMBER, "int"),
        ),
    ),
    "stackoverflow": Reference(
        "stackoverflow/stackoverflow.html",
        job_of(
            "div.question-summary",
            title="a.question-hyperlink:text",
            link=link("a.question-hyperlink"),
            votes=("span.vote-count-post:text", "int"),
            answers=("div.status strong:text", "int"),
            views=("div.views:[title]", NUMBER, "int"),
            tags=("a.post-tag:text", "many"),
            asked="span.relativetime:text",
            asker="div.user-details a:text",
        ),
    ),
    "cnblogs": front_page(
        "53-cnblogs",
        "div.post_item",
        title="a.titlelnk:text",
        link=link("a.titlelnk"),
        author="a.lightblue:text",
        posted=("div.post_item_foot:text", r"reg /\d{4}-\d\d-\d\d \d\d:\d\d/"),
        views=("span.article_view:text", NUMBER, "int"),
    ),
    "hatena": front_page(
        "94-hatena",
        "li.js-bookmark-item:has(span.list-date)",
        title="span.list-title-inner:text",
        date="span.list-date:text",
        link=link("a.list-link"),
    ),
    "bbc-home": front_page(
        "23-bbc-home", "a.top-story", title="span.top-story__title:text", link=link("a.top-story")
    ),
    "detik": front_page(
        "56-detik", "ul.list_feed > li:has(h2)", title="h2:text", link=link("a:has(h2)")
    ),
    "allegro": front_page(
        "24-allegro",
        "div.offer-box",
        title="img:[alt]",
        link=link("a.photo"),
        image="img:[data-src]",
    ),
    "csdn": front_page(
        "50-csdn", "div.flow li", title="h3 a:text", link=link("h3 a"), summary="div.summary:text"
    ),
    "kinopoisk-news": front_page(
        "125-kinopoisk",
        "div.newsList_main div.item",
        title="div.title a:text",
        link=link("div.title a"),
        topic="a.topic:text",
        summary="div.descr:text",
    ),
    "kinopoisk-takings": front_page(
        "125-kinopoisk",
        "tr.box_item",
        film="td a:text",
        link=link("td a"),
        weekend=("td:nth-child(3):text", "int"),
    ),
    "bbc-homepage": front_page(
        "22-bbc-homepage",
        "li.media-list__item:has(a.media__link)",
        title="a.media__link:text",
        link=link("a.media__link"),
        summary="p.media__summary:text",
        tag="a.media__tag:text",
    ),
    "amazon": front_page(
        "9-amazon",
        "td.navFooterDescItem:has(a)",
        link=link("a"),
        text="span.navFooterDescText:text",
    ),
    "avito": front_page(
        "28-avito", "a.root-category", name="span.root-category-title:text", link=link("a")
    ),
    "cnn": front_page(
        "44-cnn",
        "div.nav-flyout__menu-item",
        section="a.nav-flyout__section-title:text",
        link=link("a.nav-flyout__section-title"),
        topics=("a.nav-flyout__submenu-link:text", "many"),
    ),
    "jd": front_page(
        "126-jd", "li.cate_menu_item", names=("a:text", "many"), index=("li:[data-index]", "int")
    ),
    "digikala": front_page(
        "92-digikala",
        "div.inner-wraper > div.box:has(h3)",
        name="h3 a:text",
        link=link("h3 a"),
        parts=("li a:text", "many"),
    ),
    "daum": front_page(
        "55-daum",
        "div.box_channel",
        title="strong.tit_item:text",
        link=link("a.link_item"),
        image="a.link_item img:[data-src]",
    ),
    "liberty-times": front_page("124-liberty-times", "ul.colr li", title="a:text", link=link("a")),
    "china-daily": front_page(
        "45-china-daily",
        "div.cmLBox div.cmLBoxL div.twBox",
        title="p a:text",
        link=link("p a"),
        image="img:[src]",
    ),
}

COMMAND_PAGE = job_of(
    None,
    name="div.refnamediv span.refentrytitle:text",
    purpose=("div.refnamediv p:text", "reg / — (.+)/ 1"),
    synopsis="pre.synopsis:text",
    description="h2:contains(Description) ~ p:text",
    compatibility="h2:contains(Compatibility) ~ p:text",
)


def command_pages():
    """The PostgreSQL manual's pages on SQL commands, by name."""
    folders = sorted(Path("/usr/share/doc").glob("postgresql-doc-*/html"))
    files = sorted((folders or missing("the PostgreSQL manual"))[-1].glob("sql-*.html"))
    pages = {file.stem: page_of(file.read_bytes()) for file in files}
    return {name: page for name, page in pages.items() if b'class="refentry"' in page.body}
