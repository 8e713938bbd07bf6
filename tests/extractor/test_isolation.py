"""Only a value that is large for a costly step sends its page to the helper process."""

import orjson
import pytest

from fyke import v1
from fyke.steps.chain import Chain
from fyke.steps.page import NeedsIsolation, ParsedPage

OFFER = {"product": {"offers": [{"price": 5}]}, "wanted": 5}
SIBLING = "xpath //dt[. = 'Price']/following-sibling::dd:text"


def run(body, steps):
    page = ParsedPage(v1.Page(body=body.encode(), media_type="text/html"))
    page.shares_process = True
    return Chain(steps).run(page, page)


def page_with(data, markup=""):
    script = f"<script type=application/ld+json>{orjson.dumps(data).decode()}</script>"
    return f"{script}<style>{' ' * 500_000}</style><dl><dt>Price<dd>5</dl>{markup}"


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        (["jsonld", "jpath $..offers..price"], [5]),
        (["jsonld", "jpath $..offers[?@.price == $.wanted].price"], [5]),
        ([SIBLING], ["5"]),
        (["css dl", SIBLING], ["5"]),
    ],
)
def test_a_small_value_on_a_large_page_stays_in_the_process(steps, found):
    assert run(page_with(OFFER), steps) == found


@pytest.mark.parametrize(
    ("body", "steps"),
    [
        (page_with(orjson.loads("[" * 90 + "]" * 90)), ["jsonld", "jpath $" + "..*" * 9]),
        (page_with({"a": list(range(2000))}), ["jsonld", "jpath $.a[?count($.a[*]) > @]"]),
        (page_with(OFFER), ["jsonld", "jpath $" + "[0,0]" * 40]),
        (page_with(OFFER), ["jsonld", "jpath $[?search(@, '(a|aa)+$')]"]),
        (page_with(OFFER, "<p>" * 30_000), [SIBLING]),
        # From one element, a path can reach the whole tree.
        (page_with(OFFER, "<p>" * 30_000), ["css dt", SIBLING]),
        (page_with(OFFER, "<p a b c d e f g h i j>" * 3000), ["xpath //@*[. = //@*]"]),
    ],
    ids=["descents", "roots", "choices", "pattern", "elements", "from an element", "attributes"],
)
def test_a_value_that_is_large_for_its_path_needs_isolation(body, steps):
    with pytest.raises(NeedsIsolation):
        run(body, steps)
