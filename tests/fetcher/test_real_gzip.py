"""The fetcher's gzip decoder gives what the standard library's does."""

import gzip

from fyke_fetcher.http.codings import ContentDecoder
from tests.support.programs import public_data


def test_real_pages_are_inflated_exactly():
    for name in ("products", "pagers", "recipes", "content"):
        files = list(public_data(name).rglob("*.html.gz"))
        assert files
        for number, file in enumerate(files):
            coded, pieces = file.read_bytes(), []
            decoder = ContentDecoder(b"gzip", pieces.append, 1 << 26, may_gather=number % 2)
            for start in range(0, len(coded), 1 << 14):
                decoder.feed(coded[start : start + (1 << 14)])
            decoder.finish()
            assert b"".join(pieces) == gzip.decompress(coded), file
