"""When a job runs next."""

from datetime import datetime

from fyke import v1


def next_run(schedule: v1.Schedule, after: float) -> float | None:
    if not schedule.cron:
        return None
    from zoneinfo import ZoneInfo

    from cronsim import CronSim

    times = CronSim(schedule.cron, datetime.fromtimestamp(after, ZoneInfo(schedule.tz or "UTC")))
    # In the hour that comes twice in autumn, a later clock time may have passed already.
    return next((moment for each in times if (moment := each.timestamp()) > after), None)
