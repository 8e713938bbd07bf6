"""Logins, errors, consent walls, empty searches and shells are not articles."""

import pytest

from fyke.steps.page import ParsedPage
from fyke_extractor.scraping.kinds import kind_of
from tests.extractor.support import extract, page, values_of

PROSE = "<p>The river rose through the night, and by morning the lower town was under water.</p>"
FORM = "<form><label>Email <input></label><label>Password <input type=password></label></form>"
BANNER = """<div><p>We and our partners use cookies to show personalised adverts and to measure
them. You can withdraw your consent at any time.</p><button>Accept all</button></div>"""


def read(main, path="/a", rule=None):
    html = f"<nav><a href=/>Home</a></nav><main>{main}</main><footer>© 2026 Harbour</footer>"
    return extract(html, rule or {"auto": "article"}, url=f"http://site.test{path}")


@pytest.mark.parametrize(
    ("main", "path", "reason"),
    [
        (f"<h1>Sign in</h1>{FORM}<a href=/r>Forgot your password?</a>", "/a", "to sign in"),
        (f"<h1>Harbour staff</h1>{FORM}", "/a", "to sign in"),
        ("<h1>Anmelden</h1><form><label>E-Mail <input type=email></form>", "/a", "to sign in"),
        ("<h1>Flood</h1><p>You must be logged in to view this topic.", "/a", "to sign in"),
        (f"<h1>Page not found</h1>{PROSE}", "/a", "page not found"),
        ("<h1>Oops!</h1><p>The page you are looking for has moved.", "/a", "an error"),
        ("<h1>Just a moment...</h1><p>This may take a few seconds.", "/a", "a refusal"),
        ("<b>404</b><p>Page Not Found<p>It looks like you took a wrong turn.", "/a", "an error"),
        ("<h1>Server Error (500)</h1>", "/a", "an error"),
        (f"<h1>Your choices</h1>{BANNER}", "/a", "consent"),
        ("<h1>Results for zq</h1><p>Sorry, nothing matched your words.", "/?s=zq", "no results"),
        ("<p>Loading…", "/a", "empty shell"),
        ("<p>Harbour</p><div id=root></div>", "/a", "empty shell"),
    ],
)
def test_a_notice_gives_no_article_and_says_what_it_is(main, path, reason):
    extraction = read(main, path)
    assert not extraction.records
    assert reason in str(extraction.failures)


@pytest.mark.parametrize(
    "main",
    [
        f"<h1>Flood</h1>{PROSE}{FORM}",
        f"<h1>Flood</h1><p>Closed today</p><aside>{FORM}</aside>",
        "<h1>Sign in</h1><p>Choose Account in the menu, and type your password.",
        f"<h1>404 Not Found</h1>{PROSE * 20}",
        f"<h1>The main road was blocked by the flood</h1>{PROSE * 4}",
        "<article><h1>What went wrong</h1><time>May 9</time><p>The pump failed.</article>",
        f"<h1>Cookie policy</h1>{BANNER}",
        f"<h1>Flood</h1>{PROSE * 3}{BANNER}",
        "<h1>Flood</h1><p>The tests gave no results.",
    ],
)
def test_a_page_that_only_resembles_one_is_an_article(main):
    assert len(read(main).records) == 1


def test_the_links_under_a_login_are_not_taken_for_a_list():
    links = "".join(
        f"<div class=help><a href=/h{n}>Help with signing in, {n}</a></div>" for n in "123"
    )
    html = f"<main><h1>Sign in</h1>{FORM}<div>{links}</div></main>"
    kind = kind_of(ParsedPage(page(html, "http://site.test/category/all")))
    assert kind == ("article", "it is a request to sign in")


def test_the_step_refuses_a_whole_page_but_reads_an_element_that_was_chosen():
    fields = {"page": "article", "part": ["css main", "article"]}
    extraction = read(f"<h1>Page not found</h1>{PROSE}", rule={"fields": fields})
    (record,) = values_of(extraction)
    assert record["page"] is None
    assert "lower town" in record["part"]
    assert "the page is an error" in str(extraction.failures)
