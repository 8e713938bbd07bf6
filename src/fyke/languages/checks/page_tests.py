"""What must hold of a job's `tests`. Their pages are read only when they are run."""

from datetime import datetime

import orjson

from fyke import v1
from fyke.languages.locations import Fault, FieldPath, shorten
from fyke.web import weburl


def check_tests(job: v1.Job) -> None:
    for index, test in enumerate(job.tests):
        at = ("tests", index)
        if not test.page:
            raise Fault(at, "a test needs a `page`: the file of a saved page")
        if test.url and not weburl.normalize(test.url):
            raise Fault((*at, "url"), f"{shorten(test.url)} is not an http or https URL")
        _check_expected(test, at)
        try:
            datetime.fromisoformat(test.fetched_at or "2000-01-01")
        except ValueError:
            raise Fault((*at, "fetched_at"), "write a time as 2027-01-02T15:04:05Z") from None


def _check_expected(test: v1.PageTest, at: FieldPath) -> None:
    if not (test.expect_json or test.count):
        raise Fault(at, "a test needs `expect`: a list of records, or [] for none")
    try:
        expected = orjson.loads(test.expect_json or "[]")
    except ValueError:
        expected = None
    listed = expected if isinstance(expected, list) else [expected]
    if not all(isinstance(record, dict) for record in listed):
        raise Fault((*at, "expect_json"), "`expect` is a list of records, as in [{sku: A1}]")
    if 0 < test.count < len(listed):
        raise Fault((*at, "count"), f"`expect` has {len(listed)} records, which is more")
