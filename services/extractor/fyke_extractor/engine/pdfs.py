"""A PDF is read only by the `pdf` step, and that step reads nothing else."""

from fyke import v1
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke_extractor.engine.compiled import CompiledField

UNREAD_PDF = v1.Problem(
    reason=v1.REASON_MEDIA_TYPE, detail="it is a PDF, and no rule for it has the `pdf` step"
)


def require_readable(field: CompiledField, page: ParsedPage) -> None:
    """Fail the page of a `from` field if none of the field's steps can read it."""
    if page.is_pdf and "pdf" not in field.page_steps:
        raise UnreadablePage(f"it is a PDF, and {field.dotted} has no `pdf` step")
    if not page.is_pdf and field.page_steps == {"pdf"}:
        raise UnreadablePage(f"{field.dotted} reads a PDF, and the site gave something else")
