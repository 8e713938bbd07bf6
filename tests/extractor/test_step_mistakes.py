"""A step line that is wrong is refused with its column and a likely fix."""

import random

import pytest

from fyke.steps import STEP_NAMES, StepError, check_step
from fyke.steps.page import UnreadablePage
from tests.extractor.support import run
from tests.extractor.test_steps import DATA, FEED, LIST


@pytest.mark.parametrize(
    ("line", "column", "says"),
    [
        ("", 0, "empty"),
        ("csss a", 0, "did you mean css"),
        ("h1.title", 0, "css h1.title"),
        ("css", 3, "needs a selector"),
        ("css a:txt", 5, "the endings are"),
        ("css a[href", 5, "never closed"),
        ("css a >", 5, "must follow"),
        ("css li:eq(x)", 6, "needs a number"),
        ("xpath //a[", 6, "bad XPath"),
        ("xpath document('x')", 6, "unknown function"),
        ("jpath a[", 8, "bad JSONPath"),
        ("reg \\d+", 4, "between slashes"),
        ("reg /a(/", 7, "missing )"),
        ("reg /a/ 1", 8, "no group 1"),
        ("reg /(a{999}){999}/", 5, "repeats more than"),
        ("ex /a/ -x", 7, "-b, -e or -a"),
        ("slice a", 6, "needs where to start"),
        ("root x", 5, "does not expect"),
        ("join , -r", 7, "no inverse"),
    ],
)
def test_a_mistake_is_located(line, column, says):
    with pytest.raises(StepError) as raised:
        check_step(line)
    assert says in str(raised.value)
    assert raised.value.column == column


def test_any_line_is_refused_with_a_column_or_runs():
    chance = random.Random(1)
    pieces = [
        *"/ // \\ ( ) [ ] { } : :: , > + ~ * ? $ @ . .. ' \" = | # - a li 1 0 -1 é \t".split(" "),
        *" -r|:text|:html|:[a]|::text|::attr(a)|:eq(|:first|:not(|:has(|:contains(|:scope".split(
            "|"
        ),
        *(" ", " ", " /a/", "$1", "text()", "(?", "items"),
    ]
    ran = 0
    for _ in range(6000):
        name = chance.choice([*["css", "xpath", "jpath"] * 9, *STEP_NAMES])
        line = f"{name} {''.join(chance.choices(pieces, k=chance.randrange(6)))}"
        try:
            check_step(line)
        except StepError as error:
            assert 0 <= error.column <= len(line), line
            continue
        ran += 1
        for body, first in (
            (LIST, "root"),
            (LIST, "css li"),
            (FEED, "root"),
            (DATA, "jpath ..*"),
        ):
            try:
                run(body, first, line)
            except UnreadablePage:
                # These fail the whole page if it is not their kind of document.
                assert name in ("csv", "pdf"), line
    assert ran > 1000


@pytest.mark.parametrize(
    ("line", "fix"),
    [(r"regR /(a)/ \1", "$1"), ("ex $ -b", r"\$"), ("reg /a/i", "/(?i).../")],
)
def test_habits_from_other_tools_are_named(line, fix):
    with pytest.raises(StepError) as caught:
        check_step(line)
    assert fix in str(caught.value)
