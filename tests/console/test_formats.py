import pytest

from fyke import v1
from fyke_console import chart, formats


@pytest.mark.parametrize(
    ("format_", "value", "text"),
    [
        (formats.percent, 0.99999, "99.9%"),
        (formats.percent, 0.00001, "<0.1%"),
        (formats.percent, 1, "100%"),
        (formats.span, 0.26, "0.3 s"),
        (formats.span, 200, "3 min 20 s"),
        (formats.span, 86400 + 59, "1 d"),
        (formats.size, 999_600, "1 MB"),
        (formats.rate, 1234.5, "1,234"),
    ],
)
def test_figures(format_, value, text):
    assert format_(value) == text


def test_the_chart_shows_rates_not_totals():
    run = v1.Run(
        started={"seconds": 100}, updated={"seconds": 104}, counts={"done": 40, "failed": 8}
    )
    samples = [v1.ProgressSample(at={"seconds": 102}, done=30)]
    drawn = chart.throughput(run, samples)
    assert (drawn.peak, drawn.latest, drawn.ceiling, drawn.seconds) == (15, 5, 20, 4)
    assert drawn.lines == {
        "done": "0.00,25.00 25.00,25.00 75.00,75.00 100.00,75.00",
        "failed": "0.00,100.00 25.00,100.00 75.00,80.00 100.00,80.00",
    }
    assert chart.throughput(v1.Run(started=run.started, updated=run.updated), []) is None


def test_a_change_late_in_a_long_value_is_brought_into_view():
    text = "A long description of a lamp. " * 20
    assert formats.differing(f"{text}Red.", f"{text}Blue.") == (
        "… of a lamp. Red.",
        "… of a lamp. Blue.",
    )
    assert formats.differing([*"abcde"], [*"abcdx"]) == ([*"…de"], [*"…dx"])
    assert formats.differing("Red lamp", "Red lamps") == ("Red lamp", "Red lamps")
