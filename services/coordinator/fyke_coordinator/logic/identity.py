"""When two requests, or two visits, are the same."""

from hashlib import blake2b

from google.protobuf.message import Message

from fyke import v1
from fyke.web.request_options import method_of

URL_KEY_BYTES = 12
# Quicker to copy than to make.
_NO_URL = blake2b(digest_size=URL_KEY_BYTES)


def digest(*parts: bytes) -> bytes:
    return blake2b(b"".join(b"%d:%b" % (len(part), part) for part in parts), digest_size=8).digest()


def digest_of(message: Message) -> bytes:
    return digest(message.SerializeToString(deterministic=True))


def url_key(url: str) -> bytes:
    hashed = _NO_URL.copy()
    hashed.update(url.encode())
    return hashed.digest()


def imported_key(url: str, request_label: str) -> bytes:
    """The key of a page from a WARC file, which knows nothing of sessions."""
    return url_key(url) + (digest(request_label.encode()) if request_label else b"")


def variant(spec: v1.TaskSpec) -> bytes:
    """What a request's key has after its URL's: nothing, for a plain GET."""
    request = spec.request
    body = request.body and (request.body_key or request.body)
    parts = [body, spec.session.encode(), spec.realm, spec.download_to.encode()]
    parts += [request.options.headers.get(name, "").encode() for name in request.telling_headers]
    parts += map(digest_of, request.options.actions)
    method = method_of(request)
    if method == "GET" and not spec.kind and not any(parts):
        return b""
    return digest(method.encode(), bytes([spec.kind]), *parts)


def position_of(visit: v1.Visit, spec: v1.TaskSpec) -> int | None:
    """Where the task already has this visit."""
    for position, known in enumerate(spec.visits):
        if visit.child or known.child:
            if visit == known:
                return position
        elif visit.rule == known.rule and visit.paged_start == known.paged_start:
            return position
    return None
