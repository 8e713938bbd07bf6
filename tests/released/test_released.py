"""The state of every release opens, whole. protocol.binpb is what `buf breaking` compares with."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PRICES = [7.49, 9.75, 12.5, 14.0, 17.0, 21.25]


@pytest.mark.parametrize("state", sorted(HERE.glob("state-*.tar.gz")), ids=lambda path: path.name)
def test_a_released_state_opens(fyke, tmp_path, state):
    subprocess.run(["tar", "xzf", state], cwd=tmp_path, check=True)
    # A run migrates the state. This one needs no site.
    replayed = fyke("replay", HERE / "job.yaml", status=0).records
    assert sorted(record["price"] for record in replayed) == PRICES
    assert fyke("export", "books", status=0).records == replayed
    (change,) = fyke("export", "books", "--changes", status=0).records
    assert (change["price"], change["_before"]["price"]) == (7.49, 8.99)
    assert "linked from" in fyke("why", "http://127.0.0.1:8000/books/4.html", status=0).out
    assert "id=7" in fyke("cookies", "get", "me", "http://127.0.0.1:8000/", status=0).out
