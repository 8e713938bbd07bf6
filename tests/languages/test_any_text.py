"""No text makes a front end fail with anything but a located error."""

import os
import random
import re

import pytest

from fyke import v1
from fyke.languages import SourceError, check_job, compile_sources, to_yaml
from tests.languages.support import EVERY_KEY, EXAMPLES, INPUTS
from tests.languages.test_creeper import BOOKS
from tests.languages.test_htmlextractor import NEWS
from tests.languages.test_ruiji import LISTING
from tests.languages.test_ruiji_jobs import EVERY_SETTING

# Raise it for a longer search.
ROUNDS = int(os.environ.get("FYKE_FUZZ_ROUNDS", 1))
RULES = "\nrules: [{name: book, table: books, fields: {price: url}}]\n"
PIECES = [
    *"\n\t\r\0\x85\u2028\ufeff #:-*&!|>%@`'\"\\/[]{}(),.=?$_0٣²é😀",
    *("->", "[]", "{#", "#}", "{{", "<<: ", "&a ", "*a", "!!", "%YAML 9.9\n---\n", "? ", "null"),
    *("\\ud800", "\\U99999999", "9" * 30, "-1", "1e999", "{base}", "{secret.x}", "@page", "@next"),
    *("[tile]\n", "[block]\n#a\n[blocks]\n@a\n", "##rule\n", "[meta]\n", " -r", "\n    "),
]
_TOP_KEYS = re.split(r"\n(?=\w)", EVERY_KEY)
_PARAMS = next(part for part in _TOP_KEYS if part.startswith("params"))
# Small jobs, so that a change is often the only mistake in one.
JOB_FILES = [
    *(f"{_PARAMS}\n{part}{'' if part.startswith('rules') else RULES}" for part in _TOP_KEYS[3:]),
    (EXAMPLES / "shop.yaml").read_text(),
]
SAMPLES = {
    "job.yaml": (JOB_FILES, 250),
    "job.json": ([NEWS, '{"start": ["http://h/"], "rules": [{"fields": {"a": "url"}}]}'], 150),
    "job.ruiji": ([LISTING, EVERY_SETTING, (EXAMPLES / "products.rule").read_text()], 500),
    "job.feed": ([EVERY_SETTING, (EXAMPLES / "shop.feed").read_text()], 200),
    "job.crs": ([BOOKS, (EXAMPLES / "shop.crs").read_text()], 500),
}


def mutated(rng, text):
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        unit = rng.choice((r"(?s).", r"\w+|\W", r"\w+|\W", r".*\n|.+"))
        parts = re.findall(unit, text) or [""]
        at = rng.randrange(len(parts))
        new = rng.choice((rng.choice(PIECES), rng.choice(parts), ""))
        parts[at : at + rng.choice((0, 1, 1, 2))] = [new]
        text = "".join(parts)
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.1 else text


@pytest.mark.parametrize("name", SAMPLES)
def test_a_changed_file_compiles_and_prints_or_gives_a_located_error(name):
    texts, count = SAMPLES[name]
    others = [v1.Source(name="other.rule", text="css h1")] * name.endswith(".feed")
    refused = 0
    for seed in range(count * ROUNDS):
        rng = random.Random(seed)
        text = mutated(rng, rng.choice(texts))
        try:
            job = compile_sources([v1.Source(name=name, text=text), *others], files=INPUTS)
        except SourceError as error:
            assert 1 <= error.line <= len(text.splitlines()) + 1 and error.column >= 1, text
            refused += 1
            continue
        check_job(job)
        if seed % 3 == 0:
            printed = v1.Source(name="job.yaml", text=to_yaml(job))
            assert compile_sources([printed], files=INPUTS) == job, text
    assert 0.1 < refused / (count * ROUNDS) < 0.95


@pytest.mark.parametrize("name", SAMPLES)
def test_noise_gives_a_located_error(name):
    for seed in range(200 * ROUNDS):
        rng = random.Random(seed)
        text = "".join(rng.choices(PIECES, k=rng.randrange(12)))
        with pytest.raises(SourceError):
            compile_sources([v1.Source(name=name, text=text)])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mark_crlf_and_a_margin_change_nothing(name):
    def job(text):
        return compile_sources([v1.Source(name=name, text=text)], files=INPUTS)

    text = SAMPLES[name][0][0]
    saved = "\ufeff" + "".join(f"  {line} \r\n" for line in text.split("\n"))
    assert job(saved) == job(text)
    tabbed = re.sub(r"(?m)^(  )+", lambda margin: "\t" * (len(margin[0]) // 2), text)
    assert job(tabbed) == job(text)
