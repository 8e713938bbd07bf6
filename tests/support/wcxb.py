"""The Web Content Extraction Benchmark, by Murrough Foley (CC BY 4.0): its pages and its score."""

import gzip
import hashlib
import json
import re
from collections import Counter
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

WORD = re.compile(r"\w+")
FOLDS = 5
# The sites of this fold are kept from training and tuning.
HELD_OUT = 0


def cases(folder):
    """The truth of each page, with its `site` and the `fold` that the site falls in."""
    suffixes = PublicSuffixList()
    with gzip.open(folder / "truth.jsonl.gz", "rt", encoding="utf-8") as lines:
        found = [json.loads(line) for line in lines]
    for case in found:
        case["url"], case["main_content"] = case["url"] or "", case["main_content"] or ""
        host = urlsplit(case["url"]).netloc or case["id"]
        case["site"] = suffixes.privatesuffix(host) or host
        case["fold"] = int(hashlib.sha256(case["site"].encode()).hexdigest(), 16) % FOLDS
    return found


def held_out(folder):
    return [case for case in cases(folder) if case["fold"] == HELD_OUT]


def body_of(folder, case):
    return gzip.decompress((folder / f"html/{case['id']}.html.gz").read_bytes())


def f1(found, wanted):
    """Between the bags of lower-cased words."""
    found, wanted = (Counter(WORD.findall(text.lower())) for text in (found, wanted))
    both = found.total() + wanted.total()
    return 2 * (found & wanted).total() / both if both else 1.0
