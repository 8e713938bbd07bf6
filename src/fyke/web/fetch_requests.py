"""Builds the FetchRequest for a request that a user makes directly, outside any job."""

from fyke import v1
from fyke.web import secrets, weburl


def user_request(request: v1.Request, *, written: str = "", site: str = "") -> v1.FetchRequest:
    """Give a request the access that its author has: their secrets, and the host that they named.

    Secrets may stand in the request's options, and in `written`: the parts of its URL and body
    that the user wrote, as opposed to those from a file or a page. `site` is the URL that the user
    gave, if the request's own was found through it.
    """
    in_request = secrets.names_in(written)
    values = secrets.from_environment(in_request | secrets.names_in(str(request.options)))
    named = weburl.normalize(site or request.url)
    access = v1.Access(secrets=values, written_hosts=[weburl.host_of(named)] if named else [])
    built = v1.FetchRequest(request=request, access=access)
    built.request.has_secrets = bool(in_request)
    return built


def login_in_place_of(url: str, page: v1.Page) -> str:
    """Why the page is not the one that was asked for, if the site sent a login page instead."""
    if weburl.is_login_address(page.url) and not weburl.is_login_address(url):
        return f"it needs a login: the site sent {page.url.partition('?')[0]} in its place"
    return ""
