"""A crawl as a Dagster asset: dagster asset materialize -f dagster_assets.py --select '*'"""

import os
from pathlib import Path

import dagster
import polars

import fyke


# A retry resumes an unfinished run, so no page is fetched twice and no record is doubled.
@dagster.asset(retry_policy=dagster.RetryPolicy(max_retries=2))
def books() -> dagster.MaterializeResult:
    """The Delta table that the job writes. A run that has lost anything fails the asset."""
    params = {"base": os.environ.get("SHOP_URL", "http://127.0.0.1:8000")}
    try:
        summary = fyke.run(Path(__file__).with_name("books.yaml"), params, strict=True).wait()
    except fyke.LossError as error:
        # The run has ended, and another crawl would most likely lose the same.
        raise dagster.Failure(str(error), allow_retries=False) from error
    return dagster.MaterializeResult(
        metadata={"run": summary.ref.number, "pages": summary.counts.done}
    )


@dagster.asset(deps=[books])
def books_by_tag() -> None:
    table = polars.read_delta("lake/books.delta")
    table.explode("tags").group_by("tags").len("books").sort("tags").write_csv("by_tag.csv")


defs = dagster.Definitions(
    assets=[books, books_by_tag],
    schedules=[dagster.ScheduleDefinition(name="daily", target="*", cron_schedule="0 6 * * *")],
)
