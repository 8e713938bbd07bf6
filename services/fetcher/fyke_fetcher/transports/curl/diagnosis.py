"""What a failed transfer over TLS says about its server."""

import enum

import pycurl

_HTTP2_ERRORS = (16, 92)
_HANG_UPS = (pycurl.E_GOT_NOTHING, pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR)
_NO_ISSUER = ("unable to get local issuer certificate", "unable to verify the first certificate")


class TransferFault(enum.Enum):
    """Why a transfer failed, as far as that bears on how to ask again."""

    OTHER = enum.auto()
    # A kept connection failed. It may have been closing, or its server may want HTTP/1.1.
    STALE_CONNECTION = enum.auto()
    # The server turned the request away unread, as with HTTP_1_1_REQUIRED.
    HTTP2_REFUSED = enum.auto()
    HTTP2_BROKEN = enum.auto()


def fault_of(code: int, *, dropped: bool, connections: int, answered: bool) -> TransferFault:
    """`dropped`: libcurl set out to send the request again. `connections` are those it opened."""
    if dropped:
        # It gives up a connection of its own making only when the server has said so.
        return TransferFault.HTTP2_REFUSED if connections > 1 else TransferFault.STALE_CONNECTION
    if code in _HTTP2_ERRORS or (code in _HANG_UPS and connections and not answered):
        return TransferFault.HTTP2_BROKEN
    return TransferFault.OTHER


def explained(message: str) -> str:
    """The message, with its likely cause and cure where libcurl's words give neither."""
    if not any(each in message for each in _NO_ISSUER):
        return message
    return (
        "the certificate's issuer is not known: the server does not send its intermediate"
        " certificate, or uses a private authority. Ask the site to send its whole chain, or add"
        " the issuer's certificate (its address is under 'CA Issuers' in the site's own) to a copy"
        " of your system's CA file, and name that in SSL_CERT_FILE"
    )
