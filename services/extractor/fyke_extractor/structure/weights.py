"""The weights of the list finder and of the learner, which are data: see the files in fitted/.

Each has a name, the value that a person would expect (`start`), and the one in use (`fitted`),
which scripts/fit_weights.py writes.
"""

import functools
from pathlib import Path

import orjson

FOLDER = Path(__file__).parent / "fitted"


@functools.cache
def load_weights(model: str) -> dict[str, float]:
    table = orjson.loads((FOLDER / f"{model}.json").read_bytes())
    return {name: float(values["fitted"]) for name, values in table.items()}


# The learner's costs share one scale: a well-named class is about 1, a position 3, and a generated
# name 6. The cheapest chain that gives the example's value wins.
COST = load_weights("learner")
