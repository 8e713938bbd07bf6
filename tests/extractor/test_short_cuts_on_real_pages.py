"""Quick searches find what a look at every element finds, on all the saved real pages."""

import gzip

import pytest

from fyke.content import dom, styles, visibility
from fyke_extractor.engine.non_pages import REFRESH_TAG
from tests.support.programs import public_data

URL = "https://shop.test/page"


@pytest.mark.parametrize("data", ["products", "pages", "pagers", "recipes", "content", "sites"])
def test_hidden_elements_and_refreshes_are_all_found(data):
    files = list(public_data(data).rglob("*.html*"))
    assert files
    for file in files:
        body = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        tree = dom.parse_html(body)
        styled = tree.select("[class], [id], [style], [hidden], [popover], :not(div, a, span, li)")
        assert styles.hidden_under(tree) == set(filter(styles.is_hidden, styled)), file
        for node in (tree, *tree.select("main, table")[:2]) if file in files[::4] else ():
            walked = "".join(visibility.text_pieces(node, " "))
            assert visibility.visible_text(node) == " ".join(walked.split()), file
        assert not tree.meta_refresh(URL) or tree.select_one(REFRESH_TAG), file
