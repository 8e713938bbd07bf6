"""What is decided with no browser."""

import json
import random

import pytest

from fyke import v1
from fyke.content.shells import is_shell
from fyke.web import weburl
from fyke_coordinator.logic.politeness import Slot
from fyke_fetcher.streams.hints import request_pattern
from fyke_fetcher.streams.page_states import JoinedResult, has_lost_rows
from fyke_fetcher.transports.auto.trials import RECHECK_EVERY, TRIALS, HostTrials
from tests.languages.support import refusal


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("{clik: a}", "5:8: unknown key 'clik' in an action; did you mean"),
        ("click: #accept", "5:7: `click` is empty; put quotes around"),
        ("{click: 'a[['}", "5:16: 'a[[' is no CSS selector"),
        ("{click: css a}", "5:15: this takes a CSS selector and no step"),
        ("{click: a, press: Enter}", "5:7: an action does one thing"),
        ("{fill: a}", "5:7: `fill` needs a `text`"),
        ("{press: Return}", "5:15: there is no key 'Return'"),
        ("{scroll: .pane}", "5:16: write `scroll: end`"),
        ("{wait: 2s}", "5:14: `wait` takes a CSS selector"),
        ("{wait: a, repeat: true}", "5:25: `repeat` does not go with `wait`"),
        ("{optional: true}", "5:7: an action needs one of click"),
    ],
)
def test_a_wrong_action_is_located(action, message):
    text = f"start: http://a.test/\nrequest:\n  actions:\n    - {{click: a}}\n    - {action}\n"
    assert refusal("job.yaml", text + "rules: [{follow: css a}]").startswith(message)


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [
        ("#/a?b", True),
        ("#!/a", True),
        ("#!a", True),
        ("#/", False),
        ("#!/", False),
        ("#a/b", False),
    ],
)
def test_which_fragments_are_routes(fragment, kept):
    url = "http://a.test/"
    assert weburl.normalize(url + fragment, routes=True) == url + fragment * kept
    assert weburl.normalize(url + fragment) == url


def test_a_shell_has_scripts_and_no_text_but_its_menus():
    words = b"words " * 50
    assert is_shell(b"<nav>%s</nav><div id=app></div><script src=app.js></script>" % words)
    assert not is_shell(b"<p>%s</p><script src=app.js></script>" % words)
    assert not is_shell(b'<p>Hello<script type="application/ld+json">{}</script>')


def test_a_pages_own_requests_and_the_crawls_share_one_pace():
    slot = Slot()
    slot.limit(1, 4, 0.5)
    slot.start(10)
    assert [slot.book(10, 0.1) for _ in range(3)] == [0.5, 1, 1.5]
    assert slot.next_start() == 12


def state(numbers):
    records = [
        v1.Record(json=b'{"n":%d}' % number, position=position)
        for position, number in enumerate(numbers)
    ]
    return v1.PageResult(extractions=[v1.Extraction(records=records)])


@pytest.mark.parametrize("seed", range(20))
def test_states_join_to_each_row_once(seed):
    chance = random.Random(seed)
    # Rows of a page may be alike, and like those of another.
    pages = [[100 + n, *chance.choices(range(3), k=chance.randrange(4))] for n in range(8)]
    shown = list(pages[0])
    joined = JoinedResult(state(shown))
    for page in pages[1:]:
        shown = shown + page if chance.random() < 0.5 else page
        assert joined.add(state(shown))
        assert not joined.add(state(shown))
    assert not joined.add(state(pages[0]))
    records = joined.result.extractions[0].records
    assert [json.loads(each.json)["n"] for each in records] == [n for page in pages for n in page]
    assert [each.position for each in records] == list(range(len(records)))


@pytest.mark.parametrize(
    ("later", "added"),
    [
        ([3, 4, 5, 6], [5, 6]),
        ([5, 6, 1, 2, 3, 4], [5, 6]),
        ([-1, 2, 3, 4, 5, 6], [5, 6]),
        ([4, 5, 6, 7], [4, 5, 6, 7]),
    ],
    ids=["dropped", "added above", "one changed", "alike by chance"],
)
def test_rows_that_stay_after_a_click_are_not_taken_again(later, added):
    joined = JoinedResult(state([1, 2, 3, 4]))
    assert joined.add(state(later))
    records = joined.result.extractions[0].records
    assert [json.loads(each.json)["n"] for each in records] == [1, 2, 3, 4, *added]


def test_rows_are_lost_only_if_no_field_tells_that_they_stayed():
    def rows(names, prices):
        values = (
            {"name": n, "offer": [p], "unit": "kg"} for n, p in zip(names, prices, strict=True)
        )
        records = [v1.Record(json=json.dumps(each).encode()) for each in values]
        return v1.PageResult(extractions=[v1.Extraction(records=records, urls="a\nb\nc\nd\ne")])

    assert has_lost_rows(rows("abc", "123"), rows("cde", "345"))
    assert not has_lost_rows(rows("abc", "123"), rows("abcd", "5678"))
    assert not has_lost_rows(rows("a", "1"), rows("b", "2"))


def rendered_of(trials, kind, pages, data_of=lambda number: ()):
    """How many of the pages are rendered, if that never helps."""
    count = 0
    for number in range(pages):
        if trials.should_render(kind):
            count += 1
            trials.note(kind, frozenset(data_of(number)), helped=False)
    return count


def test_auto_gives_up_on_a_host_until_the_browser_helps_any_of_its_pages():
    trials, pages = HostTrials(), TRIALS + RECHECK_EVERY
    assert rendered_of(trials, "no sale", pages, lambda _: ["/cart"]) == TRIALS + 1
    assert trials.has_passed_over
    trials.note("no stock", frozenset(), helped=True)
    assert rendered_of(trials, "no sale", pages) == pages


def test_auto_never_gives_up_on_pages_that_each_load_their_own_data():
    trials = HostTrials()
    assert rendered_of(trials, "no sale", 200, lambda number: ["/cart", f"/sale/{number}"]) == 200
    assert not trials.has_passed_over


@pytest.mark.parametrize(
    ("path", "pattern"),
    [("/v2/d13.json?key=k", "/v2/d*.json?key=*"), ("/api/oak-lamp/stock", "/api/*/stock")],
)
def test_one_hint_names_the_json_of_all_like_pages(path, pattern):
    site = "https://shop.example"
    assert request_pattern(site + path, f"{site}/p/oak-lamp.html") == site + pattern
