import gzip
import random
import sys
import zlib

import brotli
import pytest

from fyke_fetcher.http.codings import ContentDecoder
from fyke_fetcher.http.problems import FetchError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKERS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstd.compress),
]


def decode(header, data, chance, limit=1 << 30):
    pieces = []
    decoder = ContentDecoder(
        header.encode(), pieces.append, limit, may_gather=chance.random() < 0.5
    )
    while data:
        size = chance.choice((1, 2, 7, 500, 16384))
        decoder.feed(data[:size])
        data = data[size:]
    decoder.finish()
    return b"".join(pieces)


def test_any_stack_of_codings_decodes_in_any_pieces_and_no_cut_one_does():
    chance = random.Random(1)
    for _ in range(150):
        body = chance.randbytes(chance.choice((1, 64, 1024))) * chance.choice((1, 256, 1024))
        stack, packed = chance.choices(PACKERS, k=chance.randint(1, 3)), body
        for _, pack in stack:
            packed = pack(packed)
        header = ", ".join(name for name, _ in stack).upper()
        assert decode(header, packed, chance) == body
        with pytest.raises(FetchError):
            decode(header, packed[: chance.randrange(1, len(packed))], chance)


@pytest.mark.parametrize(("name", "pack"), [PACKERS[0], PACKERS[4]])
def test_streams_may_follow_one_another(name, pack):
    packed = pack(b"one ") + pack(b"two") + b"\n\0 left over"
    for seed in range(20):
        assert decode(name, packed, random.Random(seed)) == b"one two"


@pytest.mark.parametrize(("name", "pack"), PACKERS)
def test_a_bomb_stops_at_the_limit(name, pack):
    sizes = []
    decoder = ContentDecoder(name.encode(), lambda piece: sizes.append(len(piece)), 1 << 20)
    with pytest.raises(FetchError, match="limit"):
        decoder.feed(pack(bytes(16 << 20)))
    assert 0 < sum(sizes) <= 1 << 20


PAGE = b"<p>" + random.Random(2).randbytes(3000).hex().encode()
LONG = random.Random(3).randbytes(700_000)


@pytest.mark.parametrize(
    ("packed", "body"),
    [
        (gzip.compress(PAGE), PAGE),
        (gzip.compress(PAGE) * 2, PAGE * 2),
        (gzip.compress(b"a") + gzip.compress(PAGE), b"a" + PAGE),
        (gzip.compress(PAGE) + b"\n", PAGE),
        (gzip.compress(PAGE) + b"\5\0\0\0", PAGE),
        (gzip.compress(PAGE) + b"\0\0\1\0", PAGE),
        (gzip.compress(b""), b""),
        (b"", b""),
        (gzip.compress(LONG), LONG),
        (gzip.compress(bytes(5 << 20)), bytes(5 << 20)),
        (gzip.compress(PAGE)[:-8] + bytes(4) + len(PAGE).to_bytes(4, "little"), None),
        (b"\x1f\x8b\x08\0", None),
    ],
    ids=lambda value: str(len(value or "")),
)
def test_gathered_gzip_gives_what_streamed_gzip_does(packed, body):
    for may_gather in (False, True):
        pieces = []
        decoder = ContentDecoder(b"gzip", pieces.append, 1 << 30, may_gather=may_gather)
        try:
            for start in range(0, len(packed), 1000):
                decoder.feed(packed[start : start + 1000])
            decoder.finish()
        except FetchError:
            assert body is None
        else:
            assert b"".join(pieces) == body
