"""An API behind OAuth 2 client credentials, whose tokens run out after a number of uses."""

import base64
import json
import threading
from urllib.parse import parse_qs, urlsplit

from tests.support.site import Reply

# Its length is a multiple of three, so its Base64 form is a part of each token.
CLIENT, SECRET = "client-number-0001", "s3cret-of-the-client"
TOKEN_START = base64.b64encode(CLIENT.encode()).decode() + ".token-"
ENV = {"FYKE_SECRET_CLIENT_ID": CLIENT, "FYKE_SECRET_CLIENT_SECRET": SECRET}


def as_json(value, status=200):
    return Reply(json.dumps(value), status, {"Content-Type": "application/json"})


class TokenApi:
    """`routes` are for a Site. Each page repeats its token, as a careless API might."""

    def __init__(self, pages, uses):
        self.pages, self.uses = pages, uses
        self.issued = self.left = self.refused = 0
        self.on_token = lambda: None
        self._lock = threading.Lock()
        self.routes = {"/oauth/token": self._token, "/orders": self._orders}

    def _token(self, hit):
        basic = "Basic " + base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if (hit.headers["Authorization"], hit.body) != (basic, b"grant_type=client_credentials"):
            return as_json({"error": "invalid_client"}, 401)
        if not hit.headers["Accept"].startswith("application/json"):
            return Reply("access_token=as-a-form")
        with self._lock:
            self.issued, self.left = self.issued + 1, self.uses
        self.on_token()
        return as_json({"access_token": f"{TOKEN_START}{self.issued}", "token_type": "Bearer"})

    def _orders(self, hit):
        query = {name: values[0] for name, values in parse_qs(urlsplit(hit.path).query).items()}
        token = query.get("token") or hit.headers.get("Authorization", "").removeprefix("Bearer ")
        with self._lock:
            if token != f"{TOKEN_START}{self.issued}" or not self.left:
                self.refused += 1
                return as_json({"error": "invalid_token"}, 401)
            self.left -= 1
        page = int(query.get("page", 1))
        following = f"/orders?page={page + 1}" + f"&token={token}" * ("token" in query)
        rows = [{"id": page, "seen": token}]
        return as_json({"orders": rows, "next": following if page < self.pages else None})
