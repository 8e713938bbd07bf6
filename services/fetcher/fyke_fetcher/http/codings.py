"""Content codings, removed piece by piece so that a small body cannot fill the memory."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from fyke import v1
from fyke_fetcher.http.problems import FetchError, too_large

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
MAX_CODINGS = 5
_PIECE = 1 << 18
_WINDOW_BITS = 15
# The most gzip that is gathered, and the most that is inflated in one call.
_MOST_GATHERED = 1 << 19
_MOST_AT_ONCE = 4 << 20


class _Coding:
    """One layer. It passes what it decodes to `write`."""

    name: str
    errors: type[Exception] | tuple[()] = ()
    # It keeps what it is fed, until it is fed no bytes.
    is_gathering = False

    def __init__(self, write: Callable[[bytes], None], limit: int) -> None:
        self._write = write
        self._limit = limit
        self._size = 0
        # No bytes at all are an empty body, whatever the coding.
        self.whole = True

    def _decode(self, data: bytes) -> Iterator[bytes]:
        raise NotImplementedError

    def feed(self, data: bytes) -> None:
        try:
            for piece in filter(None, self._decode(data)):
                self._size += len(piece)
                if self._size > self._limit:
                    raise too_large(self._limit)
                self._write(piece)
        except self.errors:
            detail = f"the body is not the {self.name} that its header claims"
            raise FetchError(v1.REASON_BROKEN_REPLY, detail) from None


class _Framed(_Coding):
    """A coding whose streams may follow one another. Browsers ignore anything else after one."""

    magic: bytes | tuple[bytes, ...] = ()
    _stream: Any = None
    _held = b""

    def _open(self, first: bytes) -> Any:
        raise NotImplementedError

    def _decode(self, data: bytes) -> Iterator[bytes]:
        data, self._held = self._held + data, b""
        while data:
            if self._stream is None or self._stream.eof:
                if len(data) < 2:
                    self._held, self.whole = data, self._stream is not None
                    return
                if self._stream is not None and not data.startswith(self.magic):
                    self._held = data[:2]
                    return
                self._stream = self._open(data)
            stream = self._stream
            yield (piece := stream.decompress(data, _PIECE))
            while len(piece) == _PIECE and not stream.eof:
                yield (piece := stream.decompress(getattr(stream, "unconsumed_tail", b""), _PIECE))
            self.whole = stream.eof
            data = stream.unused_data if stream.eof else b""


class _Deflate(_Framed):
    name = "deflate"

    def _open(self, first: bytes) -> Any:
        # It takes little more than half of zlib's time.
        from zlib_ng import zlib_ng

        self.errors = zlib_ng.error  # type: ignore[assignment]
        return zlib_ng.decompressobj(self._container(first))

    def _container(self, first: bytes) -> int:
        """zlib's `wbits`, which says what is around the stream."""
        wrapped = first[0] & 0x0F == 8 and int.from_bytes(first[:2]) % 31 == 0
        return _WINDOW_BITS if wrapped else -_WINDOW_BITS


class _Gzip(_Deflate):
    name = "gzip"
    magic: bytes = b"\x1f\x8b"

    def _container(self, first: bytes) -> int:
        return _WINDOW_BITS | 16


class _GatheredGzip(_Gzip):
    """Waits for the end of a short body. libdeflate needs all of it, and takes 60% of the time."""

    is_gathering = True

    def __init__(self, write: Callable[[bytes], None], limit: int) -> None:
        super().__init__(write, limit)
        self._gathered = bytearray()

    def _decode(self, data: bytes) -> Iterator[bytes]:
        if self.is_gathering:
            self._gathered += data
            if data and len(self._gathered) < _MOST_GATHERED:
                return
            self.is_gathering = False
            if not data and (body := _inflated_at_once(self._gathered)):
                yield body
                return
            data = bytes(self._gathered)
        yield from super()._decode(data)


def _inflated_at_once(coded: bytearray) -> bytes | None:
    """None unless this is one whole gzip stream. libdeflate would pass over a second in silence."""
    import deflate

    size = int.from_bytes(coded[-4:], "little")
    if 0 < size <= _MOST_AT_ONCE and coded.rfind(_Gzip.magic + b"\x08") == 0:
        with contextlib.suppress(deflate.DeflateError, ValueError):
            return bytes(deflate.gzip_decompress(coded, size))
    return None


class _Zstd(_Framed):
    name = "zstd"
    magic = (b"\x28\xb5", *(bytes((skippable, 0x2A)) for skippable in range(0x50, 0x60)))

    def _open(self, first: bytes) -> Any:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        self.errors = zstd.ZstdError
        return zstd.ZstdDecompressor()


class _Brotli(_Coding):
    name = "br"

    def __init__(self, write: Callable[[bytes], None], limit: int) -> None:
        import brotli

        super().__init__(write, limit)
        self.errors = brotli.error
        self._stream = brotli.Decompressor()

    def _decode(self, data: bytes) -> Iterator[bytes]:
        while not self._stream.is_finished():
            piece = self._stream.process(data, output_buffer_limit=_PIECE)
            self.whole, data = self._stream.is_finished(), b""
            if not piece:
                return
            yield piece


_CODINGS: dict[bytes, type[_Coding]] = {
    b"gzip": _Gzip,
    b"x-gzip": _Gzip,
    b"deflate": _Deflate,
    b"br": _Brotli,
    b"zstd": _Zstd,
}


class ContentDecoder:
    """Undoes a Content-Encoding header. As in a browser, a name that is no coding is ignored.

    With `may_gather`, it may write nothing until it is fed no bytes, which marks the body's end.
    """

    def __init__(
        self, header: bytes, write: Callable[[bytes], None], limit: int, *, may_gather: bool = False
    ) -> None:
        names = [name for name in map(bytes.strip, header.lower().split(b",")) if name in _CODINGS]
        if len(names) > MAX_CODINGS:
            raise FetchError(v1.REASON_TOO_LARGE, f"more than {MAX_CODINGS} content codings")
        codings = [_CODINGS[name] for name in names]
        self._layers = []
        for coding in [_GatheredGzip] if may_gather and codings == [_Gzip] else codings:
            self._layers.append(coding(write, limit))
            write = self._layers[-1].feed
        self.feed = write

    @property
    def is_gathering(self) -> bool:
        return any(layer.is_gathering for layer in self._layers)

    def finish(self) -> None:
        if self.is_gathering:
            self.feed(b"")
        for layer in self._layers:
            if not layer.whole:
                raise FetchError(v1.REASON_BROKEN_REPLY, f"the {layer.name} body was cut short")
