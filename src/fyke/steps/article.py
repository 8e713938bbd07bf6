"""The step that finds a page's main content."""

from typing import Any

from fyke.content import dom
from fyke.content.article.main_content import find_main_content
from fyke.content.article.notices import notice_kind
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step, StepFailure
from fyke.steps.values import Labelled, node_of


def article(_: Arguments) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        found = []
        for value in page.in_time(values):
            node = node_of(value)[0]
            if content := find_main_content(node, page.url):
                if type(node) is dom.Document and (
                    kind := notice_kind(node, content.text, page.url)
                ):
                    raise StepFailure(f"the page is {kind}")
                found.append(Labelled(content.tree, content.text))
        return found

    return Step(run)
