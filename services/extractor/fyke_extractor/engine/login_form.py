"""Recognizes the job's login form, where a site shows it in place of a page."""

from fyke import v1
from fyke.content import dom
from fyke.content.visibility import is_hidden
from fyke_extractor.engine.context import PageContext, RuleOutput


def shows_login_form(context: PageContext) -> bool:
    """Whether the page asks for the login's credentials, and lacks what its `ok` looks for."""
    job, page = context.job, context.page
    passwords = page.tree.select("input[type=password i]") if page.kind == "html" else []
    # A form that changes a password has several.
    if len(passwords) != 1 or passwords[0].attr("name") not in job.login_fields:
        return False
    node: dom.Node | None = passwords[0]
    while isinstance(node, dom.Element):
        if is_hidden(node):
            return False
        node = node.parent
    names = {each.attr("name") for each in page.tree.select("input:not([type=hidden i])")}
    if len(names & job.login_fields) < min(2, len(job.login_fields)):
        return False
    return not (
        job.logged_in and RuleOutput(context, None, v1.Visit()).holds("(ok)", job.logged_in)
    )
