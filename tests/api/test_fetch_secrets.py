"""`fyke.fetch` fills in secrets where its caller wrote them, and nowhere else."""

import pytest

import fyke
from fyke.errors import BadInputError


def test_fetch_fills_in_secrets(site, monkeypatch):
    monkeypatch.setenv("FYKE_SECRET_KEY", "s3cret-value")
    www = site({"/": "ok"})
    fyke.fetch(www.url + "/?k={secret.key}", headers={"X-Key": "{secret.key}"})
    fyke.fetch(www.url, json={"k": "{secret.key}"})
    fyke.fetch(www.url, form={"k": "{secret.key}"})
    fyke.fetch(www.url + "/%7Bsecret.key%7D", body=b"{secret.key}")
    first, *posts, data = www.hits
    assert (first.path, first.headers["X-Key"]) == ("/?k=s3cret-value", "s3cret-value")
    assert [hit.body for hit in posts] == [b'{"k":"s3cret-value"}', b"k=s3cret-value"]
    assert (data.path, data.body) == ("/%7Bsecret.key%7D", b"{secret.key}")
    with pytest.raises(BadInputError, match="FYKE_SECRET_UNSET"):
        fyke.fetch(www.url + "/?k={secret.unset}")
