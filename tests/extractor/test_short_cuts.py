"""A field's short cut must give what its steps give in full, as they run under `explain`."""

import json
import random

from fyke import v1
from fyke.languages import compile_sources
from fyke_extractor.engine.engine import Engine

TEXTS = ["", " ", "7", " 1,5 ", "a b", "true", "x9", "<b>8</b>", "<script>1</script>"]
VALUES = [*TEXTS, None, 0, 2.5, False, [], [1], {}, {"b": "3"}, {"b": None}, {"b": " "}]
CHAINS = {
    "text/html": [
        "css p:text",
        "css p:[id]",
        "css p:last:text",
        "css + div p:text",
        "css div > p b:text",
    ],
    "application/json": ["jpath a", "jpath a.b", "jpath b.b", "jpath c"],
}


def random_body(rng, media_type):
    if media_type == "application/json":
        return json.dumps([{name: rng.choice(VALUES) for name in "ab"} for _ in range(8)])

    def paragraph():
        return f'<p id="{rng.choice(TEXTS)}">{rng.choice(TEXTS)}</p>'

    return "".join(f"<div>{paragraph()}{paragraph()}</div>" for _ in range(8))


def test_short_cuts_change_nothing():
    for seed in range(150):
        rng = random.Random(seed)
        media_type = rng.choice(list(CHAINS))
        fields = {}
        for name in "abcde":
            later = rng.choices(
                [r"reg /\d+/", "ex /a/", "regS / / 1", "jpath b"], k=rng.randint(0, 2)
            )
            fields[name] = {"steps": [rng.choice(CHAINS[media_type]), *later]}
            fields[name] |= rng.choice([{}, {}, {"default": 1}, {"map": {"7": None, "8": 0}}])
            fields[name] |= rng.choice([{}, {"type": rng.choice(["int", "bool", "string"])}])
        each = "css div" if "html" in media_type else "jpath $[*]"
        rules = [{"each": each, "fields": fields}, {"fields": fields}]
        source = v1.Source(name="job.json", text=json.dumps({"rules": rules}))
        engine = Engine(compile_sources([source]))
        page = v1.Page(body=random_body(rng, media_type).encode(), media_type=media_type)
        quick = engine.extract(page).extraction
        assert len(quick.records) == 9
        assert quick == engine.extract(page, explain=True).extraction, seed
