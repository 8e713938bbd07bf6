from datetime import datetime

import pytest

from fyke import v1
from fyke_coordinator.logic.schedule import next_run


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("2027-03-28T01:00+01:00", "2027-03-28T03:00+02:00"),
        ("2027-10-31T02:10+02:00", "2027-10-31T02:30+02:00"),
        ("2027-10-31T02:30+02:00", "2027-11-01T02:30+01:00"),
        ("2027-10-31T02:10+01:00", "2027-11-01T02:30+01:00"),
    ],
)
def test_a_daily_time_comes_once_when_the_clocks_change(now, expected):
    schedule = v1.Schedule(cron="30 2 * * *", tz="Europe/Berlin")
    following = next_run(schedule, datetime.fromisoformat(now).timestamp())
    assert following == datetime.fromisoformat(expected).timestamp()
