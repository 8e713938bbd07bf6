"""What libcurl's errors say about a server."""

_E_HTTP2, _E_HTTP2_STREAM = 16, 92
# Why a stream was reset or a connection given up, before the server acted on the request.
_UNPROCESSED = "HTTP_1_1_REQUIRED"
_NO_ISSUER = ("unable to get local issuer certificate", "unable to verify the first certificate")


def is_http2_failure(code: int) -> bool:
    return code in (_E_HTTP2, _E_HTTP2_STREAM)


def asks_for_http1(message: str) -> bool:
    return _UNPROCESSED in message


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
