"""The step that reads CSV, with the reader of a job's starts."""

from typing import Any

from fyke.content import charsets, media
from fyke.errors import BadInputError
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.steps.syntax import Arguments, Step, StepFailure
from fyke.steps.values import content_of
from fyke.templates.input_files import read_objects


def _text_of(page: ParsedPage) -> str:
    body = page.body
    if page.is_pdf or page.message.media_type.endswith("json") or media.is_web_page(body):
        raise StepFailure("the page is not CSV")
    return charsets.decode_data(body, page.message.charset)


def csv(arguments: Arguments) -> Step:
    column = arguments.text()

    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        rows: list[Any] = []
        for value in values:
            text = _text_of(page) if value is page else content_of(value)
            try:
                rows += page.in_time(read_objects("CSV line", text, column))
            except BadInputError as error:
                # A file with a broken row is lost as a whole, so that no part passes for all of it.
                raise (UnreadablePage if value is page else StepFailure)(str(error)) from None
        if not rows:
            page.note = "there is no row under the header"
        return rows

    return Step(run, reads_data=True)
