"""A 2xx reply that is no page to extract from: a failure, a login, a gone page or a refresh."""

from fyke import v1
from fyke.content import dom
from fyke.steps.page import ParsedPage
from fyke.web import weburl
from fyke_extractor.engine.context import PageContext, RuleOutput
from fyke_extractor.engine.login_form import shows_login_form

# A slower refresh is a page that is meant to be read first, or a session's time-out.
MAX_REFRESH_SECONDS = 10
# Finding this is far quicker than `meta_refresh` is on a page that has none.
REFRESH_TAG = "meta[http-equiv*=refresh i]"


def report_non_page(context: PageContext, result: v1.PageResult) -> bool:
    """If the page is a failure, logged out, gone or a redirect, put that in the result."""
    job, page = context.job, context.page
    for reason, chains in job.non_pages:
        for test in chains:
            if RuleOutput(context, None, v1.Visit()).holds("(when)", test):
                result.problem.reason = reason
                result.problem.detail = f"{test.last_line} found something"
                return True
    if job.login_fields and shows_login_form(context):
        result.problem.reason, result.problem.detail = v1.REASON_LOGIN, "it shows the login's form"
        return True
    if url := _refresh_target(page):
        result.refresh = url
    return bool(url)


def _refresh_target(page: ParsedPage) -> str | None:
    """Where a Refresh header, or else a meta tag, redirects to."""
    refresh = None
    for header in page.message.headers:
        if header.name.lower() == "refresh":
            refresh = refresh or dom.read_refresh(header.value.decode(errors="replace"), page.url)
    if not refresh and page.kind == "html" and page.tree.select_one(REFRESH_TAG):
        refresh = page.tree.meta_refresh(page.base)
    if not refresh or refresh[0] > MAX_REFRESH_SECONDS:
        return None
    url = weburl.normalize(refresh[1], page.base or None)
    return None if url in (page.url, page.base) else url
