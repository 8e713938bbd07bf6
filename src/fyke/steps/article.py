"""The step that finds a page's main content."""

from typing import Any

from fyke.content.article.main_content import find_main_content
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step
from fyke.steps.values import Labelled, node_of


def article(_: Arguments) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        found = (find_main_content(node_of(value)[0], page.url) for value in page.in_time(values))
        return [Labelled(content.tree, content.text) for content in found if content]

    return Step(run)
