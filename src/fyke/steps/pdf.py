"""The step that reads a PDF's text. The extractor runs it in a process that has limits."""

import threading
from typing import Any

from fyke.errors import missing_extra
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.steps.syntax import Arguments, Step, StepFailure

MAX_TEXT_LENGTH = 32_000_000
# PDFium may not be called from two threads at once.
_PDFIUM = threading.Lock()


def _is_cut_short(body: bytes) -> bool:
    """PDFium would give whatever is left of such a file, as if that were all."""
    end = body.rfind(b"%%EOF")
    return end < 0 or b" obj" in body[end:]


def _texts_of_pages(page: ParsedPage) -> list[str]:
    try:
        import pypdfium2
    except ImportError:
        raise UnreadablePage(missing_extra("the pdf step", "pdf")) from None
    texts, length = [], 0
    try:
        with _PDFIUM, pypdfium2.PdfDocument(page.message.body) as document:
            for sheet in page.in_time(document):
                texts.append(sheet.get_textpage().get_text_range())
                sheet.close()
                if (length := length + len(texts[-1])) > MAX_TEXT_LENGTH:
                    raise UnreadablePage(f"the PDF has over {MAX_TEXT_LENGTH:,} characters")
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        problem = "needs a password" if locked else f"is damaged: {error}"
        raise UnreadablePage(f"the PDF {problem}") from None
    return texts


def _text_of(page: ParsedPage) -> str:
    if _is_cut_short(page.message.body):
        raise UnreadablePage("the PDF is cut short: it has no end marker")
    text = "\n\n".join(filter(None, map(str.strip, _texts_of_pages(page))))
    if not text:
        raise UnreadablePage("the PDF has no text; it may be a scan")
    # U+FFFE stands for a hyphen at the end of a line.
    return text.replace("\r\n", "\n").replace("\ufffe", "-\n").replace("\0", "")


def pdf(_: Arguments) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        if values[0] is not page:
            raise StepFailure("pdf reads a whole page; to read a linked file, use `from`")
        if not page.is_pdf:
            page.note = "the page is not a PDF"
            return []
        if "pdf" not in page.cache:
            page.cache["pdf"] = _text_of(page)
        return [page.cache["pdf"]]

    return Step(run)
