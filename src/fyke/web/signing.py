"""Web Bot Auth: Ed25519 keys, their public directory, and RFC 9421 signatures of requests."""

import base64
import hashlib
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

import orjson

from fyke import v1
from fyke.errors import BadInputError, missing_extra
from fyke.web import secrets

try:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
except ImportError:
    raise BadInputError(missing_extra("signing", "signing")) from None

DIRECTORY_PATH = "/.well-known/http-message-signatures-directory"
DIRECTORY_TYPE = "application/http-message-signatures-directory+json"
VALID_SECONDS = 300
# A verifier refuses a signature from its future, and its clock may be behind.
_BACKDATED_SECONDS = 5


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def new_key_pem() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _read_key(text: str) -> object:
    if not text.lstrip().startswith("{"):
        return serialization.load_pem_private_key(text.encode(), None)
    jwk = orjson.loads(text)
    if jwk["crv"] != "Ed25519":
        return None
    return Ed25519PrivateKey.from_private_bytes(base64.urlsafe_b64decode(jwk["d"] + "=="))


class SigningKey:
    """A private Ed25519 key, read from PEM or a JSON Web Key. `name` is for the error."""

    def __init__(self, text: str, name: str) -> None:
        try:
            key = _read_key(text)
        except (ValueError, TypeError, KeyError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise BadInputError(
                f"{name} does not hold an Ed25519 private key, as unencrypted PEM or a JSON Web"
                " Key; `fyke keygen` makes one"
            )
        self.sign = key.sign
        # In the order that a thumbprint needs (RFC 7638).
        x = _base64url(key.public_key().public_bytes_raw())
        self._public = {"crv": "Ed25519", "kty": "OKP", "x": x}
        self.id = _base64url(hashlib.sha256(orjson.dumps(self._public)).digest())

    def directory(self) -> dict[str, list[dict[str, str]]]:
        """What the agent's site publishes at DIRECTORY_PATH."""
        return {"keys": [{"kid": self.id, **self._public}]}


class RequestSigner:
    """Makes the headers that sign a request. Raises BadInputError if the key is unusable."""

    def __init__(self, signing: v1.RequestSigning, values: Mapping[str, str]) -> None:
        self._key = SigningKey(secrets.fill(signing.key, values), "sign.key")
        agent = signing.agent.replace("\\", "\\\\").replace('"', '\\"')
        self._agent = {"Signature-Agent": f'"{agent}"'} if agent else {}

    def headers(self, method: str, url: str, host: str, now: float) -> dict[str, str]:
        """`host` is the Host header, where that is not the URL's."""
        parts = urlsplit(url)
        covered = {
            "@authority": host.lower() or parts.netloc.rpartition("@")[2],
            "@method": method,
            "@path": parts.path,
            # Verifiers disagree about an absent query.
            **({"@query": f"?{parts.query}"} if parts.query else {}),
            **{name.lower(): value for name, value in self._agent.items()},
        }
        names = " ".join(f'"{name}"' for name in covered)
        nonce = base64.b64encode(os.urandom(64)).decode()
        covered["@signature-params"] = parameters = (
            f'({names});created={int(now) - _BACKDATED_SECONDS};keyid="{self._key.id}"'
            f';alg="ed25519";expires={int(now) + VALID_SECONDS};nonce="{nonce}";tag="web-bot-auth"'
        )
        base = "\n".join(f'"{name}": {value}' for name, value in covered.items())
        signature = base64.b64encode(self._key.sign(base.encode())).decode()
        return {
            **self._agent,
            "Signature-Input": f"sig1={parameters}",
            "Signature": f"sig1=:{signature}:",
        }
