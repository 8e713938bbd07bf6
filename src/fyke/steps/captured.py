"""The step that reads the replies to a rendered page's own requests."""

from typing import Any

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step
from fyke.web import weburl


def _content_of(reply: v1.Page) -> Any:
    """A reply's JSON value, or else its text. Servers call JSON many things."""
    parsed = ParsedPage(reply)
    try:
        return parsed.json
    except ValueError:
        return parsed.text


def captured(arguments: Arguments) -> Step:
    pattern = arguments.rest("a URL pattern") if arguments.ahead else "*"
    try:
        matches = weburl.compile_patterns([pattern])
    except BadInputError as error:
        raise arguments.error(str(error)) from None

    def run(_: list[Any], page: ParsedPage) -> list[Any]:
        replies = page.message.captured
        if page.captured is None:
            page.captured = [_content_of(each) for each in page.in_time(replies)]
        pairs = zip(replies, page.captured, strict=True)
        found = [value for reply, value in pairs if value is not None and matches(reply.url)]
        if not replies:
            page.note = "no reply was captured: `request.capture` must match a request of the page"
        elif not found:
            page.note = f"no captured URL matches; the first is {replies[0].url[:150]}"
        return found

    return Step(run, spreads=True)
